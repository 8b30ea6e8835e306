//! A refusal in the shape that each provider's clients know how to show.

use serde_json::json;

use super::Shape;

/// `code` is for programs, and `message` for people.
pub fn error_body(shape: Shape, status: u16, code: &str, message: &str) -> String {
    let (anthropic, google) = match status {
        402 => ("billing_error", "FAILED_PRECONDITION"),
        404 => ("not_found_error", "NOT_FOUND"),
        413 => ("request_too_large", "INVALID_ARGUMENT"),
        429 => ("rate_limit_error", "RESOURCE_EXHAUSTED"),
        504 => ("timeout_error", "DEADLINE_EXCEEDED"),
        500.. => ("api_error", "UNAVAILABLE"),
        _ => ("invalid_request_error", "INVALID_ARGUMENT"),
    };
    match shape {
        Shape::Anthropic => {
            json!({"type": "error", "error": {"type": anthropic, "message": message, "code": code}})
        }
        Shape::Gemini => json!({"error": {"code": status, "message": message, "status": google}}),
        _ => json!({"error": {"message": message, "type": code, "param": null, "code": code}}),
    }
    .to_string()
}
