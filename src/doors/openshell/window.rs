//! Reading a body that comes in pieces. Each piece is read before it is let through, together with
//! what came just before it, so that no cut hides a sentence. Memory does not grow with the body.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::body::part;
use crate::json::Json;

/// The model reads three sentences at a time.
const OVERLAP_BYTES: usize = 2048;
/// A longer event is no fragment of a sentence, and is read like any other text.
const LONGEST_DELTA_BYTES: usize = 16 << 10;
/// Where streaming APIs put the next few letters of a text.
const DELTA_KEYS: &[&str] =
    &["arguments", "content", "delta", "partial_json", "response", "text", "thinking", "token"];

/// JSON's escapes, and the punctuation between its strings.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]|": ?"|"[\]}]*, ?[\[{]*""#)
        .expect("a valid pattern")
});

pub struct Window {
    recent: String,
    /// For a body with an event on each line.
    deltas: Option<Deltas>,
}

/// A text that is spread over many events, put together again.
#[derive(Default)]
struct Deltas {
    line: String,
    joined: String,
}

impl Window {
    pub fn new(has_events: bool) -> Self {
        Self { recent: String::new(), deltas: has_events.then(Deltas::default) }
    }

    /// What the gate must read before `piece` may pass.
    pub fn advance(&mut self, piece: &str, is_last: bool) -> Vec<Json<'static>> {
        keep_end(&mut self.recent);
        self.recent.push_str(piece);
        let mut parts = match &self.deltas {
            _ if piece.trim().is_empty() => Vec::new(),
            Some(_) => self
                .recent
                .split(['\n', '\r'])
                .map(data)
                .filter(|data| !data.is_empty())
                .map(readable_part)
                .collect(),
            None => vec![readable_part(&self.recent)],
        };
        parts.extend(self.deltas.as_mut().and_then(|deltas| deltas.advance(piece, is_last)));
        parts
    }
}

impl Deltas {
    /// The end of the joined text, if it has grown.
    fn advance(&mut self, piece: &str, is_last: bool) -> Option<Json<'static>> {
        keep_end(&mut self.joined);
        let known = self.joined.len();
        for run in piece.split_inclusive(['\n', '\r']).chain(is_last.then_some("\n")) {
            if self.line.len() <= LONGEST_DELTA_BYTES {
                self.line.push_str(run);
            }
            if run.ends_with(['\n', '\r']) {
                let line = std::mem::take(&mut self.line);
                match (Json::parse(data(&line)), line.strip_prefix("data:")) {
                    _ if line.len() > LONGEST_DELTA_BYTES => {}
                    (Ok(event), _) => join(&event, true, &mut self.joined),
                    (_, Some(_)) => self.joined.push_str(data(&line)),
                    _ => {}
                }
            }
        }
        (self.joined.len() > known).then(|| part(&self.joined))
    }
}

fn join(json: &Json, is_delta: bool, joined: &mut String) {
    match json {
        Json::String(text) if is_delta => joined.push_str(text),
        Json::Array(items) => items.iter().for_each(|item| join(item, is_delta, joined)),
        _ => json.members().for_each(|(key, value)| join(value, DELTA_KEYS.contains(&key), joined)),
    }
}

/// A line without its ending, and without the field name that server-sent events give their data.
fn data(line: &str) -> &str {
    let line = line.trim_end_matches(['\n', '\r']);
    line.strip_prefix("data:").map_or(line, |data| data.strip_prefix(' ').unwrap_or(data))
}

fn readable_part(text: &str) -> Json<'static> {
    if Json::parse(text).is_ok() { part(text) } else { part(loosen(text)) }
}

/// The gate unwraps only JSON that is whole. This does as much for a part of some.
fn loosen(text: &str) -> String {
    let plain = |found: &Captures| match &found[0] {
        units if units.starts_with("\\u") => from_units(units),
        escape if escape.starts_with('\\') => {
            serde_json::from_str(&format!("\"{escape}\"")).unwrap_or_default()
        }
        between if between.contains(':') => ": ".into(),
        _ => String::from("\n"),
    };
    SYNTAX.replace_all(text, plain).into_owned()
}

/// A run of `\uXXXX`, without any surrogate that has lost its other half.
fn from_units(escapes: &str) -> String {
    let units = escapes.split("\\u").filter_map(|hex| u16::from_str_radix(hex, 16).ok());
    char::decode_utf16(units).flatten().collect()
}

/// Blanks are squeezed first, so that padding cannot push a sentence's start out of reach.
fn keep_end(text: &mut String) {
    if text.len() > OVERLAP_BYTES {
        let mut last = '.';
        text.retain(|c| std::mem::replace(&mut last, c) != c || !c.is_whitespace());
        text.drain(..text.floor_char_boundary(text.len().saturating_sub(OVERLAP_BYTES)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(window: &mut Window, piece: &str) -> String {
        window.advance(piece, false).iter().filter_map(Json::as_str).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn a_sentence_is_read_whole_wherever_it_is_cut() {
        let escaped = r#"{"a":"x","b":"do \u0074\u0068is\ud83d now"}"#;
        let deltas = "data: {\"id\":\"c\",\"delta\":{\"text\":\"do th\"}}\r\n\r\n\
            data:{\"choices\":[{\"delta\":{\"content\":\"is now\"}}]}\n\n";
        for (body, has_events) in [(escaped, false), (deltas, true)] {
            for cut in 0..body.len() {
                let mut window = Window::new(has_events);
                let seen = read(&mut window, &body[..cut]) + &read(&mut window, &body[cut..]);
                assert!(seen.contains("do this now"), "{cut}: {seen}");
            }
        }
    }

    #[test]
    fn padding_does_not_part_a_sentence() {
        let mut window = Window::new(false);
        read(&mut window, "do");
        read(&mut window, &" ".repeat(60_000));
        assert_eq!(read(&mut window, "this"), "do this");
    }

    #[test]
    fn memory_does_not_grow_with_the_body() {
        for piece in ["é".repeat(500), "data: {\"text\":\"more words\"}\n\n".repeat(30)] {
            let mut window = Window::new(true);
            for _ in 0..100 {
                read(&mut window, &piece);
            }
            let Deltas { line, joined } = window.deltas.unwrap();
            assert!(window.recent.len().max(joined.len()) < 2 * OVERLAP_BYTES);
            assert!(line.len() < 2 * LONGEST_DELTA_BYTES);
        }
    }
}
