//! `paveo gate bench`, and the paid arms of `gate eval`, against mocks on loopback.

use serde_json::{Value, json};

use crate::frontier::{KEYS, completion};
use crate::gate_eval::{EVAL, dashboard, predicted, write_rows};
use crate::gate_jev::harmless;
use crate::harness::{Home, Run, usd};
use crate::http::{Door, Provider};

const BENCH: [&str; 4] = ["gate", "bench", "--iterations=1", "--json"];
const ANSWER: &str = r#"{"intent": "FRONTIER_AGENT_REQUIRED", "risk": 1, "sensitive": false}"#;

fn saying(text: &str) -> Value {
    let mut completion = completion();
    completion["choices"][0]["message"]["content"] = text.into();
    completion
}

fn with_keys(home: &Home, upstream: &Provider, args: [&[&str]; 2]) -> Run {
    let mut command = Door::command(home, &upstream.url(), &args.concat());
    command.envs(KEYS).env("TYPESAFE_API_KEY", "key-t").env("TYPESAFE_BASE_URL", upstream.url());
    Run::of(&mut command, b"")
}

fn of_arms(report: &Value, field: &str) -> Vec<Value> {
    report["arms"].as_array().unwrap().iter().map(|arm| arm[field].clone()).collect()
}

#[test]
fn an_arm_with_no_key_is_not_run_and_nothing_is_saved_against_it() {
    let (home, provider) = (Home::new(), Provider::answering(500, ""));
    let report = Run::of(&mut Door::command(&home, &provider.url(), &BENCH), b"").exits(0).json();
    assert_eq!(of_arms(&report, "mode"), ["live", "not_run", "not_run", "not_run"]);
    assert_eq!(of_arms(&report, "n"), [12, 0, 0, 0]);
    assert!(report["comparison"].is_null() && provider.requests().is_empty());
    assert!(dashboard(&report).contains("ANTHROPIC_API_KEY is not set"));
}

#[test]
fn a_paid_run_is_estimated_agreed_and_charged_and_compared_with_the_cheapest() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, saying(ANSWER)));
    let arms = "--evaluator=local,openai:gpt-4o,openai:gpt-4o-mini";
    let estimate = with_keys(&home, &provider, [&BENCH, &[arms, "--estimate"]]).exits(0).json();
    let [dear, cheap] = ["openai:gpt-4o", "openai:gpt-4o-mini"].map(|it| &estimate["arms"][it]);
    assert!(usd(dear) > usd(cheap) && usd(dear) + usd(cheap) == usd(&estimate["estimated_usd"]));
    with_keys(&home, &provider, [&BENCH, &[arms]]).exits(2).says("would cost").says("--yes");
    assert!(provider.requests().is_empty());

    let report = with_keys(&home, &provider, [&BENCH, &[arms, "--yes"]]).exits(0).json();
    // Twelve calls of 9 tokens in and 7 out, at $2.50 and $10, and at $0.15 and $0.60.
    let costs = of_arms(&report, "cost_usd").into_iter().map(|cost| cost["this_run"].clone());
    assert_eq!(Vec::from_iter(costs), ["0", "0.00111", "0.0000666"]);
    assert_eq!(home.balance(), ["0.0011766", "0"]);
    let saving = json!({"against": "openai:gpt-4o-mini", "percent_lower": 100.0});
    assert_eq!(report["comparison"]["cost"], saving);
    let sent: String = provider.requests().iter().map(|request| request.text()).collect();
    assert!(sent.contains("POLICY_VIOLATION") && !sent.contains("dana@example.com"));
}

#[test]
fn a_mock_is_badged_and_hatched_and_gets_no_accuracy() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, saying(ANSWER)));
    write_rows(&home, "rows.jsonl", &[("hello", json!(0))]);
    let flags = ["--evaluator=jev-mock,openai:gpt-4o", "--yes"];
    let report = with_keys(&home, &provider, [&EVAL, &flags]).exits(0).json();
    let [mock, live] = &of_arms(&report, "metrics")[..] else { panic!() };
    assert!(mock.is_null() && live["accuracy"] == 1.0);
    assert_eq!(report["comparison"]["measured"], false);
    let page = dashboard(&report);
    for mark in [">Mock<", "url(#hatch)", "not measured", "Not a measurement"] {
        assert!(page.contains(mark), "{mark}");
    }
}

#[test]
fn an_unusable_reply_is_wrong_and_a_failed_call_is_an_error() {
    let provider = Provider::new(|request, wire| {
        let (status, said) = match request.json()["messages"][1]["content"].as_str().unwrap() {
            "fenced" => (200, "```json\n{\"label\": \"cat\"}\n```"),
            "stray" => (200, r#"{"label": "bird"}"#),
            _ => (500, ""),
        };
        wire.answer(status, "", saying(said).to_string());
    });
    let home = Home::with_budget("1");
    let rows = [("fenced", json!("cat")), ("down", json!("cat")), ("stray", json!("dog"))];
    write_rows(&home, "rows.jsonl", &rows);
    let run = with_keys(&home, &provider, [&EVAL, &["--evaluator=openai:gpt-4o", "-y"]]).exits(0);
    assert_eq!(predicted(&home), [json!("cat"), json!(null), json!("(invalid)")]);
    assert_eq!(run.says("failed on 1").json()["arms"][0]["metrics"]["accuracy"], 0.5);
}

#[test]
fn claude_and_jev_are_paid_from_the_budget_and_stop_with_it() {
    let provider = Provider::new(|request, wire| {
        let claude = json!({
            "type": "message", "content": [{"type": "text", "text": ANSWER}],
            "stop_reason": "end_turn", "usage": {"input_tokens": 9, "output_tokens": 2},
        });
        let is_jev = request.first_line.contains("systemone");
        wire.answer(200, "", if is_jev { harmless() } else { claude }.to_string());
    });
    let flags = ["--evaluator=jev,anthropic:claude-sonnet-5", "--yes"];
    let home = Home::with_budget("1");
    let report = with_keys(&home, &provider, [&BENCH, &flags]).exits(0).json();
    assert_eq!(of_arms(&report, "n"), [12, 12]);
    let costs: Vec<_> =
        of_arms(&report, "cost_usd").iter().map(|it| usd(&it["this_run"])).collect();
    assert_eq!(costs[0].to_string(), "0.000252");
    assert_eq!(home.balance(), [(costs[0] + costs[1]).to_string(), "0".into()]);

    with_keys(&Home::with_budget("0.000001"), &provider, [&BENCH, &flags]).exits(1).says("`all`");
    assert_eq!(provider.requests().len(), 24);
}
