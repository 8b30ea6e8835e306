//! The programs in `examples/`, against the real binary and a provider on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::harness::{Home, Run, installed, repo};

const KEY: &str = "not-a-real-key";

/// A cent an output token, so `response.json` costs $0.24. A request holds $11.264, since it
/// leaves its region open.
fn home(limit: &str) -> Home {
    Home::with_policy(&format!(
        "version: 1
budgets: [{{id: all, period: total, limit_usd: {limit}}}]
agents: [{{id: default, models: {{allow: ['*']}}}}]
prices: {{claude-sonnet-5: {{input_per_mtok: 0, output_per_mtok: 10000}}}}"
    ))
}

fn sample(name: &str) -> String {
    fs::read_to_string(repo("examples").join(name)).unwrap()
}

struct Provider {
    address: SocketAddr,
    /// Each request's head and body.
    requests: Receiver<(String, Value)>,
}

impl Provider {
    /// Gives every request the same answer.
    fn answering(status: u16, body: &str) -> Self {
        Self::sending(format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    fn sending(answer: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (seen, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                seen.send(read_request(&stream)).unwrap();
                stream.write_all(answer.as_bytes()).unwrap();
            }
        });
        Self { address, requests }
    }
}

fn read_request(stream: &TcpStream) -> (String, Value) {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let head = head.to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let body = reader.take(length.unwrap().parse().unwrap());
    (head, serde_json::from_reader(body).unwrap())
}

struct Example {
    file: &'static str,
    /// Its interpreter, then whatever else it runs.
    needs: &'static [&'static str],
}

const AGENT: Example = Example {
    file: "examples/agent.sh",
    needs: &["bash", "curl", "jq"],
};

impl Example {
    fn can_run(&self) -> bool {
        self.needs
            .iter()
            .all(|program| installed(program, self.file).is_some())
    }

    fn run(&self, home: &Home, provider: SocketAddr, input: &str) -> Run {
        let mut command = home.program(self.needs[0]);
        command.arg(repo(self.file)).env("ANTHROPIC_API_KEY", KEY);
        command.env("ANTHROPIC_BASE_URL", format!("http://{provider}/"));
        if self.file != AGENT.file {
            home.status();
            command.arg(home.path("paveo.sock"));
        }
        Run::of(&mut command, input.as_bytes())
    }

    /// Takes it through every way that a call can end. `input` makes it send `request.json`.
    fn keeps_the_books(&self, input: &str) {
        if !self.can_run() {
            return;
        }
        let (home, provider) = (
            home("12"),
            Provider::answering(200, &sample("response.json")),
        );
        let run = |address| self.run(&home, address, input);
        run(provider.address)
            .exits(0)
            .says("Ask before you spend.")
            .says("cost: $0.24");
        let (head, body) = provider.requests.try_recv().unwrap();
        assert!(head.starts_with("post /v1/messages "), "{head}");
        assert!(head.contains(&format!("\nx-api-key: {KEY}\r")), "{head}");
        assert_eq!(
            body,
            serde_json::from_str::<Value>(&sample("request.json")).unwrap()
        );
        assert_eq!(home.balance(), ["0.24", "0"]);

        let error =
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}});
        run(Provider::answering(429, &error.to_string()).address)
            .exits(1)
            .says("Slow down");
        assert_eq!(home.balance(), ["0.24", "0"]);

        // Bound, so that the port is nobody else's, but not listening.
        let closed = tokio::net::TcpSocket::new_v4().unwrap();
        closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        run(closed.local_addr().unwrap()).exits(1);
        assert_eq!(home.last_record()["decision"], "release");
        assert_eq!(home.balance(), ["0.24", "0"]);

        // The request left, so it may have been billed.
        run(Provider::sending(String::new()).address).exits(1);
        assert_eq!(home.balance(), ["0.24", "11.264"]);

        assert_ne!(run(provider.address).says("budget").code, 0);
        assert!(provider.requests.try_recv().is_err());
    }
}

#[test]
fn the_shell_agent_keeps_the_books() {
    AGENT.keeps_the_books("Write a haiku about a budget that holds.\n");
}

#[test]
fn the_python_client_keeps_the_books() {
    let (file, needs) = ("examples/client.py", &["python3"]);
    Example { file, needs }.keeps_the_books(&sample("request.json"));
}

#[test]
fn the_node_client_keeps_the_books() {
    let (file, needs) = ("examples/client.mjs", &["node"]);
    Example { file, needs }.keeps_the_books(&sample("request.json"));
}

#[test]
fn the_shell_agent_converses_until_the_budget_ends() {
    if !AGENT.can_run() {
        return;
    }
    let (home, provider) = (
        home("11.60"),
        Provider::answering(200, &sample("response.json")),
    );
    let awkward = r#" "two" \n $HOME é"#;
    let input = format!("one\n\n{awkward}\nthree");
    AGENT.run(&home, provider.address, &input).exits(3);
    let requests: Vec<_> = provider.requests.try_iter().collect();
    let answer = serde_json::from_str::<Value>(&sample("response.json")).unwrap();
    let conversation = json!([
        {"role": "user", "content": "one"},
        {"role": "assistant", "content": answer["content"]},
        {"role": "user", "content": awkward},
    ]);
    assert_eq!(requests.len(), 2);
    assert_eq!(requests[1].1["messages"], conversation);
    assert_eq!(home.balance(), ["0.48", "0"]);
}
