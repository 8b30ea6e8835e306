//! Which of a provider's paths cost money.

use compact_str::CompactString;
use hyper::Method;
use percent_encoding::percent_decode_str;

use crate::providers::Shape;

#[derive(Debug, PartialEq)]
pub enum Endpoint {
    Free,
    Billed {
        shape: Shape,
        /// Gemini names it in the path.
        model: Option<CompactString>,
        /// Whether the body takes an output cap.
        can_fit: bool,
    },
    /// It may be billed, and nothing bounds it.
    Unknown,
}

impl Endpoint {
    pub fn of(method: &Method, path: &str) -> Self {
        if [Method::GET, Method::HEAD, Method::DELETE].contains(method) {
            return Self::Free;
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        let is_prefix = |segment: &&str| ["v1", "v1beta", "v1alpha", "openai"].contains(segment);
        let segments: Vec<_> =
            path.split('/').filter(|segment| !segment.is_empty()).skip_while(is_prefix).collect();
        let billed = |shape| Self::Billed { shape, model: None, can_fit: true };
        match segments[..] {
            _ if method != Method::POST => Self::Unknown,
            ["messages"] => billed(Shape::Anthropic),
            ["chat", "completions"] => billed(Shape::Openai),
            ["responses"] => billed(Shape::Responses),
            ["responses", "compact"] => {
                Self::Billed { shape: Shape::Responses, model: None, can_fit: false }
            }
            ["embeddings"] => billed(Shape::Embeddings),
            ["messages", "count_tokens"]
            | ["responses", "input_tokens"]
            | ["responses", _, "cancel"]
            | ["moderations"] => Self::Free,
            ["models", call] => match call.rsplit_once(':') {
                Some((_, "countTokens")) => Self::Free,
                Some((model, "generateContent" | "streamGenerateContent")) => {
                    Self::Billed { shape: Shape::Gemini, model: Some(model.into()), can_fit: true }
                }
                _ => Self::Unknown,
            },
            _ => Self::Unknown,
        }
    }
}
