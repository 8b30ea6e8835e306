//! Usage in Chat Completions, Responses, embeddings and the providers compatible with them:
//! the prompt and the completion each contain their details.

use super::BadResponse;
use super::counts::{Counts, carve, pass};
use super::tally::Extras;
use crate::providers::{Class, Pass, Tier, Usage};

const PROMPT: &[&str] = &["prompt_tokens", "input_tokens", "prompt_eval_count"];
const COMPLETION: &[&str] = &["completion_tokens", "output_tokens", "eval_count"];
const CACHE_READ: &[&str] = &[
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "input_tokens_details.cache_read_input_tokens", // Perplexity
    "cached_tokens",                                // Moonshot, Together
    "prompt_cache_hit_tokens",                      // DeepSeek
    "num_cached_tokens",                            // Mistral
    "cached_prompt_text_tokens",                    // xAI
    "cache_read_input_tokens",                      // gateways in front of Anthropic
];
const CACHE_WRITE: &[&str] = &[
    "prompt_tokens_details.cache_write_tokens",
    "prompt_tokens_details.cache_creation_tokens",
    "prompt_tokens_details.cache_creation_input_tokens",
    "input_tokens_details.cache_write_tokens",
    "input_tokens_details.cache_creation_input_tokens",
    "cache_creation_input_tokens",
];
const SHORT_WRITE: &str = "input_tokens_details.cache_write_tokens_details.ttl_30m_tokens";
const LONG_WRITE: &[&str] = &[
    "input_tokens_details.cache_write_tokens_details.ttl_12h_tokens",
    "prompt_tokens_details.cache_write_tokens_details.ttl_12h_tokens",
    "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
    "cache_creation.ephemeral_1h_input_tokens",
];
const AUDIO_INPUT: &[&str] =
    &["prompt_tokens_details.audio_tokens", "input_tokens_details.audio_tokens"];
const AUDIO_OUTPUT: &[&str] =
    &["completion_tokens_details.audio_tokens", "output_tokens_details.audio_tokens"];
const IMAGE_OUTPUT: &[&str] =
    &["completion_tokens_details.image_tokens", "output_tokens_details.image_tokens"];
const REASONING: &[&str] = &[
    "completion_tokens_details.reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "reasoning_tokens",
];
const WEB_SEARCHES: &[&str] = &[
    "server_tool_use.web_search_requests",             // OpenRouter
    "num_search_queries",                              // Perplexity
    "tool_calls_details.search_web.invocation",        // Perplexity
    "server_side_tool_usage_details.web_search_calls", // xAI
];

pub fn read(mut usage: Counts, extras: &Extras) -> Result<Usage, BadResponse> {
    let total = usage.given("total_tokens")?;
    let completion = usage.any(COMPLETION)?;
    let mut main = prompt(&mut usage, total.map(|n| n.saturating_sub(completion)), extras)?;
    let prompt: u64 = main.counts.values().sum();

    // Perplexity counts cited pages and reasoning outside the prompt, completion and total.
    let cited = usage.given("citation_tokens")?;
    main.add(Class::Input, cited.unwrap_or(0));
    let reasoning = usage.any(REASONING)?;
    let beyond_prompt = total.map(|total| total.saturating_sub(prompt));
    let outside = cited.is_some()
        || total.is_none() && (reasoning > completion || usage.has("cached_prompt_text_tokens"));
    // xAI's reasoning and Gemini's thoughts show as a total above the sum of its parts.
    let mut output = (completion + if outside { reasoning } else { 0 })
        .max(reasoning)
        .max(beyond_prompt.unwrap_or(0));
    main.add(Class::AudioOutput, carve(&mut output, usage.any(AUDIO_OUTPUT)?));
    main.add(Class::ImageOutput, carve(&mut output, usage.any(IMAGE_OUTPUT)?));
    main.add(Class::Output, output);

    let mut tools = Counts::new(&extras.tool_usage, "tool_usage");
    let billed = tools.given("web_search.num_requests")?;
    let web = usage.any(WEB_SEARCHES)?.max(billed.unwrap_or(extras.calls.web));
    let file = usage.get("server_side_tool_usage_details.file_search_calls")?;
    let file = file.max(extras.calls.file);
    main.add(Class::WebSearch, web);
    main.add(Class::FileSearch, file);
    // xAI's count of every tool it ran, and of the sources that its searches read.
    let ran = usage.get("num_server_side_tools_used")?;
    let sources = usage.get("num_sources_used")?;
    main.add(Class::Unknown, ran.saturating_sub(web + file));
    main.add(Class::Unknown, if web == 0 { sources } else { 0 });
    main.add(Class::Unknown, usage.unknown()?);

    let images = images(extras)?;
    Ok(Usage {
        passes: [main].into_iter().chain(images).collect(),
        tier: extras.tier.or(usage.text("service_tier").and_then(tier)),
        region: None,
    })
}

/// `room` is what the reported total leaves after the completion.
fn prompt(usage: &mut Counts, room: Option<u64>, extras: &Extras) -> Result<Pass, BadResponse> {
    let read = usage.any(CACHE_READ)?;
    let (short, long) = (usage.get(SHORT_WRITE)?, usage.any(LONG_WRITE)?);
    let written = usage.any(CACHE_WRITE)?.max(short + long);
    let long = if extras.long_cache { written - short } else { long };

    let mut rest = usage.any(PROMPT)?;
    if let Some(missed) = usage.given("prompt_cache_miss_tokens")? {
        rest = rest.max(read + missed);
    }
    // Some gateways keep Anthropic's habit of counting the cache beside the prompt.
    let anthropic =
        usage.has("cache_read_input_tokens") || usage.has("cache_creation_input_tokens");
    if read.max(written) > rest || anthropic && room == Some(rest + read + written) {
        rest += read + written;
    }
    // Where the details overlap, the dearer class is carved out first.
    let audio = carve(&mut rest, usage.any(AUDIO_INPUT)?);
    Ok(pass([
        (Class::AudioInput, audio),
        (Class::CacheWriteLong, carve(&mut rest, long)),
        (Class::CacheWrite, carve(&mut rest, written - long)),
        (Class::CacheRead, carve(&mut rest, read)),
        (Class::Input, rest),
    ]))
}

/// The image tool runs a model of its own, which `usage` leaves out.
pub fn images(extras: &Extras) -> Result<Option<Pass>, BadResponse> {
    let mut tools = Counts::new(&extras.tool_usage, "tool_usage");
    let mut input = tools.get("image_gen.input_tokens")?;
    let beyond_input = tools.get("image_gen.total_tokens")?.saturating_sub(input);
    let mut output = tools.get("image_gen.output_tokens")?.max(beyond_input);
    let cached = tools.get("image_gen.cached_tokens")?;
    let text = tools.get("image_gen.output_tokens_details.text_tokens")?;
    let mut pass = pass([
        (Class::CacheRead, carve(&mut input, cached)),
        (Class::Input, input),
        (Class::Output, carve(&mut output, text)),
        (Class::ImageOutput, output),
    ]);
    pass.model.clone_from(&extras.image_model);
    Ok((!pass.counts.is_empty()).then_some(pass))
}

pub fn read_embeddings(mut usage: Counts) -> Result<Usage, BadResponse> {
    let input = usage.any(PROMPT)?.max(usage.get("total_tokens")?);
    let only = pass([
        (Class::Input, input),
        (Class::Output, usage.any(COMPLETION)?),
        (Class::Unknown, usage.unknown()?),
    ]);
    Ok(Usage { passes: vec![only], ..Usage::default() })
}

/// `auto` and `scale` name no list price.
pub fn tier(name: &str) -> Option<Tier> {
    match name {
        "flex" => Some(Tier::Flex),
        "default" | "standard" | "on_demand" => Some(Tier::Standard),
        "priority" | "fast" => Some(Tier::Priority),
        "ultrafast" => Some(Tier::Ultrafast),
        _ => None,
    }
}
