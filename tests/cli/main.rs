//! The promises, tested through the real binary. Every test has a home of its own.

#![allow(clippy::unwrap_used)]

mod budgets;
mod harness;
mod price_oracle;
mod prices;
