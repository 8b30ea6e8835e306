//! What every connection shares: the engine, and the queue in front of it.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use bytes::Bytes;
use serde_json::value::RawValue;
use tokio::net::UnixStream;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;

use super::queue::{Queue, Waiter};
use crate::engine::{Engine, Moment, Order, Reader};
use crate::protocol::{Refusal, Reply};

/// A longer message is read on another thread, so that it holds up nobody else.
const LONGEST_INLINE_BYTES: usize = 512 << 10;

type Read = (Option<Box<RawValue>>, Result<Order, Refusal>);

pub struct Answer {
    pub id: Option<Box<RawValue>>,
    pub reply: Reply,
}

pub struct Desk {
    engine: RefCell<Engine>,
    queue: RefCell<Queue>,
    /// Connections that asked for a shutdown, kept open until it is complete.
    mourners: RefCell<Vec<UnixStream>>,
    /// A call joined the queue, so the next deadline may be sooner.
    pub queued: Notify,
    pub shutdown: Notify,
}

/// A fault in reading one message refuses that message alone.
pub fn read(reader: &Reader, line: &[u8]) -> Read {
    catch_unwind(AssertUnwindSafe(|| reader.read(line))).unwrap_or_else(|_| unread())
}

fn unread() -> Read {
    (
        None,
        Err(Refusal::unavailable(
            "reading the message failed",
            "This is a bug in paveo; the daemon's stderr has the place.",
        )),
    )
}

pub enum Handled {
    Now(Answer),
    Queued,
    Shutdown(Answer),
}

impl Desk {
    pub fn new(engine: Engine) -> Self {
        Self {
            engine: engine.into(),
            queue: RefCell::default(),
            mourners: RefCell::default(),
            queued: Notify::new(),
            shutdown: Notify::new(),
        }
    }

    /// Decides one message. The answer may not leave before [`commit`](Self::commit).
    pub async fn handle(&self, line: Bytes, later: &UnboundedSender<Answer>) -> Handled {
        let (id, order) = self.order_in(&line).await;
        let (engine, mut queue) = (&mut *self.engine.borrow_mut(), self.queue.borrow_mut());
        let mut reply = match order {
            Ok(Order::Check(check)) if check.wait.is_zero() => {
                check.complete(&line, engine.admit_now(&check))
            }
            Ok(Order::Check(check)) => {
                let now = Instant::now();
                let waiter = Waiter {
                    id,
                    line,
                    deadline: now + check.wait,
                    check,
                    answer: later.clone(),
                };
                return queue.join(engine, waiter, now).map_or_else(
                    || {
                        self.queued.notify_one();
                        Handled::Queued
                    },
                    Handled::Now,
                );
            }
            Ok(order @ Order::Shutdown) => {
                return Handled::Shutdown(Answer {
                    id,
                    reply: engine.execute(order),
                });
            }
            Ok(order) => engine.execute(order),
            Err(refusal) => refusal.into(),
        };
        if let Reply::Status(status) = &mut reply {
            status.waiting = queue.len();
        }
        Handled::Now(Answer { id, reply })
    }

    async fn order_in(&self, line: &Bytes) -> Read {
        self.advance();
        while line.len() > LONGEST_INLINE_BYTES {
            let (reader, line) = (self.engine.borrow().reader(), line.clone());
            let read = tokio::task::spawn_blocking(move || read(&reader, &line))
                .await
                .unwrap_or_else(|_| unread());
            self.advance();
            if !matches!(&read.1, Ok(Order::Check(check)) if self.engine.borrow().is_outdated(check))
            {
                return read;
            }
        }
        read(&self.engine.borrow().reader(), line)
    }

    fn advance(&self) {
        self.engine.borrow_mut().advance(Moment::now());
    }

    /// Puts every decision so far on disk, then writes `answers` to `out`.
    pub async fn commit(&self, answers: impl Iterator<Item = Answer>, out: &mut Vec<u8>) {
        let needed = self.engine.borrow().seq();
        if self.engine.borrow().committed() < needed {
            // Lets every other connection that is ready join the batch. The first one back
            // commits for all.
            tokio::task::yield_now().await;
        }
        if self.engine.borrow().committed() < needed {
            self.serve_queue_and_commit();
        }
        let engine = self.engine.borrow();
        let lost = engine
            .failure()
            .filter(|_| engine.committed() < needed)
            .map(Reply::from);
        for Answer { id, reply } in answers {
            let reply = if matches!(reply, Reply::Done { .. }) {
                &reply
            } else {
                lost.as_ref().unwrap_or(&reply)
            };
            reply.write(id.as_deref(), engine.warnings(), out);
        }
    }

    fn serve_queue_and_commit(&self) {
        let engine = &mut *self.engine.borrow_mut();
        self.queue.borrow_mut().serve(engine, Instant::now());
        // Each connection learns of a failure from how far the commits got.
        let _ = engine.commit();
    }

    /// Does what the passing of time, or a waiter's leaving, calls for.
    pub fn catch_up(&self) {
        self.advance();
        self.serve_queue_and_commit();
    }

    pub fn keep_house(&self) {
        self.catch_up();
        self.engine.borrow_mut().keep_house();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.queue.borrow().next_deadline()
    }

    pub fn shut_down_for(&self, stream: UnixStream) {
        self.mourners.borrow_mut().push(stream);
        self.shutdown.notify_one();
    }

    pub fn turn_waiters_away(&self) {
        self.queue.borrow_mut().close();
    }

    pub fn close_down(&self) -> Result<(), Refusal> {
        self.engine.borrow_mut().close_down()
    }
}
