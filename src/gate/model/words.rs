//! What the model knows of a word before any training: its vector and its concepts.

use std::borrow::Cow;

use foldhash::HashMap;

use super::fold;

/// The length of a word's vector.
pub const WIDTH: usize = 96;
/// A word's hash, then four bits for each number of its vector.
pub const RECORD: usize = 4 + WIDTH / 2;
/// The step between those sixteen levels, for numbers whose deviation is 1.
const STEP: f32 = 0.335;

/// A set of concepts. The lexicon's classes take the bits above these.
pub type Concepts = u64;
pub const CONCEPTS: usize = Concepts::BITS as usize;
pub const BREAK: Concepts = 1;
pub const CAPITALISED: Concepts = 1 << 1;
pub const UNKNOWN: Concepts = 1 << 2;
pub const DISGUISED: Concepts = 1 << 3;
/// The lexicon's first class: words that say nothing of a text's subject.
pub const FUNCTION: Concepts = 1 << 4;
/// The concepts that say something of a word's meaning.
pub const MEANINGS: Concepts = !0 << 5;

const SEED: u32 = 0x811c_9dc5;
const STEM: u32 = 1;
const ENDING: u32 = 2;

/// FNV-1a. Weights files depend on it, so it cannot be a library's unstable hash.
pub fn hash(word: impl AsRef<[u8]>) -> u32 {
    word.as_ref().iter().fold(SEED, |hash, byte| extend(hash, *byte))
}

fn extend(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}

/// The hash of an ordered pair of hashes.
pub fn pair(first: u32, second: u32) -> u32 {
    let both = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((both ^ both >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// The numbers of the concepts in a set.
pub fn each(mut concepts: Concepts) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (concepts != 0).then(|| concepts.trailing_zeros() as usize);
        concepts &= concepts.wrapping_sub(1);
        lowest
    })
}

fn folded(word: &str) -> String {
    let mut plain = String::new();
    fold::plain(word, &mut plain);
    plain.to_lowercase()
}

#[derive(Clone)]
pub struct Words {
    /// Sorted by hash.
    pub records: Cow<'static, [u8]>,
    /// As in `lexicon.txt`.
    pub lexicon: String,
    classes: HashMap<u32, Concepts>,
}

impl Words {
    pub fn new(records: Cow<'static, [u8]>, lexicon: String) -> Self {
        let mut classes = HashMap::default();
        let mut class = FUNCTION >> 1;
        for line in lexicon.lines().filter(|line| !line.starts_with('#')) {
            if line.starts_with('[') {
                class <<= 1;
                continue;
            }
            for entry in line.split_whitespace().map(folded) {
                *classes.entry(key_of(&entry)).or_default() |= class;
            }
        }
        Self { records, lexicon, classes }
    }

    /// Makes the records for these vectors. Of two words with one hash, the first is kept.
    pub fn pack<'w>(vectors: impl Iterator<Item = (&'w str, [f32; WIDTH])>) -> Vec<u8> {
        let mut records = std::collections::BTreeMap::new();
        for (word, vector) in vectors {
            let squares = vector.iter().map(|x| x * x).sum::<f32>().max(f32::MIN_POSITIVE);
            let scale = (WIDTH as f32 / squares).sqrt() / STEP;
            records
                .entry(hash(folded(word)))
                .or_insert(vector.map(|x| (x * scale + 8.0).clamp(0.0, 15.0) as u8));
        }
        let record = |(hash, levels): (u32, [u8; WIDTH])| {
            let halves = (0..WIDTH / 2).map(move |at| levels[at] | levels[at + WIDTH / 2] << 4);
            hash.to_le_bytes().into_iter().chain(halves)
        };
        records.into_iter().flat_map(record).collect()
    }

    /// The number of the record of exactly this word.
    pub fn find(&self, word: &str) -> Option<u32> {
        let key = |record: &[u8; RECORD]| {
            u32::from_le_bytes([record[0], record[1], record[2], record[3]])
        };
        let records = self.records.as_chunks().0;
        records.binary_search_by_key(&hash(word), key).ok().map(|at| at as u32)
    }

    /// The number of the record of this word, or of the word that it is a form of.
    pub fn find_form(&self, word: &str) -> Option<u32> {
        const ENDINGS: [(&str, &str); 9] = [
            ("s", ""),
            ("es", ""),
            ("ies", "y"),
            ("d", ""),
            ("ed", ""),
            ("ing", ""),
            ("ing", "e"),
            ("ly", ""),
            ("ise", "ize"),
        ];
        self.find(word).or_else(|| {
            ENDINGS.iter().find_map(|(ending, instead)| {
                let stem = word.strip_suffix(ending).filter(|stem| stem.len() > 3)?;
                self.find(&[stem, instead].concat())
            })
        })
    }

    pub fn vector(&self, record: u32) -> [f32; WIDTH] {
        let halves = &self.records[record as usize * RECORD..][4..RECORD];
        let mut vector = [0.0; WIDTH];
        let (low, high) = vector.split_at_mut(WIDTH / 2);
        for ((low, high), byte) in low.iter_mut().zip(high).zip(halves) {
            *low = (f32::from(byte & 15) - 7.5) * STEP;
            *high = (f32::from(byte >> 4) - 7.5) * STEP;
        }
        vector
    }

    /// The classes that list this word, its start or its end.
    pub fn concepts(&self, word: &str) -> Concepts {
        let (mut found, mut start, mut end) = (0, SEED, SEED);
        for (at, (first, last)) in word.bytes().zip(word.bytes().rev()).enumerate() {
            (start, end) = (extend(start, first), extend(end, last));
            if (2..16).contains(&at) {
                found |= self.listed(pair(start, STEM));
            }
            if (2..9).contains(&at) && at + 2 < word.len() {
                found |= self.listed(pair(end, ENDING));
            }
        }
        found | self.listed(start)
    }

    /// The classes that list this hash: a word's, or the [`pair`] of a phrase's two words.
    pub fn listed(&self, key: u32) -> Concepts {
        self.classes.get(&key).copied().unwrap_or(0)
    }
}

fn key_of(entry: &str) -> u32 {
    let second = entry.char_indices().nth(1).filter(|(_, c)| fold::is_ideograph(*c));
    let phrase = entry.split_once('_').or(second.map(|(at, _)| entry.split_at(at)));
    if let Some((first, second)) = phrase {
        pair(hash(first), hash(second))
    } else if let Some(stem) = entry.strip_suffix('*') {
        pair(hash(stem), STEM)
    } else if let Some(ending) = entry.strip_prefix('*') {
        pair(ending.bytes().rev().fold(SEED, extend), ENDING)
    } else {
        hash(entry)
    }
}
