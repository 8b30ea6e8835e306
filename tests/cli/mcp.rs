//! The relay in front of an MCP server.

use serde_json::{Value, json};

use crate::harness::{Home, PAVEO, Run, python, repo};

const POLICY: &str = "version: 1
agents:
  - id: helper
    tools:
      allow:
        - {name: add, constraints: {a: {max: 10}, b: {}}}
        - {name: publish, requires: {tool: add}}";

pub fn call(id: Value, name: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
}

/// What the server was sent, and what the client was told without it.
fn relay(home: &Home, lines: &[String]) -> (Vec<String>, Vec<Value>) {
    let server = ["mcp", "--agent", "helper", "--", "sh", "-c", "cat > sent"];
    let ran = home.pipe(&server, lines.join("\n") + "\n").exits(0);
    let sent = std::fs::read_to_string(home.root.path().join("sent")).unwrap();
    (
        sent.lines().map(String::from).collect(),
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
    )
}

#[test]
fn allowed_calls_and_all_else_pass_byte_for_byte() {
    let lines = [
        r#"{ "jsonrpc": "2.0", "id": 1, "method": "server/discover" }"#.into(),
        r#"{"jsonrpc":"2.0","id":"from-the-server","result":{"roots":[]}}"#.into(),
        call(2.into(), "add", json!({"a": 10, "b": "é"})).to_string(),
        call(3.into(), "publish", Value::Null).to_string(),
    ];
    assert_eq!(relay(&Home::with_policy(POLICY), &lines), (lines.to_vec(), Vec::new()));
}

#[test]
fn a_refused_call_never_reaches_the_server_and_the_model_is_told() {
    let home = Home::with_policy(POLICY);
    let notification =
        r#"{"jsonrpc":"2.0","method":"tools\/call","params":{"name":"drop"}}"#.into();
    let lines = [
        call("x".into(), "add", json!({"a": 11})).to_string(),
        notification,
        call(7.into(), "publish", json!({})).to_string(),
    ];
    let (sent, replies) = relay(&home, &lines);
    assert!(sent.is_empty());
    assert_eq!(replies.iter().map(|reply| reply["id"].clone()).collect::<Value>(), json!(["x", 7]));
    let result = &replies[0]["result"];
    assert_eq!((&result["isError"], &result["resultType"]), (&json!(true), &json!("complete")));
    assert!(result["content"][0]["text"].as_str().unwrap().contains("add.a.max"));
}

#[test]
fn each_call_of_a_batch_is_judged() {
    let (good, bad) = (call(1.into(), "add", json!({"a": 1})), call(2.into(), "drop", json!({})));
    let (sent, replies) = relay(&Home::with_policy(POLICY), &[json!([bad, good]).to_string()]);
    assert_eq!(sent, [json!([good]).to_string()]);
    assert_eq!(replies[0][0]["id"], 2);
}

#[test]
fn what_a_server_might_read_differently_is_not_passed() {
    let lines = [
        "{",
        r#"{"id":1,"method":"ping","method":"tools/call","params":{"name":"drop"}}"#,
        r#"{"id":2,"method":"tools/call","params":{"name":"add","name":"drop"}}"#,
        r#"{"id":3,"method":"tools/call","params":{"name":"add","arguments":{"a":1,"a":99}}}"#,
        r#"[[{"id":4,"method":"tools/call","params":{"name":"drop"}}]]"#,
    ];
    let (sent, replies) = relay(&Home::with_policy(POLICY), &lines.map(String::from));
    assert_eq!((sent.len(), replies.len()), (0, lines.len()));
    assert_eq!(
        replies[..3].iter().map(|reply| reply["error"]["code"].clone()).collect::<Value>(),
        json!([-32700, -32600, -32602])
    );
}

#[test]
fn with_no_good_policy_every_call_is_refused() {
    let (sent, replies) =
        relay(&Home::with_policy("{"), &[call(1.into(), "add", json!({"a": 1})).to_string()]);
    assert!(sent.is_empty() && replies[0]["result"]["isError"] == true);
}

#[test]
fn it_exits_as_the_server_does_after_its_last_words() {
    let home = Home::with_policy(POLICY);
    assert_eq!(home.run(&["mcp", "--", "sh", "-c", "echo '{}'; exit 9"]).exits(9).stdout, "{}\n");
    home.run(&["mcp", "--", "no-such-server"]).exits(127);
}

#[test]
fn the_official_sdk_works_through_it_as_client_and_server() {
    let Some(python) = python("the MCP SDK") else { return };
    let home = Home::with_policy(POLICY);
    let mut client = home.program(python.get_program());
    let ran = Run::of(client.arg(repo("tests/cli/mcp_sdk.py")).arg(PAVEO), b"").exits(0);
    let revisions: Vec<Value> =
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_ne!(revisions[0]["revision"], revisions[1]["revision"]);
    for seen in revisions {
        assert_eq!((&seen["tools"], &seen["sum"]), (&json!(["add"]), &json!("5")));
        assert!(seen["refusal"].as_str().unwrap().contains("add.a.max"));
    }
}
