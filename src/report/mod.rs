//! Reading the log back, for people. Nothing here decides or records.

mod calendar;
mod chain;
mod counts;
mod event;
pub mod evidence;
pub mod page;
pub mod prometheus;
mod range;
mod render;
pub mod replay;
mod summary;
mod timeline;

pub use chain::{Chain, Reader, broken};
pub use event::Event;
pub use range::{Range, When};
pub use render::Grid;
pub use summary::{By, Query, Report, Summary};
pub use timeline::Timeline;
