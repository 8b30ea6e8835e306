//! Calls that would fit once the holds in flight settle or a lease comes, first come first served.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::job::{Job, Outbox};
use crate::engine::{Contested, Engine, Order, Patience};
use crate::protocol::Refusal;

const MOST_WAITERS: usize = 10_000;
/// How often a call that waits for a lease is looked at when nothing else happens.
const LEASE_LOOK: Duration = Duration::from_millis(100);

struct Waiter {
    job: Job,
    /// When it came. `None` if the queue was full.
    since: Option<Instant>,
    next_look: Instant,
}

#[derive(Default)]
pub struct Queue {
    waiters: VecDeque<Waiter>,
    contested: Contested,
    closed: bool,
}

impl Queue {
    /// Whether the order may have to wait.
    pub fn is_for(order: &Order, engine: &Engine) -> bool {
        match order {
            Order::Check(check) => !check.wait.is_zero() || engine.shares(),
            Order::Status => engine.shares(),
            _ => false,
        }
    }

    pub fn len(&self) -> usize {
        let is_call = |job: &Job| matches!(job.order, Ok(Order::Check(_))) && !job.is_abandoned();
        self.waiters.iter().filter(|waiter| is_call(&waiter.job)).count()
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.waiters.iter().map(|waiter| waiter.next_look).min()
    }

    /// Answers at once if it can. Returns whether the call waits.
    pub fn join(
        &mut self,
        engine: &mut Engine,
        job: Job,
        now: Instant,
        outbox: &mut Outbox,
    ) -> bool {
        let since = (self.waiters.len() < MOST_WAITERS).then_some(now);
        self.judge(engine, (job, since), now, outbox)
    }

    /// Gives every waiter, in order, another look at the budgets.
    pub fn serve(&mut self, engine: &mut Engine, now: Instant, outbox: &mut Outbox) {
        self.contested.clear();
        engine.forget_wants();
        for Waiter { mut job, since, .. } in std::mem::take(&mut self.waiters) {
            if !job.is_abandoned() {
                job.refresh(engine);
                self.judge(engine, (job, since), now, outbox);
            }
        }
    }

    /// Answers the waiter that `cancel` names, if it is still here.
    pub fn withdraw(&mut self, cancel: &Job, outbox: &mut Outbox) {
        let place = self.waiters.iter().position(|waiter| waiter.job.is_labelled_like(cancel));
        if let Some(Waiter { job, .. }) = place.and_then(|place| self.waiters.remove(place)) {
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
        (job, since): (Job, Option<Instant>),
        now: Instant,
        outbox: &mut Outbox,
    ) -> bool {
        let mut next_look = now + LEASE_LOOK;
        let reply = match &job.order {
            Ok(Order::Check(check)) => {
                let patience = match since.map(|since| since + check.wait) {
                    Some(deadline) if now < deadline => {
                        next_look = deadline;
                        Patience::Waiting(&mut self.contested)
                    }
                    _ if check.wait.is_zero() => Patience::None,
                    _ => Patience::RanOut,
                };
                engine.admit(check, patience, since)
            }
            Ok(Order::Status) if since.is_some_and(|since| engine.awaits_hosts(since)) => None,
            _ => Some(job.execute(engine)),
        };
        let turned_away =
            || Refusal::no_answer("the daemon stopped while this call was waiting").into();
        let Some(reply) = reply.or_else(|| self.closed.then(turned_away)) else {
            self.waiters.push_back(Waiter { job, since, next_look });
            return true;
        };
        outbox.push(job, reply);
        false
    }
}
