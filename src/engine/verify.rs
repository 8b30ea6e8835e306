//! Showing that a log is whole, and that no admission in it passed a ceiling.

use std::io;

use super::record::{Decision, Record};
use super::state::{Decoded, State};
use crate::audit::{Files, Link, Walk, Walked};
use crate::ledger::{Account, Lease};
use crate::money::Usd;

pub struct Verified {
    pub walked: Walked,
    /// Holds that were judged against the budgets on record.
    pub admissions: u64,
    pub(super) state: State,
}

pub fn verify(
    files: &Files,
    witnesses: &[(&str, Link)],
    progress: &(dyn Fn(u64) + Sync),
    mut each: impl FnMut(Link) + Send,
) -> io::Result<Verified> {
    let (mut state, mut admissions) = (State::default(), 0);
    let walked = Walk { segments: &files.0, from: Link::origin(), witnesses, progress }.run(
        |line| line.decode(),
        |link, record: &Decoded| {
            admissions += u64::from(state.audit(link.seq, record)?);
            each(link);
            Ok(())
        },
    )?;
    Ok(Verified { walked, admissions, state })
}

impl State {
    /// Folds in a record if it keeps to the budgets, and says whether it is an admission.
    pub fn audit(&mut self, seq: u64, record: &Decoded) -> Result<bool, String> {
        let admits = record.as_ref().map_or(Ok(false), |record| within_ceilings(self, record))?;
        self.replay(seq, record).map(|()| admits)
    }

    /// All that an audit of later records needs, and none of the keyed digests that rules remember.
    pub fn accounts_only(&self) -> Self {
        let (retries, memory, taints) = Default::default();
        Self { retries, memory, taints, ..self.clone() }
    }
}

/// Whether the record is an admission, if it keeps to the budgets.
fn within_ceilings(state: &State, record: &Record) -> Result<bool, String> {
    if record.decision == Decision::Period
        && let Some(account) = record.budget.as_ref().and_then(|id| state.ledger.account(id))
        && !account.window.has_ended(record.ts)
    {
        return Err(format!(
            "it resets budget `{}` before its period has ended",
            account.budget.id
        ));
    }
    if record.decision == Decision::Return
        && let Some(account) = record.budget.as_ref().and_then(|id| state.ledger.account(id))
        && record.leased_usd < account.lease.as_ref().map(Lease::used)
    {
        return Err(format!("it returns money of budget `{}` that was used", account.budget.id));
    }
    let amount = record.estimated_cost_usd.filter(|_| record.decision == Decision::Allow);
    let Some((amount, who)) = amount.and_then(|amount| Some((amount, record.who()?))) else {
        return Ok(false);
    };
    for Account { budget, lease, .. } in state.ledger.accounts() {
        let leased = lease.as_ref().map_or(Usd::ZERO, Lease::left);
        if budget.shared && budget.covers(&who.agent) && amount > leased {
            let (amount, leased, id) = (amount.dollars(), leased.dollars(), &budget.id);
            return Err(format!("it admits {amount} when the lease of `{id}` had {leased} left"));
        }
    }
    match state.ledger.tightest(&who).filter(|_| state.ledger.covers(&who.agent)) {
        Some(tightest) if amount <= tightest.left() => Ok(true),
        Some(tightest) => Err(format!(
            "it admits {} when budget `{}` had {} left",
            amount.dollars(),
            tightest.budget.id,
            tightest.left().dollars()
        )),
        None => Err("it admits a call that no budget covers".into()),
    }
}
