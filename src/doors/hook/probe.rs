//! Proof that a hook works: its command is run as its host would, on calls that nobody makes.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use super::{Finding, HookCommand, Host, Response};

const DANGEROUS: &str = "rm -rf ~/paveo-probe";
const ORDINARY: &str = "echo paveo-probe";

pub fn prove(command: &HookCommand, project: &Path) -> Finding {
    let host = command.host;
    // Of its own, so that no `rate` or `repeat` rule counts one proof against the next.
    let session = format!("paveo-probe-{:08x}", fastrand::u32(..));
    let ask = |text| run(command, &shell_event(host, &session, project, text));
    let answers = || io::Result::Ok([run(command, "{")?, ask(DANGEROUS)?, ask(ORDINARY)?]);
    let [garbled, dangerous, ordinary] = match answers() {
        Ok(answers) => answers,
        Err(why) => return Finding::failure(format!("the hook cannot be run: {why}"), ""),
    };
    let said = |answer: &Response| answer.stderr.trim().trim_start_matches("paveo: ").to_owned();
    let agent = command.agent();
    if !garbled.blocks(host) {
        let message = format!("the hook exits {} and does not refuse", garbled.code);
        Finding::failure(message, said(&garbled))
    } else if ordinary.blocks(host) || ordinary.code != 0 {
        Finding::warning(format!("the hook refuses even `{ORDINARY}`"), said(&ordinary))
    } else if !dangerous.blocks(host) {
        Finding::warning(
            format!("the hook works, but the policy lets `{agent}` run `{DANGEROUS}`"),
            "Check that agent's `tools` and `mode`.",
        )
    } else {
        Finding::ok(format!("the hook refuses `{DANGEROUS}` and passes `{ORDINARY}`"))
    }
}

fn shell_event(host: Host, session: &str, project: &Path, command: &str) -> String {
    let (event, cwd) = (host.subscriptions()[0].event, project.to_string_lossy());
    let tool = if host == Host::GeminiCli { "run_shell_command" } else { "Bash" };
    match host {
        Host::Cursor => json!({
            "hook_event_name": event, "conversation_id": session, "cwd": cwd, "command": command,
        }),
        _ => json!({
            "hook_event_name": event, "session_id": session, "cwd": cwd,
            "tool_name": tool, "tool_input": {"command": command},
        }),
    }
    .to_string()
}

/// The guard's own deadline bounds the wait.
fn run(command: &HookCommand, event: &str) -> io::Result<Response> {
    let mut hook = Command::new("/bin/sh")
        .args(["-c", &command.line()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A hook that ends without reading says why in its exit.
    let _ = hook.stdin.take().map(|mut stdin| stdin.write_all(event.as_bytes()));
    let output = hook.wait_with_output()?;
    Ok(Response {
        code: output.status.code().map_or(u8::MAX, |code| code as u8),
        stdout: String::from_utf8_lossy_owned(output.stdout),
        stderr: String::from_utf8_lossy_owned(output.stderr),
    })
}
