//! Reading a chain on every core, in constant memory.
//!
//! Each thread takes the next block of whole lines, checks and decodes them by itself, then
//! waits for its turn to link and fold them. Only that last step is serial.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use super::{Line, Link, Segment, lock};
use crate::parallel;

const BLOCK_BYTES: usize = 256 << 10;
const LONGEST_LINE_BYTES: usize = 1 << 30;
/// Under this, starting threads costs more than it saves.
const BYTES_PER_THREAD: u64 = 1 << 20;

/// What to read, and what it must hold.
pub struct Walk<'a> {
    pub segments: &'a [Segment],
    /// The place that the first line follows.
    pub from: Link,
    /// Records that the chain must reach and match, each with the name of its witness.
    pub witnesses: &'a [(&'a str, Link)],
    /// Told the size of each block that has been read.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

pub struct Walked {
    /// The last good record.
    pub head: Link,
    pub broken: Option<Break>,
}

#[derive(Debug, thiserror::Error)]
#[error("record {seq}: {detail}")]
pub struct Break {
    pub seq: u64,
    pub detail: String,
    pub path: PathBuf,
    pub offset: u64,
    /// An unfinished last batch explains it: a cut line or NUL bytes, past every witness.
    pub torn: bool,
}

impl Walk<'_> {
    /// Gives `fold` each record in order, as `decode` made it, until the end or the first break.
    pub fn run<T>(
        &self,
        decode: impl Fn(&Line) -> T + Sync,
        fold: impl FnMut(Link, &T) -> Result<(), String> + Send,
    ) -> io::Result<Walked> {
        let bytes = self.segments.iter().map(|s| Ok(s.stamp()?.bytes)).sum::<io::Result<u64>>()?;
        let cores = || parallel::cores() as u64;
        let threads =
            if bytes < 2 * BYTES_PER_THREAD { 1 } else { cores().min(bytes / BYTES_PER_THREAD) };

        let source =
            Mutex::new(Source { segments: self.segments, file: None, offset: 0, ticket: 0 });
        let chain = Mutex::new(Chain { fold, head: self.from, turn: 0, stopped: None });
        let turn_taken = Condvar::new();
        let work = || {
            let (mut buffer, mut lines) = (Vec::new(), Vec::new());
            loop {
                let (ticket, block) = lock(&source).next(&mut buffer);
                let Some(block) = block.transpose() else {
                    return;
                };
                if let Ok(block) = &block {
                    open_lines(&buffer[..block.length], &decode, &mut lines);
                    (self.progress)(block.length as u64);
                }
                let chain = turn_taken.wait_while(lock(&chain), |chain| chain.turn != ticket);
                let mut chain = chain.unwrap_or_else(PoisonError::into_inner);
                if chain.stopped.is_none() {
                    chain.stopped =
                        block.map(|block| chain.extend(self, &block, &lines)).transpose();
                }
                chain.turn += 1;
                turn_taken.notify_all();
                if chain.stopped.is_some() {
                    return;
                }
            }
        };
        thread::scope(|scope| {
            (1..threads).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        let chain = chain.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(self.conclude(chain.head, chain.stopped.transpose()?))
    }

    fn conclude(&self, head: Link, mut broken: Option<Break>) -> Walked {
        if let Some((name, link)) = self.witnesses.iter().find(|(_, link)| link.seq > head.seq) {
            let broken = broken.get_or_insert_with(|| Break {
                seq: head.seq + 1,
                detail: format!(
                    "the log ends at record {}, but {name} saw record {}",
                    head.seq, link.seq
                ),
                path: PathBuf::new(),
                offset: 0,
                torn: false,
            });
            broken.torn = false;
        }
        Walked { head, broken }
    }
}

struct Block<'a> {
    segment: &'a Segment,
    offset: u64,
    length: usize,
}

struct Source<'a> {
    segments: &'a [Segment],
    file: Option<File>,
    offset: u64,
    ticket: u64,
}

impl<'a> Source<'a> {
    fn next(&mut self, buffer: &mut Vec<u8>) -> (u64, io::Result<Option<Block<'a>>>) {
        self.ticket += 1;
        (self.ticket - 1, self.read(buffer))
    }

    fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<Option<Block<'a>>> {
        while let [segment, later @ ..] = self.segments {
            let file = self.file.take().map_or_else(|| segment.open(), Ok)?;
            let (offset, length) = (self.offset, read_lines(&file, self.offset, buffer)?);
            if length == 0 {
                (self.segments, self.offset) = (later, 0);
                continue;
            }
            (self.file, self.offset) = (Some(file), offset + length as u64);
            if buffer[length - 1] != b'\n' {
                // The file ends here. What a live writer adds meanwhile is left for the next walk.
                (self.segments, self.file, self.offset) = (later, None, 0);
            }
            return Ok(Some(Block { segment, offset, length }));
        }
        Ok(None)
    }
}

/// Reads about a block of whole lines, or else the unended last one. Returns their length.
pub(super) fn read_lines(file: &File, offset: u64, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut filled = 0;
    while filled < LONGEST_LINE_BYTES {
        buffer.resize(filled + BLOCK_BYTES, 0);
        let read = file.read_at(&mut buffer[filled..], offset + filled as u64)?;
        if let Some(last) = memchr::memrchr(b'\n', &buffer[filled..filled + read]) {
            return Ok(filled + last + 1);
        }
        if read == 0 {
            break;
        }
        filled += read;
    }
    Ok(filled)
}

/// Each line of a block, with its offset and without its newline.
pub(super) fn lines_of(block: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let unended = block.last().is_some_and(|&last| last != b'\n').then_some(block.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', block).chain(unended).map(move |end| {
        let line = (start, &block[start..end]);
        start = end + 1;
        line
    })
}

struct Opened<T> {
    offset: usize,
    /// The line's place, the place it follows and its record; or its fault, and whether it is torn.
    content: Result<(Link, Link, T), (&'static str, bool)>,
}

fn open_lines<T>(block: &[u8], decode: impl Fn(&Line) -> T, lines: &mut Vec<Opened<T>>) {
    lines.clear();
    let mut last: Option<Line> = None;
    for (offset, bytes) in lines_of(block) {
        match last.take().map_or_else(|| Line::open(bytes), |last| last.then_open(bytes)) {
            Ok(line) => {
                let line = last.insert(line);
                lines.push(Opened { offset, content: Ok((line.link, line.follows, decode(line))) })
            }
            Err(fault) => {
                let torn = offset + bytes.len() == block.len() || bytes.contains(&0);
                return lines.push(Opened { offset, content: Err((fault, torn)) });
            }
        }
    }
}

struct Chain<F> {
    fold: F,
    head: Link,
    turn: u64,
    stopped: Option<io::Result<Break>>,
}

impl<F> Chain<F> {
    fn extend<T>(&mut self, walk: &Walk, block: &Block, lines: &[Opened<T>]) -> Option<Break>
    where
        F: FnMut(Link, &T) -> Result<(), String>,
    {
        lines.iter().find_map(|Opened { offset, content }| {
            let (detail, torn) = match content {
                Ok((link, follows, record)) => {
                    (self.link(walk, *link, *follows, record).err()?, false)
                }
                Err((fault, torn)) => {
                    (fault.to_string(), *torn && block.segment.first_seq.is_none())
                }
            };
            let (path, offset) = (block.segment.path.clone(), block.offset + *offset as u64);
            Some(Break { seq: self.head.seq + 1, detail, path, offset, torn })
        })
    }

    fn link<T>(&mut self, walk: &Walk, link: Link, follows: Link, record: &T) -> Result<(), String>
    where
        F: FnMut(Link, &T) -> Result<(), String>,
    {
        if follows.seq != self.head.seq {
            return Err(format!("record {} stands in its place", link.seq));
        }
        if follows.hash != self.head.hash {
            return Err("its prev_hash is not the hash of the record before".into());
        }
        if let Some((name, _)) =
            walk.witnesses.iter().find(|(_, seen)| seen.seq == link.seq && *seen != link)
        {
            return Err(format!("it is not the record that {name} saw"));
        }
        (self.fold)(link, record)?;
        self.head = link;
        Ok(())
    }
}
