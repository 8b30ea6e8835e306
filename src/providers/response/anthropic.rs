//! Anthropic's usage: input, cache reads and cache writes are disjoint.

use std::array;

use super::BadResponse;
use super::counts::{Counts, pass};
use crate::providers::{Class, Pass, Region, Tier, Usage};

/// The counts that make up a prompt.
pub const PROMPT: [&str; 3] =
    ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

pub fn read(mut usage: Counts) -> Result<Usage, BadResponse> {
    let top = Tokens::read(&mut usage)?;
    let mut passes = Vec::new();
    let mut unlisted = top.totals();
    for mut entry in usage.list("iterations")? {
        let tokens = Tokens::read(&mut entry)?;
        // The top level leaves these two kinds out.
        if !matches!(entry.text("type"), Some("compaction" | "advisor_message")) {
            let listed = tokens.totals();
            unlisted = array::from_fn(|i| unlisted[i].saturating_sub(listed[i]));
        }
        let mut pass = tokens.pass();
        pass.model = entry.text("model").map(str::to_owned);
        pass.add(Class::Unknown, entry.unknown()?);
        passes.push(pass);
    }
    if passes.is_empty() {
        passes.push(top.pass());
    } else if unlisted != [0; 4] {
        let classes = [Class::Input, Class::CacheRead, Class::CacheWriteLong, Class::Output];
        passes.push(pass(classes.into_iter().zip(unlisted)));
    }

    // Compatible providers repeat the counts in OpenAI's words.
    let repeated =
        usage.any(&["prompt_tokens", "cached_tokens"])? + usage.get("completion_tokens")?;
    let total = usage.get("total_tokens")?.max(repeated);
    let counted = passes.iter().flat_map(|pass| pass.counts.values()).sum();
    let searches = usage.get("server_tool_use.web_search_requests")?;
    if let Some(last) = passes.last_mut() {
        last.add(Class::Output, total.saturating_sub(counted));
        last.add(Class::WebSearch, searches);
        last.add(Class::Unknown, usage.unknown()?);
    }
    Ok(Usage {
        passes,
        // `service_tier` is capacity under contract. Only `speed` moves the list price.
        tier: match usage.text("speed") {
            Some("fast") => Some(Tier::Priority),
            Some("standard") => Some(Tier::Standard),
            _ => None,
        },
        region: match usage.text("inference_geo") {
            Some("global") => Some(Region::Global),
            Some("us") => Some(Region::Regional),
            _ => None,
        },
    })
}

/// Whether a refusal in a category that is free before output did come before any.
pub fn refused_before_output(usage: &Usage) -> bool {
    let only_prompt = |pass: &Pass| {
        let billed = [Class::Output, Class::WebSearch, Class::Unknown];
        !billed.iter().any(|class| pass.counts.contains_key(class))
    };
    // With several attempts, the category speaks only for the last.
    matches!(&usage.passes[..], [only] if only_prompt(only))
}

struct Tokens {
    input: u64,
    read: u64,
    short_write: u64,
    long_write: u64,
    output: u64,
}

impl Tokens {
    fn read(counts: &mut Counts) -> Result<Self, BadResponse> {
        let [input, read, written] = PROMPT.map(|name| counts.get(name));
        let short_write = counts.get("cache_creation.ephemeral_5m_input_tokens")?;
        let long_write = counts.get("cache_creation.ephemeral_1h_input_tokens")?;
        Ok(Self {
            input: input?,
            read: read?,
            short_write,
            // A write of unstated lifetime takes the rate that cannot undercharge.
            long_write: long_write.max(written?.saturating_sub(short_write)),
            output: counts.get("output_tokens")?,
        })
    }

    fn totals(&self) -> [u64; 4] {
        let written = self.short_write + self.long_write;
        [self.input, self.read, written, self.output]
    }

    fn pass(&self) -> Pass {
        pass([
            (Class::Input, self.input),
            (Class::CacheRead, self.read),
            (Class::CacheWrite, self.short_write),
            (Class::CacheWriteLong, self.long_write),
            (Class::Output, self.output),
        ])
    }
}
