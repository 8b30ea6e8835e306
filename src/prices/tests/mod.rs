mod ceiling;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::*;
use crate::money::Usd;
use crate::providers::{Attempt, Bound, CacheWrite, Class, Pass, Region, Shape, Tier, Usage};

/// Fixed rates, so that the sums below do not move when the embedded table does.
const FIXTURE: &str = r#"{"paveo_prices":1,"date":"2027-01-02","sources":[]}
[["sonnet","sonnet-20260101"],{"shape":"anthropic","window":200000,"max_output":64000,"regional_percent":10,"periods":[{"cards":[{"usd":{"input":"3","cache_read":"0.3","cache_write":"3.75","cache_write_long":"6","output":"15","web_search":"0.01"}},{"tier":"priority","usd":{"input":"6","cache_write":"7.5","output":"30"}}]}]}]
[["sonnet-20240101"],{"shape":"anthropic","periods":[{"cards":[{"usd":{"input":"9","output":"45"}}]}]}]
[["pro"],{"shape":"gemini","window":1000000,"periods":[{"cards":[{"tier":"flex","usd":{"input":"0.625","output":"5"}},{"usd":{"input":"1.25","output":"10"}},{"above":200000,"usd":{"input":"2.5","output":"15"}}]},{"from":"2027-02-01T00:00:00Z","cards":[{"usd":{"input":"5","output":"20"}}]}]}]
[["acme/peak"],{"shape":"openai","periods":[{"cards":[{"usd":{"input":"1","output":"1"}}]},{"hours":["23:00:00","02:00:00"],"cards":[{"usd":{"input":"2","output":"2"}}]}]}]
[["voice"],{"shape":"openai","periods":[{"cards":[{"usd":{"input":"2","cache_write":"2.5","audio_input":"32","output":"10","audio_output":"64"}}]}]}]
[["gpt-image-1"],{"shape":"openai","periods":[{"cards":[{"usd":{"input":"10","output":"40","image_output":"40"}}]}]}]
[["finder"],{"shape":"openai","window":100000,"always_searches":true,"periods":[{"cards":[{"usd":{"input":"1","output":"2","web_search":"0.025"}}]}]}]
[["embed"],{"shape":"embeddings","window":8192,"periods":[{"cards":[{"usd":{"input":"1"}}]}]}]
"#;

fn usd(text: &str) -> Usd {
    text.parse().unwrap()
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn now() -> Timestamp {
    time("2027-01-10T12:00Z")
}

fn declare(input: &str, output: &str) -> Declared {
    Declared {
        input: usd(input),
        output: usd(output),
        cached_input: None,
        max_input_tokens: None,
        max_output_tokens: None,
    }
}

fn prices(declared: &[(&str, Declared)]) -> Prices {
    let declared = declared.iter().map(|(id, price)| (id.to_string(), price.clone()));
    Prices::new(Arc::new(Table::parse(FIXTURE).unwrap()), &declared.collect())
}

fn attempt(model: &str, cap: u64) -> Attempt {
    Attempt { model: model.into(), output_cap: Some(cap), tier: Some(Tier::Standard) }
}

fn bound(model: &str, input_tokens: u64, cap: u64) -> Bound {
    Bound {
        attempts: vec![attempt(model, cap)],
        input_tokens,
        fills_window: None,
        windows: 1,
        candidates: 1,
        least_output_cap: 1,
        cache_write: CacheWrite::None,
        region: Some(Region::Global),
        audio_input: false,
        audio_output: false,
        image_output: false,
        unbounded: Vec::new(),
        can_fit: true,
    }
}

fn quote(
    prices: &Prices,
    mut bound: Bound,
    edit: impl FnOnce(&mut Bound),
) -> Result<Usd, Unpriced> {
    edit(&mut bound);
    Ok(prices.quote(&bound, now(), now())?.total())
}

fn pass(model: Option<&str>, counts: &[(Class, u64)]) -> Pass {
    Pass { model: model.map(String::from), counts: counts.iter().copied().collect() }
}

fn used(counts: &[(Class, u64)]) -> Usage {
    Usage { passes: vec![pass(None, counts)], ..Usage::default() }
}

fn charge(prices: &Prices, key: &str, usage: &Usage) -> (Usd, bool) {
    let charge = prices.charge(&key.parse().unwrap(), usage, now()).unwrap();
    (charge.cost, charge.unknown)
}

#[test]
fn a_quote_takes_the_dearest_rate_within_reach_and_no_dearer() {
    let prices = prices(&[]);
    let sonnet = |edit: fn(&mut Bound)| quote(&prices, bound("sonnet", 1000, 100), edit).unwrap();
    assert_eq!(sonnet(|_| {}), usd("0.0045"));
    assert_eq!(sonnet(|b| b.cache_write = CacheWrite::Short), usd("0.00525"));
    assert_eq!(sonnet(|b| b.cache_write = CacheWrite::Long), usd("0.0075"));
    assert_eq!(sonnet(|b| b.attempts[0].tier = None), usd("0.009"));
    assert_eq!(sonnet(|b| b.region = None), usd("0.00495"));
    assert_eq!(sonnet(|b| b.candidates = 3), usd("0.0075"));
    assert_eq!(sonnet(|b| b.attempts.push(attempt("pro", 10))), usd("0.00585"));
    assert_eq!(sonnet(|b| b.attempts[0].output_cap = None), usd("0.963"));
    assert_eq!(sonnet(|b| b.input_tokens = 900_000), usd("0.6015"));
    assert_eq!(sonnet(|b| b.fills_window = Some("input".into())), usd("0.6015"));

    let pro = |tokens| quote(&prices, bound("pro", tokens, 0), |_| {}).unwrap();
    assert_eq!((pro(200_000), pro(200_001)), (usd("0.25"), usd("0.5000025")));
    let uncapped = |b: &mut Bound| b.attempts[0].output_cap = None;
    assert_eq!(quote(&prices, bound("pro", 0, 0), uncapped), Ok(usd("10")));
    assert_eq!(quote(&prices, bound("embed", 20_000, 9), |b| b.windows = 3), Ok(usd("0.02")));
    assert_eq!(quote(&prices, bound("finder", 5, 0), |_| {}), Ok(usd("0.025005")));
}

#[test]
fn a_change_within_the_life_of_a_hold_is_reserved_at_its_dearer_side() {
    let prices = prices(&[]);
    let total = |model, from, until| {
        let quote = prices.quote(&bound(model, 100_000, 0), time(from), time(until));
        quote.unwrap().total()
    };
    assert_eq!(total("pro", "2027-01-31T22:00Z", "2027-01-31T23:59Z"), usd("0.125"));
    assert_eq!(total("pro", "2027-01-31T23:00Z", "2027-02-01T00:00Z"), usd("0.5"));
    assert_eq!(total("acme/peak", "2027-01-10T02:00Z", "2027-01-10T22:59Z"), usd("0.1"));
    assert_eq!(total("acme/peak", "2027-01-10T22:00Z", "2027-01-10T23:00Z"), usd("0.2"));
    assert_eq!(total("acme/peak", "2027-01-10T01:59Z", "2027-01-10T03:00Z"), usd("0.2"));
}

#[test]
fn what_has_no_price_is_refused_without_repeating_the_name() {
    let prices = prices(&[]);
    let refusal = |model, edit: fn(&mut Bound)| {
        quote(&prices, bound(model, 1, 1), edit).unwrap_err().to_string()
    };
    let misspelt = refusal("sonnett", |_| {});
    assert!(misspelt.contains("did you mean `sonnet`") && !misspelt.contains("sonnett"));
    assert!(refusal("peak", |_| {}).contains("`acme/peak`"));
    assert!(refusal("pro", |b| b.attempts.push(attempt("x", 1))).contains("fallbacks[0]"));
    assert!(refusal("pro", |b| b.attempts[0].tier = Some(Tier::Ultrafast)).contains("ultrafast"));
    assert!(refusal("pro", |b| b.audio_output = true).contains("audio output"));
    assert!(refusal("voice", |b| b.attempts[0].output_cap = None).contains("max_output_tokens"));
    assert!(refusal("voice", |b| b.fills_window = Some("x".into())).contains("max_input_tokens"));
}

#[test]
fn only_exact_names_and_dated_snapshots_match() {
    let prices = prices(&[]);
    let id = |name| prices.model(name).map(Model::id);
    for snapshot in ["sonnet-20270101", "sonnet-2027-01-01", "sonnet@20270101"] {
        assert_eq!(id(snapshot), Some("sonnet"));
    }
    assert_eq!(id("sonnet-20240101"), Some("sonnet-20240101"));
    for other in ["sonnet-2", "sonnet-pro", "Sonnet", "sonnet-12345678", "", "ééééééé"] {
        assert_eq!(id(other), None);
    }
}

#[test]
fn charges_follow_the_response_then_the_request() {
    let prices = prices(&[]);
    let turn = used(&[(Class::Input, 3), (Class::CacheWrite, 12_304), (Class::Output, 550)]);
    let cost = |key, usage: &Usage| charge(&prices, key, usage).0;
    assert_eq!(cost("sonnet|tier=unset|region=unset", &turn), usd("0.054399"));
    assert_eq!(cost("sonnet|tier=priority|region=regional", &turn), usd("0.1196778"));
    let told = Usage { tier: Some(Tier::Standard), region: Some(Region::Global), ..turn };
    assert_eq!(cost("sonnet|tier=priority|region=regional", &told), usd("0.054399"));

    let thought = used(&[(Class::Input, 264), (Class::Output, 1093)]);
    assert_eq!(cost("pro|tier=unset", &thought), usd("0.01126"));
    assert_eq!(cost("pro|tier=flex", &thought), usd("0.00563"));
    let long = used(&[(Class::Input, 1), (Class::CacheRead, 200_000)]);
    assert_eq!(cost("pro|tier=unset", &long), usd("0.5000025"));
    assert_eq!(cost("sonnet|region=regional", &used(&[(Class::WebSearch, 3)])), usd("0.03"));
    assert_eq!(cost("finder|tier=unset", &used(&[(Class::Input, 1000)])), usd("0.026"));

    let unsplit = used(&[(Class::Input, 1000), (Class::Output, 1000)]);
    assert_eq!(cost("voice|audio=in|audio=out", &unsplit), usd("0.096"));
    let split = used(&[(Class::Input, 1000), (Class::AudioInput, 1000)]);
    assert_eq!(cost("voice|audio=in", &split), usd("0.034"));
    let written = used(&[(Class::CacheWrite, 1000)]);
    assert_eq!(cost("voice|cache=long", &written), usd("0.005"));
    assert_eq!(cost("sonnet|cache=long", &written), usd("0.00375"));
    let drawn = used(&[(Class::Input, 100), (Class::ImageOutput, 1000)]);
    assert_eq!(charge(&prices, "voice|tier=priority", &drawn), (usd("0.041"), false));
    assert!(prices.charge(&"gone|tier=unset".parse().unwrap(), &split, now()).is_none());
}

#[test]
fn what_the_table_does_not_know_is_charged_at_the_dearest_rate_and_flagged() {
    let prices = prices(&[]);
    let key = "sonnet|tier=unset";
    assert_eq!(charge(&prices, key, &used(&[(Class::Unknown, 1000)])), (usd("0.015"), true));
    let on = |model| Usage {
        passes: vec![pass(Some(model), &[(Class::Input, 1000)])],
        ..Usage::default()
    };
    assert_eq!(charge(&prices, key, &on("pro")), (usd("0.00125"), false));
    assert_eq!(charge(&prices, key, &on("stranger")), (usd("0.015"), true));
    let faster = Usage { tier: Some(Tier::Ultrafast), ..on("sonnet") };
    assert_eq!(charge(&prices, key, &faster), (usd("0.006"), true));
}

#[test]
fn a_declared_price_keeps_the_tables_limits_and_proportions() {
    let doubled = declare("6", "30");
    let prices = prices(&[
        ("sonnet", doubled.clone()),
        ("free", declare("0", "0")),
        ("mine", declare("3", "15")),
    ]);
    let worst = |b: &mut Bound| {
        b.attempts[0] = Attempt { model: "sonnet".into(), output_cap: None, tier: None };
        (b.region, b.cache_write) = (None, CacheWrite::Long);
    };
    let listed = quote(&self::prices(&[]), bound("", 1000, 0), worst).unwrap();
    assert_eq!(quote(&prices, bound("", 1000, 0), worst), Ok(listed.times(2)));
    assert_eq!(prices.model("sonnet").unwrap().native_shape(), Shape::Anthropic);
    assert!(prices.model("sonnet-20260101").unwrap().is_declared());
    assert!(!prices.model("sonnet-20240101").unwrap().is_declared());

    let boundless =
        |b: &mut Bound| (b.attempts[0].output_cap, b.fills_window) = (None, Some("x".into()));
    assert_eq!(quote(&prices, bound("free", 1, 1), boundless), Ok(Usd::ZERO));
    let turn = used(&[(Class::Input, 3), (Class::CacheWrite, 12_304), (Class::Output, 550)]);
    assert_eq!(charge(&prices, "mine|tier=unset", &turn), (usd("0.054399"), false));

    let warning = |name, price: &Declared| undercuts(prices.table(), name, price, now());
    assert_eq!(warning("sonnet", &doubled), None);
    assert_eq!(warning("mine", &declare("0", "0")), None);
    assert!(
        warning("sonnet", &declare("3", "14")).unwrap().contains("(output $14.00 against $15.00)")
    );
}

#[test]
fn a_home_table_is_used_unless_it_is_older_and_refused_if_damaged() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("prices.jsonl");
    let embedded = Table::embedded();
    assert_eq!(Table::load(&path).unwrap().version(), embedded.version());
    let load = |text: &str| {
        std::fs::write(&path, text).unwrap();
        Table::load(&path).map(|table| table.version().to_owned()).map_err(|bad| bad.to_string())
    };
    let newer = FIXTURE.replace("2027-01-02", "2099-01-01");
    let version = load(&newer).unwrap();
    assert!(version.starts_with("2099-01-01+"));
    assert_eq!(load(&format!("\u{feff}{}", newer.replace('\n', "\r\n"))), Ok(version.clone()));
    assert_ne!(load(&newer.replace("3.75", "3.76")), Ok(version));
    assert_eq!(load(&newer.replace("2099", "2020")).unwrap(), embedded.version());
    assert!(
        load(&newer.replace("\"1.25\"", "\"0\""))
            .unwrap_err()
            .contains("line 4: a rate is missing or zero")
    );
    assert!(load(&newer[..200]).unwrap_err().contains("line 2"));
    assert!(load(&newer.replace("\"voice\"", "\"pro\"")).unwrap_err().contains("twice"));
    assert!(load(r#"{"paveo_prices":2}"#).unwrap_err().contains("format 2"));
}

#[test]
fn a_table_is_stale_after_thirty_days() {
    let table = Table::parse(FIXTURE).unwrap();
    assert_eq!(table.staleness(time("2027-02-01T23:00Z")), None);
    assert!(table.staleness(time("2027-02-02T00:00Z")).unwrap().contains("31 days"));
}

#[test]
fn the_embedded_table_has_each_providers_models_with_their_limits() {
    let table = Table::embedded();
    let models = "claude-opus-5-6 claude-sonnet-5 claude-haiku-4-5-20251001 gpt-4o-2024-05-13 gpt-5.4 \
        gpt-6.3-astra text-embedding-3-small gemini-2.5-flash gemini-3-flash-preview gemini-3.8-flash \
        deepseek/deepseek-v4-pro xai/grok-4.6 mistral/mistral-large-latest groq/openai/gpt-oss-120b \
        cerebras/gpt-oss-120b moonshot/kimi-k3 together/zai-org/GLM-5.3 \
        fireworks/accounts/fireworks/models/kimi-k3";
    for id in models.split(' ') {
        assert!(table.listed(id).is_some_and(|model| model.sheet.window.is_some()), "{id}");
    }
}

#[test]
fn a_slip_finds_its_model_among_the_whole_table() {
    let prices = Prices::new(Arc::new(Table::embedded()), &BTreeMap::new());
    let slips = [
        ("claude-sonet-5", "claude-sonnet-5"),
        ("gtp-4o-mini", "gpt-4o-mini"),
        ("Gemini-2.5-Flash", "gemini-2.5-flash"),
        ("openai/gpt-5.4", "gpt-5.4"),
        ("deepseek-chat", "deepseek/deepseek-chat"),
    ];
    for (slip, meant) in slips {
        assert_eq!(prices.nearest(slip), Some(meant));
    }
    assert_eq!(prices.nearest("my secret project"), None);
}
