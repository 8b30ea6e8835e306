//! Periods and expiry, on a clock that is right and on one that is not.

use paveo::engine::Repaired;
use serde_json::json;

use crate::harness::{checking, policy, settling};
use crate::rig::Rig;

const DAY: u32 = 86_400;

fn daily(id: &str) -> String {
    policy(&format!("{{id: {id}, period: day, limit_usd: 1}}"))
}

#[test]
fn a_hold_counts_in_the_period_that_admitted_it() {
    let mut rig = Rig::new(&daily("d"));
    let open = rig.ask(&checking(90, json!({"ttl": 2 * DAY})));
    let refused = rig.ask(&checking(20, json!({})));
    assert_eq!(refused["resets_at"], "2031-03-05T00:00:00Z");
    rig.ask(&json!({"op": "grant", "budget": "d", "usd": "5"}));
    rig.pass(DAY);
    assert_eq!(rig.left(), "1", "neither the hold nor the grant is today's");
    assert_eq!(rig.ask(&settling(&open, 80))["cost_usd"], "0.8");
    assert_eq!(rig.left(), "1");
}

#[test]
fn a_clock_that_steps_back_reopens_no_period_and_delays_no_expiry() {
    let mut rig = Rig::new(&daily("d"));
    rig.spend(60);
    rig.ask(&checking(30, json!({"ttl": 10})));
    rig.set_clock(-3 * i64::from(DAY));
    rig.pass(10);
    assert_eq!(rig.status()["budgets"][0]["spent_usd"], "0.9");
    rig.crash();
    rig.edit(&daily("renamed"));
    assert_eq!(rig.left(), "0.1");
    rig.set_clock(3 * i64::from(DAY));
    assert_eq!(rig.left(), "0.1");
}

#[test]
fn repair_undoes_a_jump_forward_and_counts_what_was_spent_in_it() {
    let mut rig = Rig::new(&daily("d"));
    rig.spend(30);
    assert!(matches!(rig.repair(), Repaired::Nothing));
    rig.set_clock(400 * i64::from(DAY));
    rig.spend(40);
    let open = rig.ask(&checking(20, json!({})));
    rig.set_clock(-400 * i64::from(DAY));

    assert!(matches!(rig.repair(), Repaired::Clock { .. }));
    let budget = rig.status()["budgets"][0].take();
    assert_eq!(budget["spent_usd"], "0.9");
    assert_eq!(budget["resets_at"], "2031-03-05T00:00:00Z");
    assert_eq!(rig.ask(&settling(&open, 5))["remaining_usd"], "0.25");

    rig.pass(DAY);
    rig.spend(10);
    rig.edit(&daily("renamed"));
    assert_eq!(rig.left(), "0.9", "the jump's records are yesterday's");
    rig.home.run(&["verify"]).exits(0);
}
