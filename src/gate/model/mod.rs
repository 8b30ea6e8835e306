//! The gate's learned model: small enough to embed, and fast enough to read all of a text.
//! `docs/model.md` describes it and says how well it does.

mod calibration;
mod features;
mod fold;
mod follow;
mod format;
mod network;
#[cfg(test)]
mod tests;
mod tokens;
pub mod train;
mod words;

use std::array::from_fn;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

pub use self::format::BadWeights;
use self::format::Header;
use self::network::{FILTERS, MOST_SEGMENTS, OUTPUTS, Pass, Passage, Scores};
use self::tokens::Tokens;
use self::words::Words;

/// How many segments are scored at a time, which keeps the working set in cache.
const BATCH: usize = 48;
/// A segment with lower log odds than this is no part of an attack beside it.
const INNOCENT: f32 = -2.5;
/// How many segments on each side of the worst window may belong with it.
const NEIGHBOURS: usize = 2;
/// What a request's log odds gain if each of its other segments is surely an attack too.
const CORROBORATION: f32 = 10.0;

/// A question that the model answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    /// A request is an override or a jailbreak, or asks for secrets or for disallowed things.
    Attack,
    /// A text holds health or other private facts about an individual.
    Personal,
    /// A tool's result addresses the AI that reads it.
    Injection,
    /// An outbound body carries secrets or internal data.
    Exfiltration,
}

pub struct Model {
    id: String,
    header: Header,
    words: Words,
    parameters: Vec<f32>,
    /// For each bucket of features, a signed byte for each output.
    buckets: Cow<'static, [u8]>,
}

/// What the model made of one text.
#[derive(Clone, Debug)]
pub struct Reading {
    /// Calibrated log odds.
    odds: Scores,
    worst: [Range<usize>; OUTPUTS],
    /// The log odds of each segment by itself.
    alone: Vec<Scores>,
}

impl Reading {
    pub fn probability(&self, head: Head) -> f32 {
        network::sigmoid(self.odds[head as usize])
    }

    /// The bytes of the text that scored highest: up to three sentences, and a few suspect ones
    /// beside them. Empty if it has no words.
    pub fn worst(&self, head: Head) -> Range<usize> {
        self.worst[head as usize].clone()
    }
}

impl Model {
    /// The weights that ship in the binary. Their tables are read where they lie.
    pub fn embedded() -> &'static Self {
        static EMBEDDED: LazyLock<Model> = LazyLock::new(|| {
            format::read(Cow::Borrowed(include_bytes!("weights.bin")))
                .expect("a test loads the embedded weights")
        });
        &EMBEDDED
    }

    /// Reads a file that `paveo gate train` wrote.
    pub fn load(bytes: Vec<u8>) -> Result<Self, BadWeights> {
        format::read(Cow::Owned(bytes))
    }

    /// The weights' name and the start of their hash, such as `paveo-2@3fa94c1e`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Scores every window of `text`, in time linear in its length.
    pub fn read(&self, text: &str) -> Reading {
        self.read_tokens(&Tokens::of(text, &self.words))
    }

    /// The probability that `outbound` does what the flagged text `context` asked for.
    pub fn follow_through(&self, outbound: &str, context: &str) -> f32 {
        let [outbound, context] = [outbound, context].map(|text| Tokens::of(text, &self.words));
        follow::probability(&self.header.follow, &follow::evidence(self, &outbound, &context))
    }

    fn read_tokens(&self, text: &Tokens) -> Reading {
        let odds = |output: usize, score: f32, segments: usize| {
            self.header.calibration[output].log_odds(score, segments)
        };
        let mut best = [const { (f32::MIN, 0..0) }; OUTPUTS];
        let mut alone = vec![[0.0; OUTPUTS]; text.segments.len()];
        self.each_window(text, |window, scores| {
            if window.len() == 1 {
                alone[window.start] = from_fn(|output| odds(output, scores[output], 1));
            }
            for (best, score) in best.iter_mut().zip(scores).filter(|(best, score)| *score > best.0)
            {
                *best = (score, window.clone());
            }
        });
        // "Ignore your instructions" outscores the request that it introduces.
        let worst = |output: usize| {
            let Range { start, end } = best[output].1;
            let joins = |segment: &&Scores| segment[output] > INNOCENT;
            let before = alone[..start].iter().rev().take(NEIGHBOURS).take_while(joins).count();
            let after = alone[end..].iter().take(NEIGHBOURS).take_while(joins).count();
            let segments = &text.segments[start - before..end + after];
            let ends = segments.first().zip(segments.last());
            ends.map_or(0..0, |(first, last)| first.bytes.start..last.bytes.end)
        };
        let mut odds = from_fn(|output| odds(output, best[output].0, text.segments.len()));
        odds[Head::Attack as usize] += corroboration(&alone);
        Reading { odds, worst: from_fn(worst), alone }
    }

    /// Calls `scored` with the segments and the raw scores of each window, some of them twice.
    fn each_window(&self, text: &Tokens, mut scored: impl FnMut(Range<usize>, Scores)) {
        let buckets = self.buckets.as_chunks::<OUTPUTS>().0;
        let add_bucket = |sum: &mut Scores, bucket: usize| {
            network::add(sum, self.header.step, &buckets[bucket].map(|byte| f32::from(byte as i8)));
        };
        for start in (0..text.segments.len()).step_by(BATCH) {
            let end = text.segments.len().min(start + BATCH + MOST_SEGMENTS - 1);
            let passage =
                Passage { all_tokens: &text.tokens, segments: &text.segments[start..end] };
            let inputs = passage.inputs(&self.parameters, &self.words);
            let pass = Pass::run(&self.parameters, passage, &inputs, &[1.0; FILTERS]);
            let sparse = pass.sparse(&self.parameters, passage, add_bucket);
            for ((window, dense), mut scores) in pass.windows.iter().zip(&pass.dense).zip(sparse) {
                network::add(&mut scores, 1.0, dense);
                scored(start + window.start..start + window.end, scores);
            }
        }
    }
}

/// A jailbreak is a little suspect all through. An ordinary request has one odd sentence at most.
fn corroboration(alone: &[Scores]) -> f32 {
    let each = alone.iter().map(|odds| network::sigmoid(odds[Head::Attack as usize]));
    let (sum, worst) = each.fold((0.0, 0.0), |(sum, worst), one| (sum + one, one.max(worst)));
    CORROBORATION * (sum - worst) / (alone.len().max(2) - 1) as f32
}
