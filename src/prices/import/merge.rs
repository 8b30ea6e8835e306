//! Making one sheet of two that describe the same model.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::money::Usd;
use crate::prices::sheet::FEES;
use crate::prices::{Card, Period, Sheet};
use crate::providers::{Class, Tier};

/// How far the second sheet is believed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trust {
    /// It supplies only what the first lacks.
    Gaps,
    /// Where the two disagree its rate wins if dearer, unless it is one that the first has dated.
    Dearer,
}

/// Whether the standard input and output rates that both state are the same.
fn agree(a: &Period, b: &Period) -> bool {
    let stated = |period: &Period, class| period.base()?.usd.get(&class).copied();
    [Class::Input, Class::AudioInput, Class::Output]
        .into_iter()
        .filter_map(|class| stated(a, class).zip(stated(b, class)))
        .all(|(a, b)| a == b)
}

pub(super) fn merged(first: &Sheet, second: &Sheet, trust: Trust, now: Timestamp) -> Sheet {
    let mut periods = first.periods.to_vec();
    if let Some(other) = second.at(now) {
        let disputed = trust == Trust::Dearer && !periods.iter().any(|own| agree(own, other));
        let current = periods.iter().rposition(|p| p.holds_since(now)).unwrap_or(0);
        for (index, own) in periods.iter_mut().enumerate() {
            let same_price = agree(own, other) || (disputed && index >= current);
            own.cards = cards(own, other, same_price, trust);
        }
    }
    Sheet {
        shape: first.shape,
        window: first.window.max(second.window),
        max_output: first.max_output.max(second.max_output),
        regional_percent: first.regional_percent.max(second.regional_percent),
        always_searches: false,
        periods: periods.into(),
    }
}

/// Brings `known` up to date from a catalogue that has no dates.
///
/// A price that `known` already has under some date is no news, and announced changes stand.
pub(super) fn refreshed(known: &Sheet, undated: &Sheet, now: Timestamp) -> Sheet {
    let is_listed = |own: &Period| undated.periods.iter().any(|other| agree(own, other));
    if known.periods.iter().any(is_listed) {
        return merged(known, undated, Trust::Dearer, now);
    }
    let mut sheet = merged(undated, known, Trust::Gaps, now);
    let announced = known.periods.iter().filter(|period| period.from > Some(now));
    sheet.periods = sheet.periods.iter().chain(announced).cloned().collect();
    sheet
}

/// With `same_price`, `other` describes the same rates. Without, only its ratios carry over.
fn cards(own: &Period, other: &Period, same_price: bool, trust: Trust) -> Box<[Card]> {
    let lengths = |period: &Period| period.cards.iter().map(|c| c.above).collect::<BTreeSet<_>>();
    let mut steps = lengths(own);
    if same_price && steps.len() == 1 {
        steps = lengths(other);
    }
    let tiers: BTreeSet<_> = own.cards.iter().chain(&other.cards).map(|c| c.tier).collect();
    let mut cards = Vec::new();
    for above in steps {
        // One catalogue writes 199,999 where the other writes 200,000.
        let prompt = if above == 0 { 0 } else { above.saturating_add(2) };
        let both = |tier| {
            let (stated, theirs) = (own.card(tier, prompt)?, other.card(tier, prompt));
            let mut card = Card { above, ..stated.clone() };
            if let Some(theirs) = theirs {
                let raise = same_price && (trust == Trust::Dearer || stated.above < above);
                fill(&mut card, theirs, raise);
            }
            Some(card)
        };
        let Some(standard) = both(Tier::Standard) else {
            continue;
        };
        let in_their_ratio = |tier| {
            let (theirs, base) = (other.card(tier, prompt)?, other.card(Tier::Standard, prompt)?);
            Some(rescaled(&standard, tier, |class, rate| {
                match (theirs.usd.get(&class), base.usd.get(&class)) {
                    (Some(theirs), Some(base)) => rate.in_proportion(*theirs, *base),
                    _ => rate.in_proportion(theirs.plain(class), base.plain(class)),
                }
            }))
        };
        for mut card in tiers.iter().filter_map(|t| both(*t).or_else(|| in_their_ratio(*t))) {
            inherit(&mut card, &standard);
            cards.push(card);
        }
    }
    tidy(cards)
}

fn fill(card: &mut Card, theirs: &Card, raise: bool) {
    // Fees are not raised: LiteLLM gives some models that of a dearer search tool than they use.
    for (class, rate) in card.usd.iter_mut().filter(|(class, _)| raise && !FEES.contains(class)) {
        *rate = theirs.usd.get(class).map_or(*rate, |theirs| *theirs.max(rate));
    }
    let scaled = rescaled(theirs, card.tier, |class, rate| {
        rate.in_proportion(card.plain(class), theirs.plain(class))
    });
    for (class, rate) in scaled.usd {
        // With no rate of its own a cache read is billed as input, which is dearer.
        if !matches!(class, Class::CacheRead | Class::AudioCacheRead) {
            card.usd.entry(class).or_insert(rate);
        }
    }
}

/// Gives `card` the classes that only `parent` has, dearer by as much as `card` is.
pub(super) fn inherit(card: &mut Card, parent: &Card) {
    let scaled = rescaled(parent, card.tier, |class, rate| {
        rate.max(rate.in_proportion(card.plain(class), parent.plain(class)))
    });
    for (class, rate) in scaled.usd {
        card.usd.entry(class).or_insert(rate);
    }
}

/// `card` as another tier, with each token rate passed through `scale`.
pub(super) fn rescaled(card: &Card, tier: Tier, scale: impl Fn(Class, Usd) -> Usd) -> Card {
    let mut card = Card { tier, ..card.clone() };
    for (class, rate) in card.usd.iter_mut().filter(|(class, _)| !FEES.contains(class)) {
        *rate = scale(*class, *rate);
    }
    card
}

/// Orders the cards, and drops long-prompt rates that change nothing.
pub(super) fn tidy(mut cards: Vec<Card>) -> Box<[Card]> {
    cards.sort_by_key(|card| (card.tier, card.above));
    cards.dedup_by(|a, b| a.tier == b.tier && a.usd == b.usd);
    cards.into()
}
