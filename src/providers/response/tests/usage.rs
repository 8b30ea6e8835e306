//! Each provider's spelling of usage, sorted into classes.

use super::*;
use crate::providers::response::counts::pass;
use crate::providers::{Class::*, Pass, Region, Tier};

#[test]
fn a_response_its_usage_and_a_string_of_either_agree() {
    let usage = json!({"input_tokens": 3, "output_tokens": 550, "cache_read_input_tokens": 0,
        "cache_creation_input_tokens": 12304, "service_tier": "standard", "server_tool_use": null,
        "cache_creation": {"ephemeral_5m_input_tokens": 12304, "ephemeral_1h_input_tokens": 0}});
    let whole = json!({"type": "message", "id": "msg_1", "stop_reason": "end_turn", "usage": usage,
        "content": [{"type": "tool_use", "input": {"usage": {"input_tokens": 1}, "error": {"code": 1}}}]});
    let counts = [(Input, 3), (CacheWrite, 12304), (Output, 550)];
    for form in [&whole, &usage, &json!({"usage": usage})] {
        let indented = format!("\u{feff} {form:#}\n").replace('\n', "\r\n");
        assert_counts(form, Shape::Anthropic, &counts);
        assert_counts(&indented, Shape::Anthropic, &counts);
        assert_counts(json!(indented), Shape::Anthropic, &counts);
    }
    let receipt = Receipt::read(&whole.to_string()).unwrap();
    assert_eq!(receipt.response_id(), Some("msg_1"));
}

#[test]
fn an_anthropic_write_of_unstated_lifetime_is_long() {
    let mut usage =
        json!({"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 100});
    assert_counts(&usage, Shape::Anthropic, &[(CacheWriteLong, 100)]);
    usage["cache_creation"] =
        json!({"ephemeral_5m_input_tokens": 60, "ephemeral_9h_input_tokens": 40});
    assert_counts(&usage, Shape::Anthropic, &[(CacheWrite, 60), (CacheWriteLong, 40)]);
}

#[test]
fn anthropic_says_how_it_served() {
    let usage = json!({"input_tokens": 5, "output_tokens": 9, "speed": "fast", "inference_geo": "us",
        "output_tokens_details": {"thinking_tokens": 4},
        "server_tool_use": {"web_search_requests": 2, "web_fetch_requests": 3}});
    assert_counts(&usage, Shape::Anthropic, &[(Input, 5), (Output, 9), (WebSearch, 2)]);
    let served = used(usage, Shape::Anthropic);
    assert_eq!((served.tier, served.region), (Some(Tier::Priority), Some(Region::Regional)));

    let contract = json!({"input_tokens": 5, "output_tokens": 9, "service_tier": "priority"});
    let served = used(contract, Shape::Anthropic);
    assert_eq!((served.tier, served.region), (None, None));
}

#[test]
fn iterations_replace_the_top_level() {
    let mut usage = json!({"input_tokens": 30, "output_tokens": 7, "iterations": [
        {"type": "compaction", "input_tokens": 900, "output_tokens": 50},
        {"type": "advisor_message", "model": "adviser", "input_tokens": 40, "output_tokens": 8},
        {"type": "message", "model": null, "input_tokens": 30, "output_tokens": 7}]});
    let advice = Pass { model: Some("adviser".into()), ..pass([(Input, 40), (Output, 8)]) };
    let expected = [pass([(Input, 900), (Output, 50)]), advice, pass([(Input, 30), (Output, 7)])];
    assert_eq!(used(&usage, Shape::Anthropic).passes, expected);
    // What the top level counts is owed even if the list leaves it out.
    usage["iterations"].as_array_mut().unwrap().pop();
    assert_eq!(used(&usage, Shape::Anthropic).passes, expected);
}

#[test]
fn a_refusal_is_free_only_before_output_and_in_a_free_category() {
    for (category, output, free) in
        [("cyber", 0, true), ("cyber", 5, false), ("bio", 0, false), ("new", 0, false)]
    {
        let message = json!({"type": "message", "stop_reason": "refusal", "stop_details": {"category": category},
            "usage": {"input_tokens": 400, "output_tokens": output}});
        let read = outcome(&message.to_string(), Shape::Anthropic).unwrap();
        assert_eq!(read == Outcome::Unbilled, free, "{category} {output}");
    }
}

#[test]
fn chat_details_are_inside_their_counts() {
    let whole = json!({"object": "chat.completion", "service_tier": "flex",
        "choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150,
            "prompt_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 30, "audio_tokens": 10, "image_tokens": 5},
            "completion_tokens_details": {"reasoning_tokens": 15, "audio_tokens": 8, "rejected_prediction_tokens": 2}}});
    let counts = [
        (Input, 40),
        (CacheRead, 20),
        (CacheWrite, 30),
        (AudioInput, 10),
        (Output, 42),
        (AudioOutput, 8),
    ];
    assert_counts(&whole, Shape::Openai, &counts);
    assert_eq!(used(whole, Shape::Openai).tier, Some(Tier::Flex));

    let overlapping = json!({"prompt_tokens": 100, "completion_tokens": 0,
        "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 70}});
    assert_counts(overlapping, Shape::Openai, &[(CacheWrite, 70), (CacheRead, 30)]);
}

#[test]
fn compatible_providers_lose_nothing_and_add_nothing() {
    let plain = &[(Input, 100), (Output, 50)][..];
    let cached = &[(Input, 40), (CacheRead, 60), (Output, 50)][..];
    let thought = &[(Input, 100), (Output, 80)][..];
    let rows = [
        (
            "DeepSeek",
            json!({"prompt_cache_hit_tokens": 60, "prompt_cache_miss_tokens": 40,
            "prompt_tokens_details": {"cached_tokens": 60}}),
            cached,
        ),
        (
            "Groq",
            json!({"queue_time": 0.02, "prompt_time": 1.0, "completion_time": 2, "total_time": 3}),
            plain,
        ),
        (
            "Mistral",
            json!({"num_cached_tokens": 60, "prompt_audio_seconds": null, "request_count": 1}),
            cached,
        ),
        ("Moonshot", json!({"cached_tokens": 60}), cached),
        (
            "OpenRouter",
            json!({"cost": 2, "is_byok": false, "cost_details": {"upstream_inference_cost": 19}}),
            plain,
        ),
        ("SGLang", json!({"reasoning_tokens": 30}), plain),
        (
            "xAI",
            json!({"total_tokens": 180, "completion_tokens_details": {"reasoning_tokens": 30},
            "num_sources_used": 0, "cost_in_usd_ticks": 158_500}),
            thought,
        ),
        ("hidden thoughts", json!({"total_tokens": 180}), thought),
        (
            "no total",
            json!({"total_tokens": null, "reasoning_tokens": 70}),
            &[(Input, 100), (Output, 120)],
        ),
        (
            "Perplexity",
            json!({"reasoning_tokens": 30, "citation_tokens": 7, "num_search_queries": 2}),
            &[(Input, 107), (Output, 80), (WebSearch, 2)],
        ),
        (
            "cache inside",
            json!({"cache_read_input_tokens": 60, "cache_creation_input_tokens": 0}),
            cached,
        ),
        (
            "cache beside",
            json!({"cache_read_input_tokens": 60, "total_tokens": 210}),
            &[(Input, 100), (CacheRead, 60), (Output, 50)],
        ),
    ];
    for (provider, extra, counts) in rows {
        let mut usage = json!({"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150});
        usage.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        let expected = [pass(counts.iter().copied())];
        assert_eq!(used(usage, Shape::Openai).passes, expected, "{provider}");
    }
}

fn response(extra: Value) -> Value {
    let mut whole = json!({"object": "response", "status": "completed", "error": null, "output": [],
        "usage": {"input_tokens": 100, "output_tokens": 50, "total_tokens": 150}});
    whole.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    whole
}

#[test]
fn responses_split_cache_writes_by_lifetime() {
    let mut whole = response(json!({"object": "response.compaction", "status": null}));
    whole["usage"]["input_tokens_details"] = json!({"cached_tokens": 20, "cache_write_tokens": 70});
    let rest = [(Input, 10), (CacheRead, 20), (Output, 50)];
    let with = |writes: &[(Class, u64)]| [&rest, writes].concat();
    assert_counts(&whole, Shape::Responses, &with(&[(CacheWrite, 70)]));
    whole["prompt_cache_options"] = json!({"ttl": "12h"});
    assert_counts(&whole, Shape::Responses, &with(&[(CacheWriteLong, 70)]));
    whole["usage"]["input_tokens_details"]["cache_write_tokens_details"] =
        json!({"ttl_30m_tokens": 30, "ttl_12h_tokens": 40});
    assert_counts(&whole, Shape::Responses, &with(&[(CacheWrite, 30), (CacheWriteLong, 40)]));
}

#[test]
fn searches_come_from_tool_usage_or_else_from_the_items() {
    let search = |action, status| json!({"type": "web_search_call", "status": status, "action": {"type": action}});
    let mut whole = response(
        json!({"output": [search("search", "completed"), search("search", "completed"),
        search("open_page", "completed"), search("search", "failed"), {"type": "file_search_call"}]}),
    );
    let counts = |web| [(Input, 100), (Output, 50), (WebSearch, web), (FileSearch, 1)];
    assert_counts(&whole, Shape::Responses, &counts(2));
    whole["tool_usage"] =
        json!({"web_search": {"num_requests": 1}, "image_gen": {"input_tokens": 0}});
    assert_counts(&whole, Shape::Responses, &counts(1));
}

#[test]
fn the_image_tool_is_a_pass_of_its_own() {
    let mut whole =
        response(json!({"output": [{"type": "image_generation_call", "result": "AAAA"}],
        "tools": [{"type": "function"}, {"type": "image_generation", "model": "painter"}]}));
    assert_eq!(outcome(&whole.to_string(), Shape::Responses), Ok(Outcome::Unfinished));
    whole["tool_usage"] =
        json!({"image_gen": {"input_tokens": 30, "output_tokens": 4000, "total_tokens": 4030}});
    let image = Pass { model: Some("painter".into()), ..pass([(Input, 30), (ImageOutput, 4000)]) };
    assert_eq!(used(whole, Shape::Responses).passes, [pass([(Input, 100), (Output, 50)]), image]);
}

#[test]
fn embeddings_have_only_input() {
    for usage in [json!({"prompt_tokens": 8, "total_tokens": 8}), json!({"total_tokens": 8})] {
        let whole = json!({"object": "list", "data": [{"embedding": [0.5, 0.25]}], "usage": usage});
        assert_counts(whole, Shape::Embeddings, &[(Input, 8)]);
    }
}

#[test]
fn gemini_thoughts_are_output_in_either_spelling() {
    let counts = [(Input, 264), (Output, 1093)];
    let rest = json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 264,
        "candidatesTokenCount": 104, "thoughtsTokenCount": 989, "totalTokenCount": 1357}});
    let sdk = json!({"candidates": [{"finish_reason": "STOP", "grounding_metadata": null, "index": null}],
        "prompt_feedback": null, "usage_metadata": {"prompt_token_count": 264, "candidates_token_count": 104,
        "thoughts_token_count": 989, "total_token_count": null, "cache_tokens_details": null, "service_tier": null}});
    let inclusive = json!({"promptTokenCount": 264, "candidatesTokenCount": 1093, "thoughtsTokenCount": 989, "totalTokenCount": 1357});
    let unlisted =
        json!({"promptTokenCount": 264, "candidatesTokenCount": 104, "totalTokenCount": 1357});
    for form in [&rest, &rest["usageMetadata"], &sdk, &sdk["usage_metadata"], &inclusive, &unlisted]
    {
        assert_counts(form, Shape::Gemini, &counts);
    }
}

#[test]
fn gemini_modalities_tools_and_searches() {
    let of = |modality, count| json!({"modality": modality, "tokenCount": count});
    let whole = json!({
        "candidates": [{"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": ["a", "b", ""]}}],
        "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 400, "toolUsePromptTokenCount": 50,
            "candidatesTokenCount": 1300, "totalTokenCount": 2350, "trafficType": "ON_DEMAND_PRIORITY",
            "promptTokensDetails": [of("TEXT", 700), of("AUDIO", 300)],
            "cacheTokensDetails": [of("TEXT", 300), of("AUDIO", 100)],
            "candidatesTokensDetails": [of("IMAGE", 1120)]}});
    let counts = [
        (Input, 450),
        (AudioInput, 200),
        (CacheRead, 300),
        (AudioCacheRead, 100),
        (Output, 180),
        (ImageOutput, 1120),
        (WebSearch, 2),
    ];
    assert_counts(&whole, Shape::Gemini, &counts);
    assert_eq!(used(whole, Shape::Gemini).tier, Some(Tier::Priority));

    let blocked = json!({"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 9}});
    assert_counts(blocked, Shape::Gemini, &[(Input, 9)]);
}

#[test]
fn generic_takes_counts_that_the_caller_mapped() {
    let usage = json!({"input": 5, "output": 6.0, "cache_read": 7});
    assert_counts(&usage, Shape::Generic, &[(Input, 5), (Output, 6), (CacheRead, 7)]);
    assert!(outcome(&usage.to_string(), Shape::Openai).is_err());
}

#[test]
fn only_a_whole_number_at_the_top_is_an_unknown_class() {
    let usages = [
        (Shape::Anthropic, json!({"input_tokens": 5, "output_tokens": 0})),
        (Shape::Responses, json!({"input_tokens": 5, "output_tokens": 0})),
        (Shape::Openai, json!({"prompt_tokens": 5, "completion_tokens": 0})),
        (Shape::Embeddings, json!({"prompt_tokens": 5})),
        (Shape::Gemini, json!({"promptTokenCount": 5})),
        (Shape::Generic, json!({"input": 5})),
    ];
    for (shape, mut usage) in usages {
        for harmless in [
            json!(0),
            json!(null),
            json!("9"),
            json!(true),
            json!(0.25),
            json!({"n": 9}),
            json!([9]),
        ] {
            usage["novel"] = harmless;
            assert_counts(&usage, shape, &[(Input, 5)]);
        }
        usage["novel"] = json!(9);
        assert_counts(&usage, shape, &[(Input, 5), (Unknown, 9)]);
    }
}
