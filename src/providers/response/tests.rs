mod faults;
mod streams;
mod usage;

use serde_json::{Value, json};

use super::*;
use crate::providers::{Class, Usage};

fn outcome(text: &str, shape: Shape) -> Result<Outcome, BadResponse> {
    Receipt::read(text)?.outcome(shape)
}

#[track_caller]
fn used(text: impl ToString, shape: Shape) -> Usage {
    match outcome(&text.to_string(), shape) {
        Ok(Outcome::Used(usage)) => usage,
        other => panic!("{other:?}"),
    }
}

/// Asserts one pass of exactly these counts, under `shape` and under `generic`.
#[track_caller]
fn assert_counts(text: impl ToString, shape: Shape, counts: &[(Class, u64)]) {
    let expected = [counts::pass(counts.iter().copied())];
    assert_eq!(used(text.to_string(), shape).passes, expected);
    assert_eq!(used(text, Shape::Generic).passes, expected);
}

fn sse(events: &[Value]) -> String {
    let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
        (Some(text), _) => format!("data: {text}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}
