//! What the middleware says for itself.

use std::fmt::Display;
use std::time::Duration;

use bytes::Bytes;
use compact_str::CompactString;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderName, HeaderValue};
use hyper::{HeaderMap, Response, StatusCode};
use serde_json::{Value, json};

use crate::gate::Outcome;
use crate::protocol::{ErrorKind, Gated, Refusal};

pub type Body = UnsyncBoxBody<Bytes, reqwest::Error>;

/// Paved Gate's, so that its clients need no change.
pub const HEADER_PREFIX: &str = "x-paved-gate-";

/// What every gated response says in its headers.
pub struct Decision {
    pub outcome: Outcome,
    pub latency: Duration,
    pub request_id: CompactString,
}

impl Decision {
    /// Until the gate says otherwise.
    pub fn blocked(request_id: CompactString) -> Self {
        Self { outcome: Outcome::Blocked, latency: Duration::ZERO, request_id }
    }

    pub fn write(&self, headers: &mut HeaderMap) {
        put(headers, "decision", &json!(self.outcome));
        put(headers, "latency-ms", &format!("{:.2}", self.latency.as_secs_f64() * 1e3).into());
        put(headers, "request-id", &self.request_id.as_str().into());
    }
}

/// What the service is told beside the decision.
pub fn describe(gated: &Gated, headers: &mut HeaderMap) {
    put(headers, "route", &json!(gated.route));
    put(headers, "risk", &gated.scores["risk_on_policy_scale"]);
    put(headers, "sensitive", &gated.sensitive.flag.into());
}

fn put(headers: &mut HeaderMap, name: &str, value: &Value) {
    let value = match value {
        Value::Null => return,
        Value::String(text) => HeaderValue::try_from(text),
        other => HeaderValue::try_from(other.to_string()),
    };
    headers.extend(HeaderName::try_from(format!("{HEADER_PREFIX}{name}")).ok().zip(value.ok()));
}

pub fn json(status: StatusCode, body: &Value) -> Response<Body> {
    let body = Full::from(format!("{body}\n")).map_err(|never| match never {});
    let mut response = Response::new(body.boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub struct Rejection {
    status: StatusCode,
    error: &'static str,
    message: String,
}

impl Rejection {
    pub fn new(status: StatusCode, error: &'static str, message: impl Display) -> Self {
        Self { status, error, message: message.to_string() }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    /// The cause is for the operator.
    pub fn upstream(cause: &dyn Display) -> Self {
        tracing::warn!("a request could not be passed on: {cause}");
        Self::new(StatusCode::BAD_GATEWAY, "upstream_error", "the request got no answer upstream")
    }

    pub fn response(self, request_id: Option<&str>) -> Response<Body> {
        let body = json!({"error": self.error, "message": self.message, "request_id": request_id});
        let mut response = json(self.status, &body);
        if self.status == StatusCode::METHOD_NOT_ALLOWED {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        }
        response
    }
}

/// A caller may be a stranger, who is told nothing of the policy, the balance or this machine.
impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        if refusal.reason == "upstream_error" {
            return Self::upstream(&refusal);
        }
        tracing::warn!("a request was refused: {refusal}");
        let (status, message) = match refusal.error {
            ErrorKind::BudgetExceeded => {
                (StatusCode::PAYMENT_REQUIRED, "the budget does not cover the model's answer")
            }
            ErrorKind::PolicyDenied | ErrorKind::PricingUnknown => {
                (StatusCode::PAYMENT_REQUIRED, "the policy does not admit the call to the model")
            }
            ErrorKind::ConfigError | ErrorKind::PolicyUnavailable => {
                (StatusCode::SERVICE_UNAVAILABLE, "the request could not be checked")
            }
        };
        Self::new(status, refusal.error.name(), message)
    }
}
