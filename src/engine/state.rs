//! Everything that the daemon knows, as a fold over the records.

use std::collections::BTreeSet;

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::alerts::Alerted;
use super::record::{Decision, InForce, Record, ReservationId, repaired};
use crate::gate::Taints;
use crate::ledger::{Hold, Ledger, Name};
use crate::money::Usd;
use crate::protocol::{Certainty, Fitted};
use crate::providers::Shape;
use crate::rules::Memory;

/// What it takes to settle a hold, or to give its answer again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub id: ReservationId,
    pub admitted_at: Timestamp,
    pub expires_at: Timestamp,
    pub rate_key: CompactString,
    pub shape: Shape,
    pub bound: Certainty,
    pub retry_digest: Option<CompactString>,
    pub fitted: Option<Fitted>,
    pub unmetered: Usd,
}

impl Ticket {
    pub fn model(&self) -> Name {
        crate::prices::Terms::model_in(&self.rate_key)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub ledger: Ledger<Ticket>,
    pub policy: Option<InForce>,
    /// The time of the last record.
    pub clock: Timestamp,
    pub stopped: bool,
    pub suspended: BTreeSet<Name>,
    /// A repair opened this chain, so what was spent before then is not in it.
    pub history_starts: Option<Timestamp>,
    /// The open holds that were given a key.
    pub retries: HashMap<CompactString, u64>,
    pub memory: Memory,
    pub taints: Taints,
    pub alerted: Alerted,
}

/// A line of the log, read as one of our records if it is one.
pub type Decoded = serde_json::Result<Record>;

impl State {
    /// Folds in a record from disk. Python paveo's, which may start a chain, hold no state.
    pub fn replay(&mut self, seq: u64, record: &Decoded) -> Result<(), String> {
        match record {
            Ok(record) => self.apply(seq, record),
            Err(_) if self.policy.is_none() => Ok(()),
            Err(why) => Err(format!("this version of paveo cannot read it: {why}")),
        }
    }

    /// The only way that state changes, live or in recovery.
    pub fn apply(&mut self, seq: u64, record: &Record) -> Result<(), String> {
        self.try_apply(seq, record)
            .ok_or_else(|| "it lacks a field, or names a budget that is not in force".into())
    }

    fn try_apply(&mut self, seq: u64, record: &Record) -> Option<()> {
        self.clock = record.ts;
        self.obey(record);
        self.memory.forget_until(record.ts);
        self.taints.forget_until(record.ts);
        self.alerted.follow(record);
        match record.decision {
            Decision::Allow if record.reservation_id.is_some() => {
                self.ledger.hold(seq, hold_in(record).filter(|hold| hold.ticket.id.seq == seq)?);
                self.retries.extend(record.retry_digest.clone().map(|digest| (digest, seq)));
            }
            Decision::Allow => {
                self.memory.remember(record.marks.as_deref().unwrap_or_default(), seq, record.ts)
            }
            Decision::Deny
            | Decision::WouldDeny
            | Decision::Gate
            | Decision::SensitiveData
            | Decision::Alert => {}
            Decision::Settle | Decision::Release | Decision::Expire => {
                let (hold, who, cost, replaces) = record.closing()?;
                let closed = self.ledger.close(hold, &who, cost, replaces);
                if let Some(digest) = closed.and_then(|hold| hold.ticket.retry_digest) {
                    self.retries.remove(&digest);
                }
            }
            Decision::Policy => self.ledger.enact(record.policy.as_ref()?.budgets.clone())?,
            Decision::Period => self.ledger.turn(record.budget.as_ref()?, record.window?, seq)?,
            Decision::Run => self.ledger.open_run(record.run.clone()?, record.limit_usd),
            Decision::End => self.ledger.end_run(record.run.as_ref()?)?,
            Decision::Lease | Decision::Return => {
                let (budget, tenure) = (record.budget.as_ref()?, record.tenure.as_deref().cloned());
                self.ledger.lease(budget, tenure, record.leased_usd?, seq)?;
            }
            Decision::Grant => {
                let bucket = (record.all != Some(true)).then(|| record.bucket());
                self.ledger.grant(record.budget.as_ref()?, bucket, record.granted_usd?)?;
            }
            Decision::Repair if record.reason.as_deref() == Some(repaired::DAMAGED_LOG) => {
                self.history_starts = Some(record.ts);
            }
            // Times from a wrong clock would count against a rate or a session until the right one got there.
            Decision::Repair if record.reason.as_deref() == Some(repaired::CLOCK) => {
                self.memory.forget_until(Timestamp::MAX);
                self.taints.forget_until(Timestamp::MAX);
            }
            Decision::Repair | Decision::Stop | Decision::Resume => {}
        }
        Some(())
    }

    /// The part of a record that needs no record before it, and so outlives damage to the log.
    pub fn obey(&mut self, record: &Record) {
        self.suspended.extend(record.suspends.clone());
        if let Some(until) = record.taints_until {
            self.taints.taint(record.session.as_deref().unwrap_or_default(), until);
        }
        if let Some(enactment) = &record.policy {
            self.policy = Some(enactment.in_force.clone());
        }
        match record.decision {
            Decision::Stop => self.stopped = true,
            Decision::Resume => {
                self.stopped = false;
                self.suspended.clear();
            }
            _ => {}
        }
    }
}

/// The hold that an `allow` record made.
pub fn hold_in(record: &Record) -> Option<Hold<Ticket>> {
    let ticket = Ticket {
        id: record.reservation_id?,
        admitted_at: record.ts,
        expires_at: record.expires_at?,
        rate_key: record.rate_key.clone()?,
        shape: record.shape?,
        bound: record.bound?,
        retry_digest: record.retry_digest.clone(),
        fitted: record.fitted,
        unmetered: record.unmetered_usd.unwrap_or_default(),
    };
    Some(Hold { who: record.who()?, amount: record.estimated_cost_usd?, ticket })
}
