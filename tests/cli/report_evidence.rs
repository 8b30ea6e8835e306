//! `paveo report --evidence`, as an auditor meets it.

use std::fs;

use crate::harness::{Home, usd};
use crate::report::{history, report};

#[test]
fn an_auditor_checks_a_period_with_verify_alone() {
    let mut limit = 4;
    let rig = history(1, 300, |rig| {
        let raised = format!("limit_usd: {}}}", limit + 1);
        rig.edit(&rig.home.read("policy.yaml").replace(&format!("limit_usd: {limit}}}"), &raised));
        limit += 1;
    });
    let auditor = Home::new();
    let folder = auditor.path("evidence");
    let flags =
        ["--since=2031-03-06", "--until=2031-03-08", "--evidence", folder.to_str().unwrap()];
    let claimed = report(&rig.home, &flags);
    rig.home.run(&[&["report"], &flags[..]].concat()).refuses(2, "not a new or empty folder");
    let excerpt = auditor.read("evidence/audit.jsonl");
    assert!(rig.home.log().contains(&format!("\n{excerpt}{{")), "a part from the middle");
    assert!(!usd(&claimed["total_usd"]).is_zero());

    let verify = |flags: &[&str]| auditor.run(&[&["verify", "home/evidence"], flags].concat());
    let checked = verify(&["--json"]).exits(0).json();
    assert_eq!(checked["evidence"]["total_usd"], claimed["total_usd"]);
    assert_eq!(checked["records"], excerpt.lines().count());
    assert_eq!(checked["admissions"].as_u64(), Some(excerpt.matches("\"allow\"").count() as u64));
    auditor.run(&["verify", "home/evidence/audit.jsonl"]).exits(0).says("taken as given");
    verify(&["--head", claimed["records"]["head"]["hash"].as_str().unwrap()]).exits(0);
    verify(&["--head", &"0".repeat(64)]).exits(1).says("no record has");

    let policy = fs::read_dir(folder.join("policies")).unwrap().next().unwrap().unwrap().path();
    let last = excerpt.split_inclusive('\n').next_back().unwrap();
    for (file, from, to, fault) in [
        (folder.join("audit.jsonl"), "\"ann\"", "\"bob\"", "does not match its hash"),
        (folder.join("audit.jsonl"), last, "", "evidence.json saw"),
        (folder.join("report.json"), "\"total_usd\": \"", "\"total_usd\": \"1", "add up"),
        (policy, "900", "901", "not the policy on record"),
    ] {
        let original = fs::read_to_string(&file).unwrap();
        fs::write(&file, original.replacen(from, to, 1)).unwrap();
        verify(&[]).exits(1).says(fault);
        fs::write(&file, original).unwrap();
    }
}

#[test]
fn evidence_of_a_whole_log_takes_nothing_as_given() {
    let home = Home::new();
    home.check(&[], &serde_json::json!({"tool": "look"}));
    home.run(&["report", "--evidence=none", "--until=2020-01-01"]).refuses(2, "no record");
    home.run(&["report", "--evidence=all"]).exits(0);
    let checked = home.run(&["verify", "all"]).exits(0).says("2 records");
    assert!(!checked.stdout.contains("as given") && !home.path("../none").exists());
}
