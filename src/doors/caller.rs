//! Who is calling through a door.

use compact_str::CompactString;
use hyper::HeaderMap;
use hyper::header::HeaderValue;

use crate::protocol::{Message, Op};

#[derive(Clone, Default)]
pub struct Caller {
    pub agent: Option<CompactString>,
    pub principal: Option<CompactString>,
    pub session: Option<CompactString>,
    pub run: Option<CompactString>,
}

impl Caller {
    pub fn of(message: &Message) -> Self {
        let Message { agent, principal, session, run, .. } = message;
        let [agent, principal, session, run] = [agent, principal, session, run].map(Clone::clone);
        Self { agent, principal, session, run }
    }

    pub fn message<'a>(&self, op: Op) -> Message<'a> {
        let Self { agent, principal, session, run } = self.clone();
        Message { agent, principal, session, run, ..Message::new(op) }
    }

    /// Each field with its header. Less the prefix, that is its name in a proxy's path.
    pub(super) fn fields(&mut self) -> [(&'static str, &mut Option<CompactString>); 4] {
        let Self { agent, principal, session, run } = self;
        [
            ("x-paveo-agent", agent),
            ("x-paveo-principal", principal),
            ("x-paveo-session", session),
            ("x-paveo-run", run),
        ]
    }

    /// Tells the next door who is calling.
    pub(super) fn write(mut self, headers: &mut HeaderMap) {
        for (name, value) in self.fields() {
            if let Some(Ok(value)) =
                value.as_ref().map(|value| HeaderValue::from_bytes(value.as_bytes()))
            {
                headers.insert(name, value);
            }
        }
    }
}
