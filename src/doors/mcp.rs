//! A relay in front of an MCP server on stdio. It checks each `tools/call` and passes the rest.
//!
//! It keeps no protocol state, so revisions with and without a handshake look alike to it.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::child::Child;
use crate::client::Client;
use crate::home::Home;
use crate::protocol::{LARGEST_MESSAGE_BYTES, Message, Op, Refusal};

/// Under the minute that MCP clients give a call.
const PATIENCE: Duration = Duration::from_secs(20);
/// For the server's last words, should a process of its own keep the pipe open.
const LAST_WORDS: Duration = Duration::from_secs(1);

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;

pub struct Relay {
    pub home: Home,
    pub agent: Option<CompactString>,
    pub principal: Option<CompactString>,
    pub session: CompactString,
    pub cwd: Option<String>,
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
    /// Relays this process's stdin and stdout until the server exits.
    pub async fn serve(self, mut command: Command) -> io::Result<ExitStatus> {
        let ((servers_input, to_server), (from_server, servers_output)) =
            (io::pipe()?, io::pipe()?);
        let mut server = Child::spawn(command.stdin(servers_input).stdout(servers_output))?;
        drop(command);
        let (done, finished) = tokio::sync::oneshot::channel();
        thread::spawn(move || self.judge_lines(io::stdin().lock(), to_server));
        thread::spawn(move || done.send(pass_lines(BufReader::new(from_server))));
        let status = server.wait().await?;
        let _ = tokio::time::timeout(LAST_WORDS, finished).await;
        Ok(status)
    }

    fn judge_lines(&self, mut client: impl BufRead, mut server: impl Write) -> io::Result<()> {
        let mut line = Vec::new();
        while client.by_ref().take(LARGEST_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
            let (forward, reply) = if line.len() == LARGEST_MESSAGE_BYTES && !line.ends_with(b"\n")
            {
                client.skip_until(b'\n')?;
                (None, Some(fault(None, INVALID_REQUEST, "the message is over 128 MiB")))
            } else {
                self.judge_line(&line)
            };
            if let Some(reply) = reply {
                to_client((reply + "\n").as_bytes())?;
            }
            server.write_all(&forward.unwrap_or_default())?;
            line.clear();
        }
        Ok(())
    }

    /// What goes on to the server, and what goes back to the client.
    fn judge_line<'l>(&self, line: &'l [u8]) -> (Option<Cow<'l, [u8]>>, Option<String>) {
        let is_batch = line.trim_ascii_start().starts_with(b"[");
        let messages: Vec<&RawValue> = match if is_batch {
            serde_json::from_slice(line)
        } else {
            serde_json::from_slice(line).map(|one| vec![one])
        } {
            Ok(messages) => messages,
            Err(_) if line.trim_ascii().is_empty() => return (None, None),
            Err(_) => return (None, Some(fault(None, PARSE_ERROR, "the line is not JSON"))),
        };
        let (mut passed, mut replies) = (Vec::new(), Vec::new());
        for message in &messages {
            match self.judge(message.get()) {
                Verdict::Pass => passed.push(message.get()),
                Verdict::Stop(reply) => replies.extend(reply),
            }
        }
        let forward = match passed.len() {
            all if all == messages.len() => Some(line.into()),
            0 => None,
            _ => Some(format!("[{}]\n", passed.join(",")).into_bytes().into()),
        };
        (
            forward,
            if is_batch && !replies.is_empty() {
                Some(format!("[{}]", replies.join(",")))
            } else {
                replies.pop()
            },
        )
    }

    fn judge(&self, message: &str) -> Verdict {
        let Some(Envelope { id, method, params }) = object(message) else {
            return Verdict::Stop(Some(fault(
                None,
                INVALID_REQUEST,
                "the message is not JSON-RPC, or has a field twice",
            )));
        };
        if method.as_deref() != Some("tools/call") {
            return Verdict::Pass;
        }
        let Some(call) = params.and_then(|params| object(params.get())) else {
            return Verdict::Stop(id.map(|_| {
                fault(id, INVALID_PARAMS, "the call needs one `name`, and at most one `arguments`")
            }));
        };
        let Err(refusal) = self.check(call) else { return Verdict::Pass };
        tracing::warn!("refused a tool call: {refusal}");
        // A result and not an error, so that the model reads it. The newest revision requires
        // `resultType`, and the older ones ignore it.
        let rule = refusal.rule.as_deref().unwrap_or(&refusal.reason);
        let text = format!("paveo refused this call ({rule}). {}", refusal.for_model);
        let result = json!({"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": true});
        Verdict::Stop(id.map(|_| reply(id, "result", &result)))
    }

    fn check(&self, call: ToolCall) -> Result<(), Refusal> {
        let request =
            to_raw_value(&call).map_err(|_| Refusal::config("the call cannot be read", ""))?;
        let message = Message {
            agent: self.agent.clone(),
            principal: self.principal.clone(),
            session: Some(self.session.clone()),
            cwd: self.cwd.clone(),
            request: Some(&*request),
            ..Message::new(Op::Check)
        };
        // A connection for each call costs microseconds, and never outlives its daemon.
        let answer = Client::connect(&self.home, PATIENCE)?.ask(&message, PATIENCE)?;
        answer.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        answer.refusal.map_or(Ok(()), Err)
    }
}

/// serde would also read a struct from an array.
fn object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    json.starts_with('{').then(|| serde_json::from_str(json).ok())?
}

fn fault(id: Option<&RawValue>, code: i32, message: &str) -> String {
    reply(id, "error", &json!({"code": code, "message": format!("paveo: {message}")}))
}

/// The id goes back as it was spelt.
fn reply(id: Option<&RawValue>, key: &str, value: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{value}}}"#, id.map_or("null", RawValue::get))
}

/// Holds stdout from a line's first byte to its last, so that no refusal lands inside one.
fn pass_lines(mut server: impl BufRead) -> io::Result<()> {
    let mut in_line = None;
    while let bytes @ [.., last] = server.fill_buf()? {
        let (length, stdout) = (bytes.len(), in_line.get_or_insert_with(|| io::stdout().lock()));
        stdout.write_all(bytes).and_then(|()| stdout.flush())?;
        in_line.take_if(|_| *last == b'\n');
        server.consume(length);
    }
    Ok(())
}

fn to_client(line: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(line).and_then(|()| stdout.flush())
}
