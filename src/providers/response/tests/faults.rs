//! Errors, responses with no usage, and input that cannot settle a hold.

use super::*;

#[test]
fn a_providers_error_costs_nothing_unless_it_is_a_timeout() {
    let refused = [
        json!({"type": "error", "error": {"type": "rate_limit_error", "message": "x"}, "request_id": "r"}),
        json!({"error": {"message": "set a timeout", "type": "invalid_request_error", "param": null, "code": null}}),
        json!([{"error": {"code": 400, "message": "x", "status": "INVALID_ARGUMENT"}}]),
        json!({"object": "error", "message": "x", "type": "invalid_model", "code": "1500"}),
        json!({"code": "Client specified an invalid argument", "error": "x"}),
    ];
    let timed_out = [
        json!({"type": "error", "error": {"type": "timeout_error", "message": "x"}}),
        json!({"error": {"code": 504, "message": "x"}}),
        json!({"error": {"message": "x", "status": "CANCELLED"}}),
    ];
    for shape in [Shape::Anthropic, Shape::Embeddings, Shape::Generic] {
        for body in &refused {
            assert_eq!(outcome(&body.to_string(), shape), Ok(Outcome::Unbilled), "{body}");
        }
        for body in &timed_out {
            assert_eq!(outcome(&body.to_string(), shape), Ok(Outcome::Unfinished), "{body}");
        }
    }
}

#[test]
fn a_response_without_final_usage_owes_the_hold() {
    let choices = json!([{"message": {"content": "ok"}, "finish_reason": "stop"}]);
    for body in [
        json!({"choices": choices}),
        json!({"choices": choices, "usage": {}}),
        json!({"choices": choices, "usage": {"prompt_tokens": 0, "completion_tokens": 0}}),
        json!({"type": "message", "stop_reason": null, "usage": {"input_tokens": 25, "output_tokens": 1}}),
        json!({"object": "response", "status": "cancelled", "output": [], "usage": null}),
        json!({"object": "response", "status": "failed", "output": [{"type": "reasoning"}], "error": {"code": "server_error"}}),
        json!({"candidates": [{"finishReason": "STOP"}]}),
        json!(": keep-alive\n\n"),
    ] {
        assert_eq!(outcome(&body.to_string(), Shape::Generic), Ok(Outcome::Unfinished), "{body}");
    }
}

#[test]
fn bad_input_names_its_cause_and_quotes_nothing() {
    let deep = format!(r#"{{"usage":{}"#, "[".repeat(100_000));
    let wide = format!(r#"{{"usage":{{"CANARY":[{}0]}}}}"#, "0,".repeat(200_000));
    let rows = [
        (" \n", "empty"),
        ("{}", "not a provider's"),
        ("[]", "not a provider's"),
        ("data: {\"CANARY\":1}\n\n", "not a provider's"),
        (r#"{"usage":null}"#, "not a provider's"),
        (r#"{"error":{}}"#, "not a provider's"),
        (r#"{"error":"CANARY"}"#, "not a provider's"),
        (r#"{"decision":"deny","error":"policy_denied","code":1}"#, "not a provider's"),
        (r#"{"input_tokens":25}"#, "not a provider's"),
        ("null", "neither"),
        ("<html>CANARY</html>", "neither"),
        (r#"["CANARY"]"#, "item 1"),
        (r#"{"model":"CANARY","messages":[{"role":"user"}]}"#, "a request"),
        (r#"{"model":"CANARY","input":"CANARY"}"#, "a request"),
        (r#"{"object":"response","status":"queued","usage":null}"#, "still queued"),
        (r#"{"usage":{"output_tokens":5}}"#, "lacks"),
        (r#"{"usage":"CANARY"}"#, "not an object"),
        (r#"{"input_tokens":-1,"output_tokens":1}"#, "usage.input_tokens is negative"),
        (r#"{"input_tokens":1,"output_tokens":1.5}"#, "usage.output_tokens is not a whole"),
        (r#"{"input_tokens":"CANARY","output_tokens":1}"#, "not a number"),
        (r#"{"input":18446744073709551616}"#, "too large"),
        (r#"{"input":1,"CANARY":1e30}"#, "too large"),
        (
            r#"{"input_tokens":1,"output_tokens":1,"iterations":[{"output_tokens":-1}]}"#,
            "iterations[0]",
        ),
        (r#"{"input":1,"CANARY":1,"CANARY":1}"#, "twice"),
        (r#"{"promptTokenCount":9,"prompt_token_count":1}"#, "twice"),
        (r#"{"usage":{"input":9},"us\u0061ge":{"input":1}}"#, "twice"),
        (r#"{"usage":{"input":9}} {"usage":{"input":1}}"#, "more than one"),
        (r#"{"input":9} {"input":1}"#, "more than one"),
        (r#"{"usage":{"input":9},"CANARY":"CAN"#, "cut short"),
        (r#"[{"usage":{"input":9}}"#, "cut short"),
        (r#""data: CANARY"#, "cut short"),
        (r#"{"usage":CANARY}"#, "line 1 column 10"),
        (&deep, "recursion limit"),
        (&wide, "too many values"),
    ];
    for (body, cause) in rows {
        let BadResponse(message) = outcome(body, Shape::Generic).unwrap_err();
        assert!(message.contains(cause), "{cause}: {message}");
        assert!(!message.to_uppercase().replace('_', "").contains("CANARY"), "{message}");
    }
}

#[test]
fn usage_of_another_api_is_refused() {
    let bodies = [
        (
            Shape::Anthropic,
            json!({"input_tokens": 5, "output_tokens": 1, "cache_read_input_tokens": 9}),
        ),
        (
            Shape::Anthropic,
            json!({"type": "message", "usage": {"input_tokens": 5, "output_tokens": 1}}),
        ),
        (
            Shape::Responses,
            json!({"input_tokens": 5, "output_tokens": 1, "input_tokens_details": {}}),
        ),
        (Shape::Responses, json!({"object": "response", "status": "completed"})),
        (Shape::Openai, json!({"prompt_tokens": 5, "completion_tokens": 1})),
        (Shape::Embeddings, json!({"prompt_tokens": 5, "total_tokens": 5})),
        (Shape::Gemini, json!({"promptTokenCount": 5})),
    ];
    for (own, body) in &bodies {
        for (shape, _) in &bodies {
            assert_eq!(
                outcome(&body.to_string(), *shape).is_ok(),
                shape == own,
                "{shape:?} {body}"
            );
        }
    }
}
