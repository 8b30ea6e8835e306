//! `paveo status --watch`.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;

use super::output::{self, Format};
use super::status::describe;
use crate::audit::{Tail, TailError};
use crate::client::{self, Answer};
use crate::home::Home;
use crate::protocol::{Message, Op};
use crate::report::Event;
use crate::text::printable;

const PAUSE: Duration = Duration::from_secs(1);
const RECENT: u64 = 10;

/// Runs until it is interrupted, or nobody reads it.
pub fn run(home: &Home, format: Format) -> Result<std::convert::Infallible> {
    let message = Message::new(Op::Status);
    let mut answer = Some(output::ask(home, &message)?);
    loop {
        let shown = match &answer {
            _ if !format.json => frame(home, answer.as_ref()),
            Some(answer) => answer.line.clone(),
            None => String::new(),
        };
        io::stdout().write_all(shown.as_bytes())?;
        io::stdout().flush()?;
        std::thread::sleep(PAUSE);
        // Watching must not undo a `shutdown`.
        answer = client::ask_if_running(home, &message).ok().flatten();
    }
}

fn frame(home: &Home, answer: Option<&Answer>) -> String {
    let status: String = answer.map_or("The daemon is not running.".into(), |answer| {
        let status = answer.read().map(|status| describe(&status));
        let warnings = answer.warnings.iter().map(|said| format!("warning: {}\n", printable(said)));
        warnings.chain([status.unwrap_or_else(|why| printable(&why.to_string()).into())]).collect()
    });
    let recent = recent(home).unwrap_or_else(|why| vec![printable(&why.to_string()).into()]);
    let stdout = io::stdout();
    if !stdout.is_terminal() {
        return format!("{status}\n\n{}\n\n", recent.join("\n"));
    }
    let rows = rustix::termios::tcgetwinsize(&stdout).map_or(0, |size| usize::from(size.ws_row));
    let room = if rows == 0 { usize::MAX } else { rows - 1 };
    // The budgets matter most, so on a short screen the older records go first.
    let status: Vec<_> = status.lines().chain([""]).take(room).collect();
    let recent = recent.iter().skip(recent.len().saturating_sub(room - status.len()));
    let lines = status.into_iter().chain(recent.map(String::as_str));
    // Drawn over the last frame, with wrapping off, so that it neither flickers nor scrolls.
    let lines: String = lines.map(|line| format!("\x1b[2K{line}\n")).collect();
    format!("\x1b[H\x1b[?7l{lines}\x1b[J\x1b[?7h")
}

fn recent(home: &Home) -> Result<Vec<String>, TailError> {
    let (zone, mut lines) = (TimeZone::system(), Vec::new());
    Tail::of_last(&home.log(), RECENT)?.read(&mut |_, line| {
        lines.extend(line.decode().map(|event: Event| event.line(&zone)));
        Ok(())
    })?;
    Ok(lines.split_off(lines.len().saturating_sub(RECENT as usize)))
}
