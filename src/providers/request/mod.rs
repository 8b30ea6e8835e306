//! A request body in, the most that it can use out. `docs/bounds.md` gives the rules.
//!
//! Each shape is a table of what may appear where ([`rule`]), and one walk reads them all.
//! The body is payload: errors name a position in it, and never a value or an unknown key.

mod allowance;
mod anthropic;
mod betas;
mod chat;
mod common;
mod digest;
mod embeddings;
mod fit;
mod gemini;
mod generic;
mod image;
mod infer;
mod prefix;
mod responses;
mod rule;
#[cfg(test)]
mod tests;
mod walk;

use wildmatch::WildMatch;

pub use self::allowance::{ALLOWANCES, is_unmetered};
pub use self::digest::{Digest, DigestKey};
pub use self::fit::{Fit, ask_for_stream_usage, fit};
pub use self::prefix::{Lesson, Recalled};
use self::rule::{Dialect, Groups, Hook};
use self::walk::{At, Walk};
use super::{Bound, Json, Malformed, Shape};

/// What is known of a request beside its body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    /// The model that will serve it, from a flag, the URL or the body.
    pub model: &'a str,
    /// The `anthropic-beta` headers. No other shape reads them.
    pub betas: &'a [&'a str],
    pub accept_betas: &'a [WildMatch],
    pub accept_parameters: &'a [WildMatch],
}

/// Why a request has no bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// It may be valid, but it holds something whose cost is not known.
    #[error("{what}")]
    Unknown { what: String, remedy: String },
}

/// A body, parsed once.
#[derive(Debug)]
pub struct Request<'a> {
    root: Json<'a>,
}

impl<'a> Request<'a> {
    pub fn parse(body: &'a str) -> Result<Self, Malformed> {
        Self::new(Json::parse(body)?)
    }

    fn new(root: Json<'a>) -> Result<Self, Malformed> {
        match root {
            root @ Json::Object(_) => Ok(Self { root }),
            _ => Err(Malformed("the request is not a JSON object".into())),
        }
    }

    pub fn root(&self) -> &Json<'a> {
        &self.root
    }

    /// The model that the body names, through [`model_id`].
    pub fn model(&self) -> Result<Option<&str>, Malformed> {
        match self.root.get("model")? {
            None | Some(Json::Null) => Ok(None),
            Some(Json::String(model)) if !model.is_empty() => Ok(Some(model_id(model))),
            Some(_) => Err(Malformed("`model` is not the name of a model".into())),
        }
    }

    /// The API that the body is written for. `native`, the API that the model's provider speaks
    /// (`Generic` for a model that the policy prices), decides where the body does not.
    pub fn infer_shape(&self, native: Option<Shape>) -> Result<Shape, Malformed> {
        infer::shape(&self.root, native)
    }

    pub fn bound(&self, shape: Shape, context: &Context) -> Result<Bound, Unreadable> {
        // A body with two models is refused even when a flag names the one to price.
        self.model()?;
        let reader = Reader::of(shape, &self.root);
        let mut walk = Walk::new(context, reader.dialect);
        (reader.prepare)(&mut walk, &self.root, &At::Root)?;
        walk.object(reader.parameters, &self.root, &At::Root)?;

        let output_cap = match (shape, walk.caps) {
            (Shape::Embeddings, _) => Some(0),
            (_, Some((most, least))) if least > 0 || zero_is_a_cap(shape) => Some(most),
            _ => None,
        };
        if shape == Shape::Embeddings {
            walk.bound.can_fit = false;
        } else if always_searches(context.model) {
            walk.needs(allowance::WEB_SEARCH, &At::Key(&At::Root, "model"));
        }
        if shape == Shape::Generic {
            walk.bound.can_fit = walk.caps.is_some();
            // Each prompt of a batch has candidates of its own.
            walk.bound.candidates = walk.bound.candidates.saturating_mul(walk.bound.windows);
        }
        match output_cap.unwrap_or(1).checked_mul(walk.bound.candidates) {
            Some(_) => Ok(walk.finish(output_cap)),
            None => Err(At::Root.malformed("asks for more output than can be counted")),
        }
    }
}

impl<'de: 'a, 'a> serde::Deserialize<'de> for Request<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// A model's name without the `models/` that Gemini puts before it.
pub fn model_id(model: &str) -> &str {
    model.strip_prefix("models/").unwrap_or(model)
}

/// A model's name without a gateway's `provider/` or a fine-tune's `ft:`.
fn bare_name(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    name.strip_prefix("ft:").unwrap_or(name)
}

/// Whether a model searches the web with no tool in the request.
fn always_searches(model: &str) -> bool {
    let name = bare_name(model);
    let mut words = name.split(['-', ':']);
    words.any(|word| matches!(word, "search" | "online" | "sonar" | "compound"))
        || name.contains("deep-research")
}

/// Anthropic samples nothing under a cap of zero. Other servers may take it for no cap at all.
fn zero_is_a_cap(shape: Shape) -> bool {
    shape == Shape::Anthropic
}

/// How one shape is read.
struct Reader {
    parameters: Groups,
    dialect: Dialect,
    /// Checks what the body must have, and sets what holds unless the body says otherwise.
    prepare: Hook,
}

impl Reader {
    fn of(shape: Shape, root: &Json) -> &'static Self {
        match shape {
            Shape::Anthropic => &anthropic::READER,
            Shape::Openai => &chat::READER,
            Shape::Responses => &responses::READER,
            Shape::Embeddings => &embeddings::READER,
            Shape::Gemini if gemini::is_sdk(root) => &gemini::SDK,
            Shape::Gemini => &gemini::REST,
            Shape::Generic => &generic::READER,
        }
    }

    fn knows(&self, parameter: &str) -> bool {
        self.dialect.find(self.parameters, parameter).is_some()
    }
}
