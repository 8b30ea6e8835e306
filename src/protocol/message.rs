//! What a client says.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::Refusal;
use crate::gate::Kind;
use crate::money::Usd;

pub const LARGEST_MESSAGE_BYTES: usize = 128 << 20;
/// Of a `ttl` or a `wait`.
pub const LONGEST_SECONDS: f64 = 30.0 * 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Check,
    Settle,
    Release,
    Gate,
    Price,
    Status,
    Stop,
    Resume,
    Grant,
    Run,
    End,
    Cancel,
    Reload,
    Shutdown,
}

/// Fields are named as the command line's flags are.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message<'a, Body = &'a RawValue> {
    pub op: Op,
    /// Echoed in the reply.
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub agent: Option<Text>,
    pub principal: Option<Text>,
    pub session: Option<Text>,
    pub run: Option<Text>,
    /// Where a tool call's relative paths start, if it does not say.
    pub cwd: Option<String>,
    pub provider: Option<Text>,
    pub shape: Option<Text>,
    pub model: Option<Text>,
    pub beta: Option<Betas>,
    pub key: Option<Text>,
    pub ttl: Option<f64>,
    pub wait: Option<f64>,
    pub fit: Option<bool>,
    pub echo: Option<bool>,
    pub attach: Option<bool>,
    pub response_id: Option<Text>,
    #[serde(borrow)]
    pub outcome: Option<&'a RawValue>,
    pub reservation_id: Option<Text>,
    pub budget: Option<Text>,
    pub usd: Option<Usd>,
    pub all: Option<bool>,
    pub kind: Option<Kind>,
    /// The text is read only if the agent's `inspect` covers it, as a result of `tool` if given.
    pub optional: Option<bool>,
    pub tool: Option<Text>,
    pub request_id: Option<Text>,
    pub text: Option<Cow<'a, str>>,
    /// It may follow the message instead, where no text of it can be taken for a field.
    pub request: Option<Body>,
    #[serde(borrow)]
    pub response: Option<&'a RawValue>,
}

type Text = compact_str::CompactString;

/// Beta flags, as a list or joined by commas as in their header.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "text or a list of text")]
pub enum Betas {
    Joined(String),
    List(Vec<String>),
}

impl Betas {
    pub fn flags(&self) -> Vec<&str> {
        let parts = match self {
            Self::Joined(joined) => std::slice::from_ref(joined),
            Self::List(list) => list,
        };
        parts
            .iter()
            .flat_map(|part| part.split(','))
            .map(str::trim)
            .filter(|flag| !flag.is_empty())
            .collect()
    }
}

impl<'a, Body: Deserialize<'a>> Message<'a, Body> {
    pub fn parse(line: &'a [u8]) -> Result<Self, Refusal> {
        let unreadable =
            |fault: &str| Refusal::config(format!("the message cannot be read: {fault}"), "");
        if line.strip_suffix(b"\n").unwrap_or(line).len() > LARGEST_MESSAGE_BYTES {
            return Err(Message::too_large());
        }
        let line = simdutf8::basic::from_utf8(line).map_err(|_| unreadable("it is not UTF-8"))?;
        let line = line.trim_start_matches('\u{feff}').trim_ascii_start();
        if !line.starts_with('{') {
            return Err(unreadable("it is not a JSON object on one line"));
        }
        let mut values = serde_json::Deserializer::from_str(line).into_iter::<Self>();
        let first = values.next().ok_or_else(|| unreadable("it is empty"))?;
        let mut message = first.map_err(|error| unreadable(&fault(&error)))?;
        match line[values.byte_offset()..].trim_ascii_end() {
            "" => {}
            request if message.request.is_none() && matches!(message.op, Op::Check | Op::Price) => {
                message.request = Some(serde_json::from_str(request).map_err(|error| {
                    Refusal::config(format!("the request cannot be read: {}", fault(&error)), "")
                })?);
            }
            _ => return Err(unreadable("something follows it on its line")),
        }
        Ok(message)
    }
}

fn fault(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.rsplit_once(", expected ") {
        // serde quotes what it found before saying what it expected, and that may be payload.
        Some((_, expected)) => format!("expected {expected}"),
        None if text.starts_with("recursion limit") => "it is nested too deep (128 levels)".into(),
        None if error.is_eof() => "it is cut short".into(),
        None => text,
    }
}

/// Puts a tab for each line ending. JSON allows one just where it allows the other.
pub fn put_on_one_line(mut json: &mut [u8]) {
    while let Some(at) = memchr::memchr2(b'\n', b'\r', json) {
        json = &mut json[at..];
        json[0] = b'\t';
    }
}

/// The `id` of a line that starts with JSON but is not a message.
pub fn id_of(line: &[u8]) -> Option<&RawValue> {
    #[derive(Deserialize)]
    struct Labelled<'a> {
        #[serde(borrow)]
        id: &'a RawValue,
    }
    let labelled = Labelled::deserialize(&mut serde_json::Deserializer::from_slice(line));
    labelled.ok().map(|labelled| labelled.id)
}

impl Message<'_> {
    pub fn new(op: Op) -> Self {
        Self {
            op,
            id: None,
            agent: None,
            principal: None,
            session: None,
            shape: None,
            run: None,
            cwd: None,
            provider: None,
            echo: None,
            attach: None,
            response_id: None,
            outcome: None,
            model: None,
            beta: None,
            key: None,
            ttl: None,
            wait: None,
            fit: None,
            reservation_id: None,
            budget: None,
            usd: None,
            all: None,
            kind: None,
            optional: None,
            tool: None,
            request_id: None,
            text: None,
            request: None,
            response: None,
        }
    }

    pub fn too_large() -> Refusal {
        Refusal::config("the message is over 128 MiB", "")
    }

    pub fn to_line(&self) -> Vec<u8> {
        let body = self.request.or(self.response).map_or(0, |body| body.get().len());
        let mut line = Vec::with_capacity(body + 512);
        serde_json::to_writer(&mut line, self).expect("a message is plain data");
        put_on_one_line(&mut line);
        line.push(b'\n');
        line
    }
}
