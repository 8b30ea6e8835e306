//! Appending to the log in batches.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::files::{anchor_path, replace_file, segment_path, sync_folder_of};
use super::{Break, Entry, Files, Link, entry, first_line};

/// The anchor is overwritten in place, so it has one width, well inside a disk sector.
const ANCHOR_BYTES: usize = 160;
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub struct Log {
    path: PathBuf,
    file: File,
    anchor: File,
    /// Bytes in the file being written.
    length: u64,
    /// The place that its first record follows.
    base: Link,
    /// Sealed lines that the next commit writes.
    pending: Vec<u8>,
    head: Link,
    committed: u64,
    synced: Link,
}

impl Log {
    /// Opens a log that has been read up to `head`, or creates an empty one.
    pub fn open(path: &Path, head: Link) -> io::Result<Self> {
        let mut file = open_to_append(path)?;
        let mut last = [b'\n'];
        if let Some(end) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, end)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        // A killed writer may have left its last batch in the page cache only.
        file.sync_data()?;
        if fs::read(anchor_path(path)).ok() != Some(anchor_bytes(head)) {
            sync_folder_of(path)?;
            replace_file(&anchor_path(path), &anchor_bytes(head))?;
        }
        let first = Files::of(path)?
            .0
            .last()
            .map(|file| first_line(file, |line| line.follows))
            .transpose()?;
        Ok(Self {
            path: path.into(),
            length: file.metadata()?.len(),
            base: first.flatten().unwrap_or(head),
            file,
            anchor: OpenOptions::new().write(true).open(anchor_path(path))?,
            pending: Vec::new(),
            head,
            committed: head.seq,
            synced: head,
        })
    }

    /// Moves what follows a break in the file being written to `aside`. Returns its size.
    pub fn set_aside(broken: &Break, aside: &Path) -> io::Result<u64> {
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .open(&broken.path)?;
        let length = file.metadata()?.len() - broken.offset;
        let mut tail = vec![0; length as usize];
        file.read_exact_at(&mut tail, broken.offset)?;
        replace_file(aside, &tail)?;
        file.set_len(broken.offset)?;
        Ok(length)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last record appended, committed or not.
    pub fn head(&self) -> Link {
        self.head
    }

    /// The place that the file being written starts after.
    pub fn base(&self) -> Link {
        self.base
    }

    /// The size of the file being written.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The number of the last record that has been written.
    pub fn committed(&self) -> u64 {
        self.committed
    }

    /// Adds a record to the batch. It is not on disk until [`commit`](Self::commit).
    pub fn append(&mut self, record: impl FnOnce(&mut Entry)) -> io::Result<()> {
        let sealed = entry::seal(record, self.head, &mut self.pending);
        self.head = sealed.ok_or_else(|| io::Error::other("a record has no canonical form"))?;
        Ok(())
    }

    /// Writes the batch. After an error the log must be dropped: a failed sync may have
    /// discarded pages that a second one would report as safe.
    pub fn commit(&mut self, sync: bool) -> io::Result<()> {
        if !self.pending.is_empty() {
            let now = self.file.metadata()?;
            if now.nlink() == 0 || now.len() != self.length {
                return Err(io::Error::other("another program changed or removed it"));
            }
        }
        if let Err(error) = self.write(sync) {
            // Nobody was told of this batch, so it should not come back after a restart.
            let _ = self.file.set_len(self.length);
            return Err(error);
        }
        self.length += self.pending.len() as u64;
        self.committed = self.head.seq;
        self.pending.clear();
        self.pending.shrink_to(KEPT_BUFFER_BYTES);
        if sync && self.synced != self.head {
            self.anchor.write_all_at(&anchor_bytes(self.head), 0)?;
            self.synced = self.head;
        }
        Ok(())
    }

    fn write(&mut self, sync: bool) -> io::Result<()> {
        self.file.write_all(&self.pending)?;
        if sync && self.synced != self.head {
            self.file.sync_data()
        } else {
            Ok(())
        }
    }

    /// Closes the file being written as a numbered segment, and starts an empty one.
    pub fn roll(&mut self) -> io::Result<()> {
        self.commit(true)?;
        fs::rename(&self.path, segment_path(&self.path, self.base.seq + 1))?;
        self.file = open_to_append(&self.path)?;
        self.length = 0;
        self.base = self.head;
        sync_folder_of(&self.path)
    }
}

fn open_to_append(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
}

fn anchor_bytes(Link { hash, seq }: Link) -> Vec<u8> {
    let mut bytes = format!(r#"{{"hash":"{hash}","seq":{seq},"v":1}}"#).into_bytes();
    bytes.resize(ANCHOR_BYTES, b' ');
    bytes
}
