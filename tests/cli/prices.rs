//! `paveo price MODEL` and `paveo price update`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{Home, repo};

/// A genai-prices catalogue that cuts `gpt-4o` to a dollar a million and adds a model.
fn catalogue() -> String {
    let model = |id, input, output| json!({"id": id, "match": {"equals": id}, "prices": {"input_mtok": input, "output_mtok": output}});
    json!([{"id": "openai", "models": [model("gpt-next", 3, 9), model("gpt-4o", 1, 1)]}])
        .to_string()
}

fn saved(home: &Home, content: impl AsRef<[u8]>) -> &'static str {
    fs::write(home.root.path().join("source.json"), content).unwrap();
    "source.json"
}

/// Answers one request on loopback with these bytes, and returns `host:port`.
fn serve(answer: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut lines = BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
        lines.find(String::is_empty);
        let _ = stream.write_all(answer.as_bytes());
        // Stays open until the client hangs up.
        lines.count()
    });
    address
}

fn http(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn rates(home: &Home, model: &str) -> Value {
    home.run(&["price", model, "--json"]).exits(0).json()
}

#[test]
fn a_models_rates_are_shown_with_no_daemon() {
    let home = Home::with_budget("1");
    home.run(&["price", "gpt-5.4"])
        .exits(0)
        .says("$2.50")
        .says("prompt over 272000")
        .says("adds 10%");
    let dated = rates(&home, "gpt-4o-2024-05-13");
    assert_eq!(dated["periods"][0]["cards"][0]["usd"]["input"], "5");
    assert_eq!((&dated["window"], &dated["declared"]), (&json!(128_000), &json!(false)));
    home.run(&["price", "flat"]).exits(0).says("as the policy declares").says("$10000.00");

    let misspelt =
        home.run(&["price", "claude-sonet-5", "--json"]).exits(4).says("`claude-sonnet-5`");
    assert_eq!(misspelt.json()["error"], "pricing_unknown");
    assert!(!home.path("paveo.sock").exists());
}

#[test]
fn an_update_shows_cuts_first_and_reaches_a_running_daemon() {
    let home = Home::with_budget("1");
    let request = |model| json!({"model": model, "max_tokens": 10, "messages": [{"role": "user", "content": "hi"}]});
    home.check(&[], &request("gpt-next")).exits(4);
    let source = saved(&home, format!("\u{feff}{}", catalogue()));

    let dry = home.run(&["price", "update", "--dry-run", source]).exits(0);
    assert!(dry.stdout.starts_with("Price cuts"), "{dry:#?}");
    dry.says("input $2.50 -> $1.00").says("gpt-next").says("Kept as they were").says("not written");
    assert!(!home.path("prices.jsonl").exists());

    let report = home.run(&["price", "--json", "update", source]).exits(0).json();
    assert_eq!(report["changes"][0]["models"], json!(["gpt-4o"]));
    home.check(&[], &request("gpt-next")).exits(0);
    assert_eq!(home.records().last().unwrap()["prices_version"], report["to"]);
    assert_eq!(rates(&home, "gpt-4o")["max_output"], 16_384);
    assert_eq!(rates(&home, "claude-sonnet-5")["prices_version"], report["to"]);
    home.run(&["price", "update", source]).exits(0).says("No price or limit differs");
}

#[test]
fn a_table_made_from_a_url_can_be_carried_to_another_home() {
    let (home, other) = (Home::new(), Home::new());
    let url =
        format!("http://me:secret@{}/prices?token=secret", serve(http("200 OK", &catalogue())));
    let file = other.root.path().join("table.jsonl");
    home.run(&["price", "update", &url, "--prune", "--output", file.to_str().unwrap()])
        .exits(0)
        .says("Removed");
    assert!(!home.path("prices.jsonl").exists());
    let table = fs::read_to_string(file).unwrap();
    assert!(table.contains("/prices (MIT") && !table.contains("secret"));

    other.write("prices.jsonl", "damaged");
    other.run(&["price", "gpt-4o"]).exits(5).says("paveo price update");
    other.run(&["price", "update", "table.jsonl"]).exits(0);
    assert_eq!(other.read("prices.jsonl"), table);
    other.run(&["price", "gpt-next"]).exits(0);
    other.run(&["price", "claude-sonnet-5"]).exits(4);
}

#[test]
fn a_bad_source_changes_nothing() {
    let home = Home::new();
    home.run(&["price", "update", saved(&home, catalogue())]).exits(0);
    let before = home.read("prices.jsonl");
    let refused = |source: &str, why| {
        home.run(&["price", "update", source]).exits(2).says(why);
    };
    let embedded = fs::read_to_string(repo("src/prices/table.jsonl")).unwrap();
    refused("missing.json", "cannot read missing.json");
    refused(saved(&home, &catalogue()[..40]), "cut short");
    refused(saved(&home, "<html>"), "not JSON");
    refused(saved(&home, "[1]"), "not a price catalogue");
    refused(saved(&home, "{}"), "prices no model");
    refused(saved(&home, b"\xff"), "UTF-8");
    refused(saved(&home, embedded.replacen("\"date\":\"20", "\"date\":\"19", 1)), "built-in one");
    refused(
        saved(&home, embedded.replace("\"input\":\"2.5\"", "\"input\":\"0\"")),
        "missing or zero",
    );
    let huge = fs::File::create(home.root.path().join("huge")).unwrap();
    huge.set_len(65 << 20).unwrap();
    refused("huge", "over 64 MiB");
    refused(&format!("http://{}", serve(http("404 Not Found", &catalogue()))), "404");

    let silent = format!("http://{}", serve(String::new()));
    home.run(&["price", "update", "--timeout", "1", &silent]).exits(2).says("timed out");
    assert_eq!(home.read("prices.jsonl"), before);
}
