//! `paveo guard claude-code` from spawn to exit, beside Python paveo's. Each has its own starter.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::bench::{Home, in_turns, installed, median, time};

const COMMAND: &str = "cargo test --workspace 2>&1 | tail -n 20 && git status --short";

pub fn run() -> Result<()> {
    let (home, project) = (Home::built_in()?, TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?);
    let in_project = |mut command: Command| {
        command.current_dir(&project).env("HOME", home.path("user"));
        command
    };
    let peer = |verb| {
        let mut command = in_project(installed("paveo", "paveo")?);
        command.args([verb, "claude-code"]);
        anyhow::Ok(command)
    };
    ensure!(
        peer("init")?.stdin(Stdio::null()).output()?.status.success(),
        "Python paveo's init failed"
    );
    let mut commands = [in_project(home.paveo(&["guard", "claude-code"])), peer("guard")?];
    let input = home.path("event.json");
    let ask_about = |command: &str| {
        let event = json!({
            "session_id": "bench", "cwd": project.path(), "hook_event_name": "PreToolUse",
            "tool_name": "Bash", "tool_input": {"command": command},
        });
        fs::write(&input, event.to_string())
    };
    let mut typical = |contender: usize, runs: usize| {
        (0..runs)
            .map(|_| time(&mut commands[contender], Some(&input)))
            .collect::<Result<_>>()
            .map(median)
    };

    ask_about(COMMAND)?;
    let [ours, theirs] = in_turns(15, |contender| typical(contender, [40, 1][contender]))?;
    println!(
        "  one line: {:.2} ms, {:.0}x faster than Python paveo ({:.0} ms)",
        ours * 1e3,
        theirs / ours,
        theirs * 1e3
    );
    for (label, bytes) in [("10 KB", 10_000), ("100 KB", 100_000), ("1 MB", 1_000_000)] {
        ask_about(&script(bytes))?;
        let seconds = typical(0, 11)?;
        let per_byte = (seconds - ours) / bytes as f64;
        println!(
            "  {label:>8}: {:.2} ms, {:.0} ns a byte over one line",
            seconds * 1e3,
            per_byte * 1e9
        );
    }
    Ok(())
}

/// Harmless commands that all differ, of at least `bytes`.
fn script(bytes: usize) -> String {
    let mut script = String::new();
    while script.len() < bytes {
        let n = script.len();
        script += &format!(
            "grep -n \"case {n}\" src/part{n}.rs | sort > out{n}.txt && echo \"$(date) done\"\n"
        );
    }
    script
}
