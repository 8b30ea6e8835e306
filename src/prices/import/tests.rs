use serde_json::{Value, json};

use super::*;
use crate::prices::{ChangeKind, changes};
use crate::providers::Tier;

const SEED: &str = r#"{"paveo_prices":1,"date":"2027-01-01","sources":[]}
[["old"],{"shape":"embeddings","periods":[{"cards":[{"usd":{"input":"1"}}]}]}]"#;

fn now() -> Timestamp {
    "2027-01-10T12:00Z".parse().unwrap()
}

fn update(current: &Table, sources: &[&Value], prune: bool) -> Imported {
    let source = |json: &&Value| Source { name: "source".into(), text: json.to_string() };
    import(&sources.iter().map(source).collect::<Vec<_>>(), current, prune, now()).unwrap()
}

fn build(sources: &[&Value]) -> Table {
    update(&Table::parse(SEED).unwrap(), sources, true).table
}

fn genai(provider: &str, models: Value) -> Value {
    json!([{"id": provider, "models": models}])
}

fn model(id: &str, prices: Value) -> Value {
    json!({"id": id, "match": {"equals": id}, "context_window": 1_000_000, "prices": prices})
}

fn litellm(id: &str, fields: Value) -> Value {
    let mut entry = json!({"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 1_047_576, "max_output_tokens": 32_768});
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({id: entry})
}

fn rate(table: &Table, id: &str, tier: Tier, prompt: u64, class: Class) -> String {
    let period = table.listed(id).unwrap().sheet().at(now()).unwrap();
    period.card(tier, prompt).unwrap().rate(class).unwrap().to_string()
}

fn input(table: &Table, id: &str) -> String {
    rate(table, id, Tier::Standard, 0, Class::Input)
}

/// A price that doubled on the first of the month, and a LiteLLM that has not heard.
fn doubled() -> (Value, Value) {
    let prices = json!([
        {"prices": {"input_mtok": 1, "cache_write_mtok": 1.25, "output_mtok": 4}},
        {"constraint": {"start_date": "2027-01-01"}, "prices": {"input_mtok": 2, "cache_write_mtok": 2.5, "output_mtok": 8}},
    ]);
    let stale = json!({
        "input_cost_per_token": 1e-6, "output_cost_per_token": 4e-6,
        "input_cost_per_token_ultrafast": 6e-6, "output_cost_per_token_ultrafast": 2.4e-5,
        "cache_creation_input_token_cost_above_12hr": 2.4999999999999998e-6,
        "regional_processing_uplift_multiplier_eu": 1.1,
    });
    (genai("openai", json!([model("m", prices)])), litellm("m", stale))
}

#[test]
fn a_stale_catalogue_gives_limits_and_ratios_but_not_rates() {
    let (genai, litellm) = doubled();
    let table = build(&[&litellm, &json!({"units": {}, "providers": genai})]);
    assert_eq!(input(&table, "m"), "2");
    assert_eq!(rate(&table, "m", Tier::Standard, 0, Class::CacheWriteLong), "5");
    assert_eq!(rate(&table, "m", Tier::Ultrafast, 0, Class::Output), "48");
    assert_eq!(rate(&table, "m", Tier::Ultrafast, 0, Class::CacheWrite), "15");
    let sheet = table.listed("m").unwrap().sheet();
    assert_eq!((sheet.window, sheet.max_output), (Some(1_047_576), Some(32_768)));
    assert_eq!((sheet.regional_percent, sheet.periods.len()), (10, 2));
}

#[test]
fn in_a_plain_conflict_the_dearer_rate_wins() {
    let prices = json!({"input_mtok": 2, "output_mtok": 8, "web_searches_kcount": 10});
    let other = json!({
        "input_cost_per_token": 3e-6, "output_cost_per_token": 7e-6,
        "input_cost_per_token_above_200k_tokens": 6e-6,
        "search_context_cost_per_query": {"search_context_size_low": 0.025},
    });
    let table = build(&[&genai("openai", json!([model("m", prices)])), &litellm("m", other)]);
    let standard = |prompt, class| rate(&table, "m", Tier::Standard, prompt, class);
    assert_eq!([standard(200_000, Class::Input), standard(200_001, Class::Input)], ["3", "6"]);
    assert_eq!([standard(0, Class::Output), standard(0, Class::WebSearch)], ["8", "0.01"]);
}

#[test]
fn one_catalogue_alone_keeps_what_the_other_gave() {
    let (genai, stale) = doubled();
    let table = build(&[&genai, &stale]);
    for source in [&genai, &stale] {
        let again = update(&table, &[source], false).table;
        assert_eq!((again.version(), again.sources().len()), (table.version(), 2));
    }
    let cut = litellm("m", json!({"input_cost_per_token": 5e-7, "output_cost_per_token": 8e-6}));
    let after = update(&table, &[&cut], false).table;
    assert_eq!(rate(&after, "m", Tier::Ultrafast, 0, Class::Input), "3");
    let changed = changes(&table, &after, now());
    assert_eq!(
        (changed[0].kind, changed[0].details[0].as_str()),
        (ChangeKind::Cut, "input $2.00 -> $0.50")
    );
}

#[test]
fn a_model_that_turns_free_or_unreadable_keeps_its_price() {
    let priced = |id| model(id, json!({"input_mtok": 1, "output_mtok": 2}));
    let table = build(&[&genai("groq", json!(["a", "b", "c", "d", "e"].map(priced)))]);
    let worse = genai(
        "groq",
        json!([
            priced("a"),
            model("b", json!({"input_mtok": 0, "output_mtok": 0})),
            model("c", json!({"input_mtok": -1, "output_mtok": 2})),
            model("d", json!({"input_mtok": 0.1, "output_mtok": 2, "requests_kcount": 12})),
        ]),
    );
    let kept = update(&table, &[&worse], false);
    assert_eq!(kept.kept, ["groq/b", "groq/c", "groq/d", "groq/e"]);
    assert_eq!(changes(&table, &kept.table, now()), []);
    let pruned = changes(&table, &update(&table, &[&worse], true).table, now());
    assert_eq!((pruned[0].kind, &pruned[0].models), (ChangeKind::Removed, &kept.kept));
}

#[test]
fn only_names_that_a_rule_spells_out_are_listed() {
    let rule = json!({"or": [{"starts_with": "m"}, {"starts_with": "n"}, {"equals": "m-latest"}, {"regex": "^o"}, {"equals": "bad\u{1b}"}]});
    let listed = json!({"id": "m", "match": rule, "context_window": 1_000_000, "prices": {"input_mtok": 1, "output_mtok": 2}});
    let table = build(&[&genai("x-ai", json!([listed]))]);
    assert_eq!(table.ids().collect::<Vec<_>>(), ["xai/m", "xai/m-latest"]);
    assert_eq!(table.listed("xai/m").unwrap().sheet().window, Some(1 << 20));
}

#[test]
fn announced_changes_and_peak_hours_are_kept_and_shown() {
    let at = |input| json!({"input_mtok": input, "output_mtok": 9});
    let flat = build(&[&genai("deepseek", json!([model("m", at(1))]))]);
    let details = |constraint: Value| {
        let prices = json!([{"prices": at(1)}, {"constraint": constraint, "prices": at(2)}]);
        let table = build(&[&genai("deepseek", json!([model("m", prices)]))]);
        changes(&flat, &table, now()).remove(0).details
    };
    assert_eq!(
        details(json!({"start_date": "2027-03-01"})),
        ["input $1.00 -> $2.00 from 2027-03-01"]
    );
    let peak = json!({"start_time": "09:00:00+08:00", "end_time": "04:00:00Z"});
    assert_eq!(details(peak), ["input $1.00 -> $2.00 at 01:00:00 UTC"]);
}
