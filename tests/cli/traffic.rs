//! Requests captured from real clients.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Home, repo, usd};

struct Capture {
    name: String,
    body: Value,
    /// What its path and headers add to the body.
    flags: Vec<String>,
}

impl Capture {
    fn flags<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        let own = self.flags.iter().map(String::as_str);
        own.chain(more.iter().copied()).collect()
    }

    fn searches(&self) -> bool {
        self.name.contains("web-search") || self.name == "codex-gpt55-tool-result.json"
    }
}

fn billable() -> Vec<Capture> {
    let captures = fs::read_dir(repo("tests/traffic")).unwrap().map(|entry| {
        let entry = entry.unwrap();
        let mut capture: Value = serde_json::from_slice(&fs::read(entry.path()).unwrap()).unwrap();
        let path = capture["path"].as_str().unwrap();
        if capture["method"] != "POST" || path.contains("count") {
            return None;
        }
        let in_path = path.split_once("/models/");
        let model = in_path.map(|(_, rest)| format!("--model={}", rest.split(':').next().unwrap()));
        let betas = capture["headers"]["anthropic-beta"].as_str();
        let betas = betas.map(|betas| format!("--beta={betas}"));
        Some(Capture {
            name: entry.file_name().into_string().unwrap(),
            flags: model.into_iter().chain(betas).collect(),
            body: capture["body"].take(),
        })
    });
    captures.flatten().collect()
}

/// Each session has the whole limit to itself.
fn policy(limit: &str, line: &str) -> String {
    format!(
        "version: 1\nagents:\n  - id: default\n    budget: {{period: session, limit_usd: {limit}}}\n    \
         models: {{allow: ['*']}}\n    {line}\n"
    )
}

#[test]
fn every_capture_is_admitted_hard_or_told_which_allowance_admits_it() {
    let home = Home::new();
    let (searches, others): (Vec<_>, Vec<_>) = billable().into_iter().partition(Capture::searches);
    assert_eq!((searches.len(), others.len()), (6, 30));
    for capture in searches {
        println!("{}", capture.name);
        home.write("policy.yaml", policy("10000", ""));
        let check = || home.check(&capture.flags(&[]), &capture.body);
        let refused = check().refuses(4, "allowances").json();
        let line = refused["remedy"].as_str().unwrap().rsplit('`').nth(1);
        home.write("policy.yaml", policy("10000", line.unwrap()));
        assert_eq!(check().exits(0).json()["bound"], "assumed");
    }
    home.write("policy.yaml", policy("10000", ""));
    for capture in others {
        let admitted = home.check(&capture.flags(&[]), &capture.body).json();
        assert_eq!(admitted["bound"], "hard", "{}: {admitted}", capture.name);
        assert!(!usd(&admitted["reserved_usd"]).is_zero());
    }
}

#[test]
fn a_fitted_capture_costs_no_more_than_its_hold_when_checked_again() {
    let (home, mut rewritten) = (Home::new(), 0);
    for capture in billable().iter().filter(|capture| !capture.searches()) {
        println!("{}", capture.name);
        let worst_case = |body: &Value| {
            let price = [&["price", "--json"], &capture.flags(&[])[..]].concat();
            usd(&home.pipe(&price, body.to_string()).exits(0).json()["worst_case_usd"])
        };
        let limit = worst_case(&capture.body).scaled(9, 10);
        home.write("policy.yaml", policy(&limit.to_string(), ""));
        let flags = capture.flags(&["--fit", "--session", &capture.name]);
        let reply = home.check(&flags, &capture.body).json();
        if reply["error"] == json!("budget_exceeded") {
            assert!(usd(&reply["requested_usd"]) > limit);
            continue;
        }
        let held = usd(&reply["reserved_usd"]);
        assert!(worst_case(&reply["request"]) <= held && held <= limit);
        rewritten += 1;
    }
    assert!(rewritten >= 15, "only {rewritten} could be fitted");
}
