//! Holds and runs that last only as long as the connection that asked for them.

use foldhash::HashMap;

use super::job::{AnswerTo, Job};
use crate::engine::Engine;
use crate::ledger::Name;
use crate::protocol::Reply;

#[derive(Default)]
pub struct Attached {
    /// By reservation id, each with its record's number.
    holds: HashMap<Name, (u64, AnswerTo)>,
    runs: HashMap<Name, AnswerTo>,
}

impl Attached {
    pub fn note(&mut self, job: &Job, reply: &Reply) {
        match reply {
            Reply::Allow(hold) if job.attaches() => {
                self.holds.insert(hold.reservation_id.clone(), (hold.seq, job.answer_to.clone()));
            }
            Reply::Run(opened) if job.attaches() => {
                drop(self.runs.insert(opened.run.clone(), job.answer_to.clone()))
            }
            Reply::Settle(closed) | Reply::Release(closed) => {
                drop(self.holds.remove(&closed.reservation_id))
            }
            Reply::End(ended) => drop(self.runs.remove(&ended.run)),
            _ => {}
        }
    }

    /// A door that died will never settle, so its holds are charged now and not in an hour.
    /// A failure to record stays in the engine, which refuses whatever comes next.
    pub fn close_orphans(&mut self, engine: &mut Engine) {
        for (_, (seq, _)) in self.holds.extract_if(|_, (_, owner)| owner.is_closed()) {
            let _ = engine.expire(seq);
        }
        for (run, _) in self.runs.extract_if(|_, owner| owner.is_closed()) {
            let _ = engine.end_run(&run);
        }
    }
}
