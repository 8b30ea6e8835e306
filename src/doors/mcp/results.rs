//! From the server to the client. Bytes pass as they come, except while a result is awaited that
//! the gate must read first.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, Write};
use std::sync::{MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::wire::{self, Messages};
use super::{Relay, to_client};
use crate::doors::inspect::{self, Objection};
use crate::protocol::Refusal;

/// The requests whose results the gate is to read.
#[derive(Default)]
pub struct Awaited {
    ids: HashSet<String>,
    has_had_any: bool,
}

impl Awaited {
    pub fn add(&mut self, id: &RawValue) {
        self.ids.insert(key(id));
        self.has_had_any = true;
    }

    /// A call that runs as a task has its result fetched later, by a request that names no tool.
    pub fn add_if_task(&mut self, id: &RawValue, method: &str) {
        if self.has_had_any && matches!(method, "tasks/get" | "tasks/result") {
            self.add(id);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }
}

/// A server may respell an id, and clients take `7`, `7.0` and `"7"` for one.
fn key(id: &RawValue) -> String {
    let text = serde_json::from_str(id.get()).unwrap_or_else(|_| id.get().to_owned());
    text.parse::<f64>().map_or(text, |number| number.to_string())
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

impl Relay {
    pub(super) fn awaited(&self) -> MutexGuard<'_, Awaited> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds stdout from a line's first byte to its last, so that no refusal lands inside one.
    pub(super) fn pass_lines(&self, mut server: impl BufRead) -> io::Result<()> {
        let mut in_line = None;
        while let mut bytes @ [_, ..] = server.fill_buf()? {
            if !self.awaited().is_empty() {
                if in_line.is_none() {
                    self.pass_read_line(&mut server)?;
                    continue;
                }
                // This line began before the call was sent, but the next may answer it.
                bytes = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
            }
            let (length, stdout) =
                (bytes.len(), in_line.get_or_insert_with(|| io::stdout().lock()));
            stdout.write_all(bytes).and_then(|()| stdout.flush())?;
            in_line.take_if(|_| bytes.ends_with(b"\n"));
            server.consume(length);
        }
        Ok(())
    }

    /// A line that cannot be read here may still be a result to a more lenient client.
    fn pass_read_line(&self, server: &mut impl BufRead) -> io::Result<()> {
        let mut line = Vec::new();
        let fits = wire::read_line(server, &mut line)?;
        let text = String::from_utf8_lossy(&line);
        let read = Messages::parse(text.as_bytes()).filter(|_| fits).and_then(|messages| {
            let screened = messages.each.iter().map(|message| self.screen(message.get()));
            Some((screened.collect::<Option<Vec<_>>>()?, messages))
        });
        match read {
            Some((screened, messages)) if screened.iter().any(|m| matches!(m, Cow::Owned(_))) => {
                to_client(messages.line_of(&screened).as_bytes())
            }
            Some(_) => to_client(&line),
            None => {
                tracing::warn!(
                    "dropped a line from the server that is not JSON-RPC, or is too long"
                );
                Ok(())
            }
        }
    }

    /// What the client gets for a message. `None` if it is not JSON-RPC.
    fn screen<'m>(&self, message: &'m str) -> Option<Cow<'m, str>> {
        let Response { id, result, error } = wire::object(message)?;
        let id = id.filter(|id| self.awaited().ids.contains(&key(id)));
        let Some((id, content)) = id.zip(result.or(error)) else { return Some(message.into()) };
        let objection = Objection::of(self.ask(&inspect::result(&self.caller, content.get())));
        self.awaited().ids.remove(&key(id));
        Some(match objection {
            None => message.into(),
            Some(Objection::Warn(why)) => {
                tracing::warn!("flagged a tool's result: {why}");
                let warned = result.and_then(|result| with_warning(result, &why));
                warned.map_or(message.into(), |result| {
                    wire::reply(Some(id), "result", &result).into()
                })
            }
            Some(Objection::Withhold(why)) => {
                tracing::warn!("withheld a tool's result: {why}");
                wire::refusal(id, "withheld this result", &why).into()
            }
        })
    }
}

/// With a block of text in front of the others, if it has any.
fn with_warning(result: &RawValue, why: &Refusal) -> Option<Box<RawValue>> {
    let mut fields: BTreeMap<String, &RawValue> = wire::object(result.get())?;
    let mut blocks: Vec<&RawValue> = serde_json::from_str(fields.get("content")?.get()).ok()?;
    let warning = to_raw_value(&wire::text_block("flagged this result", why)).ok()?;
    blocks.insert(0, &warning);
    let content = to_raw_value(&blocks).ok()?;
    fields.insert("content".into(), &content);
    to_raw_value(&fields).ok()
}
