use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::output::{Format, table};
use crate::home::Home;
use crate::protocol::{BudgetStatus, HoldStatus, Message, Op, SharedStatus, Status};
use crate::report::prometheus::metrics;
use crate::text::printable;

/// Of the open holds, and of a shared budget's hosts.
const MOST_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: Format,
    /// Keep showing it, each second, with the latest decisions
    #[arg(long)]
    watch: bool,
    /// Print it in Prometheus's text format
    #[arg(long, conflicts_with_all = ["json", "watch"])]
    prometheus: bool,
}

pub fn run(home: &Home, Args { format, watch, prometheus }: Args) -> Result<ExitCode> {
    if watch {
        match super::status_watch::run(home, format)? {}
    }
    let show = if prometheus { metrics } else { describe };
    format.ask(home, &Message::new(Op::Status), |status| show(&status))
}

pub fn describe(status: &Status) -> String {
    let mut parts = Vec::new();
    if status.stopped {
        parts.push("STOPPED: every call is refused until `paveo resume`.".into());
    }
    if !status.suspended_models.is_empty() {
        parts.push(format!(
            "Suspended until `paveo resume`: {}",
            printable(&status.suspended_models.join(", "))
        ));
    }
    parts.push(table(
        &["BUDGET", ">LIMIT", ">SPENT", ">HELD", ">LEFT", "RESETS"],
        status.budgets.iter().map(budget_row),
    ));
    parts.extend(status.shared.iter().map(describe_shared));
    if status.open_holds > 0 {
        let headings = ["HOLD", "AGENT", "MODEL", ">AMOUNT", "EXPIRES"];
        parts.push(first_of(status.open_holds, &headings, status.holds.iter().map(hold_row)));
    }
    let source = status.policy_file.as_deref().unwrap_or("no file; `paveo init` writes one");
    parts.push(format!(
        "policy  {} ({})\nprices  {}\ndaemon  pid {}, {} records, {} calls waiting",
        printable(status.policy_id.as_deref().unwrap_or("none")),
        printable(source),
        status.prices_version,
        status.pid,
        status.seq,
        status.waiting,
    ));
    parts.join("\n\n")
}

fn first_of(count: usize, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let shown = table(headings, rows.take(MOST_SHOWN));
    match count.saturating_sub(MOST_SHOWN) {
        0 => shown,
        more => format!("{shown}\nand {more} more"),
    }
}

fn describe_shared(shared: &SharedStatus) -> String {
    let summary = format!(
        "`{}` is shared. This host, {}, has spent {} and has {} in hand.",
        shared.id,
        shared.host,
        shared.spent_here_usd.dollars(),
        shared.in_hand_usd.dollars()
    );
    let rows = shared.hosts.iter().map(|part| {
        let amounts = [part.leased_usd, part.spent_usd, part.held_usd].map(|usd| usd.dollars());
        [part.host.clone()].into_iter().chain(amounts).chain([local(part.heard_at)]).collect()
    });
    let headings = ["HOST", ">LEASED", ">SPENT", ">HELD", "LAST HEARD"];
    format!("{}\n{}", printable(&summary), first_of(shared.hosts.len(), &headings, rows))
}

fn budget_row(budget: &BudgetStatus) -> Vec<String> {
    let whose = [&budget.principal, &budget.session].into_iter().flatten();
    let mut name = whose.fold(budget.id.to_string(), |name, whose| format!("{name} [{whose}]"));
    if budget.unproven {
        name += " (unproven)";
    }
    let amounts = [budget.limit_usd, budget.spent_usd, budget.held_usd, budget.left_usd]
        .map(|usd| usd.dollars());
    [name]
        .into_iter()
        .chain(amounts)
        .chain([budget.resets_at.map_or("never".into(), local)])
        .collect()
}

fn hold_row(hold: &HoldStatus) -> Vec<String> {
    let names = [&hold.reservation_id, &hold.agent, &hold.model].map(ToString::to_string);
    names.into_iter().chain([hold.reserved_usd.dollars(), local(hold.expires_at)]).collect()
}

fn local(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%F %R %Z").to_string()
}
