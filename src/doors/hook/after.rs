//! Objecting to a tool's result, in the form that each host obeys. The tool has run.

use serde_json::{Value, json};

use super::answer::reason;
use super::{Event, Host, Response};
use crate::doors::inspect::Objection;
use crate::protocol::Refusal;

/// A shape may need a word such as `text`, and one word this short is no instruction.
const LONGEST_TAG_BYTES: usize = 40;

impl Response {
    pub fn object(host: Host, event: &Event, objection: &Objection) -> Self {
        let (Objection::Warn(why) | Objection::Withhold(why)) = objection;
        let mut answer = match host {
            Host::Cursor => json!({"additional_context": reason(why)}),
            _ => json!({"hookSpecificOutput": {
                "hookEventName": event.name(), "additionalContext": reason(why),
            }}),
        };
        match (objection, host) {
            (Objection::Warn(_), _) => {}
            (_, Host::Codex | Host::GeminiCli) => return Self::refuse(host, why),
            (_, Host::Cursor) => {
                answer["updated_mcp_tool_output"] = json!({"content": notice(why)})
            }
            // It shows the model a tool's error whatever a hook says.
            (_, Host::ClaudeCode) if event.name() != "PostToolUse" => {}
            (_, Host::ClaudeCode) => match replacement(event, why) {
                Some(output) => answer["hookSpecificOutput"]["updatedToolOutput"] = output,
                None => {
                    (answer["continue"], answer["stopReason"]) = (false.into(), reason(why).into())
                }
            },
        }
        Self::saying(&answer)
    }
}

fn notice(why: &Refusal) -> Value {
    json!([{"type": "text", "text": reason(why)}])
}

/// Claude Code takes one for a tool of its own only in that tool's shape.
fn replacement(event: &Event, why: &Refusal) -> Option<Value> {
    if event.tool().is_some_and(|tool| tool.starts_with("mcp__")) {
        return Some(notice(why));
    }
    let mut output = serde_json::from_str(event.raw_result()?.get()).ok()?;
    blank(&mut output);
    Some(output)
}

fn blank(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONGEST_TAG_BYTES || !is_tag(text) => {
            *text = "[withheld]".into();
        }
        Value::Array(items) => items.clear(),
        Value::Object(fields) => fields.values_mut().for_each(blank),
        _ => {}
    }
}

fn is_tag(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}
