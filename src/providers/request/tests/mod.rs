mod costs;
mod fitting;
mod inference;
mod refusals;
mod traffic;

use serde_json::{Value, json};

use super::*;
use crate::providers::Shape::{Anthropic, Embeddings, Gemini, Generic, Openai, Responses};
use crate::providers::{CacheWrite, Region, Tier};

fn read(shape: Shape, body: &str) -> Result<Bound, Unreadable> {
    let request = Request::parse(body)?;
    let context =
        Context { model: request.model()?.unwrap_or("gemini-3.8-flash"), ..Context::default() };
    request.bound(shape, &context)
}

/// The smallest body of a shape, with `changes` laid over it.
fn body(shape: Shape, changes: Value) -> Value {
    let mut body = match shape {
        Anthropic => json!({"model": "claude-sonnet-5", "max_tokens": 100, "messages": []}),
        Openai => json!({"model": "gpt-5.4", "messages": []}),
        Responses => json!({"model": "gpt-5.4", "input": "hi"}),
        Embeddings => json!({"model": "text-embedding-3-small", "input": "hi"}),
        Gemini => json!({"contents": []}),
        Generic => json!({"model": "my-model", "prompt": "hi"}),
    };
    for (key, value) in changes.as_object().unwrap() {
        body[key] = value.clone();
    }
    body
}

fn bound(shape: Shape, changes: Value) -> Bound {
    let body = body(shape, changes).to_string();
    read(shape, &body).unwrap_or_else(|error| panic!("{body}: {error}"))
}

/// The change that puts one content part in the first turn.
fn part(shape: Shape, part: Value) -> Value {
    match shape {
        Gemini => json!({"contents": [{"role": "user", "parts": [part]}]}),
        Responses => json!({"input": [{"role": "user", "content": [part]}]}),
        _ => json!({"messages": [{"role": "user", "content": [part]}]}),
    }
}
