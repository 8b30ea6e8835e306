//! LiteLLM's catalogue: limits, regional surcharges, and more classes and tiers, but no dates.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::vendors::VENDORS;
use super::{Entry, amount, merge};
use crate::money::Usd;
use crate::prices::{Card, Period, Sheet};
use crate::providers::{Class, Shape, Tier};

pub(super) type Fields<'a> = BTreeMap<String, &'a RawValue>;

const TIERS: [(&str, Tier); 3] =
    [("_flex", Tier::Flex), ("_priority", Tier::Priority), ("_ultrafast", Tier::Ultrafast)];

/// Keys that bill in units that are not counted, or by rules that a sheet cannot hold.
const UNCOUNTED: [&str; 6] = [
    "input_cost_per_request",
    "input_cost_per_second",
    "output_cost_per_second",
    "output_cost_per_video_token",
    "code_interpreter_cost_per_session",
    "tiered_pricing",
];

/// Every model whose whole bill the table can express.
pub(super) fn entries(catalogue: &Fields, today: Date) -> Vec<Entry> {
    let entry = |(key, raw): (&String, &&RawValue)| {
        entry(key, &serde_json::from_str(raw.get()).ok()?, today)
    };
    catalogue.iter().filter_map(entry).collect()
}

fn field<T: DeserializeOwned>(fields: &Fields, key: &str) -> Option<T> {
    serde_json::from_str(fields.get(key)?.get()).ok()
}

fn object<'a>(fields: &Fields<'a>, key: &str) -> Fields<'a> {
    let inner = fields.get(key).map(|raw| serde_json::from_str(raw.get()));
    inner.and_then(Result::ok).unwrap_or_default()
}

fn entry(key: &str, fields: &Fields, today: Date) -> Option<Entry> {
    let provider: String = field(fields, "litellm_provider")?;
    let vendor = VENDORS.iter().find(|vendor| vendor.litellm == provider)?;
    let name = key.strip_prefix(&format!("{provider}/")).unwrap_or(key);
    let shape = match field::<String>(fields, "mode")?.as_str() {
        "chat" | "responses" => vendor.shape(false),
        "embedding" => vendor.shape(true),
        "image_generation" if fields.contains_key("output_cost_per_image_token") => {
            vendor.shape(false)
        }
        _ => return None,
    };
    let billed = |key: &&str| fields.get(*key).is_some_and(|raw| amount(raw, 6) != Some(Usd::ZERO));
    if UNCOUNTED.iter().any(billed) {
        return None;
    }
    let extras = object(fields, "provider_specific_entry");
    let limit = |key| field(fields, key).filter(|limit| *limit > 0);
    let sheet = Sheet {
        shape,
        window: limit("max_input_tokens"),
        max_output: limit("max_output_tokens").filter(|_| shape != Shape::Embeddings),
        regional_percent: regional_percent(fields, &extras),
        always_searches: false,
        periods: [Period::always(cards(fields, &extras, shape)?)].into(),
    };
    let mut entry = Entry::new(vendor, vec![vendor.id(name)?], sheet)?;
    entry.retired = field(fields, "deprecation_date").is_some_and(|date: Date| date < today);
    Some(entry)
}

/// A multiplier such as `1.1`, in hundredths.
fn hundredths(raw: &RawValue) -> Option<u64> {
    let hundredths = super::decimal(raw, 2)?.ceil();
    hundredths.try_into().ok()
}

fn regional_percent(fields: &Fields, extras: &Fields) -> u64 {
    let regional = fields.iter().filter(|(key, _)| key.starts_with("regional_processing_uplift"));
    let multipliers = regional.map(|(_, raw)| raw).chain(extras.get("us"));
    let dearest = multipliers.filter_map(|raw| hundredths(raw)).max();
    dearest.map_or(0, |percent| percent.saturating_sub(100))
}

/// Reads a key such as `input_cost_per_token_above_272k_tokens_priority`.
fn place(key: &str) -> Option<(Tier, u64, Class)> {
    let mut tiers = TIERS.iter();
    let tiered = tiers.find_map(|(suffix, tier)| Some((key.strip_suffix(suffix)?, *tier)));
    let (key, tier) = tiered.unwrap_or((key, Tier::Standard));
    let (key, above) = match key.strip_suffix("k_tokens") {
        Some(rest) => {
            let (key, thousands) = rest.rsplit_once("_above_")?;
            (key, thousands.parse::<u64>().ok()?.checked_mul(1000)?)
        }
        None => (key, 0),
    };
    let class = match key {
        "input_cost_per_token" => Class::Input,
        "cache_read_input_token_cost" => Class::CacheRead,
        "cache_creation_input_token_cost" => Class::CacheWrite,
        "cache_creation_input_token_cost_above_1hr"
        | "cache_creation_input_token_cost_above_12hr" => Class::CacheWriteLong,
        "input_cost_per_audio_token" => Class::AudioInput,
        "cache_read_input_audio_token_cost" => Class::AudioCacheRead,
        "output_cost_per_token" | "output_cost_per_reasoning_token" => Class::Output,
        "output_cost_per_audio_token" => Class::AudioOutput,
        "output_cost_per_image_token" => Class::ImageOutput,
        _ => return None,
    };
    Some((tier, above, class))
}

fn cards(fields: &Fields, extras: &Fields, shape: Shape) -> Option<Box<[Card]>> {
    let mut grid: BTreeMap<(Tier, u64), BTreeMap<Class, Usd>> = BTreeMap::new();
    for (key, raw) in fields.iter().filter(|(_, raw)| raw.get() != "null") {
        let Some((tier, above, class)) = place(key) else {
            continue;
        };
        let rate = amount(raw, 6)?;
        if !rate.is_zero() && (shape != Shape::Embeddings || class == Class::Input) {
            let stated = grid.entry((tier, above)).or_default().entry(class).or_default();
            *stated = rate.max(*stated);
        }
    }
    let mut base = Card { tier: Tier::Standard, above: 0, usd: grid.remove(&(Tier::Standard, 0))? };
    let fees = object(fields, "search_context_cost_per_query");
    let fee = fees.values().filter_map(|raw| amount(raw, 0)).max();
    base.usd.extend(fee.filter(|fee| !fee.is_zero()).map(|fee| (Class::WebSearch, fee)));

    let mut cards = vec![base.clone()];
    for ((tier, above), usd) in grid {
        let mut card = Card { tier, above, usd };
        let shorter = cards.last().filter(|shorter| shorter.tier == tier);
        merge::inherit(&mut card, shorter.unwrap_or(&base));
        cards.push(card);
    }
    if let Some(fast) = extras.get("fast").and_then(|raw| hundredths(raw))
        && cards.iter().all(|card| card.tier != Tier::Priority)
    {
        let standard = cards.iter().filter(|card| card.tier == Tier::Standard);
        let fast = standard
            .map(|card| merge::rescaled(card, Tier::Priority, |_, rate| rate.scaled(fast, 100)));
        cards.extend(fast.collect::<Vec<_>>());
    }
    Some(merge::tidy(cards))
}
