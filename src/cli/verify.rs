use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::output::{self, Format};
use crate::audit::{Digest, Files, Link, read_anchor};
use crate::client;
use crate::engine::{self, Verified};
use crate::home::Home;
use crate::protocol::{Message, Op, Status};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The log, whose rolled segments and anchor are found beside it [default: the home's]
    file: Option<PathBuf>,
    /// A record's hash that you kept elsewhere; the chain must hold it
    #[arg(long, value_name = "HASH")]
    head: Option<Digest>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    records: u64,
    broken_at: Option<u64>,
    detail: Option<String>,
    head: Digest,
    /// Holds that were shown to fit their budgets.
    admissions: u64,
    anchored: bool,
}

pub fn run(home: &Home, Args { file, head, format }: Args) -> Result<ExitCode> {
    let is_homes =
        file.as_ref().is_none_or(|file| file.canonicalize().ok() == home.log().canonicalize().ok());
    let log = file.clone().unwrap_or_else(|| home.log());
    // Witnesses come first, since a live log only grows.
    let live = if is_homes { live_head(home) } else { None };
    let (anchor, mut fault) = match read_anchor(&log) {
        Err(why) if why.kind() == ErrorKind::InvalidData => (None, Some(why.to_string())),
        anchor => (anchor.context("the anchor cannot be read")?, None),
    };
    let witnesses = [
        ("its anchor", anchor),
        ("the daemon", live),
        ("the snapshot", is_homes.then(|| engine::saved_head(home)).flatten()),
    ];
    let witnesses: Vec<_> =
        witnesses.into_iter().filter_map(|(name, link)| Some((name, link?))).collect();
    let unreadable = || format!("{} cannot be read", log.display());
    let files = Files::of(&log).with_context(unreadable)?;
    if files.0.is_empty() && witnesses.is_empty() && (file.is_some() || home.secret().exists()) {
        bail!("there is no log at {}", log.display());
    }

    let bar = progress_bar(
        files.stamps().with_context(unreadable)?.iter().map(|stamp| stamp.bytes).sum(),
    );
    let mut wanted = head;
    let verified = engine::verify(&files, &witnesses, &|bytes| bar.inc(bytes), |link| {
        wanted = wanted.filter(|hash| *hash != link.hash)
    });
    drop(bar);
    let Verified { walked, admissions, .. } = verified.with_context(unreadable)?;
    // A running daemon may be in the middle of a line.
    let broken = walked.broken.filter(|broken| !(broken.torn && live.is_some()));
    fault = fault.or(wanted.map(|hash| format!("no record has the hash {hash}")));
    let broken_at =
        broken.as_ref().map(|broken| broken.seq).or(fault.as_ref().map(|_| walked.head.seq + 1));
    let report = Report {
        ok: broken_at.is_none(),
        records: walked.head.seq,
        broken_at,
        detail: broken.map(|broken| broken.detail).or(fault),
        head: walked.head.hash,
        admissions,
        anchored: !witnesses.is_empty() || head.is_some(),
    };
    format.show(&report, describe)?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A daemon that cannot answer is no witness, and no reason to leave the log unchecked.
fn live_head(home: &Home) -> Option<Link> {
    let answer = client::ask_if_running(home, &Message::new(Op::Status)).ok()??;
    output::pass_on_warnings(&answer);
    let status: Status = answer.read().ok()?;
    Some(Link { hash: status.head.parse().ok()?, seq: status.seq })
}

/// Draws only on a terminal.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")
        .expect("a valid template");
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}

fn describe(report: &Report) -> String {
    let Report { records, admissions, head, .. } = report;
    if let (Some(seq), Some(detail)) = (report.broken_at, &report.detail) {
        return format!("Broken at record {seq}: {}.", printable(detail));
    }
    let unanchored = if report.anchored {
        ""
    } else {
        "\nIt has no anchor, so records cut from its end would not show."
    };
    format!(
        "Intact: {records} records, {admissions} admissions within their budgets.\nHead: {head}{unanchored}"
    )
}
