//! `paveo verify`, and the chain that it shares with Python paveo.

use std::fs;

use paveo::audit::Digest;
use serde_json::{Value, json};

use crate::harness::{Home, Run, checking, policy, python, race, repo, settling};
use crate::rig::Rig;

/// Verifies records whose hashes have been made right again.
pub fn forged(home: &Home, records: Vec<Value>) -> Run {
    let (mut log, mut previous) = (String::new(), format!("sha256:{}", "0".repeat(64)));
    for (mut record, seq) in records.into_iter().zip(1..) {
        record.as_object_mut().unwrap().remove("hash");
        (record["seq"], record["prev_hash"]) = (json!(seq), json!(previous));
        record.sort_all_objects();
        previous = Digest::of(&[record.to_string().as_bytes(), previous.as_bytes()]).to_string();
        record["hash"] = json!(previous);
        record.sort_all_objects();
        log += &format!("{record}\n");
    }
    home.write("forged", log);
    home.run(&["verify", "home/forged"])
}

#[test]
fn openfang_1287_many_writers_make_one_chain_whose_end_cannot_be_cut() {
    let home = Home::with_budget("8");
    race(16, |_| {
        let mut socket = home.connect();
        for _ in 0..100 {
            socket.ask(&checking(1, json!({})));
        }
    });
    home.run(&["verify"]).exits(0).says("1601 records, 800 admissions");
    let log = home.log();
    let kept: String = log.split_inclusive('\n').take(1599).collect();
    home.write("audit.jsonl", kept);
    let report = home.run(&["verify", "--json"]).exits(1).json();
    assert_eq!(report["broken_at"], 1600);
    home.remove("audit.jsonl.anchor");
    home.run(&["verify"]).exits(1).says("the daemon saw");
}

#[test]
fn a_log_verifies_while_it_is_written_and_rolled() {
    let home = Home::rolling("100");
    race(3, |thread| {
        for _ in 0..30 {
            match thread {
                0 => drop(home.run(&["verify"]).exits(0)),
                _ => home.spend(&[], 1),
            }
        }
    });
}

#[test]
fn each_change_to_a_line_is_placed() {
    let home = Home::with_budget("1");
    home.spend(&[], 60);
    let log = home.log();
    let [first, second, third] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    for changed in [
        second.replace("0.6", "0.1"),
        second.replacen(':', ": ", 1),
        second.replace(r#""v":1"#, r#""v":1,"v":1"#),
        third.into(),
        first.into(),
        String::new(),
    ] {
        home.write("copy", format!("{first}\n{changed}\n{third}\n"));
        let report = home.run(&["verify", "--json", "home/copy"]).exits(1);
        assert_eq!(report.json()["broken_at"], 2);
    }
    home.run(&["verify", "nowhere"]).refuses(2, "no log");
}

#[test]
fn valid_hashes_hide_no_passed_ceiling_and_a_kept_head_shows_any_rewrite() {
    let home = Home::with_budget("1");
    home.spend(&[], 60);
    home.hold(&[], 40);
    let head = home.status()["head"].as_str().unwrap().to_owned();
    home.run(&["stop"]).exits(0);
    let against_head = || home.run(&["verify", "home/forged", "--head", &head]);
    forged(&home, home.records()).exits(0).says("no anchor");
    against_head().exits(0);

    let with = |at: usize, field: &str, value| {
        let mut records = home.records();
        records[at][field] = json!(value);
        forged(&home, records)
    };
    with(3, "estimated_cost_usd", "0.41")
        .exits(1)
        .says("record 4: it admits $0.41 when budget `all` had $0.40 left");
    with(3, "estimated_cost_usd", "lots").exits(1);
    with(2, "actual_cost_usd", "0.01").exits(0);
    against_head().exits(1).says("no record has the hash");

    let mut records = home.records();
    records[4]["decision"] = json!("period");
    records[4]["budget"] = json!("all");
    forged(&home, records).exits(1).says("before its period");
}

#[test]
fn python_paveos_log_verifies_and_can_be_carried_on() {
    let log = repo("tests/peer/audit.jsonl");
    let home = Home::new();
    let report = home.run(&["verify", "--json", log.to_str().unwrap()]);
    let report = report.exits(0).json();
    assert_eq!(report["records"], 30);
    assert_eq!(report["anchored"], true);

    let copy = |from, to| fs::copy(repo("tests/peer").join(from), home.path(to)).unwrap();
    copy("audit.jsonl", "audit.jsonl");
    copy("audit.jsonl.anchor", "audit.jsonl.anchor");
    copy("policy.json", "policy.yaml");
    let first_hash = home.last_record()["policy_hash"].take();
    assert_eq!(home.status()["policy_hash"], first_hash);
    home.run(&["verify"]).exits(0).says("31 records");
}

#[test]
fn python_paveo_verifies_every_kind_of_record() {
    let Some(mut python) = python("python_paveo_verifies_every_kind_of_record") else {
        return;
    };
    let who = json!({"principal": "Zoë \"😀\"\\/\u{7f}\u{2028}\n\0", "session": "会話", "ttl": 5});
    let each = "{id: 'é', period: hour, limit_usd: 50, per: principal}";
    let rules =
        policy(each).replace("{id: other,", "{id: other, mode: shadow, max_output_tokens: 1,");
    let mut rig = Rig::new(&format!("{rules}audit: {{segment_bytes: 4096}}\npolicy_id: 😀"));
    let [settled, released, _expired] = [1, 2, 3].map(|c| rig.ask(&checking(c, who.clone())));
    rig.ask(&json!({"op": "release", "reservation_id": released["reservation_id"]}));
    rig.ask(&checking(9000, json!({"agent": "other"})));
    rig.ask(&checking(9000, json!({"fit": true, "key": "k"})));
    rig.ask(&json!({"op": "check", "request": {"tool": "t"}}));
    rig.ask(&json!({"op": "grant", "budget": "é", "usd": "1e-18", "all": true}));
    rig.ask(&settling(&settled, 2));
    rig.edit(&rig.home.read("policy.yaml").replace('é', "è"));
    rig.ask(&json!({"op": "stop"}));
    rig.pass(3600);
    rig.ask(&json!({"op": "resume"}));
    rig.crash();
    rig.home.append("audit.jsonl", "{");
    rig.status();

    let (home, records) = (&rig.home, rig.home.records());
    let kinds = records.iter().map(|record| record["decision"].as_str());
    assert_eq!(kinds.collect::<std::collections::BTreeSet<_>>().len(), 12);
    assert!(home.segments().len() > 1);
    home.write("whole", home.log());
    home.write("whole.anchor", home.read("audit.jsonl.anchor"));
    let script =
        "import paveo, sys; s = paveo.verify_chain(sys.argv[1]); print(s.ok, s.records, s)";
    Run::of(python.args(["-c", script]).arg(home.path("whole")), b"")
        .exits(0)
        .says(&format!("True {} ", records.len()));
    home.run(&["verify", "home/whole"]).exits(0);
}
