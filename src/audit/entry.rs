//! Writing a record as a sealed line.

use core::fmt::NumBuffer;

use serde::Serialize;

use super::{Digest, Line, Link};
use crate::text::write_ascii_json;

/// A line being written. Keys must come in alphabetical order, in nested objects too.
pub struct Entry<'a> {
    out: &'a mut Vec<u8>,
    follows: Link,
    /// Where the hash will go, once the place for it has been passed.
    hash_at: Option<usize>,
    last_key: &'static str,
    fault: bool,
}

impl Entry<'_> {
    /// Inlined, so that the keys are compared when this is compiled.
    #[inline(always)]
    pub fn field(&mut self, key: &'static str, value: &impl Serialize) {
        self.chain_fields_before(key);
        self.key(key);
        self.fault |= write_ascii_json(self.out, value).is_err();
        self.out.push(b',');
    }

    /// A field that is left out, rather than null, when it has no value.
    #[inline(always)]
    pub fn optional(&mut self, key: &'static str, value: &Option<impl Serialize>) {
        if let Some(value) = value {
            self.field(key, value);
        }
    }

    #[inline(always)]
    fn key(&mut self, key: &'static str) {
        self.last_key = key;
        self.out.push(b'"');
        self.out.extend_from_slice(key.as_bytes());
        self.out.extend_from_slice(b"\":");
    }

    #[inline(always)]
    fn chain_fields_before(&mut self, key: &'static str) {
        let passes =
            |own: &str, last: &str| own.bytes().lt(key.bytes()) && last.bytes().lt(own.bytes());
        if self.hash_at.is_none() && "hash".bytes().lt(key.bytes()) {
            self.hash_at = Some(self.out.len());
        }
        if passes("prev_hash", self.last_key) {
            self.key("prev_hash");
            self.out.push(b'"');
            self.out.extend_from_slice(&self.follows.hash.0);
            self.out.extend_from_slice(b"\",");
        }
        if passes("seq", self.last_key) {
            self.key("seq");
            self.out.extend((self.follows.seq + 1).format_into(&mut NumBuffer::new()).as_bytes());
            self.out.push(b',');
        }
    }
}

/// Appends to `out` the line that `record` writes after `head`, and returns the new head.
pub(super) fn seal(record: impl FnOnce(&mut Entry), head: Link, out: &mut Vec<u8>) -> Option<Link> {
    let start = out.len();
    out.push(b'{');
    let mut entry = Entry { out, follows: head, hash_at: None, last_key: "", fault: false };
    record(&mut entry);
    entry.chain_fields_before("~");
    let hash_at = entry.hash_at.filter(|_| !entry.fault)?;
    *out.last_mut()? = b'}';
    let hash = Digest::of(&[&out[start..], &head.hash.0]);

    let end = out.len();
    for part in [br#""hash":""#, &hash.0[..], br#"","#] {
        out.extend_from_slice(part);
    }
    out[hash_at..].rotate_left(end - hash_at);
    debug_assert!(Line::open(&out[start..]).is_ok(), "a record's keys are out of order");
    out.push(b'\n');
    Some(Link { hash, seq: head.seq + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Sample {
        who: String,
        amount: u64,
    }

    #[test]
    fn a_sealed_line_opens_and_no_changed_byte_does() {
        let (who, mut bytes) = ("Zoë \"😀\"\u{7f}\n", Vec::new());
        let record = |entry: &mut Entry| {
            entry.field("amount", &7);
            entry.field("who", &who);
        };
        let head = seal(record, Link::origin(), &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(b'\n'));
        let line = Line::open(&bytes).unwrap();
        assert_eq!((line.link, line.follows), (head, Link::origin()));
        let sample: Sample = line.decode().unwrap();
        assert_eq!((sample.who.as_str(), sample.amount), (who, 7));

        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert!(Line::open(&changed).is_err(), "byte {at}");
        }
    }
}
