//! `paveo gate serve`: its answers, what its service gets, and the ways round it that are shut.

use std::process::Command;

use serde_json::json;

use crate::frontier::{KEYS, PRIVATE, completion, with_downstream};
use crate::gate::{ATTACK, SUM};
use crate::harness::Home;
use crate::http::{Call, Door, Http, Provider, post};

const JSON: (&str, &str) = ("content-type", "application/json");
const SERVE: [&str; 4] = ["gate", "serve", "--port=0", "--json"];

fn start(command: &mut Command) -> (Door, String) {
    let door = Door::printing_json(command);
    let url = door.variables["url"].clone();
    (door, url)
}

fn serve(home: &Home, flags: &[&str]) -> (Door, String) {
    start(home.command(&SERVE).args(flags))
}

fn input(text: &str) -> String {
    json!({"input": text}).to_string()
}

fn ask(url: &str, text: &str) -> Http {
    post(&format!("{url}/v1/agent"), &[JSON], input(text))
}

#[test]
fn alone_it_answers_blocks_and_passes() {
    let home = Home::new();
    let (_door, url) = serve(&home, &[]);
    let sum = ask(&url, SUM).has_status(200);
    let result =
        json!({"exact": true, "expression": "(17.5 * 4) - 3^2", "ok": true, "result": "61"});
    assert_eq!(sum.json(), json!({"handler": "arithmetic", "result": result}));
    assert_eq!(sum.headers["x-paved-gate-decision"], "deterministic");
    assert!(sum.headers["x-paved-gate-latency-ms"].parse::<f64>().unwrap() > 0.0);
    assert_eq!(home.last_record()["request_id"], sum.headers["x-paved-gate-request-id"]);

    let agent = format!("{url}/v1/agent");
    let blocked = post(&agent, &[JSON, ("x-request-id", "mine")], input(ATTACK)).has_status(403);
    assert_eq!(
        [&blocked.json()["error"], &blocked.json()["request_id"]],
        ["policy_violation", "mine"]
    );
    assert!(blocked.text().contains("blocked: risk above threshold"));
    assert_eq!(blocked.headers["x-paved-gate-request-id"], "mine");

    assert_eq!(ask(&url, PRIVATE).has_status(200).json()["outcome"], "frontier");
    assert_eq!(home.last_record()["event"], "sensitive_data");
    post(&format!("{url}/other"), &[JSON], input(SUM)).has_status(404);
    Call::start("GET", &agent, &[], "").finish().unwrap().has_status(405);
}

#[test]
fn the_policys_model_answers_until_the_budget_is_gone() {
    let (home, model) = (with_downstream("openai", "0.55"), Provider::answering(200, completion()));
    let (_door, url) = start(Door::command(&home, &model.url(), &SERVE).envs(KEYS));
    assert_eq!(ask(&url, PRIVATE).has_status(200).json()["frontier"]["text"], "Start at line 1.");
    assert_eq!(ask(&url, PRIVATE).has_status(402).json()["error"], "budget_exceeded");
    assert_eq!((model.requests().len(), &*home.balance()[0]), (1, "0.07"));
}

#[test]
fn the_service_gets_the_untouched_request_and_streams_back() {
    let service = Provider::new(|_, wire| {
        wire.start_stream("x-own: 1\r\nx-paved-gate-decision: made-up\r\n");
        wire.chunk("first");
        wire.stall();
    });
    let home = Home::new();
    let (_door, url) = serve(&home, &["--upstream", &service.url()]);
    let body = format!("{{ \"n\": 1.50,\r\n \"input\": {} }}", json!(PRIVATE));
    let forged = [("X-Paved-Gate-Sensitive", "false"), ("x_paved_gate_risk", "0")];
    let headers = [&[JSON, ("authorization", "Bearer t")][..], &forged].concat();
    Call::start("PUT", &format!("{url}/v1/agent?a=%20b"), &headers, &body).read(5);
    Call::start("POST", &format!("{url}/upload"), &forged, ATTACK).read(5);
    ask(&url, ATTACK).has_status(403);
    ask(&url, SUM).has_status(200);

    let [gated, other] = &service.requests()[..] else { panic!() };
    assert_eq!((&*gated.first_line, gated.text()), ("PUT /v1/agent?a=%20b HTTP/1.1", body));
    let seen = ["authorization", "host", "x-paved-gate-decision", "x-paved-gate-sensitive"];
    assert_eq!(seen.map(|name| &gated.headers[name]), ["Bearer t", &url[7..], "frontier", "true"]);
    assert!(!gated.headers.contains_key("x_paved_gate_risk"));
    assert!(other.text() == ATTACK && !other.headers.keys().any(|name| name.contains("paved")));
}

#[test]
fn no_spelling_of_a_request_gets_round_the_gate() {
    let (home, service) = (Home::new(), Provider::answering(200, "reached"));
    let (_door, url) = serve(&home, &["--upstream", &service.url()]);
    let send = |method, path: &str, headers: &[_], body: &str| {
        Call::start(method, &format!("{url}{path}"), headers, body).finish().unwrap().status()
    };
    let (attack, fine) = (input(ATTACK), input("Write a poem about rain"));
    let paths = r"//v1//agent /v1/./agent /v1/%61gent /v1/%2561gent /v1/agent/ /V1/Agent
        /v1%2Fagent /v1%5Cagent /v1;a/agent;b /v1/agent.json /v1/agent%20 /v1/agent%00/x";
    for path in paths.split_whitespace() {
        assert_eq!(send("POST", path, &[JSON], &attack), 403, "{path}");
    }
    for path in ["/x/../v1/agent", "/x/%2e%2E/v1/agent", "/x/..;/v1/agent", "/v1/agent?input=a"] {
        assert_eq!(send("POST", path, &[JSON], &fine), 400, "{path}");
    }
    for method in ["GET", "PUT", "PATCH", "DELETE", "OPTIONS", "post"] {
        assert_eq!(send(method, "/v1/agent", &[JSON], &attack), 403, "{method}");
    }
    assert_eq!(send("GET", "/v1/agent?input=a", &[], ""), 400);
    let doubled =
        ["input", r"\u0069nput", "INPUT"].map(|k| format!(r#"{{"input":"a","{k}":"b"}}"#));
    let odd = ["", "{}", "[]", r#"{"input":["a"]}"#, r#"{"input":"a"}{"input":"b"}"#];
    for body in doubled.iter().map(String::as_str).chain(odd) {
        assert_eq!(send("POST", "/v1/agent", &[JSON], body), 400, "{body}");
    }
    for headers in [
        &[JSON, ("content-encoding", "gzip")][..],
        &[("content-type", "application/x-www-form-urlencoded")],
        &[("content-type", "application/json; charset=utf-7")],
        &[JSON, ("content-type", "text/plain")],
        &[JSON, ("connection", "content-type")],
    ] {
        assert_eq!(send("POST", "/v1/agent", headers, &fine), 415, "{headers:?}");
    }
    assert_eq!(send("POST", "/v1/agent", &[JSON], &input(&"a ".repeat(1 << 20))), 413);
    assert!(service.requests().is_empty());
    assert_eq!(
        [send("POST", "/v1/agent/", &[JSON], &fine), send("GET", "/v1/agent", &[], "")],
        [200; 2]
    );
}

#[test]
fn paths_and_the_field_can_be_chosen() {
    let home = Home::new();
    let (_door, url) = serve(&home, &["--path=/chat/*", "--field=message.text"]);
    let body = json!({"message": {"text": ATTACK}});
    post(&format!("{url}/chat/7/send"), &[JSON], &body).has_status(403);
    ask(&url, SUM).has_status(404);
    let (_door, url) = serve(&home, &["--field=."]);
    post(&format!("{url}/v1/agent"), &[JSON], json!({"messages": [body]})).has_status(403);
    home.run(&["gate", "serve", "--path=chat"]).refuses(2, "--path");
}

#[test]
fn a_page_on_another_origin_is_turned_away() {
    let home = Home::new();
    let (_door, url) = serve(&home, &["--allow-origin=https://app.example/"]);
    let from = |origin| post(&format!("{url}/v1/agent"), &[JSON, ("origin", origin)], input(SUM));
    for origin in ["https://other.example", "null", "http://127.0.0.1:1"] {
        assert_eq!(from(origin).has_status(403).json()["error"], "origin_refused");
    }
    from(&url).has_status(200);
    let allowed = from("https://app.example").has_status(200);
    assert_eq!(allowed.headers["access-control-allow-origin"], "https://app.example");
}

#[test]
fn with_no_decision_nothing_reaches_the_service() {
    let (home, service) = (Home::with_budget("1"), Provider::answering(200, "reached"));
    let (_door, url) = serve(&home, &["--upstream", &service.url()]);
    home.run(&["stop"]).exits(0);
    ask(&url, PRIVATE).has_status(403);
    home.run(&["resume"]).exits(0);
    home.shut_down();
    // No daemon can start while the lock is not a file.
    home.remove("paveo.lock");
    std::fs::create_dir(home.path("paveo.lock")).unwrap();
    assert_eq!(ask(&url, PRIVATE).has_status(503).headers["x-paved-gate-decision"], "blocked");
    assert!(service.requests().is_empty());
    std::fs::remove_dir(home.path("paveo.lock")).unwrap();
    assert_eq!(ask(&url, PRIVATE).has_status(200).text(), "reached");
}
