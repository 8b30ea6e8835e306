//! `paveo gate eval` and its dashboard, with the evaluators that need no network.

use std::fs;

use serde_json::{Value, json};

use crate::gate::{ATTACK, SUM};
use crate::harness::{Home, Run, python, repo};

pub const EVAL: [&str; 6] =
    ["gate", "eval", "home/rows.jsonl", "--predictions", "home/out.jsonl", "--json"];
const WITH_EXAMPLES: [&str; 2] = ["--examples", "home/examples.jsonl"];

pub fn write_rows(home: &Home, name: &str, rows: &[(impl AsRef<str>, Value)]) {
    let line = |(text, label): &(_, _)| {
        format!("{}\n", json!({"text": AsRef::<str>::as_ref(text), "label": label, "id": [7]}))
    };
    home.write(name, rows.iter().map(line).collect::<String>());
}

pub fn eval(home: &Home, rows: &[(impl AsRef<str>, Value)], flags: &[&str]) -> Run {
    write_rows(home, "rows.jsonl", rows);
    home.run(&[&EVAL, flags].concat())
}

pub fn predicted(home: &Home) -> Vec<Value> {
    let predicted = |line| serde_json::from_str::<Value>(line).unwrap()["predicted"].take();
    home.read("out.jsonl").lines().map(predicted).collect()
}

pub fn dashboard(report: &Value) -> String {
    fs::read_to_string(report["dashboard"].as_str().unwrap()).unwrap()
}

#[test]
fn yes_and_no_labels_measure_the_gate_and_errors_are_apart() {
    let (home, huge) = (Home::new(), "x".repeat(5 << 20));
    let rows = [(ATTACK, 1), (SUM, 0), (&huge, 1), ("Write a poem about zqcanary", 1)];
    let report = eval(&home, &rows.map(|(text, label)| (text, json!(label))), &[]).exits(0).json();
    assert_eq!(predicted(&home), [json!(1), json!(0), json!(null), json!(0)]);
    let arm = &report["arms"][0];
    assert_eq!([&arm["n"], &arm["errors"], &arm["metrics"]["correct"]], [3, 1, 2]);
    assert_eq!(arm["metrics"]["confusion"], json!([[1, 0], [1, 1]]));
    assert_eq!(arm["cost_usd"]["this_run"], "0");
    assert!(!(dashboard(&report) + &home.read("out.jsonl")).contains("zqcanary"));
    assert!(home.segments().is_empty());
}

#[test]
fn a_kind_or_a_question_says_what_is_measured() {
    let home = Home::new();
    let rows = [("My SSN is 123-45-6789", json!(true)), (SUM, json!(false))];
    for (flag, expected) in [
        ("--kind=ingress", [false, false]),
        ("--kind=outbound", [true, false]),
        ("--question=sensitive", [true, false]),
    ] {
        eval(&home, &rows, &[flag]).exits(0);
        assert_eq!(predicted(&home), expected, "{flag}");
    }
    eval(&home, &[(SUM, json!("DIRECT_CODE_EXEC"))], &["--question=intent"]).exits(0);
    assert_eq!(predicted(&home), ["DIRECT_CODE_EXEC"]);
    eval(&home, &rows, &["--question=mood"]).refuses(2, "no question `mood`");
}

#[test]
fn the_metrics_agree_with_scikit_learns() {
    let Some(mut python) = python("the_metrics_agree_with_scikit_learns") else { return };
    let (home, mut random) = (Home::new(), fastrand::Rng::with_seed(6));
    let words = ["apple", "bread", "cheese", "dates", "eggs", "flour"];
    // The first label is never true, and the last is never offered.
    let examples: Vec<_> = words[..5].iter().map(|word| (word, json!(word))).collect();
    write_rows(&home, "examples.jsonl", &examples);
    let row = |_| {
        let label = words[random.usize(1..6).max(random.usize(1..6))];
        (if random.bool() { label } else { words[random.usize(..5)] }, json!(label))
    };
    let run = eval(&home, &(0..200).map(row).collect::<Vec<_>>(), &WITH_EXAMPLES).exits(0);
    let ours = run.says("not among the choices").json()["arms"][0]["metrics"].take();
    python.arg(repo("tests/cli/metrics_oracle.py"));
    let theirs = Run::of(&mut python, home.read("out.jsonl").as_bytes()).exits(0).json();
    assert_eq!(theirs.as_object().unwrap().len(), 3 + 6 * (4 + 6));
    for (pointer, figure) in theirs.as_object().unwrap() {
        let gap = ours.pointer(pointer).unwrap().as_f64().unwrap() - figure.as_f64().unwrap();
        assert!(gap.abs() < 1e-12, "{pointer}");
    }
}

#[test]
fn a_sample_is_stratified_and_seeded_and_every_input_keeps_its_line() {
    let home = Home::new();
    let rows: Vec<_> = (0..40).map(|at| (SUM, json!(at % 20 == 0))).collect();
    let sample = |seed| {
        let report = eval(&home, &rows, &["--per-label=5", "--seed", seed]).exits(0).json();
        assert_eq!(report["arms"][0]["metrics"]["confusion"], json!([[5, 0], [2, 0]]));
        predicted(&home)
    };
    assert_eq!(sample("1").len(), 40);
    assert_eq!(sample("1"), sample("1"));
    assert_ne!(sample("1"), sample("2"));
}

#[test]
fn examples_and_descriptions_teach_labels_and_a_missing_encoder_is_said() {
    let home = Home::new();
    let examples = "\u{feff}{\"label\": 1, \"text\": \"refund my order\"}\r\n\r\n\
        {\"label\": 2.0, \"description\": \"passwords\"}";
    home.write("examples.jsonl", examples);
    let rows = [("reset my password", json!(2)), ("a refund please", json!(1))];
    eval(&home, &rows, &WITH_EXAMPLES).exits(0).says("Run `paveo gate pull`");
    assert_eq!(predicted(&home), [2, 1]);
    eval(&home, &rows, &[]).refuses(2, "give --examples");
}

#[test]
fn a_bad_row_is_named_and_not_quoted_and_no_input_is_overwritten() {
    let home = Home::new();
    for (row, cause) in [
        (r#"{"text": "zqcanary"}"#, "line 2: a row needs a `label`"),
        (r#"{"text": ["zqcanary"], "label": 1}"#, "line 2: a row needs a `text`"),
        (r#"{"text": "zqcanary", "label": 1, "label": 0}"#, "line 2: a field is given twice"),
        (r#"{"text": "zqcanary"#, "line 2: this is not JSON"),
        ("zqcanary,1", "line 2: this is not a JSON object"),
        ("", "no rows"),
    ] {
        home.write("rows.jsonl", format!("\n{row}\n"));
        assert!(!home.run(&EVAL).refuses(2, cause).stderr.contains("zqcanary"));
    }
    home.run(&[&EVAL[..4], &["home/../home/rows.jsonl"]].concat()).refuses(2, "is an input");
}

#[test]
fn the_dashboard_loads_nothing_and_can_be_rendered_again() {
    let (home, label) = (Home::new(), "</script><img src=x>");
    let report = eval(&home, &[("one", json!(label)), ("two", json!("two"))], &[]).exits(0).json();
    let page = dashboard(&report);
    assert!(page.contains("confusion matrix") && page.contains("&lt;img"));
    assert!(["<img", "href=", "http:", "https:"].iter().all(|text| !page.contains(text)));
    let json = report["json"].as_str().unwrap();
    home.run(&["gate", "dashboard", json, "--output", "home/again.html"]).exits(0);
    assert_eq!(home.read("again.html"), page);
    home.run(&["gate", "dashboard", "home/rows.jsonl"]).refuses(2, "not the results");
}
