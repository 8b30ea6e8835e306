//! The guard for coding agents. Every command here is text to judge, and none is run.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Home, Socket};

struct Project {
    home: Home,
    folder: PathBuf,
    socket: Socket,
}

impl Project {
    fn new(home: Home) -> Self {
        let folder = home.folder().with_file_name("project");
        for name in [".git", "src", "dist", "lib", "types", "chart.js", "../elsewhere"] {
            fs::create_dir_all(folder.join(name)).unwrap();
        }
        fs::write(folder.join("README.md"), "").unwrap();
        fs::write(folder.join(".gitignore"), "/lib/\r\ndata\n# types\n").unwrap();
        for (link, target) in [
            ("notes.txt", ".env"),
            ("outside", "../elsewhere"),
            ("dist/link", "../src"),
            ("hooks", ".claude"),
            ("loop", "loop"),
        ] {
            symlink(target, folder.join(link)).unwrap();
        }
        home.status();
        Self { socket: home.connect(), home, folder }
    }

    /// `allow`, or the last part of the rule that refuses.
    fn verdict(&mut self, agent: &str, tool: &str, arguments: Value) -> String {
        let request = json!({"tool": tool, "arguments": arguments, "cwd": self.folder});
        let reply = self.socket.ask(&json!({"op": "check", "agent": agent, "request": request}));
        match reply["rule"].as_str() {
            Some(rule) if reply["reason"] == "constraint_violated" => {
                rule.rsplit('.').next().unwrap().into()
            }
            _ if reply["decision"] == "allow" => "allow".into(),
            _ => panic!("{reply}"),
        }
    }

    fn shell(&mut self, command: &str) -> String {
        self.verdict("claude-code", "Bash", json!({"command": command}))
    }
}

fn with_guard(guard: &str) -> Project {
    Project::new(Home::with_policy(&format!(
        "version: 1\naudit: {{sync: false}}\nguards: {{default: {guard}}}\n\
         agents: [{{id: claude-code, extends: claude-code}}]"
    )))
}

fn listed() -> Vec<(&'static str, String)> {
    let lines = include_str!("../guard/commands.txt").lines();
    let mut section = "";
    let case = |line: &'static str| match line.strip_prefix('[').and_then(|id| id.strip_suffix(']'))
    {
        Some(id) if !id.contains(' ') => {
            section = id;
            None
        }
        _ => Some((section, line.replace('␤', "\n"))),
    };
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(case).collect()
}

#[test]
fn each_listed_command_gets_its_verdict() {
    let mut project = Project::new(Home::new());
    let wrong = listed().into_iter().filter_map(|(expected, command)| {
        let found = project.shell(&command);
        (found != expected).then(|| format!("{found}, not {expected}: {command}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The same word to a shell.
fn respell(word: &str, rng: &mut Rng) -> String {
    let letter = |c: char| match rng.u8(..12) {
        0 => format!("\\{c}"),
        1 => format!("'{c}'"),
        2 => format!("\"{c}\""),
        3 => format!("$'\\x{:02x}'", c as u8),
        4 => format!("{c}\\\n"),
        5 => format!("$(printf %s {c})"),
        _ => c.into(),
    };
    word.chars().map(letter).collect()
}

/// A command that runs `inner`.
fn wrap(inner: &str, rng: &mut Rng) -> String {
    let (quoted, end) = (quote(inner), format!("END{}", rng.u32(..)));
    match rng.u8(..12) {
        0 => format!("sudo -u root bash -ec {quoted}"),
        1 => format!("eval {quoted}"),
        2 => format!("printf %s {quoted} | sh"),
        3 => format!("sh <<'{end}'\n{inner}\n{end}"),
        4 => format!("echo \"$( {inner}\n)\""),
        5 => format!("if true; then {inner}\nfi"),
        6 => format!("for i in 1; do {inner}\ndone | cat"),
        7 => format!("{end}() {{ {inner}\n}}; {end}"),
        8 => format!("c={quoted}; timeout 5 sh -c \"$c\""),
        9 => format!("true && ( {inner}\n) &"),
        10 => format!("case a in a) {inner}\n;; esac"),
        _ => format!("cat <( {inner}\n)"),
    }
}

#[test]
fn a_verdict_survives_any_spelling_and_never_applies_to_data() {
    let (mut project, mut rng) = (with_guard("{extends: built-in}"), Rng::with_seed(4));
    let commands = [
        ("rm -rf src", "recursive-delete"),
        ("git push --force", "force-push"),
        ("git reset --hard", "hard-reset"),
        ("cat .env", "secret-file"),
        ("rm -rf build", "allow"),
        ("git push origin", "allow"),
    ];
    for _ in 0..600 {
        let (plain, expected) = rng.choice(commands).unwrap();
        let words: Vec<_> = plain.split(' ').map(|word| respell(word, &mut rng)).collect();
        let command = (0..rng.u8(..4)).fold(words.join(" "), |inner, _| wrap(&inner, &mut rng));
        assert_eq!(project.shell(&command), expected, "{command}");
        let data = format!("git commit -m {} <<'DATA'\n{command}\nDATA", quote(&command));
        assert_eq!(project.shell(&data), "allow", "{data}");
    }
}

#[test]
fn mangled_commands_are_answered() {
    let (mut project, mut rng) = (with_guard("{extends: built-in}"), Rng::with_seed(5));
    let (listed, signs) = (listed(), "'\"`$\\(){}[]<>|&;#*~=-/,.\n é\u{fdd0}");
    let signs: Vec<_> = signs.chars().collect();
    let mut verdicts = std::collections::BTreeSet::new();
    for _ in 0..4000 {
        let mut command: Vec<_> = rng.choice(&listed).unwrap().1.chars().collect();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..=command.len());
            let end = command.len().min(at + rng.usize(..3));
            command.splice(at..end, rng.choice(&signs).copied());
        }
        verdicts.insert(project.shell(&String::from_iter(command)));
    }
    assert!(verdicts.contains("allow") && verdicts.contains("unparsable"));
}

#[test]
fn deep_or_explosive_commands_are_refused_and_long_ones_are_read() {
    let mut project = with_guard("{extends: built-in}");
    for unit in ["(", "$(", "\"$(", "${a:-", "{ ", "$((", "a=(", "f() ", "if ", "sudo ", "eval "] {
        let verdict = project.shell(&(unit.repeat(20_000) + "ls"));
        assert!(matches!(&*verdict, "unparsable" | "too-complex"), "{unit}: {verdict}");
    }
    for command in [
        format!("echo {}", "{a,b}".repeat(60)),
        format!("a=x; {}", "a=$a$a; ".repeat(60)),
        "for a in 1 2 3 4; do ".repeat(30) + "ls" + &"; done".repeat(30),
        "cd a; cat b; ".repeat(3000),
        "c='eval \"$c\"'; eval \"$c\"".into(),
    ] {
        assert_eq!(project.shell(&command), "too-complex", "{command}");
    }
    let long = "echo one two && ls src | wc -l\n".repeat(5000);
    assert_eq!(project.shell(&long), "allow");
    assert_eq!(project.shell(&(long + "rm -rf src")), "recursive-delete");
}

#[test]
fn each_agents_tools_are_judged_on_real_paths() {
    let mut project = Project::new(Home::new());
    let policy = project.home.path("policy.yaml");
    let patch = |header| json!({"command": format!("*** Begin Patch\n{header}\n*** End Patch\n")});
    for (agent, tool, arguments, expected) in [
        ("claude-code", "Read", json!({"file_path": "src/../.env", "limit": 1}), "secret-file"),
        ("claude-code", "Read", json!({"file_path": "notes.txt"}), "secret-file"),
        ("claude-code", "Read", json!({"file_path": "~/.SSH/work"}), "secret-file"),
        ("claude-code", "Read", json!({"file_path": ".env.example"}), "allow"),
        ("claude-code", "Read", json!({"file_path": "app/[id]/page.tsx"}), "allow"),
        ("claude-code", "Read", json!({"file_path": "loop/x"}), "allow"),
        ("claude-code", "Read", json!({"file_path": 1}), "not-text"),
        ("claude-code", "Grep", json!({"pattern": ".env"}), "allow"),
        ("claude-code", "Grep", json!({"pattern": "KEY", "glob": "**/.env*"}), "secret-file"),
        ("claude-code", "Write", json!({"file_path": policy}), "paveo-itself"),
        ("claude-code", "Edit", json!({"file_path": "hooks/settings.json"}), "paveo-itself"),
        ("claude-code", "Write", json!({"file_path": ".claude/plans/a.md"}), "allow"),
        ("claude-code", "mcp__new__tool", json!({"command": "rm -rf /"}), "allow"),
        ("codex", "shell", json!({"command": ["bash", "-lc", "git push -f"]}), "force-push"),
        ("codex", "shell", json!({"command": ["echo", "; git push -f"]}), "allow"),
        ("codex", "exec_command", json!({"cmd": "rm -rf out", "workdir": "/"}), "recursive-delete"),
        ("codex", "apply_patch", patch("*** Add File: a\n+*** Add File: .paveo/x"), "allow"),
        ("codex", "apply_patch", patch("*** Update File: .codex/hooks.json"), "paveo-itself"),
        ("codex", "apply_patch", patch("*** Update File: .env\n*** Move to: a"), "secret-file"),
        ("cursor", "Shell", json!({"command": "git clean -f"}), "git-clean"),
        ("cursor", "Delete", json!({"path": ".cursor"}), "paveo-itself"),
        ("gemini-cli", "read_many_files", json!({"include": ["a", ".env"]}), "secret-file"),
        ("gemini-cli", "write_file", json!({"file_path": ".gemini/settings.json"}), "paveo-itself"),
        (
            "gemini-cli",
            "run_shell_command",
            json!({"command": "rm hooks.json", "dir_path": ".codex"}),
            "paveo-itself",
        ),
    ] {
        assert_eq!(project.verdict(agent, tool, arguments.clone()), expected, "{arguments}");
    }
}

#[test]
fn a_refusal_names_its_rule_and_holds_none_of_the_command() {
    let home = Home::new();
    let call = json!({"tool": "Bash", "arguments": {"command": "git push -f zebra"}});
    let reply = home.check(&["--agent", "claude-code"], &call).exits(1).json();
    assert_eq!(reply["rule"], "Bash.command.shell.force-push");
    assert!(reply["for_model"].as_str().unwrap().contains("overwrites a remote's history"));
    assert!(!(reply.to_string() + &home.log()).contains("zebra"));
}

#[test]
fn a_policy_extends_the_guard() {
    let mut project = with_guard(
        "{extends: built-in, disable: [git-clean], programs: [{names: [retry], operands: command}],
          rules: [{id: publish, commands: [{program: [npm, pnpm], subcommand: publish}]},
                  {id: recursive-delete, except: ['$PROJECT/{gen,site}/**']},
                  {id: frozen, write: [migrations/]}]}",
    );
    for (command, expected) in [
        ("retry npm --tag next publish", "publish"),
        ("git clean -f; rm -rf site build", "allow"),
        ("rm -rf src", "recursive-delete"),
        ("echo > db/migrations/1.sql", "frozen"),
    ] {
        assert_eq!(project.shell(command), expected, "{command}");
    }
    let policy =
        "version: 1\nagents: [{id: a}]\nguards: {g: {extends: built-in, disable: [git-clen]}}";
    project.home.write("policy.yaml", policy);
    assert!(project.home.run(&["policy", "lint"]).stdout.contains("did you mean `git-clean`?"));
}

#[test]
fn a_project_inside_the_home_stays_writable() {
    let mut project = Project::new(Home::new());
    project.folder = project.home.folder();
    assert_eq!(project.shell("echo > notes.md"), "allow");
    assert_eq!(project.shell("echo > policy.yaml"), "paveo-itself");
}

#[test]
fn the_ci_starter_guards_a_job_and_gives_each_run_a_budget() {
    let home = Home::new();
    home.run(&["init", "--starter=ci"]).exits(0);
    let mut project = Project::new(home);
    for (agent, tool, arguments, expected) in [
        ("claude-code", "Bash", json!({"command": "npm test && npm publish"}), "publish"),
        ("claude-code", "Bash", json!({"command": "cargo publish --dry-run"}), "allow"),
        ("claude-code", "Edit", json!({"file_path": ".github/workflows/ci.yml"}), "pipeline"),
        ("default", "shell", json!({"command": "git push -f"}), "force-push"),
        ("default", "read_file", json!({"path": ".env"}), "secret-file"),
        ("default", "write_file", json!({"path": "src/a.rs", "content": ""}), "allow"),
    ] {
        assert_eq!(project.verdict(agent, tool, arguments.clone()), expected, "{arguments}");
    }
    // Each of these may cost just over $0.75, and a run has $5.
    let call = json!({"model": "claude-sonnet-4-5", "max_tokens": 50_000,
                      "messages": [{"role": "user", "content": "Hello"}]});
    let admitted = |run| {
        let admits =
            |_: &u8| project.home.check(&["--session", run], &call).json()["decision"] == "allow";
        (0..10).take_while(admits).count()
    };
    assert_eq!([admitted("job-1"), admitted("job-2")], [6, 6]);
}
