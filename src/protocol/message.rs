//! What a client says.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::Refusal;
use crate::money::Usd;

pub const LARGEST_MESSAGE_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Check,
    Settle,
    Release,
    Price,
    #[default]
    Status,
    Stop,
    Resume,
    Grant,
    Reload,
    Shutdown,
}

/// Fields are named as the command line's flags are.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message<'a> {
    pub op: Op,
    /// Echoed in the reply.
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub agent: Option<Text>,
    pub principal: Option<Text>,
    pub session: Option<Text>,
    pub shape: Option<Text>,
    pub model: Option<Text>,
    pub beta: Option<Betas>,
    pub key: Option<Text>,
    pub ttl: Option<f64>,
    pub wait: Option<f64>,
    pub fit: Option<bool>,
    pub reservation_id: Option<Text>,
    pub budget: Option<Text>,
    pub usd: Option<Usd>,
    pub all: Option<bool>,
    #[serde(borrow)]
    pub request: Option<&'a RawValue>,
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

impl<'a> Message<'a> {
    pub fn new(op: Op) -> Self {
        Self {
            op,
            ..Self::default()
        }
    }

    pub fn parse(line: &'a [u8]) -> Result<Self, Refusal> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if line.trim_ascii_start().first() != Some(&b'{') {
            return Err(Refusal::config(
                "the message is not a JSON object",
                "Send one JSON object a line.",
            ));
        }
        serde_json::from_slice(line).map_err(|error| {
            // serde quotes what it found before saying what it expected, and that may be payload.
            let text = error.to_string();
            let fault = match text.rsplit_once(", expected ") {
                Some((_, expected)) => format!("expected {expected}"),
                None => text,
            };
            Refusal::config(
                format!("the message cannot be read: {fault}"),
                "Send one JSON object a line.",
            )
        })
    }

    pub fn too_large() -> Refusal {
        Refusal::config("the message is over 128 MiB", "")
    }

    /// The `id` of a line that is JSON but not a message.
    pub fn id_of(line: &'a [u8]) -> Option<&'a RawValue> {
        #[derive(Deserialize)]
        struct Labelled<'a> {
            #[serde(borrow)]
            id: &'a RawValue,
        }
        serde_json::from_slice::<Labelled>(line)
            .ok()
            .map(|labelled| labelled.id)
    }

    pub fn to_line(&self) -> Vec<u8> {
        let body = self
            .request
            .or(self.response)
            .map_or(0, |body| body.get().len());
        let mut line = Vec::with_capacity(body + 512);
        serde_json::to_writer(&mut line, self).expect("a message is plain data");
        // The body is valid JSON, so a newline in it is only layout.
        let mut from = 0;
        while let Some(at) = memchr::memchr(b'\n', &line[from..]) {
            from += at;
            line[from] = b' ';
        }
        line.push(b'\n');
        line
    }
}
