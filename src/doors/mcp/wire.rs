//! JSON-RPC, a line at a time.

use std::borrow::Borrow;
use std::fmt::Display;
use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::protocol::{LARGEST_MESSAGE_BYTES, Refusal};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const INVALID_PARAMS: i32 = -32602;

/// Says whether the line fits the limit. The rest of one that does not is skipped.
pub fn read_line(from: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    from.take(LARGEST_MESSAGE_BYTES as u64).read_until(b'\n', line)?;
    let fits = line.len() < LARGEST_MESSAGE_BYTES || line.ends_with(b"\n");
    if !fits {
        from.skip_until(b'\n')?;
    }
    Ok(fits)
}

/// What a line holds.
pub struct Messages<'a> {
    pub each: Vec<&'a RawValue>,
    is_batch: bool,
}

impl<'a> Messages<'a> {
    /// `None` if it is not JSON.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (is_batch, each) = match line.trim_ascii_start().first() {
            None => (false, Vec::new()),
            Some(b'[') => (true, serde_json::from_slice(line).ok()?),
            Some(_) => (false, vec![serde_json::from_slice(line).ok()?]),
        };
        Some(Self { each, is_batch })
    }

    /// A line of the same form, or nothing if there are no messages.
    pub fn line_of(&self, messages: &[impl Borrow<str>]) -> String {
        match messages {
            [] => String::new(),
            _ if self.is_batch => format!("[{}]\n", messages.join(",")),
            _ => messages.concat() + "\n",
        }
    }
}

/// serde would also read a struct from an array.
pub fn object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    json.starts_with('{').then(|| serde_json::from_str(json).ok())?
}

pub fn fault(id: Option<&RawValue>, code: i32, message: &str) -> String {
    reply(id, "error", &json!({"code": code, "message": format!("paveo: {message}")}))
}

/// A result and not an error, so that the model reads it. The newest revision requires
/// `resultType`, and the older ones ignore it.
pub fn refusal(id: &RawValue, deed: &str, why: &Refusal) -> String {
    let content = [text_block(deed, why)];
    let result = json!({"resultType": "complete", "content": content, "isError": true});
    reply(Some(id), "result", &result)
}

pub fn text_block(deed: &str, why: &Refusal) -> Value {
    let rule = why.rule.as_deref().unwrap_or(&why.reason);
    json!({"type": "text", "text": format!("paveo {deed} ({rule}). {}", why.for_model)})
}

/// The id goes back as it was spelt.
pub fn reply(id: Option<&RawValue>, key: &str, json: &impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{json}}}"#, id.map_or("null", RawValue::get))
}
