//! Keeping a connection's replies in order. Any check may wait for a lease, and a client that
//! gives no `id` would take the reply that overtook it for its own.

use std::collections::BTreeMap;

use super::job::{Answer, Job};
use crate::engine::Order;

#[derive(Default)]
pub struct Turns {
    given: u64,
    next: u64,
    early: BTreeMap<u64, Box<Answer>>,
}

impl Turns {
    /// A call that asks to wait gets no turn, since it expects to be overtaken.
    pub fn give(&mut self, job: &mut Job) {
        let is_patient = matches!(&job.order, Ok(Order::Check(check)) if !check.wait.is_zero());
        if !job.has_id() && !is_patient {
            job.turn = Some(self.given);
            self.given += 1;
        }
    }

    pub fn write(&mut self, answer: Box<Answer>, out: &mut Vec<u8>) {
        match answer.turn() {
            None => answer.write(out),
            Some(turn) if turn != self.next => drop(self.early.insert(turn, answer)),
            Some(_) => {
                let mut due = Some(answer);
                while let Some(answer) = due {
                    answer.write(out);
                    self.next += 1;
                    due = self.early.remove(&self.next);
                }
            }
        }
    }
}
