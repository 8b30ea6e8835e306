//! Printing: results to stdout, everything else to stderr, and nobody's text obeyed by a terminal.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use crate::client::{self, Answer, Client};
use crate::home::Home;
use crate::protocol::{Message, Op, Refusal, Reply};
use crate::text::printable;

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Print {
    /// Print only this field of the reply, without quotes; nothing on a refusal
    #[arg(long = "print", value_name = "FIELD")]
    pub field: Option<String>,
}

impl Format {
    /// Prints `value`, or the lines that `for_people` makes of it.
    pub fn show<T: Serialize>(
        self,
        value: &T,
        for_people: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        Ok(say(if self.json { serde_json::to_string(value)? } else { for_people(value) })?)
    }

    /// Asks the daemon, and prints its reply or the lines that `for_people` makes of it.
    pub fn ask<T: DeserializeOwned>(
        self,
        home: &Home,
        message: &Message,
        for_people: impl FnOnce(T) -> String,
    ) -> Result<ExitCode> {
        let answer = ask(home, message)?;
        let value = answer.read()?;
        say(if self.json { answer.line.trim_end().into() } else { for_people(value) })?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Print {
    /// Refuses a field that the reply could never have, before anything is held.
    pub fn expect_one_of(&self, fields: &[&str]) -> Result<(), Refusal> {
        match &self.field {
            Some(field) if !fields.contains(&field.as_str()) => Err(Refusal::config(
                format!("the reply has no `{field}` to print"),
                format!("Use one of: {}.", fields.join(", ")),
            )),
            _ => Ok(()),
        }
    }

    pub fn reply(&self, answer: &Answer) -> Result<ExitCode> {
        match (&self.field, &answer.refusal) {
            (None, _) => io::stdout().write_all(answer.line.as_bytes())?,
            (Some(field), None) => {
                let fields: BTreeMap<&str, &RawValue> = serde_json::from_str(&answer.line)?;
                let json = fields.get(field.as_str()).map_or("null", |value| value.get());
                say(serde_json::from_str::<String>(json).as_deref().unwrap_or(json))?;
            }
            (Some(_), Some(_)) => {}
        }
        Ok(answer.refusal.clone().map_or(ExitCode::SUCCESS, |refusal| refuse(refusal, false)))
    }
}

/// Asks the daemon, starting it if need be, and passes on its warnings.
pub fn ask(home: &Home, message: &Message) -> Result<Answer, Refusal> {
    let wait = std::time::Duration::try_from_secs_f64(message.wait.unwrap_or_default())
        .unwrap_or_default();
    let answer = Client::connect(home, client::PATIENCE)?
        .ask(message, client::PATIENCE.saturating_add(wait))?;
    pass_on_warnings(&answer);
    Ok(answer)
}

/// A policy or log that can never work is better heard of now than from a door's first client.
pub fn expect_daemon(home: &Home) -> Result<(), Refusal> {
    ask(home, &Message::new(Op::Status))?.read::<IgnoredAny>().map(drop)
}

pub fn pass_on_warnings(answer: &Answer) {
    let said = answer.refusal.as_ref().map(|refusal| &refusal.message);
    answer
        .warnings
        .iter()
        .filter(|warning| Some(*warning) != said)
        .for_each(|warning| warn(warning));
}

pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{line}")
}

pub fn warn(message: &str) {
    tell(&format!("warning: {message}"));
}

/// Shows a door's own warnings, and none of its libraries' tracing, which may hold a key.
pub fn trace_as_warnings() {
    use tracing_subscriber::prelude::*;
    let ours =
        tracing_subscriber::filter::Targets::new().with_target("paveo", tracing::Level::WARN);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(false)
        .without_time()
        .with_target(false)
        .with_level(false);
    let prefixed = tracing_subscriber::fmt::format::debug_fn(|out, _, value| {
        write!(out, "paveo: warning: {}", printable(&format!("{value:?}")))
    });
    tracing_subscriber::registry()
        .with(lines.fmt_fields(prefixed).log_internal_errors(false))
        .with(ours)
        .init();
}

pub fn tell(message: &str) {
    let _ =
        io::stderr().write_all(format!("paveo: {}\n", printable(message.trim_end())).as_bytes());
}

pub fn refuse(refusal: Refusal, json: bool) -> ExitCode {
    let code = refusal.error.exit_code();
    tell(&refusal.to_string());
    if json {
        let mut line = Vec::new();
        Reply::Deny(refusal).write(None, &[], &mut line);
        let _ = io::stdout().write_all(&line);
    }
    ExitCode::from(code)
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Columns two spaces apart. A heading that starts with `>` aligns its column to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    use comfy_table::{CellAlignment, Table, presets};
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
    table.add_rows(
        rows.into_iter()
            .map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect::<Vec<_>>()),
    );
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
