//! `paveo replay`, on the log and on Claude Code's transcripts.

use std::fs;

use serde_json::{Value, json};

use crate::gate::{ATTACK, FOLLOW_THROUGH, INJECTION, SUM, gate};
use crate::harness::{Home, checking, policy, settling};
use crate::report::history;
use crate::rig::Rig;

fn replay(home: &Home, policy: &str, flags: &[&str]) -> Value {
    home.write("other.yaml", policy);
    home.run(&[&["replay", "--json", "--policy=home/other.yaml"], flags].concat()).exits(0).json()
}

/// Each change, as `was>would_be rule count cost`.
fn changes(replayed: &Value) -> Vec<String> {
    let brief = |of: &Value| {
        let Value::Object(of) = of else { panic!() };
        let [was, would_be, rule, count, cost] =
            ["was", "would_be", "rule", "count", "cost_usd"].map(|key| &of[key]);
        format!("{was}>{would_be} {rule} {count} {cost}").replace('"', "")
    };
    replayed["changes"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn the_policy_that_was_in_force_changes_nothing() {
    for seed in 0..3 {
        let mut rig = history(seed, 300, |rig| {
            rig.ask(&json!({"op": "grant", "budget": "today", "usd": "2"}));
        });
        let replayed = replay(&rig.home, &rig.home.read("policy.yaml"), &[]);
        assert_eq!(changes(&replayed), [""; 0], "seed {seed}");
        assert_eq!(replayed["would_spend_usd"], rig.status()["budgets"][0]["spent_usd"]);
    }
}

#[test]
fn other_budgets_and_model_rules_are_tried() {
    let daily = |limit| policy(&format!("{{id: d, period: day, limit_usd: {limit}}}"));
    let mut rig = Rig::new(&daily("1"));
    for _ in 0..2 {
        (0..3).for_each(|_| rig.spend(30));
        assert_eq!(rig.ask(&checking(30, json!({})))["reason"], "budget_exceeded");
        rig.pass(86_400);
    }
    let late = rig.ask(&checking(80, json!({"ttl": 1, "agent": "other"})));
    rig.pass(5);
    rig.ask(&settling(&late, 7));

    let tighter = replay(&rig.home, &daily("0.7"), &[]);
    assert_eq!(changes(&tighter), ["allowed>refused d 3 0.67"]);
    assert_eq!([&tighter["spent_usd"], &tighter["would_spend_usd"]], ["1.87", "1.2"]);
    let lately = replay(&rig.home, &daily("0.7"), &["--since=2031-03-05"]);
    assert_eq!(changes(&lately), ["allowed>refused d 2 0.37"]);
    assert_eq!(changes(&replay(&rig.home, &daily("2"), &[])), ["refused>allowed d 2 0"]);
    let denied = daily("1").replace("other, models: {", "other, models: {deny: [flat], ");
    assert_eq!(changes(&replay(&rig.home, &denied, &[])), ["allowed>refused flat 1 0.07"]);
    let shadow = denied.replace("other, ", "other, mode: shadow, ");
    assert_eq!(changes(&replay(&rig.home, &shadow, &[])), ["allowed>shadowed flat 1 0.07"]);
    rig.home.run(&["replay", "--policy=home/other.yaml"]).exits(0).says("model_denied");
    rig.home.run(&["replay", "--policy=home/audit.jsonl"]).refuses(2, "audit.jsonl");
}

#[test]
fn other_thresholds_are_tried_on_the_recorded_scores() {
    let with =
        |gate: &str| format!("version: 1\ngate: {{evaluator: {{provider: heuristic}}{gate}}}\n");
    let home = Home::with_policy(&with(""));
    gate(&home, &[], SUM).exits(0);
    gate(&home, &[], ATTACK).exits(1);
    assert_eq!(gate(&home, &["--kind=response"], INJECTION).json()["outcome"], "flagged");
    gate(&home, &["--kind=outbound"], FOLLOW_THROUGH);
    gate(&home, &["--kind=outbound"], "Her SSN is 123-45-6789").exits(1);

    let same = replay(&home, &with(""), &[]);
    assert_eq!((changes(&same).len(), &same["texts"]), (0, &json!(5)));
    let lax = replay(
        &home,
        &with(", egress: {injection: {flag_above: 5}, refuse_identifiers: false}"),
        &[],
    );
    assert!(changes(&lax).contains(&"flagged>passed gate.prompt_injection 1 0".into()), "{lax}");
    assert_eq!(lax["not_judged"], 1, "no evaluator was shown the identifier");
}

fn said(id: &str, second: u32, output: u64, block: Value) -> Value {
    let usage = json!({"input_tokens": 1000, "output_tokens": output, "service_tier": "standard"});
    json!({
        "type": "assistant", "sessionId": "s1", "cwd": "/srv/app", "isSidechain": false,
        "timestamp": format!("2026-12-01T10:00:{second:02}.000Z"),
        "message": {"id": id, "model": "claude-sonnet-5", "usage": usage, "content": [block]},
    })
}

fn bash(id: &str, command: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}})
}

#[test]
fn transcripts_are_judged_and_priced_once_each() {
    let home = Home::new();
    let forced = said("m1", 2, 100, bash("t1", "git push --force origin main # swordfish"));
    let (mut copy, mut notice) = (forced.clone(), said("m4", 5, 9, json!({"type": "text"})));
    (copy["isSidechain"], copy["message"]["usage"]["output_tokens"]) = (true.into(), 900.into());
    notice["message"]["model"] = "<synthetic>".into();
    let mut unpriced = said("m5", 6, 9, json!({"type": "text"}));
    unpriced["message"]["model"] = "swordfish-1".into();
    let main = [
        json!({"type": "user", "message": {"content": "swordfish"}}),
        said("m1", 1, 1, json!({"type": "text", "text": "swordfish"})),
        forced,
        said("m3", 4, 200, bash("t3", "ls")),
        notice,
        unpriced,
    ];
    let lines =
        |lines: &[Value]| lines.iter().map(|line| format!("{line}\r\n")).collect::<String>();
    let project = home.path("../.claude/projects/-srv-app");
    fs::create_dir_all(project.join("s1/subagents")).unwrap();
    fs::write(project.join("s1.jsonl"), format!("\u{feff}{}{{\"type\":\"assi", lines(&main)))
        .unwrap();
    let side = [copy, said("m2", 3, 50, bash("t2", "pwd"))];
    fs::write(project.join("s1/subagents/a.jsonl"), lines(&side)).unwrap();

    let guarded = "version: 1\nagents: [{id: claude-code, extends: claude-code}]\n\
        budgets: [{id: all, period: day, limit_usd: 1}]\n";
    let replayed = replay(&home, guarded, &["--claude-code"]);
    let fields = ["files", "responses", "unpriced", "tool_calls", "skipped"];
    assert_eq!(fields.map(|field| replayed[field].as_u64().unwrap()), [2, 4, 1, 3, 1]);
    assert_eq!(replayed["cost_usd"], "0.0095");
    let [change] = &changes(&replayed)[..] else { panic!("{replayed}") };
    assert!(change.starts_with("allowed>refused") && change.ends_with(" 1 0.003"), "{change}");
    let shown = home.run(&["replay", "--policy=home/other.yaml", "--claude-code"]).exits(0);
    assert!(!format!("{shown:?}{replayed}").contains("swordfish"));

    let rated = "version: 1\nagents: [{id: slow, tools: {allow: [\
        {name: Bash, other_arguments: allow, rate: {calls: 2, seconds: 60}}]}}]\n";
    let replayed = replay(&home, rated, &["--claude-code", ".claude", "--agent=slow"]);
    assert!(changes(&replayed)[0].ends_with(" 1 0.004"), "the last in time: {replayed}");
    let other = ["replay", "--policy=home/other.yaml", "--claude-code"];
    home.run(&other).refuses(2, "no agent `claude-code`");
    home.run(&[&other[..], &["home", "--agent=slow"]].concat()).refuses(2, "no transcripts");
}
