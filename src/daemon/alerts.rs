//! Running the policy's alert command, one at a time, on a thread that no decision waits for.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;

use crate::engine::Alert;
use crate::text::printable;

const MOST_WAITING: usize = 1024;
const LONGEST_RUN: Duration = Duration::from_secs(30);
const LOOK: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Alerter(OnceLock<SyncSender<Alert>>);

impl Alerter {
    pub fn raise(&self, alert: Alert) {
        let queue = self.0.get_or_init(|| {
            let (queue, alerts) = sync_channel(MOST_WAITING);
            thread::spawn(move || {
                for error in alerts.iter().filter_map(|alert| run(&alert).err()) {
                    tracing::warn!(%error, "the alert command failed");
                }
            });
            queue
        });
        if queue.try_send(alert).is_err() {
            tracing::warn!("too many alerts are waiting, so one is only on record");
        }
    }
}

/// The alert's fields are variables and a line of JSON, and never part of the command's text.
fn run(alert: &Alert) -> io::Result<()> {
    let Some([program, arguments @ ..]) = alert.policy.alerts.as_ref().map(|a| &a.command[..])
    else {
        return Ok(());
    };
    let fields = serde_json::to_value(alert)?;
    let variable = |(name, value): (&String, &Value)| {
        let text = printable(value.as_str().unwrap_or_default()).into_owned();
        (format!("PAVEO_ALERT_{}", name.to_uppercase()), text)
    };
    // Not the daemon's own keys.
    let is_passed_on =
        |name: &str| matches!(name, "HOME" | "PATH" | "PAVEO_HOME") || name.starts_with("XDG_");
    let mut child = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed_on)))
        .envs(fields.as_object().into_iter().flatten().map(variable))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()?;
    // It fits in the pipe, and a command that does not read it is free not to.
    let _ = child.stdin.take().map(|mut stdin| writeln!(stdin, "{fields}"));
    let deadline = Instant::now() + LONGEST_RUN;
    loop {
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(io::Error::other(status.to_string())),
            None if Instant::now() > deadline => child.kill()?,
            None => {}
        }
        thread::sleep(LOOK);
    }
}
