//! Which shape a body is taken for.

use super::*;

#[test]
fn structure_decides_and_the_model_breaks_ties() {
    let neutral = json!({"max_tokens": 1, "messages": [{"role": "user", "content": "hi"}]});
    let mixed = json!({"system": "s", "n": 2, "messages": []});
    for (body, native, shape) in [
        (neutral.clone(), Anthropic, Some(Anthropic)),
        (neutral.clone(), Openai, Some(Openai)),
        (neutral.clone(), Gemini, Some(Openai)),
        (neutral, Generic, Some(Openai)),
        (json!({"system": "s", "messages": []}), Generic, Some(Anthropic)),
        (json!({"messages": [], "tools": [{"name": "a"}]}), Generic, Some(Anthropic)),
        (part(Anthropic, json!({"type": "tool_result"})), Openai, Some(Anthropic)),
        (json!({"messages": [{"tool_call_id": "a"}]}), Anthropic, Some(Openai)),
        (mixed.clone(), Anthropic, Some(Anthropic)),
        (mixed, Generic, Some(Generic)),
        (json!({"input": "hi"}), Openai, Some(Responses)),
        (json!({"input": "hi"}), Embeddings, Some(Embeddings)),
        (json!({"input": "hi"}), Generic, None),
        (json!({"input": ["hi"]}), Generic, Some(Embeddings)),
        (json!({"input": "hi", "max_output_tokens": 1}), Generic, Some(Responses)),
        (json!({"input": "hi", "max_tokens": 1}), Generic, Some(Generic)),
        (json!({"contents": "hi"}), Generic, Some(Gemini)),
        (json!({"contents": "hi", "max_tokens": 1}), Generic, Some(Generic)),
        (json!({"prompt": "hi"}), Generic, Some(Generic)),
        (json!({"prompt": "hi"}), Openai, None),
        (json!({"messages": [], "contents": []}), Gemini, None),
    ] {
        let text = body.to_string();
        let inferred = Request::parse(&text).unwrap().infer_shape(Some(native));
        assert_eq!(inferred.as_ref().ok(), shape.as_ref(), "{body} for {native:?}");
        assert!(inferred.err().is_none_or(|error| error.0.contains("--shape")));
    }
}

#[test]
fn geminis_prefix_is_dropped_from_a_model() {
    let request = Request::parse(r#"{"model":"models/gemini-4-neon"}"#).unwrap();
    assert_eq!(request.model(), Ok(Some("gemini-4-neon")));
}
