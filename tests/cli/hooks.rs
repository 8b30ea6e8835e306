//! `paveo guard`: what reaches the daemon, and what each host is told.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Home, Run, race, repo};

pub const HOSTS: [&str; 4] = ["claude-code", "codex", "cursor", "gemini-cli"];

/// Every host's agent may use its shell, for anything but `rm` or the word `forbidden`.
pub fn guarded_home() -> Home {
    let shell = |name| json!({"name": name, "constraints": {"command": {"not_matches": ["forbidden", "^rm "]}}});
    let tools = json!({"allow": (["Bash", "Shell", "run_shell_command"].map(shell))});
    let agents = HOSTS.map(|id| json!({"id": id, "tools": tools}));
    Home::with_policy(&json!({"version": 1, "agents": agents}).to_string())
}

pub fn shell_event(host: &str, command: &str) -> String {
    let named = |event, tool| json!({"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}});
    let mut event = match host {
        "cursor" => json!({"hook_event_name": "beforeShellExecution", "command": command}),
        "gemini-cli" => named("BeforeTool", "run_shell_command"),
        _ => named("PreToolUse", "Bash"),
    };
    event["cwd"] = "/work/project".into();
    event.to_string()
}

/// Asserts a refusal that the host obeys, and returns what its model is told.
#[track_caller]
pub fn refusal(host: &str, run: Run) -> String {
    let reason = match host {
        "gemini-cli" => {
            let answer = run.exits(0).json();
            assert_eq!(answer["decision"], "deny");
            answer["reason"].as_str().unwrap().into()
        }
        "cursor" => {
            let answer = run.exits(2).json();
            assert_eq!(answer["permission"], "deny");
            answer["agent_message"].as_str().unwrap().into()
        }
        _ => {
            assert_eq!(run.stdout, "");
            run.exits(2).stderr
        }
    };
    assert!(reason.starts_with("paveo: "), "{reason}");
    reason
}

#[track_caller]
pub fn passes(host: &str, run: Run) {
    let answer = if host == "cursor" { "{\"permission\":\"allow\"}\n" } else { "" };
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, answer, ""));
}

/// The line that a stand-in for the daemon gets.
fn sent(args: &[&str], event: &str) -> String {
    let home = Home::new();
    let listener = UnixListener::bind(home.path("paveo.sock")).unwrap();
    let daemon = std::thread::spawn(move || {
        let (mut stream, mut line) = (BufReader::new(listener.accept().unwrap().0), String::new());
        stream.read_line(&mut line).unwrap();
        stream.get_mut().write_all(b"{\"decision\":\"allow\",\"seq\":1}\n").unwrap();
        line
    });
    passes(args[0], home.pipe(&[&["guard"], args].concat(), event));
    daemon.join().unwrap()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn each_host_gets_the_answers_that_it_obeys() {
    let home = guarded_home();
    for host in HOSTS {
        passes(host, home.pipe(&["guard", host], shell_event(host, "echo fine")));
        let reason =
            refusal(host, home.pipe(&["guard", host], shell_event(host, "echo forbidden 4711")));
        assert!(!reason.contains("4711") && !reason.contains("policy.yaml"), "{reason}");
        let record = home.last_record();
        assert_eq!([&record["agent_id"], &record["decision"]], [host, "deny"]);
    }
    assert!(!home.log().contains("echo"));
}

#[test]
fn real_events_reach_the_daemon_as_tool_calls() {
    for host in ["claude-code", "codex", "gemini-cli"] {
        for kind in ["shell", "write"] {
            let text =
                fs::read_to_string(repo(&format!("tests/hooks/{host}-{kind}.json"))).unwrap();
            let event = parsed(&text);
            let call = json!({"tool": event["tool_name"], "arguments": event["tool_input"], "cwd": event["cwd"]});
            let expected = json!({"op": "check", "agent": host, "session": event["session_id"], "request": call});
            assert_eq!(parsed(&sent(&[host], &text)), expected);
        }
    }
}

#[test]
fn cursors_events_become_tools() {
    let query = json!({"sql": "select 1"});
    let mcp = |input| json!({"tool_name": "query", "tool_input": input, "command": "npx server"});
    let file = json!({"file_path": "a"});
    for (name, mut event, tool, arguments) in [
        (
            "beforeShellExecution",
            json!({"command": "ls", "cwd": ""}),
            "Shell",
            json!({"command": "ls"}),
        ),
        ("beforeReadFile", json!({"file_path": "a", "content": "private"}), "Read", file.clone()),
        ("preToolUse", json!({"tool_name": "Delete", "tool_input": file}), "Delete", file.clone()),
        ("beforeMCPExecution", mcp(query.clone()), "query", query.clone()),
        ("beforeMCPExecution", mcp(query.to_string().into()), "query", query.clone()),
    ] {
        event["hook_event_name"] = name.into();
        event["conversation_id"] = "chat".into();
        event["workspace_roots"] = json!(["/first", "/second"]);
        let call = json!({"tool": tool, "arguments": arguments, "cwd": "/first"});
        let expected = json!({"op": "check", "agent": "mine", "session": "chat", "request": call});
        assert_eq!(parsed(&sent(&["cursor", "--agent", "mine"], &event.to_string())), expected);
    }
}

#[test]
fn a_doubled_argument_is_passed_on_and_refused() {
    let arguments = r#"{"command":"echo a","command":"echo b"}"#;
    let event = format!(
        r#"{{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{arguments}}}"#
    );
    assert!(sent(&["codex"], &event).contains(arguments));
    refusal("codex", guarded_home().pipe(&["guard", "codex"], event));
}

#[test]
fn events_with_nothing_to_judge_pass_without_a_daemon() {
    let home = Home::new();
    for (host, name, answer) in [
        ("claude-code", "PostToolUse", ""),
        ("claude-code", "UserPromptSubmit", ""),
        ("codex", "SomethingNew", ""),
        ("gemini-cli", "AfterTool", ""),
        ("cursor", "beforeSubmitPrompt", "{\"continue\":true}\n"),
        ("cursor", "afterShellExecution", "{}\n"),
    ] {
        let event = json!({"hook_event_name": name, "tool_name": 1, "cwd": [], "command": {}});
        let run = home.pipe(&["guard", host], event.to_string());
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, answer, ""));
    }
    assert!(!home.path("paveo.sock").exists());
}

#[test]
fn bad_input_is_refused_without_being_quoted() {
    let home = guarded_home();
    let doubled = br#"{"tool_name":"Read","tool_name":"Bash","tool_input":{"command":"ls"}}"#;
    let inputs: [(&[u8], _); 8] = [
        (b"{", "cut short"),
        (b"", "no event"),
        (b"[\"secret\"]", "not a JSON object"),
        (b"{secret}", "not JSON"),
        (b"{\"a\":\"\xff\"}", "not UTF-8"),
        (b"{}", "no `tool_name`"),
        (br#"{"hook_event_name":"PreToolUse","tool_name":"secret"}"#, "no `tool_input`"),
        (doubled, "twice"),
    ];
    for host in HOSTS {
        for (input, cause) in inputs {
            let reason = refusal(host, home.pipe(&["guard", host], input));
            assert!(reason.contains(cause) && !reason.contains("secret"), "{reason}");
        }
        passes(
            host,
            home.pipe(&["guard", host], format!("\u{feff}{}\r\n", shell_event(host, "ls"))),
        );
    }
}

#[test]
fn bad_usage_is_a_refusal_to_every_host() {
    for args in [&["guard"][..], &["guard", "claude"], &["guard", "codex", "--no-such-flag"]] {
        assert_ne!(Home::new().run(args).exits(2).stderr, "");
    }
}

#[test]
fn a_refusal_that_cannot_be_printed_still_blocks() {
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let home = Home::new();
    let ran = home
        .command(&["guard", "gemini-cli"])
        .stdin(Stdio::null())
        .stdout(closed)
        .output()
        .unwrap();
    assert_eq!((ran.status.code(), ran.stderr.is_empty()), (Some(2), false));
}

/// Starting a thread panics when its stack cannot be had.
#[test]
fn a_panic_is_a_refusal_to_every_host() {
    let home = Home::new();
    for host in HOSTS {
        let mut hook = home.command(&["guard", host]);
        hook.env("RUST_MIN_STACK", (1_u64 << 60).to_string());
        let mut run = Run::of(&mut hook, shell_event(host, "ls").as_bytes());
        let answer = run.stderr.rfind("paveo: ").unwrap();
        assert!(run.stderr.drain(..answer).as_str().contains("panicked at"));
        assert!(refusal(host, run).contains("paveo panicked"));
    }
}

#[test]
fn a_daemon_that_cannot_decide_refuses() {
    let (unstartable, broken) = (Home::new(), Home::with_policy("version: ["));
    fs::set_permissions(unstartable.folder(), fs::Permissions::from_mode(0o1777)).unwrap();
    for host in HOSTS {
        for (home, cause) in [(&unstartable, "cannot be a home"), (&broken, "no good policy")] {
            let reason = refusal(host, home.pipe(&["guard", host], shell_event(host, "ls")));
            assert!(reason.contains(cause), "{reason}");
        }
    }
}

/// A daemon that never answers, one that never comes up, and a host that never ends its event.
#[test]
fn every_stall_is_refused_by_the_hooks_own_deadline() {
    race(3 * HOSTS.len(), |case| {
        let (home, host) = (Home::new(), HOSTS[case / 3]);
        let ask = || home.pipe(&["guard", host], shell_event(host, "ls"));
        let run = match case % 3 {
            0 => {
                let _deaf = UnixListener::bind(home.path("paveo.sock")).unwrap();
                ask()
            }
            1 => {
                let starting = fs::File::create(home.path("paveo.lock")).unwrap();
                starting.lock().unwrap();
                ask()
            }
            _ => {
                let (reader, _open) = std::io::pipe().unwrap();
                let ran = home.command(&["guard", host]).stdin(reader).output().unwrap();
                let [stdout, stderr] =
                    [ran.stdout, ran.stderr].map(|text| String::from_utf8(text).unwrap());
                Run { code: ran.status.code().unwrap(), stdout, stderr }
            }
        };
        assert!(refusal(host, run).contains("no decision came within 8 seconds"));
    });
}
