//! The token counts of settled calls, by keyed digest.
//!
//! They are in memory only, and no part of the ledger: losing any of them only loosens a bound.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::providers::{Bound, Context, Digest, DigestKey, Lesson, Recalled, Request};
use crate::providers::{Shape, Usage};

/// Two generations of this many come to about 3 MB.
const GENERATION: usize = 50_000;

/// Shared between the engine, which learns, and its readers.
#[derive(Clone)]
pub struct Recall {
    key: DigestKey,
    counts: Arc<Mutex<Counts>>,
}

impl Recall {
    pub fn new() -> io::Result<Self> {
        Ok(Self { key: DigestKey::random()?, counts: Arc::default() })
    }

    /// An agent reports its own usage, so its counts tighten no other agent's bounds.
    pub fn tighten(
        &self,
        agent: &str,
        request: &Request,
        shape: Shape,
        context: &Context,
        bound: &mut Bound,
    ) -> Recalled {
        let known = |digest| self.counts().get(digest);
        request.tighten(shape, context, bound, || self.key.of(agent), known)
    }

    pub fn learn(&self, agent: &str, lesson: &Lesson, usage: &Usage, response_id: Option<&str>) {
        for (digest, tokens) in lesson.counts(self.key.of(agent), usage, response_id) {
            self.counts().insert(digest, tokens);
        }
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Counts {
    young: HashMap<Digest, u64>,
    old: HashMap<Digest, u64>,
}

impl Counts {
    fn get(&self, digest: Digest) -> Option<u64> {
        let found = self.young.get(&digest).or_else(|| self.old.get(&digest));
        found.copied()
    }

    /// Of two counts for one request, the larger is kept.
    fn insert(&mut self, digest: Digest, tokens: u64) {
        let tokens = tokens.max(self.get(digest).unwrap_or(0));
        if self.young.len() >= GENERATION {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.insert(digest, tokens);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_counts_make_room() {
        let (mut counts, generation) = (Counts::default(), GENERATION as u64);
        (0..=2 * generation).for_each(|number| counts.insert([number, 0], number));
        assert_eq!(counts.get([generation - 1, 0]), None);
        assert_eq!(counts.get([generation, 0]), Some(generation));
        assert_eq!(counts.young.len() + counts.old.len(), GENERATION + 1);
    }

    #[test]
    fn a_smaller_count_does_not_replace_a_larger() {
        let mut counts = Counts::default();
        counts.insert([1, 1], 900);
        counts.insert([1, 1], 100);
        assert_eq!(counts.get([1, 1]), Some(900));
    }
}
