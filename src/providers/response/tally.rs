//! Folds a response's events into its usage, and decides whether that usage is final.

use std::collections::HashSet;

use serde_json::Value;

use super::api::Api;
use super::event::{self, Calls, Event, Failure, Role};
use super::pick::{Keep, pick, unreadable};
use super::{BadResponse, Receipt, anthropic, bad, openai};
use crate::providers::{Outcome, Tier};

/// Ten times what any provider writes. It keeps a stream's merged usage from growing without end.
const MOST_USAGE_FIELDS: usize = 256;
const SEVERAL: &str = "the input holds more than one response";
const UNRECOGNISED: &str = "the input is not a provider's response, usage or error";

/// What a response says of its bill outside `usage`.
#[derive(Default)]
pub struct Extras {
    pub tier: Option<Tier>,
    pub tool_usage: Value,
    pub calls: Calls,
    pub image_model: Option<String>,
    /// The request asked for the long cache lifetime.
    pub long_cache: bool,
    /// Digests of Gemini's searches, since a stream may repeat them.
    pub queries: HashSet<(u64, blake3::Hash)>,
}

#[derive(Default)]
pub struct Tally {
    events: u64,
    /// The body is an event stream, so it is a provider's even if no event says so.
    stream: bool,
    api: Option<Api>,
    id: Option<String>,
    /// The latest value of each field: every provider's stream counts are cumulative.
    usage: Value,
    extras: Extras,
    /// Counted from a stream's items, which its last event need not repeat.
    streamed_calls: Calls,
    failure: Option<Failure>,
    free_refusal: bool,
    /// The model has run.
    began: bool,
    /// No output has come since `usage` did.
    current: bool,
    /// The provider has marked the end.
    closed: bool,
    /// The response came in one piece, so nothing may follow.
    whole: bool,
    unrecognised: bool,
    /// A bit for each choice that has appeared, and for each that has finished.
    started: u128,
    finished: u128,
}

impl Tally {
    pub fn events(&self) -> u64 {
        self.events
    }

    pub fn expect_stream(&mut self) {
        self.stream = true;
    }

    /// The stream says that it is over.
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// The stream was cut inside an event, which may have been output.
    pub fn lose_event(&mut self) {
        self.began = true;
    }

    pub fn take(&mut self, json: &[u8]) -> Result<(), BadResponse> {
        self.events += 1;
        // Until usage comes, more output changes nothing. Gemini puts usage in every chunk.
        let mid_output = self.began && !self.current && !self.whole;
        let skimmed = matches!(self.api, Some(Api::Anthropic | Api::Chat | Api::Responses));
        if mid_output && skimmed && !event::may_matter(json) {
            return Ok(());
        }
        let nth = self.events;
        let picked = pick(json, event::WANTED).map_err(|e| unreadable(&e, nth))?;
        let event = Event::new(&picked);
        let (api, role) = event.classify();
        if role == Role::Unrecognised && nth == 1 && !self.stream {
            if event.is_request() {
                return Err(bad("the input is a request, not its response"));
            }
            let usage = pick(json, Keep::All).map_err(|e| unreadable(&e, nth))?;
            if Api::ALL.iter().any(|api| api.spells(&usage, false)) {
                (self.whole, self.current) = (true, true);
                return self.merge(&usage);
            }
        }
        self.place(&event, api, role)?;
        self.advance(&event, role)?;
        self.note_extras(&event);
        Ok(())
    }

    /// Checks that the event belongs to the same response as those before it.
    fn place(&mut self, event: &Event, api: Option<Api>, role: Role) -> Result<(), BadResponse> {
        if role == Role::Pending {
            return Err(bad(
                "the response is still queued or in progress; settle with the finished one",
            ));
        }
        // Some providers give each chunk its own id, so a new id alone proves nothing.
        let renamed = event.id().zip(self.id.as_deref()).is_some_and(|(a, b)| a != b);
        let restarts = match role {
            Role::Whole | Role::Opening => self.api.is_some(),
            Role::Accepted => self.began,
            Role::Chunk => renamed && self.is_final() && event.choices().any(|c| c.has_output),
            _ => api == Some(Api::Responses) && self.closed && self.current,
        };
        if self.whole || restarts || api.zip(self.api).is_some_and(|(a, b)| a != b) {
            return Err(bad(SEVERAL));
        }
        self.api = self.api.or(api);
        if let Some(id) = event.id() {
            self.id = Some(id.to_owned());
        }
        Ok(())
    }

    fn advance(&mut self, event: &Event, role: Role) -> Result<(), BadResponse> {
        let failure = event.failure();
        if failure.is_some() && !self.is_final() {
            self.current = false;
        }
        self.failure = self.failure.max(failure);
        self.whole = role == Role::Whole;
        self.unrecognised |= role == Role::Unrecognised;
        self.free_refusal |= event.is_free_refusal();
        self.began |= match role {
            Role::Opening | Role::Output => true,
            Role::Whole | Role::Closing => failure.is_none() || !event.items().is_empty(),
            _ => false,
        };

        let (mut output, mut choices) = (role == Role::Output, 0_u128);
        for choice in event.choices() {
            let bit = 1 << choice.index.min(127);
            choices |= bit;
            self.finished |= if choice.finished { bit } else { 0 };
            output |= choice.has_output;
        }
        self.started |= choices;
        self.began |= choices != 0;
        if output {
            (self.current, self.closed) = (false, false);
        }

        if let Some(usage) = event.usage() {
            self.merge(usage)?;
            // Vertex sends usage with no counts in it until the last chunk.
            let counted = fields(usage).any(|(_, value)| value.is_number());
            self.current |= counted && role != Role::Opening;
            self.closed |= counted && choices == 0 && self.api == Some(Api::Chat);
        }
        self.closed |= matches!(role, Role::Whole | Role::Closing);
        Ok(())
    }

    fn merge(&mut self, usage: &Value) -> Result<(), BadResponse> {
        if !usage.is_object() {
            return Err(bad("usage is not an object"));
        }
        // Some gateways write zeros in a delta for the prompt that they counted at the start.
        let no_prompt = anthropic::PROMPT.iter().all(|&n| usage[n].is_null() || usage[n] == 0);
        for (name, value) in fields(usage).filter(|(_, value)| !value.is_null()) {
            let known = !self.usage[name].is_null();
            if !(known && no_prompt && anthropic::PROMPT.contains(&name.as_str())) {
                self.usage[name] = value.clone();
            }
        }
        if fields(&self.usage).count() > MOST_USAGE_FIELDS {
            return Err(bad("usage has too many fields"));
        }
        Ok(())
    }

    fn note_extras(&mut self, event: &Event) {
        let (extras, body) = (&mut self.extras, event.body);
        if let Some(tier) = body["service_tier"].as_str() {
            extras.tier = openai::tier(tier);
        }
        if let Some(model) = event.image_model() {
            extras.image_model = Some(model.to_owned());
        }
        // A stream's first events show zeros here, which must not outlive them.
        if event.usage().is_some() {
            extras.tool_usage = body["tool_usage"].clone();
        }
        extras.long_cache |= body["prompt_cache_options"]["ttl"] == "12h";
        let digest = |(index, query): (u64, &str)| (index, blake3::hash(query.as_bytes()));
        extras.queries.extend(event.queries().map(digest));

        let mut listed = Calls::default();
        event.items().iter().for_each(|item| listed.count(item));
        if let Some(item) = event.finished_item() {
            self.streamed_calls.count(item);
        }
        extras.calls = extras.calls.max(listed).max(self.streamed_calls);
    }

    fn is_final(&self) -> bool {
        self.current && (self.closed || self.started != 0 && self.started == self.finished)
    }

    pub fn finish(mut self) -> Result<Receipt, BadResponse> {
        // Usage on its own is the caller's word that the call is over.
        let bare = self.api.is_none() && !self.stream && self.failure.is_none();
        if bare && self.events > 1 && !self.usage.is_null() {
            return Err(bad(SEVERAL));
        }
        if self.unrecognised && self.api.is_none() && self.failure.is_none() {
            return Err(bad(UNRECOGNISED));
        }
        let apis = Api::ALL.into_iter();
        let apis = apis.filter(|api| self.api.is_none_or(|known| known == *api));
        let counted = fields(&self.usage).any(|(_, value)| value.is_number());
        let readings = if bare || counted && self.is_final() {
            let spelt = apis.filter(|api| api.spells(&self.usage, !bare));
            spelt.map(|api| Ok((api, self.used(api)?))).collect::<Result<Vec<_>, _>>()?
        } else {
            self.began |= fields(&self.usage).any(|(_, value)| value.as_f64() > Some(0.0));
            apis.map(|api| (api, self.without_usage())).collect()
        };
        if readings.is_empty() {
            return Err(bad(if self.usage.is_null() {
                UNRECOGNISED
            } else {
                "usage lacks its input or its output count"
            }));
        }
        Ok(Receipt { id: self.id, readings })
    }

    fn used(&self, api: Api) -> Result<Outcome, BadResponse> {
        let usage = api.read(&self.usage, &self.extras)?;
        // Every call reads at least one token, so a response of zeros did not count.
        let zeros = usage.passes.iter().all(|pass| pass.counts.is_empty());
        let uncounted_image =
            self.extras.calls.image > 0 && openai::images(&self.extras)?.is_none();
        Ok(if self.free_refusal && anthropic::refused_before_output(&usage) {
            Outcome::Unbilled
        } else if zeros && self.api.is_some() || uncounted_image {
            self.without_usage()
        } else {
            Outcome::Used(usage)
        })
    }

    fn without_usage(&self) -> Outcome {
        if self.failure == Some(Failure::Refused) && !self.began && !self.unrecognised {
            Outcome::Unbilled
        } else {
            Outcome::Unfinished
        }
    }
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
