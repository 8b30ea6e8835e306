//! One model's limits, and its rates by date, hour, tier and prompt length.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Time;
use serde::{Deserialize, Serialize};

use crate::money::Usd;
use crate::providers::{Class, Shape, Tier};

pub(super) const DAY: i64 = 86_400;
pub(super) const MILLION: u64 = 1_000_000;

/// The classes that make up a prompt, whose sum picks the long-prompt rates.
pub(super) const INPUTS: [Class; 6] = [
    Class::Input,
    Class::CacheRead,
    Class::CacheWrite,
    Class::CacheWriteLong,
    Class::AudioInput,
    Class::AudioCacheRead,
];
pub(super) const OUTPUTS: [Class; 3] = [Class::Output, Class::AudioOutput, Class::ImageOutput];
/// Priced by the search, and alike in every tier and region.
pub const FEES: [Class; 2] = [Class::WebSearch, Class::FileSearch];

/// Everything that is known of one model's price.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sheet {
    pub shape: Shape,
    /// The most tokens that one call reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output: Option<u64>,
    /// What regional inference adds to every token rate.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub regional_percent: u64,
    /// Every call searches the web and pays the fee, with no tool in the request or count in the usage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always_searches: bool,
    /// The last one that applies wins. The first always applies.
    pub periods: Box<[Period]>,
}

/// The rates from some date on, all day or at certain hours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Period {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Timestamp>,
    /// Start and end in UTC, which may lie either side of midnight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hours: Option<(Time, Time)>,
    /// Ordered by tier, then by `above`.
    pub cards: Box<[Card]>,
}

/// The rates of one tier, for prompts longer than `above`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Card {
    #[serde(default = "standard", skip_serializing_if = "is_standard")]
    pub tier: Tier,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub above: u64,
    /// For a million tokens, or for one search.
    pub usd: BTreeMap<Class, Usd>,
}

fn standard() -> Tier {
    Tier::Standard
}

fn is_standard(tier: &Tier) -> bool {
    *tier == Tier::Standard
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Sheet {
    /// The periods that may apply at some moment of a span, latest first.
    pub(super) fn during(
        &self,
        from: Timestamp,
        until: Timestamp,
    ) -> impl Iterator<Item = &Period> + Clone {
        let first = self.periods.iter().rposition(|p| p.holds_since(from));
        self.periods[first.unwrap_or(0)..]
            .iter()
            .rev()
            .filter(move |period| period.touches(from, until.max(from)))
    }

    pub(super) fn at(&self, moment: Timestamp) -> Option<&Period> {
        self.during(moment, moment).next()
    }

    /// The periods that are not yet over, in order.
    pub fn current(&self, now: Timestamp) -> Vec<&Period> {
        let mut periods: Vec<_> = self.during(now, Timestamp::MAX).collect();
        periods.reverse();
        periods
    }

    pub(super) fn regional(&self, rate: Usd) -> Usd {
        rate.scaled(self.regional_percent.saturating_add(100), 100)
    }

    /// Why a table cannot hold this sheet. A table prices nothing at zero: only a policy may.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let always = |period: &Period| period.from.is_none() && period.hours.is_none();
        if !self.periods.first().is_some_and(always) {
            return Some("its first period must have no date or hours");
        }
        if !self.periods.is_sorted_by_key(|period| period.from) {
            return Some("its periods are out of order");
        }
        if self.window == Some(0) || self.max_output == Some(0) {
            return Some("a limit is zero");
        }
        let needed: &[Class] = match self.shape {
            Shape::Embeddings => &[Class::Input],
            _ => &[Class::Input, Class::Output],
        };
        self.periods.iter().find_map(|period| period.fault(needed))
    }
}

impl Period {
    pub(super) fn always(cards: Box<[Card]>) -> Self {
        Self { from: None, hours: None, cards }
    }

    pub(super) fn holds_since(&self, moment: Timestamp) -> bool {
        self.hours.is_none() && self.from.is_none_or(|from| from <= moment)
    }

    fn touches(&self, from: Timestamp, until: Timestamp) -> bool {
        let from = self.from.map_or(from, |start| start.max(from));
        from <= until
            && self.hours.is_none_or(|(start, end)| {
                let (start, end) = (second_of_day(start), second_of_day(end));
                let since_start = (from.as_second() - start).rem_euclid(DAY);
                let span = until.as_second() - from.as_second();
                since_start < (end - start).rem_euclid(DAY) || since_start + span >= DAY
            })
    }

    pub(super) fn card(&self, tier: Tier, prompt: u64) -> Option<&Card> {
        let mut cards = self.cards.iter();
        cards.rfind(|card| card.tier == tier && card.reached_by(prompt))
    }

    /// The standard rates for a short prompt.
    pub fn base(&self) -> Option<&Card> {
        self.card(Tier::Standard, 0)
    }

    fn fault(&self, needed: &[Class]) -> Option<&'static str> {
        let place = |card: &Card| (card.tier, card.above);
        let whole = |card: &Card| self.card(card.tier, 0).is_some();
        let priced = |card: &Card| {
            needed.iter().all(|class| card.usd.contains_key(class))
                && !card.usd.values().any(|usd| usd.is_zero())
        };
        if !self.cards.is_sorted_by(|a, b| place(a) < place(b)) {
            Some("its cards are out of order")
        } else if self.base().is_none() || !self.cards.iter().all(whole) {
            Some("it lacks the standard rates, or a tier's rates for short prompts")
        } else if !self.cards.iter().all(priced) {
            Some("a rate is missing or zero")
        } else {
            None
        }
    }
}

pub(super) fn second_of_day(time: Time) -> i64 {
    time.duration_since(Time::midnight()).as_secs()
}

impl Card {
    pub(super) fn reached_by(&self, prompt: u64) -> bool {
        self.above == 0 || prompt > self.above
    }

    /// A kind of input with no rate of its own is billed as the next broader kind.
    pub fn rate(&self, class: Class) -> Option<Usd> {
        let stated = |class| self.usd.get(&class).copied();
        stated(class).or_else(|| match class {
            Class::CacheRead | Class::CacheWrite | Class::AudioInput => stated(Class::Input),
            // Twice the short write is OpenAI's ratio, and above Anthropic's.
            Class::CacheWriteLong => stated(Class::CacheWrite)
                .map(|short| short.times(2))
                .or_else(|| stated(Class::Input)),
            Class::AudioCacheRead => {
                stated(Class::AudioInput).or_else(|| self.rate(Class::CacheRead))
            }
            _ => None,
        })
    }

    /// The rate of plain input or plain output, whichever `class` is a kind of.
    pub(super) fn plain(&self, class: Class) -> Usd {
        let plain = if OUTPUTS.contains(&class) { Class::Output } else { Class::Input };
        self.rate(plain).unwrap_or_default()
    }

    pub(super) fn dearest(&self) -> Usd {
        let rates = INPUTS.iter().chain(&OUTPUTS);
        let rates = rates.filter_map(|class| self.rate(*class));
        rates.max().unwrap_or_default()
    }
}

/// A class as a person would say it.
pub fn class_name(class: Class) -> &'static str {
    match class {
        Class::Input => "input",
        Class::CacheRead => "cache read",
        Class::CacheWrite => "cache write",
        Class::CacheWriteLong => "long cache write",
        Class::AudioInput => "audio input",
        Class::AudioCacheRead => "audio cache read",
        Class::Output => "output",
        Class::AudioOutput => "audio output",
        Class::ImageOutput => "image output",
        Class::WebSearch => "web search",
        Class::FileSearch => "file search",
        Class::Unknown => "unknown",
    }
}
