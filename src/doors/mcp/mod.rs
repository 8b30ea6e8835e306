//! A relay in front of an MCP server on stdio. It checks each `tools/call` and passes the rest.
//!
//! It follows no handshake, so revisions with and without one look alike to it.

mod results;
mod wire;

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use self::results::Awaited;
use self::wire::{INVALID_PARAMS, INVALID_REQUEST, Messages, PARSE_ERROR, fault, object};
use super::Caller;
use super::child::Child;
use super::warnings::Warnings;
use crate::client::{Answer, Client};
use crate::home::Home;
use crate::protocol::{Message, Op, Passed, Refusal};

/// Under the minute that MCP clients give a call.
const PATIENCE: Duration = Duration::from_secs(20);
/// For the server's last words, should a process of its own keep the pipe open.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub struct Relay {
    home: Home,
    caller: Caller,
    cwd: Option<String>,
    awaited: Mutex<Awaited>,
    warnings: Warnings,
}

/// serde refuses a field that is given twice, of which a server might read the other.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
struct ToolCall<'a> {
    #[serde(rename(deserialize = "name"))]
    tool: Cow<'a, str>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a RawValue>,
}

enum Verdict {
    Pass,
    /// With the reply, unless it was a notification.
    Stop(Option<String>),
}

impl Relay {
    pub fn new(home: Home, caller: Caller, cwd: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            home,
            caller,
            cwd,
            awaited: Mutex::default(),
            warnings: Warnings::default(),
        })
    }

    /// Relays this process's stdin and stdout until the server exits.
    pub async fn serve(self: Arc<Self>, mut command: Command) -> io::Result<ExitStatus> {
        let ((servers_input, to_server), (from_server, servers_output)) =
            (io::pipe()?, io::pipe()?);
        let mut server = Child::spawn(command.stdin(servers_input).stdout(servers_output))?;
        drop(command);
        let (done, finished) = tokio::sync::oneshot::channel();
        let (calls, results) = (self.clone(), self.clone());
        thread::spawn(move || calls.judge_lines(io::stdin().lock(), to_server));
        thread::spawn(move || done.send(results.pass_lines(BufReader::new(from_server))));
        let status = server.wait().await?;
        let reading = if self.awaited().is_empty() { Duration::ZERO } else { PATIENCE };
        let _ = tokio::time::timeout(LAST_WORDS + reading, finished).await;
        Ok(status)
    }

    fn judge_lines(&self, mut client: impl BufRead, mut server: impl Write) -> io::Result<()> {
        let mut line = Vec::new();
        while !client.fill_buf()?.is_empty() {
            let refused = |code, why| (Cow::default(), fault(None, code, why) + "\n");
            let (forward, reply) = match wire::read_line(&mut client, &mut line)? {
                true => (self.judge_line(&line))
                    .unwrap_or_else(|| refused(PARSE_ERROR, "the line is not JSON")),
                false => refused(INVALID_REQUEST, "the message is over 128 MiB"),
            };
            if !reply.is_empty() {
                to_client(reply.as_bytes())?;
            }
            server.write_all(&forward)?;
        }
        Ok(())
    }

    /// What goes on to the server, and what goes back to the client. `None` if it is not JSON.
    fn judge_line<'l>(&self, line: &'l [u8]) -> Option<(Cow<'l, [u8]>, String)> {
        let messages = Messages::parse(line)?;
        let (mut passed, mut replies) = (Vec::new(), Vec::new());
        for message in &messages.each {
            match self.judge(message.get()) {
                Verdict::Pass => passed.push(message.get()),
                Verdict::Stop(reply) => replies.extend(reply),
            }
        }
        let forward = match passed.len() == messages.each.len() {
            true => line.into(),
            false => messages.line_of(&passed).into_bytes().into(),
        };
        Some((forward, messages.line_of(&replies)))
    }

    fn judge(&self, message: &str) -> Verdict {
        let Some(Envelope { id, method, params }) = object(message) else {
            return Verdict::Stop(Some(fault(
                None,
                INVALID_REQUEST,
                "the message is not JSON-RPC, or has a field twice",
            )));
        };
        let method = method.unwrap_or_default();
        if method != "tools/call" {
            id.inspect(|id| self.awaited().add_if_task(id, &method));
            return Verdict::Pass;
        }
        let Some(call) = params.and_then(|params| object(params.get())) else {
            return Verdict::Stop(id.map(|_| {
                fault(id, INVALID_PARAMS, "the call needs one `name`, and at most one `arguments`")
            }));
        };
        match self.check(call) {
            Ok(Passed { inspect_result, .. }) => {
                id.filter(|_| inspect_result).inspect(|id| self.awaited().add(id));
                Verdict::Pass
            }
            Err(refusal) => {
                tracing::warn!("refused a tool call: {refusal}");
                Verdict::Stop(id.map(|id| wire::refusal(id, "refused this call", &refusal)))
            }
        }
    }

    fn check(&self, call: ToolCall) -> Result<Passed, Refusal> {
        let request =
            to_raw_value(&call).map_err(|_| Refusal::config("the call cannot be read", ""))?;
        let (cwd, request) = (self.cwd.clone(), Some(&*request));
        self.ask(&Message { cwd, request, ..self.caller.message(Op::Check) })?.read()
    }

    /// A connection for each message costs microseconds, and never outlives its daemon.
    fn ask(&self, message: &Message) -> Result<Answer, Refusal> {
        let answer = Client::connect(&self.home, PATIENCE)?.ask(message, PATIENCE)?;
        self.warnings.pass_on(&answer.warnings);
        Ok(answer)
    }
}

fn to_client(line: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(line).and_then(|()| stdout.flush())
}
