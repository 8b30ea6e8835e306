//! Telling which API a body is written for.

use super::rule::{Dialect, Rule};
use super::{Reader, anthropic, chat, embeddings, generic, responses};
use crate::providers::{Json, Malformed, Shape};

pub fn shape(root: &Json, native: Option<Shape>) -> Result<Shape, Malformed> {
    let has = |name| set(root).any(|(key, _)| key == name);
    let found = match (has("messages"), has("input"), has("contents")) {
        (true, false, false) => by_messages(root, native),
        (false, true, false) => by_input(root, native),
        (false, false, true) => Some(Shape::Gemini),
        (false, false, false) if has("previous_response_id") || has("conversation") => {
            Some(Shape::Responses)
        }
        _ => None,
    };
    let declared = native == Some(Shape::Generic);
    let reads = |reader: &Reader| set(root).all(|(key, _)| reader.knows(key));
    match found {
        Some(shape) if declared && !reads(Reader::of(shape, root)) && reads(&generic::READER) => {
            Ok(Shape::Generic)
        }
        Some(shape) => Ok(shape),
        // Embeddings and a response can be spelt alike, and are billed and settled differently.
        None if declared && !(has("input") && reads(&embeddings::READER)) => Ok(Shape::Generic),
        None => Err(Malformed(
            "the request's body does not show which API it is for: pass --shape with anthropic, \
             openai, responses, embeddings, gemini or generic"
                .into(),
        )),
    }
}

/// The members that are not null.
fn set<'j>(object: &'j Json) -> impl Iterator<Item = (&'j str, &'j Json<'j>)> {
    object.members().filter(|(_, value)| !value.is_null())
}

/// The elements of the list under `name`.
fn listed<'j>(object: &'j Json, name: &'j str) -> impl Iterator<Item = &'j Json<'j>> {
    let lists = set(object).filter(move |(key, _)| *key == name);
    lists.flat_map(|(_, list)| list.as_array().unwrap_or_default())
}

/// Whether anything was seen that only the first of two APIs has, and that only the second has.
#[derive(Default)]
struct Signs(bool, bool);

impl Signs {
    fn note(&mut self, first: bool, second: bool) {
        self.0 |= first && !second;
        self.1 |= second && !first;
    }

    fn of_parameters(root: &Json, first: &Reader, second: &Reader) -> Self {
        let mut signs = Self::default();
        for (key, _) in set(root) {
            signs.note(first.knows(key), second.knows(key));
        }
        signs
    }
}

fn by_messages(root: &Json, native: Option<Shape>) -> Option<Shape> {
    let has_field = |rule: &Rule, key| match rule {
        Rule::Object(groups) => Dialect::Plain.find(groups, key).is_some(),
        _ => false,
    };
    let mut signs = Signs::of_parameters(root, &anthropic::READER, &chat::READER);
    for tool in listed(root, "tools") {
        let has = |name| set(tool).any(|(key, _)| key == name);
        signs.note(has("name") || has("configs"), has("function") || has("custom"));
    }
    for message in listed(root, "messages") {
        for (key, value) in set(message) {
            let anthropic = has_field(&anthropic::MESSAGE, key);
            signs.note(anthropic, has_field(&chat::MESSAGE, key));
            signs.note(false, key == "role" && value.as_str() == Some("developer"));
        }
        let members = listed(message, "content").flat_map(set);
        let kinds = members.filter(|(key, _)| *key == "type");
        for kind in kinds.filter_map(|(_, kind)| kind.as_str()) {
            signs.note(anthropic::BLOCK.has_kind(kind), chat::PART.has_kind(kind));
        }
    }
    match (signs, native) {
        (Signs(true, false), _) => Some(Shape::Anthropic),
        (Signs(false, true), _) => Some(Shape::Openai),
        (_, Some(Shape::Anthropic)) => Some(Shape::Anthropic),
        (Signs(true, true), None | Some(Shape::Generic)) => None,
        // What both would take is far more often meant for an OpenAI-compatible server.
        _ => Some(Shape::Openai),
    }
}

fn by_input(root: &Json, native: Option<Shape>) -> Option<Shape> {
    let mut signs = Signs::of_parameters(root, &responses::READER, &embeddings::READER);
    if let Some(first) = listed(root, "input").next() {
        let is_item = first.as_object().is_some();
        signs.note(is_item, !is_item);
    }
    match (signs, native) {
        (Signs(true, false), _) => Some(Shape::Responses),
        (Signs(false, true), _) | (_, Some(Shape::Embeddings)) => Some(Shape::Embeddings),
        (_, Some(Shape::Openai | Shape::Responses)) => Some(Shape::Responses),
        _ => None,
    }
}
