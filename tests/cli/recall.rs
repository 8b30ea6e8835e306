//! A conversation that was settled here before is held near its real size, and never under it.

use serde_json::{Value, json};

use crate::harness::{Home, Socket, repo};

const CLAUDE: &str = "claude-opus-5-6";
const GPT: &str = "gpt-5.5";
const GEMINI: &str = "gemini-3.8-flash";
const MARGIN: u64 = 256;

/// One client of a daemon of its own, speaking one shape.
struct Client {
    home: Home,
    socket: Socket,
    shape: &'static str,
    /// What each message has beside its request.
    fields: Value,
}

impl Client {
    fn new(shape: &'static str) -> Self {
        let home = Home::with_budget("100000");
        let model = match shape {
            "anthropic" => CLAUDE,
            "gemini" => GEMINI,
            _ => GPT,
        };
        Self {
            socket: home.connect(),
            fields: json!({"shape": shape, "model": model}),
            home,
            shape,
        }
    }

    fn request(&self, turns: &[Value]) -> Value {
        match self.shape {
            "anthropic" => json!({"model": CLAUDE, "max_tokens": 1000, "messages": turns}),
            "openai" => json!({"model": GPT, "max_completion_tokens": 1000, "messages": turns}),
            "responses" => json!({"model": GPT, "max_output_tokens": 1000, "input": turns}),
            _ => json!({"contents": turns, "generationConfig": {"maxOutputTokens": 1000}}),
        }
    }

    fn turn(&self, role: &str, bytes: usize) -> Value {
        let text = "word ".repeat(bytes / 5);
        match self.shape {
            "gemini" => {
                json!({"role": role.replace("assistant", "model"), "parts": [{"text": text}]})
            }
            _ => json!({"role": role, "content": text}),
        }
    }

    /// A request of 40 KB with `more` laid over it, and the same request one turn later.
    fn pair(&self, more: Value) -> (Value, Value) {
        let turns = [self.turn("user", 40_000), self.turn("assistant", 100)];
        let [first, second] = [1, 2].map(|count| with(self.request(&turns[..count]), &more));
        (first, second)
    }

    fn ask(&mut self, op: &str, request: &Value) -> Value {
        let message = with(json!({"op": op, "request": request}), &self.fields);
        let reply = self.socket.ask(&message);
        assert!(reply["error"].is_null(), "{reply}");
        reply
    }

    /// The input tokens that would be held.
    fn held(&mut self, request: &Value) -> u64 {
        let estimate = self.ask("price", request);
        estimate["lines"][0]["tokens"].as_u64().unwrap()
    }

    /// Checks a request, and settles it at so many input tokens and 800 of output.
    fn call(&mut self, request: &Value, input: u64) {
        let (fresh, cached) = (input / 10, input - input / 10);
        let response = match self.shape {
            "anthropic" => json!({"usage": {
                "input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": 800,
            }}),
            "openai" => json!({"usage": {
                "prompt_tokens": input, "prompt_tokens_details": {"cached_tokens": cached},
                "completion_tokens": 800,
            }}),
            "responses" => {
                json!({"id": "resp_1", "object": "response", "status": "completed", "usage": {
                    "input_tokens": input, "input_tokens_details": {"cached_tokens": cached},
                    "output_tokens": 800,
                }})
            }
            _ => json!({"usageMetadata": {
                "promptTokenCount": input, "cachedContentTokenCount": cached,
                "candidatesTokenCount": 800,
            }}),
        };
        let (estimate, admitted) = (self.ask("price", request), self.ask("check", request));
        assert_eq!(estimate["worst_case_usd"], admitted["reserved_usd"]);
        let id = &admitted["reservation_id"];
        let settle = json!({"op": "settle", "reservation_id": id, "response": response});
        let settled = self.socket.ask(&settle);
        let faults = ["error", "reason", "suspended"].map(|field| &settled[field]);
        assert!(faults.iter().all(|fault| fault.is_null()), "{settled}");
    }

    /// What `later` is held at before `first` is settled at 10,000 tokens, and after.
    fn around(&mut self, first: &Value, later: &Value) -> (u64, u64) {
        let before = self.held(later);
        self.call(first, 10_000);
        (before, self.held(later))
    }
}

fn with(mut object: Value, more: &Value) -> Value {
    let more = more.as_object().unwrap().clone();
    object.as_object_mut().unwrap().extend(more);
    object
}

fn extended(request: &Value, turn: Value) -> Value {
    let mut request = request.clone();
    let key = ["messages", "input"].into_iter().find(|key| request[key].is_array());
    request[key.unwrap()].as_array_mut().unwrap().push(turn);
    request
}

fn user(block: Value) -> Value {
    json!({"role": "user", "content": [block]})
}

#[test]
fn fifty_turns_to_800_kb_are_held_near_their_true_count() {
    for shape in ["anthropic", "openai", "responses", "gemini"] {
        let (mut client, mut rng) = (Client::new(shape), fastrand::Rng::with_seed(3));
        let (mut turns, mut tokens, mut held) = (Vec::new(), 0, 0);
        for round in 0..50 {
            let new = [("assistant", 2_000), ("user", 14_100)];
            for (role, bytes) in new.into_iter().skip(usize::from(round == 0)) {
                turns.push(client.turn(role, bytes));
                tokens += 4 + bytes as u64 * 100 / rng.u64(350..=400);
            }
            let request = client.request(&turns);
            held = client.held(&request);
            assert!(held >= tokens, "{shape}, turn {round}: {held} < {tokens}");
            client.call(&request, tokens);
        }
        assert!(client.request(&turns).to_string().len() > 800_000);
        println!("{shape}: {held} held for {tokens}");
        assert!(held * 10 <= tokens * 13, "{shape}: {held} for {tokens}");
        client.home.run(&["verify"]).exits(0);
    }
}

#[test]
fn claude_codes_next_turn_is_known_though_its_markers_moved() {
    let [first, second] = ["turn", "tool-result"].map(|name| {
        let file = std::fs::read(repo(&format!("tests/traffic/claude-code-{name}.json")));
        serde_json::from_slice::<Value>(&file.unwrap()).unwrap()["body"].take()
    });
    let mut client = Client::new("anthropic");
    let (before, after) = client.around(&first, &second);
    assert!(before > 45_000 && (10_000..13_000).contains(&after), "{before} {after}");
    client.ask("check", &second);
    assert_eq!(client.home.last_record()["recalled_tokens"], 10_000);
}

#[test]
fn only_a_strict_extension_by_the_same_agent_is_tightened() {
    let mut client = Client::new("anthropic");
    let tool = |text: &str| json!([{"name": "t", "input_schema": {"cache_control": text}}]);
    let (first, second) = client.pair(json!({"tools": tool("a")}));
    let (_, tight) = client.around(&first, &second);
    let new_bytes = second["messages"][1].to_string().len() as u64 + 1;
    assert_eq!(tight, 10_000 + new_bytes + MARGIN);

    let unread = json!({"max_tokens": 5, "temperature": 0.5, "metadata": {"user_id": "u"}});
    assert_eq!(client.held(&with(second.clone(), &unread)), tight);
    let edited = [client.turn("user", 40_005), client.turn("assistant", 100)];
    for change in [
        json!({"messages": first["messages"]}),
        json!({"messages": edited}),
        json!({"system": "Be brief."}),
        json!({"thinking": {"type": "adaptive"}}),
        json!({"tools": tool("b")}),
    ] {
        assert!(client.held(&with(second.clone(), &change)) > 40_000);
    }
    let fields = client.fields.clone();
    for change in [json!({"agent": "other"}), json!({"beta": "context-1m-2025-08-07"})] {
        client.fields = with(fields.clone(), &change);
        assert!(client.held(&second) > 40_000, "{change}");
    }
}

#[test]
fn a_count_that_may_leave_something_out_is_not_used() {
    let clearing = json!({"edits": [{"type": "clear_tool_uses_20250919"}]});
    let thread = json!({"type": "continue", "previous_message_id": "m"});
    for (shape, more) in [
        ("anthropic", json!({"context_management": clearing})),
        ("anthropic", json!({"fallbacks": [{"model": "claude-sonnet-5"}]})),
        ("anthropic", json!({"thread": thread})),
        ("openai", json!({"transforms": ["middle-out"]})),
        ("responses", json!({"truncation": "auto"})),
        ("responses", json!({"conversation": "conv_1"})),
        ("gemini", json!({"continuationToken": "t"})),
    ] {
        let mut client = Client::new(shape);
        let (first, second) = client.pair(more.clone());
        let (before, after) = client.around(&first, &second);
        assert_eq!(before, after, "{more}");
    }
}

#[test]
fn a_release_an_unlikely_count_and_a_restart_leave_the_usual_bound() {
    let mut client = Client::new("openai");
    let (first, second) = client.pair(json!({}));
    let usual = client.held(&second);
    let id = client.ask("check", &first)["reservation_id"].take();
    client.home.run(&["release", id.as_str().unwrap()]).exits(0);
    client.call(&first, 100);
    assert_eq!(client.held(&second), usual);

    client.call(&first, 10_000);
    assert!(client.held(&second) < 11_000);
    client.home.shut_down();
    client.socket = client.home.connect();
    assert_eq!(client.held(&second), usual);
}

#[test]
fn a_count_near_the_bytes_never_raises_the_bound() {
    let mut client = Client::new("openai");
    let (first, second) = client.pair(json!({}));
    let usual = client.held(&second);
    client.call(&first, 40_000);
    assert_eq!(client.held(&second), usual);
}

#[test]
fn a_deferred_tool_and_a_linked_image_are_always_held_in_full() {
    let mut client = Client::new("anthropic");
    let tool = json!({"name": "t", "description": "d".repeat(9_000), "defer_loading": true});
    let (first, second) = client.pair(json!({"tools": [tool]}));
    assert!((19_000..21_000).contains(&client.around(&first, &second).1));

    let image = json!({"type": "image", "source": {"type": "url", "url": "https://example.com/a"}});
    let first = extended(&client.pair(json!({})).1, user(image));
    let second = extended(&first, client.turn("assistant", 100));
    assert!((14_784..16_000).contains(&client.around(&first, &second).1));
}

#[test]
fn a_document_stops_filling_the_window_once_counted_unless_it_can_change() {
    let mut client = Client::new("anthropic");
    let document = |source: Value| user(json!({"type": "document", "source": source}));
    let file = document(json!({"type": "file", "file_id": "f"}));
    let first = client.request(std::slice::from_ref(&file));
    let second = extended(&first, client.turn("assistant", 100));
    let (window, after) = client.around(&first, &second);
    assert!(window >= 200_000 && after < 11_000, "{window} {after}");
    assert_eq!(client.held(&extended(&second, file)), window);

    let first = client.request(&[document(json!({"type": "url", "url": "https://example.com/a"}))]);
    let second = extended(&first, client.turn("assistant", 100));
    assert_eq!(client.around(&first, &second), (window, window));
}

#[test]
fn a_turn_that_can_bring_back_reasoning_is_not_recalled_across() {
    let mut client = Client::new("responses");
    let (first, _) = client.pair(json!({}));
    let update = json!({"type": "configuration_update", "reasoning": {"context": "all_turns"}});
    let second = extended(&first, update);
    let (before, after) = client.around(&first, &second);
    assert_eq!(before, after);
    let third = extended(&second, client.turn("user", 100));
    assert!(client.around(&second, &third).1 < 11_000);
}

#[test]
fn a_response_id_stands_for_its_calls_input_and_output() {
    let mut client = Client::new("responses");
    let plain = client.request(&[client.turn("user", 1_000)]);
    let next = with(plain.clone(), &json!({"previous_response_id": "resp_1"}));
    let window = client.held(&next);
    client.call(&plain, 300);
    let own_bytes = client.held(&plain) + r#""previous_response_id":"resp_1","#.len() as u64;
    assert_eq!(client.held(&next), own_bytes + 300 + 900 + MARGIN);

    let file = user(json!({"type": "input_file", "file_id": "f"}));
    for change in [
        json!({"previous_response_id": "resp_2"}),
        json!({"reasoning": {"context": "all_turns"}}),
        json!({"input": [file]}),
    ] {
        assert_eq!(client.held(&with(next.clone(), &change)), window, "{change}");
    }
    client.home.shut_down();
    assert!(!(client.home.log() + &client.home.read("snapshot")).contains("resp_1"));
}
