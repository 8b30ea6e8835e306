//! The service's files, and what is asked of a stand-in for each manager.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Signal, getuid};

use crate::harness::{Home, PAVEO, Run, installed};

const AWKWARD: &str = r#"a b %h $USER ${HOME} "q" 'r' \n <&é"#;

/// `paveo service`, with nothing on its PATH but the stand-ins, so that no real manager is reached.
fn command(home: &Home, manager: &str, action: &str) -> Command {
    command_of(home, PAVEO.as_ref(), manager, action)
}

fn command_of(home: &Home, program: &Path, manager: &str, action: &str) -> Command {
    let mut command = home.program(program);
    command.args(["service", action, "--manager", manager]);
    command.env("PATH", home.root.path().join("bin"));
    command
}

fn service(home: &Home, manager: &str, action: &str) -> Run {
    Run::of(&mut command(home, manager, action), b"")
}

/// Where the manager's file goes, and its text.
fn printed(command: &mut Command) -> (PathBuf, String) {
    let report = Run::of(command.arg("--json"), b"").exits(0).json();
    let [file, text] = ["file", "text"].map(|field| report[field].as_str().unwrap());
    (file.into(), text.into())
}

/// Puts a program on that PATH which notes its arguments and then runs `script`.
fn stand_in(home: &Home, name: &str, script: &str) {
    let bin = home.root.path().join("bin");
    fs::create_dir_all(&bin).unwrap();
    // Another process writes it: a file that this one had open for writing could be inherited
    // by a fork in another test, and be too busy to run.
    let text = format!("#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\n{script}\n");
    Run::of(home.program("tee").arg(bin.join(name)), text.as_bytes()).exits(0);
    fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// What the stand-ins were asked since the last look.
fn calls(home: &Home) -> Vec<String> {
    let path = home.root.path().join("calls");
    let calls = fs::read_to_string(&path).unwrap_or_default();
    fs::write(path, "").unwrap();
    calls.lines().map(String::from).collect()
}

/// The binary, in a folder of that name.
fn moved(home: &Home, folder: &str) -> PathBuf {
    let folder = home.root.path().canonicalize().unwrap().join(folder);
    fs::create_dir(&folder).unwrap();
    Run::of(home.program("cp").arg(PAVEO).arg(&folder), b"").exits(0);
    folder.join("paveo")
}

#[test]
fn systemd_gets_a_unit_however_often_it_is_installed_or_removed() {
    let home = Home::new();
    stand_in(&home, "systemctl", "");
    let (file, text) = printed(&mut command(&home, "systemd", "print"));
    assert!(file.starts_with(home.root.path()) && file.ends_with("systemd/user/paveo.service"));
    assert!(!file.exists() && calls(&home).is_empty());
    assert_eq!(service(&home, "systemd", "print").stdout, text);
    let ours = format!("Environment=\"PAVEO_HOME={}\"", home.folder().display());
    for wanted in ["Type=notify", "Restart=on-failure", &ours] {
        assert!(text.lines().any(|line| line == wanted), "{text}");
    }
    for _again in 0..2 {
        service(&home, "systemd", "install").exits(0);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
        let enable = format!("--user enable {}", file.display());
        assert_eq!(calls(&home), [&enable, "--user daemon-reload", "--user restart paveo.service"]);
    }
    service(&home, "systemd", "uninstall").exits(0).says("removed");
    assert_eq!(calls(&home), ["--user disable --now paveo.service"]);
    service(&home, "systemd", "uninstall").exits(0).says("No service");
    assert!(!file.exists() && calls(&home).is_empty() && home.folder().exists());
}

#[test]
fn launchd_unloads_an_agent_before_it_loads_it_again() {
    let home = Home::new();
    let script = "case $1 in
        print) [ -s loaded ] ;; bootout) : > loaded ;; bootstrap) echo yes > loaded ;;
    esac";
    stand_in(&home, "launchctl", script);
    let file = home.root.path().join("Library/LaunchAgents/paveo.plist");
    let domain = format!("gui/{}", getuid().as_raw());
    let [print, bootout, enable] =
        ["print", "bootout", "enable"].map(|verb| format!("{verb} {domain}/paveo"));
    let bootstrap = format!("bootstrap {domain} {}", file.display());
    let (unload, load) = ([&*print, &bootout, &print], [&*enable, &bootstrap]);

    service(&home, "launchd", "install").exits(0);
    assert_eq!(calls(&home), [&unload[..1], &load].concat());
    service(&home, "launchd", "install").exits(0);
    assert_eq!(calls(&home), [&unload[..], &load].concat());
    assert!(file.exists());
    service(&home, "launchd", "uninstall").exits(0);
    assert_eq!(calls(&home), unload);
    assert!(!file.exists());
}

#[test]
fn a_missing_or_failing_manager_is_named() {
    let home = Home::new();
    for (manager, program) in [("systemd", "systemctl"), ("launchd", "launchctl")] {
        service(&home, manager, "install").refuses(5, &format!("`{program}` is not on PATH"));
        service(&home, manager, "uninstall").exits(0).says("removed");
    }
    stand_in(&home, "systemctl", "printf 'No bus.\\nLog in.\\n' >&2; exit 1");
    service(&home, "systemd", "install").refuses(5, "failed: No bus. Log in");
    assert_eq!(calls(&home).len(), 1);
    service(&home, "systemd", "uninstall").refuses(5, "is kept");
    assert!(printed(&mut command(&home, "systemd", "print")).0.exists());
}

#[test]
fn a_path_that_no_service_file_can_hold_is_refused() {
    let home = Home::new();
    for manager in ["systemd", "launchd"] {
        let mut install = command(&home, manager, "install");
        Run::of(install.env("PAVEO_HOME", home.path("two\nlines")), b"")
            .refuses(2, "control character");
        assert!(!printed(&mut command(&home, manager, "print")).0.exists());
    }
}

#[test]
fn an_agent_keeps_awkward_paths_as_text() {
    let home = Home::new();
    let (program, folder) = (moved(&home, AWKWARD), home.path(AWKWARD));
    let mut print = command_of(&home, &program, "launchd", "print");
    let (_, text) = printed(print.env("PAVEO_HOME", &folder).env("PAVEO_LOG", "debug"));
    let agent = plist::Value::from_reader_xml(text.as_bytes()).unwrap();
    let agent = agent.as_dictionary().unwrap();
    let word = |path: &Path| plist::Value::from(path.to_str().unwrap());
    assert_eq!(agent["ProgramArguments"], vec![word(&program), "serve".into()].into());
    let environment = [("PAVEO_HOME", word(&folder)), ("PAVEO_LOG", "debug".into())];
    assert_eq!(agent["EnvironmentVariables"], plist::Dictionary::from_iter(environment).into());
    assert_eq!(agent["StandardErrorPath"], word(&folder.join("daemon.log")));
}

#[test]
fn systemd_reads_awkward_paths_as_text() {
    let Some(analyze) = installed("systemd-analyze", "the check of the unit") else {
        return;
    };
    let home = Home::new();
    stand_in(&home, "systemctl", "");
    for name in ["a b %h $USER", AWKWARD] {
        let (program, folder) = (moved(&home, name), home.path(name));
        let mut install = command_of(&home, &program, "systemd", "install");
        Run::of(install.env("PAVEO_HOME", &folder), b"").exits(0);
        let verify = |level| {
            let mut verify = home.program(&analyze);
            verify.args(["--user", "verify", ".config/systemd/user/paveo.service"]);
            verify.env("XDG_RUNTIME_DIR", home.root.path());
            Run::of(verify.env("SYSTEMD_LOG_LEVEL", level), b"").exits(0)
        };
        let complaints = verify("info").stderr;
        assert!(!complaints.contains("paveo.service"), "{complaints}");
        // At this level it prints the unit as it understood it, with the command quoted for a shell.
        let understood = verify("debug").says(&format!("PAVEO_HOME={}\n", folder.display()));
        let mut lines = understood.stdout.lines();
        let line = lines.find_map(|line| line.split_once("Command Line: ")).unwrap().1;
        let mut words = home.program("sh");
        let words = Run::of(words.args(["-c", &format!("printf '%s\\n' {line}")]), b"");
        assert!(words.stdout.lines().any(|word| Path::new(word) == program), "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_platforms_home_is_spelled_out() {
    let home = Home::new();
    let mut print = command(&home, "systemd", "print");
    print.env_remove("PAVEO_HOME").env("XDG_DATA_HOME", home.path("data"));
    let (_, text) = printed(&mut print);
    for (name, value) in [
        ("PAVEO_HOME", PathBuf::new()),
        ("XDG_DATA_HOME", home.path("data")),
        ("XDG_CONFIG_HOME", home.root.path().join(".config")),
    ] {
        let line = format!("Environment=\"{name}={}\"\n", value.display());
        assert!(text.contains(&line), "{text}");
    }
}

#[test]
fn serve_reports_ready_once_it_has_taken_over() {
    let home = Home::with_budget("1");
    home.hold(&[], 40);
    let address = home.root.path().join("notify");
    let manager = UnixDatagram::bind(&address).unwrap();
    manager.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let mut serve = home.command(&["serve"]);
    serve.env("NOTIFY_SOCKET", &address).stderr(Stdio::null());
    let mut daemon = serve.spawn().unwrap();

    let mut news = [0; 64];
    let length = manager.recv(&mut news).unwrap();
    assert_eq!(news[..length].trim_ascii(), b"READY=1");
    UnixStream::connect(home.path("paveo.sock")).unwrap();
    assert_eq!(home.status()["pid"], daemon.id());
    assert_eq!(home.balance(), ["0", "0.4"]);
    // A manager stops it so, and restarts it unless it exits cleanly.
    home.signal(Signal::TERM);
    assert!(daemon.wait().unwrap().success());
}
