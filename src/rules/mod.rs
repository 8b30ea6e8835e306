//! Which tools an agent may call, with which arguments, in what order and how often.
//!
//! [`Tools::judge`] needs no state and does all the work that grows with a call. What depends on
//! earlier calls comes out as [`Conditions`], which a [`Memory`] answers in constant time.

mod call;
mod constraint;
pub mod guard;
mod guarded;
mod memory;
mod pattern;
mod tool;
mod violation;

pub use call::ToolCall;
pub use constraint::{Constraint, Predicate};
pub use guarded::{Guarded, Subject};
pub use memory::{Conditions, Mark, Memory};
pub use pattern::Pattern;
pub use tool::{Rate, Repeat, Requirement, Tool, Tools, WhenTainted};
pub use violation::Violation;

/// Stands for a name that only the request knows, and so is payload.
pub const UNDECLARED: &str = "<undeclared>";
