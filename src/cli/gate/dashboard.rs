//! `paveo gate dashboard`: saved results as a page again.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use serde_json::json;

use super::measure;
use crate::cli::output::Format;
use crate::evaluation::dashboard;
use crate::evaluation::results::Results;

#[derive(clap::Args)]
pub struct Args {
    /// The JSON that eval or bench wrote
    file: PathBuf,
    /// Write the page here [default: FILE, ending in .html]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub fn run(Args { file, output, format }: Args) -> Result<ExitCode> {
    let results: Results = serde_json::from_str(&super::train::read(&file)?).map_err(|why| {
        let place = format!("{}:{}:{}", file.display(), why.line(), why.column());
        anyhow!("{place}: these are not the results of `gate eval` or `gate bench`")
    })?;
    let output = output.unwrap_or_else(|| file.with_extension("html"));
    let written = output.display().to_string();
    ensure!(!measure::is_same_file(&file, &output), "{written} is the input; pass --output");
    measure::write(&output, &dashboard::render(&results))?;
    format.show(&json!({"dashboard": written}), |_| format!("Dashboard: {written}"))?;
    Ok(ExitCode::SUCCESS)
}
