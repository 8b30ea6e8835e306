use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::output::{self, Format};
use crate::audit::{Break, Digest, Files, Link, read_anchor};
use crate::client;
use crate::engine::{self, State, Verified};
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::{Message, Op, Status};
use crate::report::evidence::Evidence;
use crate::report::{self, Chain, Reader};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The log, whose rolled segments and anchor are found beside it, or a folder from
    /// `report --evidence` [default: the home's]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidenced>,
}

/// What a folder of evidence was shown to hold.
#[derive(Serialize)]
struct Evidenced {
    follows: Link,
    period: String,
    total_usd: Usd,
    policies: usize,
}

impl Report {
    /// `fault` is one that no record is to blame for.
    fn new(head: Link, admissions: u64, broken: Option<Break>, fault: Option<String>) -> Self {
        let broken_at =
            broken.as_ref().map(|broken| broken.seq).or(fault.as_ref().map(|_| head.seq + 1));
        Self {
            ok: broken_at.is_none(),
            records: head.seq,
            broken_at,
            detail: broken.map(|broken| broken.detail).or(fault),
            head: head.hash,
            admissions,
            anchored: true,
            evidence: None,
        }
    }
}

pub fn run(home: &Home, Args { file, head, format }: Args) -> Result<ExitCode> {
    let report = match file.as_deref().and_then(Evidence::folder_at) {
        Some(folder) => check_evidence(&folder, head)?,
        None => check_log(home, file, head)?,
    };
    format.show(&report, describe)?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Shows `reader` the home's log, and fails unless all of it verifies.
pub fn read_whole(home: &Home, reader: &mut impl Reader) -> Result<()> {
    if home.given().is_some_and(|folder| !folder.is_dir()) {
        bail!("there is no home at {}", home.folder().display());
    }
    let (chain, fault) = open(home, None)?;
    let unreadable = || unreadable(&home.log());
    let bar = progress_bar(chain.bytes().with_context(unreadable)?);
    let checked = chain.read(&|bytes| bar.inc(bytes), reader).with_context(unreadable)?;
    drop(bar);
    if let Some(fault) = checked.broken.map(|broken| broken.to_string()).or(fault) {
        return Err(report::broken(fault).into());
    }
    if let count @ 1.. = checked.foreign {
        output::warn(&format!(
            "{count} records by Python paveo are outside the ledger, and left out"
        ));
    }
    Ok(())
}

fn unreadable(log: &Path) -> String {
    format!("{} cannot be read", log.display())
}

/// The chain in `file` or else the home's, and the fault in its anchor if it has one.
fn open(home: &Home, file: Option<&Path>) -> Result<(Chain, Option<String>)> {
    let is_homes =
        file.is_none_or(|file| file.canonicalize().ok() == home.log().canonicalize().ok());
    let log = file.map_or_else(|| home.log(), Path::to_owned);
    // Witnesses come first, since a live log only grows.
    let live = if is_homes { live_head(home) } else { None };
    let (anchor, fault) = match read_anchor(&log) {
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
    let files = Files::of(&log).with_context(|| unreadable(&log))?;
    if files.0.is_empty() && witnesses.is_empty() && (file.is_some() || home.secret().exists()) {
        bail!("there is no log at {}", log.display());
    }
    let (from, opening) = (Link::origin(), State::default());
    Ok((Chain { files, witnesses, is_live: live.is_some(), from, opening }, fault))
}

fn check_log(home: &Home, file: Option<PathBuf>, head: Option<Digest>) -> Result<Report> {
    let file = file.map(|file| if file.is_dir() { file.join("audit.jsonl") } else { file });
    let (chain, fault) = open(home, file.as_deref())?;
    let unreadable = || unreadable(file.as_ref().unwrap_or(&home.log()));
    let bar = progress_bar(chain.bytes().with_context(unreadable)?);
    let mut wanted = head;
    let verified =
        engine::verify(&chain.files, &chain.witnesses, &|bytes| bar.inc(bytes), |link| {
            wanted = wanted.filter(|hash| *hash != link.hash)
        });
    let Verified { walked, admissions, .. } = verified.with_context(unreadable)?;
    // A running daemon may be in the middle of a line.
    let broken = walked.broken.filter(|broken| !(broken.torn && chain.is_live));
    let fault = fault.or(wanted.map(|hash| format!("no record has the hash {hash}")));
    let anchored = !chain.witnesses.is_empty() || head.is_some();
    Ok(Report { anchored, ..Report::new(walked.head, admissions, broken, fault) })
}

fn check_evidence(folder: &Path, head: Option<Digest>) -> Result<Report> {
    let (evidence, unreadable) = (Evidence::open(folder)?, || unreadable(folder));
    let bar = progress_bar(evidence.chain.bytes().with_context(unreadable)?);
    let (checked, recount) =
        evidence.check(&|bytes| bar.inc(bytes), head).with_context(unreadable)?;
    let follows = evidence.chain.from;
    let fault = recount.as_ref().err().cloned();
    let mut report = Report::new(checked.head, checked.admissions, checked.broken, fault);
    report.records -= follows.seq;
    report.evidence = recount.ok().filter(|_| report.ok).map(|recount| Evidenced {
        follows,
        period: recount.period(),
        total_usd: recount.total_usd,
        policies: recount.policies.len(),
    });
    Ok(report)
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
    let evidence = report.evidence.as_ref().map(describe_evidence).unwrap_or_default();
    format!(
        "Intact: {records} records, {admissions} admissions within their budgets.\n{evidence}Head: {head}{unanchored}"
    )
}

fn describe_evidence(Evidenced { follows, period, total_usd, policies }: &Evidenced) -> String {
    let mut lines = format!(
        "{period}: {} spent, as its report says. Its policies ({policies}) are those on record.\n",
        total_usd.dollars()
    );
    if let Link { seq: seq @ 1.., hash } = follows {
        lines += &format!("It follows record {seq}, {hash}, whose balances are taken as given.\n");
    }
    lines
}
