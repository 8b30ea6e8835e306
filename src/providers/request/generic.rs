//! A body for a provider that has no reader of its own, in any of the usual spellings.
//!
//! It is still an allowlist: an unknown parameter may be a cap, a multiplier or a paid feature.

use super::common::{CANDIDATES, SDK_ARGUMENTS};
use super::rule::Effect::Adds;
use super::rule::Rule::{Cap, List, Many, Read, Settings, TextOr};
use super::rule::{Dialect, Fields, Prompt, Rule, fields, groups, object, typed};
use super::walk::{At, Step, Walk, text};
use super::{Reader, anthropic, chat, gemini, responses};
use crate::providers::Json;

pub static READER: Reader = Reader {
    parameters: groups! {
        ..GENERATION, ..chat::SAMPLING, ..SDK_ARGUMENTS,
        model, stream, stream_options, user, metadata, tool_choice, parallel_tool_calls, format,
        raw, think, echo,
        prompt: Read(prompt),
        inputs: Read(prompt),
        text: TEXT, message: TEXT, query: TEXT, suffix: TEXT, preamble: TEXT, instructions: TEXT,
        system: CONTENT,
        messages: List(&object! { ..chat::MESSAGE_FIELDS, content: CONTENT }),
        input: responses::ITEMS,
        contents: gemini::CONTENTS,
        system_instruction: gemini::CONTENTS,
        tools: List(&Read(tool)),
        response_format: chat::RESPONSE_FORMAT,
        generation_config: Settings(&[gemini::GENERATION, GENERATION]),
        inference_config: SETTINGS,
        options: SETTINGS,
        parameters: SETTINGS,
    },
    dialect: Dialect::Protobuf,
    prepare: |_, _, _| Ok(()),
};

static SETTINGS: Rule = Settings(&[GENERATION, chat::SAMPLING]);

static GENERATION: Fields = fields! {
    max_tokens: Cap, max_completion_tokens: Cap, max_output_tokens: Cap, max_new_tokens: Cap,
    max_gen_len: Cap, num_predict: Cap, n_predict: Cap,
    candidate_count: CANDIDATES, num_return_sequences: CANDIDATES, num_generations: CANDIDATES,
    temperature, top_p, stop_sequences, num_ctx, return_full_text,
};

static TEXT: Rule = Read(|walk, value, at| {
    text(value, at)?;
    walk.add(value.bytes());
    Ok(())
});

static CONTENT: Rule =
    TextOr(&List(&Read(|walk, part, at| match walk.text_field(part, "type", at)? {
        None => walk.visit(&UNTYPED_PART, part, at),
        Some(kind) if anthropic::BLOCK.has_kind(kind) => walk.visit(&anthropic::BLOCK, part, at),
        Some(_) => walk.visit(&chat::PART, part, at),
    })));

static UNTYPED_PART: Rule = object! { text };

/// A list of prompts is a batch, and each of them gets the whole output cap.
fn prompt(walk: &mut Walk, value: &Json, at: &At) -> Step {
    static PROMPTS: Rule = Many(&TEXT);
    let prompts = value.as_array().map_or(1, <[Json]>::len);
    walk.bound.windows = walk.bound.windows.max(prompts as u64);
    walk.visit(&PROMPTS, value, at)
}

fn tool(walk: &mut Walk, tool: &Json, at: &At) -> Step {
    static FLAT: Rule = typed! {
        {} "" | "function" => [Adds(Prompt::Tools)] { name, description, parameters, strict }
    };
    let has = |name| tool.members().any(|(key, _)| key == name);
    let rule = if has("function") {
        &chat::TOOL
    } else if has("input_schema") {
        &anthropic::TOOL
    } else if has("name") || has("type") {
        &FLAT
    } else {
        &gemini::TOOL
    };
    walk.visit(rule, tool, at)
}
