//! The right charge, however a proxied call ends.

use std::io::{Read, Write};
use std::sync::{Arc, Barrier};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Home, costing, eventually, race, used};
use crate::http::{Call, Door, Provider, post};

const TEXT: &str =
    ": a comment\n\ndata: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"hé 😀\"}}]}\n\n";
const STOP: &str =
    "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
const USAGE: &str =
    "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":1,\"completion_tokens\":7}}\n\n";
const DONE: &str = "data: [DONE]\n\n";

fn streaming(cents: u64, include_usage: bool) -> Value {
    let mut request = costing(cents);
    request["stream"] = true.into();
    if include_usage {
        request["stream_options"] = json!({"include_usage": true});
    }
    request
}

/// A provider that sends some text, and the rest once the test has met it at the barrier.
fn pausing() -> (Provider, Arc<Barrier>) {
    let ours = Arc::new(Barrier::new(2));
    let theirs = ours.clone();
    let provider = Provider::new(move |_, wire| {
        wire.start_stream("");
        wire.chunk(TEXT);
        theirs.wait();
        [STOP, USAGE, DONE, ""].iter().for_each(|event| wire.chunk(event));
    });
    (provider, ours)
}

fn midway(door: &Door) -> Call {
    let mut call = door.start_chat(&streaming(50, false));
    call.read(TEXT.len());
    call
}

#[test]
fn a_hundred_error_statuses_cost_nothing() {
    let home = Home::with_budget("1");
    let provider = Provider::new(|request, wire| {
        let status = if request.json() == costing(20) { 400 } else { 429 };
        wire.answer(status, "retry-after: 3\r\n", "not even JSON");
    });
    let door = Door::proxy(&home, &provider.url(), &[]);
    for (cents, status) in [(20, 400), (30, 429)].repeat(50) {
        let response = door.chat(&costing(cents)).has_status(status);
        assert_eq!((&*response.text(), &*response.headers["retry-after"]), ("not even JSON", "3"));
    }
    eventually(|| home.balance() == ["0", "0"]);
}

#[test]
fn twenty_parallel_calls_queue_for_a_budget_that_their_holds_would_pass() {
    let (home, provider) = (Home::with_budget("25"), Provider::answering(200, used(5)));
    let door = Door::proxy(&home, &provider.url(), &[]);
    race(20, |_| door.chat(&costing(200)).has_status(200));
    eventually(|| home.balance() == ["1", "0"]);
    home.run(&["verify"]).exits(0).says("20 admissions");
}

#[test]
fn a_stream_is_not_buffered_and_its_client_gets_no_usage_chunk_that_it_did_not_ask_for() {
    let (home, (provider, rest)) = (Home::with_budget("1"), pausing());
    let door = Door::proxy(&home, &provider.url(), &[]);
    let call = midway(&door);
    assert_eq!(provider.requests()[0].json(), streaming(50, true));
    assert_eq!(home.balance(), ["0", "0.5"]);
    rest.wait();
    assert_eq!(call.finish().unwrap().text(), [TEXT, STOP, DONE].concat());
    eventually(|| home.balance() == ["0.07", "0"]);
}

#[test]
fn a_stream_that_comes_a_byte_at_a_time_keeps_its_text_and_charge_in_every_coding() {
    let events = [TEXT, STOP, USAGE, DONE].concat();
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(events.as_bytes()).unwrap();
    let mut deflate = Vec::new();
    flate2::read::ZlibEncoder::new(events.as_bytes(), Compression::fast())
        .read_to_end(&mut deflate)
        .unwrap();
    let mut brotli = Vec::new();
    brotli::CompressorReader::new(events.as_bytes(), 4096, 5, 22).read_to_end(&mut brotli).unwrap();
    let zstd = zstd::encode_all(events.as_bytes(), 1).unwrap();
    for (coding, bytes) in [
        ("identity", events.into_bytes()),
        ("gzip", gzip.finish().unwrap()),
        ("deflate", deflate),
        ("br", brotli),
        ("zstd", zstd),
    ] {
        let (home, sent) = (Home::with_budget("1"), bytes.clone());
        let provider = Provider::new(move |_, wire| {
            wire.start_stream(&format!("content-encoding: {coding}\r\n"));
            sent.chunks(1).chain([&[][..]]).for_each(|byte| wire.chunk(byte));
        });
        let door = Door::proxy(&home, &provider.url(), &[]);
        assert_eq!(door.chat(&streaming(50, true)).body, bytes, "{coding}");
        let filtered = door.chat(&streaming(50, false));
        assert_eq!(filtered.text(), [TEXT, STOP, DONE].concat(), "{coding}");
        assert!(!filtered.headers.contains_key("content-encoding"));
        eventually(|| home.balance() == ["0.14", "0"]);
    }
}

#[test]
fn a_client_that_leaves_is_charged_what_the_stream_goes_on_to_say() {
    let (home, (provider, rest)) = (Home::with_budget("1"), pausing());
    let door = Door::proxy(&home, &provider.url(), &[]);
    drop(midway(&door));
    assert_eq!(home.balance(), ["0", "0.5"]);
    rest.wait();
    eventually(|| home.balance() == ["0.07", "0"]);
}

#[test]
fn a_call_that_never_connected_is_released() {
    let home = Home::with_budget("1");
    let door = Door::proxy(&home, "http://127.0.0.1:1", &[]);
    assert_eq!(door.chat(&costing(50)).has_status(502).headers["x-should-retry"], "true");
    eventually(|| home.last_record()["decision"] == "release");
    assert_eq!(home.balance(), ["0", "0"]);
}

#[test]
fn a_call_that_was_sent_and_never_finished_costs_its_whole_hold() {
    let home = Home::with_budget("1");
    let provider = Provider::new(|request, wire| {
        let cents = request.json()["max_completion_tokens"].as_u64().unwrap();
        if cents >= 4 {
            wire.start_stream("");
            wire.chunk(TEXT);
        }
        if cents == 2 || cents == 8 {
            wire.stall();
        }
    });
    let door = Door::proxy(&home, &provider.url(), &["--timeout", "1"]);
    let statuses = race(4, |number| {
        door.start_chat(&streaming(1 << number, false)).finish().map(|response| response.status())
    });
    assert_eq!(statuses, [Some(502), Some(504), None, None], "a cut stream must not look whole");
    eventually(|| home.balance() == ["0.15", "0"]);
}

#[test]
fn the_holds_of_a_killed_proxy_are_charged_at_once() {
    let (home, (provider, _rest)) = (Home::with_budget("1"), pausing());
    let door = Door::proxy(&home, &provider.url(), &[]);
    let _call = midway(&door);
    door.signal(Signal::KILL);
    eventually(|| home.balance() == ["0.5", "0"]);
}

#[test]
fn a_call_outlives_its_daemon_and_settles_with_the_next() {
    for signal in [Signal::KILL, Signal::TERM] {
        let (home, (provider, rest)) = (Home::with_budget("1"), pausing());
        let door = Door::proxy(&home, &provider.url(), &[]);
        let call = midway(&door);
        home.signal(signal);
        rest.wait();
        call.finish().unwrap();
        eventually(|| home.last_record()["reason"] == "recorded");
        assert_eq!(home.balance(), ["0.07", "0"]);
    }
}

#[test]
fn a_stopping_proxy_lets_its_calls_finish() {
    let (home, (provider, rest)) = (Home::with_budget("1"), pausing());
    let door = Door::proxy(&home, &provider.url(), &[]);
    let call = midway(&door);
    door.signal(Signal::TERM);
    rest.wait();
    assert!(call.finish().unwrap().text().ends_with(DONE));
    door.finish().exits(0);
    assert_eq!(home.balance(), ["0.07", "0"]);
}

#[test]
fn a_waiter_that_hangs_up_leaves_the_queue_and_one_that_tires_may_retry() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, used(1)));
    let open = home.hold(&[], 90);
    let door = Door::proxy(&home, &provider.url(), &[]);
    let call = door.start_chat(&costing(50));
    eventually(|| home.status()["waiting"] == 1);
    drop(call);
    eventually(|| home.status()["waiting"] == 0);

    let tired =
        Door::proxy(&home, &provider.url(), &["--wait", "0.05"]).chat(&costing(50)).has_status(429);
    assert_eq!(tired.headers["x-should-retry"], "true");
    home.run(&["release", &open]).exits(0);
    assert_eq!(home.balance(), ["0", "0"]);
    assert!(provider.requests().is_empty());
}

#[test]
fn every_shape_costs_the_same_plain_and_streamed() {
    let anthropic = json!({"usage": {"input_tokens": 25, "output_tokens": 15}});
    let chat =
        json!({"choices": [], "usage": {"prompt_tokens": 25, "completion_tokens": 15, "cost": 0}});
    let gemini = json!({
        "candidates": [{"finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 25, "candidatesTokenCount": 5, "thoughtsTokenCount": 10},
    });
    let responses =
        json!({"object": "response", "status": "completed", "usage": anthropic["usage"]});
    let messages = vec![
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 25, "output_tokens": 1}}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 15}}),
        json!({"type": "message_stop"}),
    ];
    let completed = json!({"type": "response.completed", "response": responses});
    for (path, request, plain, events) in [
        (
            "/v1/messages",
            json!({"model": "flat", "max_tokens": 50, "messages": []}),
            anthropic,
            messages,
        ),
        ("/chat/completions", costing(50), chat.clone(), vec![chat]),
        (
            "/responses",
            json!({"model": "flat", "max_output_tokens": 50, "input": "hi"}),
            responses,
            vec![completed],
        ),
        (
            "/v1beta/models/flat:streamGenerateContent",
            json!({"contents": [], "generationConfig": {"maxOutputTokens": 50}}),
            gemini.clone(),
            vec![gemini],
        ),
    ] {
        let home = Home::with_budget("100000");
        let provider = Provider::new(move |request, wire| {
            if !request.first_line.contains("?alt=sse") {
                return wire.answer(200, "", plain.to_string());
            }
            wire.start_stream("");
            events.iter().for_each(|event| wire.chunk(format!("data: {event}\n\n")));
            if path == "/chat/completions" {
                wire.chunk(DONE);
            }
            wire.chunk("");
        });
        for (query, spent) in [("", "0.15"), ("?alt=sse", "0.3")] {
            let door = Door::proxy(&home, &provider.url(), &[]);
            post(&(door.url(path) + query), &[], &request).has_status(200);
            door.signal(Signal::TERM);
            door.finish().exits(0);
            assert_eq!(home.balance(), [spent, "0"], "{path}{query}");
        }
    }
}

#[test]
fn a_settled_turn_tightens_the_hold_of_the_next() {
    let usage = json!({"usage": {"prompt_tokens": 20_000, "completion_tokens": 1}});
    let (home, provider) = (Home::with_budget("100"), Provider::answering(200, usage));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let mut turns = vec![json!({"role": "user", "content": "word ".repeat(20_000)})];
    for _ in 0..2 {
        door.chat(&json!({"model": "gpt-5.4", "max_completion_tokens": 9, "messages": turns}))
            .has_status(200);
        turns.extend(["assistant", "user"].map(|role| json!({"role": role, "content": "more"})));
    }

    assert_eq!(home.log().matches(r#""recalled_tokens":20000"#).count(), 1);
}
