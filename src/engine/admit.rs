//! The decision: whether a call may leave.

use std::cmp::Reverse;
use std::time::Instant;

use foldhash::HashSet;
use jiff::Timestamp;

use super::Engine;
use super::assess::{Assessed, denied, unknown};
use super::fit::{Cost, Plan};
use super::order::Check;
use super::record::{Action, Decision, Record, ReservationId};
use super::sharing::Reach;
use crate::ledger::{Bucket, Name, Standing, Who};
use crate::money::Usd;
use crate::prices::stem;
use crate::protocol::{Admitted, ErrorKind, Estimate, Refusal, Reply, Shortfall};

/// The balances that waiting calls are short of. A later call that waits queues behind them.
#[derive(Default)]
pub struct Contested(HashSet<(Name, Bucket)>);

impl Contested {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

pub enum Patience<'a> {
    None,
    Waiting(&'a mut Contested),
    RanOut,
}

impl Engine {
    /// `None` means that the call should wait: nothing was decided or recorded.
    /// A call with a `since`, the time that it came, may wait for a lease whatever its patience.
    pub fn admit(
        &mut self,
        check: &Check,
        mut patience: Patience,
        since: Option<Instant>,
    ) -> Option<Reply> {
        let planned = self.permitted(check).and_then(|cost| match self.retried(check) {
            Some(seq) => Ok(Verdict::Again(seq)),
            None => match self.reach(&check.who, cost, since)? {
                Some(reach) => self.afford(&check.who, cost, &mut patience, reach),
                None => Ok(Verdict::Wait),
            },
        });
        let (who, Assessed { action, would_deny, .. }) = (&check.who, &check.assessed);
        let answer = match planned {
            Ok(Verdict::Wait) => return None,
            Ok(Verdict::Again(seq)) => Ok(seq),
            Ok(Verdict::Hold(cost, plan)) => self
                .note_shadow(who, action, would_deny.as_ref())
                .and_then(|()| self.hold(check, cost, &plan)),
            Err(refusal) => self
                .note_shadow(who, action, would_deny.as_ref())
                .and_then(|()| Err(self.refuse(who, action, refusal))),
        };
        Some(answer.map_or_else(Reply::from, |seq| Reply::Allow(self.admitted(check, seq))))
    }

    pub fn admit_now(&mut self, check: &Check) -> Reply {
        self.admit(check, Patience::None, None).expect("only a patient call waits")
    }

    /// Says whether the call would be admitted, and records nothing.
    pub(super) fn foresee(&self, check: &Check, mut estimate: Box<Estimate>) -> Reply {
        let verdict = self
            .permitted(check)
            .and_then(|cost| self.afford(&check.who, cost, &mut Patience::None, Reach::AllHosts));
        (estimate.fits, estimate.refusal) = (Some(verdict.is_ok()), verdict.err());
        Reply::Estimate(estimate)
    }

    pub(super) fn is_running(&self) -> Result<(), Refusal> {
        if !self.journal.state().stopped {
            return Ok(());
        }
        let message = "paveo has been told to stop every call".into();
        Err(denied("stopped", "paveo.stop", message, "`paveo resume` lifts that."))
    }

    fn permitted<'c>(&self, check: &'c Check) -> Result<&'c Cost, Refusal> {
        let state = self.journal.state();
        self.is_running()?;
        self.runs_are_open(&check.who)?;
        let cost = check.assessed.cost.as_ref().map_err(Clone::clone)?;
        let is_called = |suspended: &&Name| cost.models.iter().any(|m| stem(m) == stem(suspended));
        if let Some(model) = state.suspended.iter().find(is_called) {
            let message = format!(
                "{model} is suspended, because a call to it was billed for more than paveo had bounded"
            );
            let remedy = "Look at the record that suspended it, run `paveo price update`, then `paveo resume`.";
            return Err(
                unknown("model_suspended", message, remedy.into()).under_rule(model.as_str())
            );
        }
        Ok(cost)
    }

    fn retried(&self, check: &Check) -> Option<u64> {
        self.journal.state().retries.get(check.retry_digest.as_ref()?).copied()
    }

    fn afford<'c>(
        &self,
        who: &Who,
        cost: &'c Cost,
        patience: &mut Patience,
        reach: Reach,
    ) -> Result<Verdict<'c>, Refusal> {
        let ledger = &self.journal.state().ledger;
        // A run's budget is the caller's own choice, so it is no leave to spend.
        let standings: Vec<_> =
            self.standings(who, reach).filter(|_| ledger.covers(&who.agent)).collect();
        let (Some(tightest), Some(emptiest)) = (
            standings.iter().min_by_key(|s| s.left()),
            standings.iter().min_by_key(|s| s.unspent()),
        ) else {
            let (agent, remedy) = (&who.agent, "Give it a `budget:` in the policy.");
            return Err(denied(
                "no_budget",
                format!("agents.{agent}.budget"),
                format!("no budget covers agent `{agent}`"),
                remedy,
            ));
        };
        let plan =
            cost.plan(tightest.left(), standings.iter().any(|standing| !standing.held.is_zero()));
        let fits = plan.amount <= tightest.left();
        let key = |standing: &Standing| (standing.budget.id.clone(), standing.bucket.clone());
        if let Patience::Waiting(Contested(contested)) = patience
            && fits
            && !plan.amount.is_zero()
            && !contested.is_empty()
            && standings.iter().any(|standing| contested.contains(&key(standing)))
        {
            return Ok(Verdict::Wait);
        }
        if fits {
            return Ok(Verdict::Hold(cost, plan));
        }
        let least = cost.plan(emptiest.unspent(), false).amount;
        if least > emptiest.unspent() {
            return Err(over_budget("budget_exceeded", emptiest, least));
        }
        match patience {
            Patience::None => Err(over_budget("budget_exceeded", tightest, plan.amount)),
            Patience::RanOut => Err(over_budget("wait_expired", tightest, plan.amount)),
            Patience::Waiting(Contested(contested)) => {
                contested.extend(
                    standings.iter().filter(|standing| standing.left() < plan.amount).map(key),
                );
                Ok(Verdict::Wait)
            }
        }
    }

    pub(super) fn note_shadow(
        &mut self,
        who: &Who,
        action: &Action,
        would_deny: Option<&Refusal>,
    ) -> Result<(), Refusal> {
        let record = would_deny.map(|why| Record::refusal(Decision::WouldDeny, who, action, why));
        record.map_or(Ok(()), |record| self.journal.write(record).map(drop))
    }

    /// Records a refusal, and returns what to tell the caller.
    pub(super) fn refuse(&mut self, who: &Who, action: &Action, mut refusal: Refusal) -> Refusal {
        match self.journal.write(Record::refusal(Decision::Deny, who, action, &refusal)) {
            Ok(seq) => refusal.seq = Some(seq),
            Err(unrecorded) => return unrecorded,
        }
        // Not if it is only the holds in flight that leave no room.
        if let Some(short) = &refusal.shortfall
            && short.spent_usd + short.requested_usd > short.limit_usd
        {
            self.watch(who, Some(&short.budget));
        }
        refusal
    }

    fn hold(&mut self, check: &Check, cost: &Cost, plan: &Plan) -> Result<u64, Refusal> {
        let seq = self.journal.write(Record {
            action: Some(check.assessed.action.clone()),
            reservation_id: Some(ReservationId::new(self.journal.head().seq + 1)),
            estimated_cost_usd: Some(plan.amount),
            rate_key: Some(plan.quote.terms().rate_key()),
            prices_version: Some(self.table.version().into()),
            bound: Some(plan.bound),
            shape: Some(cost.shape),
            expires_at: Some(self.journal.now().checked_add(check.ttl).unwrap_or(Timestamp::MAX)),
            retry_digest: check.retry_digest.clone(),
            fitted: plan.fitted,
            recalled_tokens: cost.recalled.tokens,
            unmetered_usd: Some(cost.unmetered).filter(|usd| !usd.is_zero()),
            ..Record::about(Decision::Allow, &check.who)
        })?;
        self.expiries.push(Reverse((self.elapsed + check.ttl, seq)));
        self.lessons.extend(cost.recalled.lesson.map(|lesson| (seq, lesson)));
        Ok(seq)
    }

    fn admitted(&self, check: &Check, seq: u64) -> Admitted {
        let hold = &self.journal.state().ledger.holds()[&seq];
        Admitted {
            reservation_id: hold.ticket.id.text(),
            reserved_usd: hold.amount,
            remaining_usd: self.remaining(&hold.who),
            bound: hold.ticket.bound,
            seq,
            fitted: hold.ticket.fitted,
            would_deny: check.assessed.would_deny.clone(),
            request: None,
        }
    }

    pub(super) fn remaining(&self, who: &Who) -> Usd {
        self.standings(who, Reach::AllHosts)
            .map(|standing| standing.left())
            .min()
            .unwrap_or_default()
    }
}

enum Verdict<'c> {
    Hold(&'c Cost, Plan<'c>),
    /// The open hold that the same key and body made.
    Again(u64),
    Wait,
}

fn over_budget(reason: &str, standing: &Standing, requested: Usd) -> Refusal {
    let Standing { budget, limit, spent, held, resets_at, .. } = *standing;
    let id = &budget.id;
    let resets = resets_at.map_or("never resets".into(), |at| format!("resets at {at}"));
    let unproven =
        if standing.unproven { ", since a repair could not prove its balance" } else { "" };
    let message = format!(
        "this call may cost {}, and budget `{id}` has {} left of {}{unproven}: {} is spent, {} is held, and it {resets}",
        requested.dollars(),
        standing.left().dollars(),
        limit.dollars(),
        spent.dollars(),
        held.dollars(),
    );
    let whose = match (&standing.bucket.principal, &standing.bucket.session) {
        (None, None) => "",
        (Some(_), None) => " --principal ID",
        (None, Some(_)) => " --session ID",
        (Some(_), Some(_)) => " --principal ID --session ID",
    };
    let remedy = if budget.shared {
        "Raise its `limit_usd` on every host; `paveo status` shows who has what.".into()
    } else {
        format!("Top it up with `paveo grant {id} USD{whose}`.")
    };
    let mut refusal =
        Refusal::new(ErrorKind::BudgetExceeded, reason, message, remedy).under_rule(id.as_str());
    refusal.shortfall = Some(Shortfall {
        budget: id.clone(),
        limit_usd: limit,
        spent_usd: spent,
        held_usd: held,
        requested_usd: requested,
        resets_at,
    });
    refusal
}
