//! `paveo init AGENT`: installing a hook, and taking it out again.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::doctor;
use super::output::{self, Format, say};
use crate::audit::replace_file;
use crate::doors::hook::{self, Finding, HookCommand, Host, Level, Places, Scope, Settings};
use crate::engine;
use crate::home::Home;
use crate::protocol::{Message, Op, Refusal, Status};
use crate::text::printable;

#[derive(clap::Args)]
#[group(id = "hook")]
pub struct Args {
    /// Install this coding agent's hook in the current folder, and prove that it refuses
    #[arg(value_name = "AGENT")]
    pub host: Option<Host>,
    /// Use the user's settings, which cover every project
    #[arg(long, requires = "host")]
    user: bool,
    /// The policy's agent that the hook asks as [default: AGENT]
    #[arg(long, value_name = "ID", requires = "host")]
    agent: Option<String>,
    /// Take the hook out again
    #[arg(long, requires = "host", conflicts_with = "agent")]
    undo: bool,
}

pub fn run(home: &Home, host: Host, args: Args, format: Format) -> Result<ExitCode> {
    let places = Places::here()?;
    let file = places.file(host, if args.user { Scope::User } else { Scope::Project });
    let settings = Settings::read(host, &file)?;
    if args.undo {
        return undo(&settings, &file, format);
    }
    let command = HookCommand::new(host, home, args.agent)?;
    let status = expect_agent(home, host, command.agent(), format)?;
    let unwritten = || format!("{} cannot be written", file.display());
    let changed =
        settings.install(&command, status.inspected(command.agent())).with_context(unwritten)?;
    if changed {
        save(&file, &settings.text()).with_context(unwritten)?;
    }
    let proof = hook::prove(&command, &places.project);
    let ok = proof.level != Level::Failure;
    // What is left is for the user to do, and no failure of this command.
    let steps = hook::switches(host, &places).into_iter().filter(|step| step.level != Level::Ok);
    let steps: Vec<_> = steps.map(|step| Finding { level: Level::Warning, ..step }).collect();
    let name = file.display().to_string();
    let report = json!({
        "ok": ok, "agent": host, "file": name, "command": command.line(), "changed": changed,
        "proof": proof, "steps": steps,
    });
    format.show(&report, |_| {
        let done = if changed { "is now" } else { "was already" };
        let head = format!("{}'s hook {done} in {}.", host.title(), printable(&name));
        let findings = [&proof].into_iter().chain(&steps).map(|found| doctor::line("", found));
        let tail =
            format!("It applies to {}'s next session. `paveo doctor` checks it.", host.title());
        [head].into_iter().chain(findings).chain([tail]).collect::<Vec<_>>().join("\n")
    })?;
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn undo(settings: &Settings, file: &Path, format: Format) -> Result<ExitCode> {
    let (changed, name) = (settings.uninstall(), file.display().to_string());
    if changed && settings.is_blank() && !file.is_symlink() {
        fs::remove_file(file).with_context(|| format!("{name} cannot be removed"))?;
        // Fails, as it should, unless the folder is empty.
        let _ = file.parent().map(fs::remove_dir);
    } else if changed {
        save(file, &settings.text()).with_context(|| format!("{name} cannot be written"))?;
    }
    format.show(&json!({"ok": true, "file": name, "changed": changed}), |_| match changed {
        true => format!("Took the hook out of {}.", printable(&name)),
        false => format!("There is no paveo hook in {}.", printable(&name)),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// A hook with no daemon to ask, or no agent to ask as, would refuse every call.
fn expect_agent(home: &Home, host: Host, agent: &str, format: Format) -> Result<Status> {
    let status: Status = output::ask(home, &Message::new(Op::Status))?.read()?;
    if status.agents.iter().any(|id| id == agent) {
        return Ok(status);
    }
    engine::policy_for(home)?;
    let entry = format!("  - {{id: {}, extends: {}}}\n", json!(agent), host.id());
    let policy = home.policy();
    let add = format!("Add this under `agents:` in {}", policy.display());
    let remedy = if format.json {
        format!("{add}:\n{entry}")
    } else {
        say(entry.trim_end())?;
        format!("{}, then run this again.", add.replacen("this", "the line above", 1))
    };
    Err(Refusal::config(
        format!("the policy has no agent `{agent}`, so no hook was installed"),
        remedy,
    )
    .into())
}

/// Replaces the file that `path` leads to, in one step, keeping its mode and owner.
fn save(path: &Path, text: &str) -> io::Result<()> {
    let path = through_links(path);
    let old = fs::metadata(&path).ok();
    path.parent().map(fs::create_dir_all).transpose()?;
    replace_file(&path, text.as_bytes())?;
    let Some(old) = old else { return Ok(()) };
    // Only root may give a file away, and only root needs to.
    let _ = chown(&path, Some(old.uid()), Some(old.gid()));
    fs::set_permissions(&path, old.permissions())
}

/// Unlike `canonicalize`, follows a link to a file that is not there yet.
fn through_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.into()), next).take(MOST_LINKS).last().unwrap_or_default()
}
