//! `paveo run`: a ceiling around a command that does not know it is there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use rustix::process::{Signal, WaitOptions, waitpid};
use serde_json::json;

use crate::harness::{Home, Run, costing, eventually, policy, race, usd, used};
use crate::http::{Call, Door, Provider, post};

const NOWHERE: &str = "http://127.0.0.1:1";

fn run(home: &Home, upstream: &str, flags: &[&str]) -> Door {
    Door::run(&mut Door::command(home, upstream, &[&["run"], flags, &["--"]].concat()))
}

fn shell(home: &Home, flags: &[&str], script: &str) -> Run {
    let args = [&["run"], flags, &["--", "sh", "-c", script]].concat();
    Run::of(&mut Door::command(home, NOWHERE, &args), costing(30).to_string().as_bytes())
}

#[test]
fn eight_looping_threads_spend_nearly_all_of_the_budget_and_never_more() {
    let home = Home::with_budget("100");
    let provider = Provider::new(|request, wire| {
        let output = request.json()["max_completion_tokens"].as_u64().unwrap().min(1500);
        wire.answer(
            200,
            "",
            json!({"usage": {"prompt_tokens": 9, "completion_tokens": output}}).to_string(),
        );
    });
    let door = run(&home, &provider.url(), &["--budget", "2"]);
    let uncapped = json!({"model": "gpt-5.4", "messages": [{"role": "user", "content": "hi"}]});
    race(8, |_| {
        let last = std::iter::repeat_with(|| door.chat(&uncapped))
            .find(|response| response.status() != 200);
        assert!(last.unwrap().has_status(402).text().contains("paveo grant run-"));
    });
    door.finish().exits(0).says("of $2.00").says("8 refused");
    let [spent, held] = home.balance().map(|amount| usd(&amount.into()));
    assert!((usd(&"1.9".into())..=usd(&"2".into())).contains(&spent) && held.is_zero(), "{spent}");
    home.run(&["verify"]).exits(0);
}

#[test]
fn the_command_gets_stand_ins_and_only_their_own_provider_gets_the_keys() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, "{}"));
    let keys = [
        ("ANTHROPIC_API_KEY", "REAL-a"),
        ("OPENAI_API_KEY", "REAL-o"),
        ("GEMINI_API_KEY", "REAL/g"),
    ];
    let door = Door::run(
        Door::command(&home, &provider.url(), &["run", "--"]).envs(keys).env("OTHER_TOKEN", "kept"),
    );
    assert!(door.variables.values().all(|value| !value.contains("REAL")));
    assert_eq!(door.variables["OTHER_TOKEN"], "kept");
    let [anthropic, openai, gemini] = keys.map(|(name, _)| door.variables[name].clone());
    let seen = |path: &str, header: (&str, &str)| {
        Call::start("GET", &door.url(path), &[header], "").finish().unwrap();
        let seen = provider.requests().pop().unwrap();
        format!("{} {}", seen.first_line, seen.headers[header.0])
    };
    assert!(seen("/v1/messages/x", ("x-api-key", &anthropic)).ends_with(" REAL-a"));
    assert!(
        seen("/models", ("authorization", &format!("Bearer {openai}"))).ends_with(" Bearer REAL-o")
    );
    assert!(seen("/models", ("authorization", "Bearer a-login")).ends_with(" Bearer a-login"));
    assert!(
        seen(&format!("/v1/models/x?a=1&key={gemini}"), ("x-goog-api-key", &gemini))
            .ends_with("?a=1&key=REAL%2Fg HTTP/1.1 REAL/g")
    );
    assert!(!seen("/models", ("x-api-key", &anthropic)).contains("REAL"));
}

#[test]
fn nested_runs_count_a_call_once_and_against_each() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, used(20)));
    let inner = ["run", "--budget", "0.50", "--", "paveo", "run", "--budget", "5", "--"];
    let door =
        Door::run(Door::command(&home, &provider.url(), &inner).env("OPENAI_API_KEY", "REAL"));
    let bearer = format!("Bearer {}", door.variables["OPENAI_API_KEY"]);
    let call =
        |headers: &[(&str, &str)]| post(&door.url("/chat/completions"), headers, costing(20));
    call(&[("authorization", &bearer)]).has_status(200);
    call(&[]).has_status(200);
    assert!(call(&[]).has_status(402).text().contains("of $0.50"));
    call(&[("x-paveo-run", door.variables["PAVEO_RUN"].split('/').next().unwrap())])
        .has_status(400);
    assert_eq!(provider.requests()[0].headers["authorization"], "Bearer REAL");
    door.finish()
        .exits(0)
        .says("spent $0.40 of $5.00 on 2 calls")
        .says("spent $0.40 of $0.50 on 2 calls");
    assert_eq!(home.balance(), ["0.4", "0"]);
}

#[test]
fn a_check_inside_a_run_counts_against_it_and_one_that_outlives_it_is_refused() {
    let home = Home::with_budget("5");
    let script = r#"body=$(cat); echo "$PAVEO_RUN" > run; for _ in 1 2; do echo "$body" | paveo check; done"#;
    shell(&home, &["--budget", "0.5"], script).exits(3).says("$0.30 is still held");
    let id = fs::read_to_string(home.root.path().join("run")).unwrap();
    assert_eq!(
        home.records().iter().find(|record| record["decision"] == "allow").unwrap()["session"],
        id.trim()
    );
    assert_eq!(
        home.check(&["--run", id.trim()], &costing(1)).exits(1).json()["reason"],
        "run_ended"
    );
}

#[test]
fn a_run_is_beneath_the_policy_and_never_instead_of_it() {
    shell(&Home::with_budget("0.1"), &["--budget", "9"], "paveo check")
        .exits(3)
        .says("budget `all`");
    let uncovered =
        Home::with_policy(&policy("{id: theirs, period: total, limit_usd: 1, agents: [other]}"));
    shell(&uncovered, &["--budget", "9"], "paveo check").exits(1).says("no budget covers");
}

#[test]
fn a_runs_budget_survives_its_daemon_and_takes_a_grant() {
    let (home, provider) = (Home::with_budget("5"), Provider::answering(200, used(30)));
    let door = run(&home, &provider.url(), &["--budget", "0.5"]);
    door.chat(&costing(30)).has_status(200);
    eventually(|| home.balance() == ["0.3", "0"]);
    home.crash();
    eventually(|| door.chat(&costing(30)).status() == 402);
    home.run(&["grant", &door.variables["PAVEO_RUN"], "0.1"]).exits(0);
    door.chat(&costing(30)).has_status(200);
    door.finish().says("spent $0.60 of $0.60");
}

#[test]
fn a_killed_run_ends_with_its_connection() {
    let home = Home::with_budget("5");
    let door = run(&home, NOWHERE, &["--budget", "1"]);
    assert_eq!(home.status()["budgets"][1]["id"], door.variables["PAVEO_RUN"]);
    door.signal(Signal::KILL);
    eventually(|| home.status()["budgets"][1].is_null());
}

#[test]
fn input_output_descriptors_and_exit_status_are_the_commands_own() {
    let home = Home::with_budget("1");
    let ran = shell(&home, &[], "cat; exit 42").exits(42).says("no call came through");
    assert_eq!(ran.stdout, costing(30).to_string());
    home.run(&["run", "--", "no-such-program"]).exits(127);
    home.run(&["run", "--", "/"]).exits(126);

    // With no daemon yet, since starting one must neither take the descriptor nor keep it.
    home.shut_down();
    let script = "echo three | paveo run -- sh -c 'cat <&3' 3<&0 4>&1";
    assert_eq!(Run::of(home.program("sh").args(["-c", script]), b"").stdout, "three\n");
    let ignored = "trap '' HUP; paveo run -- sh -c 'kill -HUP $$; echo alive'";
    Run::of(home.program("sh").args(["-c", ignored]), b"").exits(0).says("alive");
}

#[test]
fn a_signal_reaches_the_command_and_its_fate_is_shared() {
    let home = Home::with_budget("1");
    // The kernel drops SIGTSTP for an orphaned process group, which the test's own may be.
    let door = Door::run(Door::command(&home, NOWHERE, &["run", "--"]).process_group(0));
    door.signal(Signal::TSTP);
    assert!(waitpid(Some(door.pid()), WaitOptions::UNTRACED).unwrap().unwrap().1.stopped());
    door.signal(Signal::CONT);
    door.signal(Signal::TERM);
    eventually(|| home.last_record()["decision"] == "end");
    door.finish().exits(-Signal::TERM.as_raw());
}

#[test]
fn a_command_named_for_an_agent_is_that_agent_and_codex_gets_a_provider() {
    let home = Home::with_policy(
        &policy("{id: all, period: total, limit_usd: 1}").replace("id: other", "id: codex"),
    );
    let codex = home.root.path().join("codex");
    fs::write(&codex, "#!/bin/sh\nprintf '%s\\n' \"$PAVEO_AGENT\" \"$PAVEO_PROXY_PASS\" \"$*\"")
        .unwrap();
    fs::set_permissions(&codex, fs::Permissions::from_mode(0o755)).unwrap();
    let ran = Run::of(
        &mut Door::command(&home, NOWHERE, &["run", "--", codex.to_str().unwrap(), "exec", "hi"]),
        b"",
    )
    .exits(0);
    let [agent, token, flags] = ran.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{ran:?}")
    };
    assert_eq!(agent, "codex");
    assert!(
        flags.starts_with("-c model_provider=\"paveo\" -c model_providers.paveo={")
            && flags.ends_with("} exec hi")
    );
    assert!(
        token.starts_with("paveo-") && !flags.contains(token),
        "any user can read a command line"
    );
}

#[test]
fn an_older_base_url_variable_names_the_upstream_that_gets_the_key() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, used(1)));
    let mut command = Door::command(&home, NOWHERE, &["run", "--"]);
    // Were the variable ignored, the call would end at this web proxy and not at OpenAI.
    command.env_remove("OPENAI_BASE_URL").env("HTTPS_PROXY", NOWHERE);
    let door = Door::run(command.env("OPENAI_API_BASE", provider.url()));
    assert_eq!(door.variables["OPENAI_API_BASE"], door.variables["OPENAI_BASE_URL"]);
    door.chat(&costing(1)).has_status(200);
    assert_eq!(provider.requests().len(), 1);
}
