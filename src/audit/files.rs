//! Where a log lives: its rolled segments, the file being written, and the anchor.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Link;

const SEQ_DIGITS: usize = 12;
/// The anchor is overwritten in place, so it has one width, well inside a disk sector.
const ANCHOR_BYTES: usize = 160;

/// One file of a log.
pub struct Segment {
    pub path: PathBuf,
    /// The number of its first record. `None` for the file being written.
    pub first_seq: Option<u64>,
    /// The file being written is held open, so that a roll cannot move it from under a reader.
    held: Option<File>,
}

impl Segment {
    pub(super) fn open(&self) -> io::Result<File> {
        self.held.as_ref().map_or_else(|| File::open(&self.path), File::try_clone)
    }

    pub fn stamp(&self) -> io::Result<Stamp> {
        let meta = self.open()?.metadata()?;
        Ok(Stamp {
            bytes: meta.len(),
            changed: (meta.ctime(), meta.ctime_nsec()),
            first_seq: self.first_seq,
        })
    }
}

/// Enough of a file's identity to tell that nothing has touched it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    changed: (i64, i64),
    first_seq: Option<u64>,
}

/// A log's files, oldest first.
pub struct Files(pub Vec<Segment>);

impl Files {
    pub fn of(log: &Path) -> io::Result<Self> {
        loop {
            let mut segments = rolled(log)?;
            let current = absent_is_none(File::open(log))?;
            if rolled(log)?.len() == segments.len() {
                segments.extend(current.map(|file| Segment {
                    path: log.into(),
                    first_seq: None,
                    held: Some(file),
                }));
                return Ok(Self(segments));
            }
        }
    }

    pub fn stamps(&self) -> io::Result<Vec<Stamp>> {
        self.0.iter().map(Segment::stamp).collect()
    }
}

/// `audit.jsonl` rolls into `audit.000000000001.jsonl`, which sorts before it.
pub(super) fn segment_path(log: &Path, first_seq: u64) -> PathBuf {
    log.with_extension(format!("{first_seq:0SEQ_DIGITS$}.jsonl"))
}

fn rolled(log: &Path) -> io::Result<Vec<Segment>> {
    let mut segments = Vec::new();
    for entry in absent_is_none(fs::read_dir(folder_of(log)))?.into_iter().flatten() {
        let path = log.with_file_name(entry?.file_name());
        let number = path.with_extension("").extension().and_then(|n| n.to_str()?.parse().ok());
        if number.is_some_and(|seq| {
            segment_path(log, seq) == path && log.extension() == path.extension()
        }) {
            segments.push(Segment { path, first_seq: number, held: None });
        }
    }
    segments.sort_by_key(|segment| segment.first_seq);
    Ok(segments)
}

pub fn anchor_path(log: &Path) -> PathBuf {
    log.with_added_extension("anchor")
}

pub(super) fn anchor_bytes(Link { hash, seq }: Link) -> Vec<u8> {
    let mut bytes = format!(r#"{{"hash":"{hash}","seq":{seq},"v":1}}"#).into_bytes();
    bytes.resize(ANCHOR_BYTES, b' ');
    bytes
}

/// The record that the anchor vouches for. An anchor that cannot be understood is an error.
pub fn read_anchor(log: &Path) -> io::Result<Option<Link>> {
    let bytes = absent_is_none(fs::read(anchor_path(log)))?;
    let unreadable = |_| io::Error::new(ErrorKind::InvalidData, "the anchor is not readable");
    bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(unreadable)).transpose()
}

/// Puts `bytes` at `path` durably, so that a crash leaves the old file or the new.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_folder_of(path)
}

/// Makes a file's creation or renaming durable.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn absent_is_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
