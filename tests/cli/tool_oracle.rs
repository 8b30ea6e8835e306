//! Tool rules mean what they mean in Python paveo: its starters, and generated policies.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Home, Run, python, repo};

fn gist(record: &Value) -> [String; 4] {
    ["decision", "action", "reason", "rule"].map(|field| record[field].to_string())
}

#[test]
fn python_paveo_records_the_same_decisions() {
    let Some(mut python) = python("python_paveo_records_the_same_decisions") else {
        return;
    };
    let home = Home::new();
    python.args(["-W", "ignore"]).arg(repo("tests/cli/tool_oracle.py")).arg(home.root.path());
    let mut reasons = BTreeSet::new();
    for (number, line) in Run::of(&mut python, b"").exits(0).stdout.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        home.write("policy.yaml", case["policy"].to_string());
        home.run(&["policy", "lint"]).exits(0);
        let (before, mut socket) = (home.status()["seq"].as_u64().unwrap(), home.connect());
        for call in case["calls"].as_array().unwrap() {
            let request = json!({"tool": call[0], "arguments": call[1]});
            let session = number.to_string();
            socket.ask(&json!({"op": "check", "agent": case["agent"], "session": session, "request": request}));
        }
        let (log, theirs) = (home.log(), case["records"].as_array().unwrap());
        let ours: Vec<Value> = log
            .lines()
            .skip(before as usize)
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        for (at, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
            assert_eq!(gist(ours), gist(theirs), "{} under {}", case["calls"][at], case["policy"]);
            reasons.insert(ours["reason"].to_string());
        }
        assert_eq!(ours.len(), theirs.len());
    }
    assert_eq!(reasons.len(), 9, "{reasons:?}");
}
