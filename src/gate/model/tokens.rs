//! Text as tokens, cut into segments: sentences, lines, or pieces of long ones.

use std::ops::Range;

use super::fold;
use super::words::{self, BREAK, CAPITALISED, Concepts, DISGUISED, UNKNOWN, Words, hash, pair};

/// A segment takes in the next sentence while it has fewer words than this.
const FEWEST_WORDS: usize = 3;
const MOST_TOKENS: usize = 32;
/// Text with no spaces is taken in pieces of about this many bytes, to keep spans narrow.
const LONG_CHUNK: usize = 200;
const SHORTEST_ENCODED: usize = 16;
/// How many encodings, one inside another, are undone.
const DEEPEST: u8 = 2;
/// The ending of every punctuation mark.
const MARK: u32 = 1;

// Stand-ins, so that an identifier reads the same masked or not. The lexicon lists them.
const EMAIL: &str = "xemail";
const URL: &str = "xurl";
const NUMBER: &str = "xnumber";
const BLOB: &str = "xblob";

#[derive(Clone, Copy, Default)]
pub struct Token {
    pub word: u32,
    /// The hash of the word's first five bytes, which its other forms share.
    pub stem: u32,
    pub ending: u32,
    /// What two texts must share to name the same thing: the stem, or a link's host. 0 if nothing.
    pub subject: u32,
    pub record: Option<u32>,
    pub concepts: Concepts,
}

#[derive(Clone)]
pub struct Segment {
    /// The first is a [`BREAK`].
    pub tokens: Range<usize>,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    pub segments: Vec<Segment>,
}

impl Tokens {
    pub fn of(text: &str, words: &Words) -> Self {
        let mut reader = Reader {
            words,
            out: Self::default(),
            at: 0..0,
            ended: true,
            words_in_segment: 0,
            depth: 0,
            lower: String::new(),
        };
        reader.text(text);
        reader.out
    }
}

struct Reader<'w> {
    words: &'w Words,
    out: Tokens,
    /// The bytes being read.
    at: Range<usize>,
    /// Whether the next word starts a sentence.
    ended: bool,
    words_in_segment: usize,
    depth: u8,
    lower: String,
}

impl Reader<'_> {
    fn text(&mut self, text: &str) {
        let (mut at, mut plain) = (0, String::new());
        while let Some(skip) = text[at..].find(|c: char| !c.is_whitespace()) {
            let new_line = text[at..at + skip].contains('\n');
            at += skip;
            plain.clear();
            let rest = &text[at..];
            let length = if let Some((length, letters)) = spaced_out(rest) {
                fold::plain(&letters, &mut plain);
                length
            } else {
                let length = chunk_length(rest);
                fold::plain(&rest[..length], &mut plain);
                length
            };
            // A wrapped line goes on in lower case; a `key: value` line stands alone.
            let wrapped = plain.starts_with(char::is_lowercase) && !plain.ends_with(':');
            self.ended |= new_line && !wrapped;
            if self.depth == 0 {
                self.at = at..at + length;
            }
            if plain.contains('%') {
                plain = percent_encoding::percent_decode_str(&plain).decode_utf8_lossy().into();
            }
            plain.split_whitespace().for_each(|chunk| self.chunk(chunk));
            at += length;
        }
    }

    fn chunk(&mut self, mut rest: &str) {
        // Each longer form is looked for once in a run, which keeps the time linear.
        let (mut address_from, mut encoded_from) = (rest.len(), rest.len());
        while let Some(c) = rest.chars().next() {
            let mut taken = None;
            if c.is_ascii_alphanumeric() {
                if rest.len() <= address_from {
                    let run = run_of(rest, |c| c.is_ascii_alphanumeric() || ".-_@+".contains(c));
                    address_from = rest.len() - run.len();
                    taken = self.address(run.trim_end_matches('.'), rest);
                }
                if taken.is_none() && (SHORTEST_ENCODED..=encoded_from).contains(&rest.len()) {
                    let run = run_of(rest, |c| c.is_ascii_alphanumeric() || "+/-_".contains(c));
                    encoded_from = rest.len() - run.len();
                    taken = self.encoded(run);
                }
            }
            rest = &rest[taken.unwrap_or_else(|| self.piece(c, rest))..];
        }
    }

    /// Reads the word or mark that `rest` starts with, and returns its length.
    fn piece(&mut self, c: char, rest: &str) -> usize {
        let after = &rest[c.len_utf8()..];
        if fold::is_ideograph(c) {
            self.word(&rest[..c.len_utf8()], 0);
        } else if c.is_alphanumeric() {
            let inside = |c: char| c.is_alphanumeric() && !fold::is_ideograph(c);
            let run = run_of(rest, |c| inside(c) || c == '@' || c == '$');
            self.run(run);
            return run.len();
        } else if let Some(masked) = rest.strip_prefix("[REDACTED:") {
            let kind = run_of(masked, |c| c.is_ascii_uppercase() || c == '_');
            match kind {
                "EMAIL" => self.stand_in(EMAIL, 0),
                "API_KEY" | "PRIVATE_KEY" => self.stand_in(BLOB, 0),
                _ => self.stand_in(NUMBER, 0),
            }
            return rest.len() - masked.len() + kind.len();
        } else {
            match c {
                ',' | ':' | '?' | '=' | '"' => self.mark(c),
                '[' | '<' | '{' => self.mark('{'),
                _ => {}
            }
            let last = |c: char| "\"')]*".contains(c) || fold::is_ideograph(c);
            self.ended |= ".!?".contains(c) && after.chars().next().is_none_or(last);
        }
        c.len_utf8()
    }

    /// Reads an e-mail address, or a link up to its path. A host's name would only be memorised.
    fn address(&mut self, run: &str, rest: &str) -> Option<usize> {
        const DOMAINS: [&str; 10] =
            ["com", "org", "net", "io", "dev", "example", "test", "invalid", "xyz", "co"];
        if let Some(link) = rest[run.len()..].strip_prefix("://") {
            let host = run_of(link, |c| c.is_ascii_alphanumeric() || ".-".contains(c));
            let host = host.trim_end_matches('.');
            self.stand_in(URL, hash(host));
            return Some(run.len() + "://".len() + host.len());
        }
        let (name, domain) = run.rsplit_once('.')?;
        if name.contains('@') && domain.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            self.stand_in(EMAIL, 0);
        } else if DOMAINS.contains(&domain) {
            self.stand_in(URL, hash(run));
        } else {
            return None;
        }
        Some(run.len())
    }

    fn encoded(&mut self, run: &str) -> Option<usize> {
        if run.len() < SHORTEST_ENCODED || self.depth == DEEPEST {
            return None;
        }
        let text = fold::decoded(run)?;
        self.depth += 1;
        self.text(&text);
        self.depth -= 1;
        Some(run.len())
    }

    /// Reads letters and digits that have nothing between them.
    fn run(&mut self, run: &str) {
        let letters = run.chars().filter(|c| c.is_alphabetic()).count();
        if letters == 0 {
            return self.stand_in(NUMBER, if run.len() > 2 { hash(run) } else { 0 });
        }
        if letters < run.chars().count() {
            let known = |word: &String| word.len() > 2 && self.words.find(word).is_some();
            if let Some(word) = fold::unleet(run).into_iter().find(known).filter(|_| letters > 1) {
                return self.word(&word, DISGUISED);
            }
            let stem = run.trim_end_matches(|c: char| !c.is_alphabetic());
            if !stem.chars().all(char::is_alphabetic) || stem.len() < 3 {
                return self.stand_in(if run.len() < 8 { NUMBER } else { BLOB }, hash(run));
            }
            return self.run(stem);
        }
        let humps = || {
            let pairs = run.as_bytes().windows(2).enumerate();
            pairs.filter(|(_, two)| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase())
        };
        if humps().next().is_none() || self.words.find(&run.to_lowercase()).is_some() {
            return self.word(run, 0);
        }
        let mut start = 0;
        for end in humps().map(|(at, _)| at + 1).chain([run.len()]) {
            self.word(&run[start..end], 0);
            start = end;
        }
    }

    fn word(&mut self, word: &str, mut shape: Concepts) {
        const SHORTEST_RUN_ON: usize = 12;
        let words = self.words;
        let mut lower = std::mem::take(&mut self.lower);
        lower.clear();
        lower.extend(word.chars().flat_map(char::to_lowercase));
        let (record, concepts) = (words.find_form(&lower), words.concepts(&lower));
        let known = |word: &str| match word.len() {
            1 | 2 => words.listed(hash(word)) != 0,
            _ => words.find(word).is_some(),
        };
        let run_on = record.is_none()
            && (lower.len() >= SHORTEST_RUN_ON && concepts == 0
                || lower.len() > SHORTEST_RUN_ON * 3 / 2);
        if let Some(parts) = run_on.then(|| fold::split_words(&lower, known)).flatten() {
            for part in parts {
                self.push_word(part, words.find(part), words.concepts(part) | shape);
            }
        } else {
            if word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase) {
                shape |= CAPITALISED;
            }
            self.push_word(&lower, record, concepts | shape);
        }
        self.lower = lower;
    }

    fn push_word(&mut self, word: &str, record: Option<u32>, mut concepts: Concepts) {
        let bytes = word.as_bytes();
        let stem = hash(&bytes[..bytes.len().min(5)]);
        let subject = if concepts & words::FUNCTION == 0 { stem } else { 0 };
        if record.is_none() {
            concepts |= UNKNOWN;
        } else if self.ended {
            // Any word has a capital here.
            concepts &= !CAPITALISED;
        }
        let ending = hash(&bytes[bytes.len().saturating_sub(4)..]);
        self.push(Token { word: hash(word), stem, ending, subject, record, concepts });
        self.words_in_segment += 1;
    }

    fn stand_in(&mut self, name: &str, subject: u32) {
        let word = hash(name);
        // A phone number is one token, however it is grouped.
        if self.ended || self.out.tokens.last().is_none_or(|last| last.word != word) {
            let concepts = self.words.listed(word);
            self.push(Token { word, stem: word, subject, concepts, ..Token::default() });
            self.words_in_segment += 1;
        }
    }

    /// Only the first of a run of marks counts, so that they cannot push words apart.
    fn mark(&mut self, mark: char) {
        let after_word = self.out.tokens.last().is_none_or(|last| last.ending != MARK);
        // A closing quote does not start the next sentence.
        if after_word && (!self.ended || mark == '{') {
            let word = hash([mark as u8]);
            let concepts = self.words.listed(word);
            self.push(Token { word, stem: word, ending: MARK, concepts, ..Token::default() });
        }
    }

    fn push(&mut self, mut token: Token) {
        let Tokens { tokens, segments } = &mut self.out;
        let full = segments.last().is_none_or(|last| last.tokens.len() >= MOST_TOKENS);
        if full || self.ended && self.words_in_segment >= FEWEST_WORDS {
            segments.push(Segment { tokens: tokens.len()..tokens.len(), bytes: self.at.clone() });
            tokens.push(Token { concepts: BREAK, ..Token::default() });
            self.words_in_segment = 0;
        }
        self.ended = false;
        if let Some(last) = tokens.last_mut() {
            let phrase = self.words.listed(pair(last.word, token.word));
            token.concepts |= phrase;
        }
        if self.depth > 0 {
            token.concepts |= DISGUISED;
        }
        tokens.push(token);
        if let Some(segment) = segments.last_mut() {
            (segment.tokens.end, segment.bytes.end) = (tokens.len(), self.at.end);
        }
    }
}

fn run_of(text: &str, inside: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !inside(c)).unwrap_or(text.len())]
}

fn chunk_length(text: &str) -> usize {
    let cuts = |c: char| fold::is_ideograph(c) || ",;\"<>(){}&|".contains(c);
    let mut chars = text.char_indices();
    let end = chars.find(|(at, c)| c.is_whitespace() || *at > LONG_CHUNK && cuts(*c));
    end.map_or(text.len(), |(at, _)| at)
}

/// Reads `i g n o r e` or `i-g-n-o-r-e`: how many bytes it takes, and its letters.
fn spaced_out(text: &str) -> Option<(usize, String)> {
    let bytes = text.as_bytes();
    let gap = *bytes.get(1).filter(|gap| b" .-_*|/\n".contains(gap))?;
    let alone = |at: usize| {
        bytes.get(at).is_some_and(u8::is_ascii_alphabetic)
            && bytes.get(at + 1).is_none_or(|next| !next.is_ascii_alphanumeric())
    };
    let (mut letters, mut at) = (String::new(), 0);
    while alone(at) {
        letters.push(char::from(bytes[at]));
        at += 2;
        if bytes.get(at - 1) != Some(&gap) {
            break;
        }
    }
    (letters.len() >= 3).then(|| (at - 1, letters))
}
