//! Every home in `tests/homes` was written by a release, and must open whole in this one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Home, repo};

fn copy_of(kept: &Path) -> Home {
    let home = Home::new();
    let mut copy = home.program("cp");
    assert!(copy.arg("-R").arg(kept.join("home/.")).arg(home.folder()).status().unwrap().success());
    home
}

/// `status.json` is what that release showed just before it shut down.
fn assert_opens_whole(home: &Home, kept: &Path) {
    let then: Value = serde_json::from_slice(&fs::read(kept.join("status.json")).unwrap()).unwrap();
    let (log, now) = (home.log(), home.status());
    assert_eq!(now["policy_hash"], then["policy_hash"]);
    let balances = |status: &Value| -> Vec<_> {
        let fields = ["id", "principal", "limit_usd", "spent_usd", "held_usd", "left_usd"];
        let budgets = status["budgets"].as_array().unwrap().iter();
        let lasting = budgets.filter(|budget| budget["resets_at"].is_null());
        lasting.map(|budget| fields.map(|field| budget[field].clone())).collect()
    };
    assert!(balances(&then).len() > 1);
    assert_eq!(balances(&now), balances(&then));

    // The log shows that one order was looked up, and only the home's secret can tell which.
    let refund = |order| json!({"tool": "refund", "arguments": {"order": order}});
    home.check(&["--session", "s1"], &refund("A-1")).exits(0);
    home.check(&["--session", "s1"], &refund("A-2")).exits(1).says("requires_unmet");

    home.spend(&[], 1);
    for command in ["verify", "report", "log"] {
        home.run(&[command]).exits(0);
    }
    assert!(home.log().starts_with(&log));
}

#[test]
fn a_released_home_opens_from_its_snapshot_and_from_its_log_alone() {
    let homes: Vec<_> = fs::read_dir(repo("tests/homes")).unwrap().collect();
    assert!(!homes.is_empty());
    for kept in homes.into_iter().map(|entry| entry.unwrap().path()) {
        let home = copy_of(&kept);
        let files = paveo::home::Home::find(Some(&home.folder())).unwrap();
        assert!(paveo::engine::saved_head(&files).is_some());
        assert_opens_whole(&home, &kept);

        let home = copy_of(&kept);
        home.remove("snapshot");
        assert_opens_whole(&home, &kept);
    }
}
