//! The APIs that a response can come from, and how each spells its usage.

use serde_json::Value;

use super::counts::{Counts, pass};
use super::tally::Extras;
use super::{BadResponse, anthropic, gemini, openai};
use crate::providers::{Class, Shape, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Anthropic,
    Responses,
    Gemini,
    Embeddings,
    /// `input`, `output` and `cache_read`, mapped by the caller.
    Plain,
}

impl Api {
    /// In the order that a `generic` hold tries them.
    pub const ALL: [Self; 6] =
        [Self::Chat, Self::Anthropic, Self::Responses, Self::Gemini, Self::Embeddings, Self::Plain];

    /// The API that must have answered a hold, or `None` if any will do.
    pub fn of(shape: Shape) -> Option<Self> {
        match shape {
            Shape::Anthropic => Some(Self::Anthropic),
            Shape::Openai => Some(Self::Chat),
            Shape::Responses => Some(Self::Responses),
            Shape::Embeddings => Some(Self::Embeddings),
            Shape::Gemini => Some(Self::Gemini),
            Shape::Generic => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "Chat Completions",
            Self::Anthropic => "Anthropic Messages",
            Self::Responses => "OpenAI Responses",
            Self::Gemini => "Gemini",
            Self::Embeddings => "embeddings",
            Self::Plain => "generic usage",
        }
    }

    /// Whether `usage` has the counts that this API always gives. Usage that came inside a
    /// response of this API (`enclosed`) need not also tell it apart from the others.
    pub fn spells(self, usage: &Value, enclosed: bool) -> bool {
        let has = |name: &str| !usage[name].is_null();
        let number = |name: &str| usage[name].as_f64().unwrap_or(0.0);
        let in_and_out = has("input_tokens") && has("output_tokens");
        // Anthropic counts cached tokens beside `input_tokens`, and Responses inside it.
        let beside = has("cache_read_input_tokens") || has("cache_creation_input_tokens");
        let inside = has("input_tokens_details");
        match self {
            Self::Anthropic => in_and_out && (enclosed || beside || !inside),
            Self::Responses => in_and_out && (enclosed || inside || !beside),
            Self::Chat => {
                let by_total = has("total_tokens")
                    && (enclosed || number("total_tokens") > number("prompt_tokens"));
                has("prompt_tokens") && (has("completion_tokens") || by_total)
            }
            Self::Embeddings => {
                (has("prompt_tokens") || enclosed && has("total_tokens"))
                    && number("completion_tokens") == 0.0
            }
            Self::Gemini => has("prompt_token_count") || has("total_token_count"),
            Self::Plain => has("input") || has("output") || has("cache_read"),
        }
    }

    /// Sorts `usage`, and what the response counts outside it, into classes.
    pub fn read(self, usage: &Value, extras: &Extras) -> Result<Usage, BadResponse> {
        let counts = Counts::new(usage, "usage");
        match self {
            Self::Anthropic => anthropic::read(counts),
            Self::Chat | Self::Responses => openai::read(counts, extras),
            Self::Embeddings => openai::read_embeddings(counts),
            Self::Gemini => gemini::read(counts, extras),
            Self::Plain => read_plain(counts),
        }
    }
}

fn read_plain(mut counts: Counts) -> Result<Usage, BadResponse> {
    let only = pass([
        (Class::Input, counts.get("input")?),
        (Class::CacheRead, counts.get("cache_read")?),
        (Class::Output, counts.get("output")?),
        (Class::Unknown, counts.unknown()?),
    ]);
    Ok(Usage { passes: vec![only], ..Usage::default() })
}
