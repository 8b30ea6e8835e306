//! The most that a request can use, before any price is put on it.

use serde::{Deserialize, Serialize};

/// The API that a request is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Anthropic Messages
    Anthropic,
    /// OpenAI Chat Completions, and the providers compatible with it
    Openai,
    /// OpenAI Responses
    Responses,
    /// OpenAI embeddings
    Embeddings,
    /// Gemini generateContent, in REST or SDK spelling
    Gemini,
    /// Any JSON body, for a model that the policy prices
    Generic,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Openai => "openai",
            Self::Responses => "responses",
            Self::Embeddings => "embeddings",
            Self::Gemini => "gemini",
            Self::Generic => "generic",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        <Self as clap::ValueEnum>::value_variants()
            .iter()
            .copied()
            .find(|shape| shape.name() == name)
    }
}

/// A speed or service tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Flex,
    Standard,
    /// OpenAI's and Gemini's `priority`, and Anthropic's and OpenAI's `fast`.
    Priority,
    Ultrafast,
}

/// Where inference runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Region {
    Global,
    /// Kept inside one region, at a surcharge.
    Regional,
}

/// The longest-lived cache entry that a request can write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CacheWrite {
    #[default]
    None,
    /// Five minutes at Anthropic, thirty at OpenAI.
    Short,
    /// An hour at Anthropic, twelve at OpenAI.
    Long,
}

/// One model that may be run over the whole input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// As the request spells it: payload, until a price table or policy is found to know it.
    pub model: String,
    /// `None` leaves it to the model's maximum.
    pub output_cap: Option<u64>,
    /// `None` leaves it to an account setting that the request does not show.
    pub tier: Option<Tier>,
}

/// Something billed that has no useful bound, such as a server-side search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unbounded {
    /// Its key under an agent's `allowances`.
    pub allowance: &'static str,
    /// Its position in the request, such as `tools[2]`.
    pub at: String,
}

/// The most that one request can use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The requested model, then its named fallbacks. Never empty.
    pub attempts: Vec<Attempt>,
    /// Text, images and the provider's own additions.
    pub input_tokens: u64,
    /// The position of the first content that only the model's input window bounds.
    pub fills_window: Option<String>,
    /// How many windows that content can fill: one, or one for each input of an embeddings batch.
    pub windows: u64,
    /// How many outputs each attempt samples: `n` or `candidateCount`.
    pub candidates: u64,
    /// The output cap may not be lowered under this: the request's thinking budget, plus one.
    pub least_output_cap: u64,
    pub cache_write: CacheWrite,
    /// `None` leaves it to an account setting that the request does not show.
    pub region: Option<Region>,
    pub audio_input: bool,
    pub audio_output: bool,
    pub image_output: bool,
    pub unbounded: Vec<Unbounded>,
    /// Whether the output cap can be rewritten: not for embeddings, or where its key is unknown.
    pub can_fit: bool,
}

/// Of a request with nothing in it.
impl Default for Bound {
    fn default() -> Self {
        Self {
            attempts: Vec::new(),
            input_tokens: 0,
            fills_window: None,
            windows: 1,
            candidates: 1,
            least_output_cap: 0,
            cache_write: CacheWrite::None,
            region: Some(Region::Global),
            audio_input: false,
            audio_output: false,
            image_output: false,
            unbounded: Vec::new(),
            can_fit: true,
        }
    }
}
