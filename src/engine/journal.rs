//! The log and the state that it folds to, kept in step.

use std::borrow::BorrowMut;
use std::path::PathBuf;
use std::{fs, io};

use jiff::Timestamp;

use super::record::{Record, repaired};
use super::snapshot::Snapshot;
use super::state::State;
use crate::audit::{Break, Files, Link, Log, Syncer, Walk, read_anchor};
use crate::home::Home;
use crate::ledger::Account;
use crate::policy::Audit;
use crate::protocol::Refusal;

/// A snapshot costs about this many records for each hold, balance or mark in it.
const RECORDS_PER_ENTRY_SAVED: u64 = 8;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the log is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Journal {
    log: Log,
    state: State,
    snapshot: PathBuf,
    /// The last record in the snapshot.
    saved: u64,
    pub settings: Audit,
    /// The time to put on records.
    now: Timestamp,
    /// Once set, the state may be ahead of the disk, and nothing more is decided.
    failure: Option<Refusal>,
}

impl Journal {
    /// Recovers from disk. The caller holds the home's lock.
    pub fn open(home: &Home, now: Timestamp) -> Result<Self, OpenError> {
        let (files, snapshot) = (Files::of(&home.log())?, Snapshot::load(&home.snapshot()));
        let witnesses = witnesses(home, &files, snapshot.as_ref())?;
        let (mut segments, mut from, mut state, mut saved) =
            (&files.0[..], Link::origin(), State::default(), 0);
        if let Some(snapshot) = snapshot
            && let Some(unread) = snapshot.unread(&files)?
        {
            ((segments, from), saved, state) =
                (unread, snapshot.head.seq, snapshot.state.into_owned());
        }
        let walked = Walk { segments, from, witnesses: &witnesses, progress: &drop }.run(
            |line| line.decode(),
            |link, record| {
                if link.seq > saved { state.replay(link.seq, record) } else { Ok(()) }
            },
        )?;
        let torn = walked.broken.map(|broken| set_aside(home, &broken, now)).transpose()?;

        let mut journal = Self::new(Log::open(&home.log(), walked.head)?, state, home.snapshot());
        journal.saved = saved;
        journal.set_time(now);
        if let Some(kept) = torn {
            tracing::warn!(kept, "set aside an unfinished batch");
            journal
                .write(Record::repair(repaired::TORN_TAIL, Some(kept)))
                .map_err(io::Error::other)?;
        }
        Ok(journal)
    }

    pub fn new(log: Log, state: State, snapshot: PathBuf) -> Self {
        let now = state.clock;
        Self { log, state, snapshot, saved: 0, settings: Audit::default(), now, failure: None }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn head(&self) -> Link {
        self.log.head()
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Follows the wall clock, but never back: that would reopen a period.
    pub fn set_time(&mut self, wall: Timestamp) {
        self.rebase(wall.max(self.state.clock));
    }

    pub fn rebase(&mut self, wall: Timestamp) {
        self.now = Timestamp::from_millisecond(wall.as_millisecond()).unwrap_or(wall);
    }

    pub fn healthy(&self) -> Result<(), Refusal> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Applies a record and adds it to the batch. Nobody may hear of it before a commit.
    pub fn write(&mut self, mut record: impl BorrowMut<Record>) -> Result<u64, Refusal> {
        let record = record.borrow_mut();
        record.ts = self.now;
        let seq = self.log.head().seq + 1;
        self.attempt(|Self { state, log, .. }| {
            state.apply(seq, record).map_err(io::Error::other)?;
            log.append(|entry| record.write(entry, state.policy.as_ref()))
        })?;
        Ok(seq)
    }

    /// Writes the batch. Replies must wait for the syncer, if the policy asks for one.
    pub fn write_batch(&mut self) -> Result<Option<Syncer>, Refusal> {
        let syncer = self.attempt(|journal| journal.log.write())?;
        // Rolling syncs first, and the syncer will say how that went.
        if self.log.length() >= self.settings.segment_bytes
            && self.attempt(|journal| journal.log.roll()).is_ok()
        {
            let ledger = &self.state.ledger;
            let balances: usize = ledger.accounts().iter().map(Account::balance_count).sum();
            let remembered = self.state.memory.size() + self.state.taints.size();
            let entries = (ledger.holds().len() + balances + remembered) as u64;
            if self.log.head().seq - self.saved >= entries * RECORDS_PER_ENTRY_SAVED {
                self.save();
            }
        }
        Ok(self.settings.sync.then_some(syncer))
    }

    /// Writes and syncs, whatever the policy asks.
    pub fn sync(&mut self) -> Result<(), Refusal> {
        self.attempt(|journal| journal.log.write()?.sync())
    }

    /// Syncs, and saves a snapshot.
    pub fn checkpoint(&mut self) -> Result<(), Refusal> {
        self.sync().map(|()| self.save())
    }

    pub fn close(&mut self) {
        self.failure.get_or_insert_with(|| Refusal::no_answer("the daemon has stopped"));
    }

    /// Reads the log's files, with every record so far in them.
    pub fn read<T>(&mut self, read: impl FnOnce(&Files) -> io::Result<T>) -> Result<T, Refusal> {
        drop(self.attempt(|journal| journal.log.write())?);
        Files::of(self.log.path()).and_then(|files| read(&files)).map_err(|why| {
            Refusal::unavailable(format!("the log cannot be read: {why}"), "Run `paveo verify`.")
        })
    }

    fn save(&mut self) {
        match Snapshot::save(&self.snapshot, &self.log, &self.state) {
            Ok(()) => self.saved = self.log.head().seq,
            Err(error) => {
                tracing::warn!(%error, "no snapshot was saved, so the next start will be slower")
            }
        }
    }

    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> io::Result<T>) -> Result<T, Refusal> {
        self.healthy()?;
        step(self).map_err(|error| self.fail(&error))
    }

    pub fn fail(&mut self, error: &io::Error) -> Refusal {
        let failure = self.failure.get_or_insert_with(|| {
            tracing::error!(%error, "the log cannot be written, so every call is refused");
            self.log.abandon(error, self.settings.sync);
            Refusal::unavailable(
                format!("{} cannot be written: {error}", self.log.path().display()),
                "Mend that, then run `paveo shutdown`; the next daemon recovers from disk.",
            )
        });
        failure.clone()
    }
}

/// The records that the home's other files say that its log once held.
pub fn witnesses(
    home: &Home,
    files: &Files,
    snapshot: Option<&Snapshot>,
) -> Result<Vec<(&'static str, Link)>, OpenError> {
    let anchor = read_anchor(&home.log()).map_err(|why| match why.kind() {
        io::ErrorKind::InvalidData => OpenError::Damaged(why.to_string()),
        _ => why.into(),
    })?;
    // Only the anchor can show that a log ends with a rolled segment, or with an empty file.
    let ends_in_a_record = fs::metadata(home.log()).is_ok_and(|meta| meta.len() > 0);
    let is_gone = files.0.is_empty() || (anchor.is_none() && !ends_in_a_record);
    // The secret is made just after the log and its anchor, so it shows that they were there.
    if is_gone && home.secret().exists() {
        return Err(OpenError::Damaged("it is gone".into()));
    }
    let anchor = anchor.map(|link| ("its anchor", link));
    Ok(anchor.into_iter().chain(snapshot.map(|snapshot| ("the snapshot", snapshot.head))).collect())
}

/// Returns the name of the file that now holds the torn tail.
fn set_aside(home: &Home, broken: &Break, now: Timestamp) -> Result<String, OpenError> {
    if !broken.torn {
        return Err(OpenError::Damaged(broken.to_string()));
    }
    let name = format!("torn-{}-{}", broken.seq, now.as_millisecond());
    Log::set_aside(broken, &home.folder().join(&name))?;
    Ok(name)
}
