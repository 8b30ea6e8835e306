//! Lowering a request's worst case by editing its text, so that all else stays byte for byte.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::rule::{Dialect, Groups, Rule, groups};
use super::{Reader, Request, chat, gemini, zero_is_a_cap};
use crate::json::Key;
use crate::providers::{Json, Malformed, Shape};

/// How to rewrite a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fit {
    /// No output cap stays above this, and a request with none is given it.
    pub output_cap: Option<u64>,
    /// A tier left to the account's setting becomes the standard one.
    pub pin_tier: bool,
}

/// The body to send in place of `body`.
pub fn fit(body: &str, shape: Shape, fit: Fit) -> Result<String, Malformed> {
    let request = Request::parse(body)?;
    let mut body = Cow::from(body);
    if let Some(cap) = fit.output_cap
        && shape != Shape::Embeddings
    {
        body = with_cap(&body, &request, shape, cap)?.into();
    }
    if fit.pin_tier && matches!(shape, Shape::Openai | Shape::Responses) {
        let tier = request.root().get("service_tier")?;
        if tier.is_none_or(|tier| tier.is_null() || tier.as_str() == Some("auto")) {
            let edit = Object::parse(&body)?.set("service_tier", "\"default\"");
            body = apply(&body, vec![edit]).into();
        }
    }
    Ok(body.into_owned())
}

/// A streamed Chat request that asks for its usage, if `body` is one that does not.
pub fn ask_for_stream_usage(body: &str) -> Option<String> {
    const KEY: &str = r#""stream""#;
    // Spares most requests that are no stream a parse.
    let value = |at: usize| body[at + KEY.len()..].trim_ascii_start().strip_prefix(':');
    let mut values = memchr::memmem::find_iter(body.as_bytes(), KEY).filter_map(value);
    values.find(|value| value.trim_ascii_start().starts_with("true"))?;
    let root = Object::parse(body).ok()?;
    root.find(Dialect::Plain, "stream").filter(|(_, stream)| *stream == "true")?;
    let edit = match root.find(Dialect::Plain, "stream_options") {
        None | Some((_, "null")) => root.set("stream_options", r#"{"include_usage":true}"#),
        Some((_, options)) => match Object::parse(options).ok()? {
            asked if matches!(asked.find(Dialect::Plain, "include_usage"), Some((_, "true"))) => {
                return None;
            }
            options => options.set("include_usage", "true"),
        },
    };
    Some(apply(body, vec![edit]))
}

fn with_cap(body: &str, request: &Request, shape: Shape, cap: u64) -> Result<String, Malformed> {
    if cap == 0 && !zero_is_a_cap(shape) {
        return Err(Malformed("this API takes no output cap of zero".into()));
    }
    let reader = Reader::of(shape, request.root());
    let root = Object::parse(body)?;
    let mut lowering = Lowering { shape, cap, dialect: reader.dialect, edits: Vec::new() };
    if !lowering.lower(&root, reader.parameters)? {
        let cap = cap.to_string();
        lowering.edits.push(match shape {
            Shape::Anthropic => root.set("max_tokens", &cap),
            Shape::Openai => root.set(chat::cap_key(request.model()?), &cap),
            Shape::Responses => root.set("max_output_tokens", &cap),
            Shape::Gemini => first_gemini_cap(&root, gemini::is_sdk(request.root()), &cap)?,
            Shape::Embeddings | Shape::Generic => {
                return Err(Malformed("the request has no output cap to lower".into()));
            }
        });
    }
    // A fallback with no cap of its own takes the request's.
    if shape == Shape::Anthropic
        && let Some((_, list)) = root.find(Dialect::Plain, "fallbacks")
        && list.starts_with('[')
    {
        static FALLBACK: Groups = groups! { max_tokens: Rule::Cap };
        let entries: Vec<&RawValue> =
            serde_json::from_str(list).map_err(|error| Malformed::syntax(&error))?;
        for entry in entries {
            lowering.lower(&Object::parse(entry.get())?, FALLBACK)?;
        }
    }
    Ok(apply(body, lowering.edits))
}

/// camelCase unless the settings are in snake_case: the Python SDK and REST read either, and the
/// JavaScript SDK silently drops snake_case.
fn first_gemini_cap<'b>(root: &Object<'b>, sdk: bool, cap: &str) -> Result<Edit<'b>, Malformed> {
    let (name, new_key) = match sdk {
        true => ("config", "config"),
        false => ("generation_config", "generationConfig"),
    };
    match root.find(Dialect::Protobuf, name) {
        Some((_, settings)) if settings != "null" => {
            let settings = Object::parse(settings)?;
            let snake = settings.members.iter().any(|(key, _)| key.contains('_'));
            let key = match settings.find(Dialect::Protobuf, "max_output_tokens") {
                Some((key, _)) => key,
                None if snake => "max_output_tokens",
                None => "maxOutputTokens",
            };
            Ok(settings.set(key, cap))
        }
        found => {
            let key = found.map_or(new_key, |(key, _)| key);
            Ok(root.set(key, &format!("{{\"maxOutputTokens\":{cap}}}")))
        }
    }
}

struct Lowering<'b> {
    shape: Shape,
    cap: u64,
    dialect: Dialect,
    edits: Vec<Edit<'b>>,
}

impl<'b> Lowering<'b> {
    /// Lowers every cap that the allowlist finds in `object`, and says whether there was one.
    fn lower(&mut self, object: &Object<'b>, fields: Groups) -> Result<bool, Malformed> {
        let mut found = false;
        for (key, value) in object.members.iter().filter(|(_, value)| *value != "null") {
            match self.dialect.find(fields, key).map(|field| field.rule) {
                Some(Rule::Settings(inner)) => {
                    found |= self.lower(&Object::parse(value)?, inner)?
                }
                Some(Rule::Cap) => {
                    found = true;
                    let own = self.dialect.whole(&Json::parse(value)?);
                    let own = own.filter(|own| *own > 0 || zero_is_a_cap(self.shape));
                    if own.is_none_or(|own| own > self.cap) {
                        self.edits.push((value, self.cap.to_string()));
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

/// A slice of the body, and what to put in its place.
type Edit<'b> = (&'b str, String);

fn apply(body: &str, mut edits: Vec<Edit>) -> String {
    let offset = |slice: &str| slice.as_ptr().addr() - body.as_ptr().addr();
    edits.sort_by_key(|(old, _)| offset(old));
    let mut edited = String::with_capacity(body.len() + 64);
    let mut copied = 0;
    for (old, new) in edits {
        edited.push_str(&body[copied..offset(old)]);
        edited.push_str(&new);
        copied = offset(old) + old.len();
    }
    edited + &body[copied..]
}

/// One level of an object, with each value as a slice of the body.
struct Object<'b> {
    text: &'b str,
    members: Vec<(Cow<'b, str>, &'b str)>,
}

impl<'b> Object<'b> {
    fn parse(text: &'b str) -> Result<Self, Malformed> {
        let members = serde_json::Deserializer::from_str(text).deserialize_map(Members);
        let fault = "the request has a setting that should be an object and is not";
        let members = members.map_err(|_| Malformed(fault.into()))?;
        let text = text.trim();
        Ok(Self { text, members })
    }

    fn find(&self, dialect: Dialect, name: &str) -> Option<(&str, &'b str)> {
        let mut members = self.members.iter();
        let found = members.find(|(key, _)| dialect.spells(key, name));
        found.map(|(key, value)| (key.as_ref(), *value))
    }

    /// Replaces a member's value, or adds the member after the others.
    fn set(&self, key: &str, value: &str) -> Edit<'b> {
        match (self.find(Dialect::Plain, key), self.members.last()) {
            (Some((_, old)), _) => (old, value.to_owned()),
            (None, Some((_, last))) => (&last[last.len()..], format!(",\"{key}\":{value}")),
            (None, None) => (self.text, format!("{{\"{key}\":{value}}}")),
        }
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(Cow<'de, str>, &'de str)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((Key(key), value)) = map.next_entry::<_, &RawValue>()? {
            members.push((key, value.get()));
        }
        Ok(members)
    }
}
