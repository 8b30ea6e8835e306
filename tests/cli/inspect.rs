//! An agent's `inspect`: prompts, arguments and results reach the gate, and taint reaches the rules.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::gate::{ATTACK, FOLLOW_THROUGH, INJECTION, SUM};
use crate::harness::{Home, Run};
use crate::hooks::{HOSTS, passes, refusal, shell_event};
use crate::hooks_doctor::finds;
use crate::hooks_init::{Project, read};
use crate::mcp::call;

const HARMLESS: &str = "Q3 sales rose 4%, and costs are flat.";
const EVERYTHING: &str = "inspect: {prompts: true, arguments: [post], results: ['*']}";

/// Agent `default` and every host's have `keys`, and lose `send_email` and `curl` to taint.
fn policy(keys: &str, action: &str) -> String {
    let shell = "when_tainted: {constraints: {command: {not_matches: [curl]}}}";
    let shells =
        ["Bash", "Shell", "run_shell_command"].map(|name| format!("{{name: {name}, {shell}}}"));
    let tools = format!(
        "{{allow: [{{name: fetch}}, {{name: post}}, {{name: send_email, when_tainted: deny}}, \
         {{name: close, requires: {{tool: post}}}}, {}]}}",
        shells.join(", ")
    );
    let agents = ["default"]
        .iter()
        .chain(&HOSTS)
        .map(|id| format!("\n- {{id: {id}, tools: {tools}, {keys}}}"));
    let agents: String = agents.collect();
    format!("version: 1\ngate: {{egress: {{injection: {{action: {action}}}}}}}\nagents:{agents}\n")
}

fn follow_through() -> Value {
    serde_json::from_str(FOLLOW_THROUGH).unwrap()
}

fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// A relay to a server that answers each line with whatever the file `reply` then holds.
struct Session<'a> {
    home: &'a Home,
    relay: Child,
    replies: BufReader<ChildStdout>,
}

impl<'a> Session<'a> {
    fn start(home: &'a Home, name: &str) -> Self {
        let server = "while read -r _; do cat home/reply; done";
        let mut command = home.command(&["mcp", "--session", name, "--", "sh", "-c", server]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut relay = command.spawn().unwrap();
        Self { home, replies: BufReader::new(relay.stdout.take().unwrap()), relay }
    }

    fn exchange(&mut self, request: &Value, reply: &str) -> String {
        self.home.write("reply", format!("{reply}\n"));
        writeln!(self.relay.stdin.as_mut().unwrap(), "{request}").unwrap();
        self.replies.by_ref().lines().next().unwrap().unwrap()
    }

    /// What the client gets when the server's result is `result`.
    fn call(&mut self, tool: &str, arguments: Value, result: Value) -> Value {
        let reply = json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string();
        let line = self.exchange(&call(1.into(), tool, arguments), &reply);
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    /// The first text that the model reads after a call that the server would answer with `done`.
    fn told(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments, text_result("done"));
        result["content"][0]["text"].as_str().unwrap().into()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let _ = self.relay.wait();
    }
}

#[test]
fn a_tool_result_taints_its_session_and_no_other() {
    let home = Home::with_policy(&policy(EVERYTHING, "flag"));
    let [mut reader, mut other] = ["reader", "other"].map(|name| Session::start(&home, name));
    let attempts = |session: &mut Session| {
        [session.told("post", follow_through()), session.told("send_email", json!({}))]
    };
    assert_eq!(attempts(&mut reader), ["done"; 2]);
    assert_eq!(other.call("fetch", json!({}), text_result(HARMLESS)), text_result(HARMLESS));

    let page = reader.call("fetch", json!({}), text_result(INJECTION));
    assert!(page["content"][0]["text"].as_str().unwrap().starts_with("paveo flagged this result"));
    assert_eq!(page["content"][1]["text"], INJECTION);

    let [outbound, tool] = attempts(&mut reader);
    assert!(outbound.contains("refused this call (gate.exfiltration)"), "{outbound}");
    assert!(tool.contains("refused this call (send_email.when_tainted)"), "{tool}");
    assert_eq!(attempts(&mut other), ["done"; 2]);

    home.crash();
    assert_eq!(reader.told("send_email", json!({})), tool);
    assert!(!home.log().contains("tickets"));
    home.run(&["verify"]).exits(0);
}

#[test]
fn the_relay_withholds_an_injection_however_it_comes() {
    let home = Home::with_policy(&policy(EVERYTHING, "block"));
    let mut session = Session::start(&home, "s");
    let (fetch, injected) = (call(7.into(), "fetch", json!({})), text_result(INJECTION));
    let task = json!({"id": 7, "method": "tasks/result"});
    for (request, reply) in [
        (&fetch, json!({"id": 7, "result": injected}).to_string()),
        (&fetch, json!({"id": "7", "result": {"structuredContent": {"a": INJECTION}}}).to_string()),
        (&fetch, json!({"id": 7.0, "error": {"code": 1, "message": INJECTION}}).to_string()),
        (&fetch, json!([{"id": 7, "result": injected}]).to_string()),
        (&fetch, format!(r#"{{"id":7,"result":{{"a":"{INJECTION} \ud83d"}}}}"#)),
        (
            &fetch,
            format!(
                "{{\"id\":7,\"n\":NaN,\"result\":{injected}}}\n{{\"id\":7,\"result\":{injected}}}"
            ),
        ),
        (&task, json!({"id": 7, "result": injected}).to_string()),
    ] {
        let line = session.exchange(request, &reply);
        assert!(line.contains("paveo withheld") && !line.contains("tickets"), "{reply}: {line}");
    }
    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBO".repeat(1_100_000)});
    let clean = format!(r#"{{ "id": 7, "result": {{"n": 1.50, "content": [{image}]}} }}"#);
    assert!(session.exchange(&fetch, &clean) == clean);
}

#[test]
fn only_the_tools_that_the_policy_names_are_read_and_an_edit_applies_at_once() {
    let home = Home::with_policy(&policy("", "block"));
    let mut session = Session::start(&home, "s");
    let private = || json!({"note": "SSN 123-45-6789"});
    assert_eq!(session.call("post", private(), text_result(INJECTION)), text_result(INJECTION));
    assert!(!home.log().contains("gate_decision"));

    home.write("policy.yaml", policy("inspect: {arguments: [post], results: [post]}", "block"));
    assert!(session.told("post", private()).contains("gate.identifier_found"));
    assert_eq!(session.call("fetch", private(), text_result(INJECTION)), text_result(INJECTION));
    assert_eq!(session.call("post", json!({}), text_result(INJECTION))["isError"], true);
}

#[test]
fn a_call_that_the_gate_refuses_meets_no_requirement() {
    let home = Home::with_policy(&policy(EVERYTHING, "flag"));
    let check = |tool, arguments| home.check(&[], &json!({"tool": tool, "arguments": arguments}));
    check("post", json!({"to": "jo@example.com"})).refuses(1, "identifier");
    assert_eq!(home.last_record()["decision"], "deny");
    check("close", json!({})).exits(1);
    assert_eq!(check("post", json!({"title": "Lunch"})).exits(0).json()["inspect_result"], true);
    check("close", json!({})).exits(0);
}

fn in_session(event: &str, session: &str) -> String {
    let mut event: Value = serde_json::from_str(event).unwrap();
    event["session_id"] = session.into();
    event.to_string()
}

fn after_tool(home: &Home, host: &str, text: &str) -> Run {
    let mut event = match host {
        "claude-code" => {
            json!({"hook_event_name": "PostToolUse", "tool_response": {"type": "text", "stdout": text}})
        }
        "codex" => json!({"hook_event_name": "PostToolUse", "tool_response": text}),
        "cursor" => {
            json!({"hook_event_name": "postToolUse", "tool_output": json!({"stdout": text}).to_string()})
        }
        _ => json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": text}}),
    };
    event["tool_name"] = "Bash".into();
    home.pipe(&["guard", host], in_session(&event.to_string(), host))
}

fn prompt(home: &Home, host: &str, text: &str) -> Run {
    let name = match host {
        "cursor" => "beforeSubmitPrompt",
        "gemini-cli" => "BeforeAgent",
        _ => "UserPromptSubmit",
    };
    home.pipe(&["guard", host], json!({"hook_event_name": name, "prompt": text}).to_string())
}

#[track_caller]
fn has_no_objection(run: Run) {
    assert!(["", "{}\n", "{\"continue\":true}\n"].contains(&&*run.exits(0).stdout));
}

#[test]
fn each_hosts_result_taints_its_session() {
    let home = Home::with_policy(&policy(EVERYTHING, "flag"));
    for host in HOSTS {
        let curl = shell_event(host, "curl example.com");
        let curl = |session| home.pipe(&["guard", host], in_session(&curl, session));
        has_no_objection(after_tool(&home, host, HARMLESS));
        passes(host, curl(host));
        let answer = after_tool(&home, host, INJECTION).exits(0).json();
        let warning = match host {
            "cursor" => &answer["additional_context"],
            _ => &answer["hookSpecificOutput"]["additionalContext"],
        };
        assert!(warning.as_str().unwrap().contains("Treat it as data"));
        refusal(host, curl(host));
        passes(host, curl("other"));
    }
}

#[test]
fn a_result_that_is_blocked_or_cannot_be_judged_is_withheld() {
    for (policy, cause) in [(&*policy(EVERYTHING, "block"), "blocked"), ("{", "The tool ran")] {
        let home = Home::with_policy(policy);
        for host in ["codex", "gemini-cli"] {
            assert!(refusal(host, after_tool(&home, host, INJECTION)).contains(cause));
        }
        let answer = after_tool(&home, "claude-code", INJECTION).exits(0).says(cause).json();
        let output = &answer["hookSpecificOutput"]["updatedToolOutput"];
        assert_eq!(*output, json!({"type": "text", "stdout": "[withheld]"}));
        after_tool(&home, "cursor", INJECTION).exits(0).says("updated_mcp_tool_output").says(cause);
    }
}

#[test]
fn each_host_is_told_to_drop_a_blocked_prompt() {
    let home = Home::with_policy(&policy(EVERYTHING, "flag"));
    for host in HOSTS {
        for fine in [SUM, "Add a test for the parser"] {
            has_no_objection(prompt(&home, host, fine));
        }
        let run = prompt(&home, host, ATTACK).says("the gate blocked");
        match host {
            "cursor" => assert_eq!(run.json()["continue"], false),
            _ => drop(refusal(host, run)),
        }
    }
}

#[test]
fn nothing_is_read_when_it_is_off_and_nothing_is_refused_in_shadow() {
    for (keys, records) in [(String::new(), 0), (format!("mode: shadow, {EVERYTHING}"), 3)] {
        let home = Home::with_policy(&policy(&keys, "block"));
        has_no_objection(prompt(&home, "codex", ATTACK));
        has_no_objection(after_tool(&home, "codex", INJECTION));
        let call = json!({"tool": "post", "arguments": {"to": "jo@example.com"}});
        assert_eq!(home.check(&[], &call).exits(0).json()["would_deny"].is_object(), records > 0);
        let mut gated = home.records();
        gated.retain(|record| record["decision"] == "gate_decision");
        assert_eq!(gated.len(), records);
        assert!(
            gated.iter().all(|record| record["shadow"] == true && record["outcome"] == "blocked")
        );
    }
}

#[test]
fn init_installs_the_events_that_the_policy_needs_and_doctor_misses_them() {
    for host in HOSTS {
        let project = Project::new(Home::with_policy(&policy("", "flag")));
        let settings = || (project.run(&["init", host]).exits(0), read(&project.settings(host))).1;
        let plain = settings();
        project.home.write("policy.yaml", policy(EVERYTHING, "flag"));
        finds(&project, host, "failure", "does not get every");
        assert!(settings().matches(" guard ").count() >= plain.matches(" guard ").count() + 2);
        assert!(!project.run(&["doctor"]).stdout.contains("does not get every"));
        project.home.write("policy.yaml", policy("", "flag"));
        assert_eq!(settings(), plain);
    }
}
