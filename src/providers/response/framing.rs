//! Cuts a body into JSON events, whatever chunks it arrives in.

use std::mem;

use memchr::memchr2;

use super::tally::Tally;
use super::{BadResponse, bad};

/// The largest message that the daemon takes.
const LARGEST_EVENT: usize = 128 << 20;

#[derive(Default)]
pub enum Framing {
    /// Nothing but blanks so far.
    #[default]
    Undecided,
    Events(EventStream),
    Json(JsonValues),
}

impl Framing {
    pub fn feed(&mut self, bytes: &[u8], tally: &mut Tally) -> Result<(), BadResponse> {
        match self {
            Self::Events(stream) => stream.feed(bytes, tally),
            Self::Json(values) => values.feed(bytes, tally),
            Self::Undecided => {
                let blank = |b: &u8| b.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(b);
                let Some(start) = bytes.iter().position(|b| !blank(b)) else {
                    return Ok(());
                };
                *self = match bytes[start] {
                    b'{' | b'[' => Self::Json(JsonValues::default()),
                    _ => Self::Events(EventStream::default()),
                };
                self.feed(&bytes[start..], tally)
            }
        }
    }

    pub fn finish(self, tally: &mut Tally) -> Result<(), BadResponse> {
        match self {
            Self::Undecided => Err(bad("the response is empty")),
            Self::Events(stream) => stream.finish(tally),
            Self::Json(values) => values.finish(tally),
        }
    }
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> Result<(), BadResponse> {
    if buffer.len() + bytes.len() > LARGEST_EVENT {
        return Err(bad("an event of the response is over 128 MiB"));
    }
    buffer.extend_from_slice(bytes);
    Ok(())
}

/// Server-sent events. Only `data` matters: every provider repeats an event's name inside it.
#[derive(Default)]
pub struct EventStream {
    /// The start of a line that the last chunk left unfinished.
    line: Vec<u8>,
    data: Vec<u8>,
    after_cr: bool,
    begun: bool,
}

impl EventStream {
    fn feed(&mut self, mut bytes: &[u8], tally: &mut Tally) -> Result<(), BadResponse> {
        while let Some(&first) = bytes.first() {
            if mem::take(&mut self.after_cr) && first == b'\n' {
                bytes = &bytes[1..];
                continue;
            }
            let Some(end) = memchr2(b'\n', b'\r', bytes) else {
                return append(&mut self.line, bytes);
            };
            if self.line.is_empty() {
                self.take_line(&bytes[..end], tally)?;
            } else {
                let mut line = mem::take(&mut self.line);
                append(&mut line, &bytes[..end])?;
                self.take_line(&line, tally)?;
                line.clear();
                self.line = line;
            }
            self.after_cr = bytes[end] == b'\r';
            bytes = &bytes[end + 1..];
        }
        Ok(())
    }

    fn take_line(&mut self, line: &[u8], tally: &mut Tally) -> Result<(), BadResponse> {
        if !mem::replace(&mut self.begun, true) {
            let fields = ["data:", "event:", "id:", "retry:", ":"];
            if !fields.iter().any(|name| line.starts_with(name.as_bytes())) {
                return Err(bad("the response is neither a JSON object nor an event stream"));
            }
            tally.expect_stream();
        }
        if let Some(data) = line.strip_prefix(b"data:") {
            append(&mut self.data, data)?;
            self.data.push(b'\n');
        } else if line.is_empty() {
            self.dispatch(tally)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, tally: &mut Tally) -> Result<(), BadResponse> {
        match self.data.trim_ascii() {
            b"" => {}
            b"[DONE]" => tally.close(),
            event => tally.take(event)?,
        }
        self.data.clear();
        Ok(())
    }

    fn finish(mut self, tally: &mut Tally) -> Result<(), BadResponse> {
        let line = mem::take(&mut self.line);
        if !line.is_empty() {
            self.take_line(&line, tally)?;
        }
        // A shell strips the last blank line, so an event without one counts if it is whole.
        if serde_json::from_slice::<serde::de::IgnoredAny>(&self.data).is_ok()
            || self.data.trim_ascii() == b"[DONE]"
        {
            return self.dispatch(tally);
        }
        if !self.data.is_empty() {
            tally.lose_event();
        }
        Ok(())
    }
}

/// JSON objects one after another, bare or as the items of one array.
#[derive(Default)]
pub struct JsonValues {
    place: Place,
    /// The start of an object that the last chunk left unfinished.
    object: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

/// Where the text is, outside any object.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Lines,
    ArrayStart,
    AfterItem,
    AfterComma,
    ArrayEnd,
}

impl JsonValues {
    fn feed(&mut self, mut bytes: &[u8], tally: &mut Tally) -> Result<(), BadResponse> {
        while let Some(&first) = bytes.first() {
            if self.depth == 0 {
                self.step(first, tally)?;
                if first != b'{' {
                    bytes = &bytes[1..];
                    continue;
                }
            }
            let Some(end) = self.end_of_object(bytes) else {
                return append(&mut self.object, bytes);
            };
            append(&mut self.object, &bytes[..end])?;
            tally.take(&self.object)?;
            self.object.clear();
            bytes = &bytes[end..];
        }
        Ok(())
    }

    fn step(&mut self, byte: u8, tally: &Tally) -> Result<(), BadResponse> {
        self.place = match (self.place, byte) {
            (place, _) if byte.is_ascii_whitespace() => place,
            (Place::Start | Place::Lines, b'{') => Place::Lines,
            (Place::Start, b'[') => Place::ArrayStart,
            (Place::ArrayStart | Place::AfterComma, b'{') => Place::AfterItem,
            (Place::AfterItem, b',') => Place::AfterComma,
            (Place::ArrayStart | Place::AfterItem, b']') => Place::ArrayEnd,
            _ => {
                let nth = tally.events() + 1;
                return Err(bad(format!("item {nth} of the response is not a JSON object")));
            }
        };
        Ok(())
    }

    /// How many of these bytes finish the open object. Its parser checks all else.
    fn end_of_object(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.escaped {
                self.escaped = false;
            } else if self.in_string {
                at += memchr2(b'"', b'\\', &bytes[at..])?;
                self.escaped = bytes[at] == b'\\';
                self.in_string = self.escaped;
            } else {
                match bytes[at] {
                    b'"' => self.in_string = true,
                    b'{' => self.depth += 1,
                    b'}' => self.depth -= 1,
                    _ => {}
                }
                if self.depth == 0 {
                    return Some(at + 1);
                }
            }
            at += 1;
        }
        None
    }

    fn finish(self, tally: &mut Tally) -> Result<(), BadResponse> {
        if self.depth == 0 && matches!(self.place, Place::Lines | Place::ArrayEnd) {
            return Ok(());
        }
        if self.depth > 0 {
            // The parser can tell a syntax error from a cut.
            tally.take(&self.object)?;
        }
        Err(bad("the response is JSON cut short"))
    }
}
