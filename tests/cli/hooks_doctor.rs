//! `paveo doctor` names each way that the guard can be off.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::Home;
use crate::hooks::guarded_home;
use crate::hooks_init::{Project, put, read};

fn installed(host: &str) -> Project {
    let project = Project::new(guarded_home());
    project.run(&["init", host]).exits(0);
    project
}

/// Asserts that doctor says this of `subject`, and exits by the worst that it found.
#[track_caller]
pub fn finds(project: &Project, subject: &str, level: &str, text: &str) {
    let run = project.run(&["doctor", "--json"]).exits((level == "failure").into());
    let is_it = |check: &Value| {
        check["subject"] == subject
            && check["level"] == level
            && check["message"].as_str().unwrap().contains(text)
    };
    let report = run.json();
    assert!(report["checks"].as_array().unwrap().iter().any(is_it), "{report:#}");
    assert_eq!(report["ok"], level != "failure");
}

fn edit(project: &Project, host: &str, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&read(&project.settings(host))).unwrap();
    change(&mut settings);
    put(&project.settings(host), settings.to_string());
}

#[test]
fn the_home_daemon_and_policy_are_checked() {
    let project = Project::new(guarded_home());
    fs::set_permissions(project.home.folder(), fs::Permissions::from_mode(0o755)).unwrap();
    finds(&project, "home", "warning", "open to other users");
    finds(&project, "hooks", "warning", "no coding agent");
    project.run(&["doctor"]).exits(0).says("ok    daemon").says("prices");
    project.run(&["stop"]).exits(0);
    finds(&project, "daemon", "warning", "stopped");
    project.home.write("policy.yaml", "version: [");
    finds(&project, "policy", "failure", "last good policy");

    let shared = Project::new(Home::new());
    fs::set_permissions(shared.home.folder(), fs::Permissions::from_mode(0o1777)).unwrap();
    finds(&shared, "daemon", "failure", "cannot be a home");
}

#[test]
fn a_weakened_hook_is_named_and_init_mends_it() {
    let project = installed("claude-code");
    for (key, value, text) in [
        ("command", json!("/gone/paveo guard claude-code"), "/gone/paveo, which is missing"),
        ("onFailure", Value::Null, "onFailure"),
        ("timeout", json!(5), "timeout"),
        ("async", json!(true), "background"),
        ("matcher", json!("Bash"), "does not get every"),
    ] {
        edit(&project, "claude-code", |settings| {
            let group = &mut settings["hooks"]["PreToolUse"][0];
            (if key == "matcher" { group } else { &mut group["hooks"][0] })[key] = value;
        });
        finds(&project, "claude-code", "failure", text);
        project.run(&["init", "claude-code"]).exits(0);
        finds(&project, "claude-code", "ok", "the hook refuses");
    }
    project.home.write("policy.yaml", "version: 1\nagents: [{id: default}]\n");
    finds(&project, "claude-code", "failure", "no agent `claude-code`");
}

#[test]
fn a_strangers_command_is_never_run() {
    let project = installed("claude-code");
    put(&project.path("paveo"), "#!/bin/sh\ntouch ran\n");
    fs::set_permissions(project.path("paveo"), fs::Permissions::from_mode(0o755)).unwrap();
    for (command, text) in [
        ("./paveo guard claude-code", "another binary"),
        ("paveo guard claude-code --home ran", "another home"),
        ("paveo guard claude-code --agent \"$(touch ran)\" --agent claude-code", "refuses"),
    ] {
        edit(&project, "claude-code", |it| {
            it["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = command.into()
        });
        project.run(&["doctor"]).exits(0).says(text);
        assert!(!project.path("ran").exists());
    }
}

#[test]
fn hooks_that_are_switched_off_are_named() {
    let claude = installed("claude-code");
    put(&claude.path("../.claude/settings.json"), r#"{"disableAllHooks": true}"#);
    finds(&claude, "claude-code", "failure", "disableAllHooks");
    claude.run(&["init", "claude-code"]).exits(0).says("disableAllHooks");
    edit(&claude, "claude-code", |settings| settings["disableAllHooks"] = false.into());
    finds(&claude, "claude-code", "ok", "the hook refuses");

    let gemini = installed("gemini-cli");
    finds(&gemini, "gemini-cli", "warning", "does not trust this folder");
    let trusted = json!({gemini.path("sibling").to_str().unwrap(): "TRUST_PARENT"});
    put(&gemini.path("../.gemini/trustedFolders.json"), trusted.to_string());
    assert!(!gemini.run(&["doctor"]).exits(0).stdout.contains("trust"));
    for config in [json!({"enabled": false}), json!({"disabled": ["paveo"]})] {
        edit(&gemini, "gemini-cli", |settings| settings["hooksConfig"] = config);
        finds(&gemini, "gemini-cli", "failure", "hooksConfig");
    }

    let cursor = installed("cursor");
    edit(&cursor, "cursor", |settings| settings["hooks"]["beforeReadFile"] = json!([]));
    finds(&cursor, "cursor", "failure", "beforeReadFile");
    put(&cursor.settings("cursor"), "{");
    finds(&cursor, "cursor", "failure", "cannot be read");
}

/// tests/clients has the other half: with the real Codex's own record, doctor is content.
#[test]
fn codexs_trust_step_is_named() {
    let project = installed("codex");
    project.run(&["init", "codex"]).exits(0).says("/hooks");
    finds(&project, "codex", "failure", "does not trust this folder");
    let state = format!("[hooks.state.'{}:pre_tool_use:0:0']", project.settings("codex").display());
    for (config, text) in [
        (String::new(), "until you trust it"),
        (format!("{state}\ntrusted_hash = 'sha256:00'"), "not the one that Codex trusted"),
        (format!("{state}\nenabled = false"), "switched off"),
        ("features.hooks = false".into(), "features.hooks"),
        ("key = secret".into(), "cannot be read"),
    ] {
        put(&project.path("../.codex/config.toml"), config);
        finds(&project, "codex", "failure", text);
    }
    assert!(!project.run(&["doctor"]).stdout.contains("secret"));
}
