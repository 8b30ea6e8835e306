//! `--wait`: the queue in front of a budget.

use serde_json::json;

use crate::harness::{Home, Socket, checking, costing, eventually, policy, used};

/// Returns once the call is in the queue.
fn queue(home: &Home, cents: u64) -> Socket {
    let (ahead, mut socket) = (waiting(home), home.connect());
    socket.send(&checking(cents, json!({"wait": 600})));
    eventually(|| waiting(home) == ahead + 1);
    socket
}

fn waiting(home: &Home) -> u64 {
    home.status()["waiting"].as_u64().unwrap()
}

#[test]
fn waiters_are_served_in_order_even_if_a_later_one_would_fit() {
    let home = Home::with_budget("1");
    let open = home.hold(&[], 70);
    let mut waiters = [50, 10, 50].map(|cents| queue(&home, cents));
    home.settle(&open, &used(5)).exits(0);
    let [first, second] = [0, 1].map(|at| waiters[at].receive());
    assert_eq!(first["remaining_usd"], "0.45");
    assert_eq!(second["remaining_usd"], "0.35");
    assert_eq!(waiting(&home), 1);
    home.run(&["release", first["reservation_id"].as_str().unwrap()]);
    assert_eq!(waiters[2].receive()["remaining_usd"], "0.35");
}

#[test]
fn a_queue_at_one_balance_holds_up_no_other() {
    let each = "{id: each, period: session, limit_usd: 1}";
    let home = Home::with_policy(&policy(each));
    home.hold(&[], 70);
    let _waiter = queue(&home, 50);
    home.hold(&["--session", "s", "--wait", "600"], 50);
}

#[test]
fn a_wait_ends_at_its_deadline_with_a_recorded_refusal() {
    let home = Home::with_budget("1");
    home.hold(&[], 70);
    let refused = home.check(&["--wait", "0.05"], &costing(50)).exits(3);
    assert_eq!(refused.json()["reason"], "wait_expired");
    assert_eq!(home.last_record()["reason"], "wait_expired");
}

#[test]
fn nobody_waits_for_money_that_is_spent() {
    let home = Home::with_budget("1");
    let open = home.hold(&[], 70);
    let mut waiter = queue(&home, 50);
    home.settle(&open, &used(60)).exits(0);
    assert_eq!(waiter.receive()["reason"], "budget_exceeded");
    home.hold(&[], 10);
    let refused = home.check(&["--wait", "600"], &costing(50)).exits(3);
    assert_eq!(refused.json()["reason"], "budget_exceeded");
}

#[test]
fn a_waiter_that_hangs_up_leaves_and_one_that_only_stops_writing_stays() {
    let home = Home::with_budget("1");
    let open = home.hold(&[], 70);
    let [gone, gone_later, mut listening] = [90, 90, 50].map(|cents| queue(&home, cents));
    gone_later.finish();
    listening.finish();
    drop(gone);
    eventually(|| waiting(&home) == 2);
    drop(gone_later);
    eventually(|| waiting(&home) == 1);
    home.run(&["release", &open]).exits(0);
    assert_eq!(listening.receive()["decision"], "allow");
    assert_eq!(home.balance(), ["0", "0.5"]);
}

#[test]
fn a_waiters_own_connection_can_free_its_money() {
    let home = Home::with_budget("1");
    let open = home.hold(&[], 70);
    let mut socket = home.connect();
    socket.send(&checking(50, json!({"wait": 600, "id": "waiter"})));
    socket.send(&json!({"op": "release", "reservation_id": open, "id": "release"}));
    assert_eq!(socket.receive()["id"], "release");
    assert_eq!(socket.receive()["id"], "waiter");
}

#[test]
fn a_waiter_meets_whatever_happens_meanwhile() {
    let meets = |event: &dyn Fn(&Home)| {
        let home = Home::with_budget("1");
        home.hold(&[], 70);
        let mut waiter = queue(&home, 50);
        event(&home);
        waiter.receive()
    };
    let run = |args: &[&str]| meets(&|home| drop(home.run(args).exits(0)));
    assert_eq!(run(&["grant", "all", "0.2"])["decision"], "allow");
    assert_eq!(run(&["stop"])["reason"], "stopped");
    assert_eq!(run(&["shutdown"])["error"], "policy_unavailable");
    let edited = meets(&|home| {
        let denying = home.read("policy.yaml").replace("allow", "deny");
        home.write("edited", denying);
        std::fs::rename(home.path("edited"), home.path("policy.yaml")).unwrap();
    });
    assert_eq!(edited["reason"], "model_denied");
}
