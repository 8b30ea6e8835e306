//! What a call did use, before any price is put on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Region, Tier};

/// A kind of billed unit. No token is counted in two classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Input,
    CacheRead,
    CacheWrite,
    CacheWriteLong,
    AudioInput,
    AudioCacheRead,
    Output,
    AudioOutput,
    ImageOutput,
    /// Searches, not tokens.
    WebSearch,
    /// Searches, not tokens.
    FileSearch,
    /// A count that the reader does not know. Its name is payload, so it is not kept.
    Unknown,
}

/// One model's run over the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    /// Set only when the response says that this pass ran on a model of its own.
    pub model: Option<String>,
    /// Zero counts are left out.
    pub counts: BTreeMap<Class, u64>,
}

impl Pass {
    /// Adds to a class, leaving a zero out.
    pub fn add(&mut self, class: Class, count: u64) {
        if count > 0 {
            let held = self.counts.entry(class).or_default();
            *held = held.saturating_add(count);
        }
    }
}

/// Everything that one call is billed for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub passes: Vec<Pass>,
    /// The tier that served the call, if the response says.
    pub tier: Option<Tier>,
    /// Where the call ran, if the response says.
    pub region: Option<Region>,
}

/// What a response shows of its bill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Used(Usage),
    /// The provider refused the call before any output.
    Unbilled,
    /// Output began and final usage never came, so the whole hold is owed.
    Unfinished,
}
