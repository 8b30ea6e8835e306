//! Streams in every framing, chunking and state of completion.

use super::*;
use crate::providers::{Class::*, Tier};

/// Text that looks like everything a careless reader would search for.
const TEXT: &str = "é🙂 \\\"}]\n\ndata: {\"usage\":{\"output_tokens\":1},\"finish_reason\":\"stop\",\"error\":{}}\n\ndata: [DONE]\\";
const COUNTS: [(Class, u64); 2] = [(Input, 25), (Output, 15)];

fn anthropic() -> Vec<Value> {
    let delta = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": TEXT}});
    vec![
        json!({"type": "message_start", "message": {"id": "msg_1", "type": "message", "content": [],
            "stop_reason": null, "usage": {"input_tokens": 25, "output_tokens": 1}}}),
        json!({"type": "ping"}),
        delta.clone(),
        delta,
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": null, "output_tokens": 15}}),
        json!({"type": "message_stop"}),
    ]
}

fn chunk(index: u64, text: &str, finish: Option<&str>, output: Option<u64>) -> Value {
    json!({"id": "chatcmpl-1", "object": "chat.completion.chunk",
        "choices": [{"index": index, "delta": {"content": text}, "finish_reason": finish}],
        "usage": output.map(|n| json!({"prompt_tokens": 25, "completion_tokens": n, "cost": 0}))})
}

fn chat() -> Vec<Value> {
    let mut last = chunk(0, "", None, Some(15));
    last["choices"] = json!([]);
    let text = chunk(0, TEXT, None, None);
    vec![text.clone(), text, chunk(0, "", Some("stop"), None), last]
}

fn responses() -> Vec<Value> {
    let delta = json!({"type": "response.output_text.delta", "delta": TEXT});
    vec![
        json!({"type": "response.created", "response": {"id": "resp_1", "object": "response",
            "status": "in_progress", "service_tier": "auto", "output": [], "usage": null}}),
        delta.clone(),
        delta,
        json!({"type": "response.incomplete", "response": {"id": "resp_1", "object": "response", "status": "incomplete",
            "service_tier": "default", "output": [], "usage": {"input_tokens": 25, "output_tokens": 15}}}),
    ]
}

fn gemini() -> Vec<Value> {
    let part = |finish: Option<&str>, usage| {
        json!({"responseId": "g1", "usageMetadata": usage,
        "candidates": [{"content": {"parts": [{"text": TEXT}]}, "finishReason": finish}]})
    };
    vec![
        part(None, json!({"trafficType": "ON_DEMAND"})),
        part(
            None,
            json!({"promptTokenCount": 25, "candidatesTokenCount": 4, "totalTokenCount": 29}),
        ),
        part(
            Some("STOP"),
            json!({"promptTokenCount": 25, "candidatesTokenCount": 15, "totalTokenCount": 40}),
        ),
    ]
}

fn streams() -> [(Shape, Vec<Value>); 4] {
    [
        (Shape::Anthropic, anthropic()),
        (Shape::Openai, chat()),
        (Shape::Responses, responses()),
        (Shape::Gemini, gemini()),
    ]
}

fn framings(events: &[Value]) -> Vec<String> {
    let plain = sse(events);
    let multi_line =
        |event: &Value| format!("data:{}\n\n", format!("{event:#}").replace('\n', "\ndata:"));
    vec![
        format!("\u{feff}: comment 🙂\n\nretry: 5\n{plain}data: [DONE]\n\n"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.trim_end().to_owned(),
        events.iter().map(multi_line).collect::<String>().replace('\n', "\r\n"),
        events.iter().map(|event| format!("{event}\n")).collect(),
        format!("{:#}", json!(events)),
    ]
}

#[test]
fn every_framing_gives_the_last_cumulative_counts() {
    for (shape, events) in streams() {
        for body in framings(&events) {
            assert_counts(&body, shape, &COUNTS);
            assert_counts(json!(body), shape, &COUNTS);
            assert!(Receipt::read(&body).unwrap().response_id().is_some());
        }
    }
    assert_eq!(used(sse(&responses()), Shape::Responses).tier, Some(Tier::Standard));
}

fn metered(mut body: &[u8], mut size: impl FnMut() -> usize) -> Result<Receipt, BadResponse> {
    let mut meter = Meter::new();
    while !body.is_empty() {
        let (chunk, rest) = body.split_at(size().min(body.len()));
        meter.feed(chunk);
        body = rest;
    }
    meter.finish()
}

#[test]
fn chunking_changes_nothing_even_in_a_damaged_body() {
    let mut rng = fastrand::Rng::with_seed(1);
    for body in streams().iter().flat_map(|(_, events)| framings(events)) {
        assert_eq!(metered(body.as_bytes(), || 1), Receipt::read(&body));
        for damage in 0..30 {
            let mut body = body.clone().into_bytes();
            for _ in 0..damage % 3 {
                let at = rng.usize(..body.len());
                body[at] = rng.choice(*b"{}[]\",:\\\r\n-9\xff").unwrap();
            }
            let at_once = metered(&body, || usize::MAX);
            assert_eq!(metered(&body, || rng.usize(..40)), at_once);
        }
    }
}

#[test]
fn a_stream_cut_at_any_byte_is_never_undercharged() {
    for (shape, events) in streams() {
        let body = sse(&events);
        let whole = outcome(&body, shape).unwrap();
        for cut in "event:".len()..body.len() {
            let read = metered(&body.as_bytes()[..cut], || usize::MAX).unwrap();
            let read = read.outcome(shape).unwrap();
            assert!(read == Outcome::Unfinished || read == whole, "{shape:?} at {cut}");
        }
    }
}

#[test]
fn an_error_is_free_only_before_the_model_runs() {
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}});
    for (shape, events) in streams() {
        let after = |n: usize| {
            outcome(&sse(&[&events[..n], &[error.clone(), json!("[DONE]")]].concat()), shape)
        };
        assert_eq!(after(0), Ok(Outcome::Unbilled));
        let accepted =
            if shape == Shape::Responses { Outcome::Unbilled } else { Outcome::Unfinished };
        assert_eq!(after(1), Ok(accepted));
        assert_eq!(after(2), Ok(Outcome::Unfinished), "{shape:?}");
        assert_eq!(after(events.len()), outcome(&sse(&events), shape));
    }
}

#[test]
fn a_failed_response_is_charged_what_it_reports() {
    let failed = |usage| {
        json!({"type": "response.failed", "response": {"status": "failed", "output": [],
        "error": {"code": "rate_limit_exceeded", "message": "slow down"}, "usage": usage}})
    };
    let after = |n: usize, usage| sse(&[&responses()[..n], &[failed(usage)]].concat());
    for nothing in [json!(null), json!({"input_tokens": 0, "output_tokens": 0})] {
        assert_eq!(outcome(&after(1, nothing.clone()), Shape::Responses), Ok(Outcome::Unbilled));
        assert_eq!(outcome(&after(3, nothing), Shape::Responses), Ok(Outcome::Unfinished));
    }
    assert_counts(
        after(3, json!({"input_tokens": 25, "output_tokens": 15})),
        Shape::Responses,
        &COUNTS,
    );
}

#[test]
fn the_opening_breakdown_survives_a_delta() {
    let mut events = anthropic();
    events[0]["message"]["usage"] = json!({"input_tokens": 25, "output_tokens": 1, "speed": "fast",
        "cache_creation_input_tokens": 100, "cache_creation": {"ephemeral_5m_input_tokens": 100}});
    events[4]["usage"] =
        json!({"input_tokens": 30, "output_tokens": 15, "cache_creation_input_tokens": 120});
    let counts = [(Input, 30), (Output, 15), (CacheWrite, 100), (CacheWriteLong, 20)];
    assert_counts(sse(&events), Shape::Anthropic, &counts);
    assert_eq!(used(sse(&events), Shape::Anthropic).tier, Some(Tier::Priority));

    events[4]["usage"] =
        json!({"input_tokens": 0, "output_tokens": 15, "cache_creation_input_tokens": 0});
    assert_counts(sse(&events), Shape::Anthropic, &[(Input, 25), (Output, 15), (CacheWrite, 100)]);
}

#[test]
fn chat_usage_is_final_only_after_the_last_output() {
    let done = json!("[DONE]");
    let (text, stop) = (chunk(0, "a", None, None), chunk(0, "", Some("stop"), None));
    let mut groq = stop.clone();
    groq["x_groq"] = json!({"usage": chat()[3]["usage"]});
    let mut moonshot = stop.clone();
    moonshot["choices"][0]["usage"] = chat()[3]["usage"].clone();
    let finished = [
        vec![text.clone(), groq],
        vec![text.clone(), moonshot],
        vec![text.clone(), stop.clone(), chunk(0, "", None, Some(15))],
        vec![chunk(0, "a", None, Some(1)), chunk(0, "b", None, Some(15)), stop.clone()],
    ];
    for events in finished {
        assert_counts(sse(&events), Shape::Openai, &COUNTS);
    }
    let unfinished = [
        vec![text.clone(), stop.clone(), done.clone()],
        vec![chunk(0, "", None, Some(0)), text, stop, done],
        vec![chunk(0, "a", None, Some(1)), chunk(0, "b", None, Some(2))],
        vec![chunk(1, "a", None, Some(1)), chunk(0, "b", Some("stop"), Some(2))],
    ];
    for events in unfinished {
        assert_eq!(outcome(&sse(&events), Shape::Openai), Ok(Outcome::Unfinished));
    }
}

#[test]
fn a_search_that_a_stream_repeats_is_counted_once() {
    let counts = [(Input, 25), (Output, 15), (WebSearch, 1)];
    let item = json!({"type": "web_search_call", "status": "completed"});
    let mut events = responses();
    events[2] = json!({"type": "response.output_item.done", "item": item});
    assert_counts(sse(&events), Shape::Responses, &counts);
    events[3]["response"]["output"] = json!([item]);
    assert_counts(sse(&events), Shape::Responses, &counts);

    let mut events = gemini();
    for event in &mut events {
        event["candidates"][0]["groundingMetadata"] = json!({"webSearchQueries": ["a"]});
    }
    assert_counts(sse(&events), Shape::Gemini, &counts);
}

#[test]
fn two_streams_in_one_file_are_refused() {
    for (shape, events) in streams() {
        let first = sse(&events);
        let both = first.clone() + &first.replace("1\"", "2\"");
        assert!(outcome(&both, shape).unwrap_err().0.contains("more than one"), "{shape:?}");
    }
}

#[test]
fn text_deltas_are_not_parsed() {
    for (_, events) in &streams()[..3] {
        let delta = events.iter().find(|event| event.to_string().contains('🙂'));
        assert!(!event::may_matter(delta.unwrap().to_string().as_bytes()));
    }
}
