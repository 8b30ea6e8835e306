//! Getting a home going again after damage or a wrong clock, without handing out money.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::enact::{Reckon, Tally, enact, policy_record};
use super::journal::{Journal, OpenError, witnesses};
use super::record::{Decision, InForce, Record, repaired};
use super::reload::Chosen;
use super::snapshot::Snapshot;
use super::state::{State, hold_in};
use crate::audit::{Files, Link, Log, anchor_path, read_anchor, salvage, sync_folder_of};
use crate::home::Home;
use crate::ledger::Name;
use crate::money::Usd;
use crate::policy::Policy;

/// A log that is ahead of the clock by less than this is left to be caught up with.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(1);

#[derive(Serialize)]
#[serde(tag = "repaired", rename_all = "snake_case")]
pub enum Repaired {
    Nothing,
    Clock { was: Timestamp },
    Log { damage: String, kept: String, exhausted: Vec<Name> },
}

/// The caller holds the home's lock.
pub fn repair(home: &Home, now: Timestamp) -> Result<Repaired> {
    let (files, snapshot) = (Files::of(&home.log())?, Snapshot::load(&home.snapshot()));
    let damage = match witnesses(home, &files, snapshot.as_ref()) {
        Ok(witnesses) => {
            let verified = super::verify(&files, &witnesses, &drop, drop)?;
            match verified.walked.broken.filter(|broken| !broken.torn) {
                Some(broken) => broken.to_string(),
                None => return rebase(home, &verified.state, now),
            }
        }
        Err(OpenError::Damaged(damage)) => damage,
        Err(other) => return Err(other.into()),
    };
    let kept = format!("damaged-{}", now.strftime("%Y%m%dT%H%M%S%.3fZ"));
    let exhausted = open_new_chain(home, &files, snapshot, &kept, now)?;
    Ok(Repaired::Log { damage, kept: home.folder().join(kept).display().to_string(), exhausted })
}

fn policy_of(home: &Home, last: Option<&InForce>) -> Result<(Policy, bool)> {
    let Chosen { policy, built_in, trouble } =
        Chosen::from_disk(home, last, &super::load_table(home)?);
    let trouble = trouble.filter(|_| policy.is_none());
    Ok((super::usable(policy, trouble.as_ref())?, built_in))
}

/// Brings the log's time back to the clock's. Whatever was spent in the meantime counts now.
fn rebase(home: &Home, state: &State, now: Timestamp) -> Result<Repaired> {
    let was = state
        .ledger
        .accounts()
        .iter()
        .map(|account| account.window.from)
        .fold(state.clock, Timestamp::max);
    if was.duration_since(now) <= CLOCK_SLACK {
        return Ok(Repaired::Nothing);
    }
    let (policy, built_in) = policy_of(home, state.policy.as_ref())?;
    let mut journal = Journal::open(home, now)?;
    state.ledger.holds().keys().try_for_each(|&seq| journal.expire(seq))?;
    journal.rebase(now);
    journal.write(Record::repair(repaired::CLOCK, None))?;
    enact(&mut journal, &policy, built_in, Reckon::Everything)?;
    journal.checkpoint()?;
    Ok(Repaired::Clock { was })
}

/// Returns the budgets that it leaves exhausted.
fn open_new_chain(
    home: &Home,
    files: &Files,
    snapshot: Option<Snapshot>,
    kept: &str,
    now: Timestamp,
) -> Result<Vec<Name>> {
    let seen = read_anchor(&home.log())
        .ok()
        .flatten()
        .filter(|anchor| snapshot.as_ref().is_none_or(|s| s.head.seq <= anchor.seq));
    let last = last_orders(files, snapshot)?;
    let (policy, built_in) = policy_of(home, last.policy.as_ref())?;
    let (tally, whole_since) = intact_ending(files, seen, &policy, now)?;
    let budgets = tally.0.into_iter().map(|mut account| {
        account.count_from(0);
        let unproven = whole_since.is_none_or(|since| account.window.from <= since);
        account.into_enacted(unproven)
    });
    let budgets: Vec<_> = budgets.collect();
    let exhausted = budgets
        .iter()
        .filter(|b| b.opening.as_ref().is_some_and(|o| o.unproven))
        .map(|b| b.budget.id.clone())
        .collect();

    let staging = tempfile::tempdir_in(home.folder())?;
    let new_log = staging.path().join("audit.jsonl");
    let mut journal = Journal::new(
        Log::open(&new_log, Link::origin())?,
        State::default(),
        staging.path().join("snapshot"),
    );
    journal.set_time(now);
    journal.write(Record::repair(repaired::DAMAGED_LOG, Some(kept.into())))?;
    journal.write(policy_record(&policy, built_in, budgets))?;
    if last.stopped {
        journal.write(Record::of(Decision::Stop))?;
    }
    for model in last.suspended {
        journal.write(Record {
            suspends: Some(model),
            ..Record::repair(repaired::STILL_SUSPENDED, None)
        })?;
    }
    journal.sync()?;
    swap_in(home, files, &new_log, kept).context("the new chain cannot be put in place")?;
    Ok(exhausted)
}

/// The policy, stop and suspensions that the snapshot and the readable records after it show.
/// The rest of the state that it returns means nothing.
fn last_orders(files: &Files, snapshot: Option<Snapshot>) -> Result<State> {
    let (saved, mut state) = snapshot
        .map_or_else(Default::default, |snapshot| (snapshot.head.seq, snapshot.state.into_owned()));
    salvage(files, |line| {
        let unsaved = line.filter(|line| line.link.seq > saved);
        if let Some(record) = unsaved.and_then(|line| line.decode().ok()) {
            state.obey(&record);
        }
    })?;
    Ok(state)
}

/// What the log's unbroken ending shows, and the time of its first record if it reaches `seen`.
/// Holds that it leaves open are charged in full: the new chain will not know their ids.
fn intact_ending(
    files: &Files,
    seen: Option<Link>,
    policy: &Policy,
    now: Timestamp,
) -> Result<(Tally, Option<Timestamp>)> {
    let fresh = || (Tally::new(policy.budgets.iter(), policy, now), BTreeMap::new(), None, false);
    let (mut ending, mut last) = (fresh(), None);
    salvage(files, |line| {
        let read =
            line.and_then(|line| Some((line.link, line.follows, line.decode::<Record>().ok()?)));
        if read.as_ref().is_none_or(|(_, follows, _)| last != Some(*follows)) {
            ending = fresh();
        }
        last = read.as_ref().map(|(link, ..)| *link);
        let (Some((link, _, record)), (tally, open, since, reaches)) = (read, &mut ending) else {
            return;
        };
        since.get_or_insert(record.ts);
        *reaches |= seen == Some(link);
        tally.count(link.seq, &record);
        open.extend(hold_in(&record).map(|hold| (link.seq, hold)));
        record.closing().map(|(hold, ..)| open.remove(&hold));
    })?;
    let (mut tally, open, since, reaches) = ending;
    for (seq, hold) in open {
        tally
            .0
            .iter_mut()
            .for_each(|account| account.charge(seq, &hold.who, Usd::ZERO, hold.amount, Usd::ZERO));
    }
    Ok((tally, since.filter(|_| reaches)))
}

/// Ordered so that a crash at any step leaves a home that still needs repair, never a blank one.
fn swap_in(
    home: &Home,
    files: &Files,
    new_log: &std::path::Path,
    kept: &str,
) -> std::io::Result<()> {
    let kept = home.folder().join(kept);
    fs::create_dir(&kept)?;
    let (log, anchor, snapshot) = (home.log(), anchor_path(&home.log()), home.snapshot());
    let old: Vec<_> = files
        .0
        .iter()
        .map(|file| &file.path)
        .chain([&anchor, &snapshot])
        .filter(|path| path.exists())
        .collect();
    for path in &old {
        fs::hard_link(path, kept.join(path.file_name().unwrap_or_default()))?;
    }
    sync_folder_of(&kept.join("audit.jsonl"))?;
    fs::rename(new_log, &log)?;
    old.iter().filter(|path| **path != &log && **path != &anchor).try_for_each(fs::remove_file)?;
    fs::rename(anchor_path(new_log), &anchor)?;
    sync_folder_of(&log)
}
