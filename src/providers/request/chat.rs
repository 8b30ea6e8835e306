//! OpenAI Chat Completions, and what compatible providers add to it at no cost.

use super::allowance::WEB_SEARCH;
use super::common::{
    AUDIO, CACHE_BREAKPOINT, CACHE_CONTROL, CANDIDATES, IMAGE_URL, OPENAI_PARAMETERS,
    OUTPUT_MODALITIES, SDK_ARGUMENTS, THINKING_BUDGET, openai_defaults,
};
use super::rule::Effect::{Adds, AudioInput, AudioOutput, Needs, Window};
use super::rule::Rule::{Cap, Data, Free, List, TextOr, With};
use super::rule::{Dialect, Fields, Prompt, Rule, fields, groups, object, typed};
use super::walk::{At, Step, Walk};
use super::{Reader, bare_name};
use crate::providers::Json;

pub static READER: Reader = Reader {
    parameters: groups! {
        ..OPENAI_PARAMETERS, ..SAMPLING, ..SDK_ARGUMENTS,
        verbosity,
        max_completion_tokens: Cap,
        max_tokens: Cap,
        messages: List(&MESSAGE),
        tools: List(&TOOL),
        functions: List(&With(&[Adds(Prompt::Tools)], &FUNCTION)),
        tool_choice: TOOL_CHOICE,
        function_call: TextOr(&object! { name }),
        response_format: RESPONSE_FORMAT,
        prediction: typed! { {} "content" => { content: PARTS } },
        modalities: OUTPUT_MODALITIES,
        audio: With(&[AudioOutput], &object! { format, voice }),
        web_search_options: With(
            &[Needs(WEB_SEARCH)],
            &object! { search_context_size, user_location },
        ),
        // From here on, other providers' parameters.
        search_parameters: With(&[Needs(WEB_SEARCH)], &Data),
        cache_control: CACHE_CONTROL,
        thinking: object! { type, clear_thinking, budget_tokens: THINKING_BUDGET },
        reasoning: object! { effort, enabled, exclude, summary, max_tokens: THINKING_BUDGET },
        usage: object! { include },
    },
    dialect: Dialect::Plain,
    prepare,
};

fn prepare(walk: &mut Walk, root: &Json, at: &At) -> Step {
    openai_defaults(walk);
    // Anthropic's compatible endpoint runs where the workspace says, as its own API does.
    if bare_name(walk.context.model).starts_with("claude") {
        walk.bound.region = None;
    }
    walk.require(root, "messages", at)
}

/// The key that caps a request which has no cap. OpenAI's newer models refuse `max_tokens`, but
/// many compatible servers silently ignore its successor, which would leave the output uncapped.
pub fn cap_key(model: Option<&str>) -> &'static str {
    const OPENAI: [&str; 6] = ["gpt-", "chat", "o1", "o3", "o4", "daybreak"];
    let is_openai = |name: &str| {
        OPENAI.iter().any(|start| name.starts_with(start)) && !name.starts_with("gpt-oss")
    };
    match model.map(bare_name).is_none_or(is_openai) {
        true => "max_completion_tokens",
        false => "max_tokens",
    }
}

/// Settings that steer which tokens are sampled, at OpenAI and elsewhere.
pub static SAMPLING: Fields = fields! {
    n: CANDIDATES,
    best_of: CANDIDATES,
    frequency_penalty, presence_penalty, logit_bias, logprobs, seed, stop, reasoning_effort,
    top_k, top_a, min_p, typical_p, repetition_penalty, repeat_penalty, length_penalty, min_tokens,
    random_seed, stop_token_ids, ignore_eos, include_stop_str_in_output, skip_special_tokens,
    add_generation_prompt, continue_final_message, chat_template_kwargs, guided_json, guided_regex,
    guided_choice, guided_grammar, structured_outputs, reasoning_format, include_reasoning,
    keep_alive, transforms, session_id, do_sample,
    safe_prompt: With(&[Adds(Prompt::OutputFormat)], &Data),
};

/// A message's fields, but for its content.
pub static MESSAGE_FIELDS: Fields = fields! {
    role, name, tool_call_id, refusal, annotations, parsed,
    tool_calls: List(&TOOL_CALL),
    function_call: CALLED_FUNCTION,
    audio: With(&[Window, AudioInput], &object! { id, expires_at, transcript, data: Free }),
    // What other providers return and want back.
    reasoning, reasoning_content, reasoning_details, thinking_blocks, extra_content,
    provider_specific_fields, prefix, partial,
    cache_control: CACHE_CONTROL,
};

pub static MESSAGE: Rule = object! { ..MESSAGE_FIELDS, content: PARTS };

static PARTS: Rule = TextOr(&List(&PART));

pub static PART: Rule = typed! {
    { prompt_cache_breakpoint: CACHE_BREAKPOINT, cache_control: CACHE_CONTROL }
    "text" => { text },
    "refusal" => { refusal },
    "thinking" => { thinking, signature, closed },
    "image_url" => { image_url: Rule::Read(image_url) },
    "input_audio" => { input_audio: AUDIO },
    "file" => [Window] { file: object! { file_id, filename, file_data: Free } },
};

/// Some providers take the URL itself in place of the object.
fn image_url(walk: &mut Walk, value: &Json, at: &At) -> Step {
    static WRAPPED: Rule = object! { detail, url: IMAGE_URL };
    match value {
        Json::String(_) => walk.visit(&IMAGE_URL, value, at),
        _ => walk.visit(&WRAPPED, value, at),
    }
}

static TOOL_CALL: Rule = typed! {
    { id, index, extra_content, provider_specific_fields }
    "" | "function" => { function: CALLED_FUNCTION },
    "custom" => { custom: object! { name, input } },
};

static CALLED_FUNCTION: Rule = object! { name, arguments, parsed_arguments };

pub static TOOL: Rule = typed! {
    { cache_control: CACHE_CONTROL }
    "" | "function" => [Adds(Prompt::Tools)] { function: FUNCTION },
    "custom" => [Adds(Prompt::Tools)] { custom: object! { name, description, format } },
};

static FUNCTION: Rule = object! { name, description, parameters, strict };

static TOOL_CHOICE: Rule = TextOr(&typed! {
    {}
    "function" => { function },
    "custom" => { custom },
    "allowed_tools" => { allowed_tools },
});

pub static RESPONSE_FORMAT: Rule = typed! {
    {}
    "text" => {},
    "json_object" => { schema },
    "json_schema" => [Adds(Prompt::OutputFormat)] {
        json_schema: object! { name, description, schema, strict },
    },
};
