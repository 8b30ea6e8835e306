//! From a provider's response to what it shows of its bill.
//!
//! `framing` cuts a body into JSON events, `event` reads the few fields of one that matter, and
//! `tally` folds them to learn whether final usage came. `anthropic`, `openai` and `gemini` then
//! sort that usage into classes.

mod anthropic;
mod api;
mod counts;
mod event;
mod framing;
mod gemini;
mod openai;
mod pick;
mod tally;
#[cfg(test)]
mod tests;

use super::{Outcome, Shape};
use api::Api;
use framing::Framing;
use tally::Tally;

/// Why a response cannot settle a hold. It names a cause or a position, never a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadResponse(pub String);

fn bad(cause: impl Into<String>) -> BadResponse {
    BadResponse(cause.into())
}

/// The few parts of a response that bear on its bill, read without knowing the hold's shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    id: Option<String>,
    /// What it means under each API that could have written it, likeliest first. Never empty.
    readings: Vec<(Api, Outcome)>,
}

impl Receipt {
    /// Reads a whole response, its usage alone, an error body, a saved event stream, an array of
    /// chunks or JSON Lines, or a JSON string that holds one of those.
    pub fn read(text: &str) -> Result<Self, BadResponse> {
        let start = text.trim_start_matches('\u{feff}').trim_ascii_start();
        if !start.starts_with('"') {
            return Self::read_body(start);
        }
        let body: String = serde_json::from_str(start).map_err(|e| pick::unreadable(&e, 1))?;
        Self::read_body(&body)
    }

    /// Of a response that was read elsewhere.
    pub fn of(shape: Shape, outcome: Outcome, id: Option<&str>) -> Self {
        Self {
            id: id.map(String::from),
            readings: vec![(Api::of(shape).unwrap_or(Api::Plain), outcome)],
        }
    }

    fn read_body(body: &str) -> Result<Self, BadResponse> {
        // Most bodies are one JSON object, which needs no pass to find where it ends.
        let mut tally = Tally::default();
        if body.starts_with('{') && tally.take(body.as_bytes()).is_ok() {
            return tally.finish();
        }
        let mut meter = Meter::new();
        meter.feed(body.as_bytes());
        meter.finish()
    }

    /// What is owed on a hold of this shape.
    pub fn outcome(&self, shape: Shape) -> Result<Outcome, BadResponse> {
        let wanted = Api::of(shape);
        let mut readings = self.readings.iter();
        match readings.find(|(api, _)| wanted.is_none_or(|wanted| wanted == *api)) {
            Some((_, outcome)) => Ok(outcome.clone()),
            None => Err(bad(format!(
                "the response is in the form of {}, but the hold is for {}",
                self.readings.first().map_or("no API", |(api, _)| api.name()),
                wanted.map_or("any API", Api::name),
            ))),
        }
    }

    /// The provider's id for the response. It is payload: keep only a keyed digest.
    pub fn response_id(&self) -> Option<&str> {
        self.id.as_deref()
    }
}

/// Reads a body as it passes through, in any chunking, keeping one event at a time.
#[derive(Default)]
pub struct Meter {
    framing: Framing,
    tally: Tally,
    fault: Option<BadResponse>,
}

impl Meter {
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next bytes of the body, after any content encoding is undone.
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.fault.is_none() {
            self.fault = self.framing.feed(bytes, &mut self.tally).err();
        }
    }

    /// The body has ended, or was cut off.
    pub fn finish(mut self) -> Result<Receipt, BadResponse> {
        if let Some(fault) = self.fault {
            return Err(fault);
        }
        self.framing.finish(&mut self.tally)?;
        self.tally.finish()
    }
}
