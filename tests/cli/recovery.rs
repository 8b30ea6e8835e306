//! Crashes, damage and `repair`: no answer is lost, and no money is handed out.

use std::fs;

use serde_json::json;

use crate::harness::{Home, Run, checking, costing, policy, race, settling, used};
use crate::rig::Rig;

const TOTAL: &str = "{id: all, period: total, limit_usd: 1}";

/// Changes a record in place, leaving its hash.
fn tamper(home: &Home) {
    let first = &home.segments()[0];
    let log = fs::read_to_string(first).unwrap();
    fs::write(first, log.replacen(r#""allow""#, r#""deny""#, 1)).unwrap();
}

fn cut_last_line(home: &Home) {
    let log = home.read("audit.jsonl");
    home.write("audit.jsonl", &log[..=log.trim_end().rfind('\n').unwrap()]);
}

#[test]
fn a_last_batch_that_is_cut_at_any_byte_recovers() {
    let mut rig = Rig::new(&policy(TOTAL));
    let open = rig.ask(&checking(50, json!({})));
    rig.shut_down();
    let synced = ["audit.jsonl.anchor", "snapshot"].map(|name| (name, rig.home.read(name)));
    let start = rig.home.log().len();
    rig.ask(&settling(&open, 20));
    let settled = rig.home.log().len();
    rig.ask(&json!({"op": "stop"}));
    let log = rig.home.log();

    race(4, |thread| {
        let mut rig = Rig::new(&policy(TOTAL));
        for cut in (start..=log.len()).skip(thread).step_by(4) {
            rig.crash();
            rig.home.write("audit.jsonl", &log[..cut]);
            for (name, content) in &synced {
                rig.home.write(name, content);
            }
            // A record that lacks only its newline is whole.
            let (status, has) = (rig.status(), |end| cut + 1 >= end);
            let left = if has(settled) { "0.8" } else { "0.5" };
            assert_eq!(status["budgets"][0]["left_usd"], left, "cut at {cut}");
            assert_eq!(status["stopped"], has(log.len()), "cut at {cut}");
            let is_clean = log[..cut].ends_with('\n') || log[cut..].starts_with('\n');
            let last = rig.home.last_record();
            assert_eq!(last["reason"] == "torn_tail", !is_clean, "cut at {cut}");
            assert_eq!(last["seq"], rig.home.records().len());
        }
    });
}

#[test]
fn nul_bytes_past_the_anchor_are_set_aside() {
    for tail in ["\0".repeat(4096), "{\"a\0\0\0\n{\"later\":1}\n".into()] {
        let home = Home::with_budget("1");
        home.spend(&[], 60);
        home.crash();
        home.append("audit.jsonl", &tail);
        home.run(&["verify"]).exits(1);
        assert_eq!(home.balance(), ["0.6", "0"]);
        assert_eq!(home.read(home.last_record()["kept"].as_str().unwrap()), tail);
        home.run(&["verify"]).exits(0);
    }
}

#[test]
fn other_damage_refuses_the_start_until_repair_and_then_a_grant() {
    let damages: [fn(&Home); 7] = [
        tamper,
        cut_last_line,
        |home| home.write("audit.jsonl", home.read("audit.jsonl").replace("hard", "\0\0\0\0")),
        |home| home.write("audit.jsonl", ""),
        |home| home.remove("audit.jsonl"),
        |home| home.write("audit.jsonl.anchor", "?"),
        |home| {
            for name in ["audit.jsonl", "audit.jsonl.anchor", "snapshot"] {
                home.remove(name);
            }
        },
    ];
    race(damages.len(), |number| {
        let home = Home::with_budget("1");
        home.spend(&[], 60);
        home.shut_down();
        damages[number](&home);
        let damaged = fs::read(home.path("audit.jsonl")).ok();
        home.check(&[], &costing(1)).refuses(5, "paveo repair");
        assert_ne!(home.run(&["verify"]).code, 0);

        let repaired = home.run(&["repair", "--json"]).exits(0).json();
        assert_eq!(repaired["exhausted"], json!(["all"]));
        let kept = home.path(repaired["kept"].as_str().unwrap());
        assert_eq!(fs::read(kept.join("audit.jsonl")).ok(), damaged);
        home.check(&[], &costing(1)).refuses(3, "could not prove");
        home.run(&["grant", "all", "0.25"]).exits(0);
        home.spend(&[], 25);
        home.write("policy.yaml", policy(&TOTAL.replace("all", "renamed")));
        home.check(&[], &costing(1)).exits(3);
        home.run(&["verify"]).exits(0);
        home.run(&["repair"]).exits(0).says("Nothing");
    });
}

#[test]
fn a_lost_segment_is_damage_whichever_it_is() {
    for lost in ["first", "last, with its anchor"] {
        let home = Home::rolling("10");
        home.spend(&[], 1);
        while home.segments().len() < 3 || home.read("audit.jsonl").is_empty() {
            home.spend(&[], 1);
        }
        home.crash();
        if lost == "first" {
            fs::remove_file(&home.segments()[0]).unwrap();
        } else {
            home.remove("audit.jsonl");
            home.remove("audit.jsonl.anchor");
        }
        home.check(&[], &costing(1)).refuses(5, "damaged");
        home.run(&["repair"]).exits(0).says("cannot be proved");
    }
}

#[test]
fn repair_keeps_the_balances_that_the_intact_ending_proves() {
    let hourly = "{id: hourly, period: hour, limit_usd: 1}";
    let mut rig = Rig::new(&policy(&format!("{hourly}, {TOTAL}")));
    rig.spend(5);
    rig.pass(3600);
    rig.spend(20);
    let open = rig.ask(&checking(30, json!({})));
    tamper(&rig.home);
    rig.repair();
    let budgets = rig.status()["budgets"].take();
    assert_eq!(budgets[0]["spent_usd"], "0.5", "the open hold is charged");
    assert_eq!(budgets[0]["unproven"], false);
    assert_eq!(budgets[1]["left_usd"], "0");
    assert_eq!(rig.ask(&settling(&open, 1))["reason"], "reservation_unknown");

    rig.edit(&policy(&hourly.replace("hourly", "renamed")));
    assert_eq!(rig.left(), "0", "the new chain alone proves nothing");
    rig.pass(3600);
    assert_eq!(rig.left(), "1");
}

#[test]
fn repair_lifts_no_stop_and_no_suspension() {
    let home = Home::with_budget("1");
    home.settle(&home.hold(&[], 1), &used(2)).exits(0);
    home.run(&["stop"]).exits(0);
    for _ in 0..2 {
        home.crash();
        home.write("audit.jsonl.anchor", "?");
        home.run(&["repair"]).exits(0).says("new chain");
        let status = home.status();
        assert_eq!(status["stopped"], true);
        assert_eq!(status["suspended_models"], json!(["flat"]));
    }
}

#[test]
fn after_a_failed_write_every_call_is_refused_and_a_restart_recovers() {
    let home = Home::with_budget("100");
    let mut limited = home.program("sh");
    Run::of(limited.args(["-c", "ulimit -f 16 && paveo status"]), b"").exits(0);
    let mut admitted = 0;
    while home.check(&[], &costing(1)).code == 0 {
        admitted += 1;
    }
    assert!(admitted > 0);
    home.check(&[], &costing(1)).refuses(5, "cannot be written");
    home.run(&["grant", "all", "1"]).exits(5);
    home.shut_down();
    assert_eq!(home.status()["open_holds"], admitted);
    home.run(&["verify"]).exits(0);
}

#[test]
fn a_log_that_is_changed_under_the_daemon_takes_no_more_records() {
    let changes: [fn(&Home); 2] = [cut_last_line, |home| home.remove("audit.jsonl")];
    for change in changes {
        let home = Home::with_budget("1");
        home.spend(&[], 60);
        change(&home);
        home.check(&[], &costing(1)).refuses(5, "another program");
        home.run(&["repair"]).exits(0).says("cannot be proved");
    }
}

#[test]
fn the_snapshot_is_only_a_short_cut() {
    let home = Home::rolling("1");
    (0..8).for_each(|_| home.spend(&[], 5));
    home.hold(&[], 7);
    let old = home.read("snapshot");
    home.spend(&[], 5);
    for snapshot in [old.replace("0.05", "0.01"), old, "?".into()] {
        home.shut_down();
        home.write("snapshot", snapshot);
        assert_eq!(home.balance(), ["0.45", "0.07"]);
    }
    home.shut_down();
    tamper(&home);
    home.check(&[], &costing(1)).refuses(5, "record 2");
}
