//! A host's side of a lease, with the test for its database and its clock.

use paveo::shared::Ask;
use serde_json::{Value, json};

use crate::harness::{checking, policy, settling};
use crate::rig::Rig;
use crate::verify::forged;

/// Has half a dollar in hand, and 30 cents of that held.
fn host() -> (Rig, Value) {
    let mut rig = Rig::new(&policy("{id: team, shared: true, period: hour, limit_usd: 1}"));
    let ask = next_ask(&mut rig);
    answer(&mut rig, &ask, "0.5");
    let held = rig.ask(&checking(30, json!({})));
    assert_eq!(held["decision"], "allow");
    (rig, held)
}

fn next_ask(rig: &mut Rig) -> Ask {
    rig.pass(1);
    let now = rig.now.elapsed;
    rig.engine().asks(now, false).unwrap().pop().unwrap()
}

fn answer(rig: &mut Rig, ask: &Ask, leased: &str) {
    let answer = json!({
        "outcome": "leased", "version": ask.version + 1, "leased": leased, "limit": "1",
        "taken": "0", "spent": "0", "out_of_reach": "0", "busy": 0, "on_time": true,
    });
    let now = rig.now.elapsed;
    rig.engine().hear(ask, serde_json::from_value(answer).unwrap(), now).unwrap();
}

#[track_caller]
fn lacks(rig: &mut Rig, cents: u64) {
    assert_eq!(rig.ask(&checking(cents, json!({})))["reason"], "no_lease");
}

#[test]
fn nothing_of_a_lease_passes_into_the_next_period() {
    let (mut rig, held) = host();
    lacks(&mut rig, 21);
    let late = next_ask(&mut rig);
    rig.pass(3600);
    answer(&mut rig, &late, "0.9");
    assert_eq!(rig.ask(&settling(&held, 5))["cost_usd"], "0.05");
    lacks(&mut rig, 1);

    let ask = next_ask(&mut rig);
    assert_eq!(Some(ask.starts), late.ends);
    assert!(ask.id != late.id && (ask.prior + ask.keep + ask.spent + ask.held).is_zero());
    answer(&mut rig, &ask, "1");
    rig.spend(100);
    rig.set_clock(-3600);
    assert_eq!(rig.ask(&checking(1, json!({})))["reason"], "budget_exceeded");
    rig.home.run(&["verify"]).exits(0);
}

#[test]
fn a_crash_between_the_database_and_the_log_leaves_the_host_with_less() {
    let (mut rig, _) = host();
    lacks(&mut rig, 21);
    let lost = next_ask(&mut rig);
    answer(&mut rig, &lost, "0.9");
    rig.crash();
    let again = next_ask(&mut rig);
    assert_eq!((&again.id, again.keep.to_string()), (&lost.id, "0.5".into()));
    answer(&mut rig, &again, "0.5");

    rig.pass(60);
    assert_eq!(next_ask(&mut rig).keep.to_string(), "0.3", "an idle host returns the rest");
    rig.crash();
    let again = next_ask(&mut rig);
    assert_eq!(again.keep.to_string(), "0.3", "which was on disk before it was said");
    answer(&mut rig, &again, "0.3");
    lacks(&mut rig, 1);
}

#[test]
fn verify_holds_a_host_to_its_lease() {
    let (mut rig, _) = host();
    rig.pass(60);
    next_ask(&mut rig);
    for (total, fault) in [("0.5", "the lease of `team` had $0.29 left"), ("0.3", "that was used")]
    {
        let mut records = rig.home.records();
        let record = records.iter_mut().find(|record| record["leased_usd"] == total).unwrap();
        record["leased_usd"] = "0.29".into();
        forged(&rig.home, records).exits(1).says(fault);
    }
}
