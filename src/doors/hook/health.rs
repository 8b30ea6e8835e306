//! Every way that an installed hook can be there and guard nothing.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::command::is_this_binary;
use super::settings::Installed;
use super::{DEADLINE, Host, Places, Scope, Settings, codex, gemini, prove};
use crate::gate::Kind;
use crate::home::Home;
use crate::protocol::Status;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Failure,
}

#[derive(PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub remedy: String,
}

impl Finding {
    pub fn ok(message: impl Into<String>) -> Self {
        Self { level: Level::Ok, message: message.into(), remedy: String::new() }
    }

    pub fn warning(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Warning, message: message.into(), remedy: remedy.into() }
    }

    pub fn failure(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Failure, message: message.into(), remedy: remedy.into() }
    }
}

/// A settings file that could be read.
pub(super) struct Source {
    pub scope: Scope,
    pub path: PathBuf,
    pub hooks: Vec<Installed>,
    pub value: Value,
    marked: bool,
}

/// Nothing, if the host has no hook of ours here. `status` is of a daemon with a policy.
pub fn examine(host: Host, places: &Places, home: &Home, status: Option<&Status>) -> Vec<Finding> {
    let (sources, mut findings) = read(host, places);
    for source in &sources {
        let Some(hook) = source.hooks.first() else { continue };
        let flag = if source.scope == Scope::User { " --user" } else { "" };
        let again = format!("Run `paveo init {}{flag}` again.", host.id());
        let inspected = status.map(|status| status.inspected(hook.command.agent()));
        let faults = faults(host, source, inspected.unwrap_or_default(), &again);
        if faults.is_empty() {
            findings.push(Finding::ok(format!("the hook is in {}", source.path.display())));
        }
        findings.extend(faults);
        findings.extend(try_out(hook, &places.project, home, status, &again));
    }
    findings.extend(switches_in(host, places, &sources));
    findings
}

/// What keeps the host from running a hook that is rightly installed.
pub fn switches(host: Host, places: &Places) -> Vec<Finding> {
    switches_in(host, places, &read(host, places).0)
}

fn read(host: Host, places: &Places) -> (Vec<Source>, Vec<Finding>) {
    let (mut sources, mut unread) = (Vec::new(), Vec::new());
    for (scope, path) in places.files(host) {
        match Settings::read(host, &path) {
            Ok(settings) => sources.push(Source {
                scope,
                path,
                hooks: settings.installed(),
                value: settings.value(),
                marked: settings.marked,
            }),
            Err(why) => unread.push(Finding::failure(
                format!("{why:#}"),
                format!("Mend it: {} may run none of its hooks.", host.title()),
            )),
        }
    }
    (sources, unread)
}

fn faults(host: Host, source: &Source, inspected: &[Kind], again: &str) -> Vec<Finding> {
    let mut faults = Vec::new();
    let mut fault = |what: String| {
        let finding =
            Finding::failure(format!("the hook in {} {what}", source.path.display()), again);
        if !faults.contains(&finding) {
            faults.push(finding);
        }
    };
    if source.marked && host != Host::ClaudeCode {
        fault(format!("follows a byte-order mark, which {} may not read past", host.title()));
    }
    for wanted in host.subscriptions().iter().filter(|event| event.is_wanted(inspected)) {
        let covers = |hook: &Installed| {
            let matcher = hook.matcher.as_deref();
            hook.event == wanted.event
                && (matcher == wanted.matcher || matches!(matcher, None | Some("" | "*" | ".*")))
        };
        if !source.hooks.iter().any(covers) {
            fault(format!("does not get every `{}` event", wanted.event));
        }
    }
    for Installed { handler, command, .. } in &source.hooks {
        if command.binary().is_none() {
            fault(format!("runs {}, which is missing or not executable", command.program));
        }
        if let Some((key, value)) = host.fail_closed().filter(|(key, value)| handler[key] != *value)
        {
            fault(format!("lacks `\"{key}\": {value}`, so a call goes ahead if the hook fails"));
        }
        let seconds = handler["timeout"].as_f64().map(|n| n * host.timeout_unit().as_secs_f64());
        if seconds.is_some_and(|seconds| seconds <= DEADLINE.as_secs_f64()) {
            fault(format!("has a `timeout` within the {} s that it may take", DEADLINE.as_secs()));
        }
        if handler["async"] == true || handler["asyncRewake"] == true {
            fault("runs in the background, where it can stop nothing".into());
        }
        if !handler["if"].is_null() {
            fault("has an `if`, so it does not get every call".into());
        }
    }
    faults
}

/// A project's settings may be a stranger's, so only this binary is run, and only on this home.
fn try_out(
    hook: &Installed,
    project: &Path,
    home: &Home,
    status: Option<&Status>,
    again: &str,
) -> Option<Finding> {
    let (command, binary) = (&hook.command, hook.command.binary()?);
    if !is_this_binary(&binary) {
        let message =
            format!("the hook runs another binary, {}, and was not tried", binary.display());
        return Some(Finding::warning(message, again));
    }
    let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let theirs =
        command.home.as_deref().filter(|theirs| real(theirs.as_ref()) != real(home.folder()));
    if let Some(theirs) = theirs {
        let message = format!("the hook asks another home, {theirs}, and was not tried");
        return Some(Finding::warning(message, "Give `paveo doctor` the same --home."));
    }
    let agent = command.agent();
    if !status?.agents.contains(&agent.into()) {
        let message = format!("the policy has no agent `{agent}`, so every call is refused");
        return Some(Finding::failure(message, format!("{again} It prints what to add.")));
    }
    Some(prove(&command.at(&binary, home)?, project))
}

fn switches_in(host: Host, places: &Places, sources: &[Source]) -> Vec<Finding> {
    match host {
        _ if sources.iter().all(|source| source.hooks.is_empty()) => Vec::new(),
        Host::ClaudeCode => last_word(sources, "disableAllHooks", true).into_iter().collect(),
        Host::Codex => codex::trust(places, sources),
        Host::Cursor => Vec::new(),
        Host::GeminiCli => gemini::switches(places, sources),
    }
}

/// A finding if the last file to give `setting` gives it as `off`.
pub(super) fn last_word(sources: &[Source], setting: &str, off: bool) -> Option<Finding> {
    let given =
        |source: &Source| setting.split('.').fold(&source.value, |at, key| &at[key]).as_bool();
    let source = sources.iter().rfind(|source| given(source).is_some())?;
    (given(source) == Some(off)).then(|| turned_off(&source.path, setting))
}

pub(super) fn turned_off(file: &Path, setting: &str) -> Finding {
    let message = format!("{} turns the hook off with `{setting}`", file.display());
    Finding::failure(message, "Take that out.")
}
