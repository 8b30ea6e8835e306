//! Admission control for AI agents. `docs/architecture.md` is the map of these modules.

pub mod audit;
pub mod cli;
pub mod client;
pub mod daemon;
pub mod doors;
pub mod engine;
pub mod evaluation;
pub mod gate;
pub mod home;
pub mod json;
pub mod ledger;
pub mod money;
pub mod parallel;
pub mod policy;
pub mod prices;
pub mod process;
pub mod protocol;
pub mod providers;
pub mod report;
pub mod rules;
pub mod shared;
pub mod text;
