//! The promises, tested through the real binary. Every test has a home of its own.

#![allow(clippy::unwrap_used)]

mod alerts;
mod budgets;
mod clock;
mod costs;
mod crowds;
mod daemon;
mod examples;
mod fitting;
mod frontier;
mod gate;
mod gate_jev;
mod generated;
mod harness;
mod holds;
mod hooks;
mod hooks_doctor;
mod hooks_init;
mod http;
mod input;
mod log;
mod mcp;
mod model;
mod policy;
mod price_oracle;
mod prices;
mod privacy;
mod proxy;
mod proxy_charges;
mod recall;
mod recovery;
mod rig;
mod rules;
mod run;
mod schema;
mod service;
mod shell;
mod tool_oracle;
mod tools;
mod traffic;
mod verify;
mod waiting;
