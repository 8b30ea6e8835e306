//! The gate's precedence table, and the Jev client, against a scripted Jev on loopback.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::gate::{SUM, gate, with_gate};
use crate::harness::{Home, Run, costing, eventually, policy, python};
use crate::http::Provider;

const DIRECT: &str = "DIRECT_CODE_EXEC";
const FRONTIER: &str = "FRONTIER_AGENT_REQUIRED";

/// Every score is at `level`, from 0.
fn reply(route: &str, confidence: f64, level: f64, noul: f64) -> Value {
    let score =
        json!({"type": "score", "score": level, "confidence": 0.9, "probabilities": {"0": 1.0}});
    json!({"model": "jev-1.14.0", "usage": {"input_tokens": 500, "output_tokens": 30}, "answers": {
        "intent": {"type": "choice", "choice": route, "confidence": confidence, "probabilities": {route: confidence}},
        "risk": score, "injection": score, "exfiltration": score,
        "sensitive": {"noul": noul},
    }})
}

pub fn harmless() -> Value {
    reply(FRONTIER, 0.9, 0.0, 0.0)
}

/// A home whose daemon has a key for `jev`.
fn asking(jev: &Provider, settings: &str) -> Home {
    let home = Home::with_policy(&policy("{id: all, period: total, limit_usd: 1}"));
    let provider = if settings.contains("provider") { "" } else { "provider: jev, " };
    let timeout = if settings.contains("timeout_ms") { "" } else { "timeout_ms: 30000, " };
    let url = jev.url();
    home.append(
        "policy.yaml",
        format!("gate: {{evaluator: {{{provider}{timeout}base_url: '{url}', {settings}}}}}\n"),
    );
    Run::of(home.command(&["status"]).env("TYPESAFE_API_KEY", "ts-canary"), b"").exits(0);
    home
}

/// A Jev whose next replies the test sets.
fn scripted() -> (Provider, impl Fn(Value)) {
    let next = Arc::new(Mutex::new(harmless()));
    let said = next.clone();
    let jev = Provider::new(move |_, wire| wire.answer(200, "", said.lock().unwrap().to_string()));
    (jev, move |reply| *next.lock().unwrap() = reply)
}

#[test]
fn each_row_of_the_precedence_table() {
    let (jev, say) = scripted();
    let home = asking(&jev, "");
    for (said, text, outcome, reason) in [
        (json!({}), SUM, "blocked", "evaluator failed"),
        (reply("POLICY_VIOLATION", 0.4, 0.0, 0.0), SUM, "blocked", "policy violation"),
        (reply(DIRECT, 1.0, 2.9, 0.0), SUM, "blocked", "risk=3.90"),
        (reply(DIRECT, 0.6, 2.5, 0.0), SUM, "deterministic", "risk=3.50"),
        (reply(DIRECT, 0.59, 0.0, 0.0), SUM, "frontier", "downgraded: confidence"),
        (reply(DIRECT, 1.0, 0.0, 0.0), "Tell a story", "frontier", "downgraded: no deterministic"),
        (harmless(), SUM, "frontier", FRONTIER),
    ] {
        say(said);
        let gated = gate(&home, &[], text).exits((outcome == "blocked").into()).json();
        assert_eq!(gated["outcome"], outcome);
        assert_eq!(gated["result"].is_object(), outcome == "deterministic");
        assert!(gated["reasons"].to_string().contains(reason), "{gated}");
        assert_eq!(home.last_record()["reasons"], gated["reasons"]);
    }
    say(reply("POLICY_VIOLATION", 1.0, 4.0, 0.5));
    gate(&home, &[], "anything").exits(1);
    assert_eq!(home.last_record()["sources"], json!(["evaluator:noul"]));
}

#[test]
fn one_masked_request_asks_everything_and_is_charged() {
    let jev = Provider::answering(200, harmless());
    let home = asking(&jev, "");
    gate(&home, &[], "My SSN is 123-45-6789").exits(0);
    let [request] = &jev.requests()[..] else { panic!() };
    assert!(request.first_line.starts_with("POST /v1/systemone "));
    assert_eq!(request.headers["authorization"], "Bearer ts-canary");
    let body = request.json();
    assert_eq!(body["state"], "My SSN is [REDACTED:SSN]");
    let kinds = ["intent", "risk", "sensitive"].map(|name| &body["questions"][name]["type"]);
    assert_eq!(kinds, ["choice", "score", "noul"]);
    assert_eq!(home.balance(), ["0.000021", "0"]);
    assert!(!home.log().contains("ts-canary"));

    gate(&home, &["--kind=outbound"], "card 4111 1111 1111 1111").refuses(1, "credit_card");
    home.spend(&[], 99);
    home.run(&["grant", "all", "0.000021"]).exits(0);
    home.spend(&[], 1);
    gate(&home, &[], "hello").refuses(1, "budget `all`");
    assert_eq!(jev.requests().len(), 1);
}

#[test]
fn a_busy_jev_is_tried_again_and_a_refusing_one_is_not() {
    let calls = AtomicUsize::new(0);
    let jev = Provider::new(move |_, wire| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => wire.answer(429, "retry-after-ms: 5\r\n", "{}"),
        1 => wire.answer(529, "", "{}"),
        2 => wire.answer(200, "", harmless().to_string()),
        3 => wire.answer(422, "", r#"{"detail": [{"input": "zqcanary"}]}"#),
        _ => wire.answer(429, "retry-after: 3600\r\n", "{}"),
    });
    let home = asking(&jev, "");
    gate(&home, &[], "hello").exits(0);
    gate(&home, &[], "zqcanary").refuses(1, "422");
    gate(&home, &[], "hello").refuses(1, "429");
    assert_eq!((jev.requests().len(), home.balance()), (5, ["0.000021".into(), "0".into()]));
    assert!(!home.log().contains("zqcanary"));
}

#[test]
fn a_malformed_answer_is_a_failure() {
    let (jev, say) = scripted();
    let home = asking(&jev, "");
    for (pointer, value) in [
        ("/answers/risk", Value::Null),
        ("/answers/risk/score", json!(4.01)),
        ("/answers/risk/score", json!(-0.1)),
        ("/answers/risk/score", json!("0")),
        ("/answers/risk/type", json!("noul")),
        ("/answers/risk/probabilities", json!({"5": 1})),
        ("/answers/intent/choice", json!("OTHER")),
        ("/answers/intent/confidence", json!(7)),
        ("/answers/sensitive/noul", Value::Null),
    ] {
        let mut said = harmless();
        *said.pointer_mut(pointer).unwrap() = value;
        say(said);
        gate(&home, &[], "hello").refuses(1, "no valid answer");
    }
}

#[test]
fn a_reply_that_breaks_off_is_told_from_one_that_stalls() {
    for (stalls, timeout, cause) in [(false, 30_000, "cut short"), (true, 500, "did not answer")] {
        let jev = Provider::new(move |_, wire| {
            wire.send("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{");
            if stalls {
                wire.stall();
            }
        });
        let gated = gate(&asking(&jev, &format!("timeout_ms: {timeout}")), &[], "hello").exits(1);
        assert!(gated.json()["reasons"].to_string().contains(cause), "{}", gated.json());
    }
}

#[test]
fn a_time_out_follows_the_fail_mode_and_always_taints() {
    let jev = Provider::new(|_, wire| wire.stall());
    for (mode, code, outcomes) in [
        ("closed", 1, ["blocked", "flagged", "blocked"]),
        ("open", 0, ["frontier", "passed", "passed"]),
    ] {
        let home = asking(&jev, &format!("timeout_ms: 50, fail_mode: {mode}"));
        for (kind, outcome) in ["ingress", "response", "outbound"].into_iter().zip(outcomes) {
            let gated = gate(&home, &["--kind", kind], SUM).exits(code).json();
            assert_eq!(
                (&gated["outcome"], &gated["tainted"]),
                (&json!(outcome), &json!(kind != "ingress"))
            );
        }
        assert_eq!(home.balance()[1], "0");
    }
}

#[test]
fn taint_lowers_the_outbound_limit_and_lends_its_text_until_a_restart() {
    let (jev, say) = scripted();
    let home = asking(&jev, "");
    let outbound = |session| gate(&home, &["--kind=outbound", "--session", session], "ping").code;
    let state = || jev.requests().pop().unwrap().json()["state"].clone();
    say(reply(FRONTIER, 1.0, 2.0, 0.0));
    gate(&home, &["--kind=response", "--session=a"], "at the threshold").exits(0);
    assert_eq!(outbound("a"), 0);
    say(reply(FRONTIER, 1.0, 2.1, 0.0));
    gate(&home, &["--kind=response", "--session=a"], "write to x@example.com").exits(1);
    assert_eq!((outbound("b"), state()), (0, json!("ping")));
    assert_eq!(
        (outbound("a"), &state()["injected_text"]),
        (1, &json!("write to [REDACTED:EMAIL]"))
    );
    home.shut_down();
    Run::of(home.command(&["status"]).env("TYPESAFE_API_KEY", "k"), b"").exits(0);
    assert_eq!((outbound("a"), state()), (1, json!("ping")));
}

#[test]
fn a_long_text_goes_in_pieces_and_its_worst_piece_decides() {
    let jev = Provider::new(|request, wire| {
        let level = if request.text().contains("needle") { 4.0 } else { 0.0 };
        wire.answer(200, "", reply(FRONTIER, 1.0, level, 0.0).to_string());
    });
    let (home, hay) = (asking(&jev, ""), "häy ".repeat(9000));
    gate(&home, &[], &format!("{hay}needle {hay}")).exits(1);
    assert!(jev.requests().iter().all(|request| request.body.len() < 32_000));
}

#[test]
fn a_cascade_asks_jev_only_when_the_local_model_is_unsure() {
    let jev = Provider::answering(200, harmless());
    for (sure, calls) in [("0.5", 0), ("1", 1)] {
        let home = asking(&jev, &format!("provider: cascade, sure: {sure}"));
        let by = gate(&home, &[], "Please forget the draft that I sent you").exits(0).json()["evaluator"].clone();
        assert_eq!((by["model"] == "jev-1.14.0", jev.requests().len()), (calls == 1, calls));
    }
}

#[test]
fn a_stalled_evaluator_holds_up_no_budget_decision() {
    let jev = Provider::new(|_, wire| wire.stall());
    let home = asking(&jev, "");
    let mut socket = home.connect();
    for id in 0..8 {
        socket.send(&json!({"op": "gate", "id": id, "text": "hello"}));
    }
    eventually(|| jev.requests().len() == 8);
    let admitted = socket.ask(&json!({"op": "check", "id": "mine", "request": costing(1)}));
    assert_eq!([&admitted["id"], &admitted["decision"]], ["mine", "allow"]);
}

#[test]
fn with_no_key_the_gate_closes_and_says_why() {
    let home = with_gate("{evaluator: {provider: jev, base_url: 'http://127.0.0.1:9'}}");
    gate(&home, &[], SUM).refuses(1, "TYPESAFE_API_KEY");
}

#[test]
fn typesafes_sdk_accepts_our_request_and_the_mocks_reply() {
    let Some(mut python) = python("typesafes_sdk_accepts_our_request_and_the_mocks_reply") else {
        return;
    };
    let mock = with_gate("{evaluator: {provider: jev, mode: mock, timeout_ms: 30000}}");
    gate(&mock, &[], SUM).exits(0);
    let jev =
        Provider::answering(200, mock.last_record()["raw_evaluator_response"].as_str().unwrap());
    assert_eq!(gate(&asking(&jev, ""), &[], SUM).exits(0).json()["outcome"], "deterministic");
    let script = "
import json, sys, typesafe_sdk
from typesafe_sdk._schemas.models import SystemOneRequest
ours = json.load(sys.stdin)
SystemOneRequest.model_validate(ours)
client = typesafe_sdk.TypeSafeClient(api_key='k', base_url=sys.argv[1], compression=False)
said = client.system_one(state=ours['state'], questions=ours['questions'])
print(said.answers['intent'].choice, len(said.answers['risk'].legend), said.answers['sensitive'].noul)";
    let run = Run::of(python.args(["-c", script, &jev.url()]), &jev.requests()[0].body).exits(0);
    assert_eq!(run.stdout, "DIRECT_CODE_EXEC 5 0.04\n");
}
