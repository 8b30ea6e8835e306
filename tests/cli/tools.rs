//! Tool rules: which calls leave, and what is remembered of them.

use serde_json::{Value, json};

use crate::harness::{Home, Run, eventually, race};

fn with_tools(tools: &str) -> Home {
    Home::with_policy(&format!("version: 1\nagents: [{{id: default, tools: {tools}}}]\n"))
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments})
}

/// `allow`, or the refusal's reason and rule.
fn verdict(home: &Home, flags: &[&str], tool: &str, arguments: Value) -> String {
    let run = home.check(flags, &call(tool, arguments));
    let (reply, record) = (run.json(), home.last_record());
    assert_eq!((&reply["seq"], &reply["rule"]), (&record["seq"], &record["rule"]));
    match (run.code, reply["reason"].as_str(), reply["rule"].as_str()) {
        (0, None, None) => "allow".into(),
        (1, Some(reason), Some(rule)) => format!("{reason} {rule}"),
        _ => panic!("{reply}"),
    }
}

const SHOP: &str = "{deny: [erase], allow: [
    {name: find},
    {name: refund, requires: {tool: find, same: [order]}, repeat: {seconds: 3600, same: [order]},
     constraints: {order: {matches: 'O-[0-9]+'}, usd: {max: 200.00, min: 0}, note: {}}}]}";

#[test]
fn each_rule_refuses_under_its_own_name() {
    let home = with_tools(SHOP);
    for (tool, arguments, expected) in [
        ("erase", json!({}), "tool_denied erase"),
        ("other", json!({}), "tool_not_allowed <undeclared>"),
        ("refund", json!({"to": "x"}), "argument_not_permitted refund.<unpermitted>"),
        ("refund", json!({"order": "O-1"}), "argument_missing refund.usd"),
        ("refund", json!({"order": "O-1\n"}), "constraint_violated refund.order.matches"),
        ("refund", json!({"order": "O-1", "usd": 200.01}), "constraint_violated refund.usd.max"),
        ("refund", json!({"order": "O-1", "usd": "-1"}), "constraint_violated refund.usd.min"),
        ("refund", json!({"order": "O-1", "usd": 200}), "requires_unmet refund.requires.find"),
        ("find", json!({"order": "O-1", "more": [1]}), "allow"),
        ("refund", json!({"order": "O-2", "usd": 200}), "requires_unmet refund.requires.find"),
        ("refund", json!({"order": "O-1", "usd": "200.00"}), "allow"),
        ("refund", json!({"order": "O-1", "usd": 5, "note": 1}), "repeated refund.repeat"),
    ] {
        assert_eq!(verdict(&home, &[], tool, arguments), expected);
    }
    assert!(!home.log().contains("O-1") && !home.log().contains("other"));
    home.run(&["verify"]).exits(0);
}

#[test]
fn memory_is_a_sessions_own_and_outlives_the_daemon() {
    let home = with_tools(SHOP);
    let refund = |flags| verdict(&home, flags, "refund", json!({"order": "O-1", "usd": 1}));
    verdict(&home, &["--session=a"], "find", json!({"order": "O-1"}));
    home.crash();
    assert!(refund(&["--session=b"]).starts_with("requires_unmet"));
    assert!(refund(&["--session=a", "--principal=p"]).starts_with("requires_unmet"));
    assert_eq!(refund(&["--session=a"]), "allow");
    home.shut_down();
    assert!(refund(&["--session=a"]).starts_with("repeated"));
}

#[test]
fn racing_callers_share_one_rate() {
    let home = with_tools("{allow: [{name: send, rate: {calls: 5, seconds: 3600}}]}");
    let codes = race(24, |n| home.check(&[], &call("send", json!({"n": n}))).code);
    assert_eq!(codes.iter().filter(|code| **code == 0).count(), 5);
}

#[test]
fn a_repeat_ignores_key_order_and_ends_with_its_window() {
    let home = with_tools(
        "{allow: [{name: a, repeat: {seconds: 3600}}, {name: b, repeat: {seconds: 1}}]}",
    );
    home.pipe(&["check"], r#"{"tool":"a","arguments":{"x":{"p":1,"q":2},"y":0}}"#).exits(0);
    home.pipe(&["check"], r#"{"tool":"a","arguments":{"y":0,"x":{"q":2,"p":1}}}"#).exits(1);
    home.check(&[], &call("b", json!({}))).exits(0);
    eventually(|| home.check(&[], &call("b", json!({}))).code == 0);
}

#[test]
fn the_most_specific_name_applies_and_only_its_spelling_is_recorded() {
    let home = with_tools(
        "{deny: ['*_delete'], allow: [{name: '*'}, {name: 'db_*', constraints: {}},
          {name: db_read, other_arguments: allow, constraints: {rows: {max: 9}}}]}",
    );
    for (tool, expected) in [
        ("canary", "allow"),
        ("db_canary", "argument_not_permitted db_*.<unpermitted>"),
        ("db_read", "allow"),
        ("db_canary_delete", "tool_denied *_delete"),
    ] {
        assert_eq!(verdict(&home, &[], tool, json!({"rows": 1, "table": "t"})), expected);
    }
    assert!(!home.log().contains("canary"));
}

#[test]
fn shadow_mode_lets_a_call_pass_and_does_not_remember_it() {
    let home = Home::with_policy(
        "version: 1\nagents: [{id: default, mode: shadow, tools: {allow: [
           {name: find, constraints: {}}, {name: refund, requires: {tool: find}}]}}]",
    );
    home.check(&[], &call("find", json!({"x": 1}))).exits(0).says("shadow mode");
    let passed = home.check(&[], &call("refund", json!({}))).exits(0).json();
    assert_eq!(passed["would_deny"]["reason"], "requires_unmet");
    let decisions: Vec<_> = home.records().iter().map(|r| r["decision"].clone()).collect();
    assert_eq!(decisions[1..], ["would_deny", "allow", "would_deny", "allow"]);
    home.run(&["stop"]).exits(0);
    home.check(&[], &call("find", json!({}))).refuses(1, "stop");
    home.run(&["resume"]).exits(0);
    home.check(&["--agent=nobody"], &call("find", json!({}))).refuses(1, "no agent");
}

#[test]
fn a_malformed_call_is_named_and_not_recorded() {
    let home = with_tools("{allow: [{name: a}]}");
    for (request, cause) in [
        (r#"{"tool":"a","arguments":{"x":1,"\u0078":2}}"#, "given twice"),
        (r#"{"tool":"a","tool":"b"}"#, "given twice"),
        (r#"{"tool":"a","args":{}}"#, "has only"),
        (r#"{"tool":"a","arguments":"{}"}"#, "not a JSON object"),
        (r#"{"tool":7}"#, "name of a tool"),
        (r#"{"tool":"a","cwd":"src"}"#, "absolute"),
    ] {
        home.pipe(&["check"], request).refuses(2, cause);
    }
    assert_eq!(home.records().len(), 1);
}

#[test]
fn only_an_uncounted_tool_call_fails_open() {
    let tools = "{allow: [{name: free}, {name: counted, rate: {calls: 9, seconds: 9}}]}";
    for fail_open in [false, true] {
        let home = with_tools(tools);
        home.append("policy.yaml", format!("defaults: {{fail_open: {fail_open}}}\n"));
        Run::of(home.program("sh").args(["-c", "ulimit -f 4 && paveo status"]), b"").exits(0);
        let ask = |tool| home.check(&[], &call(tool, json!({})));
        while ask("free").json()["seq"].is_u64() {}
        ask("free").exits(if fail_open { 0 } else { 5 });
        ask("counted").exits(5);
        ask("other").exits(5);
    }
}

#[test]
fn lint_names_a_rule_that_cannot_work() {
    for (rules, cause) in [
        ("{name: a, requires: {tool: b}}", "`b` is not allowed"),
        ("{name: a, requires: {tool: b}}, {name: b, requires: {tool: a}}", "wait for each other"),
        ("{name: a, requires: {tool: b, same: [x]}}, {name: b, constraints: {}}", "takes no `x`"),
        ("{name: a, constraints: {}, repeat: {seconds: 1, same: [x]}}", "`constraints` lacks"),
        ("{name: a}, {name: a}", "again"),
        ("{name: a, constraints: {x: {max: null}}}", "must be a number"),
        ("{name: a, constraints: {x: {maxx: 1}}}", "did you mean `max`"),
        ("{name: a, constraints: {x: {in: [1]}}}", "quote it"),
        ("{name: a, constraints: {x: {matches: 'a)|(b'}}}", "not a regular expression"),
    ] {
        let lint = with_tools(&format!("{{allow: [{rules}]}}")).run(&["policy", "lint", "--json"]);
        let report = lint.exits(1).json().to_string();
        assert!(report.contains(cause), "{report}");
    }
}
