//! OpenAI Responses, beta fields and Codex's own included.

use super::Reader;
use super::allowance::{
    CLOCK, CODE_EXECUTION, COMPACTION, FILE_SEARCH, IMAGE_GENERATION, MCP, MULTI_AGENT,
    PRO_REASONING, TOOL_SEARCH, VIDEO_READ, WEB_SEARCH,
};
use super::common::{
    AUDIO, CACHE_BREAKPOINT, IMAGE_BASE64, IMAGE_REFERENCE, IMAGE_URL, OPENAI_PARAMETERS,
    SDK_ARGUMENTS, STORED, openai_defaults,
};
use super::rule::Effect::{Adds, AudioInput, Check, Needs, Window};
use super::rule::Rule::{Cap, Data, Free, List, Read, Refused, TextOr, With};
use super::rule::{Dialect, Effect, Prompt, Rule, UNPUBLISHED_TOOL, groups, object, typed};
use super::walk::{At, Step, Walk};
use crate::providers::Json;

pub static READER: Reader = Reader {
    parameters: groups! {
        ..OPENAI_PARAMETERS, ..SDK_ARGUMENTS,
        include, truncation, max_tool_calls, background, client_metadata, betas: Free,
        max_output_tokens: Cap,
        instructions: ITEMS,
        input: ITEMS,
        tools: List(&TOOL),
        tool_choice: TextOr(&object! { type, name, namespace, mode, tools, server_label }),
        text: TEXT,
        reasoning: REASONING,
        previous_response_id: STORED,
        conversation: STORED,
        prompt: Refused("a saved prompt can hold tools and content that the request does not show"),
        context_management: List(&typed! {
            {} "compaction" => [Needs(COMPACTION)] { compact_threshold }
        }),
        multi_agent: With(&[Check(subagents)], &object! { enabled, max_concurrent_subagents }),
        access_programs: object! { cyber },
        background_options: object! { completion_window, continuation_id },
        image: object! { context_compression },
        storage_routing: object! { routing_key },
    },
    dialect: Dialect::Plain,
    prepare,
};

fn prepare(walk: &mut Walk, root: &Json, at: &At) -> Step {
    openai_defaults(walk);
    walk.stateless = walk.field(root, "store", at)? == Some(&Json::Bool(false));
    Ok(())
}

static TEXT: Rule = object! {
    verbosity,
    format: typed! {
        {}
        "text" | "json_object" => {},
        "json_schema" => [Adds(Prompt::OutputFormat)] {
            name, description, schema, schema_, strict,
        },
    },
};

static REASONING: Rule = object! {
    effort, summary, generate_summary, context,
    mode: Read(|walk, value, at| {
        let modes: [(&str, &[Effect]); 2] = [("standard", &[]), ("pro", &[Needs(PRO_REASONING)])];
        walk.apply(walk.choose(value, at, &modes)?, value, at)
    }),
    experimental: object! { persistent: With(&[Needs(PRO_REASONING)], &Data) },
};

pub static ITEMS: Rule = TextOr(&List(&ITEM));

pub static ITEM: Rule = typed! {
    {
        id, status, call_id, caller, agent, created_by, provider_data,
        internal_chat_message_metadata_passthrough,
    }
    "" | "message" => [Check(message)] { role, phase, end_turn, content: PARTS },
    "function_call" => { name, namespace, arguments, parsed_arguments, async, async_ },
    "custom_tool_call" => { name, namespace, input, async, async_ },
    "function_call_output" | "custom_tool_call_output" => { name, namespace, output: PARTS },
    "reasoning" => [Check(reasoning)] { summary, content, encrypted_content },
    "compaction" => { encrypted_content },
    "compaction_trigger" => [Needs(COMPACTION)] {},
    "item_reference" => [Window] {},

    "additional_tools" => { role, tools: List(&TOOL) },
    "tool_search_call" => { arguments, execution },
    "tool_search_output" => { execution, tools: List(&TOOL) },
    "configuration_update" => {
        reasoning: REASONING,
        text: TEXT,
        tools: object! { remove, add: TOOL_ENTRIES, replace: TOOL_ENTRIES },
    },

    "computer_call" => { action, actions, pending_safety_checks },
    "computer_call_output" => { acknowledged_safety_checks, output: PART },
    "local_shell_call" | "shell_call" => { action, environment },
    "local_shell_call_output" | "shell_call_output" => { output, max_output_length },
    "apply_patch_call" => { operation },
    "apply_patch_call_output" | "clock_call_output" => { output },
    "clock_call" => {},
    "reasoning_deadline" => { deadline, reason },
    "current_time_reminder" => { current_time },
    "program" => { code, fingerprint },
    "program_output" => { result },

    "web_search_call" => [Check(hosted_call)] { action, results },
    "file_search_call" => [Check(hosted_call)] { queries, results },
    "code_interpreter_call" => [Check(hosted_call)] { code, container_id, outputs },
    "image_generation_call" => [Check(hosted_call)] {
        result: IMAGE_BASE64,
        action, background, error, output_format, quality, revised_prompt, size, svg_usage,
    },
    "mcp_list_tools" => { server_label, tools, error },
    "mcp_approval_request" => { server_label, name, arguments },
    "mcp_approval_response" => { approval_request_id, approve, reason },
    "mcp_call" => { server_label, name, arguments, approval_request_id, error, output },

    "video_metadata_call" => { execution, file_id, video_id },
    "video_metadata_call_output" => { execution, output },
    "video_read_call" => {
        execution, file_id, video_id, start_seconds, end_seconds, modalities, compression, frames,
    },
    "video_read_call_output" => {
        execution,
        output: TextOr(&object! {
            audio: AUDIO,
            frames: List(&object! { timestamp_seconds, image_url: IMAGE_URL }),
            prompt_cache_breakpoint: CACHE_BREAKPOINT,
        }),
    },

    "agent_message" => { author, recipient, content: PARTS },
    "multi_agent_call" => { action, arguments },
    "multi_agent_call_output" => { action, output: PARTS },
};

static PARTS: Rule = TextOr(&List(&PART));

static PART: Rule = typed! {
    { prompt_cache_breakpoint: CACHE_BREAKPOINT }
    "input_text" | "text" | "summary_text" | "reasoning_text" => { text },
    // Log probabilities come back with the text but are not shown to the model.
    "output_text" => { text, annotations, parsed, logprobs: Free },
    "refusal" => { refusal },
    "encrypted_content" => { encrypted_content },
    "input_image" | "computer_screenshot" => {
        detail, image_url: IMAGE_URL, file_id: IMAGE_REFERENCE,
    },
    "input_file" => [Window] { detail, filename, file_id, file_url, file_data: Free },
    "input_audio" => [Window, AudioInput] { format, file_id, audio_url: Free, input_audio: Free },
    "input_video_reference" => { execution, video_id, file_id: STORED },
};

static TOOL_ENTRIES: Rule = List(&object! { reference, definition: TOOL });

static TOOL: Rule = With(&[Adds(Prompt::Tools)], &TOOL_KINDS);

static TOOL_KINDS: Rule = typed! {
    { allowed_callers, defer_loading }
    "function" => { name, description, parameters, output_schema, strict, async, async_ },
    "custom" => { name, description, format, async, async_ },
    "namespace" => { name, description, tools: List(&TOOL) },

    "apply_patch" | "local_shell" => [UNPUBLISHED_TOOL] {},
    "computer" | "computer_use_preview" => [UNPUBLISHED_TOOL] {
        display_height, display_width, environment,
    },
    "shell" => [UNPUBLISHED_TOOL] {
        environment: typed! {
            {}
            "local" => { skills },
            "container_auto" | "container_reference" => [Needs(CODE_EXECUTION)] {
                container_id, file_ids, memory_limit, network_policy, skills,
            },
        },
    },
    "tool_search" => [
        UNPUBLISHED_TOOL, Check(|walk, tool, at| hosted_unless_client(walk, tool, at, TOOL_SEARCH))
    ] { execution, description, parameters },
    "video_read" => [
        UNPUBLISHED_TOOL, Check(|walk, tool, at| hosted_unless_client(walk, tool, at, VIDEO_READ))
    ] { execution },

    "web_search" | "web_search_*" => [Needs(WEB_SEARCH)] {
        external_web_access, indexed_web_access, filters, image_settings, search_content_types,
        search_context_size, user_location,
    },
    "file_search" => [Needs(FILE_SEARCH)] {
        vector_store_ids, filters, max_num_results, ranking_options,
    },
    "code_interpreter" => [Needs(CODE_EXECUTION)] { container },
    "programmatic_tool_calling" => [Needs(CODE_EXECUTION)] {},
    "clock" => [Needs(CLOCK)] {},
    "mcp" => [Needs(MCP)] {
        server_label, server_description, server_url, connector_id, tunnel_id, allowed_tools,
        authorization, headers, require_approval,
    },
    "image_generation" => [Needs(IMAGE_GENERATION)] {
        action, background, complexity, frame_count, frame_duration_ms, input_fidelity,
        input_image_mask, model, moderation, output_compression, output_format, partial_images,
        quality, size, svg,
    },
};

/// An item with no type and no content is a reference to a stored one.
fn message(walk: &mut Walk, item: &Json, at: &At) -> Step {
    stored_unless_it_has(walk, item, at, "content")
}

fn reasoning(walk: &mut Walk, item: &Json, at: &At) -> Step {
    stored_unless_it_has(walk, item, at, "encrypted_content")
}

fn stored_unless_it_has(walk: &mut Walk, item: &Json, at: &At, content: &str) -> Step {
    let inline = walk.field(item, content, at)?;
    let inline = inline.is_some_and(|content| content.as_str() != Some(""));
    if !inline && walk.field(item, "id", at)?.is_some() {
        walk.fills_window(at);
    }
    Ok(())
}

/// The provider can restore what a hosted tool returned from the call's id.
fn hosted_call(walk: &mut Walk, item: &Json, at: &At) -> Step {
    if !walk.stateless && walk.field(item, "id", at)?.is_some() {
        walk.fills_window(at);
    }
    Ok(())
}

fn hosted_unless_client(walk: &mut Walk, tool: &Json, at: &At, allowance: &'static str) -> Step {
    if walk.text_field(tool, "execution", at)? != Some("client") {
        walk.needs(allowance, at);
    }
    Ok(())
}

fn subagents(walk: &mut Walk, settings: &Json, at: &At) -> Step {
    if walk.field(settings, "enabled", at)? != Some(&Json::Bool(false)) {
        walk.needs(MULTI_AGENT, at);
    }
    Ok(())
}
