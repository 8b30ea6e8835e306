//! `paveo gate eval`: evaluators' accuracy on labelled JSON Lines.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::measure::{self, Session};
use crate::evaluation::results::{Mode, Sample};
use crate::evaluation::rows::{self, Row};
use crate::evaluation::{Arm, Run, Task};
use crate::gate::{Kind, encoder};
use crate::home::Home;

#[derive(clap::Args)]
#[command(
    after_help = "Labels that say yes or no, as 1 and 0 do, measure whether the gate objects to a text. Other labels, or --examples, measure a choice among them."
)]
pub struct Args {
    /// JSON Lines of `text` and `label`
    file: PathBuf,
    /// JSON Lines to learn the labels from: `label`, with a `text` or a `description`
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// Write a JSON line for each input here, in order, with `predicted`
    #[arg(long, value_name = "OUT")]
    predictions: Option<PathBuf>,
    /// Measure whether the gate objects to texts going this way
    #[arg(long, value_enum, conflicts_with_all = ["examples", "question"])]
    kind: Option<Kind>,
    /// Measure one of the policy's questions: intent, risk, sensitive, injection, exfiltration or your own
    #[arg(long, value_name = "NAME")]
    question: Option<String>,
    /// Take a random sample of at most this many rows of each label
    #[arg(long, value_name = "N")]
    per_label: Option<NonZeroUsize>,
    /// The same file and seed give the same sample
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many calls a paid arm makes at a time
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    concurrency: u8,
    #[command(flatten)]
    measure: measure::Args,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    if let Some(out) = &args.predictions {
        check_output(out, [&args.file].into_iter().chain(&args.examples))?;
    }
    let (policy, rows) = (measure::policy(home)?, read(&args.file, false)?);
    let examples = args.examples.as_deref().map(|path| read(path, true)).transpose()?;
    let (examples, asked) = (examples.unwrap_or_default(), (args.kind, args.question.as_deref()));
    let task = Task::new(&policy.gating.gate, asked, &rows, &examples)?;
    let per_label = args.per_label.map(usize::from);
    let places = rows::sample(&rows, per_label, args.seed);
    let (texts, truths): (Vec<_>, Vec<_>) =
        places.iter().map(|at| (rows[*at].text.as_str(), task.truth(&rows[*at]))).unzip();
    let Some(mut session) = args.measure.start((home, &policy), ("eval", &task), &[], &texts)?
    else {
        return Ok(ExitCode::SUCCESS);
    };
    session.results.sample =
        per_label.map(|per_label| Sample { per_label, seed: args.seed, of: rows.len() });
    session.results.caveats = caveats(home, &session, &task, (&texts, &truths), &examples);
    let runs = session.run(&texts, &truths, args.concurrency.into());
    let written = args
        .predictions
        .map(|out| measure::write(&out, &predictions(&task, &rows, &places, &runs)));
    let code = session.finish(runs)?;
    written.transpose().map(|_| code)
}

fn check_output<'a>(out: &Path, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let (shown, is_input) = (out.display(), inputs.any(|input| measure::is_same_file(input, out)));
    ensure!(!is_input, "{shown} is an input; write the predictions to another file");
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty());
    ensure!(folder.is_none_or(Path::is_dir), "{shown} cannot be written: there is no such folder");
    ensure!(!out.is_dir(), "{shown} cannot be written: it is a folder");
    Ok(())
}

pub fn read(path: &Path, may_describe: bool) -> Result<Vec<Row>> {
    rows::parse(&super::train::read(path)?, may_describe)
        .with_context(|| path.display().to_string())
}

fn caveats(
    home: &Home,
    session: &Session,
    task: &Task,
    (texts, truths): (&[&str], &[String]),
    examples: &[Row],
) -> Vec<String> {
    let mut caveats = Vec::new();
    let is_local = task.is_custom() && session.arms.iter().any(Arm::asks_local);
    if is_local && !encoder::files::are_in(home.folder()) {
        caveats.push(
            "There is no sentence encoder, so the local evaluator compared spellings only. \
            Run `paveo gate pull` for one that compares meanings."
                .into(),
        );
    }
    let mut unoffered = truths.iter().filter(|truth| !task.offers(truth));
    if let Some(first) = unoffered.next() {
        let count = 1 + unoffered.count();
        caveats.push(format!(
            "{count} texts have a label that is not among the choices, such as `{first}`, and count as wrong."
        ));
    }
    let known: BTreeSet<_> = examples.iter().map(|row| row.text.as_str()).collect();
    let seen = texts.iter().filter(|text| known.contains(*text)).count();
    if seen > 0 {
        caveats.push(format!("{seen} texts are also examples, which flatters the accuracy."));
    }
    caveats
}

/// `places` are those of the rows that were sampled. The first arm that ran gives `predicted`.
fn predictions(task: &Task, rows: &[Row], places: &[usize], runs: &[Run]) -> String {
    let runs: Vec<_> = runs.iter().filter(|run| run.measured.mode != Mode::NotRun).collect();
    let said = |run: &Run, at: usize| {
        let mut said = match &run.predictions[at] {
            Ok(it) => json!({"predicted": task.spelling(&it.label), "confidence": it.confidence}),
            Err(why) => json!({"predicted": null, "error": why}),
        };
        if run.measured.mode == Mode::Mock {
            said["mock"] = true.into();
        }
        said
    };
    let line = |(place, row): (usize, &Row)| {
        let mut line = match (places.binary_search(&place), &runs[..]) {
            (Err(_), _) => json!({"predicted": null, "sampled": false}),
            (Ok(_), []) => json!({"predicted": null, "error": "no arm was run"}),
            (Ok(at), [only]) => said(only, at),
            (Ok(at), [first, ..]) => {
                let arms = runs.iter().map(|run| (run.measured.name.clone(), said(run, at)));
                let mut line = said(first, at);
                line["arms"] = arms.collect::<Value>();
                line
            }
        };
        (line["line"], line["label"]) = (row.line.into(), task.spelling(&task.truth(row)));
        format!("{line}\n")
    };
    rows.iter().enumerate().map(line).collect()
}
