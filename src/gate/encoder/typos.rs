//! Mends slips of the keyboard, which the encoder would read as other words.

use std::collections::HashMap;
use std::ops::RangeInclusive;

/// A shorter word is one slip away from too many others.
const MENDED_LETTERS: RangeInclusive<usize> = 4..=24;

/// The words of the labels' descriptions and examples, and how often each is used.
pub struct Words(HashMap<Vec<u8>, u32>);

impl Words {
    pub fn of<'t>(texts: impl Iterator<Item = &'t String>) -> Self {
        let mut counts = HashMap::new();
        for word in texts.flat_map(|text| text.split(is_gap)).filter(|word| word.is_ascii()) {
            *counts.entry(word.to_ascii_lowercase().into_bytes()).or_default() += 1;
        }
        Self(counts)
    }

    /// Changes only a word that is neither one of these nor `is_known`, and only to one of these.
    pub fn mend(&self, text: &str, is_known: impl Fn(&str) -> bool) -> String {
        let mut mended = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_gap) {
            let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
            let word = word.to_ascii_lowercase();
            let may_be_typo = word.is_ascii()
                && MENDED_LETTERS.contains(&word.len())
                && !self.0.contains_key(word.as_bytes())
                && !is_known(&word);
            match may_be_typo.then(|| self.nearest(word.as_bytes())).flatten() {
                Some(meant) => mended.extend(meant.iter().copied().map(char::from)),
                None => mended.push_str(&word),
            }
            mended.push_str(gap);
        }
        mended
    }

    /// The commonest word with one letter dropped, added, changed, or swapped with the next.
    fn nearest(&self, word: &[u8]) -> Option<&[u8]> {
        let (mut best, mut tried) = (None, Vec::new());
        let mut consider = |at: usize, dropped: usize, added: &[u8]| {
            let Some(rest) = word.get(at + dropped..) else { return };
            tried.clear();
            tried.extend([&word[..at], added, rest].into_iter().flatten());
            best = best.max(self.0.get_key_value(&tried).map(|(word, count)| (count, word)));
        };
        for at in 0..=word.len() {
            consider(at, 1, &[]);
            for letter in b'a'..=b'z' {
                consider(at, 0, &[letter]);
                consider(at, 1, &[letter]);
            }
            if let [first, second, ..] = word[at..] {
                consider(at, 2, &[second, first]);
            }
        }
        best.map(|(_, word)| word.as_slice())
    }
}

fn is_gap(c: char) -> bool {
    !c.is_alphabetic()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slip_is_mended_and_real_words_are_left() {
        let words = Words::of(["Refund my order".to_owned()].iter());
        let mend = |text| words.mend(text, |word| word == "older");
        assert_eq!(mend("Refnud, refun; oorder orser…ordre"), "refund, refund; order order…order");
        assert_eq!(mend("older rfnud mu ordér 42"), "older rfnud mu ordér 42");
    }
}
