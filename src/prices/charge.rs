//! From what a call used to what it cost.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::sheet::{FEES, INPUTS, MILLION};
use super::table::stem;
use super::{Card, Model, Period, Prices, Terms};
use crate::money::Usd;
use crate::providers::{Class, Pass, Region, Shape, Tier, Usage};

/// Prices OpenAI's image tool when the response names no model for it: the dearest that it runs.
const IMAGE_TOOL: &str = "gpt-image-1";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Charge {
    pub cost: Usd,
    pub by_class: BTreeMap<Class, u64>,
    /// A class, a tier or a pass's model had no price, and was charged at the dearest there was.
    pub unknown: bool,
}

impl Prices {
    /// The cost of a call made at `at`, or `None` if its model is no longer priced.
    pub fn charge(&self, terms: &Terms, usage: &Usage, at: Timestamp) -> Option<Charge> {
        let requested = self.model(terms.model())?;
        let attempt_of = |pass: &Pass| {
            let name = stem(pass.model.as_deref().unwrap_or(terms.model()));
            terms.attempts().find(|(id, _)| stem(id) == name)
        };
        let answered = usage.passes.iter().rev().find_map(attempt_of);
        let regional = usage.region.or(terms.region) == Some(Region::Regional);

        let mut charge = Charge::default();
        let mut millionfold = Usd::ZERO;
        for pass in &usage.passes {
            let priced = self.ran_on(pass, requested, at);
            let model = priced.unwrap_or(requested);
            // The response's tier is that of the model that answered.
            let attempt = attempt_of(pass);
            let asked = attempt.and_then(|(_, tier)| tier);
            let served = attempt.is_some() && attempt == answered && model.id() != IMAGE_TOOL;
            let tier = if served { usage.tier.or(asked) } else { asked.or(usage.tier) };
            let tier = tier.unwrap_or(Tier::Standard);
            let card = card_for(model, tier, pass, at)?;
            charge.unknown |= served && card.tier < tier;

            let unreported =
                model.sheet.always_searches && !pass.counts.contains_key(&Class::WebSearch);
            let counts = pass.counts.iter().chain(unreported.then_some((&Class::WebSearch, &1)));
            for (&class, &count) in counts.filter(|(_, count)| **count > 0) {
                let rate = priced.and_then(|_| rate_for(class, card, model, terms, pass));
                charge.unknown |= rate.is_none();
                let rate = match rate {
                    Some(fee) if FEES.contains(&class) => fee.times(MILLION),
                    _ if regional => model.sheet.regional(rate.unwrap_or_else(|| card.dearest())),
                    _ => rate.unwrap_or_else(|| card.dearest()),
                };
                millionfold += rate.times(count);
                let total = charge.by_class.entry(class).or_default();
                *total = total.saturating_add(count);
            }
        }
        charge.cost = millionfold.per_million(1);
        Some(charge)
    }

    /// The model of one pass, if it is priced.
    fn ran_on<'p>(&'p self, pass: &Pass, requested: &'p Model, at: Timestamp) -> Option<&'p Model> {
        let cannot_draw = || {
            let base = requested.sheet.at(at).and_then(Period::base);
            requested.native_shape() == Shape::Openai
                && base.is_some_and(|card| card.rate(Class::ImageOutput).is_none())
        };
        match &pass.model {
            Some(name) => self.model(name),
            None if pass.counts.contains_key(&Class::ImageOutput) && cannot_draw() => {
                self.model(IMAGE_TOOL)
            }
            None => Some(requested),
        }
    }
}

/// The card of `tier`, or failing that of the next one down, but never below the standard one.
fn card_for<'m>(model: &'m Model, tier: Tier, pass: &Pass, at: Timestamp) -> Option<&'m Card> {
    let counts = INPUTS.iter().filter_map(|class| pass.counts.get(class));
    let prompt = counts.fold(0, |sum: u64, count| sum.saturating_add(*count));
    let period = model.sheet.at(at)?;
    [tier, tier.min(Tier::Priority), Tier::Standard]
        .into_iter()
        .find_map(|tier| period.card(tier, prompt))
}

/// Where a request reached a dearer class and its usage shows none, the usage may not tell them apart.
fn rate_for(class: Class, card: &Card, model: &Model, terms: &Terms, pass: &Pass) -> Option<Usd> {
    let lacks = |class| !pass.counts.contains_key(&class);
    let heard_none = lacks(Class::AudioInput) && lacks(Class::AudioCacheRead);
    let dearer = match class {
        // These two itemise every modality and lifetime.
        _ if matches!(model.native_shape(), Shape::Anthropic | Shape::Gemini) => class,
        Class::Input if terms.audio_input && heard_none => Class::AudioInput,
        Class::Output if terms.audio_output && lacks(Class::AudioOutput) => Class::AudioOutput,
        Class::CacheWrite if terms.long_cache && lacks(Class::CacheWriteLong) => {
            Class::CacheWriteLong
        }
        _ => class,
    };
    card.rate(class).max(card.rate(dearer))
}
