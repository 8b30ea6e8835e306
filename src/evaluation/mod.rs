//! Measuring evaluators: their accuracy on labelled texts, their latency and their cost.
//!
//! An [`Arm`] is the policy's gate with one evaluator in it. It runs in this process and records
//! no decisions. What it spends is checked and settled with the daemon.

mod arm;
pub mod dashboard;
pub mod metrics;
mod purse;
pub mod results;
pub mod rows;
mod task;
mod zero_shot;

pub use arm::{Arm, Run, Spec};
pub use task::{Prediction, Task};
