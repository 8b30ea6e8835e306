//! What is refused, and what the refusal may say.

use super::traffic::captures;
use super::*;

fn unknown(result: Result<Bound, Unreadable>) -> String {
    match result {
        Err(Unreadable::Unknown { what, .. }) => what,
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_is_unknown_is_refused_by_position() {
    let cost = "paveo knows the cost of";
    for (shape, body, message) in [
        (
            Anthropic,
            r#"{"messages":[],"max_tokns":1}"#,
            format!(
                "parameter 2 of the request is not one that {cost}; did you mean `max_tokens`?"
            ),
        ),
        (
            Anthropic,
            r#"{"messages":[{"content":[{"type":"text","zzz":1}]}]}"#,
            format!("key 2 of messages[0].content[0] is not one that {cost}"),
        ),
        (
            Anthropic,
            r#"{"messages":[],"betas":["effort-2025-11-24,zzz"]}"#,
            format!("beta 2 of the body is not one that {cost}"),
        ),
        (
            Gemini,
            r#"{"contents":[],"generationConfig":{"maxOutputToken":1}}"#,
            format!(
                "key 1 of generationConfig is not one that {cost}; did you mean `maxOutputTokens`?"
            ),
        ),
        (
            Responses,
            r#"{"tools":[{"type":"zzz"}]}"#,
            "tools[0] is of a type that paveo does not know the cost of".into(),
        ),
        (
            Responses,
            r#"{"service_tier":"zzz"}"#,
            "service_tier has a value that paveo does not know the cost of".into(),
        ),
        (Generic, r#"{"zzz":1}"#, format!("parameter 1 of the request is not one that {cost}")),
    ] {
        assert_eq!(unknown(read(shape, body)), message);
    }
}

#[test]
fn a_policy_can_vouch_for_parameters_and_betas() {
    let body = r#"{"messages":[{"my_note":"0123456789"}],"extra_headers":{}}"#;
    let request = Request::parse(body).unwrap();
    let patterns = ["my_*", "extra_headers"].map(WildMatch::new);
    let mut context = Context { betas: &["my_beta, effort-2025-11-24"], ..Context::default() };
    assert!(unknown(request.bound(Anthropic, &context)).starts_with("beta 1 of the headers"));
    context.accept_betas = &patterns;
    assert!(unknown(request.bound(Anthropic, &context)).starts_with("key 1 of messages[0]"));
    context.accept_parameters = &patterns[..1];
    assert!(unknown(request.bound(Anthropic, &context)).starts_with("extra_headers cannot"));
    context.accept_parameters = &patterns;
    assert!(request.bound(Anthropic, &context).unwrap().input_tokens >= body.len() as u64 - 2);
}

#[test]
fn bad_input_is_malformed() {
    for (shape, body, message) in [
        (Anthropic, "[]", "is not a JSON object"),
        (Anthropic, "{}", "the request has no `messages`"),
        (Anthropic, r#"{"messages":{}}"#, "messages is not a list"),
        (Anthropic, r#"{"messages":[{"content":[{}]}]}"#, "content[0] has no `type`"),
        (Anthropic, r#"{"model":1}"#, "`model` is not"),
        (Anthropic, r#"{"model":"a","model":"b"}"#, "`model` is given twice"),
        (
            Anthropic,
            r#"{"messages":[],"max_tokens":null,"max_tokens":1}"#,
            "max_tokens is given twice",
        ),
        (
            Anthropic,
            r#"{"messages":[],"tools":[{"type":"custom","type":"web_search_1"}]}"#,
            "tools[0].type is given twice",
        ),
        (
            Anthropic,
            r#"{"messages":[],"fallbacks":[{"model":"a","model":"b"}]}"#,
            "fallbacks[0].model is given twice",
        ),
        (
            Gemini,
            r#"{"contents":[],"config":{"maxOutputTokens":1,"max_output_tokens":9}}"#,
            "is given twice",
        ),
        (Openai, r#"{"messages":[],"n":0}"#, "n asks for no outputs"),
        (
            Openai,
            r#"{"messages":[],"n":1e15,"max_tokens":1e15}"#,
            "more output than can be counted",
        ),
        (Embeddings, r#"{"input":[{}]}"#, "input[0] is neither"),
    ] {
        let result = read(shape, body);
        assert!(
            matches!(&result, Err(Unreadable::Malformed(it)) if it.0.contains(message)),
            "{body}: {result:?}"
        );
    }
    for cap in
        ["-1", "1.5", "1e30", "18446744073709551615", "18446744073709551616", "\"9\"", "true"]
    {
        let result = read(Anthropic, &format!(r#"{{"messages":[],"max_tokens":{cap}}}"#));
        assert!(matches!(result, Err(Unreadable::Malformed(_))), "{cap}");
    }
}

#[test]
fn a_repeat_that_changes_nothing_is_counted_twice() {
    let tokens = |body| read(Responses, body).unwrap().input_tokens;
    assert_eq!(
        tokens(r#"{"user":"a","user":"a"}"#),
        tokens(r#"{"user":"a"}"#) + r#","user":"a""#.len() as u64
    );
}

#[test]
fn the_deepest_body_that_parses_is_walked() {
    let nested = format!(r#"{{"contents":{}"hi"{}}}"#, "[".repeat(126), "]".repeat(126));
    assert!(read(Gemini, &nested).unwrap().input_tokens > 126);
}

/// The JSON Pointer of every value. Lists are sampled, since their elements are alike.
fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    const SCHEMAS: [&str; 3] = ["input_schema", "parameters", "parametersJsonSchema"];
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().take(2) {
                pointers(item, format!("{at}/{index}"), found);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| !SCHEMAS.contains(&key.as_str()))
            {
                pointers(member, format!("{at}/{key}"), found);
            }
        }
        _ => {}
    }
    found.push(at);
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > 64 => *text = "long".into(),
        Value::Array(items) => {
            items.truncate(2);
            items.iter_mut().for_each(shorten);
        }
        Value::Object(members) => members.values_mut().for_each(shorten),
        _ => {}
    }
}

#[test]
fn a_canary_in_any_position_reaches_no_message() {
    const CANARY: &str = "canary-7f3a";
    let mut refused = 0;
    for mut capture in captures() {
        shorten(&mut capture.body);
        let mut places = Vec::new();
        pointers(&capture.body, String::new(), &mut places);
        for (place, as_key) in places.iter().flat_map(|place| [(place, true), (place, false)]) {
            let mut body = capture.body.clone();
            match body.pointer_mut(place).unwrap() {
                Value::Object(members) if as_key => {
                    drop(members.insert(CANARY.into(), CANARY.into()))
                }
                value if as_key => *value = json!([{CANARY: [CANARY]}]),
                value => *value = CANARY.into(),
            }
            let body = body.to_string();
            let bound = capture.bound(&body);
            refused += usize::from(bound.is_err());
            let lowest = Fit { output_cap: Some(1), pin_tier: true };
            let said = format!("{:?} {:?}", bound, fit(&body, capture.shape, lowest).err());
            assert!(!said.contains(CANARY), "{}: {said}", capture.name);
        }
    }
    assert!(refused > 500, "{refused}");
}
