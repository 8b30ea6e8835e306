//! A message on its way to the desk, and its answer on the way back.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bytes::Bytes;
use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;

use super::worker::Office;
use crate::engine::{Engine, Order, Reader};
use crate::protocol::{Passed, Refusal, Reply, Status};

/// Boxed, since a channel allocates room for 32 at a time and each connection has one.
pub type AnswerTo = UnboundedSender<Box<Answer>>;

pub struct Job {
    line: Bytes,
    id: Option<Box<RawValue>>,
    pub order: Result<Order, Refusal>,
    /// Of the reader that made the order.
    edition: Option<u64>,
    /// Closed when the client hangs up.
    pub answer_to: AnswerTo,
    /// Its place among the replies that must keep their order.
    pub turn: Option<u64>,
}

impl Job {
    pub fn read(reader: &Reader, line: Bytes, answer_to: AnswerTo) -> Self {
        let (id, order) =
            contained(|| reader.read(&line)).unwrap_or_else(|fault| (None, Err(fault)));
        Self { line, id, order, edition: Some(reader.edition), answer_to, turn: None }
    }

    /// One that no message asked for.
    pub fn own(order: Order, answer_to: AnswerTo) -> Self {
        Self {
            line: Bytes::new(),
            id: None,
            order: Ok(order),
            edition: None,
            answer_to,
            turn: None,
        }
    }

    pub fn has_id(&self) -> bool {
        self.id.is_some()
    }

    pub fn is_unread_text(&self) -> bool {
        matches!(self.order, Ok(Order::Text(_)))
    }

    /// Has the gate read the text, if this is one. It may block for long.
    pub fn inspect(mut self, office: &Office) -> Self {
        let Ok(Order::Text(text)) = &self.order else {
            return self;
        };
        let (reader, context) = office.desk.brief(text);
        if self.edition != Some(reader.edition) {
            self.read_again(&reader);
        }
        let Ok(Order::Text(text)) = self.order else {
            return self;
        };
        let execute = |order| office.desk.execute(order);
        let order =
            contained(|| reader.inspect(*text, context.as_deref(), office.home.folder(), &execute));
        Self { order: order.flatten(), ..self }
    }

    /// Reads the message again if the policy has changed since.
    pub fn refresh(&mut self, engine: &Engine) {
        if self.edition.is_some_and(|edition| edition != engine.edition()) {
            self.read_again(&engine.reader());
        }
    }

    fn read_again(&mut self, reader: &Reader) {
        let again = Self::read(reader, self.line.clone(), self.answer_to.clone());
        *self = Self { turn: self.turn, ..again };
    }

    pub fn execute(&self, engine: &mut Engine) -> Reply {
        match &self.order {
            Ok(order) => engine.execute(order),
            Err(refusal) => refusal.clone().into(),
        }
    }

    pub fn attaches(&self) -> bool {
        match &self.order {
            Ok(Order::Check(check)) => check.attach,
            Ok(Order::Run { attach, .. }) => *attach,
            _ => false,
        }
    }

    /// Whether both came on one connection, with one `id`.
    pub fn is_labelled_like(&self, other: &Self) -> bool {
        let same_id =
            self.id.as_ref().zip(other.id.as_ref()).is_some_and(|(a, b)| a.get() == b.get());
        same_id && self.answer_to.same_channel(&other.answer_to)
    }

    pub fn is_abandoned(&self) -> bool {
        self.answer_to.is_closed()
    }
}

/// A fault in reading one message refuses that message alone.
fn contained<T>(read: impl FnOnce() -> T) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| {
        let remedy = "This is a bug in paveo, and the daemon's stderr has the place.";
        Refusal::unavailable("reading the message failed", remedy)
    })
}

pub struct Answer {
    pub job: Job,
    pub reply: Reply,
    warnings: Arc<[String]>,
}

impl Answer {
    pub fn turn(&self) -> Option<u64> {
        self.job.turn
    }

    pub fn write(self, out: &mut Vec<u8>) {
        let reply = match &self.job.order {
            Ok(Order::Check(check)) => check.complete(&self.job.line, self.reply),
            _ => self.reply,
        };
        reply.write(self.job.id.as_deref(), &self.warnings, out);
    }
}

/// Replies that may not leave until their batch is on disk.
#[derive(Default)]
pub struct Outbox(Vec<(Job, Reply)>);

impl Outbox {
    pub fn push(&mut self, job: Job, reply: Reply) {
        self.0.push((job, reply));
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Job, Reply)> {
        self.0.iter()
    }

    pub fn statuses(&mut self) -> impl Iterator<Item = &mut Status> {
        self.0.iter_mut().filter_map(|(_, reply)| match reply {
            Reply::Status(status) => Some(&mut **status),
            _ => None,
        })
    }

    /// If the batch was lost, that is everyone's answer; but a daemon can always be shut down,
    /// and a policy may let tool calls fail open.
    pub fn send(self, lost: Option<&Refusal>, warnings: &Arc<[String]>) {
        for (job, reply) in self.0 {
            let reply = match (lost, &job.order, reply) {
                (None, _, reply) | (_, Ok(Order::Shutdown), reply) => reply,
                (_, Ok(Order::Tool(check)), Reply::Pass(passed)) if check.fails_open => {
                    Reply::Pass(Passed { seq: None, ..passed })
                }
                (Some(refusal), ..) => refusal.clone().into(),
            };
            // A client that has gone is owed nothing. Its hold, if it got one, expires.
            let _ = job.answer_to.clone().send(Box::new(Answer {
                job,
                reply,
                warnings: warnings.clone(),
            }));
        }
    }
}
