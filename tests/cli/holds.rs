//! A hold from admission to its last correction.

use serde_json::json;

use crate::harness::{Home, costing, eventually, race, used};

#[test]
fn settling_twice_charges_once() {
    let home = Home::with_budget("1");
    let id = home.hold(&[], 50);
    let answers = race(8, |_| home.settle(&id, &used(20)).exits(0).json());
    assert!(answers.iter().all(|answer| answer == &answers[0]));
    assert_eq!(home.settle(&id, &used(1)).json(), answers[0]);
    assert_eq!(home.run(&["release", &id]).json(), answers[0]);
    assert_eq!(home.balance(), ["0.2", "0"]);
    assert_eq!(home.records().len(), 3);
}

#[test]
fn a_settle_after_a_release_charges() {
    let home = Home::with_budget("1");
    let id = home.hold(&[], 50);
    let released = home.run(&["release", &id]).exits(0).json();
    assert_eq!(released["remaining_usd"], "1");
    assert_eq!(home.run(&["release", &id]).json(), released);
    home.settle(&id, &used(20)).exits(0);
    assert_eq!(home.balance(), ["0.2", "0"]);
}

#[test]
fn an_expired_hold_is_charged_in_full_until_a_late_settle() {
    let home = Home::with_budget("1");
    let id = home.hold(&["--ttl", "0.001"], 50);
    eventually(|| home.balance() == ["0.5", "0"]);
    assert_eq!(home.last_record()["decision"], "expire");
    home.crash();
    home.settle(&id, &used(20)).exits(0);
    assert_eq!(home.balance(), ["0.2", "0"]);
}

#[test]
fn holds_are_found_across_restarts_and_rolled_segments() {
    let home = Home::rolling("10");
    let ids: Vec<_> = (0..12).map(|_| home.hold(&[], 10)).collect();
    for (id, early) in ids.iter().zip([true, false].repeat(6)) {
        if early {
            home.settle(id, &used(3)).exits(0);
        }
    }
    home.crash();
    for id in &ids[..6] {
        home.run(&["release", id]).exits(0);
    }
    home.shut_down();
    for (id, cost) in ids.iter().zip(["0.03", "0.05"].repeat(6)) {
        assert_eq!(home.settle(id, &used(5)).json()["cost_usd"], cost);
    }
    assert!(home.segments().len() > 4);
    assert_eq!(home.balance(), ["0.48", "0"]);
}

#[test]
fn only_the_id_that_was_given_closes_a_hold() {
    let (home, elsewhere) = (Home::with_budget("1"), Home::with_budget("1"));
    home.hold(&[], 50);
    let nonce = "0".repeat(16);
    let near = [0, 1, 3, u64::MAX].map(|seq| format!("{seq}-{nonce}"));
    let others = [elsewhere.hold(&[], 1), String::new(), "é".repeat(9)];
    for id in near.iter().chain(&others) {
        home.run(&["release", id]).refuses(2, "no such reservation");
    }
    assert_eq!(home.balance(), ["0", "0.5"]);
}

#[test]
fn a_key_replays_an_open_hold_even_after_a_crash() {
    let home = Home::with_budget("1");
    let ids = race(6, |_| home.hold(&["--key", "k"], 100));
    assert!(ids.iter().all(|id| id == &ids[0]));
    home.crash();
    assert_eq!(home.hold(&["--key", "k"], 100), ids[0]);
    home.settle(&ids[0], &used(1)).exits(0);
    home.check(&["--key", "k"], &costing(100)).exits(3);
}

#[test]
fn a_key_replays_only_the_same_call() {
    let home = Home::with_budget("1");
    let body = json!({"model": "flat", "max_tokens": 60, "messages": []});
    let check = |flags: &[&str], body| home.check(&[&["--key", "k"], flags].concat(), body);
    let anthropic = "--shape=anthropic";
    check(&[anthropic], &body).exits(0);
    for flags in [
        &[anthropic, "--agent=other"][..],
        &[anthropic, "--principal=a"],
        &[anthropic, "--session=s"],
        &[anthropic, "--beta=fast-mode-2026-02-01"],
        &["--shape=openai"],
    ] {
        check(flags, &body).exits(3);
    }
    check(&[], &costing(60)).exits(3);
    assert_ne!(home.hold(&["--key="], 1), home.hold(&["--key="], 1));
}

#[test]
fn a_cost_above_a_hard_hold_is_charged_and_suspends_that_model() {
    let home = Home::with_budget("100");
    let request = |model| json!({"model": model, "max_tokens": 1, "messages": []});
    let id = home.check(&[], &request("claude-sonnet-4-5")).id();
    let usage = json!({"input_tokens": 1, "output_tokens": 50_000});
    let settled = home.settle(&id, &usage).exits(0).says("is suspended");
    assert_eq!(home.balance()[0], settled.json()["cost_usd"]);
    home.crash();
    for name in ["claude-sonnet-4-5", "claude-sonnet-4-5-20250929"] {
        home.check(&[], &request(name)).refuses(4, "is suspended");
    }
    home.hold(&[], 1);
    home.run(&["status"]).says("Suspended");
    home.run(&["resume"]).exits(0);
    home.check(&[], &request("claude-sonnet-4-5")).exits(0);
}

#[test]
fn only_a_count_in_an_unknown_class_suspends() {
    let home = Home::with_budget("1");
    let settle = |novel| {
        let mut response = used(1);
        response["usage"]["novel_tokens"] = novel;
        home.settle(&home.hold(&[], 10), &response).exits(0).json()
    };
    for harmless in [json!(0), json!("many"), json!({"inner": 5})] {
        assert_eq!(settle(harmless)["cost_usd"], "0.01");
    }
    let settled = settle(json!(2));
    assert_eq!(settled["cost_usd"], "0.03");
    assert_eq!(settled["suspended"], "flat");
}

#[test]
fn a_model_that_loses_its_price_is_charged_its_hold() {
    let home = Home::with_budget("1");
    let id = home.hold(&[], 50);
    let renamed = home.read("policy.yaml").replace("flat", "round");
    home.write("policy.yaml", renamed);
    assert_eq!(home.settle(&id, &used(1)).json()["cost_usd"], "0.5");
}

#[test]
fn print_gives_one_bare_field_and_nothing_on_a_refusal() {
    let home = Home::with_budget("1");
    let print = |field| home.check(&["--print", field], &costing(60));
    print("reservation").refuses(2, "reservation_id");
    assert_eq!(print("reserved_usd").exits(0).stdout, "0.6\n");
    assert_eq!(print("reserved_usd").refuses(3, "budget `all`").stdout, "");
}
