//! Calls that would fit once the holds in flight settle, first come first served.

use std::collections::VecDeque;
use std::time::Instant;

use super::job::{Job, Outbox};
use crate::engine::{Contested, Engine, Order, Patience};
use crate::protocol::Refusal;

const MOST_WAITERS: usize = 10_000;

#[derive(Default)]
pub struct Queue {
    /// Each with its deadline.
    waiters: VecDeque<(Job, Instant)>,
    contested: Contested,
    closed: bool,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.waiters.iter().filter(|(job, _)| !job.is_abandoned()).count()
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.waiters.iter().map(|(_, deadline)| *deadline).min()
    }

    /// Answers at once if it can. Returns whether the call waits.
    pub fn join(
        &mut self,
        engine: &mut Engine,
        job: Job,
        now: Instant,
        outbox: &mut Outbox,
    ) -> bool {
        let deadline = match &job.order {
            Ok(Order::Check(check)) if self.waiters.len() < MOST_WAITERS => now + check.wait,
            _ => now,
        };
        self.judge(engine, (job, deadline), now, outbox)
    }

    /// Gives every waiter, in order, another look at the budgets.
    pub fn serve(&mut self, engine: &mut Engine, now: Instant, outbox: &mut Outbox) {
        self.contested.clear();
        for (mut job, deadline) in std::mem::take(&mut self.waiters) {
            if !job.is_abandoned() {
                job.refresh(engine);
                self.judge(engine, (job, deadline), now, outbox);
            }
        }
    }

    /// Answers the waiter that `cancel` names, if it is still here.
    pub fn withdraw(&mut self, cancel: &Job, outbox: &mut Outbox) {
        let place = self.waiters.iter().position(|(job, _)| job.is_labelled_like(cancel));
        if let Some((job, _)) = place.and_then(|place| self.waiters.remove(place)) {
            outbox.push(job, Refusal::config("the call was cancelled while it waited", "").into());
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// From now on, a call that would have to wait is turned away.
    pub fn close(&mut self) {
        self.closed = true;
    }

    fn judge(
        &mut self,
        engine: &mut Engine,
        (job, deadline): (Job, Instant),
        now: Instant,
        outbox: &mut Outbox,
    ) -> bool {
        let reply = match &job.order {
            Ok(Order::Check(check)) if now < deadline => {
                engine.admit(check, Patience::Waiting(&mut self.contested))
            }
            Ok(Order::Check(check)) => engine.admit(check, Patience::RanOut),
            _ => Some(job.execute(engine)),
        };
        let turned_away =
            || Refusal::no_answer("the daemon stopped while this call was waiting").into();
        let Some(reply) = reply.or_else(|| self.closed.then(turned_away)) else {
            self.waiters.push_back((job, deadline));
            return true;
        };
        outbox.push(job, reply);
        false
    }
}
