//! What each provider's requests can cost and its responses did cost, in neutral terms.

mod bound;
mod error;
mod request;
mod response;
mod usage;

pub use crate::json::{Json, Malformed};
pub use bound::*;
pub use error::error_body;
pub use request::{
    ALLOWANCES, Context, Fit, Request, Unreadable, ask_for_stream_usage, fit, is_unmetered,
    model_id,
};
pub use request::{Digest, DigestKey, Lesson, Recalled};
pub use response::{BadResponse, Meter, Receipt};
pub use usage::*;
