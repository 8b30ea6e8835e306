//! Every way of saying no.

use std::fmt;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::money::Usd;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    PolicyDenied,
    ConfigError,
    BudgetExceeded,
    PricingUnknown,
    PolicyUnavailable,
}

impl ErrorKind {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::PolicyDenied => 1,
            Self::ConfigError => 2,
            Self::BudgetExceeded => 3,
            Self::PricingUnknown => 4,
            Self::PolicyUnavailable => 5,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::PolicyDenied => "policy_denied",
            Self::ConfigError => "config_error",
            Self::BudgetExceeded => "budget_exceeded",
            Self::PricingUnknown => "pricing_unknown",
            Self::PolicyUnavailable => "policy_unavailable",
        }
    }

    /// Tells a model to stop trying, and never how to change the policy.
    fn for_model(self) -> &'static str {
        match self {
            Self::PolicyDenied => {
                "The operator's policy refused this call. Do not retry it or work around it; tell the user."
            }
            Self::ConfigError => "This call is malformed and was not made.",
            Self::BudgetExceeded => {
                "The spending limit does not cover this call. Stop and tell the user."
            }
            Self::PricingUnknown => {
                "This call's cost could not be bounded, so it was not made. Tell the user."
            }
            Self::PolicyUnavailable => {
                "This call could not be checked, so it was not made. Tell the user."
            }
        }
    }
}

/// Boxed, so that the `Result`s that carry it stay small.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Refusal(Box<Details>);

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Details {
    pub error: ErrorKind,
    pub reason: String,
    pub rule: Option<String>,
    pub message: String,
    /// For the operator.
    pub remedy: String,
    pub for_model: String,
    #[serde(flatten)]
    pub shortfall: Option<Shortfall>,
    /// The record of the refusal, if it was a decision.
    pub seq: Option<u64>,
}

/// The budget that a call does not fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shortfall {
    pub budget: CompactString,
    pub limit_usd: Usd,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub requested_usd: Usd,
    pub resets_at: Option<Timestamp>,
}

impl Refusal {
    pub fn new(
        error: ErrorKind,
        reason: &str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self(Box::new(Details {
            error,
            reason: reason.into(),
            rule: None,
            message: message.into(),
            remedy: remedy.into(),
            for_model: error.for_model().into(),
            shortfall: None,
            seq: None,
        }))
    }

    /// Bad usage or unreadable input.
    pub fn config(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::ConfigError, "bad_input", message, remedy)
    }

    /// Could not decide, or could not record.
    pub fn unavailable(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::PolicyUnavailable, "policy_unavailable", message, remedy)
    }

    /// The daemon went away or fell silent. Asking again may succeed.
    pub fn no_answer(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::PolicyUnavailable, "no_answer", message, "Ask again.")
    }

    pub fn under_rule(mut self, rule: impl Into<String>) -> Self {
        self.rule = Some(rule.into());
        self
    }
}

/// One sentence: what is wrong, then what to do.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message.trim_end_matches('.'))?;
        let Some(first) = self.remedy.chars().next() else {
            return Ok(());
        };
        write!(
            f,
            "; {}{}",
            first.to_ascii_lowercase(),
            self.remedy[first.len_utf8()..].trim_end_matches('.')
        )
    }
}

impl std::error::Error for Refusal {}

impl std::ops::Deref for Refusal {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Refusal {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
