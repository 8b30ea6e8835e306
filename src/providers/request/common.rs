//! Rules that more than one shape uses.

use super::bare_name;
use super::image::Pixels;
use super::rule::Effect::{AudioInput, AudioOutput, Image, ImageOutput, Window};
use super::rule::Rule::{Data, Free, Many, Read, Refused, With};
use super::rule::{Effect, Fields, Rule, fields, object};
use super::walk::{At, Step, Walk, text};
use crate::providers::{CacheWrite, Json, Tier};

/// The keyword arguments that Anthropic's and OpenAI's SDKs take beside a body.
pub static SDK_ARGUMENTS: Fields = fields! {
    timeout: Free,
    extra_body: MERGED_LATER,
    extra_query: MERGED_LATER,
    extra_headers: HEADERS,
};
pub static MERGED_LATER: Rule = Refused("the SDK merges it into the request after the check");
pub static HEADERS: Rule = Refused("a header can change how a call is billed");

/// Content or history that the provider holds.
pub static STORED: Rule = With(&[Window], &Data);
pub static AUDIO: Rule = With(&[Window, AudioInput], &Free);
pub static IMAGE_REFERENCE: Rule = With(&[Image], &Free);

pub static IMAGE_BASE64: Rule = Read(|walk, value, at| {
    walk.image(Pixels::of_base64(text(value, at)?));
    Ok(())
});

pub static IMAGE_URL: Rule = Read(|walk, value, at| {
    let url = text(value, at)?;
    match url.strip_prefix("data:image/") {
        Some(rest) => {
            let data = rest.split_once(',').map(|(_, data)| data);
            walk.image(data.and_then(Pixels::of_base64));
        }
        // Some compatible providers take documents, audio and video this way.
        None if url.starts_with("data:") => walk.apply(&[Window, AudioInput], value, at)?,
        None => walk.image(None),
    }
    Ok(())
});

/// Anthropic's, which gateways also take in OpenAI's shapes.
pub static CACHE_CONTROL: Rule = Read(|walk, value, at| {
    static FIELDS: Rule = object! { type, scope, ttl: CACHE_TTL };
    walk.writes_cache(CacheWrite::Short);
    walk.visit(&FIELDS, value, at)
});

pub static CACHE_BREAKPOINT: Rule = object! { mode, ttl: CACHE_TTL };

pub static CACHE_TTL: Rule = Read(|walk, value, at| {
    use CacheWrite::{Long, Short};
    let lifetimes = [("5m", Short), ("30m", Short), ("1h", Long), ("12h", Long)];
    walk.writes_cache(walk.choose(value, at, &lifetimes)?);
    Ok(())
});

pub static CANDIDATES: Rule = Read(|walk, value, at| {
    match walk.whole(value, at)? {
        0 => return Err(at.malformed("asks for no outputs")),
        count => walk.bound.candidates = walk.bound.candidates.max(count),
    }
    Ok(())
});

pub static THINKING_BUDGET: Rule = Read(|walk, value, at| {
    // Gemini's -1 lets the model decide. No other value changes the cost, which the cap bounds.
    if let Some(budget) = walk.dialect.whole(value) {
        walk.bound.least_output_cap = walk.bound.least_output_cap.max(budget + 1);
    }
    walk.visit(&Data, value, at)
});

pub static OUTPUT_MODALITIES: Rule = Many(&Read(|walk, value, at| {
    let modalities: [(&str, &[Effect]); 4] = [
        ("text", &[]),
        ("audio", &[AudioOutput]),
        ("image", &[ImageOutput]),
        ("modality_unspecified", &[]),
    ];
    walk.apply(walk.choose(value, at, &modalities)?, value, at)
}));

/// What Chat Completions and Responses both take.
pub static OPENAI_PARAMETERS: Fields = fields! {
    model, stream, store, metadata, user, safety_identifier, temperature, top_p, top_logprobs,
    parallel_tool_calls, prompt_cache_key, prompt_cache_retention,
    moderation: object! { model, policy },
    stream_options: object! {
        include_usage, include_obfuscation, continuous_usage_stats, reasoning_summary_delivery,
    },
    prompt_cache_options: object! { mode, prewarm, comparison_response_id, ttl: CACHE_TTL },
    service_tier: Rule::Tier(openai_tier),
};

fn openai_tier(walk: &mut Walk, value: &Json, at: &At) -> Step {
    let tiers = [
        ("auto", None),
        ("default", Some(Tier::Standard)),
        ("scale", Some(Tier::Standard)),
        // Groq's name for it.
        ("on_demand", Some(Tier::Standard)),
        ("flex", Some(Tier::Flex)),
        ("priority", Some(Tier::Priority)),
        ("fast", Some(Tier::Priority)),
        ("ultrafast", Some(Tier::Ultrafast)),
    ];
    walk.tier = walk.choose(value, at, &tiers)?;
    Ok(())
}

/// What holds for an OpenAI request until it says otherwise.
pub fn openai_defaults(walk: &mut Walk) {
    walk.tier = None;
    walk.writes_cache(CacheWrite::Short);

    // These families are served behind a system prompt of their own, whose size is not published.
    const PREFACED: [&str; 5] = ["grok", "llama", "gpt-oss", "qwen", "kimi"];
    const PREFACE_TOKENS: u64 = 1_000;
    let model = bare_name(walk.context.model).to_ascii_lowercase();
    if PREFACED.iter().any(|family| model.contains(family)) {
        walk.add(PREFACE_TOKENS);
    }
}
