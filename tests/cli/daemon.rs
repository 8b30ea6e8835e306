//! One daemon for each home: starting, taking over and stopping.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;

use crate::harness::{Home, Run, costing, eventually};

#[test]
fn serve_takes_over_from_a_clients_daemon_and_yields_to_nobody() {
    let home = Home::with_budget("1");
    home.hold(&[], 60);
    let mut serve = home.command(&["serve"]);
    let mut serve = serve.stderr(Stdio::null()).spawn().unwrap();
    let holder = format!("`paveo serve`, pid {}", serve.id());
    eventually(|| home.read("paveo.lock").contains(&holder));
    assert_eq!(home.status()["pid"], serve.id());
    assert_eq!(home.balance(), ["0", "0.6"]);
    home.run(&["serve"]).refuses(5, &holder);
    home.run(&["repair"]).refuses(5, &holder);

    home.signal(Signal::TERM);
    assert!(serve.wait().unwrap().success());
    assert!(!home.path("paveo.sock").exists());
    assert_eq!(home.balance(), ["0", "0.6"]);
}

#[test]
fn an_idle_client_does_not_hold_up_a_shutdown() {
    let home = Home::with_budget("1");
    let _idle = home.connect();
    home.run(&["shutdown"]).exits(0).says("has stopped");
    home.run(&["shutdown"]).exits(0).says("No daemon");
}

#[test]
fn the_home_is_its_owners_alone() {
    let home = Home::with_budget("1");
    fs::set_permissions(home.folder(), fs::Permissions::from_mode(0o777)).unwrap();
    let mut careless = home.program("sh");
    Run::of(careless.args(["-c", "umask 0 && paveo status"]), b"").exits(0);
    let mode = |name| fs::metadata(home.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(""), 0o700);
    for name in ["paveo.sock", "audit.jsonl", "secret", "daemon.log"] {
        assert_eq!(mode(name), 0o600, "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_home_may_be_deeper_than_a_sockets_name() {
    let home = Home::new();
    let deep = format!("--home={}", "deep folder/".repeat(20));
    home.run(&["status", &deep]).exits(0);
    home.run(&["shutdown", &deep]).exits(0).says("has stopped");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_home_given_the_platforms_folders_are_used() {
    let home = Home::new();
    let run = |command| Run::of(home.command(&[command]).env("PAVEO_HOME", ""), b"").exits(0);
    run("init");
    let status = run("status");
    run("shutdown").says("has stopped");
    status.says(".config/paveo/policy.yaml");
    let log = home.root.path().join(".local/share/paveo/audit.jsonl");
    assert!(log.exists());
}

#[test]
fn a_daemon_whose_socket_is_removed_makes_way() {
    let home = Home::with_budget("1");
    home.hold(&[], 60);
    home.remove("paveo.sock");
    home.check(&[], &costing(60)).exits(3);
}

#[test]
fn a_daemon_whose_home_is_replaced_leaves_the_new_one_alone() {
    let home = Home::with_budget("1");
    home.spend(&[], 60);
    let old_lock = fs::File::open(home.path("paveo.lock")).unwrap();
    fs::remove_dir_all(home.folder()).unwrap();
    home.status();
    eventually(|| old_lock.try_lock().is_ok());
    home.crash();
    home.run(&["verify"]).exits(0);
    assert_eq!(home.balance(), ["0", "0"]);
}
