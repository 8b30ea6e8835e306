use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;

use super::log::Period;
use super::output::{self, say};
use super::verify;
use crate::engine;
use crate::home::Home;
use crate::report::{By, Grid, Query, Report, Summary, Timeline, evidence};

#[derive(clap::Args)]
#[command(after_help = "Dates and days are in the policy's time zone. A charge counts at the \
    time that its call was admitted. It needs no daemon, and shows nothing of a log that does not verify.")]
pub struct Args {
    #[command(flatten)]
    period: Period,
    /// What each row stands for
    #[arg(long, value_name = "WHAT", default_value = "model")]
    by: By,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write one self-contained page, with spend over time against each limit
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the period's records and policies to a new folder, for `paveo verify DIR`
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let timezone = zone_of(home);
    let query = Query { range: args.period.in_zone(&timezone)?, timezone, by: args.by };
    if let Some(folder) = &args.evidence {
        ensure!(evidence::has_room(folder), "{} is not a new or empty folder", folder.display());
    }
    if let Some(file) = &args.html {
        ensure!(
            may_replace(file),
            "{} exists and is not a page; name another file",
            file.display()
        );
    }
    let mut summary = Summary::new(query);
    summary.timeline = args.html.is_some().then(Timeline::default);
    verify::read_whole(home, &mut summary)?;
    let (timeline, opening) = (summary.timeline.take(), summary.opening.take());
    let report = summary.finish();

    if let Some(folder) = &args.evidence {
        evidence::write(folder, home, &report, opening)
            .with_context(|| format!("no evidence was written to {}", folder.display()))?;
    }
    if let Some((file, timeline)) = args.html.zip(timeline) {
        std::fs::write(&file, report.page(&timeline))
            .with_context(|| format!("{} cannot be written", file.display()))?;
    }
    let mut out = BufWriter::new(io::stdout());
    if args.json {
        serde_json::to_writer(&mut out, &report).map_err(io::Error::from)?;
        writeln!(out)?;
    } else if args.csv {
        report.write_csv(&mut out)?;
    } else {
        say(describe(&report))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// A slip such as `--html audit.jsonl` must not cost the log.
fn may_replace(file: &std::path::Path) -> bool {
    let is_named_so = file.extension().is_some_and(|end| end == "html" || end == "htm");
    is_named_so || !file.metadata().is_ok_and(|meta| meta.is_file() && meta.len() > 0)
}

/// A policy that cannot be used is no reason to hide the past.
fn zone_of(home: &Home) -> TimeZone {
    engine::policy_for(home).map(|(policy, _)| policy.timezone).unwrap_or_else(|refusal| {
        output::warn(&format!("days are in UTC, because {}", refusal.message));
        TimeZone::UTC
    })
}

pub fn table(Grid { headings, rows }: Grid) -> String {
    let headings: Vec<_> = headings.iter().map(|heading| heading.to_uppercase()).collect();
    output::table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), rows)
}

fn describe(report: &Report) -> String {
    let (period, totals) = (report.period(), &report.totals);
    let Some(records) = report.records else {
        return format!("{period}: no records.");
    };
    let mut parts = vec![format!("{period}: {} spent.", report.total_usd.dollars())];
    parts.push(table(report.spend_grid()));
    if !report.refusals.is_empty() {
        parts.push(table(report.refusals_grid()));
    }
    let amounts = [
        (totals.estimated_usd, "is an estimate: holds charged in full, and unreported fees"),
        (totals.assumed_usd, "was admitted on an assumed bound"),
        (totals.held_usd, "more is held by calls that are still open"),
    ];
    let amounts = amounts.iter().filter(|(usd, _)| !usd.is_zero());
    let mut notes: Vec<_> =
        amounts.map(|(usd, note)| format!("{} {note}.", usd.dollars())).collect();
    if totals.texts > 0 {
        notes
            .push(format!("The gate read {} texts, and flagged {}.", totals.texts, totals.flagged));
    }
    let (first, head) = (records.first_seq, records.head);
    notes.push(format!("Records {first} to {} verify. Head: {}", head.seq, head.hash));
    parts.push(notes.join("\n"));
    parts.join("\n\n")
}
