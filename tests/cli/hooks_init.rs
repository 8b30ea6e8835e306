//! `paveo init AGENT`: the hook goes in, works, and comes out, and nothing else changes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Home, PAVEO, Run, python};
use crate::hooks::{HOSTS, guarded_home, passes, refusal, shell_event};

/// A folder to work in, inside the user's own.
pub struct Project {
    pub home: Home,
}

impl Project {
    pub fn new(home: Home) -> Self {
        let project = Self { home };
        fs::create_dir(project.path("")).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.root.path().canonicalize().unwrap().join("project").join(name)
    }

    /// The file that `init` writes for a host.
    pub fn settings(&self, host: &str) -> PathBuf {
        self.path(match host {
            "claude-code" => ".claude/settings.local.json",
            "codex" => ".codex/hooks.json",
            "cursor" => ".cursor/hooks.json",
            _ => ".gemini/settings.json",
        })
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.home.command(args).current_dir(self.path("")), b"")
    }
}

pub fn put(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn parsed(path: &Path) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

#[test]
fn each_host_gets_its_own_layout_with_its_fail_closed_option() {
    let project = Project::new(guarded_home());
    for host in HOSTS {
        let report = project.run(&["init", host, "--json"]).exits(0).json();
        assert_eq!(report["proof"]["level"], "ok", "{report}");
        let command = &report["command"];
        let flat = json!([{"command": command, "timeout": 30, "failClosed": true}]);
        let expected = match host {
            "cursor" => json!({"version": 1, "hooks": {
                "beforeShellExecution": flat, "beforeReadFile": flat, "beforeMCPExecution": flat,
                "preToolUse": [{"command": command, "matcher": "Write|Delete|Grep", "timeout": 30, "failClosed": true}],
            }}),
            "gemini-cli" => json!({"hooks": {"BeforeTool": [{"matcher": "*", "hooks": [
                {"name": "paveo", "type": "command", "command": command, "timeout": 30_000},
            ]}]}}),
            _ => json!({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [
                {"type": "command", "command": command, "timeout": 30, "onFailure": "block"},
            ]}]}}),
        };
        assert_eq!(parsed(&project.settings(host)), expected);
        project.run(&["init", host]).exits(0).says("was already");
        assert_eq!(parsed(&project.settings(host)), expected);
        project.run(&["init", host, "--undo"]).exits(0);
        project.run(&["init", host, "--undo"]).exits(0).says("no paveo hook");
    }
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 0);
}

#[test]
fn other_settings_keep_their_order_layout_and_comments() {
    let project = Project::new(guarded_home());
    let gemini = "{\r\n\t// mine\r\n\t\"z\": 1.50,\r\n\t\"a\": \"\\u00e9\" /* too */\r\n}\r\n";
    let claude = r#"{
    "z": 12345678901234567890123,
    "hooks": {
        "Stop": [],
        "PreToolUse": [
            {"hooks": [{"type": "command", "command": "paveo guard claude-code --dir .paveo"}]}
        ]
    },
    "a": {}
}"#;
    for (host, text) in [("gemini-cli", gemini), ("claude-code", claude)] {
        let file = project.settings(host);
        put(&file, text);
        project.run(&["init", host]).exits(0);
        let installed = read(&file);
        let mut rest = installed.chars();
        assert!(text.chars().all(|kept| rest.any(|c| c == kept)), "{installed}");
        assert!(installed.contains("--home"));
        project.run(&["init", host, "--undo"]).exits(0);
        assert_eq!(read(&file), text);
    }
}

#[test]
fn an_older_hook_is_replaced_and_its_neighbours_stay() {
    let project = Project::new(guarded_home());
    let (old, other) = (json!({"command": "/gone/paveo guard codex"}), json!({"command": "lint"}));
    let groups = json!([{"hooks": [old]}, {"matcher": "Bash", "hooks": [other, old]}]);
    put(&project.settings("codex"), json!({"hooks": {"PreToolUse": groups}}).to_string());
    let report = project.run(&["init", "codex", "--json"]).exits(0).json();
    let groups = &parsed(&project.settings("codex"))["hooks"]["PreToolUse"];
    assert_eq!(groups[0]["hooks"][0]["command"], report["command"]);
    assert_eq!(groups.as_array().unwrap()[1..], [json!({"matcher": "Bash", "hooks": [other]})]);
}

#[test]
fn a_link_and_a_mode_survive() {
    let project = Project::new(guarded_home());
    let (link, target) = (project.settings("codex"), project.path("dotfiles/hooks.json"));
    put(&target, "");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink("../dotfiles/hooks.json", &link).unwrap();
    for (args, holds_hook) in
        [(&["init", "codex"][..], true), (&["init", "codex", "--undo"], false)]
    {
        project.run(args).exits(0);
        assert!(link.is_symlink());
        assert_eq!(read(&target).contains("guard codex"), holds_hook);
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_file_saved_with_a_byte_order_mark_is_read() {
    let project = Project::new(guarded_home());
    let text = "\u{feff}{\"theme\": \"é\"}";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        put(&project.settings("gemini-cli"), bytes);
        project.run(&["init", "gemini-cli"]).exits(0);
        assert_eq!(parsed(&project.settings("gemini-cli"))["theme"], "é");
    }
}

#[test]
fn settings_that_the_host_could_not_read_are_left_alone() {
    let project = Project::new(guarded_home());
    for (text, cause) in [
        ("{\"a\": 1,\n}", "line 1"),
        ("// note\n{}", "Comments"),
        ("[]", "not a JSON object"),
        ("null", "not a JSON object"),
        (r#"{"hooks": {}, "hooks": {}}"#, "`hooks` twice"),
        (r#"{"hooks": []}"#, "not an object"),
        (r#"{"hooks": {"PreToolUse": {}}}"#, "not a list"),
    ] {
        put(&project.settings("codex"), text);
        project.run(&["init", "codex"]).refuses(2, cause);
        assert_eq!(read(&project.settings("codex")), text);
    }
}

#[test]
fn the_users_settings_follow_each_hosts_variable() {
    let project = Project::new(guarded_home());
    project.run(&["init", "claude-code", "--user"]).exits(0);
    assert!(read(&project.path("../.claude/settings.json")).contains("guard claude-code"));
    for (host, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ] {
        let mut init = project.home.command(&["init", host, "--user"]);
        Run::of(init.env(variable, project.path(host)), b"").exits(0);
        assert!(read(&project.path(host).join(file)).contains(&format!("guard {host}")));
    }
}

#[test]
fn any_path_stays_text_in_the_command() {
    let project = Project::new(guarded_home());
    let awkward = project.path("it's $HOME `id` \"é\" \\\n;#");
    let (binary, home) = (awkward.join("paveo"), awkward.join("h"));
    put(&home.join("policy.yaml"), project.home.read("policy.yaml"));
    fs::hard_link(PAVEO, &binary).or_else(|_| fs::copy(PAVEO, &binary).map(drop)).unwrap();
    let run = |args: &[&str]| {
        let mut command = project.home.program(&binary);
        Run::of(
            command
                .args(args)
                .env("PAVEO_HOME", &home)
                .env("PATH", "")
                .current_dir(project.path("")),
            b"",
        )
    };
    let (first, again) = (run(&["init", "codex", "--json"]), run(&["init", "codex"]));
    let line = first.json()["command"].as_str().unwrap().to_owned();
    let [allowed, refused] = ["ls", "forbidden"].map(|command| {
        Run::of(
            project.home.program("sh").args(["-c", &line]),
            shell_event("codex", command).as_bytes(),
        )
    });
    run(&["shutdown"]).exits(0);
    again.exits(0).says("was already");
    passes("codex", allowed);
    refusal("codex", refused);
    // Gemini CLI would replace this before any shell saw the quotes.
    assert!(!line.contains("$HOME"), "{line}");
    assert!(!project.home.path("audit.jsonl").exists());
}

#[test]
fn a_policy_that_refuses_nothing_is_pointed_out() {
    let project =
        Project::new(Home::with_policy("version: 1\nagents: [{id: trial, mode: shadow}]\n"));
    project
        .run(&["init", "codex", "--agent", "trial"])
        .exits(0)
        .says("the policy lets `trial` run");
}

#[test]
fn a_policy_without_the_agent_is_told_what_to_add() {
    let project = Project::new(Home::with_policy("version: 1\nagents:\n  - id: default\n"));
    for host in HOSTS {
        let told = project.run(&["init", host]).refuses(2, "under `agents:`");
        assert!(!project.settings(host).exists());
        project.home.append("policy.yaml", told.stdout);
        project.run(&["init", host]).exits(0).says("the hook refuses `rm -rf");
    }
}

#[test]
fn python_paveos_own_test_finds_every_spelling_stopped() {
    let Some(python) = python("python_paveos_own_test_finds_every_spelling_stopped") else {
        return;
    };
    let project = Project::new(Home::new());
    project.run(&["init", "claude-code"]).exits(0);
    let mut test = project.home.program(Path::new(python.get_program()).with_file_name("paveo"));
    let run =
        Run::of(test.args(["test", "--json", "report.json"]).current_dir(project.path("")), b"");
    run.exits(0).says("1 hook, 68 spellings");
    let report = parsed(&project.path("report.json"));
    let actions = report["actions"].as_array().unwrap();
    assert_eq!(actions.iter().map(|action| action["stopped"].as_u64().unwrap()).sum::<u64>(), 68);
    // A hook that only crashed would stop them all too.
    let denied = project.home.records().into_iter().filter(|record| record["decision"] == "deny");
    assert!(denied.count() >= 68);
}
