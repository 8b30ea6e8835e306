//! Pydantic's genai-prices catalogue: rates, tiers and the dates on which they change.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::vendors::{VENDORS, Vendor};
use super::{Entry, amount, merge};
use crate::money::Usd;
use crate::prices::sheet::FEES;
use crate::prices::{Card, Period, Sheet};
use crate::providers::{Class, Shape, Tier};

/// Far more dates, variants or long-prompt tiers than any model has. Their product is the work.
const MOST: usize = 64;

type Fields<'a> = BTreeMap<String, &'a RawValue>;
/// For each class, its rate above each prompt length.
type Rates = BTreeMap<Class, BTreeMap<u64, Usd>>;

#[derive(Deserialize)]
pub(super) struct Provider<'a> {
    id: String,
    #[serde(borrow)]
    models: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Listed<'a> {
    id: String,
    #[serde(rename = "match", default)]
    rule: Value,
    context_window: Option<u64>,
    #[serde(borrow)]
    prices: &'a RawValue,
    #[serde(borrow)]
    price_variants: Option<Vec<Conditional<'a>>>,
}

#[derive(Deserialize)]
struct Conditional<'a> {
    #[serde(default)]
    when: BTreeMap<String, String>,
    constraint: Option<Constraint>,
    #[serde(borrow)]
    prices: Fields<'a>,
}

#[derive(Default, Deserialize)]
struct Constraint {
    start_date: Option<Date>,
    start_time: Option<String>,
    end_time: Option<String>,
}

#[derive(Deserialize)]
struct Tiered<'a> {
    #[serde(borrow)]
    base: &'a RawValue,
    tiers: Vec<Step<'a>>,
}

#[derive(Deserialize)]
struct Step<'a> {
    start: u64,
    #[serde(borrow)]
    price: &'a RawValue,
}

/// Rates, and when they apply.
struct Dated {
    tier: Tier,
    from: Option<Timestamp>,
    hours: Option<(Time, Time)>,
    rates: Rates,
}

/// Every model whose whole bill the table can express.
pub(super) fn entries(providers: &[Provider]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for provider in providers {
        if let Some(vendor) = VENDORS.iter().find(|vendor| vendor.genai == provider.id) {
            entries.extend(provider.models.iter().filter_map(|raw| entry(vendor, raw)));
        }
    }
    entries
}

fn entry(vendor: &'static Vendor, raw: &RawValue) -> Option<Entry> {
    let listed: Listed = serde_json::from_str(raw.get()).ok()?;
    let shape = vendor.shape(listed.id.contains("embed"));
    let standard = match serde_json::from_str(listed.prices.get()) {
        Ok(prices) => vec![Conditional { when: BTreeMap::new(), constraint: None, prices }],
        Err(_) => serde_json::from_str(listed.prices.get()).ok()?,
    };
    let draws = listed.id.contains("gpt-image");
    let read = |price: &Conditional, tier| dated(price, tier, rates(&price.prices, shape, draws)?);
    let standard = standard.iter().map(|price| read(price, Tier::Standard));
    let variants = listed.price_variants.iter().flatten();
    let variants = variants.filter_map(|variant| Some(read(variant, tier(&variant.when)?)));
    let standard: Vec<_> = standard.collect::<Option<_>>()?;
    let variants: Vec<_> = variants.collect::<Option<_>>()?;
    if standard.len() + variants.len() > MOST {
        return None;
    }
    let sheet = Sheet {
        shape,
        window: listed.context_window,
        max_output: None,
        regional_percent: 0,
        always_searches: false,
        periods: periods(&standard, &variants)?,
    };
    let ids = names(&listed).into_iter().filter_map(|name| vendor.id(name));
    Entry::new(vendor, ids.collect::<Vec<CompactString>>(), sheet)
}

/// The exact names in a match rule. Its prefixes and patterns could price a new model as an old one.
fn names<'l>(listed: &'l Listed) -> Vec<&'l str> {
    let id = listed.id.as_str();
    let mut names = Vec::new();
    let mut rules = vec![&listed.rule];
    while let Some(rule) = rules.pop() {
        for (kind, operand) in rule.as_object().into_iter().flatten() {
            match (kind.as_str(), operand) {
                ("or" | "and", Value::Array(inner)) => rules.extend(inner),
                ("equals", Value::String(name)) => names.push(name.as_str()),
                (_, Value::String(part)) if part == id => names.push(id),
                (_, Value::String(part)) if id.strip_suffix("-latest") == Some(part) => {
                    names.extend([id, part]);
                }
                _ => {}
            }
        }
    }
    if listed.rule.is_null() {
        names.push(id);
    }
    names
}

/// Batch rates are left out: no request that paveo admits is billed at them.
fn tier(when: &BTreeMap<String, String>) -> Option<Tier> {
    let (key, value) = when.first_key_value().filter(|_| when.len() == 1)?;
    match (key.as_str(), value.as_str()) {
        ("service_tier", "flex") => Some(Tier::Flex),
        ("service_tier" | "speed", "priority" | "fast") => Some(Tier::Priority),
        ("service_tier" | "speed", "ultrafast") => Some(Tier::Ultrafast),
        _ => None,
    }
}

fn dated(price: &Conditional, tier: Tier, rates: Rates) -> Option<Dated> {
    let always = Constraint::default();
    let constraint = price.constraint.as_ref().unwrap_or(&always);
    let from = match constraint.start_date {
        Some(date) => Some(Offset::UTC.to_timestamp(date.into()).ok()?),
        None => None,
    };
    let hours = match (&constraint.start_time, &constraint.end_time) {
        (Some(start), Some(end)) => Some((utc_time(start)?, utc_time(end)?)),
        // A constraint of a kind that is not known here.
        _ if price.constraint.is_some() && from.is_none() => return None,
        _ => None,
    };
    Some(Dated { tier, from, hours, rates })
}

fn utc_time(text: &str) -> Option<Time> {
    match format!("2000-01-01T{text}").parse() {
        Ok(moment) => Some(Offset::UTC.to_datetime(moment).time()),
        Err(_) => text.parse().ok(),
    }
}

/// `None` if anything is billed in a unit that is not counted.
///
/// The models behind OpenAI's image tool, marked by `draws`, have all input billed as the dearer
/// of text and image, since usage counts the two together.
fn rates(fields: &Fields, shape: Shape, draws: bool) -> Option<Rates> {
    let mut rates = Rates::new();
    for (key, raw) in fields.iter().filter(|(_, raw)| raw.get() != "null") {
        let class = match key.as_str() {
            "input_mtok" => Class::Input,
            // An embeddings request is text alone, and has no output.
            _ if shape == Shape::Embeddings => continue,
            "input_image_mtok" if draws => Class::Input,
            "cache_image_read_mtok" if draws => Class::CacheRead,
            "cache_read_mtok" => Class::CacheRead,
            "cache_write_mtok" => Class::CacheWrite,
            "cache_write_1h_mtok" | "cache_write_12h_mtok" => Class::CacheWriteLong,
            "input_audio_mtok" => Class::AudioInput,
            "cache_audio_read_mtok" => Class::AudioCacheRead,
            "output_mtok" => Class::Output,
            "output_audio_mtok" => Class::AudioOutput,
            "output_image_mtok" => Class::ImageOutput,
            "web_searches_kcount" => Class::WebSearch,
            "storage_searches_kcount" => Class::FileSearch,
            _ => return None,
        };
        let power = if FEES.contains(&class) { -3 } else { 0 };
        let steps = match serde_json::from_str::<Tiered>(raw.get()) {
            Ok(tiered) if tiered.tiers.len() <= MOST => {
                let steps = tiered.tiers.iter().map(|step| (step.start, step.price));
                [(0, tiered.base)].into_iter().chain(steps).collect()
            }
            _ => vec![(0, *raw)],
        };
        for (above, price) in steps {
            let price = amount(price, power)?;
            if !price.is_zero() {
                let stated = rates.entry(class).or_default().entry(above).or_default();
                *stated = price.max(*stated);
            }
        }
    }
    if draws && let Some(output) = rates.get(&Class::Output).cloned() {
        rates.entry(Class::ImageOutput).or_insert(output);
    }
    Some(rates)
}

/// In the catalogue the last standard price that applies wins, and the first variant.
fn periods(standard: &[Dated], variants: &[Dated]) -> Option<Box<[Period]>> {
    let dates = standard.iter().chain(variants).map(|price| price.from);
    let mut periods = Vec::new();
    for from in dates.chain([None]).collect::<BTreeSet<_>>() {
        let begun = |price: &&Dated| price.from <= from;
        let all_day = standard.iter().rposition(|p| begun(&p) && p.hours.is_none());
        let (first, later) = standard.get(all_day.unwrap_or(0)..)?.split_first()?;
        let peaks = later.iter().filter(begun).map(|price| (price, price.hours));
        for (price, hours) in [(first, None)].into_iter().chain(peaks) {
            let variants = variants.iter().filter(begun);
            let cards = cards(
                &price.rates,
                variants.filter(|v| v.hours.is_none() || v.tier > Tier::Standard),
            );
            periods.push(Period { from, hours, cards });
        }
    }
    Some(periods.into())
}

fn cards<'d>(standard: &Rates, variants: impl Iterator<Item = &'d Dated>) -> Box<[Card]> {
    let mut tiers: BTreeMap<Tier, Rates> = [(Tier::Standard, standard.clone())].into();
    for variant in variants {
        let rates = tiers.entry(variant.tier).or_default();
        for (class, steps) in &variant.rates {
            rates.entry(*class).or_insert_with(|| steps.clone());
        }
    }
    let card = |tier, rates: &Rates, above| {
        let rate = |steps: &BTreeMap<u64, Usd>| Some(*steps.range(..=above).next_back()?.1);
        let usd = rates.iter().filter_map(|(class, steps)| Some((*class, rate(steps)?)));
        Card { tier, above, usd: usd.collect() }
    };
    let mut cards = Vec::new();
    for (tier, rates) in &tiers {
        let steps = rates.values().chain(standard.values()).flat_map(BTreeMap::keys);
        for &above in steps.chain(&[0]).collect::<BTreeSet<_>>() {
            let mut own = card(*tier, rates, above);
            merge::inherit(&mut own, &card(Tier::Standard, standard, above));
            cards.push(own);
        }
    }
    merge::tidy(cards)
}
