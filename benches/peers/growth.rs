//! What a decision costs as the policy, the principals and the open holds grow tenfold.

use std::cell::Cell;
use std::io::Write;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use crate::bench::{Home, request};
use crate::load::drive;

const DECISIONS: usize = 50_000;

pub fn run() -> Result<()> {
    for agents in [100, 1000, 10_000] {
        let budget = json!({"period": "day", "limit_usd": "1000000000"});
        let agent =
            |n| json!({"id": format!("a{n}"), "budget": budget, "models": {"allow": ["*"]}});
        let start = Instant::now();
        let home = Home::with(json!({"agents": (0..agents).map(agent).collect::<Value>()}))?;
        let loading = start.elapsed().as_secs_f64();
        let rate = decide(&home, DECISIONS, |n| format!(r#""agent":"a{}""#, n % agents))?;
        println!(
            "  {agents:>7} agents with a budget each: starts in {:.0} ms, {:.1} µs a decision",
            loading * 1e3,
            1e6 / rate
        );
    }
    for count in [10_000, 100_000, 1_000_000] {
        let each = json!({"id": "each", "period": "day", "per": "principal", "limit_usd": "1"});
        let home = Home::with(json!({"budgets": [each]}))?;
        let rate = decide(&home, count, |n| format!(r#""principal":"p{n}""#))?;
        println!(
            "  {count:>7} principals with a hold open each: {:.0} MB, {:.1} µs a decision",
            home.daemon_megabytes()?,
            1e6 / rate
        );
    }
    Ok(())
}

/// Checks a second, on 64 connections. `who` gives each one's caller, as JSON members.
fn decide(home: &Home, total: usize, who: impl Fn(usize) -> String) -> Result<f64> {
    let (request, sent) = (request(200).to_string(), Cell::new(0));
    drive(&home.path("paveo.sock"), 64, total, |reply: &[u8], next: &mut Vec<u8>| {
        (reply.is_empty() || reply.starts_with(br#"{"decision":"allow""#)).then_some(())?;
        let who = who(sent.replace(sent.get() + 1));
        writeln!(next, r#"{{"op":"check",{who},"request":{request}}}"#).ok()
    })
}
