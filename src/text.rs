//! Text as people save it, and as they should be shown it.

use std::borrow::Cow;
use std::io;

use serde::Serialize;

/// The bytes are not text.
#[derive(Debug, thiserror::Error)]
#[error("it is not UTF-8 text")]
pub struct NotText;

/// Decodes a file or a pipe. A byte-order mark is obeyed and dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(NotText),
    }
}

/// The known name that `found` is most likely a slip for, if any is close.
pub fn nearest<'k>(found: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    const LONGEST_NAME: usize = 128;
    if found.len() > LONGEST_NAME {
        return None;
    }
    let found = found.to_lowercase();
    known
        .into_iter()
        .map(|name| {
            let lower = name.to_lowercase();
            let edits = strsim::normalized_damerau_levenshtein(&found, &lower);
            // Edits alone miss a dropped suffix, such as `limit` for `limit_usd`.
            (edits.midpoint(strsim::jaro_winkler(&found, &lower)), name)
        })
        .filter(|(likeness, _)| *likeness >= 0.66)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, name)| name)
}

/// Escapes whatever a terminal would obey rather than show.
pub fn printable(text: &str) -> Cow<'_, str> {
    let obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(obeyed) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if obeyed(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// Appends `value` as JSON with no spaces and only printable ASCII, as Python's `json` writes it.
pub fn write_ascii_json(out: &mut Vec<u8>, value: &impl Serialize) -> serde_json::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii))
}

struct Ascii;

impl serde_json::ser::Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte) if byte < 0x7f => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_what_is_close() {
        let known = ["period", "limit_usd", "per", "agents"];
        assert_eq!(nearest("limit", known), Some("limit_usd"));
        assert_eq!(nearest("Peroid", known), Some("period"));
        assert_eq!(nearest("colour", known), None);
    }

    #[test]
    fn terminal_escapes_are_shown() {
        assert_eq!(printable("a\u{1b}[2Jé\n"), "a\\u{1b}[2Jé\\n");
    }
}
