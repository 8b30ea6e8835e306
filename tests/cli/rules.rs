//! What an agent may call, whatever is left in its budget.

use serde_json::{Value, json};

use crate::harness::{Home, Run, costing, used};

fn with_agent(rules: &str) -> Home {
    Home::with_policy(&format!(
        "version: 1\n\
         agents: [{{id: default, budget: {{period: total, limit_usd: 100}}, {rules}}}]\n\
         prices: {{flat: {{input_per_mtok: 0, output_per_mtok: 10000}}}}\n"
    ))
}

fn asking(model: &str) -> Value {
    json!({"model": model, "max_tokens": 10, "messages": []})
}

#[test]
fn deny_wins_and_covers_a_models_snapshots() {
    let home = with_agent("models: {allow: ['claude-*'], deny: [claude-sonnet-4-5]}");
    home.check(&[], &asking("claude-sonnet-5")).exits(0);
    for (model, reason) in [
        ("claude-sonnet-4-5", "model_denied"),
        ("claude-sonnet-4-5-20250929", "model_denied"),
        ("claude-sonnet-4-5-20310101", "model_denied"),
        ("gpt-5.4", "model_not_allowed"),
    ] {
        let refused = home.check(&[], &asking(model)).exits(1).json();
        assert_eq!(refused["reason"], reason);
        assert!(!refused["for_model"].as_str().unwrap().contains("models."));
        assert_eq!(home.last_record()["seq"], refused["seq"]);
    }
}

#[test]
fn a_flag_or_a_fallback_smuggles_in_no_other_model() {
    let home = with_agent("models: {allow: [claude-sonnet-5]}");
    home.check(&["--model=claude-sonnet-5"], &asking("claude-opus-5-6"))
        .refuses(2, "different models");
    let mut request = asking("claude-sonnet-5");
    request["fallbacks"] = json!([{"model": "claude-opus-5-6"}]);
    home.check(&[], &request).refuses(1, "claude-opus-5-6");
}

#[test]
fn an_unknown_agent_is_refused_even_under_a_budget_over_all() {
    let home = Home::with_budget("1");
    let mut check = home.command(&["check"]);
    let request = costing(1).to_string();
    Run::of(check.env("PAVEO_AGENT", "othre"), request.as_bytes())
        .refuses(1, "did you mean `other`");
}

#[test]
fn shadow_mode_lets_rules_pass_and_never_a_budget() {
    let home = with_agent("mode: shadow, models: {deny: [flat]}");
    let passed = home.check(&[], &costing(6000)).exits(0).says("shadow mode");
    assert_eq!(passed.json()["would_deny"]["reason"], "model_denied");
    home.check(&[], &costing(6000)).exits(3);
    home.check(&[], &asking("unheard-of")).exits(4);
    let records = home.records();
    let decisions: Vec<_> = records[1..5].iter().map(|r| &r["decision"]).collect();
    assert_eq!(decisions, ["would_deny", "allow", "would_deny", "deny"]);
}

#[test]
fn max_output_tokens_refuses_a_larger_cap_or_fitting_lowers_it() {
    let home = with_agent("models: {allow: ['*']}, max_output_tokens: 2000");
    home.hold(&[], 2000);
    let uncapped = json!({"model": "gpt-5.4", "messages": []});
    for request in [costing(2001), uncapped] {
        home.check(&[], &request).refuses(1, "2000 output tokens");
        let fitted = home.check(&["--fit"], &request).exits(0).json();
        assert_eq!(fitted["request"]["max_completion_tokens"], 2000);
    }
    let no_output = json!({"model": "text-embedding-3-small", "input": "hi"});
    home.check(&[], &no_output).exits(0);
}

#[test]
fn an_assumed_cap_is_on_record_and_passing_it_suspends_nothing() {
    let home = with_agent("models: {allow: [flat]}");
    let uncapped = json!({"model": "flat", "messages": []});
    home.check(&["--shape=openai"], &uncapped).exits(4);
    home.append("policy.yaml", "defaults: {assumed_max_output_tokens: 50}");
    let id = home.check(&["--shape=openai"], &uncapped).id();
    let record = home.last_record();
    assert_eq!(record["bound"], "assumed");
    assert_eq!(record["estimated_cost_usd"], "0.5");
    assert_eq!(home.settle(&id, &used(80)).json()["cost_usd"], "0.8");
    assert_eq!(home.check(&[], &costing(70)).json()["bound"], "hard");
}
