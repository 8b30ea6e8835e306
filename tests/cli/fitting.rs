//! `--fit`: how far an output cap is lowered.

use serde_json::{Value, json};

use crate::harness::{Home, costing, usd};

// A token of `flat` costs a cent, so a budget of $1000 is 100,000 tokens.

/// The cap in the body to send, which must be the one that is held and on record.
#[track_caller]
fn fitted(home: &Home, cap: u64) -> u64 {
    let reply = home.check(&["--fit"], &costing(cap)).exits(0).json();
    let sent = reply["request"]["max_completion_tokens"].as_u64().unwrap();
    assert_eq!(reply["request"], costing(sent));
    assert_eq!(usd(&reply["reserved_usd"]), usd(&json!("0.01")).times(sent));
    let rewritten = json!((sent < cap).then_some(sent));
    assert_eq!(reply["fitted"]["output_cap"], rewritten);
    assert_eq!(home.last_record()["fitted"]["output_cap"], rewritten);
    sent
}

#[test]
fn each_call_takes_half_of_what_is_free_down_to_a_roomy_floor() {
    let home = Home::with_budget("1000");
    assert_eq!(fitted(&home, 20_000), 20_000);
    assert_eq!(fitted(&home, 64_000), 40_000);
    assert_eq!(fitted(&home, 64_000), 20_000);
    assert_eq!(fitted(&home, 64_000), 16_384);
    home.check(&["--fit"], &costing(64_000)).exits(3);
    assert_eq!(fitted(&home, 3000), 3000);
}

#[test]
fn a_call_that_is_alone_may_take_all_that_is_left() {
    assert_eq!(fitted(&Home::with_budget("50"), 64_000), 5000);
    assert_eq!(fitted(&Home::with_budget("10.24"), 64_000), 1024);
    let too_little = Home::with_budget("10.23");
    too_little.check(&["--fit"], &costing(64_000)).exits(3);
}

#[test]
fn a_cap_stays_above_the_thinking_budget() {
    let thinking = |tokens| {
        let thinking = json!({"type": "enabled", "budget_tokens": tokens});
        json!({"model": "flat", "max_tokens": 64_000, "thinking": thinking, "messages": []})
    };
    let (home, flags) = (Home::with_budget("50"), ["--fit", "--shape=anthropic"]);
    home.check(&flags, &thinking(5000)).exits(3);
    let reply = home.check(&flags, &thinking(4999)).exits(0).json();
    assert_eq!(reply["request"]["max_tokens"], 5000);
}

#[test]
fn a_retry_gets_the_body_that_its_hold_was_made_for() {
    let home = Home::with_budget("1000");
    let flags = ["--fit", "--key=k", "--print=request"];
    let first = home.check(&flags, &costing(64_000)).exits(0).json();
    assert_eq!(first, costing(50_000));
    home.crash();
    assert_eq!(home.check(&flags, &costing(64_000)).json(), first);
}

#[test]
fn an_unset_tier_is_pinned_only_when_money_is_short() {
    let fit = |limit| -> Value {
        let request = json!({"model": "gpt-5.4", "messages": []});
        let home = Home::with_budget(limit);
        home.check(&["--fit"], &request).exits(0).json()["request"].take()
    };
    assert!(fit("1000")["service_tier"].is_null());
    assert_eq!(fit("1")["service_tier"], "default");
}
