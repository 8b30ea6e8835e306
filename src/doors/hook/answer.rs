//! Yes and no, in the form that each host obeys.

use serde_json::{Value, json};

use super::{Host, Moment};
use crate::protocol::Refusal;
use crate::text::printable;

#[derive(Default)]
pub struct Response {
    pub code: u8,
    pub stdout: String,
    pub stderr: String,
}

impl Response {
    /// With text on stderr, every host takes this for a refusal.
    pub const BLOCK: u8 = 2;

    /// No objection. An outright `allow` would skip Claude Code's own permission prompt, and is
    /// an error to Codex; but to Cursor, silence is a failure.
    pub fn pass(host: Host, moment: Moment) -> Self {
        let stdout = match (host, moment) {
            (Host::Cursor, Moment::BeforeTool) => "{\"permission\":\"allow\"}\n",
            (Host::Cursor, Moment::Prompt) => "{\"continue\":true}\n",
            (Host::Cursor, Moment::AfterTool | Moment::Other) => "{}\n",
            _ => "",
        };
        Self { stdout: stdout.into(), ..Self::default() }
    }

    pub(super) fn saying(answer: &Value) -> Self {
        Self { stdout: format!("{answer}\n"), ..Self::default() }
    }

    pub fn refuse_prompt(host: Host, refusal: &Refusal) -> Self {
        let mut response = Self::refuse(host, refusal);
        if host == Host::Cursor {
            let answer = json!({"continue": false, "user_message": for_user(refusal)});
            response.stdout = Self::saying(&answer).stdout;
        }
        response
    }

    pub fn refuse(host: Host, refusal: &Refusal) -> Self {
        let reason = reason(refusal);
        let stderr = format!("{reason}\n");
        let line = |answer: Value| format!("{answer}\n");
        match host {
            // Their JSON form is lost if a shell's profile prints anything before it.
            Host::ClaudeCode | Host::Codex => {
                Self { code: Self::BLOCK, stdout: String::new(), stderr }
            }
            Host::Cursor => {
                let answer = json!({"permission": "deny", "user_message": for_user(refusal), "agent_message": reason});
                Self { code: Self::BLOCK, stdout: line(answer), stderr }
            }
            // It obeys the exit code too, but then reports a broken hook.
            Host::GeminiCli => Self {
                code: 0,
                stdout: line(json!({"decision": "deny", "reason": reason})),
                stderr,
            },
        }
    }

    /// Whether the host would take this for a refusal, with no help from a fail-closed option.
    pub(super) fn blocks(&self, host: Host) -> bool {
        let denies = |answer: Value| host == Host::GeminiCli && answer["decision"] == "deny";
        match self.code {
            0 => serde_json::from_str(&self.stdout).is_ok_and(denies),
            code => code == Self::BLOCK && !self.stderr.is_empty(),
        }
    }
}

fn for_user(refusal: &Refusal) -> String {
    format!("paveo: {}", printable(&refusal.to_string()))
}

/// The model reads this, so it has the cause and never the remedy.
pub(super) fn reason(refusal: &Refusal) -> String {
    let (cause, advice) = (refusal.message.trim_end_matches('.'), &refusal.for_model);
    let reason = if advice.contains(cause) { advice } else { &format!("{cause}. {advice}") };
    format!("paveo: {}", printable(reason))
}
