//! How Anthropic and OpenAI spell one question and its answer.

use hyper::HeaderMap;
use hyper::header::HeaderValue;
use serde::Serialize;
use serde_json::{Value, json};

use crate::doors::upstream::{ANTHROPIC, OPENAI, Provider};
use crate::protocol::Downstream;

/// OpenAI's JSON mode refuses a request that does not say the word, and Anthropic has no such mode.
const ASK_FOR_JSON: &str = "Reply with one JSON object and nothing else.";

#[derive(Clone, Copy, Default)]
pub struct Prompt<'a> {
    pub text: &'a str,
    pub system: Option<&'a str>,
    pub wants_json: bool,
    /// Claude's `effort`, such as `low`. Left out for a model that has none.
    pub effort: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct Completion {
    pub model: Option<String>,
    /// Empty if the model declined.
    pub text: String,
    pub stop_reason: Option<String>,
    pub usage: Tokens,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tokens {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Api {
    Anthropic,
    Openai,
}

impl Api {
    pub const ALL: [Self; 2] = [Self::Anthropic, Self::Openai];

    pub fn provider(self) -> &'static Provider {
        match self {
            Self::Anthropic => &ANTHROPIC,
            Self::Openai => &OPENAI,
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::Openai => "/chat/completions",
        }
    }

    /// The headers that a call needs. `None` if the environment has no key.
    pub fn credentials(self) -> Option<HeaderMap> {
        let (name, mut value) = self.provider().key_variables.iter().find_map(|&variable| {
            let key = std::env::var(variable).ok().filter(|key| !key.trim().is_empty())?;
            let (name, value) = match variable {
                "ANTHROPIC_API_KEY" => ("x-api-key", key.trim().into()),
                _ => ("authorization", format!("Bearer {}", key.trim())),
            };
            Some((name, HeaderValue::try_from(value).ok()?))
        })?;
        value.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert(name, value);
        if let Self::Anthropic = self {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        Some(headers)
    }

    pub fn request(self, to: &Downstream, prompt: &Prompt) -> Value {
        let system = prompt.system.into_iter().chain(prompt.wants_json.then_some(ASK_FOR_JSON));
        let system = Some(system.collect::<Vec<_>>().join("\n\n")).filter(|s| !s.is_empty());
        let user = json!({"role": "user", "content": prompt.text});
        let mut request = json!({"model": to.model});
        let mut set = |key: &str, value: Option<Value>| {
            if let Some(value) = value {
                request[key] = value;
            }
        };
        match self {
            Self::Anthropic => {
                let adapts = thinks_adaptively(&to.model);
                let effort = prompt.effort.filter(|_| adapts);
                set("max_tokens", Some(to.max_tokens.into()));
                set("system", system.map(Into::into));
                set("messages", Some(Value::Array(vec![user])));
                set("thinking", adapts.then(|| json!({"type": "adaptive"})));
                set("output_config", effort.map(|effort| json!({"effort": effort})));
            }
            Self::Openai => {
                let system = system.map(|system| json!({"role": "system", "content": system}));
                set("max_completion_tokens", Some(to.max_tokens.into()));
                set("messages", Some(system.into_iter().chain([user]).collect()));
                set("response_format", prompt.wants_json.then(|| json!({"type": "json_object"})));
            }
        }
        request
    }

    pub fn completion(self, body: &[u8]) -> Option<Completion> {
        let response: Value = serde_json::from_slice(body).ok()?;
        let (text, stop_reason, counts) = match self {
            Self::Anthropic => {
                let blocks = response["content"].as_array()?.iter();
                let texts = blocks.filter(|block| block["type"] == "text");
                let text = texts.filter_map(|block| block["text"].as_str()).collect();
                (text, response["stop_reason"].as_str(), ["input_tokens", "output_tokens"])
            }
            Self::Openai => {
                let choice = response["choices"].get(0)?;
                let message = choice.get("message")?;
                let declined = message["refusal"].as_str().filter(|why| !why.is_empty());
                let stop_reason = declined.map(|_| "refusal").or(choice["finish_reason"].as_str());
                let text = message["content"].as_str().unwrap_or_default().into();
                (text, stop_reason, ["prompt_tokens", "completion_tokens"])
            }
        };
        let [input_tokens, output_tokens] = counts.map(|name| response["usage"][name].as_u64());
        Some(Completion {
            model: response["model"].as_str().map(Into::into),
            // What a model wrote before it declined is no answer.
            text: if stop_reason == Some("refusal") { String::new() } else { text },
            stop_reason: stop_reason.map(Into::into),
            usage: Tokens { input_tokens, output_tokens },
        })
    }
}

/// Models before 4.6 refuse a request that asks them to.
fn thinks_adaptively(model: &str) -> bool {
    // A date is too large for a `u8`.
    let mut version = model.split(['-', '.']).filter_map(|part| part.parse::<u8>().ok());
    (version.next(), version.next()) >= (Some(4), Some(6))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_recent_models_are_asked_to_think_adaptively() {
        let models = [
            ("claude-opus-5", true),
            ("claude-sonnet-4-6", true),
            ("claude-haiku-4-5-20251001", false),
            ("claude-sonnet-4-20250514", false),
            ("claude-3-7-sonnet-latest", false),
            ("own-model", false),
        ];
        for (model, adapts) in models {
            assert_eq!(super::thinks_adaptively(model), adapts, "{model}");
        }
    }
}
