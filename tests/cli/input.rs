//! Bad input gets one sentence and holds nothing. Untidy input is ordinary.

use serde_json::json;

use crate::harness::{Home, checking, costing, used};

const LARGEST_BYTES: usize = 128 << 20;

fn with_cap(cap: &str) -> String {
    format!(r#"{{"model":"flat","messages":[],"max_completion_tokens":{cap}}}"#)
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn a_bad_request_gets_its_cause_and_holds_nothing() {
    let home = Home::with_budget("1");
    let pid = home.status()["pid"].take();
    let whole = costing(1).to_string();
    for (input, cause) in [
        (String::new(), "no request"),
        ("hello".into(), "not JSON"),
        (whole.repeat(2), "not JSON"),
        (whole[..whole.len() - 1].into(), "cut short"),
        ("[]".into(), "object"),
        ("null".into(), "object"),
        ("{}".into(), "names no model"),
        (with_cap(&nested(100_000)), "too deep"),
        (with_cap(r#"1,"model":"gpt-5.4""#), "`model` is given twice"),
        (with_cap(r#"1,"max_completion_tokens":9"#), "twice"),
        (with_cap("18446744073709551616"), "max_completion_tokens"),
        (with_cap("1e999"), "out of range"),
        (with_cap("-1"), "max_completion_tokens"),
        (with_cap("1.5"), "max_completion_tokens"),
        (with_cap(r#""1""#), "max_completion_tokens"),
        (" ".repeat(LARGEST_BYTES + 1), "128 MiB"),
    ] {
        let refused = home.pipe(&["check"], input).refuses(2, cause);
        assert_eq!(refused.json()["error"], "config_error");
    }
    home.pipe(&["check"], b"\"\xe9\"").refuses(2, "UTF-8");
    let product = with_cap(r#"9223372036854775808,"n":2"#);
    assert_ne!(home.pipe(&["check"], product).code, 0);
    let status = home.status();
    assert_eq!((&status["pid"], &status["open_holds"]), (&pid, &json!(0)));
}

#[test]
fn a_bad_flag_holds_nothing() {
    let home = Home::with_budget("1");
    let long = format!("--principal={}", "x".repeat(257));
    for flag in ["--ttl=0", "--ttl=-1", "--ttl=inf", "--wait=1e300", "--wait=nan", &long] {
        home.check(&[flag], &costing(1)).exits(2);
    }
    assert_eq!(home.balance(), ["0", "0"]);
}

#[test]
fn a_bad_response_leaves_the_hold_open() {
    let home = Home::with_budget("1");
    let (id, whole) = (home.hold(&[], 50), used(1).to_string());
    for input in [
        String::new(),
        "<html>502</html>".into(),
        "null".into(),
        "{}".into(),
        whole[..whole.len() - 2].into(),
        whole.replace(":1", ":-1"),
        whole.replace(":1", ":18446744073709551616"),
        whole.replace("prompt_", "completion_"),
        nested(100_000),
        costing(1).to_string(),
        json!({"usageMetadata": {"promptTokenCount": 1}}).to_string(),
    ] {
        let cause = if input.is_empty() { "no response" } else { "the hold stays open" };
        home.pipe(&["settle", &id], input).refuses(2, cause);
    }
    assert_eq!(home.balance(), ["0", "0.5"]);
}

#[test]
fn indentation_crlf_and_a_byte_order_mark_change_nothing() {
    let home = Home::with_budget("100");
    let request = json!({"model": "gpt-5.4", "max_completion_tokens": 9, "messages": []});
    let untidy = |json| format!("\u{feff}{json:#}\n").replace('\n', "\r\n");
    let tidy = home.check(&[], &request).exits(0).json();
    let admitted = home.pipe(&["check", "--fit"], untidy(&request)).exits(0);
    assert_eq!(admitted.json()["reserved_usd"], tidy["reserved_usd"]);
    assert_eq!(admitted.json()["request"], request);
    assert!(!admitted.stdout.contains('\r'), "the reply is one line");
    let response = used(7);
    let settled = home.pipe(&["settle", &home.hold(&[], 9)], untidy(&response));
    assert_eq!(settled.json()["cost_usd"], "0.07");
}

#[test]
fn a_bad_line_is_answered_and_the_connection_goes_on() {
    let home = Home::with_budget("1");
    let (mut socket, mut stalled) = (home.connect(), home.connect());
    stalled.write(r#"{"op":"#);
    for line in [
        &b"GET / HTTP/1.1"[..],
        b"\xff\0",
        b"{}",
        br#"["stop"]"#,
        br#"{"op":"chek"}"#,
        br#"{"op":"check"}"#,
        br#"{"op":"status","op":"stop"}"#,
        br#"{"op":"status","agnet":"a"}"#,
        br#"{"op":"status"} {"op":"stop"}"#,
        br#"{"op":"settle","response":{}}"#,
        br#"{"op":"grant","budget":"all","usd":"-1"}"#,
        &vec![b'{'; LARGEST_BYTES + 100_000],
    ] {
        socket.write(line);
        socket.write("\n");
        assert_eq!(socket.receive()["error"], "config_error");
    }
    socket.write("\r\n\n\u{feff}{\"op\":\"status\"}\r\n{\"op\":\"status\"}");
    socket.finish();
    for _ in 0..2 {
        assert_eq!(socket.receive()["seq"], 1, "nothing was recorded");
    }
}

#[test]
fn pipelined_messages_are_answered_in_order_with_their_ids() {
    let home = Home::with_budget("1");
    let mut large = checking(30, json!({"id": "large"}));
    large["request"]["messages"][0]["content"] = json!("x".repeat(1 << 20));
    let messages = [
        (checking(30, json!({"id": 1})), "allow"),
        (json!({"op": "nonsense", "id": {"any": ["json"]}}), "deny"),
        (large, "allow"),
        (checking(50, json!({"id": 4})), "deny"),
    ];
    let mut socket = home.connect();
    messages.iter().for_each(|(sent, _)| socket.send(sent));
    for (sent, decision) in messages {
        let reply = socket.receive();
        assert_eq!(reply["id"], sent["id"]);
        assert_eq!(reply["decision"], decision);
    }
}

#[test]
fn a_request_may_follow_its_message_and_nothing_else_may() {
    let home = Home::with_budget("1");
    let (mut socket, request) = (home.connect(), costing(10));
    let mut ask = |line: String| {
        socket.write(line + "\n");
        socket.receive()
    };
    let keyed = json!({"op": "check", "key": "once", "id": 7});
    let first = ask(format!("{keyed} {request}"));
    assert_eq!((&first["reserved_usd"], &first["id"]), (&json!("0.1"), &json!(7)));
    assert_eq!(ask(checking(10, keyed.clone()).to_string()), first);

    for (line, cause) in [
        (format!("{keyed} {request} {request}"), "the request cannot be read"),
        (format!(r#"{keyed} {request},"agent":"other"}}"#), "the request cannot be read"),
        (format!("{} {request}", checking(10, keyed.clone())), "something follows"),
        (format!(r#"{{"op":"stop","id":7}} {request}"#), "something follows"),
    ] {
        let refusal = ask(line);
        assert!(refusal["message"].as_str().unwrap().contains(cause), "{refusal}");
        assert_eq!(refusal["id"], 7);
    }
    assert_eq!(home.balance(), ["0", "0.1"]);
}
