//! What calls are charged. Most cases are faults that another product shipped, named by report.

use serde_json::{Value, json};

use crate::harness::{Home, checking, costing, race, settling, usd, used};

/// Prices are declared, so that no case depends on the table or the date.
fn home() -> Home {
    Home::with_policy(
        "version: 1\n\
         agents: [{id: default, budget: {period: total, limit_usd: 100}, models: {allow: ['*']}}]\n\
         prices:\n  \
           three: {input_per_mtok: 3, output_per_mtok: 15}\n  \
           thinker: {input_per_mtok: 1.25, output_per_mtok: 10}\n",
    )
}

fn chat(shape: &str, home: &Home) -> String {
    let messages = json!([{"role": "user", "content": "x".repeat(20_000)}]);
    let request = json!({"model": "three", "max_tokens": 1000, "messages": messages});
    home.check(&["--shape", shape], &request).id()
}

fn stream(events: &[Value]) -> String {
    let events = events.iter().map(|event| format!("data: {event}\n\n"));
    events.collect()
}

#[track_caller]
fn charged(home: &Home, id: &str, response: impl ToString) -> Value {
    let settled = home.pipe(&["settle", id], response.to_string()).exits(0);
    settled.json()["cost_usd"].take()
}

#[test]
fn litellm_9812_a_cache_write_is_charged_once_at_its_own_rate() {
    let home = home();
    let usage = json!({
        "input_tokens": 3, "output_tokens": 550, "cache_creation_input_tokens": 12_304,
        "cache_creation": {"ephemeral_5m_input_tokens": 12_304},
    });
    assert_eq!(charged(&home, &chat("anthropic", &home), usage), "0.054399");
}

#[test]
fn llm_gemini_75_thoughts_are_output() {
    let home = home();
    let request = json!({
        "contents": [{"parts": [{"text": "x".repeat(300)}]}],
        "generationConfig": {"maxOutputTokens": 2000},
    });
    let id = home.check(&["--model", "thinker"], &request).id();
    let usage =
        json!({"promptTokenCount": 264, "candidatesTokenCount": 104, "thoughtsTokenCount": 989});
    assert_eq!(charged(&home, &id, usage), "0.01126");
}

#[test]
fn agent_framework_7143_a_streams_counts_are_totals() {
    let home = home();
    let start = json!({"usage": {"input_tokens": 25, "output_tokens": 1}});
    let events = stream(&[
        json!({"type": "message_start", "message": start}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 15}}),
        json!({"type": "message_stop"}),
    ]);
    assert_eq!(charged(&home, &chat("anthropic", &home), events), "0.0003");
    let counts = &home.last_record()["usage_by_class"];
    assert_eq!(counts, &json!({"input": 25, "output": 15}));
}

#[test]
fn litellm_37923_a_stream_costs_the_same_whatever_cost_it_claims() {
    let home = home();
    let whole = json!({"usage": {"prompt_tokens": 100, "completion_tokens": 20}});
    let mut last = whole.clone();
    (last["choices"], last["usage"]["cost"]) = (json!([]), json!(0));
    for response in [whole.to_string(), stream(&[last]) + "data: [DONE]\n\n"] {
        assert_eq!(charged(&home, &chat("openai", &home), response), "0.0006");
    }
}

#[test]
fn agentbudget_15_a_stream_left_early_costs_its_hold_until_usage_is_known() {
    let home = Home::with_budget("1");
    let id = home.hold(&[], 40);
    let text = json!({"object": "chat.completion.chunk", "choices": [{"delta": {"content": "a"}}]});
    let last = json!({"choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 7}});
    let events = [text, last];
    let cut = home.pipe(&["settle", &id], stream(&events[..1]));
    assert_eq!(cut.says("whole hold").json()["cost_usd"], "0.4");
    home.run(&["release", &id]).exits(0);
    assert_eq!(home.balance(), ["0.4", "0"], "the call is known to have left");
    assert_eq!(charged(&home, &id, stream(&events)), "0.07");
    assert_eq!(home.balance(), ["0.07", "0"]);
}

#[test]
fn litellm_27639_a_providers_refusal_costs_nothing() {
    let home = Home::with_budget("1");
    let mut socket = home.connect();
    for kind in ["invalid_request_error", "rate_limit_error"].repeat(50) {
        let mut settle = settling(&socket.ask(&checking(90, json!({}))), 0);
        settle["response"] = json!({"error": {"type": kind, "message": "no"}});
        assert_eq!(socket.ask(&settle)["reason"], "unbilled");
    }
    assert_eq!(home.balance(), ["0", "0"]);
}

#[test]
fn litellm_38647_parallel_calls_that_wait_all_finish() {
    let home = Home::with_budget("25");
    let ids = race(12, |_| home.hold(&[], 200));
    race(20, |number| match ids.get(number) {
        Some(id) => drop(home.settle(id, &used(5)).exits(0)),
        None => {
            let id = home.check(&["--wait", "60"], &costing(200)).id();
            home.settle(&id, &used(5)).exits(0);
        }
    });
    assert_eq!(home.balance(), ["1", "0"]);
    home.run(&["verify"]).exits(0).says("20 admissions");
}

#[test]
fn litellm_40002_a_long_prompt_is_held_at_its_own_tier() {
    // The table doubles this model's input rate past 200,000 tokens, and so the declared rate.
    let home = Home::with_policy(
        "version: 1\n\
         agents: [{id: default, budget: {period: total, limit_usd: 0.45}, models: {allow: ['*']}}]\n\
         prices: {claude-sonnet-4-5: {input_per_mtok: 0.30, output_per_mtok: 0}}\n",
    );
    let messages = json!([{"role": "user", "content": "x".repeat(249_000)}]);
    let request = json!({"model": "claude-sonnet-4-5", "max_tokens": 1, "messages": messages});
    let replies = race(5, |_| home.check(&[], &request).json());
    let admitted: Vec<_> = replies.iter().filter(|r| r["error"].is_null()).collect();
    assert_eq!(admitted.len(), 3);
    let id = admitted[0]["reservation_id"].as_str().unwrap();
    let usage = json!({"input_tokens": 249_000, "output_tokens": 1});
    let cost = charged(&home, id, usage);
    assert_eq!(cost, "0.1494");
    assert!(usd(&cost) <= usd(&admitted[0]["reserved_usd"]));
}

#[test]
fn price_adds_up_a_worst_case_and_holds_nothing() {
    let home = Home::with_budget("1");
    let price = |cents| {
        let priced = home.pipe(&["price", "--json"], costing(cents).to_string());
        priced.exits(0).json()
    };
    let alone = price(60);
    assert_eq!(alone["worst_case_usd"], "0.6");
    assert!(alone["fits"].is_null() && !home.path("paveo.sock").exists());

    home.hold(&[], 50);
    let log = home.log();
    assert_eq!(price(50)["fits"], true);
    assert_eq!(price(60)["refusal"]["budget"], "all");
    home.pipe(&["price"], costing(60).to_string())
        .exits(0)
        .says("$0.60 (a hard bound)")
        .says("would be refused");
    assert_eq!(home.log(), log);
}
