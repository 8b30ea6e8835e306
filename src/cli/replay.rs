use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};

use super::log::Period;
use super::output::Format;
use super::{report, verify};
use crate::engine::{self, Rehearsal};
use crate::home::Home;
use crate::ledger::Name;
use crate::policy;
use crate::prices::Prices;
use crate::report::replay::{
    Change, LogReplay, Replayed, TranscriptReplay, TranscriptsReplayed, changes_grid,
    transcript_folders,
};

#[derive(clap::Args)]
#[command(after_help = "It prints counts and the names of rules only, needs no daemon, and \
    changes nothing. Dates are in the time zone of the policy that is tried.")]
pub struct Args {
    /// The policy to try
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    /// Try its tool rules on Claude Code's transcripts, in PATH or else where Claude Code keeps them
    #[arg(long, value_name = "PATH")]
    claude_code: Option<Option<PathBuf>>,
    /// The policy's agent for those transcripts [default: claude-code]
    #[arg(long, value_name = "ID", requires = "claude_code")]
    agent: Option<Name>,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    format: Format,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let (table, file) = (engine::load_table(home)?, &args.policy);
    let text =
        policy::read_file(file).with_context(|| format!("{} cannot be read", file.display()))?;
    let policy = policy::load(&text, &table).map_err(|finding| anyhow!(finding.located(file)))?;
    let (rules, range) = (Rehearsal::new(&policy, home), args.period.in_zone(&policy.timezone)?);
    let Some(given) = args.claude_code else {
        let mut replay = LogReplay::new(rules, range);
        verify::read_whole(home, &mut replay)?;
        args.format.show(&replay.finish(), describe_log)?;
        return Ok(ExitCode::SUCCESS);
    };
    let agent = args.agent.unwrap_or(Name::const_new("claude-code"));
    rules.agent(&agent).map_err(|unknown| anyhow!("{unknown}"))?;
    let mut replay =
        TranscriptReplay::new(rules, Prices::new(table, &BTreeMap::new()), agent, range);
    for path in given.map_or_else(transcript_folders, |path| vec![path]) {
        replay.read(&path).context("a transcript cannot be read")?;
    }
    let replayed = replay.finish();
    ensure!(replayed.files > 0, "no transcripts were found; name their folder after --claude-code");
    args.format.show(&replayed, describe_transcripts)?;
    Ok(ExitCode::SUCCESS)
}

fn describe_log(replayed: &Replayed) -> String {
    let Replayed { calls, texts, not_judged, spent_usd, would_spend_usd, changes } = replayed;
    let mut summary = format!(
        "Judged {calls} model calls and {texts} texts again. Of the {} spent, this policy admits {}.",
        spent_usd.dollars(),
        would_spend_usd.dollars()
    );
    if *not_judged > 0 {
        summary += &format!(
            "\n{not_judged} more decisions rested on what the log does not keep, such as a tool's arguments."
        );
    }
    with_changes(summary, changes)
}

fn describe_transcripts(replayed: &TranscriptsReplayed) -> String {
    let TranscriptsReplayed { sessions, responses, tool_calls, unpriced, skipped, .. } = replayed;
    let mut summary = format!(
        "Judged {tool_calls} tool calls in {sessions} sessions, whose {responses} responses cost {} at list prices.",
        replayed.cost_usd.dollars()
    );
    if *unpriced > 0 {
        summary += &format!("\n{unpriced} responses could not be priced, and count as nothing.");
    }
    if *skipped > 0 {
        summary += &format!("\n{skipped} lines or calls could not be read.");
    }
    with_changes(summary, &replayed.changes)
}

fn with_changes(summary: String, changes: &[Change]) -> String {
    if changes.is_empty() {
        return summary + "\nNo decision would change.";
    }
    format!("{summary}\n\n{}", report::table(changes_grid(changes)))
}
