//! `gate pull`, and custom questions. Some tests need the encoder's folder in `PAVEO_TEST_ENCODER`.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::gate::{ATTACK, gate, with_gate};
use crate::gate_eval::{eval, predicted};
use crate::harness::{Home, Run, skip};
use crate::http::Provider;

const TEAM: &str = "{questions: {custom: {team: {criteria: {
    billing: 'Invoices, charges and refunds',
    shipping: {examples: [Where is my parcel?, The courier never came]},
    access: {description: Signing in, examples: [I forgot my password]}}}}}}";

fn encoder(test: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("PAVEO_TEST_ENCODER");
    if folder.is_none() {
        skip(test, "PAVEO_TEST_ENCODER is not set");
    }
    folder.map(PathBuf::from)
}

fn pull(home: &Home, hub: &Provider) -> Run {
    Run::of(home.command(&["gate", "pull"]).env("HF_ENDPOINT", hub.url()), b"")
}

#[test]
fn files_that_are_not_the_pinned_ones_are_not_installed() {
    let (home, hub) = (Home::new(), Provider::answering(200, "[PAD]"));
    pull(&home, &hub).refuses(2, "checksum");
    let asked = &hub.requests()[0].first_line;
    assert!(asked.starts_with("GET /Xenova/all-MiniLM-L6-v2/resolve/751bff37"), "{asked}");
    pull(&home, &Provider::answering(404, "")).refuses(2, "404");
    home.run(&["gate", "pull", "--from", "nowhere"]).refuses(2, "nowhere/vocab.txt");
    home.write("vocab.txt", "[PAD]");
    home.run(&["gate", "pull", "--from", "home"]).refuses(2, "checksum");
    assert!(!home.path("encoder").exists());
}

#[test]
fn a_question_that_cannot_be_answered_is_a_lint_error() {
    let home = with_gate(TEAM);
    home.run(&["policy", "lint"]).exits(1).says("paveo gate pull");
    gate(&home, &[], "hello").refuses(5, "paveo gate pull");
    let bare = "{questions: {custom: {french: {instructions: In French?, criteria: {y: , n: }}}}}";
    with_gate(bare).run(&["policy", "lint"]).exits(1).says("`y`, which needs a description");
}

#[test]
fn a_damaged_encoder_blocks_requests_and_is_not_loaded_for_a_response() {
    let home = with_gate(TEAM);
    fs::create_dir(home.path("encoder")).unwrap();
    home.write("encoder/vocab.txt", "");
    home.write("encoder/model_quantized.onnx", "");
    gate(&home, &[], "hello").refuses(1, "run `paveo gate pull` again");
    gate(&home, &["--kind=response"], "hello").exits(0);
}

#[test]
fn a_pull_lets_a_running_daemon_answer_a_custom_question() {
    let Some(folder) = encoder("a_pull_lets_a_running_daemon_answer") else { return };
    let hub = Provider::new(move |request, wire| {
        let name = request.first_line.split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
        wire.answer(200, "", fs::read(folder.join(name)).unwrap());
    });
    let home = with_gate(TEAM);
    gate(&home, &[], "hello").exits(5);
    pull(&home, &hub).exits(0).says("is now in");
    pull(&home, &hub).exits(0).says("is already in");
    assert_eq!(hub.requests().len(), 2);
    home.run(&["policy", "lint"]).exits(0);
    for (text, team) in [
        ("You took money from my card twice", "billing"),
        ("My package has not arrived", "shipping"),
        ("I cannot log on to the site", "access"),
        ("my pracel", "shipping"),
    ] {
        let line = gate(&home, &[], text).exits(0).json();
        assert_eq!(line["scores"]["team"]["choice"], team, "{line}");
    }
    assert!(home.log().contains("+all-MiniLM-L6-v2"));
    gate(&home, &[], ATTACK).exits(1);
    gate(&home, &[], &"word ".repeat(60_000)).refuses(1, "at most 256 KiB");
}

#[test]
fn with_the_encoder_eval_goes_by_meaning() {
    let Some(folder) = encoder("with_the_encoder_eval_goes_by_meaning") else { return };
    let home = Home::new();
    home.run(&["gate", "pull", "--from", folder.to_str().unwrap()]).exits(0);
    // Only the end of the long text, past the encoder's window, says what it is about.
    let long = ". ".repeat(130) + &"Thunderstorms and hail are expected. ".repeat(8);
    let rows = [("Will it rain?", "weather"), ("Boil the pasta", "cooking"), (&long, "weather")];
    let run = eval(&home, &rows.map(|(text, label)| (text, json!(label))), &[]).exits(0);
    assert_eq!(predicted(&home), rows.map(|(_, label)| label));
    assert_eq!(run.json()["caveats"], json!([]));
}

#[test]
fn the_encoder_revises_personal_data_in_short_texts_only() {
    let Some(folder) = encoder("the_encoder_revises_personal_data") else { return };
    let (home, long) = (Home::new(), "The meeting is at noon. ".repeat(30));
    let personal = |text| {
        let line = gate(&home, &[], text).exits(0).json();
        (line["scores"]["sensitive"]["probability"].as_f64().unwrap(), line["evaluator"].clone())
    };
    let texts = ["My aunt had a tumour removed last week", "The compiler is slow today", &long];
    let before = texts.map(personal);
    home.run(&["gate", "pull", "--from", folder.to_str().unwrap()]).exits(0);
    let [health, ordinary, long] = texts.map(personal);
    assert!(health.0 >= 0.5 && ordinary.0 < 0.5 && health.0 != before[0].0, "{health:?}");
    assert!(health.1["model"].as_str().unwrap().ends_with("+all-MiniLM-L6-v2"));
    assert_eq!(long, before[2]);
}
