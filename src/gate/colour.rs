//! A terminal's colour codes, which tools print right up against words and numbers.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub const ESCAPE: char = '\x1b';

/// A colour, or the erasure or character set that `grep` and `tput` send with one. Its numbers
/// are short, so that no identifier can pass for one.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\A(?:\[(?:\d{0,3}[;:]){0,15}\d{0,3}[mK]|\(B)").expect("a valid pattern")
});

/// The length of the code at the start of what follows an [`ESCAPE`].
pub fn code_length(rest: &str) -> Option<usize> {
    CODE.find(rest).map(|code| code.end())
}

pub fn without_codes(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once(ESCAPE) else { return text.into() };
    let pieces = rest.split(ESCAPE).map(|piece| &piece[code_length(piece).unwrap_or(0)..]);
    [first].into_iter().chain(pieces).collect::<String>().into()
}
