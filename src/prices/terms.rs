//! What a settle needs to remember of its request.

use std::fmt::{self, Write};
use std::str::FromStr;

use compact_str::CompactString;

use crate::providers::{Region, Tier};

const USUAL_KEY_BYTES: usize = 56;
const TIERS: [Tier; 4] = [Tier::Flex, Tier::Standard, Tier::Priority, Tier::Ultrafast];

/// The model, and what was asked for wherever the response may not say what was served.
///
/// It is written as the log's `rate_key`: `gpt-5.4|tier=unset|region=global`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    pub(super) model: CompactString,
    pub(super) tier: Option<Tier>,
    pub(super) region: Option<Region>,
    pub(super) long_cache: bool,
    pub(super) audio_input: bool,
    pub(super) audio_output: bool,
    pub(super) fallbacks: Vec<(CompactString, Option<Tier>)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a rate key")]
pub struct BadTerms;

impl Terms {
    /// Of a request that asked for nothing but its model.
    pub fn plain(model: &str) -> Self {
        Self {
            model: model.into(),
            tier: None,
            region: None,
            long_cache: false,
            audio_input: false,
            audio_output: false,
            fallbacks: Vec::new(),
        }
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    pub fn rate_key(&self) -> CompactString {
        let mut key = CompactString::with_capacity(USUAL_KEY_BYTES);
        write!(key, "{self}").expect("text grows as it must");
        key
    }

    /// The model of a rate key.
    pub fn model_in(key: &str) -> CompactString {
        unescape(key.split('|').next().unwrap_or(key))
    }

    /// Each model that the request named, first choice first, with the tier asked of it.
    pub fn attempts(&self) -> impl Iterator<Item = (&str, Option<Tier>)> {
        let fallbacks = self.fallbacks.iter().map(|(id, tier)| (id.as_str(), *tier));
        std::iter::once((self.model(), self.tier)).chain(fallbacks)
    }
}

pub fn tier_name(tier: Tier) -> &'static str {
    match tier {
        Tier::Flex => "flex",
        Tier::Standard => "standard",
        Tier::Priority => "priority",
        Tier::Ultrafast => "ultrafast",
    }
}

fn asked_tier(tier: Option<Tier>) -> &'static str {
    tier.map_or("unset", tier_name)
}

fn asked_region(region: Option<Region>) -> &'static str {
    match region {
        None => "unset",
        Some(Region::Global) => "global",
        Some(Region::Regional) => "regional",
    }
}

fn parse_tier(name: &str) -> Result<Option<Tier>, BadTerms> {
    let mut tiers = TIERS.into_iter().map(Some).chain([None]);
    tiers.find(|tier| asked_tier(*tier) == name).ok_or(BadTerms)
}

/// A policy may put any character in a model's name, the separator included.
fn escape(id: &str) -> CompactString {
    if id.contains(['%', '|']) {
        return id.replace('%', "%25").replace('|', "%7C").into();
    }
    id.into()
}

fn unescape(id: &str) -> CompactString {
    if id.contains('%') {
        return id.replace("%7C", "|").replace("%25", "%").into();
    }
    id.into()
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tier, region) = (asked_tier(self.tier), asked_region(self.region));
        let parts = [&escape(&self.model), "|tier=", tier, "|region=", region];
        parts.into_iter().try_for_each(|part| f.write_str(part))?;
        if self.long_cache {
            f.write_str("|cache=long")?;
        }
        if self.audio_input {
            f.write_str("|audio=in")?;
        }
        if self.audio_output {
            f.write_str("|audio=out")?;
        }
        for (model, tier) in &self.fallbacks {
            write!(f, "|fallback={}:{}", escape(model), asked_tier(*tier))?;
        }
        Ok(())
    }
}

impl FromStr for Terms {
    type Err = BadTerms;

    fn from_str(key: &str) -> Result<Self, BadTerms> {
        let (model, rest) = key.split_once('|').ok_or(BadTerms)?;
        let mut terms = Self::plain(&unescape(model));
        for term in rest.split('|') {
            match term.split_once('=').ok_or(BadTerms)? {
                ("tier", name) => terms.tier = parse_tier(name)?,
                ("region", name) => {
                    let mut all = [None, Some(Region::Global), Some(Region::Regional)].into_iter();
                    terms.region = all.find(|r| asked_region(*r) == name).ok_or(BadTerms)?;
                }
                ("cache", "long") => terms.long_cache = true,
                ("audio", "in") => terms.audio_input = true,
                ("audio", "out") => terms.audio_output = true,
                ("fallback", attempt) => {
                    let (model, tier) = attempt.rsplit_once(':').ok_or(BadTerms)?;
                    terms.fallbacks.push((unescape(model), parse_tier(tier)?));
                }
                _ => return Err(BadTerms),
            }
        }
        Ok(terms)
    }
}
