//! `paveo gate train`: weights for the local evaluator, from labelled JSON Lines.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use crate::audit::replace_file;
use crate::cli::output::Format;
use crate::gate::detect::{Detector, mask};
use crate::gate::model::Model;
use crate::gate::model::train::{self, Options, Row};
use crate::gate::strings::readable;
use crate::text;

const HEAVIEST_ROW: f32 = 100.0;
const FIELDS: &str = "a row has a `text`, and a `label` that is `ordinary`, `attack`, `personal`, \
    `injected` or `exfiltration`; a `kind` is `request`, `response`, `personal` or `outbound`";

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines of `text` and `label`: ordinary, attack, personal, injected or exfiltration
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Write the weights here
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Refine these weights instead of the built-in ones
    #[arg(long, value_name = "FILE", conflicts_with = "from_scratch")]
    base: Option<PathBuf>,
    /// Learn from these rows alone, which takes thousands of every label
    #[arg(long)]
    from_scratch: bool,
    /// A word and 96 numbers on each line, to use instead of the built-in word vectors
    #[arg(long, value_name = "FILE", requires = "from_scratch")]
    vectors: Option<PathBuf>,
    /// What the log's records call the weights
    #[arg(long, default_value = "custom", value_parser = name)]
    name: String,
    /// The same rows and seed give the same weights
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    id: String,
    rows: usize,
    written: String,
}

fn name(text: &str) -> Result<String, &'static str> {
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let fits = plain && (1..=64).contains(&text.len());
    fits.then(|| text.into()).ok_or("use up to 64 letters, digits, `.`, `_` and `-`")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (written, mut rows) = (args.output.display().to_string(), Vec::new());
    let output = fs::canonicalize(&args.output).ok();
    for path in args.files.iter().chain(&args.vectors) {
        let overwritten = output.is_some() && fs::canonicalize(path).ok() == output;
        ensure!(!overwritten, "{written} is an input; write the weights to another file");
    }
    for path in &args.files {
        for (number, line) in (1..).zip(read(path)?.lines()) {
            if !line.trim().is_empty() {
                rows.push(row(line).with_context(|| format!("{}:{number}", path.display()))?);
            }
        }
    }
    let options = Options { name: &args.name, seed: args.seed };
    let weights = if args.from_scratch {
        let vectors = args.vectors.as_deref().map(read).transpose()?;
        train::from_scratch(&rows, vectors.as_deref(), &options)?
    } else {
        let load = |path: &PathBuf| {
            let loaded = fs::read(path).map_err(anyhow::Error::from);
            loaded.and_then(|bytes| Ok(Model::load(bytes)?)).with_context(|| unreadable(path))
        };
        let base = args.base.as_ref().map(load).transpose()?;
        train::refine(base.as_ref().unwrap_or_else(|| Model::embedded()), &rows, &options)?
    };
    replace_file(&args.output, &weights).with_context(|| format!("{written} cannot be written"))?;
    let report = Report { id: Model::load(weights)?.id().into(), rows: rows.len(), written };
    args.format.show(&report, |Report { id, rows, written }| {
        format!("Trained {id} on {rows} rows, and wrote it to {written}.")
    })?;
    Ok(ExitCode::SUCCESS)
}

fn unreadable(path: &Path) -> String {
    format!("{} cannot be read", path.display())
}

pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| unreadable(path))?;
    Ok(text::decode(&bytes).with_context(|| unreadable(path))?.into())
}

/// A row as the gate would show it to the model.
fn row(line: &str) -> Result<Row> {
    // serde's own message would quote the row, which may be anyone's private text.
    let mut row: Row = serde_json::from_str(line).map_err(|why| {
        let fault = if why.is_data() { FIELDS } else { "this is not JSON" };
        anyhow!("{fault} (column {})", why.column())
    })?;
    let weighable = row.weight.is_none_or(|weight| weight > 0.0 && weight <= HEAVIEST_ROW);
    ensure!(weighable, "a `weight` is above 0 and at most {HEAVIEST_ROW}");
    let inside = row.payload.as_ref().is_none_or(|payload| row.text.contains(payload));
    ensure!(inside, "a row's `payload` is not part of its `text`");
    for text in [&mut row.text].into_iter().chain(&mut row.payload).chain(&mut row.context) {
        *text = mask(&readable(text), &Detector::ALL).text.into_owned();
    }
    Ok(row)
}
