//! The programs in `examples/`, against the real binary and a provider on loopback.

use std::fs;
use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::harness::{Home, Run, installed, repo};
use crate::http::Provider;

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

struct Example {
    file: &'static str,
    /// Its interpreter, then whatever else it runs.
    needs: &'static [&'static str],
}

const AGENT: Example = Example { file: "examples/agent.sh", needs: &["bash", "curl", "jq"] };

impl Example {
    fn can_run(&self) -> bool {
        self.needs.iter().all(|program| installed(program, self.file).is_some())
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
        let (home, provider) = (home("12"), Provider::answering(200, sample("response.json")));
        let run = |address| self.run(&home, address, input);
        run(provider.address).exits(0).says("Ask before you spend.").says("cost: $0.24");
        let seen = provider.requests().remove(0);
        let body = seen.json();
        assert_eq!(seen.first_line, "POST /v1/messages HTTP/1.1");
        assert_eq!(seen.headers["x-api-key"], KEY);
        assert_eq!(body, serde_json::from_str::<Value>(&sample("request.json")).unwrap());
        assert_eq!(home.balance(), ["0.24", "0"]);

        let error =
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}});
        run(Provider::answering(429, error).address).exits(1).says("Slow down");
        assert_eq!(home.balance(), ["0.24", "0"]);

        // Bound, so that the port is nobody else's, but not listening.
        let closed = tokio::net::TcpSocket::new_v4().unwrap();
        closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        run(closed.local_addr().unwrap()).exits(1);
        assert_eq!(home.last_record()["decision"], "release");
        assert_eq!(home.balance(), ["0.24", "0"]);

        // The request left, so it may have been billed.
        run(Provider::new(|_, _| {}).address).exits(1);
        assert_eq!(home.balance(), ["0.24", "11.264"]);

        assert_ne!(run(provider.address).says("budget").code, 0);
        assert_eq!(provider.requests().len(), 1);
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
    let (home, provider) = (home("11.60"), Provider::answering(200, sample("response.json")));
    let awkward = r#" "two" \n $HOME é"#;
    let input = format!("one\n\n{awkward}\nthree");
    AGENT.run(&home, provider.address, &input).exits(3);
    let requests = provider.requests();
    let answer = serde_json::from_str::<Value>(&sample("response.json")).unwrap();
    let conversation = json!([
        {"role": "user", "content": "one"},
        {"role": "assistant", "content": answer["content"]},
        {"role": "user", "content": awkward},
    ]);
    assert_eq!(requests.len(), 2);
    assert_eq!(requests[1].json()["messages"], conversation);
    assert_eq!(home.balance(), ["0.48", "0"]);
}
