//! Fitting changes the caps and the tier, and nothing else.

use super::traffic::captures;
use super::*;

const TO_50: Fit = Fit { output_cap: Some(50), pin_tier: true };

#[test]
fn every_other_byte_is_kept() {
    for (shape, before, after) in [
        (
            Anthropic,
            "{ \"x\": 1.10,\r\n \"max_\\u0074okens\" : 900 , \"y\":\"\\u00e9\"}\n",
            "{ \"x\": 1.10,\r\n \"max_\\u0074okens\" : 50 , \"y\":\"\\u00e9\"}\n",
        ),
        (
            Anthropic,
            r#"{"fallbacks":[{"max_tokens":99},{},{"max_tokens":9}],"max_tokens":9}"#,
            r#"{"fallbacks":[{"max_tokens":50},{},{"max_tokens":9}],"max_tokens":9}"#,
        ),
        (
            Openai,
            r#"{"model":"gpt-5.4","max_tokens":null }"#,
            r#"{"model":"gpt-5.4","max_tokens":null,"max_completion_tokens":50,"service_tier":"default" }"#,
        ),
        (
            Openai,
            r#"{"model":"my-model","service_tier":"flex"}"#,
            r#"{"model":"my-model","service_tier":"flex","max_tokens":50}"#,
        ),
        (
            Openai,
            r#"{"service_tier":"auto","max_tokens":99}"#,
            r#"{"service_tier":"default","max_tokens":50}"#,
        ),
        (Responses, " { } ", r#" {"max_output_tokens":50,"service_tier":"default"} "#),
        (Embeddings, r#"{"input":"a"}"#, r#"{"input":"a"}"#),
        (
            Gemini,
            r#"{"contents":[]}"#,
            r#"{"contents":[],"generationConfig":{"maxOutputTokens":50}}"#,
        ),
        (
            Gemini,
            r#"{"model":"m","contents":[]}"#,
            r#"{"model":"m","contents":[],"config":{"maxOutputTokens":50}}"#,
        ),
        (Gemini, r#"{"config":{"top_p":1}}"#, r#"{"config":{"top_p":1,"max_output_tokens":50}}"#),
        (
            Generic,
            r#"{"parameters":{"max_new_tokens":99}}"#,
            r#"{"parameters":{"max_new_tokens":50}}"#,
        ),
    ] {
        assert_eq!(fit(before, shape, TO_50).unwrap(), after);
    }
}

#[test]
fn a_cap_that_would_not_hold_is_not_written() {
    assert!(!bound(Generic, json!({})).can_fit);
    assert!(fit(r#"{"prompt":"a"}"#, Generic, TO_50).is_err());
    let to_zero = Fit { output_cap: Some(0), pin_tier: false };
    assert!(fit(r#"{"contents":[]}"#, Gemini, to_zero).is_err());
}

fn assert_fits(shape: Shape, body: &str, random: &mut fastrand::Rng) {
    let mut expected = read(shape, body).unwrap_or_else(|error| panic!("{body}: {error}"));
    let how = Fit {
        output_cap: (expected.can_fit && random.u8(..4) > 0).then(|| random.u64(1..2_000)),
        pin_tier: random.bool(),
    };
    for attempt in &mut expected.attempts {
        attempt.output_cap = attempt.output_cap.into_iter().chain(how.output_cap).min();
        attempt.tier = attempt.tier.or(how.pin_tier.then_some(Tier::Standard));
    }
    let fitted = fit(body, shape, how).unwrap();
    assert_eq!(read(shape, &fitted), Ok(expected), "{how:?}\n{body}\n{fitted}");
    assert_eq!(fit(&fitted, shape, how).unwrap(), fitted);
}

/// An object with some of `keys`, each null, zero or a count.
fn caps(keys: &[&str], random: &mut fastrand::Rng) -> Value {
    let members = keys.iter().filter_map(|key| match random.u8(..6) {
        0 | 1 => None,
        2 => Some((*key, Value::Null)),
        3 => Some((*key, 0.into())),
        _ => Some((*key, random.u64(1..3_000).into())),
    });
    members.collect()
}

fn random_changes(shape: Shape, random: &mut fastrand::Rng) -> Value {
    let mut changes = match shape {
        Anthropic => caps(&["max_tokens"], random),
        Openai => caps(&["max_tokens", "max_completion_tokens"], random),
        Responses => caps(&["max_output_tokens"], random),
        Generic => caps(&["max_tokens", "maxOutputTokens"], random),
        Embeddings | Gemini => json!({}),
    };
    match shape {
        _ if random.u8(..4) == 0 => {}
        Anthropic => {
            let fallbacks = (0..random.u8(..4)).map(|_| {
                let mut fallback = caps(&["max_tokens"], random);
                fallback["model"] = "other".into();
                fallback
            });
            changes["fallbacks"] = fallbacks.collect();
        }
        Openai | Responses => {
            let tiers = [None, Some("auto"), Some("flex"), Some("priority")];
            changes["service_tier"] = random.choice(tiers).unwrap().into();
        }
        Gemini => {
            let place = random.choice(["config", "generationConfig", "generation_config"]);
            let key = random.choice(["maxOutputTokens", "max_output_tokens"]);
            let settings = caps(&[key.unwrap(), "top_k"], random);
            changes[place.unwrap()] = (random.u8(..6) > 0).then_some(settings).into();
        }
        Generic => changes["options"] = caps(&["num_predict"], random),
        Embeddings => {}
    }
    if random.bool() {
        changes["model"] = random.choice(["gpt-5.4", "other", "models/other"]).into();
    }
    changes
}

#[test]
fn a_fitted_request_has_the_fitted_bound() {
    let mut random = fastrand::Rng::with_seed(2);
    for shape in [Anthropic, Openai, Responses, Embeddings, Gemini, Generic] {
        for _ in 0..500 {
            let body = body(shape, random_changes(shape, &mut random));
            let text = match random.bool() {
                true => format!("{body:#}\n"),
                false => body.to_string(),
            };
            assert_fits(shape, &text, &mut random);
        }
    }
    for capture in captures() {
        assert_fits(capture.shape, &capture.body.to_string(), &mut random);
    }
}
