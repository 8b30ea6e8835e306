//! The dated price table, and the two sums made with it: a request's worst case and a call's charge.
//!
//! `table.jsonl` is written by `paveo price update --output`, from the catalogues named in `NOTICE`.

mod charge;
mod diff;
mod import;
mod overlay;
mod quote;
mod sheet;
mod table;
mod terms;
#[cfg(test)]
mod tests;

pub use charge::Charge;
pub use diff::{Change, ChangeKind, changes};
pub use import::{BadSource, Imported, Source, import};
pub use overlay::{Declared, Prices, undercuts};
pub use quote::{Line, Quote, Unpriced};
pub use sheet::{Card, FEES, Period, Sheet, class_name};
pub use table::{BadTable, Model, Table, stem};
pub use terms::{BadTerms, Terms, tier_name};
