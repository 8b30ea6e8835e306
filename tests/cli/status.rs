//! `paveo status --watch` and `--prometheus`.

use std::fs::File;

use crate::harness::{Home, eventually, policy};

#[test]
fn watching_shows_each_change_and_restarts_nothing() {
    let home = Home::with_budget("1");
    let screen = File::create(home.path("screen")).unwrap();
    let mut watch = home.command(&["status", "--watch"]).stdout(screen).spawn().unwrap();
    let shows = |text| eventually(|| home.read("screen").contains(text));
    shows("$1.00");
    home.hold(&["--principal", "ann"], 40);
    shows("$0.60");
    shows("held=$0.40 principal=ann");
    home.shut_down();
    shows("not running");
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn no_two_names_share_a_series() {
    let home =
        Home::with_policy(&policy("{id: each, period: total, per: principal, limit_usd: 1}"));
    for name in ["a\n", "a\\n", "a\\u{a}"] {
        home.hold(&["--principal", name], 40);
    }
    let metrics =
        home.run(&["status", "--prometheus"]).exits(0).says("\npaveo_open_holds 3\n").stdout;
    let left = metrics.lines().filter(|line| line.starts_with("paveo_budget_left_usd{"));
    let left: std::collections::BTreeSet<_> = left.collect();
    assert!(left.len() == 3 && left.iter().all(|line| line.ends_with("\"} 0.6")), "{metrics}");
}
