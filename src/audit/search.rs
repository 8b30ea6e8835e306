//! Finding records without walking the whole chain.

use std::fs::File;
use std::io;
use std::ops::ControlFlow;

use memchr::memmem::Finder;

use super::walk::{lines_of, read_lines};
use super::{Files, Line, Segment};

/// Bisection stops when this much is left to scan.
const NEAR_BYTES: u64 = 256 << 10;

/// Something from a segment's first line. `None` if it is empty or starts with damage.
pub fn first_line<T>(segment: &Segment, pick: impl FnOnce(&Line) -> T) -> io::Result<Option<T>> {
    line_at(&segment.open()?, 0, pick)
}

fn line_at<T>(file: &File, offset: u64, pick: impl FnOnce(&Line) -> T) -> io::Result<Option<T>> {
    let mut buffer = Vec::new();
    let length = read_lines(file, offset, &mut buffer)?;
    let first = lines_of(&buffer[..length]).next();
    Ok(first.and_then(|(_, bytes)| Line::open(bytes).ok()).map(|line| pick(&line)))
}

/// Shows `found` each line from record `seq` on that holds `needle`, until it breaks off.
/// Gives up at once if record `seq` itself does not hold it.
pub fn lines_mentioning(
    files: &Files,
    seq: u64,
    needle: &str,
    mut found: impl FnMut(&Line) -> ControlFlow<()>,
) -> io::Result<()> {
    let first = segment_holding(files, seq)?;
    let Some(segment) = files.0.get(first) else {
        return Ok(());
    };
    let (needle, start) = (Finder::new(needle), format!(r#","seq":{seq},"#));
    let (start, mut started) = (Finder::new(&start), false);
    each_line(&files.0[first..], line_before(&segment.open()?, seq)?, |bytes| {
        let is_start = !started && start.find(bytes).is_some();
        started |= is_start;
        match (started, needle.find(bytes)) {
            (true, Some(_)) => {
                Line::open(bytes).map_or(ControlFlow::Continue(()), |line| found(&line))
            }
            _ if is_start => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    })
}

/// The index of the last file that starts at or before record `seq`, or else 0.
pub(super) fn segment_holding(files: &Files, seq: u64) -> io::Result<usize> {
    let mut first = files
        .0
        .iter()
        .rposition(|file| file.first_seq.is_some_and(|first| first <= seq))
        .unwrap_or(0);
    if let Some(next) = files.0.get(first + 1)
        && first_line(next, |line| line.link.seq <= seq)? == Some(true)
    {
        first += 1;
    }
    Ok(first)
}

/// The offset of a line that is at, or not far before, record `seq`.
pub(super) fn line_before(file: &File, seq: u64) -> io::Result<u64> {
    let (mut low, mut high, mut buffer) = (0, file.metadata()?.len(), Vec::new());
    while high.saturating_sub(low) > NEAR_BYTES {
        let middle = low.midpoint(high);
        let length = read_lines(file, middle, &mut buffer)?;
        let whole = lines_of(&buffer[..length]).nth(1);
        match whole.and_then(|(at, bytes)| Some((at, Line::open(bytes).ok()?))) {
            Some((at, line)) if line.link.seq <= seq => low = middle + at as u64,
            _ => high = middle,
        }
    }
    Ok(low)
}

/// Shows `found` every line of a damaged log, as `None` if it no longer matches its own hash.
pub fn salvage(files: &Files, mut found: impl FnMut(Option<Line>)) -> io::Result<()> {
    each_line(&files.0, 0, |bytes| {
        found(Line::open(bytes).ok());
        ControlFlow::Continue(())
    })
}

fn each_line(
    segments: &[Segment],
    mut offset: u64,
    mut visit: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut buffer = Vec::new();
    for segment in segments {
        let file = segment.open()?;
        while let length @ 1.. = read_lines(&file, offset, &mut buffer)? {
            if lines_of(&buffer[..length]).any(|(_, line)| visit(line).is_break()) {
                return Ok(());
            }
            offset += length as u64;
        }
        offset = 0;
    }
    Ok(())
}
