//! The policy's command, when a budget is running out.

use serde_json::Value;

use crate::harness::{Home, costing, eventually, policy};

fn alerting(command: &str) -> Home {
    let home =
        Home::with_policy(&policy("{id: each, period: total, limit_usd: 1, per: principal}"));
    home.append("policy.yaml", format!("alerts: {{at_percent: [50, 90], command: {command}}}\n"));
    home
}

fn heard(home: &Home, count: usize) -> Vec<String> {
    let lines = || std::fs::read_to_string(home.path("heard")).unwrap_or_default();
    eventually(|| lines().matches('\n').count() >= count);
    lines().lines().map(String::from).collect()
}

#[test]
fn each_level_is_raised_once_for_each_balance_across_restarts() {
    let home = alerting(r#"'cat >> "$PAVEO_HOME/heard"'"#);
    home.spend(&["--principal=a"], 49);
    home.spend(&["--principal=a"], 1);
    heard(&home, 1);
    home.crash();
    home.spend(&["--principal=a"], 10);
    home.check(&["--principal=a"], &costing(50)).exits(3);
    home.check(&["--principal=a"], &costing(50)).exits(3);
    home.spend(&["--principal=b"], 100);
    let gist = |line: &String| {
        let alert: Value = serde_json::from_str(line).unwrap();
        ["principal", "level", "spent_usd"].map(|field| alert[field].as_str().unwrap()).join(" ")
    };
    let alerts: Vec<_> = heard(&home, 5).iter().map(gist).collect();
    assert_eq!(alerts, ["a 50% 0.5", "a exhausted 0.6", "b 50% 1", "b 90% 1", "b exhausted 1"]);
    home.run(&["verify"]).exits(0);
}

#[test]
fn a_principal_stays_text() {
    let home = alerting(r#"'printf "%s\n" "$PAVEO_ALERT_PRINCIPAL" >> "$PAVEO_HOME/heard"'"#);
    home.spend(&["--principal", "=1+1<script>$(echo x)\u{1b}[2J"], 60);
    assert_eq!(heard(&home, 1), ["=1+1<script>$(echo x)\\u{1b}[2J"]);
}

#[test]
fn no_decision_waits_for_the_command() {
    // It ends only after the decisions that follow it have been made.
    let home =
        alerting(r#"'cd "$PAVEO_HOME"; until [ -e go ]; do sleep 0.05; done; echo >> heard'"#);
    home.spend(&[], 60);
    home.spend(&[], 1);
    home.write("go", "");
    assert_eq!(heard(&home, 1).len(), 1);
}
