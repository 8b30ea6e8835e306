use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;

use super::output::{self, Format};
use crate::client;
use crate::engine;
use crate::gate::encoder;
use crate::home::Home;
use crate::policy::{self, Finding, Linted, Severity, starters};
use crate::prices::Table;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report every error and warning in a policy
    Lint {
        /// YAML or JSON [default: the home's policy]
        file: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    file: String,
    policy_hash: Option<String>,
    /// Whether the running daemon has this policy. `None` if none is running.
    in_force: Option<bool>,
    errors: Vec<Finding>,
    warnings: Vec<Finding>,
}

pub fn run(home: &Home, Command::Lint { file, format }: Command) -> Result<ExitCode> {
    let table = Arc::new(Table::load(&home.prices())?);
    table.staleness(jiff::Timestamp::now()).inspect(|old| output::warn(old));
    let path = file.clone().unwrap_or_else(|| home.policy());
    let (name, bytes) = match policy::read_file(&path) {
        Err(why)
            if why.kind() == ErrorKind::NotFound
                && file.is_none()
                && engine::policy_for(home).is_ok() =>
        {
            ("the built-in policy".into(), starters::BUILT_IN.into())
        }
        read => (
            path.display().to_string(),
            read.with_context(|| format!("{} cannot be read", path.display()))?,
        ),
    };
    let Linted { policy, findings } =
        policy::lint(&bytes, &table, encoder::files::are_in(home.folder()));
    let policy_hash = policy.map(|policy| policy.hash);
    let running = client::status_if_running(home).ok().flatten();
    let in_force = running.map(|status| policy_hash.is_some() && status.policy_hash == policy_hash);
    let (errors, warnings) =
        findings.into_iter().partition(|finding| finding.severity == Severity::Error);
    let report =
        Report { ok: policy_hash.is_some(), file: name, policy_hash, in_force, errors, warnings };
    format.show(&report, describe)?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(report: &Report) -> String {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let verdict = match (report.errors.len(), report.warnings.len()) {
        (0, 0) => "valid".into(),
        (0, warnings) => format!("valid, with {}", counted(warnings, "warning")),
        (errors, _) => counted(errors, "error"),
    };
    let daemon = match report.in_force {
        Some(true) => "The running daemon has this policy.",
        Some(false) => "The running daemon has another policy.",
        None => "No daemon is running.",
    };
    let findings = report.errors.iter().chain(&report.warnings);
    let lines: String =
        findings.map(|finding| finding.located(Path::new(&report.file)) + "\n").collect();
    format!("{lines}{}: {verdict}. {daemon}", report.file)
}
