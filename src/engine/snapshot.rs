//! A saved state, which only shortens start-up. One that cannot be read is ignored.

use std::borrow::Cow;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::audit::{Digest, Files, Link, Log, Segment, Stamp, replace_file};
use crate::home::Home;

const FORMAT: u32 = 1;

/// The last record that the home's snapshot saw.
pub fn saved_head(home: &Home) -> Option<Link> {
    Snapshot::load(&home.snapshot()).map(|snapshot| snapshot.head)
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot<'a> {
    format: u32,
    pub head: Link,
    /// The place that the last of `files` starts after.
    base: Link,
    files: Vec<Stamp>,
    pub state: Cow<'a, State>,
}

impl Snapshot<'_> {
    /// The log must be committed and synced.
    pub fn save(path: &Path, log: &Log, state: &State) -> io::Result<()> {
        // A new home may stand where this one was, and would take the snapshot as its own.
        if !log.is_in_place() {
            return Err(io::Error::other("the log was moved or removed"));
        }
        let files = Files::of(log.path())?.stamps()?;
        let snapshot = Snapshot {
            format: FORMAT,
            head: log.head(),
            base: log.base(),
            files,
            state: Cow::Borrowed(state),
        };
        let mut bytes = serde_json::to_vec(&snapshot)?;
        let checksum = Digest::of(&[&bytes]);
        bytes.extend(format!("\n{checksum}").bytes());
        replace_file(path, &bytes)
    }

    pub fn load(path: &Path) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        let (json, checksum) = text.rsplit_once('\n')?;
        (Digest::of(&[json.as_bytes()]).as_str() == checksum).then_some(())?;
        serde_json::from_str(json).ok().filter(|snapshot: &Self| snapshot.format == FORMAT)
    }

    /// The files that have changed since, and the place that they start after.
    /// `None` if a segment that was already closed is among them.
    pub fn unread<'f>(&self, files: &'f Files) -> io::Result<Option<(&'f [Segment], Link)>> {
        let now = files.stamps()?;
        if now == self.files {
            return Ok(Some((&[], self.head)));
        }
        let closed = self.files.split_last().map_or(&[][..], |(_, closed)| closed);
        Ok(now.starts_with(closed).then(|| (&files.0[closed.len()..], self.base)))
    }
}
