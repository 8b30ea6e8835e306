//! Closing a hold, and correcting one that was closed on less evidence.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use super::Engine;
use super::record::{Action, Decision, Record, ReservationId};
use super::state::{Ticket, hold_in};
use crate::audit::lines_mentioning;
use crate::ledger::Hold;
use crate::money::Usd;
use crate::protocol::{Certainty, Closed, Refusal, Reply};
use crate::providers::{BadResponse, Outcome, Receipt, Usage};

/// What a closing rests on, weakest first. Only stronger evidence replaces a charge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Expired,
    Released,
    Unbilled,
    UsageMissing,
    Recorded,
}

impl Evidence {
    const ALL: [Self; 5] =
        [Self::Expired, Self::Released, Self::Unbilled, Self::UsageMissing, Self::Recorded];

    fn reason(self) -> &'static str {
        match self {
            Self::Expired => "expired",
            Self::Released => "released",
            Self::Unbilled => "unbilled",
            Self::UsageMissing => "usage_missing",
            Self::Recorded => "recorded",
        }
    }

    fn of(record: &Record) -> Self {
        let named = |evidence: &Self| record.reason.as_deref() == Some(evidence.reason());
        Self::ALL.into_iter().find(named).unwrap_or(Self::Recorded)
    }
}

/// A hold, and the record that last closed it with that record's number.
struct Found {
    hold: Hold<Ticket>,
    closed: Option<(u64, Record)>,
}

impl Engine {
    pub(super) fn settle(
        &mut self,
        id: ReservationId,
        receipt: &Receipt,
    ) -> Result<Reply, Refusal> {
        let found = self.find(id)?;
        let record = match receipt.outcome(found.hold.ticket.shape).map_err(unreadable)? {
            Outcome::Used(usage) => {
                if let Some(lesson) = self.lessons.get(&id.seq) {
                    let agent = &found.hold.who.agent;
                    self.recall.learn(agent, lesson, &usage, receipt.response_id());
                }
                self.charge(&found.hold, &usage)
            }
            Outcome::Unbilled => closing(&found.hold, Evidence::Unbilled),
            Outcome::Unfinished => closing(&found.hold, Evidence::UsageMissing),
        };
        self.close(found, record)
    }

    pub(super) fn release(&mut self, id: ReservationId) -> Result<Reply, Refusal> {
        let found = self.find(id)?;
        let record = closing(&found.hold, Evidence::Released);
        self.close(found, record)
    }

    /// Charges in full each hold whose time is up, since its call may have been billed.
    pub(super) fn expire_due(&mut self) -> Result<(), Refusal> {
        while let Some(&Reverse((deadline, seq))) = self.expiries.peek()
            && deadline <= self.elapsed
        {
            self.expiries.pop();
            self.expire(seq)?;
        }
        // Closed holds leave their deadlines behind, until those outnumber the rest.
        let holds = self.journal.state().ledger.holds();
        if self.expiries.len() > 2 * holds.len() + 1024 {
            self.expiries.retain(|Reverse((_, seq))| holds.contains_key(seq));
        }
        Ok(())
    }

    /// Charges an open hold in full.
    pub fn expire(&mut self, seq: u64) -> Result<(), Refusal> {
        self.lessons.remove(&seq);
        let who = self.journal.state().ledger.holds().get(&seq).map(|hold| hold.who.clone());
        self.journal.expire(seq)?;
        who.iter().for_each(|who| self.watch(who, None));
        Ok(())
    }

    fn charge(&self, hold: &Hold<Ticket>, usage: &Usage) -> Record {
        let ticket = &hold.ticket;
        let priced = self.policy.as_ref().zip(ticket.rate_key.parse().ok());
        let Some(charge) = priced
            .and_then(|(policy, terms)| policy.prices.charge(&terms, usage, ticket.admitted_at))
        else {
            // The model has lost its price since the check.
            return closing(hold, Evidence::UsageMissing);
        };
        let broke_bound =
            charge.unknown || (charge.cost > hold.amount && ticket.bound == Certainty::Hard);
        Record {
            actual_cost_usd: Some(charge.cost + ticket.unmetered),
            usage_by_class: Some(charge.by_class),
            prices_version: Some(self.table.version().into()),
            suspends: broke_bound.then(|| ticket.model()),
            ..closing(hold, Evidence::Recorded)
        }
    }

    fn close(
        &mut self,
        Found { hold, closed }: Found,
        mut record: Record,
    ) -> Result<Reply, Refusal> {
        self.lessons.remove(&hold.ticket.id.seq);
        let (seq, record) = match closed {
            Some((seq, earlier)) if Evidence::of(&earlier) >= Evidence::of(&record) => {
                (seq, earlier)
            }
            earlier => {
                record.replaces_usd = earlier.and_then(|(_, earlier)| earlier.actual_cost_usd);
                (self.journal.write(&mut record)?, record)
            }
        };
        self.watch(&hold.who, None);
        let closed = Closed {
            reservation_id: hold.ticket.id.text(),
            cost_usd: record.actual_cost_usd.unwrap_or_default(),
            remaining_usd: self.remaining(&hold.who),
            seq,
            reason: record.reason.filter(|reason| reason != Evidence::Recorded.reason()),
            suspended: record.suspends,
        };
        Ok(if record.decision == Decision::Release {
            Reply::Release(closed)
        } else {
            Reply::Settle(closed)
        })
    }

    fn find(&mut self, id: ReservationId) -> Result<Found, Refusal> {
        match self.journal.state().ledger.holds().get(&id.seq) {
            Some(hold) if hold.ticket.id == id => {
                return Ok(Found { hold: Hold::clone(hold), closed: None });
            }
            None if id.seq <= self.journal.head().seq => {}
            _ => return Err(unknown_reservation()),
        }
        let (mut hold, mut closed) = (None, None);
        self.journal.read(|files| {
            lines_mentioning(files, id.seq, &format!(r#""reservation_id":"{id}""#), |line| {
                let Ok(record) = line.decode::<Record>() else {
                    return ControlFlow::Continue(());
                };
                if record.decision == Decision::Allow {
                    hold = hold_in(&record);
                    return ControlFlow::Continue(());
                }
                let is_final = Evidence::of(&record) == Evidence::Recorded;
                closed = Some((line.link.seq, record));
                if is_final { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        })?;
        hold.filter(|_| closed.is_some())
            .map(|hold| Found { hold, closed })
            .ok_or_else(unknown_reservation)
    }
}

impl super::journal::Journal {
    pub(super) fn expire(&mut self, seq: u64) -> Result<(), Refusal> {
        let Some(hold) = self.state().ledger.holds().get(&seq) else {
            return Ok(());
        };
        self.write(closing(hold, Evidence::Expired)).map(drop)
    }
}

fn closing(hold: &Hold<Ticket>, evidence: Evidence) -> Record {
    let (decision, cost) = match evidence {
        Evidence::Expired => (Decision::Expire, hold.amount),
        Evidence::Released => (Decision::Release, Usd::ZERO),
        Evidence::Unbilled => (Decision::Settle, Usd::ZERO),
        Evidence::UsageMissing | Evidence::Recorded => (Decision::Settle, hold.amount),
    };
    Record {
        action: Some(Action::Llm { model: hold.ticket.model() }),
        reason: Some(evidence.reason().into()),
        reservation_id: Some(hold.ticket.id),
        estimated_cost_usd: Some(hold.amount),
        actual_cost_usd: Some(cost),
        rate_key: Some(hold.ticket.rate_key.clone()),
        bound: Some(hold.ticket.bound),
        ..Record::about(decision, &hold.who)
    }
}

pub fn unreadable(BadResponse(message): BadResponse) -> Refusal {
    Refusal::config(message, "The hold stays open.")
}

pub fn unknown_reservation() -> Refusal {
    let mut refusal = Refusal::config(
        "this home has no such reservation",
        "Give the `reservation_id` that `check` answered with.",
    );
    refusal.reason = "reservation_unknown".into();
    refusal
}
