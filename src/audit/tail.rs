//! Reading a chain from any record on, while it is written and rolled.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::search::{line_before, segment_holding};
use super::walk::{lines_of, read_lines};
use super::{Files, Line, Link};

#[derive(Debug, thiserror::Error)]
pub enum TailError {
    #[error("the log is broken after record {after}: {fault}")]
    Broken { after: u64, fault: &'static str },
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Visit<'a> = &'a mut dyn FnMut(&[u8], &Line) -> io::Result<()>;

/// A place in a log, from which each later record is read once and in order.
pub struct Tail {
    log: PathBuf,
    /// The first and last records to show.
    first: u64,
    last: u64,
    /// The last record read, shown or not.
    head: Option<Link>,
    /// The file being written, and how much of it has been read.
    place: Option<(File, u64)>,
    buffer: Vec<u8>,
}

impl Tail {
    pub fn from_record(log: &Path, first: u64) -> Self {
        let head = (first <= 1).then(Link::origin);
        Self { log: log.into(), first, last: u64::MAX, head, place: None, buffer: Vec::new() }
    }

    /// Starts `count` records before the end.
    pub fn of_last(log: &Path, count: u64) -> Result<Self, TailError> {
        let mut end = Self::from_record(log, u64::MAX);
        end.read(&mut |_, _| Ok(()))?;
        Ok(Self::from_record(log, end.seq().saturating_sub(count) + 1))
    }

    /// Reads nothing past record `last`.
    pub fn through(self, last: u64) -> Self {
        Self { last, ..self }
    }

    /// Shows `visit` each whole line that is new, without its newline.
    pub fn read(&mut self, visit: Visit) -> Result<(), TailError> {
        if let Some((file, offset)) = self.place.take() {
            // Asked first: a file that has been rolled gets no more lines.
            let (held, named) = (file.metadata()?, fs::metadata(&self.log).ok());
            let is_current = named.is_some_and(|m| (m.dev(), m.ino()) == (held.dev(), held.ino()));
            if held.len() < offset {
                return Err(self.broken("its end was cut off"));
            }
            let offset = self.drain(&file, offset, visit)?;
            if is_current {
                self.place = Some((file, offset));
                return Ok(());
            }
        }
        // Starting at a record that was read before shows that this is still the same chain.
        let (known, files) = (self.head, Files::of(&self.log)?);
        let seq = known.map_or(self.first, |known| known.seq);
        for (at, segment) in files.0[segment_holding(&files, seq)?..].iter().enumerate() {
            let file = segment.open()?;
            let mut offset = if at == 0 { line_before(&file, seq)? } else { 0 };
            if let Some(known) = known.filter(|known| at == 0 && known.seq > 0) {
                let after = self.end_of(known, &file, offset)?;
                offset = after.ok_or_else(|| self.broken("it no longer holds that record"))?;
            }
            let offset = self.drain(&file, offset, visit)?;
            self.place = segment.first_seq.is_none().then_some((file, offset));
        }
        Ok(())
    }

    /// The offset just past the record `link`, looking from `offset` on.
    fn end_of(&mut self, link: Link, file: &File, mut offset: u64) -> io::Result<Option<u64>> {
        while let length @ 1.. = read_lines(file, offset, &mut self.buffer)? {
            let is_it = |bytes| Line::open(bytes).is_ok_and(|line| line.link == link);
            if let Some((at, bytes)) = lines_of(&self.buffer[..length]).find(|line| is_it(line.1)) {
                return Ok(Some(offset + (at + bytes.len() + 1) as u64));
            }
            offset += length as u64;
        }
        Ok(None)
    }

    /// Returns the offset after the last whole line.
    fn drain(&mut self, file: &File, mut offset: u64, visit: Visit) -> Result<u64, TailError> {
        while let length @ 1.. = read_lines(file, offset, &mut self.buffer)?
            && self.buffer[length - 1] == b'\n'
        {
            for (_, bytes) in lines_of(&self.buffer[..length]) {
                if self.seq() >= self.last {
                    return Ok(offset);
                }
                let line = Line::open(bytes).map_err(|fault| self.broken(fault))?;
                if self.head.is_some_and(|head| head != line.follows) {
                    return Err(self.broken("the next record does not follow it"));
                }
                self.head = Some(line.link);
                if line.link.seq >= self.first {
                    visit(bytes, &line)?;
                }
            }
            offset += length as u64;
        }
        Ok(offset)
    }

    fn seq(&self) -> u64 {
        self.head.map_or(0, |head| head.seq)
    }

    fn broken(&self, fault: &'static str) -> TailError {
        TailError::Broken { after: self.seq(), fault }
    }
}
