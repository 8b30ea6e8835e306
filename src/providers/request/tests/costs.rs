//! What each part of a request adds to its bound.

use super::*;
use crate::providers::request::image::tests::png;

#[test]
fn text_costs_its_decoded_bytes() {
    for (shape, key) in [
        (Anthropic, "system"),
        (Responses, "input"),
        (Embeddings, "input"),
        (Gemini, "contents"),
        (Generic, "prompt"),
    ] {
        let tokens = |text: &str| bound(shape, json!({key: text})).input_tokens;
        assert_eq!(tokens("é\n\"😀") - tokens(""), 8, "{shape:?}");
    }
}

#[test]
fn the_tool_prompt_is_added_once_and_each_definition_every_time() {
    let added = |tools: Value| {
        let bytes = tools.to_string().len() as u64;
        let with = bound(Anthropic, json!({"tools": tools})).input_tokens;
        (with - bound(Anthropic, json!({})).input_tokens)
            .saturating_sub(bytes + "\"tools\":,".len() as u64)
    };
    assert_eq!(added(json!([])), 0);
    assert_eq!(added(json!([{"name": "a"}, {"name": "b"}])), 804);
    let defined = json!([{"type": "bash_20250124"}, {"type": "browser_toolset_20260801"}]);
    assert_eq!(added(defined), 804 + 325 + 8_000);
}

#[test]
fn a_providers_own_system_prompt_is_allowed_for() {
    let tokens = |model| bound(Openai, json!({"model": model})).input_tokens;
    assert_eq!(tokens("xai/Grok-4") - tokens("xai/Grit-4"), 1_000);
}

#[test]
fn an_image_costs_by_its_pixels_and_not_its_length() {
    type Wrap = fn(String) -> Value;
    let wraps: [(Shape, Wrap, u64); 4] = [
        (
            Anthropic,
            |data| json!({"type": "tool_result", "content": [{"type": "image", "source": {"type": "base64", "data": data}}]}),
            4_784 - 1,
        ),
        (
            Openai,
            |data| json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{data}")}}),
            36_001 - 3,
        ),
        (
            Responses,
            |data| json!({"type": "input_image", "image_url": format!("data:image/png;base64,{data}")}),
            36_001 - 3,
        ),
        (Gemini, |data| json!({"inlineData": {"mimeType": "image/png", "data": data}}), 0),
    ];
    for (shape, wrap, rise) in wraps {
        let tokens = |data| bound(shape, part(shape, wrap(data))).input_tokens;
        let small = tokens(png(8, 8, 9));
        assert_eq!(tokens(png(8, 8, 90_000)), small, "{shape:?}");
        assert_eq!(tokens(png(9_000, 9_000, 9)), small + rise, "{shape:?}");
        assert_eq!(tokens("unreadable".into()), small + rise, "{shape:?}");
    }
}

#[test]
fn an_image_is_costed_for_the_dearest_fallback() {
    let mut changes =
        part(Anthropic, json!({"type": "image", "source": {"type": "url", "url": "u"}}));
    changes["model"] = "claude-haiku-4-5".into();
    assert!((1_568..2_000).contains(&bound(Anthropic, changes.clone()).input_tokens));
    changes["fallbacks"] = json!([{"model": "claude-opus-5"}]);
    assert!(bound(Anthropic, changes).input_tokens > 4_784);
}

#[test]
fn content_that_is_not_in_the_bytes_fills_the_window() {
    let document = |source| part(Anthropic, json!({"type": "document", "source": source}));
    let item = |item| json!({"input": [item]});
    for (shape, changes, at) in [
        (
            Anthropic,
            document(json!({"type": "base64", "data": "x"})),
            Some("messages[0].content[0].source"),
        ),
        (
            Anthropic,
            document(json!({"type": "file", "file_id": "x"})),
            Some("messages[0].content[0].source"),
        ),
        (Anthropic, document(json!({"type": "text", "data": "x"})), None),
        (Anthropic, json!({"thread": {"type": "continue"}}), Some("thread")),
        (
            Anthropic,
            json!({"resumption": {"type": "enabled", "token": "x"}}),
            Some("resumption.token"),
        ),
        (Anthropic, json!({"resumption": {"type": "enabled"}}), None),
        (Openai, json!({"messages": [{"audio": {"id": "x"}}]}), Some("messages[0].audio")),
        (
            Openai,
            part(Openai, json!({"type": "image_url", "image_url": "data:application/pdf,x"})),
            Some("messages[0].content[0].image_url"),
        ),
        (Responses, json!({"conversation": {"id": "x"}}), Some("conversation")),
        (Responses, json!({"previous_response_id": null}), None),
        (Responses, item(json!({"id": "x"})), Some("input[0]")),
        (
            Responses,
            item(json!({"type": "reasoning", "id": "x", "encrypted_content": null})),
            Some("input[0]"),
        ),
        (Responses, item(json!({"type": "reasoning", "id": "x", "encrypted_content": "x"})), None),
        (Responses, item(json!({"type": "web_search_call", "id": "x"})), Some("input[0]")),
        (
            Responses,
            json!({"store": false, "input": [{"type": "web_search_call", "id": "x"}]}),
            None,
        ),
        (Gemini, json!({"config": {"cached_content": "x"}}), Some("config.cached_content")),
        (Gemini, json!({"contents": ["hi", {"uri": "x"}]}), Some("contents[1]")),
        (
            Gemini,
            part(Gemini, json!({"functionResponse": {"parts": [{"fileData": {}}]}})),
            Some("contents[0].parts[0].functionResponse.parts[0].fileData"),
        ),
        (
            Generic,
            part(Generic, json!({"type": "file", "file": {}})),
            Some("messages[0].content[0]"),
        ),
    ] {
        assert_eq!(bound(shape, changes.clone()).fills_window.as_deref(), at, "{changes}");
    }
}

#[test]
fn a_loop_on_the_server_needs_its_allowance_wherever_it_is_declared() {
    let added = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": {"type": "web_fetch_20260318"}}});
    let tools = |tools| json!({"tools": tools});
    for (shape, changes, needs) in [
        (Anthropic, part(Anthropic, added), "web_fetch at messages[0].content[0].tool.definition"),
        (
            Anthropic,
            json!({"context_management": {"edits": [{"type": "compact_20260112"}]}}),
            "compaction at context_management.edits[0]",
        ),
        (Anthropic, json!({"fallbacks": "default"}), "fallbacks at fallbacks"),
        (Anthropic, json!({"mcp_servers": [], "container": null}), ""),
        (Openai, json!({"web_search_options": {}}), "web_search at web_search_options"),
        (Openai, json!({"model": "gpt-5-search-api"}), "web_search at model"),
        (Openai, json!({"model": "gpt-rosalind-research"}), ""),
        (Responses, json!({"reasoning": {"mode": "pro"}}), "pro_reasoning at reasoning.mode"),
        (
            Responses,
            json!({"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}),
            "web_search at input[0].tools[0]",
        ),
        (
            Responses,
            json!({"input": [{"type": "configuration_update", "tools": {"add": [{"definition": {"type": "mcp"}}]}}]}),
            "mcp at input[0].tools.add[0].definition",
        ),
        (Responses, tools(json!([{"type": "tool_search"}])), "tool_search at tools[0]"),
        (Responses, tools(json!([{"type": "shell", "environment": {"type": "local"}}])), ""),
        (
            Responses,
            tools(json!([{"type": "shell", "environment": {"type": "container_auto"}}])),
            "code_execution at tools[0].environment",
        ),
        (
            Gemini,
            tools(json!([{"googleSearch": {}}, {"google_search": {}}])),
            "web_search at tools[0].googleSearch",
        ),
        (Gemini, tools(json!([{"google_search": null, "function_declarations": []}])), ""),
    ] {
        let unbounded = bound(shape, changes).unbounded;
        let found: String =
            unbounded.iter().map(|it| format!("{} at {}", it.allowance, it.at)).collect();
        assert_eq!(found, needs);
    }
}

#[test]
fn a_fallback_inherits_what_it_does_not_set() {
    let fallbacks = json!([
        {"model": "a"},
        {"model": "b", "max_tokens": 9_000, "speed": "standard", "thinking": {"type": "enabled", "budget_tokens": 2_000}},
    ]);
    let bound = bound(Anthropic, json!({"speed": "fast", "fallbacks": fallbacks}));
    let attempts = bound.attempts.iter();
    let attempts: Vec<_> =
        attempts.map(|it| (&*it.model, it.output_cap.unwrap(), it.tier.unwrap())).collect();
    assert_eq!(
        attempts,
        [
            ("claude-sonnet-5", 100, Tier::Priority),
            ("a", 100, Tier::Priority),
            ("b", 9_000, Tier::Standard)
        ]
    );
    assert_eq!(bound.least_output_cap, 2_001);
}

#[test]
fn caps_and_candidates_are_read_in_every_spelling() {
    for (shape, changes, cap, candidates) in [
        (Anthropic, json!({"max_tokens": 0}), Some(0), 1),
        (Openai, json!({"max_tokens": 9, "max_completion_tokens": 5, "n": 3}), Some(9), 3),
        (Openai, json!({"max_tokens": null, "n": null}), None, 1),
        (Responses, json!({"max_output_tokens": 1e3}), Some(1_000), 1),
        (Embeddings, json!({}), Some(0), 1),
        (
            Gemini,
            json!({"generationConfig": {"maxOutputTokens": "7", "candidate_count": "2"}}),
            Some(7),
            2,
        ),
        (Gemini, json!({"generation_config": {"max_output_tokens": 0}}), None, 1),
        (
            Gemini,
            json!({"config": {"max_output_tokens": 7, "thinking_config": {"thinking_budget": -1}}}),
            Some(7),
            1,
        ),
        (
            Generic,
            json!({"options": {"num_predict": 7}, "prompt": ["a", "b"], "best_of": 3}),
            Some(7),
            6,
        ),
    ] {
        let bound = bound(shape, changes.clone());
        assert_eq!(
            (bound.attempts[0].output_cap, bound.candidates),
            (cap, candidates),
            "{changes}"
        );
    }
}

#[test]
fn a_rate_is_left_open_only_where_an_account_setting_decides_it() {
    use {CacheWrite::*, Region::*, Tier::*};
    let cached = |ttl| part(Anthropic, json!({"type": "text", "cache_control": {"ttl": ttl}}));
    let open = Option::None;
    for (shape, changes, rates) in [
        (Anthropic, json!({}), (Some(Standard), Option::None, None)),
        (
            Anthropic,
            json!({"inference_geo": "us", "cache_control": {}}),
            (Some(Standard), Some(Regional), Short),
        ),
        (Anthropic, cached("1h"), (Some(Standard), Option::None, Long)),
        (Openai, json!({"service_tier": "auto"}), (open, Some(Global), Short)),
        (Openai, json!({"model": "claude-opus-5"}), (open, Option::None, Short)),
        (
            Responses,
            json!({"service_tier": "ultrafast", "prompt_cache_options": {"ttl": "12h"}}),
            (Some(Ultrafast), Some(Global), Long),
        ),
        (Gemini, json!({}), (Some(Standard), Some(Global), None)),
        (Gemini, json!({"serviceTier": "PRIORITY"}), (Some(Priority), Some(Global), None)),
    ] {
        let bound = bound(shape, changes.clone());
        assert_eq!((bound.attempts[0].tier, bound.region, bound.cache_write), rates, "{changes}");
    }
}

#[test]
fn audio_and_images_reach_their_own_rates() {
    let inline = |kind| part(Gemini, json!({"inline_data": {"mime_type": kind, "data": "x"}}));
    for (shape, changes, flags) in [
        (
            Openai,
            part(Openai, json!({"type": "input_audio", "input_audio": {}})),
            [true, false, false],
        ),
        (Openai, json!({"modalities": ["text", "audio"]}), [false, true, false]),
        (Gemini, inline("video/mp4"), [true, false, false]),
        (Gemini, inline("application/pdf"), [false; 3]),
        (Gemini, json!({"config": {"response_modalities": ["IMAGE"]}}), [false, false, true]),
        (Gemini, json!({"model": "gemini-3.8-flash-tts"}), [false, true, false]),
    ] {
        let bound = bound(shape, changes.clone());
        assert_eq!([bound.audio_input, bound.audio_output, bound.image_output], flags, "{changes}");
    }
}

#[test]
fn each_input_of_an_embeddings_batch_has_its_own_window() {
    let read = |input| {
        let bound = bound(Embeddings, json!({"input": input}));
        (bound.input_tokens, bound.windows)
    };
    let (none, _) = read(json!([]));
    assert_eq!(read(json!([90_001, 90_002])), (none + 2, 1));
    assert_eq!(read(json!([[1, 2], [3], [4]])), (none + 4, 3));
    assert_eq!(read(json!(["ab", "c"])), (none + 7, 2));
}
