use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::output::Format;
use crate::client::Client;
use crate::doors::hook::{self, DEADLINE, Finding, Host, Level, Places};
use crate::engine;
use crate::home::Home;
use crate::policy::Policy;
use crate::prices::Table;
use crate::protocol::{Message, Op, Refusal, Status};
use crate::text::printable;

#[derive(Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    subject: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

pub fn run(home: &Home, format: Format) -> Result<ExitCode> {
    let folder = folder(home);
    // Under a hook's deadline, since a daemon that is slower is of no use to one.
    let status = Client::connect(home, DEADLINE)
        .and_then(|mut client| client.ask(&Message::new(Op::Status), DEADLINE)?.read::<Status>());
    let mut findings = vec![
        ("home", folder),
        ("daemon", status.as_ref().map_or_else(failure, daemon)),
        ("policy", policy(home)),
        ("prices", prices(home)),
    ];
    let status = status.ok().filter(|status| status.policy_hash.is_some());
    let (places, without_hooks) = (Places::here()?, findings.len());
    for host in Host::ALL {
        let found = hook::examine(host, &places, home, status.as_ref());
        findings.extend(found.into_iter().map(|finding| (host.id(), finding)));
    }
    if findings.len() == without_hooks {
        let none = "no coding agent has paveo's hook in this folder or for this user";
        findings.push(("hooks", Finding::warning(none, "`paveo init AGENT` installs one.")));
    }
    let report = Report {
        ok: findings.iter().all(|(_, finding)| finding.level != Level::Failure),
        checks: findings.into_iter().map(|(subject, finding)| Check { subject, finding }).collect(),
    };
    format.show(&report, |report| {
        let line = |check: &Check| line(&format!("{:13}", check.subject), &check.finding);
        report.checks.iter().map(line).collect::<Vec<_>>().join("\n")
    })?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn line(subject: &str, Finding { level, message, remedy }: &Finding) -> String {
    let level = match level {
        Level::Ok => "ok",
        Level::Warning => "warn",
        Level::Failure => "FAIL",
    };
    let stop = if remedy.is_empty() { "" } else { ". " };
    printable(&format!("{level:6}{subject}{message}{stop}{remedy}")).into_owned()
}

fn failure(refusal: &Refusal) -> Finding {
    Finding::failure(refusal.message.trim_end_matches('.'), &refusal.remedy)
}

fn folder(home: &Home) -> Finding {
    let name = home.folder().display();
    let was_open = fs::metadata(home.folder()).is_ok_and(|folder| folder.mode() & 0o077 != 0);
    match home.create() {
        Err(why) => Finding::failure(
            format!("{name} cannot be a home: {why}"),
            "Choose another with --home.",
        ),
        Ok(()) if was_open => {
            Finding::warning(format!("{name} was open to other users, and is now private"), "")
        }
        Ok(()) => Finding::ok(format!("{name} is private")),
    }
}

fn daemon(status: &Status) -> Finding {
    let Status { pid, version, .. } = status;
    if status.stopped {
        Finding::warning(
            format!("pid {pid} is stopped, and refuses every call"),
            "`paveo resume` lifts that.",
        )
    } else if version != env!("CARGO_PKG_VERSION") {
        let remedy = "After `paveo shutdown`, the next command starts this version.";
        Finding::warning(format!("pid {pid} is version {version}"), remedy)
    } else {
        Finding::ok(format!("pid {pid} answers, with {} records", status.seq))
    }
}

fn policy(home: &Home) -> Finding {
    let (Policy { id, .. }, warnings) = match engine::policy_for(home) {
        Ok(policy) => policy,
        Err(refusal) => return failure(&refusal),
    };
    let stale =
        Table::load(&home.prices()).ok().and_then(|table| table.staleness(Timestamp::now()));
    match warnings.into_iter().find(|warning| Some(warning) != stale.as_ref()) {
        Some(broken) => Finding::failure(broken, "`paveo policy lint` lists every error."),
        None if home.policy().exists() => {
            Finding::ok(format!("`{id}`, from {}", home.policy().display()))
        }
        None => Finding::ok("the built-in one; `paveo init` writes it out to edit"),
    }
}

fn prices(home: &Home) -> Finding {
    match Table::load(&home.prices()) {
        Err(why) => Finding::failure(why.to_string(), ""),
        Ok(table) => table.staleness(Timestamp::now()).map_or_else(
            || Finding::ok(format!("the table is of {}", table.date())),
            |old| Finding::warning(old, ""),
        ),
    }
}
