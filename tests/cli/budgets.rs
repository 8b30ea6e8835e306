//! The ceiling holds: across processes, restarts, scopes and edits.

use std::fs;

use serde_json::json;

use crate::harness::{Home, costing, policy, race, repo, usd, used};

#[test]
fn a_fresh_home_checks_and_settles_the_example() {
    let home = Home::new();
    let example = |name| fs::read(repo("examples").join(name)).unwrap();
    let check = home.pipe(&["check"], example("request.json")).exits(0);
    let allowed = check.json();
    assert_eq!((&allowed["bound"], &allowed["seq"]), (&json!("hard"), &json!(2)));
    assert_eq!(usd(&allowed["reserved_usd"]) + usd(&allowed["remaining_usd"]), usd(&json!("20")));

    let settled = home.pipe(&["settle", &check.id()], example("response.json")).exits(0).json();
    assert_eq!(settled["cost_usd"], "0.000276");
    home.run(&["verify"]).exits(0).says("3 records, 1 admissions");
}

#[test]
fn fifty_racing_processes_start_one_daemon_and_share_one_budget() {
    let home = Home::with_budget("1");
    let codes = race(50, |_| home.check(&[], &costing(18)).code);
    assert_eq!(codes.iter().filter(|code| **code == 0).count(), 5);
    assert_eq!(codes.iter().filter(|code| **code == 3).count(), 45);
    assert_eq!(home.read("daemon.log").matches("serving").count(), 1);
}

#[test]
fn spend_and_holds_survive_a_crash() {
    let home = Home::with_budget("1");
    home.spend(&[], 60);
    let open = home.hold(&[], 30);
    home.crash();
    let refused = home.check(&[], &costing(20)).exits(3).says("paveo grant all").json();
    for (field, value) in [
        ("budget", "all"),
        ("limit_usd", "1"),
        ("spent_usd", "0.6"),
        ("held_usd", "0.3"),
        ("requested_usd", "0.2"),
    ] {
        assert_eq!(refused[field], value);
    }
    home.settle(&open, &used(5)).exits(0);
    home.hold(&[], 20);
}

#[test]
fn a_call_must_fit_every_budget_that_covers_it() {
    let home = Home::with_policy(&policy(
        "{id: all, period: total, limit_usd: 1}, \
         {id: each, period: total, limit_usd: 0.30, per: principal, agents: [default]}, \
         {id: chat, period: session, limit_usd: 0.20, agents: [other]}",
    ));
    let refusing = |flags: &[&str], cents| {
        home.check(flags, &costing(cents)).exits(3).json()["budget"].clone()
    };
    home.spend(&["--principal", "a"], 30);
    assert_eq!(refusing(&["--principal", "a"], 1), "each");
    home.spend(&[], 30);
    assert_eq!(refusing(&["--principal", ""], 1), "each", "the nameless share one balance");
    home.spend(&["--agent", "other", "--principal", "a", "--session", "1"], 20);
    assert_eq!(refusing(&["--agent", "other", "--session", "1"], 1), "chat");
    assert_eq!(refusing(&["--principal", "b"], 21), "all");
    home.hold(&["--principal", "b"], 20);
}

#[test]
fn a_grant_tops_up_only_the_balance_that_it_names() {
    let home =
        Home::with_policy(&policy("{id: each, period: total, limit_usd: 0.10, per: principal}"));
    home.run(&["grant", "each", "0.15", "--principal", "a"]).exits(0).says("$0.25 is left");
    home.crash();
    home.hold(&["--principal", "a"], 25);
    home.check(&["--principal", "b"], &costing(11)).exits(3);
    home.run(&["grant", "each", "0.01", "--all"]).exits(0);
    home.hold(&["--principal", "b"], 11);
    home.run(&["grant", "eech", "1"]).exits(2).says("did you mean `each`");
    home.run(&["grant", "each", "1", "--session", "s"]).exits(2);
}

#[test]
fn stop_refuses_everything_until_resume_and_settles_go_on() {
    let home = Home::with_budget("1");
    let open = home.hold(&[], 10);
    home.run(&["stop"]).exits(0);
    home.crash();
    assert_eq!(home.check(&[], &costing(1)).exits(1).json()["reason"], "stopped");
    home.settle(&open, &used(4)).exits(0);
    home.run(&["resume"]).exits(0);
    home.hold(&[], 96);
}

#[test]
fn no_edit_of_a_budget_hands_out_money() {
    let home = Home::with_budget("1");
    home.spend(&["--principal", "a"], 60);
    let open = home.hold(&["--principal", "a"], 30);
    for edited in [
        "{id: renamed, period: total, limit_usd: 1}",
        "{id: renamed, period: total, limit_usd: 1, per: principal}",
        "{id: renamed, period: session, limit_usd: 1, agents: [default]}",
        "{id: renamed, period: month, limit_usd: 1}",
    ] {
        home.write("policy.yaml", policy(edited));
        home.check(&["--principal", "a"], &costing(11)).exits(3);
        assert_eq!(home.balance(), ["0.6", "0.3"], "{edited}");
    }
    home.settle(&open, &used(10)).exits(0);
    home.shut_down();
    home.write("policy.yaml", policy("{id: again, period: total, limit_usd: 2}"));
    assert_eq!(home.balance(), ["0.7", "0"]);
    home.run(&["verify"]).exits(0);
}

#[test]
fn a_free_model_runs_on_an_empty_budget_and_a_misspelt_one_never() {
    let home =
        Home::with_policy(&policy("{id: all, period: total, limit_usd: 0}").replace("10000", "0"));
    assert_eq!(home.check(&[], &costing(500)).exits(0).json()["reserved_usd"], "0");
    let misspelt = json!({"model": "claude-sonet-5", "max_tokens": 1, "messages": []});
    home.check(&[], &misspelt).exits(4).says("`claude-sonnet-5`");
}

#[test]
fn an_agent_that_no_budget_covers_makes_no_model_calls() {
    let home =
        Home::with_policy(&policy("{id: theirs, period: day, limit_usd: 1, agents: [other]}"));
    assert_eq!(home.check(&[], &costing(1)).exits(1).json()["reason"], "no_budget");
}
