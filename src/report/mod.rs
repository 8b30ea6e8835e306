//! Reading the log back, for people. Nothing here decides or records.

mod event;
pub mod page;
mod range;

pub use event::Event;
pub use range::{Range, When};
