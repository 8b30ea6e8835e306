//! The sparse half of the model: hashed words, phrases and pairs of concepts.

use super::tokens::Token;
use super::words::{MEANINGS, each, pair};

pub const BUCKETS: usize = 1 << 17;
/// Two concepts make a pair when they are at most this many tokens apart.
const REACH: usize = 8;

/// Calls `found` with the bucket of each feature of a segment.
pub fn each_bucket(segment: &[Token], mut found: impl FnMut(usize)) {
    let mut feature = |kind: u32, first: u32, second: u32| {
        found(pair(pair(kind, first), second) as usize % BUCKETS);
    };
    for (at, token) in segment.iter().enumerate().skip(1) {
        let last = &segment[at - 1];
        feature(0, token.word, 0);
        feature(1, token.stem, 0);
        feature(2, last.stem, token.stem);
        if token.record.is_none() {
            feature(3, token.ending, 0);
        }
        if at > 1 {
            feature(4, segment[at - 2].stem, token.stem);
        }
        for concept in each(last.concepts & MEANINGS) {
            feature(5, concept as u32, token.stem);
        }
        let near = segment[at.saturating_sub(REACH)..at].iter();
        let near = near.fold(0, |all, token| all | token.concepts) & MEANINGS;
        for concept in each(token.concepts & MEANINGS).map(|concept| concept as u32) {
            feature(6, concept, 0);
            feature(7, last.stem, concept);
            each(last.concepts).for_each(|before| feature(8, before as u32, concept));
            each(near).for_each(|before| feature(9, before as u32, concept));
        }
    }
}

/// What the summed weights of a window of so many tokens are multiplied by.
pub fn scale(tokens: usize) -> f32 {
    1.0 / (tokens as f32 + 8.0).sqrt()
}
