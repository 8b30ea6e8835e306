//! What `gate eval` and `gate bench` share: choosing arms, agreeing to their cost, and reporting.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::audit::replace_file;
use crate::cli::check;
use crate::cli::output::{self, Format};
use crate::doors::Caller;
use crate::engine;
use crate::evaluation::results::{Comparison, Mode, Results, approximate};
use crate::evaluation::{Arm, Run, Spec, Task, dashboard};
use crate::home::Home;
use crate::money::Usd;
use crate::policy::Policy;
use crate::protocol::Op;
use crate::text::printable;

#[derive(clap::Args)]
#[group(id = "measure")]
pub struct Args {
    /// An arm: local, heuristic, jev, jev-mock, cascade, openai:MODEL or anthropic:MODEL. Repeat it to compare
    #[arg(long = "evaluator", value_name = "ARM", value_delimiter = ',')]
    arms: Vec<Spec>,
    /// Print what a paid run would cost, and make no call
    #[arg(long)]
    estimate: bool,
    /// Start a paid run without asking
    #[arg(long, short)]
    yes: bool,
    /// Write the JSON and the dashboard here [default: results/ in the home]
    #[arg(long, value_name = "FOLDER")]
    results: Option<PathBuf>,
    #[command(flatten)]
    caller: check::Caller,
    #[command(flatten)]
    format: Format,
}

pub struct Session<'a> {
    pub arms: Vec<Arm<'a>>,
    /// As yet without the arms' figures.
    pub results: Results,
    folder: PathBuf,
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    results: &'a Results,
    json: String,
    dashboard: String,
}

pub fn policy(home: &Home) -> Result<Policy> {
    let (policy, warnings) = engine::policy_for(home)?;
    warnings.iter().for_each(|warning| output::warn(warning));
    Ok(policy)
}

pub fn write(path: &Path, content: &str) -> Result<()> {
    // A pipe or a device, such as /dev/stdout, is not to be replaced.
    let is_plain = fs::symlink_metadata(path).ok().is_none_or(|found| found.is_file());
    let written =
        if is_plain { replace_file(path, content.as_bytes()) } else { fs::write(path, content) };
    written.with_context(|| format!("{} cannot be written", path.display()))
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}

impl Args {
    /// With no arm named, they are the policy's evaluator and `rivals`. `None` after an estimate.
    pub fn start<'a>(
        self,
        (home, policy): (&Home, &'a Policy),
        (command, task): (&str, &'a Task),
        rivals: &[Spec],
        texts: &[&str],
    ) -> Result<Option<Session<'a>>> {
        let usual = [&[Spec::Gate(policy.gating.gate.evaluator.provider)], rivals].concat();
        let (caller, mut arms) = (Caller::of(&self.caller.message(Op::Check)), Vec::<Arm>::new());
        for spec in if self.arms.is_empty() { usual } else { self.arms } {
            if arms.iter().all(|arm| arm.spec != spec) {
                arms.push(Arm::new(spec, task, policy, home, &caller)?);
            }
        }
        let mut costs = Vec::new();
        for arm in arms.iter().filter(|arm| self.estimate || arm.mode == Mode::Live) {
            costs.extend(arm.estimate(texts)?.map(|cost| (arm.spec.to_string(), cost)));
        }
        let (total, sentence) = estimate(&costs, texts.len());
        if self.estimate {
            let arms: serde_json::Value =
                costs.iter().map(|(arm, cost)| (arm.clone(), json!(cost))).collect();
            let estimate = json!({"texts": texts.len(), "estimated_usd": total, "arms": arms});
            self.format.show(&estimate, |_| printable(&sentence).into())?;
            return Ok(None);
        }
        if !costs.is_empty() {
            output::tell(&sentence);
            ensure!(self.yes || agrees()?, "nothing was run; pass --yes to pay for it");
        }
        // Before anything is paid for.
        let made = if self.results.is_none() { home.create() } else { Ok(()) };
        let folder = self.results.unwrap_or_else(|| home.folder().join("results"));
        made.and_then(|()| fs::create_dir_all(&folder))
            .and_then(|()| tempfile::tempfile_in(&folder))
            .with_context(|| format!("{} cannot be written", folder.display()))?;
        let results = Results {
            command: command.into(),
            at: Timestamp::now(),
            task: task.title.clone(),
            texts: texts.len(),
            sample: None,
            policy_hash: policy.hash.clone(),
            arms: Vec::new(),
            comparison: None,
            caveats: Vec::new(),
        };
        Ok(Some(Session { arms, results, folder, format: self.format }))
    }
}

fn estimate(costs: &[(String, Usd)], texts: usize) -> (Usd, String) {
    let about = |cost: Usd| format!("${:.4}", approximate(cost));
    let total = costs.iter().map(|(_, cost)| *cost).sum();
    let parts: Vec<_> = costs.iter().map(|(arm, cost)| format!("{arm} {}", about(*cost))).collect();
    if parts.is_empty() {
        return (total, "No arm of this run is paid for.".into());
    }
    (total, format!("{texts} texts would cost about {}: {}.", about(total), parts.join(", ")))
}

fn agrees() -> io::Result<bool> {
    let mut answer = String::new();
    if io::stdin().is_terminal() {
        eprint!("Go on? [y/N] ");
        io::stdin().read_line(&mut answer)?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

impl Session<'_> {
    pub fn run(&self, texts: &[&str], truths: &[String], concurrency: usize) -> Vec<Run> {
        let run = |arm: &Arm| {
            let bar = ProgressBar::new(texts.len() as u64);
            arm.run(texts, truths, concurrency, &|| bar.inc(1))
        };
        self.arms.iter().map(run).collect()
    }

    /// Fails if no arm answered anything.
    pub fn finish(self, runs: Vec<Run>) -> Result<ExitCode> {
        let Self { mut results, folder, format, .. } = self;
        results.arms = runs.into_iter().map(|run| run.measured).collect();
        results.comparison = Comparison::of(&results.arms);
        for arm in &results.arms {
            let (name, note) = (&arm.name, arm.note.as_deref().unwrap_or_default());
            results.caveats.extend(match arm.mode {
                Mode::NotRun => Some(format!("{name} was not run: {note}.")),
                Mode::Mock => Some(format!("{name} is a mock: its answers and times are made up.")),
                Mode::Live => (arm.errors > 0)
                    .then(|| format!("{name} failed on {} texts. The first: {note}", arm.errors)),
            });
        }
        let name = format!("{}-{}", results.command, results.at.strftime("%Y%m%dT%H%M%S%.3fZ"));
        let [json, page] = ["json", "html"].map(|kind| folder.join(format!("{name}.{kind}")));
        write(&json, &(serde_json::to_string(&results)? + "\n"))?;
        write(&page, &dashboard::render(&results))?;
        let [json, dashboard] = [json, page].map(|path| path.display().to_string());
        results.caveats.iter().for_each(|caveat| output::tell(caveat));
        format.show(&Report { results: &results, json, dashboard }, describe)?;
        let is_answered = results.arms.iter().any(|arm| arm.n > 0);
        Ok(if is_answered { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn describe(Report { results, json, dashboard }: &Report) -> String {
    let (headings, rows) = results.table();
    let mut lines = vec![printable(&results.task).into_owned(), output::table(&headings, rows)];
    for [count, saving, note] in results.comparison.iter().flat_map(Comparison::lines) {
        lines.push(format!("{count} is {saving}: {}", printable(&note)));
    }
    lines.push(format!("Results:   {}\nDashboard: {}", printable(json), printable(dashboard)));
    lines.join("\n\n")
}
