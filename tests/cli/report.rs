//! `paveo report`.

use std::collections::BTreeMap;

use paveo::money::Usd;
use serde_json::{Value, json};

use crate::harness::{Home, checking, costing, policy, settling, usd};
use crate::rig::Rig;

pub const HOSTILE: &str = "=1+1<script>\u{1b}[2J\"\\;\n</script>";

pub fn report(home: &Home, flags: &[&str]) -> Value {
    home.run(&[&["report", "--json"], flags].concat()).exits(0).json()
}

/// Days of calls that are settled, released, expired and corrected, at prices of many digits.
pub fn history(seed: u64, steps: usize, mut at_times: impl FnMut(&mut Rig)) -> Rig {
    let budgets = "{id: all, period: total, limit_usd: 900}, {id: today, period: day, limit_usd: 4}, \
        {id: each, period: total, per: principal, limit_usd: 900}";
    let settings = "timezone: Asia/Kolkata\naudit: {segment_bytes: 16384, sync: false}\n";
    let text = policy(budgets).replace("10000}", "'9999.000000000007'}") + settings;
    let (mut rig, mut rng, mut holds) =
        (Rig::new(&text), fastrand::Rng::with_seed(seed), Vec::new());
    for step in 1..=steps {
        let recent = holds.len().checked_sub(rng.usize(1..12)).map(|at| &holds[at]);
        let message = match (rng.u8(..12), recent) {
            (0..4, Some(hold)) => settling(hold, rng.u64(..10)),
            (4, Some(hold)) => json!({"op": "release", "reservation_id": hold["reservation_id"]}),
            (5, Some(hold)) => {
                let cut = "data: {\"object\":\"chat.completion.chunk\",\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";
                json!({"op": "settle", "reservation_id": hold["reservation_id"], "response": cut})
            }
            (6, _) => {
                rig.pass(rng.u32(..40_000));
                json!({"op": "status"})
            }
            _ => {
                let (principal, ttl) =
                    (rng.choice([Some("ann"), Some("bo"), None]), rng.u32(1..50_000));
                checking(rng.u64(10..120), json!({"principal": principal, "ttl": ttl}))
            }
        };
        let reply = rig.ask(&message);
        holds.extend((reply["decision"] == "allow").then_some(reply));
        if step % 100 == 0 {
            at_times(&mut rig);
        }
    }
    rig
}

#[test]
fn totals_equal_the_ledgers_to_the_last_digit() {
    for seed in 0..4 {
        let rig = history(seed, 300, |rig| {
            let status = rig.status();
            let budgets = status["budgets"].as_array().unwrap();
            let money = |of: &Value| [usd(&of["spent_usd"]), usd(&of["held_usd"])];
            let by_principal = report(&rig.home, &["--by", "principal"]);
            assert_eq!(by_principal["total_usd"], budgets[0]["spent_usd"], "seed {seed}");
            assert_eq!(money(&by_principal["totals"]), money(&budgets[0]), "seed {seed}");
            let rows = by_principal["rows"].as_array().unwrap().iter();
            let rows: BTreeMap<_, _> = rows.map(|row| (row["key"].as_str(), money(row))).collect();
            let each = budgets[2..].iter().map(|of| (of["principal"].as_str(), money(of)));
            assert_eq!(rows, each.collect(), "seed {seed}");

            let today = rig.now.wall.in_tz("Asia/Kolkata").unwrap().date().to_string();
            let since = report(&rig.home, &["--since", &today]);
            assert_eq!(money(&since["totals"]), money(&budgets[1]), "seed {seed}");
        });
        let (log, days) = (rig.home.log(), report(&rig.home, &["--by", "day"]));
        for kind in
            ["\"expire\"", "\"release\"", "replaces_usd", "usage_missing", "budget_exceeded"]
        {
            assert!(log.contains(kind), "seed {seed} never made {kind}");
        }
        let last_charges =
            rig.home.records().into_iter().filter(|r| !r["actual_cost_usd"].is_null());
        let last_charges: BTreeMap<_, _> =
            last_charges.map(|record| (record["reservation_id"].to_string(), record)).collect();
        let guesses = last_charges.values().filter(|record| record["reason"] != "recorded");
        let guessed: Usd = guesses.map(|record| usd(&record["actual_cost_usd"])).sum();
        assert_eq!(usd(&days["totals"]["estimated_usd"]), guessed);
        for row in days["rows"].as_array().unwrap().iter().take(3) {
            let day = row["key"].as_str().unwrap();
            let alone = report(&rig.home, &["--by=day", "--since", day, "--until", day]);
            assert_eq!(alone["rows"], json!([row]), "seed {seed}");
        }
    }
}

#[test]
fn it_counts_tokens_refusals_and_what_shadow_mode_let_pass() {
    let home = Home::with_policy(
        "version: 1\nbudgets: [{id: all, period: total, limit_usd: 1}]\nagents:\n\
         - {id: default, models: {allow: ['*']}, tools: {allow: [{name: look}], deny: [drop]}}\n\
         - {id: trial, mode: shadow, models: {allow: ['*'], deny: [claude-sonnet-5]}}\n",
    );
    let request = |cap: u64| json!({"model": "claude-sonnet-5", "max_tokens": cap, "messages": [{"role": "user", "content": "hi"}]});
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 30, "output_tokens": 7});
    home.settle(&home.check(&["--agent", "trial"], &request(1000)).id(), &usage).exits(0);
    home.check(&[], &request(120_000)).exits(3);
    home.check(&[], &json!({"tool": "look"})).exits(0);
    (0..2).for_each(|_| drop(home.check(&[], &json!({"tool": "drop"})).exits(1)));
    crate::gate::gate(&home, &[], crate::gate::ATTACK).exits(1);

    let whole = report(&home, &[]);
    let fields = ["calls", "tool_calls", "texts", "refused", "would_refuse", "cache_read_tokens"];
    assert_eq!(fields.map(|field| whole["totals"][field].as_u64().unwrap()), [1, 1, 1, 4, 1, 30]);
    assert_eq!([&whole["rows"][0]["key"], &whole["total_usd"]], ["claude-sonnet-5", "0.000096"]);
    let commonest =
        json!({"rule": "drop", "reason": "tool_denied", "refused": 2, "would_refuse": 0});
    assert_eq!(whole["refusals"][0], commonest);
    home.run(&["report"]).exits(0).says("75%").says("model_denied").says("gate.");
    home.run(&["report", "--until", "2020-01-01"]).exits(0).says("no records");
}

#[test]
fn a_hostile_principal_stays_text() {
    let home =
        Home::with_policy(&policy("{id: each, period: total, per: principal, limit_usd: 9}"));
    home.spend(&["--principal", HOSTILE], 25);
    let run = |args: &[&str]| {
        let printed = home.run(args).exits(0).stdout;
        assert!(printed.contains("=1+1<script>") && !printed.contains('\u{1b}'), "{printed}");
        printed
    };
    run(&["log"]);
    run(&["status"]);
    run(&["report", "--by=principal", "--html=page.html"]);
    let metrics = run(&["status", "--prometheus"]);
    let label = r#"principal="=1+1<script>\\u{1b}[2J\"\\;\\u{a}</script>""#;
    assert!(metrics.contains(&format!("paveo_budget_spent_usd{{budget=\"each\",{label}}} 0.25\n")));

    let csv = run(&["report", "--by=principal", "--csv"]);
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).into_records().flatten().collect();
    let [row] = &rows[..] else { panic!("{csv}") };
    assert_eq!([&row[0], &row[1]], [r#"'=1+1<script>\u{1b}[2J"\;\n</script>"#, "0.25"]);

    let page = home.read("../page.html");
    let scripts = html5gum::Tokenizer::new(&page).flatten().filter(
        |token| matches!(token, html5gum::Token::StartTag(tag) if tag.name.as_slice() == b"script"),
    );
    assert_eq!(scripts.count(), 2, "the theme and the data");
    assert!(page.contains("=1+1&lt;script&gt;") && !page.contains('\u{1b}'));
    let data = page.split("application/json\">").nth(1).unwrap().split("</script>").next().unwrap();
    assert_eq!(serde_json::from_str::<Value>(data).unwrap()["rows"][0]["key"], HOSTILE);
}

#[test]
fn nothing_is_shown_of_a_log_that_does_not_verify() {
    let home = Home::with_budget("1");
    home.spend(&[], 60);
    home.check(&[], &costing(60)).exits(3);
    home.shut_down();
    let log = home.log();
    home.run(&["report", "--html", "home/audit.jsonl"]).refuses(2, "not a page");
    assert_eq!(home.log(), log);
    let cut: String = log.split_inclusive('\n').take(3).collect();
    for damaged in [log.replace("0.6", "0.1"), cut] {
        home.write("audit.jsonl", damaged);
        let run = home.run(&["report", "--html=page.html"]).refuses(1, "does not verify");
        assert!(run.stdout.is_empty() && !home.path("../page.html").exists());
    }
}
