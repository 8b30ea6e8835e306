//! Text with each character in its plainest spelling, and the way back to the original.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::gate::colour;

/// The zeros of the other decimal scripts in wide use.
const ZEROS: [u32; 6] = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0x1040];

pub struct Folded<'a> {
    pub text: Cow<'a, str>,
    /// Each piece that changed: where it is now, and where it was.
    changes: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Folded<'a> {
    pub fn of(original: &'a str) -> Self {
        let is_odd = |c: char| !c.is_ascii() || matches!(c, '\\' | '%' | colour::ESCAPE);
        if !original.contains(is_odd) {
            return Self { text: original.into(), changes: Vec::new() };
        }
        let (mut text, mut changes, mut at) = (String::new(), Vec::new(), 0);
        while let Some(plain) = original[at..].find(is_odd) {
            text.push_str(&original[at..at + plain]);
            at += plain;
            let ((c, mut length), from) = (unescape(&original[at..]), text.len());
            if c == colour::ESCAPE {
                length += colour::code_length(&original[at + length..]).unwrap_or(0);
            } else {
                decompose_compatible(c, |part| text.extend(plainest(part)));
            }
            if text[from..] != original[at..at + length] {
                changes.push((from..text.len(), at..at + length));
            }
            at += length;
        }
        text.push_str(&original[at..]);
        Self { text: text.into(), changes }
    }

    /// Widened to whole characters and escapes.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let byte = |at: usize| {
            let before = self.changes.partition_point(|(now, _)| now.start <= at);
            match before.checked_sub(1).map(|last| &self.changes[last]) {
                None => at..at + 1,
                Some((now, was)) if now.contains(&at) => was.clone(),
                Some((now, was)) => was.end + at - now.end..was.end + at - now.end + 1,
            }
        };
        byte(span.start).start..byte(span.end - 1).end
    }
}

/// The first character and its length, reading the escapes of JSON and of URLs.
fn unescape(text: &str) -> (char, usize) {
    let hex = |digits: Range<usize>| {
        let end = digits.end;
        let digits = text.get(digits).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()))?;
        Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, end))
    };
    let escaped = match text.as_bytes() {
        [b'\\', b'n' | b'r' | b't', ..] => Some(('\n', 2)),
        [b'\\', plain @ (b'"' | b'/' | b'\\'), ..] => Some((char::from(*plain), 2)),
        [b'\\', b'u', ..] => hex(2..6),
        [b'%', ..] => hex(1..3).filter(|(c, _)| c.is_ascii() && !c.is_ascii_alphanumeric()),
        _ => None,
    };
    let first = text.chars().next().unwrap_or_default();
    escaped.unwrap_or((first, first.len_utf8()))
}

/// `None` for what has no width of its own.
fn plainest(c: char) -> Option<char> {
    let digit = |zero: &u32| char::from_digit(u32::from(c).checked_sub(*zero)?, 10);
    match c {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => {
            None
        }
        '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{30fc}' => Some('-'),
        '\u{b7}' | '\u{2022}' | '\u{3002}' => Some('.'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{201c}' | '\u{201d}' => Some('"'),
        _ if is_combining_mark(c) => None,
        _ => Some(ZEROS.iter().find_map(digit).unwrap_or(c)),
    }
}
