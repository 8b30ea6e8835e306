//! Admission control for AI agents. `docs/architecture.md` is the map of these modules.

pub mod audit;
pub mod ledger;
pub mod money;
pub mod prices;
pub mod providers;
pub mod text;
