//! What each provider's requests can cost and its responses did cost, in neutral terms.

mod bound;
mod json;
mod request;
mod response;
mod usage;

pub use bound::*;
pub use json::{Json, Malformed};
pub use request::{ALLOWANCES, Context, Fit, Request, Unreadable, fit, is_unmetered, model_id};
pub use request::{Digest, DigestKey, Lesson, Recalled};
pub use response::{BadResponse, Meter, Receipt};
pub use usage::*;
