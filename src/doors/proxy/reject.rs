//! Saying no so that each client stops at once and shows why.
//!
//! The SDKs retry 408, 409, 429 and 5xx. Claude Code takes 400 and 403 as cues to try other
//! models, so a refusal is 402. Codex retries everything but 400, and prints that one's body raw.

use http_body_util::{Either, Full};
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER, USER_AGENT};
use hyper::{HeaderMap, Response, StatusCode};

use super::relay::Body;
use crate::protocol::{ErrorKind, Refusal};
use crate::providers::{Shape, error_body};

pub struct Rejection {
    status: StatusCode,
    code: &'static str,
    message: String,
    retry: bool,
}

/// Who reads a rejection.
#[derive(Clone, Copy)]
pub struct Audience {
    pub shape: Shape,
    is_codex: bool,
}

impl Audience {
    pub fn of(headers: &HeaderMap) -> Self {
        let names_codex = |name: &str| {
            headers.get(name).is_some_and(|value| value.as_bytes().starts_with(b"codex"))
        };
        Self {
            shape: Shape::Openai,
            is_codex: names_codex("originator") || names_codex(USER_AGENT.as_str()),
        }
    }
}

impl Rejection {
    fn new(status: StatusCode, code: &'static str, message: String) -> Self {
        Self { status, code, message, retry: false }
    }

    pub fn not_found(message: String) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn bad_request(message: String) -> Self {
        Self::new(StatusCode::BAD_REQUEST, ErrorKind::ConfigError.name(), message)
    }

    pub fn too_large() -> Self {
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::ConfigError.name(),
            "the request is over 128 MiB".into(),
        )
    }

    pub fn unbounded(message: String) -> Self {
        Self::new(StatusCode::PAYMENT_REQUIRED, ErrorKind::PricingUnknown.name(), message)
    }

    /// Codex falls back to HTTP at once on this status, and only after seven tries on others.
    pub fn websocket() -> Self {
        Self::new(
            StatusCode::UPGRADE_REQUIRED,
            "websocket",
            "a websocket cannot be metered; use HTTP".into(),
        )
    }

    pub fn upstream(message: String) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "upstream_error", message)
    }

    pub fn silence() -> Self {
        Self::new(
            StatusCode::GATEWAY_TIMEOUT,
            "upstream_timeout",
            "the upstream fell silent".into(),
        )
    }

    pub fn retryable(self) -> Self {
        Self { retry: true, ..self }
    }

    pub fn response(self, audience: Audience) -> Response<Body> {
        let message = format!("paveo: {}", self.message);
        let (status, kind, body) = match self.status {
            status if !audience.is_codex || status == StatusCode::UPGRADE_REQUIRED => (
                status,
                "application/json",
                error_body(audience.shape, status.as_u16(), self.code, &message),
            ),
            _ if self.retry => {
                (StatusCode::SERVICE_UNAVAILABLE, "text/plain; charset=utf-8", message)
            }
            _ => (StatusCode::BAD_REQUEST, "text/plain; charset=utf-8", message),
        };
        let mut response = Response::new(Either::Left(Full::from(body)));
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        headers.insert("x-paveo-error", HeaderValue::from_static(self.code));
        headers.insert(
            "x-should-retry",
            HeaderValue::from_static(if self.retry { "true" } else { "false" }),
        );
        headers.extend(self.retry.then_some((RETRY_AFTER, HeaderValue::from_static("1"))));
        response
    }
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        let rejection = |status| Self::new(status, refusal.error.name(), refusal.to_string());
        match refusal.error {
            ErrorKind::BudgetExceeded if refusal.reason == "wait_expired" => {
                rejection(StatusCode::TOO_MANY_REQUESTS).retryable()
            }
            ErrorKind::PolicyUnavailable if refusal.reason == "no_answer" => {
                rejection(StatusCode::SERVICE_UNAVAILABLE).retryable()
            }
            ErrorKind::ConfigError => rejection(StatusCode::BAD_REQUEST),
            _ => rejection(StatusCode::PAYMENT_REQUIRED),
        }
    }
}
