//! Appending to the log in batches.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{anchor_bytes, anchor_path, replace_file, segment_path, sync_folder_of};
use super::syncer::{Disk, Mark, Shared};
use super::{Break, Entry, Files, Link, Syncer, entry, first_line, lock};

const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub struct Log {
    path: PathBuf,
    file: File,
    /// Bytes in the file being written.
    length: u64,
    /// The place that its first record follows.
    base: Link,
    /// Sealed lines that are yet to be written.
    pending: Vec<u8>,
    head: Link,
    /// Another program has changed the file, so it is not ours to cut.
    meddled: bool,
    shared: Arc<Shared>,
}

impl Log {
    /// Opens a log that has been read up to `head`, or creates an empty one.
    pub fn open(path: &Path, head: Link) -> io::Result<Self> {
        let mut file = open_to_append(path)?;
        let mut last = *b"\n";
        if let Some(end) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, end)?;
        }
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
        // A killed writer may have left its last batch, or a roll, in the page cache only.
        file.sync_data()?;
        sync_folder_of(path)?;
        if fs::read(anchor_path(path)).ok() != Some(anchor_bytes(head)) {
            replace_file(&anchor_path(path), &anchor_bytes(head))?;
        }
        let first = Files::of(path)?
            .0
            .last()
            .map(|file| first_line(file, |line| line.follows))
            .transpose()?;
        let synced = Mark { head, length: file.metadata()?.len() };
        let anchor = OpenOptions::new().write(true).open(anchor_path(path))?;
        let disk = Disk { file: file.try_clone()?, anchor, synced, failure: None };
        Ok(Self {
            path: path.into(),
            file,
            length: synced.length,
            base: first.flatten().unwrap_or(head),
            pending: Vec::new(),
            head,
            meddled: false,
            shared: Arc::new(Shared { written: synced.into(), disk: disk.into() }),
        })
    }

    /// Moves what follows a break in the file being written to `aside`. Returns its size.
    pub fn set_aside(broken: &Break, aside: &Path) -> io::Result<u64> {
        let file = OpenOptions::new().read(true).write(true).open(&broken.path)?;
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

    /// Whether its path still leads to the file being written.
    pub fn is_in_place(&self) -> bool {
        let identity = |meta: fs::Metadata| (meta.dev(), meta.ino());
        let there = fs::metadata(&self.path).map(identity).ok();
        there.is_some() && there == self.file.metadata().map(identity).ok()
    }

    /// The last record appended, written or not.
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

    /// Adds a record to the batch. It is not on disk until that is written and synced.
    pub fn append(&mut self, record: impl FnOnce(&mut Entry)) -> io::Result<()> {
        let sealed = entry::seal(record, self.head, &mut self.pending);
        self.head = sealed.ok_or_else(|| io::Error::other("a record has no canonical form"))?;
        Ok(())
    }

    /// Writes the batch. After an error here or in the syncer, the log must be abandoned.
    pub fn write(&mut self) -> io::Result<Syncer> {
        if !self.pending.is_empty() {
            let now = self.file.metadata()?;
            self.meddled = now.nlink() == 0 || now.len() != self.length;
            if self.meddled {
                return Err(io::Error::other("another program changed or removed it"));
            }
            self.reserve();
            self.file.write_all(&self.pending)?;
            self.length += self.pending.len() as u64;
            self.pending.clear();
            self.pending.shrink_to(KEPT_BUFFER_BYTES);
            *lock(&self.shared.written) = Mark { head: self.head, length: self.length };
        }
        Ok(Syncer { shared: self.shared.clone(), seq: self.head.seq })
    }

    /// Has the blocks of the next batches allocated at once, so that no sync has to. The file's
    /// length does not change, and if it fails a write allocates as usual.
    fn reserve(&self) {
        #[cfg(target_os = "linux")]
        {
            const STEP: u64 = 1 << 20;
            let end = self.length + self.pending.len() as u64;
            if end.div_ceil(STEP) > self.length.div_ceil(STEP) {
                let (keep_size, to) =
                    (rustix::fs::FallocateFlags::KEEP_SIZE, end.next_multiple_of(STEP));
                let _ = rustix::fs::fallocate(&self.file, keep_size, self.length, to - self.length);
            }
        }
    }

    /// Fails every later sync, and cuts off what nobody was told of, so that it does not come
    /// back after a restart. Without `syncing`, clients were told of all that was written.
    pub fn abandon(&mut self, why: &io::Error, syncing: bool) {
        let mut disk = lock(&self.shared.disk);
        disk.failure = Some(why.to_string());
        if !self.meddled {
            let _ = self.file.set_len(if syncing { disk.synced.length } else { self.length });
        }
    }

    /// Closes the file being written as a numbered segment, and starts an empty one.
    pub fn roll(&mut self) -> io::Result<()> {
        self.write()?.sync()?;
        // Gives back the blocks that were reserved.
        self.file.set_len(self.length)?;
        fs::rename(&self.path, segment_path(&self.path, self.base.seq + 1))?;
        let file = open_to_append(&self.path)?;
        let (mut disk, empty) = (lock(&self.shared.disk), Mark { head: self.head, length: 0 });
        (disk.file, disk.synced, *lock(&self.shared.written)) = (file.try_clone()?, empty, empty);
        (self.file, self.length, self.base) = (file, 0, self.head);
        sync_folder_of(&self.path)
    }
}

fn open_to_append(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)
}
