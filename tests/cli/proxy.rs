//! What passes through the proxy, what does not, and how it says so.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Home, costing, eventually, policy, repo, used};
use crate::http::{Call, Door, Provider, post};

#[test]
fn captured_requests_arrive_unchanged_and_only_billable_ones_are_held() {
    let home = Home::with_policy(
        &policy("{id: all, period: total, limit_usd: 100000}")
            .replace("{id: default,", "{id: default, allowances: {web_search: 1},"),
    );
    let provider = Provider::answering(200, "{}");
    let door = Door::proxy(&home, &provider.url(), &[]);
    for entry in fs::read_dir(repo("tests/traffic")).unwrap() {
        let name = entry.unwrap().path();
        let capture: Value = serde_json::from_slice(&fs::read(&name).unwrap()).unwrap();
        let (method, path) =
            (capture["method"].as_str().unwrap(), capture["path"].as_str().unwrap());
        let headers = capture["headers"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str().unwrap()));
        let headers: Vec<_> = headers
            .filter(|(name, _)| {
                !["host", "content-length", "transfer-encoding", "x-paveo-agent"].contains(name)
            })
            .collect();
        let body = serde_json::to_string_pretty(&capture["body"]).unwrap();
        let response = Call::start(method, &door.url(path), &headers, &body).finish().unwrap();
        if method == "GET" {
            response.has_status(426);
            continue;
        }
        let is_free = path.contains("count");
        assert_eq!(
            response.has_status(200).headers.contains_key("x-paveo-reservation"),
            !is_free,
            "{name:?}"
        );

        let seen = provider.requests().pop().unwrap();
        assert_eq!(seen.first_line, format!("POST {path} HTTP/1.1"));
        for (header, value) in headers.iter().filter(|(name, _)| *name != "connection") {
            assert_eq!(seen.headers[*header], *value, "{name:?}");
        }
        let asks_for_usage = path.ends_with("completions") && capture["body"]["stream"] == true;
        assert_eq!(seen.body != body.as_bytes(), asks_for_usage, "{name:?}");
    }
}

#[test]
fn a_refusal_is_in_each_clients_own_terms_and_never_reaches_the_provider() {
    let (home, provider) = (Home::with_budget("0"), Provider::answering(200, "{}"));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let anthropic = json!({"model": "claude-sonnet-5", "max_tokens": 9, "messages": []});
    let gemini = json!({"contents": [{"parts": [{"text": "hi"}]}]});
    for (path, request, field, kind) in [
        ("/v1/messages", anthropic, "type", "billing_error"),
        ("/chat/completions", costing(1), "code", "budget_exceeded"),
        (
            "/v1beta/models/gemini-3.8-flash:generateContent",
            gemini,
            "status",
            "FAILED_PRECONDITION",
        ),
    ] {
        let refusal = post(&door.url(path), &[], request).has_status(402);
        assert_eq!(refusal.headers["x-should-retry"], "false");
        assert_eq!(refusal.json()["error"][field], kind);
        for part in
            ["budget `all`", "$0.00 is spent", "$0.00 is held", "never resets", "paveo grant all"]
        {
            assert!(refusal.text().contains(part), "{}", refusal.text());
        }
    }
    let codex = post(
        &door.url("/responses"),
        &[("originator", "codex_exec")],
        json!({"model": "gpt-5.5", "input": "hi"}),
    );
    assert!(codex.has_status(400).text().starts_with("paveo: this call may cost"));
    assert!(provider.requests().is_empty());
}

#[test]
fn only_a_known_path_behind_the_token_is_forwarded() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, "{}"));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let get = |url: &str| Call::start("GET", url, &[], "").finish().unwrap();
    let models = door.url("/models");
    let token = models.split('/').nth(3).unwrap();
    get(&models.replace(token, "paveo-guess")).has_status(404);
    get(&models.replace(&format!("/{token}"), "")).has_status(404);
    get(&models.replace("openai", "example.com")).has_status(404);
    for unbounded in [
        "/images/generations",
        "/v1/messages/batches",
        "/threads/1/messages",
        "/v1beta/models/x:batchGenerateContent",
    ] {
        assert!(post(&door.url(unbounded), &[], "{}").has_status(402).text().contains(unbounded));
    }
    for disguised in
        ["/responses/../cancel", "/responses/%2e%2e/cancel", "/responses/..\\images/cancel"]
    {
        post(&door.url(disguised), &[], "{}").has_status(400);
    }
    let good = costing(1).to_string();
    let (two_lines, line_in_text) = (format!("{good}\n{good}"), good.replace("user", "us\ner"));
    let (as_agent, as_ttl) = (r#"{"model":"flat"},"agent":"other""#, format!(r#"{good},"ttl":1"#));
    for malformed in ["{", "", "[]", as_agent, &as_ttl, &two_lines, &line_in_text] {
        post(&door.url("/chat/completions"), &[], malformed).has_status(400);
    }
    assert!(provider.requests().is_empty());
    get(&models).has_status(200);
    assert_eq!(home.balance(), ["0", "0"]);
}

#[test]
fn a_redirect_reaches_nobody_and_a_key_reaches_no_file() {
    let (home, elsewhere) = (Home::with_budget("1"), Provider::answering(200, "{}"));
    let location = format!("location: {}\r\n", elsewhere.url());
    let provider = Provider::new(move |_, wire| wire.answer(307, &location, ""));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let response = post(
        &door.url("/chat/completions?key=CANARY"),
        &[("authorization", "Bearer CANARY")],
        costing(5),
    )
    .has_status(502);
    assert!(!response.headers.contains_key("location") && elsewhere.requests().is_empty());
    door.signal(Signal::TERM);
    let said =
        door.finish().exits(0).stderr + &response.text() + &home.log() + &home.read("daemon.log");
    assert!(!said.contains("CANARY"));
    assert_eq!(home.balance(), ["0", "0"]);
}

#[test]
fn the_path_outranks_headers_and_they_outrank_the_flags() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, used(1)));
    let door = Door::proxy(&home, &provider.url(), &["--principal", "flag"]);
    let caller = |prefix: &str, headers: &[(&str, &str)]| {
        let url = door.url("/chat/completions").replace("/openai", &format!("{prefix}/openai"));
        post(&url, headers, costing(1)).has_status(200);
        let allowed =
            home.records().into_iter().rfind(|record| record["decision"] == "allow").unwrap();
        json!([allowed["agent_id"], allowed["principal"], allowed["session"]])
    };
    assert_eq!(caller("", &[("x-claude-code-session-id", "s1")]), json!(["default", "flag", "s1"]));
    let headers =
        [("x-paveo-agent", "other"), ("x-paveo-principal", "header"), ("session-id", "s2")];
    assert_eq!(caller("", &headers), json!(["other", "header", "s2"]));
    assert_eq!(
        caller("/agent/default/principal/Zo%C3%AB", &headers),
        json!(["default", "Zoë", "s2"])
    );
    assert!(
        provider
            .requests()
            .iter()
            .all(|seen| !seen.headers.keys().any(|name| name.starts_with("x-paveo")))
    );
}

#[test]
fn a_named_upstream_is_priced_under_its_name_and_the_address_outlives_a_restart() {
    let prices = "prices: {lab/flat: {input_per_mtok: 0, output_per_mtok: 20000}, ";
    let home = Home::with_policy(
        &policy("{id: all, period: total, limit_usd: 1}").replace("prices: {", prices),
    );
    let provider = Provider::answering(200, used(5));
    let start = || {
        Door::proxy(
            &home,
            "http://127.0.0.1:1",
            &["--upstream", &format!("lab={}/v1", provider.url())],
        )
    };
    let door = start();
    post(&format!("{}/chat/completions", door.variables["LAB_BASE_URL"]), &[], costing(5))
        .has_status(200);
    assert_eq!(provider.requests()[0].first_line, "POST /v1/chat/completions HTTP/1.1");
    eventually(|| home.balance() == ["0.1", "0"]);
    let path =
        |door: &Door| door.variables["LAB_BASE_URL"].splitn(4, '/').last().unwrap().to_owned();
    assert_eq!(path(&door), path(&start()));
}

#[test]
fn a_compressed_request_is_judged_by_what_it_unpacks_to_and_fitted_like_any() {
    let (home, provider) = (Home::with_budget("20"), Provider::answering(200, used(0)));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let send = |cents| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(costing(cents).to_string().as_bytes()).unwrap();
        let packed = packed.finish().unwrap();
        let response = Call::start(
            "POST",
            &door.url("/chat/completions"),
            &[("content-encoding", "gzip")],
            &packed,
        )
        .finish();
        (packed, response.unwrap().has_status(200), provider.requests().pop().unwrap())
    };
    let (packed, _, seen) = send(100);
    assert_eq!(seen.body, packed);
    let (_, response, seen) = send(5000);
    assert_eq!((seen.json(), &*response.headers["x-paveo-output-cap"]), (costing(2000), "2000"));
    assert!(!seen.headers.contains_key("content-encoding"));
}

#[test]
fn a_large_request_arrives_whole_in_any_layout_and_a_broken_one_is_never_checked() {
    let (home, provider) = (Home::with_budget("1"), Provider::answering(200, used(1)));
    let door = Door::proxy(&home, &provider.url(), &[]);
    let url = door.url("/chat/completions");
    let mut request = costing(1);
    request["messages"][0]["content"] = "é \"quoted\"\n".repeat(40_000).into();
    let (compact, pretty) = (request.to_string(), format!("{request:#}"));
    for body in
        [format!(" {compact}\n"), pretty.replace('\n', "\r\n"), format!("\u{feff}{compact}")]
    {
        post(&url, &[], &body).has_status(200);
        assert!(provider.requests().pop().unwrap().body == body.as_bytes());
    }
    for body in [&format!(r#"{compact},"agent":"other""#), &compact[..100], ""] {
        post(&url, &[], body).has_status(400);
    }
    eventually(|| home.balance() == ["0.03", "0"]);
    assert_eq!(provider.requests().len(), 3);
}
