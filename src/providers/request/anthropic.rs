//! Anthropic Messages, beta fields included.

use super::allowance::{
    ADVISOR, CODE_EXECUTION, COMPACTION, FALLBACKS, MCP, TOOL_SEARCH, WEB_FETCH, WEB_SEARCH,
};
use super::common::{
    CACHE_CONTROL, IMAGE_BASE64, IMAGE_REFERENCE, SDK_ARGUMENTS, STORED, THINKING_BUDGET,
};
use super::image::Vision;
use super::rule::Effect::{Adds, Check, Needs, Tokens, Window};
use super::rule::Rule::{Cap, Data, Free, List, Many, Read, TextOr, With};
use super::rule::{Dialect, Groups, Prompt, Rule, UNPUBLISHED_TOOL, groups, object, typed};
use super::walk::{At, Step, Walk, text};
use super::{Reader, betas};
use crate::providers::{Attempt, Json, Region, Tier};

pub static READER: Reader = Reader { parameters: PARAMETERS, dialect: Dialect::Plain, prepare };

fn prepare(walk: &mut Walk, root: &Json, at: &At) -> Step {
    walk.require(root, "messages", at)?;
    walk.bound.region = None;
    if walk.field(root, "fallbacks", at)?.is_some() {
        walk.vision = Vision::ANY_CLAUDE.into();
    }
    betas::check(walk.context.betas, "the headers", walk.context)
}

static PARAMETERS: Groups = groups! {
    ..SDK_ARGUMENTS,
    model, stream, temperature, top_p, top_k, stop_sequences, service_tier, server_timeout_minutes,
    user_profile_id, workspace_id, anthropic_version,
    max_tokens: Cap,
    system: BLOCKS,
    messages: List(&MESSAGE),
    tools: List(&TOOL),
    tool_choice: typed! {
        { disable_parallel_tool_use }
        "auto" | "any" | "none" => {},
        "tool" => { name },
    },
    thinking: THINKING,
    output_config: OUTPUT_CONFIG,
    output_format: OUTPUT_FORMAT,
    cache_control: CACHE_CONTROL,
    speed: Rule::Tier(|walk, value, at| {
        walk.tier = Some(walk.choose(value, at, SPEEDS)?);
        Ok(())
    }),
    inference_geo: Read(|walk, value, at| {
        let regions = [("global", Region::Global), ("us", Region::Regional)];
        walk.bound.region = Some(walk.choose(value, at, &regions)?);
        Ok(())
    }),
    betas: Read(body_betas),
    anthropic_beta: Read(body_betas),
    metadata: object! { user_id },
    diagnostics: object! { previous_message_id },
    billing_policy: object! { type, bill_to },
    safeguards: List(&typed! { {} "dangerous_tool_use" => { classifier_context } }),
    fallback_credit_token: TextOr(&object! { token, mode }),
    fallbacks: Read(fallbacks),
    thread: typed! { {} "create" => {}, "continue" => [Window] { previous_message_id } },
    resumption: typed! { {} "disabled" => {}, "enabled" => { token: STORED } },
    context_management: object! { edits: List(&CONTEXT_EDIT) },
    compaction: typed! { {} "summarize" => [Needs(COMPACTION)] { instructions } },
    container: With(&[Needs(CODE_EXECUTION)], &TextOr(&object! { id, skills })),
    mcp_servers: List(&typed! {
        {} "url" => [Needs(MCP)] { name, url, authorization_token, tool_configuration }
    }),
};

const SPEEDS: &[(&str, Tier)] = &[("standard", Tier::Standard), ("fast", Tier::Priority)];

static THINKING: Rule = typed! {
    { display, block_binding }
    "enabled" => { budget_tokens: THINKING_BUDGET },
    "adaptive" | "between_tools" | "disabled" => {},
};

static OUTPUT_CONFIG: Rule = object! {
    effort,
    task_budget: object! { type, total, remaining },
    format: OUTPUT_FORMAT,
};

static OUTPUT_FORMAT: Rule = typed! { {} "json_schema" => [Adds(Prompt::OutputFormat)] { schema } };

static CONTEXT_EDIT: Rule = typed! {
    {}
    "clear_thinking_*" => { keep },
    "clear_tool_uses_*" => { clear_at_least, clear_tool_inputs, exclude_tools, keep, trigger },
    "compact_*" => [Needs(COMPACTION)] { instructions, pause_after_compaction, trigger },
};

pub static MESSAGE: Rule = object! {
    role, clear_at,
    content: BLOCKS,
    output_config: OUTPUT_CONFIG,
};

pub static BLOCKS: Rule = TextOr(&List(&BLOCK));

pub static BLOCK: Rule = typed! {
    { cache_control: CACHE_CONTROL }
    "text" => { text, citations, parsed_output },
    "tool_use" | "server_tool_use" | "mcp_tool_use" => {
        id, name, input, caller, toolset_name, server_name,
    },
    "tool_result" | "mcp_tool_result" => {
        tool_use_id, is_error, status, toolset_name, content: BLOCKS,
    },
    "thinking" => { thinking, signature },
    "redacted_thinking" => { data },
    "image" => [Check(has_source)] { source: IMAGE_SOURCE, transformations },
    "document" => [Check(has_source)] {
        title, context, source: DOCUMENT_SOURCE, citations: CITATIONS,
    },
    "search_result" => { source, title, content: BLOCKS, citations: CITATIONS },
    "tool_reference" => { tool_name },
    "browser_state" => { tabs, state_changes },
    "tool_addition" | "tool_removal" => { tool: TOOL_CHANGE },
    "mcp_tool_listing" => { mcp_server_name, tools },
    "compaction" => { content, encrypted_content, signature, tool_changes: List(&BLOCK) },
    "fallback" => { from, from_, to, trigger },
    "container_upload" => [Needs(CODE_EXECUTION)] { file_id },
    "web_search_tool_result" | "web_fetch_tool_result" | "advisor_tool_result"
    | "code_execution_tool_result" | "bash_code_execution_tool_result"
    | "text_editor_code_execution_tool_result" | "tool_search_tool_result" => {
        tool_use_id, caller, content: Many(&SERVER_RESULT),
    },
};

static IMAGE_SOURCE: Rule = typed! {
    {}
    "base64" => { media_type, data: IMAGE_BASE64 },
    "url" => { url: IMAGE_REFERENCE },
    "file" => { file_id: IMAGE_REFERENCE },
};

static DOCUMENT_SOURCE: Rule = typed! {
    {}
    "text" => { media_type, data },
    "content" => { content: BLOCKS },
    "base64" => [Window] { media_type, data: Free },
    "url" => [Window] { url },
    "file" => [Window] { file_id },
};

static CITATIONS: Rule = With(&[Adds(Prompt::Citations)], &object! { enabled });

/// What a server tool returned on an earlier turn.
static SERVER_RESULT: Rule = typed! {
    {}
    "web_search_result" => { encrypted_content, title, url, page_age },
    "web_fetch_result" => { url, retrieved_at, content: BLOCK },
    "advisor_result" | "advisor_redacted_result" => { text, encrypted_content, stop_reason },
    "code_execution_result" | "encrypted_code_execution_result" | "bash_code_execution_result" => {
        content, return_code, stderr, stdout, encrypted_stdout,
    },
    "text_editor_code_execution_view_result" => [Check(viewed_file)] {
        content, file_type, num_lines, start_line, total_lines,
    },
    "text_editor_code_execution_create_result" => { is_file_update },
    "text_editor_code_execution_str_replace_result" => {
        lines, new_lines, new_start, old_lines, old_start,
    },
    "tool_search_tool_search_result" => { tool_references: List(&BLOCK) },
    "web_search_tool_result_error" | "web_fetch_tool_result_error" | "advisor_tool_result_error"
    | "code_execution_tool_result_error" | "bash_code_execution_tool_result_error"
    | "text_editor_code_execution_tool_result_error" | "tool_search_tool_result_error" => {
        error_code, error_message,
    },
};

static TOOL_CHANGE: Rule = typed! {
    {}
    "tool_definition" => { definition: TOOL },
    "tool_reference" | "mcp_tool_reference" | "mcp_toolset_reference" => { name, server_name },
};

pub static TOOL: Rule = With(&[Adds(Prompt::AnthropicTools)], &TOOL_KINDS);

/// Token figures are from the pricing page, rounded up where it says "about".
static TOOL_KINDS: Rule = typed! {
    { name, allowed_callers, defer_loading, input_examples, strict, cache_control: CACHE_CONTROL }
    "" | "custom" => { description, input_schema, eager_input_streaming },
    "bash_2*" => [Tokens(325)] {},
    "text_editor_2*" => [Tokens(700)] { max_characters },
    "computer_2*" => [Tokens(1_500)] {
        display_height_px, display_width_px, display_number, enable_zoom,
    },
    "computer_toolset_*" => [Tokens(5_000)] { configs },
    "browser_toolset_*" => [Tokens(8_000)] { configs },
    "memory_2*" => [UNPUBLISHED_TOOL] {},
    "wait_2*" => [UNPUBLISHED_TOOL] { max_wait_seconds },
    "web_search_*" => [Needs(WEB_SEARCH)] {
        allowed_domains, blocked_domains, max_uses, response_inclusion, user_location,
    },
    "web_fetch_*" => [Needs(WEB_FETCH)] {
        allowed_domains, blocked_domains, max_uses, response_inclusion, citations,
        max_content_tokens, url_sources, use_cache,
    },
    "code_execution_*" => [Needs(CODE_EXECUTION)] {},
    "advisor_*" => [Needs(ADVISOR)] { model, caching, max_tokens, max_uses },
    "tool_search_tool_*" => [Needs(TOOL_SEARCH)] {},
    "mcp_toolset" => [Needs(MCP)] { mcp_server_name, configs, default_config, tools },
};

fn has_source(walk: &mut Walk, block: &Json, at: &At) -> Step {
    walk.require(block, "source", at)
}

fn viewed_file(walk: &mut Walk, result: &Json, at: &At) -> Step {
    match walk.text_field(result, "file_type", at)? {
        Some("text") => {}
        Some("image") => walk.image(None),
        _ => walk.fills_window(at),
    }
    Ok(())
}

fn body_betas(walk: &mut Walk, value: &Json, at: &At) -> Step {
    let flags = value.as_array();
    let flags = flags.ok_or_else(|| at.malformed("is not a list"))?;
    let flags = flags.iter().enumerate();
    let flags = flags.map(|(index, flag)| text(flag, &At::Index(at, index)));
    betas::check(&flags.collect::<Step<Vec<_>>>()?, "the body", walk.context)
}

fn fallbacks(walk: &mut Walk, value: &Json, at: &At) -> Step {
    static NAMED: Rule = List(&With(
        &[Check(fallback)],
        &object! {
            model, max_tokens: Free, speed: Free, thinking: THINKING, output_config: OUTPUT_CONFIG,
        },
    ));
    static UNNAMED: Rule = With(&[Needs(FALLBACKS)], &Data);
    match value {
        Json::String(_) => walk.visit(&UNNAMED, value, at),
        _ => walk.visit(&NAMED, value, at),
    }
}

fn fallback(walk: &mut Walk, entry: &Json, at: &At) -> Step {
    let model = walk.text_field(entry, "model", at)?;
    let model = model.ok_or_else(|| at.malformed("has no `model`"))?;
    let cap = walk.field(entry, "max_tokens", at)?;
    let cap = cap.map(|cap| walk.whole(cap, &At::Key(at, "max_tokens")));
    let speed = walk.field(entry, "speed", at)?;
    let speed = speed.map(|speed| walk.choose(speed, &At::Key(at, "speed"), SPEEDS));
    walk.bound.attempts.push(Attempt {
        model: model.to_owned(),
        output_cap: cap.transpose()?,
        tier: speed.transpose()?,
    });
    Ok(())
}
