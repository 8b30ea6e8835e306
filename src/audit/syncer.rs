//! Making what has been written durable, while other threads go on deciding.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use super::files::anchor_bytes;
use super::{Link, lock};

/// How far the file being written has got.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub head: Link,
    pub length: u64,
}

pub(super) struct Disk {
    pub file: File,
    pub anchor: File,
    pub synced: Mark,
    /// A failed sync may have discarded pages that a second one would report as safe.
    pub failure: Option<String>,
}

pub(super) struct Shared {
    pub written: Mutex<Mark>,
    /// Held for the length of a sync, so that threads that wait for it share the next.
    pub disk: Mutex<Disk>,
}

/// Stands for everything that was written when it was made.
#[must_use]
pub struct Syncer {
    pub(super) shared: Arc<Shared>,
    pub(super) seq: u64,
}

impl Syncer {
    pub fn sync(self) -> io::Result<()> {
        let mut disk = lock(&self.shared.disk);
        if disk.synced.head.seq >= self.seq {
            return Ok(());
        }
        if let Some(failure) = &disk.failure {
            return Err(io::Error::other(failure.clone()));
        }
        let written = *lock(&self.shared.written);
        let synced = disk
            .file
            .sync_data()
            .and_then(|()| disk.anchor.write_all_at(&anchor_bytes(written.head), 0));
        match &synced {
            Ok(()) => disk.synced = written,
            Err(error) => disk.failure = Some(error.to_string()),
        }
        synced
    }
}
