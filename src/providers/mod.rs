//! What each provider's requests can cost and its responses did cost, in neutral terms.

mod bound;
mod response;
mod usage;

pub use bound::*;
pub use response::{BadResponse, Meter, Receipt};
pub use usage::*;
