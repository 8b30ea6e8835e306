//! Gemini's usage: the prompt contains the cache, while thoughts and tool results stand apart.

use super::BadResponse;
use super::counts::{Counts, carve, pass};
use super::tally::Extras;
use crate::providers::{Class, Tier, Usage};

pub fn read(mut usage: Counts, extras: &Extras) -> Result<Usage, BadResponse> {
    let mut cached = usage.get("cached_content_token_count")?;
    let prompt = usage.get("prompt_token_count")?.max(cached);
    let mut fresh = prompt - cached;
    let mut tool_results = usage.get("tool_use_prompt_token_count")?;
    let answer = usage.any(&["candidates_token_count", "response_token_count"])?;
    let thoughts = usage.get("thoughts_token_count")?;
    let beyond_input = usage.get("total_token_count")?.saturating_sub(prompt + tool_results);
    // Some versions count the thoughts among the candidates, and the total shows when.
    let mut output = if beyond_input == answer && thoughts <= answer {
        answer
    } else {
        beyond_input.max(answer + thoughts)
    };

    let mut of = |list, kind| modality(&mut usage, list, kind);
    let cached_audio = carve(&mut cached, of("cache_tokens_details", "AUDIO")?);
    let fresh_audio = of("prompt_tokens_details", "AUDIO")?.saturating_sub(cached_audio);
    let tool_audio = of("tool_use_prompt_tokens_details", "AUDIO")?;
    let mut made = |kind| {
        Ok::<_, BadResponse>(
            of("candidates_tokens_details", kind)?.max(of("response_tokens_details", kind)?),
        )
    };
    let only = pass([
        (Class::AudioCacheRead, cached_audio),
        (Class::CacheRead, cached),
        (Class::AudioInput, carve(&mut fresh, fresh_audio)),
        (Class::AudioInput, carve(&mut tool_results, tool_audio)),
        (Class::Input, fresh + tool_results),
        (Class::ImageOutput, carve(&mut output, made("IMAGE")?)),
        (Class::AudioOutput, carve(&mut output, made("AUDIO")?)),
        (Class::Output, output),
        (Class::WebSearch, extras.queries.len() as u64),
        (Class::Unknown, usage.unknown()?),
    ]);
    let served = |name| usage.text(name).and_then(tier);
    Ok(Usage {
        passes: vec![only],
        tier: served("service_tier").max(served("traffic_type")),
        region: None,
    })
}

/// The tokens of one modality in a list of details.
fn modality(usage: &mut Counts, list: &'static str, kind: &str) -> Result<u64, BadResponse> {
    usage
        .list(list)?
        .into_iter()
        .filter(|entry| entry.text("modality").is_some_and(|m| m.eq_ignore_ascii_case(kind)))
        .map(|mut entry| entry.get("token_count"))
        .sum()
}

fn tier(name: &str) -> Option<Tier> {
    match name.to_ascii_lowercase().trim_start_matches("service_tier_") {
        "flex" | "on_demand_flex" => Some(Tier::Flex),
        "standard" | "on_demand" => Some(Tier::Standard),
        "priority" | "on_demand_priority" => Some(Tier::Priority),
        _ => None,
    }
}
