//! From the most that a request can use to the most that it can cost.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::sheet::MILLION;
use super::{Card, Model, Period, Prices, Terms, class_name, tier_name};
use crate::money::Usd;
use crate::providers::{Attempt, Bound, CacheWrite, Class, Region, Shape, Tier};

/// The worst case of one request.
#[derive(Clone, Debug)]
pub struct Quote {
    terms: Terms,
    /// One for each attempt.
    parts: Vec<Part>,
    candidates: u64,
}

/// One line of a worst case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub what: String,
    pub tokens: u64,
    pub per_mtok: Usd,
    pub usd: Usd,
}

/// Why a request has no worst case. It names a model only as the table or the policy does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what}; {remedy}")]
pub struct Unpriced {
    pub what: String,
    pub remedy: String,
}

#[derive(Clone, Debug)]
struct Part {
    input: Rate,
    input_tokens: u64,
    output: Rate,
    output_cap: u64,
    search_fee: Usd,
    regional: bool,
}

/// The dearest rate within a request's reach, and where it was found.
#[derive(Clone, Copy, Debug)]
struct Rate {
    per_mtok: Usd,
    class: Class,
    tier: Tier,
    above: u64,
}

impl Quote {
    pub fn total(&self) -> Usd {
        self.total_at(u64::MAX)
    }

    /// The largest cap among the attempts, a missing one being the model's maximum.
    pub fn output_cap(&self) -> u64 {
        let caps = self.parts.iter().map(|part| part.output_cap);
        caps.max().unwrap_or(0)
    }

    /// The total once no attempt's cap is above `cap`.
    pub fn total_at(&self, cap: u64) -> Usd {
        let millionfold = self.parts.iter().map(|part| {
            let output = part.output.per_mtok.times(part.output_cap.min(cap));
            let input = part.input.per_mtok.times(part.input_tokens);
            input + output.times(self.candidates) + part.search_fee.times(MILLION)
        });
        // Rounded once, as a charge is, so that rounding cannot lift a charge over its quote.
        millionfold.sum::<Usd>().per_million(1)
    }

    /// The largest cap, up to `output_cap`, whose total is at most `within`.
    pub fn largest_cap(&self, within: Usd) -> Option<u64> {
        let fits = |cap| self.total_at(cap) <= within;
        let (mut low, mut high) = (0, self.output_cap());
        while low < high {
            let middle = low + (high - low).div_ceil(2);
            if fits(middle) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        fits(low).then_some(low)
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }
}

impl Prices {
    /// The worst case of a call made at any time in `from..=until`, leaving out `bound.unbounded`.
    pub fn quote(
        &self,
        bound: &Bound,
        from: Timestamp,
        until: Timestamp,
    ) -> Result<Quote, Unpriced> {
        let mut terms = Terms {
            model: "".into(),
            tier: None,
            region: bound.region,
            long_cache: bound.cache_write == CacheWrite::Long,
            audio_input: bound.audio_input,
            audio_output: bound.audio_output,
            fallbacks: Vec::new(),
        };
        let mut parts = Vec::with_capacity(bound.attempts.len());
        for (index, attempt) in bound.attempts.iter().enumerate() {
            let model;
            if index == 0 {
                model = self.require(&attempt.model, "the request's model")?;
                (terms.model, terms.tier) = (model.id.clone(), attempt.tier);
            } else {
                let what = format!("the model at `fallbacks[{}]`", index - 1);
                model = self.require(&attempt.model, &what)?;
                terms.fallbacks.push((model.id.clone(), attempt.tier));
            }
            parts.push(part(model, attempt, bound, model.sheet.during(from, until))?);
        }
        Ok(Quote { terms, parts, candidates: bound.candidates })
    }

    /// The same worst case, line by line.
    pub fn explain(
        &self,
        bound: &Bound,
        from: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<Line>, Unpriced> {
        let quote = self.quote(bound, from, until)?;
        let models = quote.terms.attempts().map(|(model, _)| model);
        let mut lines = Vec::new();
        for ((part, model), attempt) in quote.parts.iter().zip(models).zip(&bound.attempts) {
            let filler = bound.fills_window.as_deref();
            let why = filler.map(|at| format!("whole window for {at}"));
            lines.push(part.line(model, part.input, part.input_tokens, why));
            if part.output_cap > 0 {
                let uncapped = attempt.output_cap.is_none().then(|| "no cap set".into());
                let many =
                    (bound.candidates > 1).then(|| format!("{} candidates", bound.candidates));
                let tokens = part.output_cap.saturating_mul(bound.candidates);
                lines.push(part.line(model, part.output, tokens, uncapped.into_iter().chain(many)));
            }
            lines.extend((!part.search_fee.is_zero()).then(|| Line {
                what: format!("{model} web search"),
                tokens: 0,
                per_mtok: Usd::ZERO,
                usd: part.search_fee,
            }));
        }
        Ok(lines)
    }
}

impl Part {
    fn line(
        &self,
        model: &str,
        rate: Rate,
        tokens: u64,
        why: impl IntoIterator<Item = String>,
    ) -> Line {
        let mut notes: Vec<_> = why.into_iter().collect();
        notes.extend(
            (rate.tier != Tier::Standard).then(|| format!("{} tier", tier_name(rate.tier))),
        );
        notes.extend((rate.above > 0).then(|| format!("prompt over {}", rate.above)));
        notes.extend(self.regional.then(|| "regional".into()));
        let mut what = format!("{model} {}", class_name(rate.class));
        if !notes.is_empty() {
            what += &format!(" ({})", notes.join(", "));
        }
        Line { what, tokens, per_mtok: rate.per_mtok, usd: rate.per_mtok.per_million(tokens) }
    }
}

fn part<'s>(
    model: &Model,
    attempt: &Attempt,
    bound: &Bound,
    periods: impl Iterator<Item = &'s Period> + Clone,
) -> Result<Part, Unpriced> {
    let sheet = model.sheet();
    let cards = periods.flat_map(|period| &period.cards);
    check_offered(model, attempt, bound, cards.clone())?;

    let room = sheet.window.map(|w| w.saturating_mul(bound.windows.max(1)));
    let input_tokens = if bound.fills_window.is_some() {
        room
    } else {
        Some(bound.input_tokens.min(room.unwrap_or(u64::MAX)))
    };
    // A provider may serve a lower tier than was asked for, or the standard one for `flex`.
    let top = attempt.tier.map(|tier| tier.max(Tier::Standard));
    let cards = cards.filter(|card| {
        top.is_none_or(|top| card.tier <= top) && card.reached_by(input_tokens.unwrap_or(u64::MAX))
    });
    let search_fee = dearest(cards.clone(), [(Class::WebSearch, sheet.always_searches)]).per_mtok;
    let inputs = [
        (Class::Input, true),
        (Class::CacheRead, true),
        (Class::CacheWrite, bound.cache_write >= CacheWrite::Short),
        (Class::CacheWriteLong, bound.cache_write >= CacheWrite::Long),
        (Class::AudioInput, bound.audio_input),
        (Class::AudioCacheRead, bound.audio_input),
    ];
    let outputs = [
        (Class::Output, true),
        (Class::AudioOutput, bound.audio_output),
        // A model that can draw does so unasked.
        (Class::ImageOutput, true),
    ];
    let (mut input, mut output) = (dearest(cards.clone(), inputs), dearest(cards, outputs));
    let regional = bound.region != Some(Region::Global) && sheet.regional_percent > 0;
    if regional {
        input.per_mtok = sheet.regional(input.per_mtok);
        output.per_mtok = sheet.regional(output.per_mtok);
    }

    // What is free needs no limit.
    let free = |rate: Rate| rate.per_mtok.is_zero().then_some(0);
    let output_cap = match sheet.shape {
        Shape::Embeddings => Some(0),
        _ => attempt.output_cap.or(sheet.max_output).or(sheet.window),
    };
    Ok(Part {
        input,
        input_tokens: input_tokens.or(free(input)).ok_or_else(|| no_window(model, bound))?,
        output,
        output_cap: output_cap.or(free(output)).ok_or_else(|| no_maximum(model))?,
        search_fee,
        regional,
    })
}

/// Of equal rates, the plainest class and tier are the ones named.
fn dearest<'s, const N: usize>(
    cards: impl Iterator<Item = &'s Card>,
    classes: [(Class, bool); N],
) -> Rate {
    let mut dearest =
        Rate { per_mtok: Usd::ZERO, class: classes[0].0, tier: Tier::Standard, above: 0 };
    for card in cards {
        for (class, _) in classes.into_iter().filter(|(_, reached)| *reached) {
            if let Some(per_mtok) = card.rate(class).filter(|rate| *rate > dearest.per_mtok) {
                dearest = Rate { per_mtok, class, tier: card.tier, above: card.above };
            }
        }
    }
    dearest
}

/// Refuses a tier or a kind of output that the model has no price for.
fn check_offered<'s>(
    model: &Model,
    attempt: &Attempt,
    bound: &Bound,
    cards: impl Iterator<Item = &'s Card> + Clone,
) -> Result<(), Unpriced> {
    let lacks = |what: &str, instead: &str| Unpriced {
        what: format!("`{}` has no price for {what}", model.id),
        remedy: format!("{instead}, or run `paveo price update`"),
    };
    if let Some(tier) = attempt.tier
        && !cards.clone().any(|card| card.tier == tier)
    {
        let tier = format!("the {} tier", tier_name(tier));
        return Err(lacks(&tier, "ask for the standard tier"));
    }
    let outputs =
        [(Class::AudioOutput, bound.audio_output), (Class::ImageOutput, bound.image_output)];
    for (class, asked) in outputs {
        if asked && !cards.clone().any(|card| card.rate(class).is_some()) {
            return Err(lacks(class_name(class), "ask for text only"));
        }
    }
    Ok(())
}

fn no_window(model: &Model, bound: &Bound) -> Unpriced {
    let at = bound.fills_window.as_deref().unwrap_or_default();
    Unpriced {
        what: format!("only the input window bounds `{at}`, and that of `{}` is unknown", model.id),
        remedy: "declare the model under `prices` in the policy, with `max_input_tokens`".into(),
    }
}

fn no_maximum(model: &Model) -> Unpriced {
    Unpriced {
        what: format!(
            "the request sets no output cap, and the maximum of `{}` is unknown",
            model.id
        ),
        remedy:
            "set a cap, or declare the model under `prices` in the policy, with `max_output_tokens`"
                .into(),
    }
}
