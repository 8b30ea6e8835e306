use std::process::ExitCode;

use anyhow::Result;
use compact_str::CompactString;
use serde::de::IgnoredAny;
use serde_json::json;

use super::output::{Format, pass_on_warnings};
use crate::client;
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::{Granted, Message, Op};
use crate::text::printable;

#[derive(clap::Args)]
pub struct GrantArgs {
    /// As `status` lists it; an agent's own is agents.ID
    budget: CompactString,
    /// The dollars to add
    usd: Usd,
    /// Whose balance, in a budget that is kept per principal
    #[arg(long, value_name = "ID")]
    principal: Option<CompactString>,
    /// Whose balance, in a budget that is kept per session
    #[arg(long, value_name = "ID")]
    session: Option<CompactString>,
    /// Add that much to every principal's or session's balance
    #[arg(long, conflicts_with_all = ["principal", "session"])]
    all: bool,
    #[command(flatten)]
    format: Format,
}

pub fn grant(home: &Home, args: GrantArgs) -> Result<ExitCode> {
    let GrantArgs { budget, usd, principal, session, all, format } = args;
    let message = Message {
        budget: Some(budget),
        usd: Some(usd),
        principal,
        session,
        all: all.then_some(true),
        ..Message::new(Op::Grant)
    };
    format.ask(home, &message, |Granted { budget, granted_usd, remaining_usd, .. }| {
        format!(
            "Granted {} to {} for this period; {} is left.",
            granted_usd.dollars(),
            printable(&budget),
            remaining_usd.dollars()
        )
    })
}

pub fn switch(home: &Home, op: Op, format: Format) -> Result<ExitCode> {
    let done = match op {
        Op::Stop => "Stopped: every call is refused until `paveo resume`.",
        _ => "Resumed: nothing is stopped or suspended.",
    };
    format.ask(home, &Message::new(op), |IgnoredAny| done.into())
}

pub fn shutdown(home: &Home, format: Format) -> Result<ExitCode> {
    let was_running = client::shut_down(home)?.inspect(pass_on_warnings).is_some();
    let done = if was_running { "The daemon has stopped." } else { "No daemon was running." };
    format.show(&json!({"ok": true, "was_running": was_running}), |_| done.into())?;
    Ok(ExitCode::SUCCESS)
}
