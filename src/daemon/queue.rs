//! Calls that would fit once the holds in flight settle, first come first served.

use std::collections::VecDeque;
use std::time::Instant;

use bytes::Bytes;
use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;

use super::desk::{Answer, read};
use crate::engine::{Check, Contested, Engine, Order, Patience};
use crate::protocol::{Refusal, Reply};

const MOST_WAITERS: usize = 10_000;

pub struct Waiter {
    pub id: Option<Box<RawValue>>,
    pub line: Bytes,
    pub check: Box<Check>,
    pub deadline: Instant,
    /// Closed when the client hangs up.
    pub answer: UnboundedSender<Answer>,
}

#[derive(Default)]
pub struct Queue {
    waiters: VecDeque<Waiter>,
    contested: Contested,
    closed: bool,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.waiters
            .iter()
            .filter(|waiter| !waiter.answer.is_closed())
            .count()
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.waiters.iter().map(|waiter| waiter.deadline).min()
    }

    /// Answers at once, or keeps the call and answers through its channel.
    pub fn join(
        &mut self,
        engine: &mut Engine,
        mut waiter: Waiter,
        now: Instant,
    ) -> Option<Answer> {
        if self.closed || self.waiters.len() >= MOST_WAITERS {
            waiter.deadline = now;
        }
        let Some(reply) = self.judge(engine, &mut waiter, now) else {
            self.waiters.push_back(waiter);
            return None;
        };
        Some(Answer {
            id: waiter.id,
            reply,
        })
    }

    /// Gives every waiter, in order, another look at the budgets.
    pub fn serve(&mut self, engine: &mut Engine, now: Instant) {
        self.contested.clear();
        for mut waiter in std::mem::take(&mut self.waiters)
            .into_iter()
            .filter(|waiter| !waiter.answer.is_closed())
        {
            match self.judge(engine, &mut waiter, now) {
                Some(reply) => waiter.reply(reply),
                None => self.waiters.push_back(waiter),
            }
        }
    }

    pub fn close(&mut self) {
        self.closed = true;
        let refusal = Refusal::unavailable(
            "the daemon stopped while this call was waiting",
            "Ask again.",
        );
        self.waiters
            .drain(..)
            .for_each(|waiter| waiter.reply(refusal.clone().into()));
    }

    fn judge(&mut self, engine: &mut Engine, waiter: &mut Waiter, now: Instant) -> Option<Reply> {
        if engine.is_outdated(&waiter.check) {
            match read(&engine.reader(), &waiter.line).1 {
                Ok(Order::Check(check)) => waiter.check = check,
                other => {
                    return Some(other.map_or_else(Reply::from, |order| engine.execute(order)));
                }
            }
        }
        let patience = if now < waiter.deadline {
            Patience::Waiting(&mut self.contested)
        } else {
            Patience::RanOut
        };
        engine
            .admit(&waiter.check, patience)
            .map(|reply| waiter.check.complete(&waiter.line, reply))
    }
}

impl Waiter {
    fn reply(self, reply: Reply) {
        // The channel was open a moment ago, and nothing else runs on this thread.
        let _ = self.answer.send(Answer { id: self.id, reply });
    }
}
