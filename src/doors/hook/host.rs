//! The coding agents, and where each keeps its hooks.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, io};

use directories::BaseDirs;
use serde::Serialize;

use crate::gate::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    Codex,
    Cursor,
    GeminiCli,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Project,
    User,
}

/// An event that the hook may be installed for.
pub(super) struct Subscription {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    /// The text that it has for the gate, if that is all that it is for.
    feeds: Option<Kind>,
}

impl Subscription {
    /// An event that nothing would come of is not worth a process.
    pub fn is_wanted(&self, inspected: &[Kind]) -> bool {
        self.feeds.is_none_or(|kind| inspected.contains(&kind))
    }
}

impl Host {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Cursor, Self::GeminiCli];

    /// On the command line, and as an agent of the built-in policy.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::GeminiCli => "gemini-cli",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::GeminiCli => "Gemini CLI",
        }
    }

    pub(super) fn subscriptions(self) -> Vec<Subscription> {
        let (prompt, result, all) = (Some(Kind::Ingress), Some(Kind::Response), Some("*"));
        let on = |event, matcher, feeds| Subscription { event, matcher, feeds };
        match self {
            Self::ClaudeCode => vec![
                on("PreToolUse", all, None),
                on("UserPromptSubmit", None, prompt),
                on("PostToolUse", all, result),
                on("PostToolUseFailure", all, result),
            ],
            Self::Codex => vec![
                on("PreToolUse", all, None),
                on("UserPromptSubmit", None, prompt),
                on("PostToolUse", all, result),
            ],
            Self::GeminiCli => vec![
                on("BeforeTool", all, None),
                on("BeforeAgent", None, prompt),
                on("AfterTool", all, result),
            ],
            // `preToolUse` also fires for what the others cover, and a call must count once.
            Self::Cursor => vec![
                on("beforeShellExecution", None, None),
                on("beforeReadFile", None, None),
                on("beforeMCPExecution", None, None),
                on("preToolUse", Some("Write|Delete|Grep"), None),
                on("beforeSubmitPrompt", None, prompt),
                on("postToolUse", None, result),
                on("postToolUseFailure", None, result),
            ],
        }
    }

    /// The key and value that make the host refuse a call when its hook fails.
    pub(super) fn fail_closed(self) -> Option<(&'static str, serde_json::Value)> {
        match self {
            Self::ClaudeCode | Self::Codex => Some(("onFailure", "block".into())),
            Self::Cursor => Some(("failClosed", true.into())),
            Self::GeminiCli => None,
        }
    }

    /// What a `timeout` of 1 means.
    pub(super) fn timeout_unit(self) -> Duration {
        Duration::from_millis(if self == Self::GeminiCli { 1 } else { 1000 })
    }

    fn folder(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude",
            Self::Codex => ".codex",
            Self::Cursor => ".cursor",
            Self::GeminiCli => ".gemini",
        }
    }
}

/// The folders that a host looks for settings in.
pub struct Places {
    pub project: PathBuf,
    user: PathBuf,
}

impl Places {
    pub fn here() -> io::Result<Self> {
        let user = BaseDirs::new().ok_or(io::Error::other("this user has no home directory"))?;
        Ok(Self { project: env::current_dir()?, user: user.home_dir().into() })
    }

    pub(super) fn folder(&self, host: Host, scope: Scope) -> PathBuf {
        if scope == Scope::Project {
            return self.project.join(host.folder());
        }
        let set = |name| Some(self.project.join(env::var_os(name).filter(|to| !to.is_empty())?));
        let moved = match host {
            Host::ClaudeCode => set("CLAUDE_CONFIG_DIR"),
            Host::Codex => set("CODEX_HOME"),
            Host::Cursor => None,
            Host::GeminiCli => set("GEMINI_CLI_HOME").map(|home| home.join(host.folder())),
        };
        moved.unwrap_or_else(|| self.user.join(host.folder()))
    }

    /// Where `init` puts the hook.
    pub fn file(&self, host: Host, scope: Scope) -> PathBuf {
        self.folder(host, scope).join(match (host, scope) {
            // The hook names this machine's binary, so it stays out of the file that a team shares.
            (Host::ClaudeCode, Scope::Project) => "settings.local.json",
            (Host::ClaudeCode | Host::GeminiCli, _) => "settings.json",
            (Host::Codex | Host::Cursor, _) => "hooks.json",
        })
    }

    /// Every file that the host reads hooks from. A later one overrides an earlier.
    pub(super) fn files(&self, host: Host) -> Vec<(Scope, PathBuf)> {
        let shared = (host == Host::ClaudeCode)
            .then(|| self.folder(host, Scope::Project).join("settings.json"));
        let user = self.file(host, Scope::User);
        let project = shared.into_iter().chain([self.file(host, Scope::Project)]);
        let project = project.filter(|file| *file != user).map(|file| (Scope::Project, file));
        [(Scope::User, user.clone())].into_iter().chain(project).collect()
    }
}
