//! The gate's learned model: small enough to embed, and fast enough to read all of a text.
//! `docs/model.md` describes it and says how well it does.

mod calibration;
mod features;
mod fold;
mod follow;
mod format;
mod network;
mod tokens;
pub mod train;
mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use self::calibration::Calibration;
pub use self::format::BadWeights;
use self::format::Header;
use self::network::{FILTERS, MOST_SEGMENTS, OUTPUTS, Pass, Passage, Scores};
use self::tokens::Tokens;
use self::words::Words;

/// How many segments are scored at a time, which keeps the working set in cache.
const BATCH: usize = 48;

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
}

impl Reading {
    pub fn probability(&self, head: Head) -> f32 {
        network::sigmoid(self.odds[head as usize])
    }

    /// The bytes of the text that scored highest: up to three sentences. Empty if it has no words.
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

    /// The weights' name and the start of their hash, such as `paveo-1@3fa94c1e`.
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
        let (mut best, mut worst) = ([f32::MIN; OUTPUTS], [const { 0..0 }; OUTPUTS]);
        self.each_window(text, |window, scores| {
            for output in 0..OUTPUTS {
                if scores[output] > best[output] {
                    best[output] = scores[output];
                    worst[output] = text.segments[window.start].bytes.start
                        ..text.segments[window.end - 1].bytes.end;
                }
            }
        });
        let odds = |output: usize| {
            let calibration: &Calibration = &self.header.calibration[output];
            calibration.log_odds(best[output], text.segments.len())
        };
        Reading { odds: std::array::from_fn(odds), worst }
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
