//! Reading a chain with every check that `verify` makes, so that no figure rests on a forgery.

use std::io;

use serde::de::DeserializeOwned;

use crate::audit::{Break, Files, Link, Walk};
use crate::engine::{Decoded, Record, State};
use crate::protocol::{ErrorKind, Refusal};

pub struct Chain {
    pub files: Files,
    /// Records that it must reach and match, each with the name of its witness.
    pub witnesses: Vec<(&'static str, Link)>,
    /// A daemon is writing it, and may be in the middle of a line.
    pub is_live: bool,
    /// The place that its first record follows, and the state there.
    pub from: Link,
    pub opening: State,
}

/// Folds a chain's records into something else.
pub trait Reader: Send {
    /// The fields that it needs and the ledger does not. They are parsed on every core.
    type Detail: DeserializeOwned;

    /// Shows the state that a record is about to change, and the place that it follows.
    fn before(&mut self, _follows: Link, _record: &Record, _state: &State) {}

    /// Shows a record that has passed its checks, and the state that it left.
    fn read(&mut self, link: Link, record: &Record, detail: &Self::Detail, state: &State);
}

pub struct Checked {
    /// The last good record.
    pub head: Link,
    pub broken: Option<Break>,
    /// Holds that were shown to fit their budgets.
    pub admissions: u64,
    /// Python paveo's records, which may start a chain and are no part of the ledger.
    pub foreign: u64,
}

impl Chain {
    pub fn bytes(&self) -> io::Result<u64> {
        Ok(self.files.stamps()?.iter().map(|stamp| stamp.bytes).sum())
    }

    pub fn read<R: Reader>(
        &self,
        progress: &(dyn Fn(u64) + Sync),
        reader: &mut R,
    ) -> io::Result<Checked> {
        let (mut state, mut follows) = (self.opening.clone(), self.from);
        let (mut admissions, mut foreign) = (0, 0);
        let (segments, witnesses) = (&self.files.0[..], &self.witnesses[..]);
        let walked = Walk { segments, from: self.from, witnesses, progress }.run(
            |line| (line.decode(), line.decode()),
            |link, (record, detail): &(Decoded, serde_json::Result<R::Detail>)| {
                if let Ok(record) = record {
                    reader.before(follows, record, &state);
                }
                admissions += u64::from(state.audit(link.seq, record)?);
                follows = link;
                match (record, detail) {
                    (Ok(record), Ok(detail)) => reader.read(link, record, detail, &state),
                    (_, Err(why)) if state.policy.is_some() => {
                        return Err(format!("this version of paveo cannot read it: {why}"));
                    }
                    _ => foreign += 1,
                }
                Ok(())
            },
        )?;
        let broken = walked.broken.filter(|broken| !(broken.torn && self.is_live));
        Ok(Checked { head: walked.head, broken, admissions, foreign })
    }
}

/// Why nothing is shown of a log.
pub fn broken(fault: impl std::fmt::Display) -> Refusal {
    let message = format!("the log does not verify: {fault}");
    Refusal::new(ErrorKind::PolicyDenied, "log_broken", message, "See `paveo repair --help`.")
}
