//! `paveo log`.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Home, checking, costing, eventually};
use crate::rig::Rig;

#[test]
fn it_prints_records_for_people_or_byte_for_byte() {
    let home = Home::rolling("1");
    (0..12).for_each(|_| home.spend(&["--principal", "ann"], 5));
    home.check(&["--agent", "other", "--principal", "a b\u{1b}[2J"], &costing(90)).exits(3);
    assert!(home.segments().len() > 2);
    let (log, json) = (home.log(), |flags: &[&str]| {
        home.run(&[&["log", "--json"], flags].concat()).exits(0).stdout
    });
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    assert_eq!(json(&[]), log);
    for first in 1..=27 {
        assert_eq!(json(&["--from", &first.to_string()]), lines[first - 1..].concat());
    }
    assert_eq!(json(&["-n", "9"]), lines[17..].concat());
    assert_eq!(json(&["--agent", "other", "--rule", "a*"]), lines[25]);
    assert_eq!(json(&["--decision", "settle,policy"]).lines().count(), 13);
    assert_eq!(json(&["--principal", "ann", "--model", "fl*"]).lines().count(), 24);
    assert_eq!(json(&["--tool", "*"]), "");

    let shown = home.run(&["log"]).exits(0).says("default flat cost=$0.05 principal=ann");
    shown.says(r#"asked=$0.90 reason=budget_exceeded rule=all principal="a b\u{1b}[2J""#);
}

#[test]
fn a_date_is_the_whole_of_a_local_day() {
    let mut rig = Rig::new(&crate::harness::policy("{id: all, period: total, limit_usd: 9}"));
    for _ in 0..3 {
        rig.ask(&checking(1000, json!({})));
        rig.pass(86_400);
    }
    let count = |flags: &[&str]| {
        rig.home.run(&[&["log", "--decision", "deny"], flags].concat()).stdout.lines().count()
    };
    assert_eq!(count(&["--since", "2031-03-05", "--until", "2031-03-05"]), 1);
    assert_eq!(count(&["--until", "2031-03-06T10:20Z"]), 2);
    assert_eq!(count(&["--since", "7d"]), 3);
    rig.home.run(&["log", "--since", "1h", "--until", "2h"]).refuses(2, "not after");
    rig.home.run(&["log", "--since", "soon"]).exits(2).says("write a date");
}

#[test]
fn following_crosses_rolls_and_ends_with_its_reader() {
    let home = Home::rolling("100");
    let follow = || home.command(&["log", "--follow", "--json", "--from", "1"]);
    let mut sink = follow().stdout(File::create(home.path("out")).unwrap()).spawn().unwrap();
    (0..30).for_each(|_| home.spend(&[], 1));
    eventually(|| home.read("out") == home.log());
    let mut socket = home.connect();
    (0..100).for_each(|_| drop(socket.ask(&checking(1, json!({})))));
    eventually(|| home.read("out") == home.log());
    sink.kill().unwrap();
    sink.wait().unwrap();

    let mut unread = follow().stdout(Stdio::piped()).spawn().unwrap();
    drop(unread.stdout.take());
    home.spend(&[], 1);
    assert!(unread.wait().unwrap().success());
}

#[test]
fn it_stops_where_the_chain_breaks() {
    let home = Home::rolling("1");
    (0..12).for_each(|_| home.spend(&[], 5));
    home.shut_down();
    home.append("audit.jsonl", "{\"half a li");
    home.run(&["log"]).exits(0);
    fs::remove_file(&home.segments()[1]).unwrap();
    home.run(&["log"]).refuses(1, "does not follow");
}
