use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::cli::input;
use crate::cli::output::{self, Format};
use crate::engine;
use crate::gate::detect;
use crate::home::Home;

#[derive(clap::Args)]
#[command(
    after_help = "Reads the text from standard input, and uses the policy's detectors. It needs no daemon, and records nothing."
)]
pub struct Args {
    #[command(flatten)]
    format: Format,
}

pub fn run(home: &Home, Args { format }: Args) -> Result<ExitCode> {
    let bytes = input::piped("text")?;
    let (text, (policy, warnings)) = (input::text(&bytes, "text")?, engine::policy_for(home)?);
    warnings.iter().for_each(|warning| output::warn(warning));
    let masked = detect::mask(&text, &policy.gating.gate.detectors);
    if format.json {
        output::say(json!({"text": masked.text, "local_detectors": masked.detectors}))?;
    } else {
        io::stdout().write_all(masked.text.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
