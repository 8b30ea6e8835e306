//! What a host says on standard input.

use std::env;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::protocol::Refusal;

/// Every field stays raw until it is needed, so that an event of another kind is never refused
/// for what it holds, and a tool's arguments reach the daemon as the host wrote them.
#[derive(Deserialize)]
pub struct Event<'a> {
    hook_event_name: Option<CompactString>,
    #[serde(borrow)]
    session_id: Option<&'a RawValue>,
    conversation_id: Option<&'a RawValue>,
    cwd: Option<&'a RawValue>,
    workspace_roots: Option<&'a RawValue>,
    tool_name: Option<&'a RawValue>,
    tool_input: Option<&'a RawValue>,
    command: Option<&'a RawValue>,
    file_path: Option<&'a RawValue>,
    prompt: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    tool_output: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    error_message: Option<&'a RawValue>,
}

/// The point in an agent's turn that an event marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    BeforeTool,
    AfterTool,
    Prompt,
    Other,
}

/// Where a before-tool event keeps its call.
enum Layout {
    /// In `tool_name` and `tool_input`.
    Named,
    /// As `Named`, though the input may be JSON inside a string.
    Mcp,
    Shell,
    Read,
}

impl<'a> Event<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Refusal> {
        if !text.trim_ascii_start().starts_with('{') {
            return Err(unreadable("is not a JSON object"));
        }
        // serde's own words may quote the event.
        serde_json::from_str(text).map_err(|why| match why.classify() {
            serde_json::error::Category::Eof => unreadable("is cut short"),
            serde_json::error::Category::Data => {
                unreadable("gives a field twice, or has a name that is not text")
            }
            _ => unreadable("is not JSON"),
        })
    }

    pub(super) fn name(&self) -> &str {
        self.hook_event_name.as_deref().unwrap_or_default()
    }

    pub fn moment(&self) -> Moment {
        match self.name() {
            _ if self.layout().is_some() => Moment::BeforeTool,
            "UserPromptSubmit" | "beforeSubmitPrompt" | "BeforeAgent" => Moment::Prompt,
            "PostToolUse" | "postToolUse" | "AfterTool" => Moment::AfterTool,
            "PostToolUseFailure" | "postToolUseFailure" => Moment::AfterTool,
            _ => Moment::Other,
        }
    }

    /// Any host's names count, since Cursor also runs the hooks in Claude Code's settings.
    fn layout(&self) -> Option<Layout> {
        match self.name() {
            "" | "PreToolUse" | "preToolUse" | "BeforeTool" => Some(Layout::Named),
            "beforeMCPExecution" => Some(Layout::Mcp),
            "beforeShellExecution" => Some(Layout::Shell),
            "beforeReadFile" | "beforeTabFileRead" => Some(Layout::Read),
            _ => None,
        }
    }

    pub fn session(&self) -> Option<CompactString> {
        text(self.conversation_id).or_else(|| text(self.session_id))
    }

    /// The tool whose result this is. Only here does Cursor mark those of MCP servers.
    pub fn tool(&self) -> Option<CompactString> {
        text(self.tool_name).map(|name| name.trim_start_matches("MCP:").into())
    }

    pub(super) fn raw_result(&self) -> Option<&'a RawValue> {
        self.tool_response.or(self.tool_output).or(self.error).or(self.error_message)
    }

    /// The prompt or the result, as text if it is that, and otherwise as JSON.
    pub fn content(&self) -> Option<CompactString> {
        let content = match self.moment() {
            Moment::Prompt => self.prompt,
            Moment::AfterTool => self.raw_result(),
            Moment::BeforeTool | Moment::Other => None,
        };
        text(content).or_else(|| Some(content?.get().into()))
    }

    /// The `request` that asks the daemon about a before-tool event's call.
    pub fn tool_call(&self) -> Result<Box<RawValue>, Refusal> {
        #[derive(Serialize)]
        struct Call<'a> {
            tool: &'a str,
            arguments: Arguments<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            cwd: Option<CompactString>,
        }
        #[derive(Serialize)]
        #[serde(rename_all = "snake_case")]
        enum Arguments<'a> {
            Command(&'a RawValue),
            FilePath(&'a RawValue),
            #[serde(untagged)]
            Given(&'a RawValue),
        }
        let missing = |name| unreadable(&format!("has no `{name}`"));
        let name = || text(self.tool_name).ok_or_else(|| missing("tool_name"));
        let input = || self.tool_input.ok_or_else(|| missing("tool_input"));
        let inner;
        let (tool, arguments) = match self.layout() {
            Some(Layout::Shell) => {
                let command = self.command.ok_or_else(|| missing("command"))?;
                ("Shell".into(), Arguments::Command(command))
            }
            Some(Layout::Read) => {
                let path = self.file_path.ok_or_else(|| missing("file_path"))?;
                ("Read".into(), Arguments::FilePath(path))
            }
            Some(Layout::Mcp) if input()?.get().starts_with('"') => {
                inner = text(self.tool_input).unwrap_or_else(|| "{}".into());
                let input = serde_json::from_str(&inner)
                    .map_err(|_| unreadable("has a `tool_input` that is not JSON"))?;
                (name()?, Arguments::Given(input))
            }
            _ => (name()?, Arguments::Given(input()?)),
        };
        Ok(to_raw_value(&Call { tool: &tool, arguments, cwd: self.cwd() })
            .expect("a call is plain data"))
    }

    /// Cursor's `cwd` may be empty, or relative to the workspace.
    fn cwd(&self) -> Option<CompactString> {
        let cwd = text(self.cwd).unwrap_or_default();
        if cwd.starts_with('/') {
            return Some(cwd);
        }
        let roots = self.workspace_roots.and_then(|roots| serde_json::from_str(roots.get()).ok());
        let root = roots.and_then(|roots: Vec<std::path::PathBuf>| roots.into_iter().next());
        let root = root.or_else(|| env::current_dir().ok())?;
        Some(if cwd.is_empty() { root } else { root.join(cwd) }.to_str()?.into())
    }
}

/// A field, if it is text and not empty.
fn text(field: Option<&RawValue>) -> Option<CompactString> {
    serde_json::from_str(field?.get()).ok().filter(|text: &CompactString| !text.is_empty())
}

fn unreadable(fault: &str) -> Refusal {
    Refusal::config(format!("the hook's event {fault}"), "")
}
