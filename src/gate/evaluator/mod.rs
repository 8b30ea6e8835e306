//! Whatever answers the gate's questions.

mod cascade;
mod heuristic;
pub mod jev;
mod local;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use self::cascade::Cascade;
use self::heuristic::Heuristic;
use self::jev::Jev;
use self::local::Local;
use super::question::{Answer, Question};

pub trait Evaluator: Send + Sync {
    fn identity(&self) -> Identity;

    /// Answers every question in one round, from all of the text. It may block.
    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure>;
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub text: &'a str,
    /// The injection that the session read earlier.
    pub context: Option<&'a str>,
    /// A deterministic handler understands the text.
    pub is_handled: bool,
    pub purse: &'a dyn Purse,
}

/// Pays for a remote evaluator's calls.
pub trait Purse {
    /// Holds the cost of at most so many input tokens, makes the call, and charges its bill.
    fn pay(&self, model: &str, tokens: u64, call: &mut dyn FnMut() -> Bill) -> Result<(), Failure>;
}

pub enum Bill {
    Used(Tokens),
    Nothing,
    /// The call may have been served.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub name: &'static str,
    pub model: String,
    /// `live`, or `mock` for answers that are made up.
    pub mode: &'static str,
}

pub struct Evaluation {
    /// Who did answer.
    pub by: Identity,
    /// In the order of the questions.
    pub answers: Vec<Answer>,
    /// The part of the text that most looks like an injection, if the evaluator can tell.
    pub worst: Option<Range<usize>>,
    /// A vendor's replies, a line each.
    pub raw: Option<String>,
    pub usage: Option<Tokens>,
}

/// Why there are no answers. It never quotes the text, nor a reply that might.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Provider {
    #[default]
    Local,
    Jev,
    Heuristic,
    Cascade,
}

/// The policy's choice of an evaluator.
#[derive(Clone, Debug)]
pub struct Settings {
    pub provider: Provider,
    /// Stands in for the embedded weights. A relative path starts at the home.
    pub weights: Option<PathBuf>,
    /// The confidence at which a cascade takes the local answer.
    pub sure: f64,
    pub is_mock: bool,
    pub model: String,
    pub base_url: Option<String>,
    /// For a call to Jev, with its retries.
    pub timeout: Duration,
    /// With no encoder, custom questions are answered from n-grams. For `gate eval`, not a policy.
    pub may_go_by_spelling: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            provider: Provider::Local,
            weights: None,
            sure: 0.9,
            is_mock: false,
            model: "jev-latest".into(),
            base_url: None,
            timeout: Duration::from_millis(400),
            may_go_by_spelling: false,
        }
    }
}

impl Settings {
    pub fn asks_jev(&self) -> bool {
        matches!(self.provider, Provider::Jev | Provider::Cascade)
    }

    pub fn asks_local(&self) -> bool {
        matches!(self.provider, Provider::Local | Provider::Cascade)
    }

    pub fn build(&self, home: &Path) -> Result<Box<dyn Evaluator>, Failure> {
        Ok(match self.provider {
            Provider::Local => Box::new(Local::new(self, home)?),
            Provider::Jev => Box::new(Jev::new(self)?),
            Provider::Heuristic => Box::new(Heuristic),
            Provider::Cascade => Box::new(Cascade {
                local: Local::new(self, home)?,
                jev: Jev::new(self)?,
                sure: self.sure,
            }),
        })
    }
}

impl Evaluation {
    pub(crate) fn of(by: Identity, answers: Vec<Answer>) -> Self {
        Self { by, answers, worst: None, raw: None, usage: None }
    }
}
