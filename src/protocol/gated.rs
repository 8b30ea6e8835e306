//! What the daemon says of a text.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Refusal;
use crate::gate::Outcome;
use crate::gate::detect::Detector;

#[derive(Debug, Serialize, Deserialize)]
pub struct Gated {
    pub outcome: Outcome,
    pub route: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handler: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    pub reasons: Vec<String>,
    pub sensitive: Sensitive,
    /// Each question's answer, and each score on the policy's scale.
    pub scores: Value,
    pub evaluator: Value,
    /// Whether the session is tainted now.
    pub tainted: bool,
    pub request_id: CompactString,
    pub latency_ms: f64,
    pub seq: u64,
    /// The model that a door should hand the request to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub downstream: Option<Downstream>,
    /// What shadow mode let pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_deny: Option<Refusal>,
    /// For a text that is blocked or flagged.
    #[serde(flatten)]
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sensitive {
    pub flag: bool,
    pub local_detectors: Vec<Detector>,
    pub noul_probability: Option<f64>,
    pub masked_before_evaluate: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Downstream {
    /// `anthropic` or `openai`.
    pub provider: CompactString,
    pub model: CompactString,
    pub max_tokens: u64,
}
