//! `man/` and `completions/`, made from the command line's definition.
//!
//! `PAVEO_REGENERATE=1 cargo test generated` rewrites them.

use std::collections::BTreeMap;
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_complete::{Generator, Shell};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use paveo::cli::Cli;

use crate::harness::repo;

/// Of the release. It is not the day of generating, or the pages would drift by themselves.
const DATE: &str = "2027-01-02";

const FILES: &[(&str, &str)] = &[
    ("~/.config/paveo/policy.yaml", "The policy, on Linux. Follows XDG_CONFIG_HOME."),
    (
        "~/.local/share/paveo/",
        "The log, the socket and the daemon's other files, on Linux. Follows XDG_DATA_HOME.",
    ),
    ("~/Library/Application Support/paveo/", "All of them, on macOS."),
];

const TRACING: &str = "The level of the daemon's tracing, read when it starts or is installed: \
    off, error, warn, info (the default), debug or trace.";

type Files = BTreeMap<String, String>;

#[test]
fn man_pages_are_current() {
    let mut root = <Cli>::command().disable_help_subcommand(true);
    root.build();
    let mut pages = Files::new();
    add_pages(&root, None, &mut pages);
    assert_current("man", &pages);
}

#[test]
fn completions_are_current() {
    let script = |shell: Shell| {
        let text = written(|out| {
            clap_complete::generate(shell, &mut <Cli>::command(), "paveo", out);
            Ok(())
        });
        (shell.file_name("paveo"), text)
    };
    let scripts = [Shell::Bash, Shell::Zsh, Shell::Fish].map(script);
    assert_current("completions", &scripts.into());
}

pub fn assert_current(folder: &str, wanted: &Files) {
    let folder = repo(folder);
    if std::env::var_os("PAVEO_REGENERATE").is_some_and(|value| value == "1") {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        for (name, text) in wanted {
            fs::write(folder.join(name), text).unwrap();
        }
    }
    let read = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        (name, fs::read_to_string(entry.path()).unwrap_or_default())
    };
    let found: Files = fs::read_dir(&folder).unwrap().map(read).collect();
    let missing = wanted.keys().filter(|name| !found.contains_key(*name));
    let differs = |name: &&String| found.get(*name) != wanted.get(*name);
    let stale: Vec<_> = found.keys().filter(differs).chain(missing).collect();
    assert!(
        stale.is_empty(),
        "{stale:?} are out of date; run `PAVEO_REGENERATE=1 cargo test generated`"
    );
}

fn add_pages(command: &Command, parent: Option<&str>, pages: &mut Files) {
    let name = command.get_display_name().unwrap_or(command.get_name());
    pages.insert(format!("{name}.1"), page(command, name, parent));
    for child in command.get_subcommands().filter(|child| !child.is_hide_set()) {
        add_pages(child, Some(name), pages);
    }
}

fn page(command: &Command, name: &str, parent: Option<&str>) -> String {
    let about = command.get_about().unwrap();
    let more = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    // The root's closing words are its exit codes, which get a section of their own.
    let description = match parent {
        Some(_) => format!("{about}. {more}"),
        None => format!("{about}."),
    };
    let shown = command.clone().long_about(description.trim_end().to_owned());
    // The generator's own synopsis leaves out the options' values.
    let usage = shown.clone().render_usage().to_string().replace("Usage: ", "");
    let man = Man::new(shown.after_help(None).override_usage(usage))
        .title(name.to_uppercase())
        .date(DATE)
        .source(concat!("paveo ", env!("CARGO_PKG_VERSION")))
        .manual("paveo manual");

    let mut rest = Roff::new();
    list(&mut rest, "ENVIRONMENT", environment(command, name));
    if parent.is_none() {
        list(&mut rest, "FILES", FILES.iter().copied());
    }
    exit_status(&mut rest, name);
    if let Some(parent) = parent {
        rest.control("SH", ["SEE ALSO"]).control("BR", [parent, "(1)"]);
    }
    let generated = written(|out| man.render(out)) + &rest.to_roff();
    // mandoc warns of a break that follows another.
    generated.replace(".br\n\n.br\n", ".br\n")
}

fn environment(command: &Command, name: &str) -> Vec<(String, String)> {
    let variable = |arg: &clap::Arg| {
        let meaning = format!("Stands in for --{}.", arg.get_long()?);
        Some((arg.get_env()?.to_str()?.to_owned(), meaning))
    };
    let mut variables: Vec<_> = command.get_arguments().filter_map(variable).collect();
    if matches!(name, "paveo" | "paveo-serve" | "paveo-service-install") {
        variables.push(("PAVEO_LOG".into(), TRACING.into()));
    }
    variables
}

fn exit_status(roff: &mut Roff, name: &str) {
    let all = <Cli>::command().get_after_help().unwrap().to_string();
    let codes = match name {
        "paveo" | "paveo-check" => all.strip_prefix("Exit status: ").unwrap(),
        "paveo-verify" => "0 the log is intact; 1 it is broken; 2 bad usage, or it cannot be read",
        "paveo-policy-lint" => {
            "0 the policy is valid, warnings or not; 1 it has errors; 2 bad usage, or it cannot be read"
        }
        _ => "0 success; other as in paveo(1)",
    };
    let codes = codes.trim_end_matches('.').split("; ");
    list(roff, "EXIT STATUS", codes.map(|code| code.split_once(' ').unwrap()));
}

fn list<T: Into<String>>(roff: &mut Roff, heading: &str, items: impl IntoIterator<Item = (T, T)>) {
    roff.control("SH", [heading]);
    for (term, meaning) in items {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
