//! Gemini's generateContent: the REST body, and the SDKs' `{model, contents, config}`.

use super::Reader;
use super::allowance::{CODE_EXECUTION, FILE_SEARCH, MAPS, MCP, WEB_FETCH, WEB_SEARCH};
use super::common::{CANDIDATES, HEADERS, MERGED_LATER, OUTPUT_MODALITIES, THINKING_BUDGET};
use super::rule::Effect::{Adds, AudioInput, AudioOutput, Check, ImageOutput, Needs, Window};
use super::rule::Rule::{Cap, Data, Free, Many, Read, Refused, Settings, With};
use super::rule::{Dialect, Fields, Prompt, Rule, UNPUBLISHED_TOOL, fields, groups, object};
use super::walk::{At, Step, Walk};
use crate::providers::{Json, Tier};

pub static REST: Reader = Reader {
    parameters: groups! {
        ..REQUEST,
        model,
        contents: CONTENTS,
        generation_config: Settings(&[GENERATION]),
    },
    dialect: Dialect::Protobuf,
    prepare,
};

pub static SDK: Reader = Reader {
    parameters: groups! {
        model,
        contents: CONTENTS,
        config: Settings(&[GENERATION, REQUEST, CLIENT]),
    },
    dialect: Dialect::Protobuf,
    prepare,
};

/// Whether a body is the SDKs' arguments. One that could be either is told by its model, which
/// REST leaves to the URL or else spells `models/...`.
pub fn is_sdk(root: &Json) -> bool {
    let sdk_only = |(key, value): (&str, &Json)| match (key, value.as_str()) {
        ("model", Some(model)) => !model.starts_with("models/"),
        ("contents", text) => text.is_some(),
        _ => false,
    };
    let shared = |(key, _)| matches!(key, "model" | "contents");
    root.members().any(|(key, _)| key == "config")
        || (root.members().all(shared) && root.members().any(sdk_only))
}

fn prepare(walk: &mut Walk, root: &Json, at: &At) -> Step {
    // These models answer in images or audio without being asked to.
    let named = |words: [&str; 2]| words.iter().any(|word| walk.context.model.contains(word));
    walk.bound.image_output = named(["-image", "banana"]);
    walk.bound.audio_output = named(["-tts", "-audio"]);
    walk.require(root, "contents", at)
}

/// At the top of a REST body, and in the SDKs' `config`.
static REQUEST: Fields = fields! {
    labels, store,
    system_instruction: CONTENTS,
    tools: Many(&TOOL),
    tool_config: object! {
        function_calling_config, retrieval_config, include_server_side_tool_invocations,
    },
    safety_settings: Many(&object! { category, method, threshold }),
    cached_content: UNSEEN,
    continuation_token: UNSEEN,
    cache_control: object! { mode },
    model_armor_config: object! { prompt_template_name, response_template_name },
    generation_output_config: object! { output_uri_prefix },
    service_tier: Rule::Tier(|walk, value, at| {
        let tiers = [
            ("standard", Tier::Standard),
            ("flex", Tier::Flex),
            ("priority", Tier::Priority),
            ("unspecified", Tier::Standard),
        ];
        walk.tier = Some(walk.choose(value, at, &tiers)?);
        Ok(())
    }),
};

/// In a REST body's `generationConfig`, and in the SDKs' `config`.
pub static GENERATION: Fields = fields! {
    temperature, top_p, top_k, seed, stop_sequences, presence_penalty, frequency_penalty,
    response_logprobs, logprobs, response_mime_type, media_resolution, audio_timestamp,
    enable_enhanced_civic_answers, enable_affective_dialog, audio_transcription_config,
    translation_config,
    max_output_tokens: Cap,
    candidate_count: CANDIDATES,
    thinking_config: object! { include_thoughts, thinking_level, thinking_budget: THINKING_BUDGET },
    response_schema: SCHEMA,
    response_json_schema: SCHEMA,
    response_modalities: OUTPUT_MODALITIES,
    image_config: IMAGE_SETTINGS,
    speech_config: AUDIO_SETTINGS,
    response_format: Many(&object! {
        text: SCHEMA,
        image: IMAGE_SETTINGS,
        audio: AUDIO_SETTINGS,
        video: Refused("video output has no price in the table"),
    }),
    routing_config: ROUTED,
    model_selection_config: ROUTED,
};

/// What the SDKs keep for themselves.
static CLIENT: Fields = fields! {
    should_return_http_response: Free,
    automatic_function_calling: Free,
    automatic_continuation: Free,
    abort_signal: Free,
    http_options: object! {
        base_url, base_url_resource_scope, api_version, timeout, retry_options, client_args,
        async_client_args, headers: HEADERS, extra_body: MERGED_LATER,
    },
};

static SCHEMA: Rule = With(&[Adds(Prompt::OutputFormat)], &Data);
static IMAGE_SETTINGS: Rule = With(&[ImageOutput], &Data);
static AUDIO_SETTINGS: Rule = With(&[AudioOutput], &Data);
static ROUTED: Rule = Refused("it lets the provider choose another model");

/// Content that the provider holds. It may be audio, which has a rate of its own.
static UNSEEN: Rule = With(&[Window, AudioInput], &Data);

/// The SDKs take text, a part, an uploaded file or a turn, alone or in lists.
pub static CONTENTS: Rule = Many(&Read(|walk, value, at| {
    let has = |names: [&str; 2]| value.members().any(|(key, _)| names.contains(&key));
    let rule = match value {
        Json::String(_) => &Data,
        Json::Array(_) => &CONTENTS,
        _ if has(["parts", "role"]) => &TURN,
        _ if has(["uri", "name"]) => &UNSEEN,
        _ => &PART,
    };
    walk.visit(rule, value, at)
}));

static TURN: Rule = object! { role, parts: Many(&Rule::TextOr(&PART)) };

static PART: Rule = object! {
    text, thought, thought_signature,
    function_call: object! { id, name, args, partial_args, will_continue },
    function_response: object! {
        id, name, response, scheduling, will_continue, parts: Many(&PART),
    },
    inline_data: With(&[Check(inline_data)], &object! { mime_type, display_name, data: Free }),
    file_data: With(&[Window, Check(file_data)], &object! { mime_type, display_name, file_uri }),
    media_resolution: object! {
        level,
        num_tokens: Read(|walk, value, at| {
            walk.add(walk.whole(value, at)?);
            Ok(())
        }),
    },
    executable_code, code_execution_result, tool_call, tool_response, audio_transcription,
    media_processing, part_metadata, video_metadata, speech_metadata, document_metadata,
    spreadsheet_metadata, audio_metadata, image_metadata,
};

pub static TOOL: Rule = object! {
    function_declarations: Many(&With(&[Adds(Prompt::Tools)], &object! {
        name, description, behavior, parameters, parameters_json_schema, response,
        response_json_schema,
    })),
    computer_use: With(&[Adds(Prompt::Tools), UNPUBLISHED_TOOL], &Data),
    google_search: SEARCH,
    google_search_retrieval: SEARCH,
    enterprise_web_search: SEARCH,
    parallel_ai_search: SEARCH,
    exa_ai_search: SEARCH,
    google_maps: With(&[Needs(MAPS)], &Data),
    url_context: With(&[Needs(WEB_FETCH)], &Data),
    code_execution: With(&[Needs(CODE_EXECUTION)], &Data),
    file_search: With(&[Needs(FILE_SEARCH)], &Data),
    retrieval: With(&[Needs(FILE_SEARCH)], &Data),
    mcp_servers: Many(&With(&[Needs(MCP)], &Data)),
};

static SEARCH: Rule = With(&[Needs(WEB_SEARCH)], &Data);

fn inline_data(walk: &mut Walk, blob: &Json, at: &At) -> Step {
    let media_type = walk.text_field(blob, "mime_type", at)?.unwrap_or_default();
    if media_type.starts_with("image/") {
        // Gemini scales every image to a set number of tokens, so its pixels tell nothing.
        walk.image(None);
    } else if media_type == "text/plain" {
        walk.add(walk.field(blob, "data", at)?.map_or(0, Json::bytes));
    } else {
        walk.fills_window(at);
        file_data(walk, blob, at)?;
    }
    Ok(())
}

fn file_data(walk: &mut Walk, file: &Json, at: &At) -> Step {
    const SILENT: [&str; 3] = ["image/", "text/", "application/pdf"];
    let media_type = walk.text_field(file, "mime_type", at)?.unwrap_or_default();
    walk.bound.audio_input |= !SILENT.iter().any(|start| media_type.starts_with(start));
    Ok(())
}
