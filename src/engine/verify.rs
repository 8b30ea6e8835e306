//! Showing that a log is whole, and that no admission in it passed a ceiling.

use std::io;

use super::record::{Decision, Record};
use super::state::{Decoded, State};
use crate::audit::{Files, Link, Walk, Walked};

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
            if let Ok(record) = record {
                admissions += u64::from(within_ceilings(&state, record)?);
            }
            state.replay(link.seq, record).map(|()| each(link))
        },
    )?;
    Ok(Verified { walked, admissions, state })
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
    let amount = record.estimated_cost_usd.filter(|_| record.decision == Decision::Allow);
    let Some((amount, who)) = amount.and_then(|amount| Some((amount, record.who()?))) else {
        return Ok(false);
    };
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
