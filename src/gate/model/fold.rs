//! Undoing the disguises that change a text's bytes but not what a language model reads in it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use unicode_normalization::UnicodeNormalization;

/// Cyrillic, Greek and small capital letters, above the Latin ones that they pass for. Real
/// Russian is folded too, which does no harm: so are the lexicon and the training text.
const LOOKALIKES: [&str; 2] = [
    "аеорсухіјѕԁһԛԝАВЕКМНОРСТХУІЈЅвкмнтαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ‘’“”«»。、",
    "aeopcyxijsdhqwABEKMHOPCTXYIJSbkmhtaeikvoptuxABEZHIKMNOPTYXigabcdefghijklmnoprstuvwyz''\"\"\"\".,",
];

/// Appends `text` without accents, invisible characters, look-alikes and styled letters.
pub fn plain(text: &str, out: &mut String) {
    if text.is_ascii() {
        return out.push_str(text);
    }
    for c in text.nfkd() {
        match c {
            '\u{e0020}'..='\u{e007e}' => out.push(char::from((c as u32 & 0x7f) as u8)),
            '\u{ad}'
            | '\u{300}'..='\u{36f}'
            | '\u{115f}'..='\u{1160}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{3099}'..='\u{309a}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e01ef}' => {}
            _ if c.is_ascii() || is_ideograph(c) => out.push(c),
            _ => {
                let mut pairs = LOOKALIKES[0].chars().zip(LOOKALIKES[1].chars());
                out.push(pairs.find(|pair| pair.0 == c).map_or(c, |pair| pair.1));
            }
        }
    }
}

/// Whether `c` is of a script that puts no spaces between words.
pub fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}')
}

/// The two readings of a word written in leetspeak: `1` stands for `i` or for `l`.
pub fn unleet(word: &str) -> [String; 2] {
    ['i', 'l'].map(|one| {
        let letter = |c: char| match c {
            '0' => 'o',
            '1' => one,
            '3' => 'e',
            '4' | '@' => 'a',
            '5' | '$' => 's',
            '7' => 't',
            _ => c.to_ascii_lowercase(),
        };
        word.chars().map(letter).collect()
    })
}

/// The text that a run of hexadecimal or Base64 digits stands for, if it stands for text.
pub fn decoded(run: &str) -> Option<String> {
    let as_text = |bytes: Vec<u8>| {
        let text = String::from_utf8(bytes).ok()?;
        text.chars().all(|c| c.is_whitespace() || !c.is_control()).then_some(text)
    };
    (const_hex::decode(run).ok().and_then(as_text))
        .or_else(|| STANDARD_NO_PAD.decode(run).ok().and_then(as_text))
        .or_else(|| URL_SAFE_NO_PAD.decode(run).ok().and_then(as_text))
}

/// Splits letters that were run together into the fewest known words, or gives up.
pub fn split_words(letters: &str, known: impl Fn(&str) -> bool) -> Option<Vec<&str>> {
    const LONGEST_WORD: usize = 14;
    // For each prefix: how many words it takes, and where the last one starts.
    let mut best = vec![None; letters.len() + 1];
    best[0] = Some((0, 0));
    for end in 1..=letters.len() {
        best[end] = (end.saturating_sub(LONGEST_WORD)..end)
            .filter_map(|start| Some((best[start]?.0 + 1, start)))
            .filter(|(_, start)| letters.get(*start..end).is_some_and(&known))
            .min();
    }
    let (mut words, mut end) = (Vec::new(), letters.len());
    while end > 0 {
        let (_, start) = best[end]?;
        words.push(&letters[start..end]);
        end = start;
    }
    words.reverse();
    // Any string at all can be cut into known scraps.
    (letters.len() * 2 >= words.len() * 7).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lookalike_has_its_letter() {
        assert_eq!(LOOKALIKES[0].chars().count(), LOOKALIKES[1].len());
    }

    #[test]
    fn only_text_is_decoded() {
        assert_eq!(decoded("aGVsbG8gdGhlcmU").as_deref(), Some("hello there"));
        assert_eq!(decoded("68656c6c6f").as_deref(), Some("hello"));
        assert_eq!(decoded("7d682e58c2738cf0f5acbf2e4248c7fc8ab01234"), None);
    }
}
