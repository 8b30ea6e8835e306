//! `paveo gate` handing a request to a frontier model, and paying for it.

use serde_json::{Value, json};

use crate::gate::{ATTACK, SUM};
use crate::harness::{Home, Run};
use crate::http::{Door, Provider};

pub const PRIVATE: &str = "My SSN is 123-45-6789, can you help me fill in this W-4?";
pub const KEYS: [(&str, &str); 2] = [("ANTHROPIC_API_KEY", "key-a"), ("OPENAI_API_KEY", "key-o")];

/// The model may write 50 tokens, at a cent each.
pub fn with_downstream(provider: &str, limit_usd: &str) -> Home {
    let home = Home::with_budget(limit_usd);
    let downstream = format!("{{provider: {provider}, model: flat, max_tokens: 50}}");
    home.append("policy.yaml", format!("gate: {{downstream: {downstream}}}\n"));
    home
}

pub fn completion() -> Value {
    json!({
        "object": "chat.completion",
        "choices": [{"message": {"content": "Start at line 1."}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 9, "completion_tokens": 7},
    })
}

fn gate(home: &Home, upstream: &str, text: &str) -> Run {
    Run::of(Door::command(home, upstream, &["gate"]).envs(KEYS), text.as_bytes())
}

#[test]
fn the_model_gets_the_original_text_and_only_what_the_gate_passes() {
    let (home, provider) = (with_downstream("openai", "1"), Provider::answering(200, completion()));
    gate(&home, &provider.url(), ATTACK).exits(1);
    gate(&home, &provider.url(), SUM).exits(0);
    let line = gate(&home, &provider.url(), PRIVATE).exits(0).json();
    assert_eq!([&line["outcome"], &line["frontier"]["text"]], ["frontier", "Start at line 1."]);
    assert_eq!(line["frontier"]["cost_usd"], "0.07");
    let [request] = &provider.requests()[..] else { panic!() };
    assert_eq!(request.json()["messages"], json!([{"role": "user", "content": PRIVATE}]));
    assert_eq!(request.headers["authorization"], "Bearer key-o");
    assert_eq!(home.balance(), ["0.07", "0"]);
    // Any four digits turn up in a digest now and then.
    let digests = regex::Regex::new("[0-9a-f]{16,}").unwrap();
    assert!(!digests.replace_all(&home.log(), "").contains("6789"));
}

#[test]
fn claude_thinks_adaptively_and_a_decline_is_empty_text() {
    let home = Home::with_budget("1");
    home.append("policy.yaml", "gate: {downstream: {provider: anthropic}}\n");
    let declined = json!({
        "type": "message", "model": "claude-opus-5", "stop_reason": "refusal",
        "content": [{"type": "text", "text": "Well,"}],
        "usage": {"input_tokens": 9, "output_tokens": 2},
    });
    let provider = Provider::answering(200, declined);
    let frontier = gate(&home, &provider.url(), PRIVATE).exits(0).json()["frontier"].take();
    assert_eq!([&frontier["text"], &frontier["stop_reason"]], ["", "refusal"]);
    let request = &provider.requests()[0];
    assert_eq!(request.first_line, "POST /v1/messages HTTP/1.1");
    assert_eq!(request.headers["x-api-key"], "key-a");
    assert_eq!(request.json()["thinking"]["type"], "adaptive");
}

#[test]
fn no_key_is_a_warning_and_no_money_a_refusal() {
    let (home, provider) = (with_downstream("openai", "0.1"), Provider::answering(200, "{}"));
    let keyless = Run::of(&mut Door::command(&home, &provider.url(), &["gate"]), b"Write a poem");
    assert_eq!(keyless.exits(0).says("OPENAI_API_KEY is not set").json()["outcome"], "frontier");
    let line = gate(&home, &provider.url(), PRIVATE).refuses(3, "all").json();
    assert_eq!([&line["outcome"], &line["error"]], ["frontier", "budget_exceeded"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn a_failed_call_is_free_unless_it_may_have_been_billed() {
    let home = with_downstream("openai", "1");
    let refusing = Provider::answering(401, json!({"error": {"message": "key-o is wrong"}}));
    let refused = gate(&home, &refusing.url(), PRIVATE).refuses(5, "401");
    assert!(!format!("{refused:?}").contains("key-o"));
    assert_eq!(home.balance(), ["0", "0"]);
    gate(&home, &Provider::new(|_, _| {}).url(), PRIVATE).refuses(5, "gave no answer");
    assert_eq!(home.balance(), ["0.5", "0"]);
}

#[test]
fn under_a_run_the_call_is_charged_once() {
    let (home, provider) = (with_downstream("openai", "1"), Provider::answering(200, completion()));
    let mut run = Door::command(&home, &provider.url(), &["run", "--", "paveo", "gate"]);
    Run::of(run.envs(KEYS), PRIVATE.as_bytes()).exits(0).says("Start at line 1.");
    assert_eq!(home.balance(), ["0.07", "0"]);
}
