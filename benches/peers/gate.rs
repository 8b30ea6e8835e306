//! The gate's doors, each beside the call that it wraps. Every decision is synced to the log.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use paveo::gate::evaluator::{Bill, Failure, Purse};
use paveo::gate::{Gate, Kind};
use serde_json::{Value, json};

use crate::bench::{Home, Server, in_turns, median, request};
use crate::grpc;
use crate::http::{Call, runtime, start_provider};

const SIZES: [(&str, usize); 2] = [("1 KB", 1000), ("100 KB", 100_000)];
const ROUNDS: usize = 5;
const SPAN: Duration = Duration::from_millis(100);

const POLICY: &str = "version: 1
agents:
  - {id: rules, tools: {allow: [{name: fetch}]}}
  - {id: inspect, tools: {allow: [{name: fetch}]}, inspect: {results: [fetch]}}";
/// An MCP server that answers every line with its first argument.
const SERVER: &str = "import sys\nfor _ in sys.stdin: print(sys.argv[1], flush=True)";

pub fn socket() -> Result<()> {
    let (home, gate) = (Home::new()?, Gate::default());
    for (label, bytes) in SIZES {
        let (text, mut socket) = (prose(bytes), Lines::to_daemon(&home)?);
        let message = gating("ingress", &text);
        let [ours, direct] = in_turns(ROUNDS, |contender| match contender {
            0 => socket.typical(&message, r#""outcome":"frontier""#),
            _ => typical(|| Ok(gate.inspect(Kind::Ingress, &text, None, &Free, &home.path("")))),
        })?;
        println!("  {label:>6}: {}", beside(ours, direct, "the gate called in process"));
    }
    Ok(())
}

pub fn under_load() -> Result<()> {
    let home = Home::new()?;
    let check = format!("{}\n", json!({"op": "check", "request": request(1000)}));
    let page = gating("response", &prose(100_000));
    for clients in [0, 8] {
        let done = AtomicBool::new(false);
        let load = || {
            let (mut socket, mut pages) = (Lines::to_daemon(&home)?, 0);
            while !done.load(Ordering::Relaxed) {
                pages += socket.ask(&page, r#""outcome":"passed""#).map(|()| 1)?;
            }
            anyhow::Ok(pages)
        };
        let mut socket = Lines::to_daemon(&home)?;
        let (times, pages) = thread::scope(|scope| {
            let loads: Vec<_> = (0..clients).map(|_| scope.spawn(load)).collect();
            let times = samples(20 * SPAN, || socket.ask(&check, r#""decision":"allow""#));
            done.store(true, Ordering::Relaxed);
            let pages = loads.into_iter().map(|load| load.join().expect("it does not panic"));
            (times, pages.sum::<Result<u32>>())
        });
        let mut times = times?;
        times.sort_by(f64::total_cmp);
        let [p50, p99] = [50, 99].map(|rank| times[times.len() * rank / 100] * 1e3);
        println!(
            "  beside {clients} clients that gate {} pages of 100 KB: a check takes {p50:.3} ms, and {p99:.3} ms at p99",
            pages?
        );
    }
    Ok(())
}

pub fn middleware() -> Result<()> {
    let (home, runtime, service) = (Home::new()?, runtime()?, start_provider()?);
    let (_door, ours) = door(&home, &["serve", "--port=0", "--upstream", &service], "url")?;
    for (label, bytes) in SIZES {
        let (text, mut socket) = (prose(bytes), Lines::to_daemon(&home)?);
        let (body, message) = (json!({"input": text}), gating("ingress", &text));
        let call = |origin: &str| Call::post(&format!("{origin}/v1/agent"), &body, false);
        let calls = [call(&ours)?, call(&service)?];
        let [ours, direct, gate] = in_turns(ROUNDS, |contender| match calls.get(contender) {
            Some(call) => runtime.block_on(call.latency(SPAN)),
            None => socket.typical(&message, "frontier"),
        })?;
        let floor = format!("the service ({:.3} ms) and the socket's gate", direct * 1e3);
        println!("  {label:>6}: {}", beside(ours, direct + gate, &floor));
    }
    Ok(())
}

pub fn mcp() -> Result<()> {
    let home = Home::built_in()?;
    fs::write(home.path("policy.yaml"), POLICY)?;
    let call =
        format!("{}\n", json!({"id": 1, "method": "tools/call", "params": {"name": "fetch"}}));
    for (label, bytes) in SIZES {
        let result = json!({"content": [{"type": "text", "text": prose(bytes)}]});
        let reply = json!({"id": 1, "result": result}).to_string();
        let relay = |agent| home.paveo(&["mcp", "--agent", agent, "--", "python3"]);
        let commands = [Command::new("python3"), relay("rules"), relay("inspect")];
        let servers =
            commands.map(|mut command| Lines::to_child(command.args(["-c", SERVER, &reply])));
        let mut servers = servers.into_iter().collect::<Result<Vec<_>>>()?;
        let [direct, rules, inspected] =
            in_turns(ROUNDS, |contender| servers[contender].1.typical(&call, &reply))?;
        let rules = beside(rules, direct, "the server");
        println!("  {label:>6}: {rules}; {:.3} ms with the result inspected", inspected * 1e3);
    }
    Ok(())
}

pub fn openshell() -> Result<()> {
    let (home, runtime) = (Home::new()?, runtime()?);
    let flags = ["openshell", "--plaintext", "--listen=127.0.0.1:0", "--timeout=30"];
    let (_door, url) = door(&home, &flags, "grpc_endpoint")?;
    let mut supervisor = runtime.block_on(grpc::Supervisor::connect(url))?;
    for (label, bytes) in SIZES {
        let (text, mut socket) = (prose(bytes), Lines::to_daemon(&home)?);
        let message = gating("outbound", &text);
        let [ours, gate] = in_turns(ROUNDS, |contender| match contender {
            0 => typical(|| runtime.block_on(supervisor.send_out(&text))),
            _ => socket.typical(&message, r#""outcome":"passed""#),
        })?;
        println!("  {label:>6}: {}", beside(ours, gate, "the socket's gate"));
    }
    Ok(())
}

fn prose(bytes: usize) -> String {
    let license = include_str!("../../LICENSE").split_whitespace().collect::<Vec<_>>().join(" ");
    license.repeat(bytes / license.len() + 1)[..bytes].into()
}

fn gating(kind: &str, text: &str) -> String {
    format!("{}\n", json!({"op": "gate", "kind": kind, "text": text}))
}

fn beside(ours: f64, floor: f64, what: &str) -> String {
    format!(
        "{:.3} ms, {:.3} ms over {what} ({:.3} ms)",
        ours * 1e3,
        (ours - floor) * 1e3,
        floor * 1e3
    )
}

/// Starts a command under `gate`, and returns the URL that it prints as `field`.
fn door(home: &Home, flags: &[&str], field: &str) -> Result<(Server, String)> {
    let output = home.path("door.out");
    let printed = || serde_json::from_slice::<Value>(&fs::read(&output).ok()?).ok();
    let mut command = home.paveo(&["gate"]);
    let server = Server::start(command.args(flags).arg("--json"), &output, || printed().is_some())?;
    let url = printed().and_then(|line| Some(line[field].as_str()?.into()));
    Ok((server, url.context("it printed no address")?))
}

/// The seconds that each call took, after a first that pays for starting up.
fn samples<T>(span: Duration, mut call: impl FnMut() -> Result<T>) -> Result<Vec<f64>> {
    call()?;
    let (mut times, end) = (Vec::new(), Instant::now() + span);
    while times.is_empty() || Instant::now() < end {
        let start = Instant::now();
        std::hint::black_box(call()?);
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(times)
}

fn typical<T>(call: impl FnMut() -> Result<T>) -> Result<f64> {
    samples(SPAN, call).map(median)
}

/// A peer that answers a line with a line.
struct Lines(Box<dyn Write>, BufReader<Box<dyn Read>>);

impl Lines {
    fn to_daemon(home: &Home) -> Result<Self> {
        let stream = UnixStream::connect(home.path("paveo.sock"))?;
        Ok(Self(Box::new(stream.try_clone()?), BufReader::new(Box::new(stream))))
    }

    fn to_child(command: &mut Command) -> Result<(Server, Self)> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (to, from) = child.stdin.take().zip(child.stdout.take()).context("it has no pipes")?;
        Ok((Server(child), Self(Box::new(to), BufReader::new(Box::new(from)))))
    }

    fn ask(&mut self, line: &str, expected: &str) -> Result<()> {
        let mut reply = String::new();
        self.0.write_all(line.as_bytes())?;
        self.1.read_line(&mut reply)?;
        // The first spares a search for a long result.
        ensure!(reply.starts_with(expected) || reply.contains(expected), "refused: {reply:.400}");
        Ok(())
    }

    fn typical(&mut self, line: &str, expected: &str) -> Result<f64> {
        typical(|| self.ask(line, expected))
    }
}

/// The local evaluator costs nothing.
struct Free;

impl Purse for Free {
    fn pay(&self, _: &str, _: u64, _: &mut dyn FnMut() -> Bill) -> Result<(), Failure> {
        Err(Failure("the benchmark pays for nothing".into()))
    }
}
