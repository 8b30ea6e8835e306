//! What each provider's requests can cost and its responses did cost, in neutral terms.

mod bound;
mod usage;

pub use bound::*;
pub use usage::*;
