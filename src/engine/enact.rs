//! Putting a policy's budgets in force without handing out money.
//!
//! A budget that counts the same calls over the same window keeps its balances. Any other
//! starts from the spend that the log shows it covers.

use std::io;

use jiff::Timestamp;

use super::journal::Journal;
use super::record::{Decision, Enactment, InForce, Record, repaired};
use crate::audit::{Files, Link, Walk, first_line};
use crate::ledger::{Account, Budget, Enacted};
use crate::money::Usd;
use crate::policy::Policy;
use crate::protocol::Refusal;

/// Adds up what records show of the current windows of some budgets.
pub struct Tally(pub Vec<Account>);

impl Tally {
    pub fn new<'a>(
        budgets: impl Iterator<Item = &'a Budget>,
        policy: &Policy,
        now: Timestamp,
    ) -> Self {
        let account = |budget: &Budget| {
            Account::empty(budget.clone(), budget.period.window(now, &policy.timezone), u64::MAX)
        };
        Self(budgets.map(account).collect())
    }

    pub fn count(&mut self, seq: u64, record: &Record) {
        let closing = record.closing();
        for account in &mut self.0 {
            if record.ts >= account.window.from {
                account.count_from(seq);
            } else if record.reason.as_deref() == Some(repaired::CLOCK) {
                // Whatever their times say, the records so far came before the window.
                *account = Account::empty(account.budget.clone(), account.window, u64::MAX);
            }
            if let Some((hold, who, cost, replaces)) = &closing {
                account.charge(*hold, who, Usd::ZERO, *cost, *replaces);
            }
        }
    }

    /// Counts every segment that can hold a record from `since` on.
    fn read(&mut self, files: &Files, since: Timestamp) -> io::Result<()> {
        let (mut segments, mut from) = (&files.0[..], Link::origin());
        for (at, segment) in files.0.iter().enumerate().rev() {
            let starts_earlier = |line: &crate::audit::Line| {
                line.decode().is_ok_and(|first: Record| first.ts < since)
            };
            if let Some((true, follows)) =
                first_line(segment, |line| (starts_earlier(line), line.follows))?
            {
                (segments, from) = (&files.0[at..], follows);
                break;
            }
        }
        let walked = Walk { segments, from, witnesses: &[], progress: &drop }.run(
            |line| line.decode::<Record>(),
            |link, record| {
                record.iter().for_each(|record| self.count(link.seq, record));
                Ok(())
            },
        )?;
        walked.broken.map_or(Ok(()), |broken| Err(io::Error::other(broken)))
    }
}

#[derive(PartialEq)]
pub enum Reckon {
    WhatChanged,
    /// The records' times cannot be trusted to be in order.
    Everything,
}

pub fn enact(
    journal: &mut Journal,
    policy: &Policy,
    built_in: bool,
    reckon: Reckon,
) -> Result<(), Refusal> {
    let (now, state) = (journal.now(), journal.state());
    let history_starts = state.history_starts;
    let keeps_balances = |budget: &Budget| {
        reckon == Reckon::WhatChanged
            && state.ledger.account(&budget.id).is_some_and(|account| {
                account.budget.counts_like(budget)
                    && account.window == budget.period.window(now, &policy.timezone)
            })
    };
    let (kept, changed): (Vec<_>, Vec<_>) =
        policy.budgets.iter().partition(|budget| keeps_balances(budget));
    let mut tally = Tally::new(changed.into_iter(), policy, now);
    if let Some(since) = tally.0.iter().map(|account| account.window.from).min() {
        let since = if reckon == Reckon::Everything { Timestamp::MIN } else { since };
        journal.read(|files| tally.read(files, since))?;
    }
    let kept = kept.into_iter().map(|budget| Enacted { budget: budget.clone(), opening: None });
    let opened = tally.0.into_iter().map(|mut account| {
        account.count_from(journal.head().seq + 1);
        let unproven = history_starts.is_some_and(|start| account.window.from <= start);
        account.into_enacted(unproven)
    });
    let record = policy_record(policy, built_in, kept.chain(opened).collect());
    journal.write(record).map(drop)
}

pub fn policy_record(policy: &Policy, built_in: bool, mut budgets: Vec<Enacted>) -> Record {
    let place: foldhash::HashMap<_, _> =
        policy.budgets.iter().enumerate().map(|(at, budget)| (&budget.id, at)).collect();
    budgets.sort_by_key(|enacted| place.get(&enacted.budget.id).copied());
    let in_force = InForce { built_in, hash: policy.hash.clone(), id: policy.id.clone() };
    Record {
        policy: Some(Box::new(Enactment { budgets, in_force })),
        ..Record::of(Decision::Policy)
    }
}
