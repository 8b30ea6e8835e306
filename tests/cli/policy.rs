//! Writing, linting and editing a policy.

use serde_json::{Value, json};

use crate::harness::{Home, costing, used};

fn lint(text: impl AsRef<[u8]>) -> Value {
    let home = Home::new();
    home.write("other.yaml", text);
    let linted = home.run(&["policy", "lint", "--json", "home/other.yaml"]);
    let report = linted.json();
    linted.exits(i32::from(report["ok"] == false));
    report
}

#[track_caller]
fn assert_findings(findings: &Value, expected: &[(u64, u64, &str)]) {
    let found = findings.as_array().unwrap();
    assert_eq!(found.len(), expected.len(), "{findings:#}");
    for (finding, (line, column, words)) in found.iter().zip(expected) {
        let place = (&finding["line"], &finding["column"]);
        assert_eq!(place, (&json!(line), &json!(column)), "{finding}");
        let message = finding["message"].as_str().unwrap();
        assert!(message.contains(words), "{finding}");
    }
}

#[test]
fn lint_places_every_error_at_once() {
    let report = lint(
        "version: 1
timezone: Europe/Amsterdan
budgets:
  - {id: é, period: dayly, limit: 5}
  - {id: b, period: day, limit_usd: -1, agents: [suport]}
agents:
  - id: support
    modles: {allow: ['*']}
    mode: enforce
    mode: shadow
  - id: support
    budget: {period: day}
",
    );
    assert_findings(
        &report["errors"],
        &[
            (2, 11, "`Europe/Amsterdam`"),
            (4, 21, "did you mean `day`"),
            (4, 28, "did you mean `limit_usd`"),
            (5, 37, "negative"),
            (5, 50, "did you mean `support`"),
            (8, 5, "did you mean `models`"),
            (10, 5, "`mode` twice"),
            (11, 9, "like an earlier agent's"),
            (12, 13, "needs `limit_usd`"),
        ],
    );
}

#[test]
fn lint_warns_of_what_is_valid_but_cannot_be_meant() {
    let report = lint(
        "version: 1
agents:
  - id: a
    models: {allow: [claude-sonet-5, gpt-4o], deny: ['gpt-*']}
prices:
  gpt-4o: {input_per_mtok: 0, output_per_mtok: 0}
",
    );
    assert_eq!(report["ok"], true);
    assert_findings(
        &report["warnings"],
        &[
            (3, 5, "no budget covers it"),
            (4, 22, "did you mean `claude-sonnet-5`"),
            (4, 38, "never reached"),
            (6, 11, "undercuts"),
        ],
    );
}

#[test]
fn a_file_that_is_no_policy_gets_one_error() {
    let (deep, large) = ("[".repeat(1000), "#".repeat((1 << 20) + 1));
    for (text, cause) in [
        (&b""[..], "is empty"),
        (b"- a", "must be a map"),
        (b"version: 1\nagents: [", "line 3"),
        (b"version: 1\n---\nversion: 1", "more than one document"),
        (b"agents:\n\t- id: a", "line 2 is indented with a tab"),
        (b"```yaml\nversion: 1\n```", "line 1 is a Markdown fence"),
        (b"// mine\n{\n  \"version\": 1\n}", "line 1 is not a comment"),
        (b"version:\xc2\xa01\nagents: []", "line 1 has a no-break space"),
        (b"policy_id: caf\xe9", "UTF-8"),
        (deep.as_bytes(), "limit"),
        (large.as_bytes(), "1 MiB"),
    ] {
        let errors = lint(text)["errors"].take();
        assert!(errors[0].to_string().contains(cause), "{errors}");
        assert!(errors[1].is_null());
    }
}

#[test]
fn amounts_are_exact_whether_quoted_or_not() {
    for exact in ["0.3", "9007199254740993.000000000000000001"] {
        for written in [exact.into(), format!("'{exact}'")] {
            let status = Home::with_budget(&written).status();
            assert_eq!(status["budgets"][0]["limit_usd"], exact);
        }
    }
    let home = Home::with_budget("0.3");
    [10, 20].into_iter().for_each(|cents| home.spend(&[], cents));
    home.check(&[], &costing(1)).exits(3);
}

#[test]
fn python_paveos_json_loads_in_any_layout_with_one_hash() {
    let policy = json!({
        "version": 1,
        "policy_id": "shop 🛒 / é\u{7f}\u{85}\u{2028}",
        "defaults": {"decision": "deny", "fail_open": true, "assumed_max_output_tokens": 4096},
        "prices": {"own": {"input_per_mtok": "1.00", "output_per_mtok": "2", "cached_input_per_mtok": "0.1"}},
        "agents": [{
            "id": "clerk",
            "mode": "shadow",
            "budget": {"period": "session", "limit_usd": "5.00"},
            "models": {"allow": ["own"], "deny": []},
            "tools": {"deny": ["close"], "allow": [
                {"name": "find", "constraints": {"sku": {"matches": "\\\\ud83d\\\\ude00"}}},
                {"name": "ship", "requires": {"tool": "find", "same": ["sku"]}},
            ]},
        }],
    });
    let (compact, indented) = (policy.to_string(), format!("{policy:#}"));
    let report = lint(&compact);
    assert_eq!(report["ok"], true, "{report}");
    for layout in [
        format!("\t{}\n\t\n", indented.replace("  ", "\t")),
        format!("\u{feff}{}", indented.replace('\n', "\r\n")),
        indented.replace("\": ", "\"\n: "),
        compact.replace("🛒 / é", r"\ud83d\uded2 \/ \u00e9"),
    ] {
        let other = lint(&layout);
        assert_eq!(other["policy_hash"], report["policy_hash"], "{other}");
    }
}

#[test]
fn a_broken_edit_leaves_the_last_good_policy_and_every_command_says_so() {
    let home = Home::with_budget("1");
    let (good, id) = (home.read("policy.yaml"), home.hold(&[], 60));
    home.write("policy.yaml", good.replace("limit_usd: 1", "limit: 9"));
    let warning = "the last good policy stays in force";
    for _restart in 0..2 {
        home.check(&[], &costing(60)).exits(3).says(warning);
        for command in [&["status"][..], &["resume"], &["verify"], &["price", "flat"]] {
            home.run(command).exits(0).says(warning);
        }
        home.run(&["policy", "lint"])
            .exits(1)
            .says("policy.yaml:2:36: error")
            .says("has another policy");
        home.crash();
    }
    home.settle(&id, &used(60)).exits(0).says(warning);
    home.run(&["shutdown"]).exits(0).says(warning);
    home.write("policy.yaml", good.replace("limit_usd: 1", "limit_usd: 2"));
    let mended = home.check(&[], &costing(60)).exits(0);
    assert!(!mended.stderr.contains(warning));
    let linted = home.run(&["policy", "lint", "--json"]).exits(0).json();
    assert_eq!(linted["in_force"], true);
    assert_eq!(linted["policy_hash"], home.last_record()["policy_hash"]);
}

#[test]
fn a_broken_first_policy_admits_nothing() {
    let home = Home::with_policy("version: 2\nagents: [{id: default}]");
    home.check(&[], &costing(1)).refuses(5, "policy.yaml:1:10");
}

#[test]
fn a_vanished_policy_is_no_return_to_the_built_in_one() {
    let home = Home::with_budget("1");
    let (good, id) = (home.read("policy.yaml"), home.hold(&[], 60));
    home.remove("policy.yaml");
    for _restart in 0..2 {
        home.check(&[], &costing(1)).refuses(5, "has vanished");
        home.run(&["policy", "lint"]).refuses(2, "policy.yaml");
        home.crash();
    }
    assert_eq!(home.settle(&id, &used(5)).json()["cost_usd"], "0.05");
    home.write("policy.yaml", good);
    home.hold(&[], 95);
}

#[test]
fn init_writes_a_clean_starter_and_replaces_nothing_unasked() {
    let home = Home::new();
    home.run(&["policy", "lint"]).exits(0).says("built-in");
    for _again in 0..2 {
        home.run(&["init"]).exits(0);
    }
    home.run(&["policy", "lint"]).exits(0).says(": valid.");
    home.run(&["init", "--starter=team"]).refuses(2, "--force");
    home.run(&["init", "--starter=team", "--force"]).exits(0);
    home.run(&["policy", "lint"]).exits(0).says(": valid.");
    assert_eq!(home.status()["policy_id"], "team");
}
