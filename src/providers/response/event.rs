//! What one JSON object of a response says about the bill, whichever API wrote it.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::Value;

use super::api::Api;
use super::pick::Keep::{self, All, Fields, Filled};

const SCALAR: Keep = Fields(&[]);
const STOP_DETAILS: Keep = Fields(&[("category", SCALAR)]);
const ERROR: Keep =
    Fields(&[("type", SCALAR), ("code", SCALAR), ("status", SCALAR), ("message", Filled)]);
const CHOICE: Keep = Fields(&[
    ("index", SCALAR),
    ("finish_reason", SCALAR),
    ("message", SCALAR),
    ("text", Filled),
    (
        "delta",
        Fields(&[
            ("content", Filled),
            ("reasoning", Filled),
            ("reasoning_content", Filled),
            ("refusal", Filled),
            ("tool_calls", Filled),
            ("function_call", Filled),
            ("audio", Filled),
        ]),
    ),
    ("usage", All),
]);
const CANDIDATE: Keep = Fields(&[
    ("index", SCALAR),
    ("finish_reason", SCALAR),
    ("content", Fields(&[("parts", Fields(&[]))])),
    ("grounding_metadata", Fields(&[("web_search_queries", All), ("image_search_queries", All)])),
]);
const ITEM: Keep =
    Fields(&[("type", SCALAR), ("status", SCALAR), ("action", Fields(&[("type", SCALAR)]))]);

/// The fields of a response, or of an event, in all the APIs at once.
pub static WANTED: Keep = Fields(&BODY);
static BODY: [(&str, Keep); 29] = [
    ("type", SCALAR),
    ("object", SCALAR),
    ("id", SCALAR),
    ("usage", All),
    ("error", ERROR),
    ("code", SCALAR),
    // Anthropic
    ("message", Fields(&BODY)),
    ("stop_reason", SCALAR),
    ("stop_details", STOP_DETAILS),
    ("delta", Fields(&[("stop_reason", SCALAR), ("stop_details", STOP_DETAILS)])),
    // Chat Completions
    ("choices", CHOICE),
    ("service_tier", SCALAR),
    ("x_groq", Fields(&[("usage", All)])),
    // Responses
    ("response", Fields(&BODY)),
    ("status", SCALAR),
    ("output", ITEM),
    ("item", ITEM),
    ("tool_usage", All),
    ("tools", Fields(&[("type", SCALAR), ("model", SCALAR)])),
    ("prompt_cache_options", Fields(&[("ttl", SCALAR)])),
    // Gemini
    ("candidates", CANDIDATE),
    ("usage_metadata", All),
    ("response_id", SCALAR),
    ("prompt_feedback", Fields(&[("block_reason", SCALAR)])),
    // What is passed by mistake: a request, or paveo's own reply.
    ("messages", Filled),
    ("contents", Filled),
    ("model", Filled),
    ("input", SCALAR),
    ("decision", Filled),
];

/// Whether an event in the midst of output can be more than output.
///
/// A quote inside a JSON string is escaped, so the model's text can neither hide one of these keys
/// nor forge one. At worst it causes a needless parse.
pub fn may_matter(json: &[u8]) -> bool {
    static MARKS: LazyLock<[Finder; 4]> = LazyLock::new(|| {
        ["\"usage\"", "\"finish_reason\"", "_call\"", "\"response.created\""].map(Finder::new)
    });
    MARKS.iter().any(|mark| {
        mark.find_iter(json).any(|at| {
            let after = json[at + mark.needle().len()..].trim_ascii_start();
            let value = after.strip_prefix(b":").map(<[u8]>::trim_ascii_start);
            !value.is_some_and(|value| value.starts_with(b"null"))
        })
    })
}

/// An event's place in its response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A response in one piece.
    Whole,
    /// A response whose run goes on in the background.
    Pending,
    /// The start of a stream, before the model runs.
    Accepted,
    /// The start of a message, whose usage shows that the model is running.
    Opening,
    Output,
    /// A part of Chat or Gemini, whose choices say how far along they are.
    Chunk,
    Closing,
    /// A keep-alive, a status, or an error or usage on its own.
    Aside,
    Unrecognised,
}

/// How a call failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    Refused,
    /// The provider gave up waiting, so the model may have run to its end.
    TimedOut,
}

/// One of the answers that a call samples.
pub struct Choice {
    pub index: u64,
    pub has_output: bool,
    pub finished: bool,
}

/// Calls of the hosted tools that carry a fee.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub web: u64,
    pub file: u64,
    pub image: u64,
}

impl Calls {
    pub fn count(&mut self, item: &Value) {
        if item["status"] == "failed" {
            return;
        }
        // Opening a page and finding in it are free.
        let reading = matches!(item["action"]["type"].as_str(), Some("open_page" | "find_in_page"));
        match item["type"].as_str() {
            Some("web_search_call") if !reading => self.web += 1,
            Some("file_search_call") => self.file += 1,
            Some("image_generation_call") => self.image += 1,
            _ => {}
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            web: self.web.max(other.web),
            file: self.file.max(other.file),
            image: self.image.max(other.image),
        }
    }
}

pub struct Event<'a> {
    /// The event's `type`, or nothing.
    kind: &'a str,
    outer: &'a Value,
    /// The response that the event wraps, or else the event itself.
    pub body: &'a Value,
}

impl<'a> Event<'a> {
    /// Views an object that was picked by [`WANTED`].
    pub fn new(outer: &'a Value) -> Self {
        let kind = outer["type"].as_str().unwrap_or("");
        let wrapped = &outer[if kind == "message_start" { "message" } else { "response" }];
        let body = if wrapped.is_object() { wrapped } else { outer };
        Self { kind, outer, body }
    }

    pub fn classify(&self) -> (Option<Api>, Role) {
        let body = self.body;
        let (api, role) = match (self.kind, body["object"].as_str().unwrap_or("")) {
            ("message", _) if body.get("stop_reason") == Some(&Value::Null) => {
                (Api::Anthropic, Role::Opening)
            }
            ("message", _) => (Api::Anthropic, Role::Whole),
            ("message_start", _) => (Api::Anthropic, Role::Opening),
            ("message_delta", _) if body["delta"]["stop_reason"].is_null() => {
                (Api::Anthropic, Role::Aside)
            }
            ("message_delta" | "message_stop", _) => (Api::Anthropic, Role::Closing),
            (kind, _) if kind.starts_with("content_block_") => (Api::Anthropic, Role::Output),
            ("response.created", _) => (Api::Responses, Role::Accepted),
            ("response.queued" | "response.in_progress", _) => (Api::Responses, Role::Aside),
            ("response.completed" | "response.incomplete" | "response.failed", _) => {
                (Api::Responses, Role::Closing)
            }
            (kind, _) if kind.starts_with("response.") => (Api::Responses, Role::Output),
            _ if matches!(body["status"].as_str(), Some("queued" | "in_progress")) => {
                (Api::Responses, Role::Pending)
            }
            (_, "response" | "response.compaction") => (Api::Responses, Role::Whole),
            _ if body["output"].is_array() => (Api::Responses, Role::Whole),
            _ if list(&body["choices"]).iter().any(is_whole) => (Api::Chat, Role::Whole),
            _ if body["choices"].is_array() => (Api::Chat, Role::Chunk),
            (_, "list") => (Api::Embeddings, Role::Whole),
            _ if self.is_blocked() => (Api::Gemini, Role::Closing),
            _ if body["candidates"].is_array() => (Api::Gemini, Role::Chunk),
            ("ping" | "keepalive", _) => return (None, Role::Aside),
            _ if self.usage().is_some() || self.failure().is_some() => return (None, Role::Aside),
            _ => return (None, Role::Unrecognised),
        };
        (Some(api), role)
    }

    fn is_blocked(&self) -> bool {
        self.body["prompt_feedback"]["block_reason"].is_string()
    }

    pub fn is_request(&self) -> bool {
        let body = self.body;
        body["messages"] == true
            || body["contents"] == true
            || body["model"] == true && (body["input"].is_string() || body["input"].is_array())
    }

    pub fn id(&self) -> Option<&'a str> {
        let id = self.body["id"].as_str().or(self.body["response_id"].as_str());
        id.filter(|id| !id.is_empty())
    }

    pub fn usage(&self) -> Option<&'a Value> {
        let body = self.body;
        // Groq and Moonshot each have a place of their own for a stream's usage.
        let places = [
            &body["usage"],
            &body["usage_metadata"],
            &body["x_groq"]["usage"],
            &body["choices"][0]["usage"],
        ];
        places.into_iter().find(|usage| !usage.is_null())
    }

    /// A bare `{"error": "text"}` is not taken for a provider's: any script might have written it.
    pub fn failure(&self) -> Option<Failure> {
        let body = self.body;
        let flat = self.kind == "error"
            || body["object"] == "error"
            || body["error"].is_string() && !body["code"].is_null();
        let error = match &body["error"] {
            Value::Object(fields) if fields.values().any(|v| !v.is_null() && *v != false) => {
                &body["error"]
            }
            _ if flat && body["decision"].is_null() => body,
            _ => return None,
        };
        let labels = [&error["type"], &error["code"], &error["status"]];
        Some(if labels.into_iter().any(names_a_timeout) {
            Failure::TimedOut
        } else {
            Failure::Refused
        })
    }

    /// Anthropic bills a refusal before output only in some categories. These two are free.
    pub fn is_free_refusal(&self) -> bool {
        [self.body, &self.body["delta"]].into_iter().any(|stop| {
            let category = stop["stop_details"]["category"].as_str();
            stop["stop_reason"] == "refusal" && matches!(category, Some("cyber" | "general_harms"))
        })
    }

    pub fn choices(&self) -> impl Iterator<Item = Choice> {
        let all = list(&self.body["choices"]).iter();
        all.chain(list(&self.body["candidates"])).map(|choice| {
            let mut delta = choice["delta"].as_object().into_iter().flatten();
            let reason = choice["finish_reason"].as_str().unwrap_or("");
            Choice {
                index: choice["index"].as_u64().unwrap_or(0),
                has_output: delta.any(|(_, filled)| *filled == true)
                    || choice["text"] == true
                    || !list(&choice["content"]["parts"]).is_empty(),
                finished: !matches!(reason, "" | "FINISH_REASON_UNSPECIFIED"),
            }
        })
    }

    /// Gemini's searches, each with the index of its candidate.
    pub fn queries(&self) -> impl Iterator<Item = (u64, &'a str)> {
        list(&self.body["candidates"]).iter().flat_map(|candidate| {
            let lists = candidate["grounding_metadata"].as_object().into_iter().flatten();
            lists
                .flat_map(|(_, queries)| list(queries))
                .filter_map(|query| query.as_str().filter(|query| !query.is_empty()))
                .map(|query| (candidate["index"].as_u64().unwrap_or(0), query))
        })
    }

    /// The output items of a Responses body.
    pub fn items(&self) -> &'a [Value] {
        list(&self.body["output"])
    }

    /// The output item that this event of a Responses stream completes.
    pub fn finished_item(&self) -> Option<&'a Value> {
        (self.kind == "response.output_item.done").then(|| &self.outer["item"])
    }

    pub fn image_model(&self) -> Option<&'a str> {
        let mut tools = list(&self.body["tools"]).iter();
        tools.find(|tool| tool["type"] == "image_generation")?["model"].as_str()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_whole(choice: &Value) -> bool {
    choice["message"].is_object() && choice["delta"].is_null()
}

fn names_a_timeout(label: &Value) -> bool {
    let label = match label {
        Value::String(text) => text.to_ascii_lowercase(),
        other => other.to_string(),
    };
    let words = ["timeout", "timed_out", "deadline", "cancel"];
    matches!(label.as_str(), "408" | "499" | "504" | "524")
        || words.iter().any(|word| label.contains(word))
}
