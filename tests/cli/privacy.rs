//! No payload reaches a file or a message.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Home, Socket, costing, policy, repo};

const CANARY: &str = "zq7canary";

/// Every copy of `value` that has the canary in one more place: a value, a key or a new member.
fn plantings(value: &Value) -> Vec<Value> {
    let mut copies = vec![json!(CANARY), json!({CANARY: CANARY})];
    let mut change = |edit: &dyn Fn(&mut Value)| {
        copies.push(value.clone());
        edit(copies.last_mut().unwrap());
    };
    match value {
        Value::String(text) => change(&|copy| *copy = json!(format!("{text}-{CANARY}"))),
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                for planted in plantings(item) {
                    change(&|copy| copy[at] = planted.clone());
                }
            }
        }
        Value::Object(members) => {
            for added in [json!(7), json!(-1), json!([CANARY])] {
                change(&|copy| copy[CANARY] = added.clone());
            }
            for (key, member) in members {
                for planted in plantings(member) {
                    change(&|copy| copy[key] = planted.clone());
                }
            }
        }
        _ => {}
    }
    copies
}

#[track_caller]
fn ask(socket: &mut Socket, message: &Value) -> Value {
    let reply = socket.ask(message);
    assert!(!reply.to_string().contains(CANARY), "{message}\n{reply}");
    reply
}

fn assert_clean(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()) {
        if path.is_dir() {
            assert_clean(&path);
        } else {
            let bytes = fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(CANARY), "{path:?}");
        }
    }
}

fn home() -> Home {
    Home::with_policy(
        "version: 1\naudit: {sync: false}\n\
         budgets: [{id: all, period: total, limit_usd: 1000000}]\n\
         agents: [{id: default, models: {allow: ['*']}}, {id: shade, mode: shadow}, {id: none}]\n",
    )
}

#[test]
fn a_canary_anywhere_in_a_request_goes_no_further() {
    let home = home();
    let mut socket = home.connect();
    let captured = |name| {
        let bytes = fs::read(repo(&format!("tests/traffic/{name}.json"))).unwrap();
        serde_json::from_slice::<Value>(&bytes).unwrap()["body"].take()
    };
    let fallback = json!([{"model": "claude-opus-5-6"}]);
    let messages = [
        json!({"request": captured("anthropic-tool-result"), "beta": ["x"], "key": "k"}),
        json!({"request": captured("anthropic-web-search"), "shape": "anthropic"}),
        json!({"request": captured("openai-chat-structured"), "key": CANARY}),
        json!({"request": captured("openai-responses-tool-result")}),
        json!({"request": captured("openai-embeddings")}),
        json!({"request": captured("google-genai-tool-result"), "model": "gemini-2.5-flash"}),
        json!({"request": {"model": "claude-sonnet-5", "max_tokens": 1, "messages": [], "fallbacks": fallback}}),
        json!({"request": {"tool": "refund", "arguments": {"order": "1"}}, "ttl": 5}),
    ];
    let mut admitted = 0;
    for mut message in messages.iter().flat_map(plantings).filter(Value::is_object) {
        for (op, agent) in [("check", "default"), ("check", "shade"), ("price", "none")] {
            (message["op"], message["agent"]) = (json!(op), json!(agent));
            admitted += usize::from(ask(&mut socket, &message)["decision"] == "allow");
        }
    }
    assert!(admitted > 100, "only {admitted} reached a hold");
    ask(&mut socket, &json!({"op": CANARY}));
    ask(&mut socket, &json!({"op": "status"}));
    home.shut_down();
    assert_clean(&home.folder());
}

#[test]
fn a_canary_anywhere_in_a_response_goes_no_further() {
    let home = home();
    let mut socket = home.connect();
    let anthropic = json!({
        "id": "msg", "type": "message", "model": "claude-sonnet-5", "stop_reason": "end_turn",
        "content": [{"type": "text", "text": "hi"}],
        "usage": {
            "input_tokens": 1, "output_tokens": 1, "service_tier": "standard", "inference_geo": "us",
            "cache_creation": {"ephemeral_5m_input_tokens": 1}, "server_tool_use": {},
            "iterations": [{"type": "message", "model": "claude-sonnet-5", "output_tokens": 1}],
        },
    });
    let openai = json!({
        "id": "chat", "object": "chat.completion", "model": "gpt-5.4", "service_tier": "default",
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 1}},
    });
    let gemini = json!({"responseId": "r", "usageMetadata": {
        "promptTokenCount": 1, "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 1}],
    }});
    let chat = |model| json!({"model": model, "max_tokens": 9, "messages": []});
    for (request, response) in [
        (chat("claude-sonnet-5"), anthropic),
        (chat("gpt-5.4"), openai),
        (chat("gpt-5.4"), json!({"error": {"type": "e", "message": "m"}})),
        (json!({"model": "gemini-2.5-flash", "contents": []}), gemini),
    ] {
        for planted in plantings(&response) {
            for response in [json!(format!("data: {planted}\n\n")), planted] {
                let admitted = socket.ask(&json!({"op": "check", "request": request}));
                let id = admitted["reservation_id"].as_str().unwrap();
                let settle = json!({"op": "settle", "reservation_id": id, "response": response});
                ask(&mut socket, &settle);
                socket.ask(&json!({"op": "resume"}));
            }
        }
    }
    home.shut_down();
    assert_clean(&home.folder());
}

#[test]
fn the_command_line_repeats_nothing_of_input_that_it_cannot_read() {
    let home = Home::with_budget("1");
    let id = home.check(&["--key", CANARY], &costing(1)).id();
    for input in [
        CANARY.into(),
        format!(r#"{{"{CANARY}":"{CANARY}"#),
        format!(r#"{{"model":"flat","{CANARY}":1,"{CANARY}":2}}"#),
        format!(r#"{{"usage":"\ud800{CANARY}"}}"#),
        format!("event: {CANARY}\ndata: {CANARY}\n\n"),
    ] {
        for command in [&["check"][..], &["price"], &["settle", &id]] {
            let run = home.pipe(command, &input);
            assert!(run.code > 1 && !format!("{run:?}").contains(CANARY), "{run:?}");
        }
    }
    home.shut_down();
    assert_clean(&home.folder());
}

#[test]
fn a_keys_digest_differs_from_home_to_home() {
    let [here, there] = [(); 2].map(|()| {
        let home = Home::with_budget("1");
        home.hold(&["--key", "k"], 1);
        home.last_record()["retry_digest"].take()
    });
    assert_ne!(here, there);
}

#[test]
fn a_terminal_is_shown_an_identity_and_does_not_obey_it() {
    let home = Home::with_policy(&policy("{id: each, period: session, limit_usd: 1}"));
    home.hold(&["--session", "\u{1b}[2J"], 1);
    let refused = home.check(&["--agent", "\u{1b}[2J"], &costing(1));
    for shown in [home.run(&["status"]).stdout, refused.stderr] {
        assert!(shown.contains("[2J") && !shown.contains('\u{1b}'), "{shown}");
    }
}
