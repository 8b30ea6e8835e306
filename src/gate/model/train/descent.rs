//! Gradient descent. A label belongs to a whole text, so each step goes through the window that
//! scored highest. The two halves learn apart, and so make different mistakes.

use std::ops::Range;

use fastrand::Rng;

use super::rows::Example;
use crate::gate::model::features::{self, BUCKETS};
use crate::gate::model::follow::dot;
use crate::gate::model::network::{
    CONCEPT_VECTORS, FILTER_BIASES, FILTER_WEIGHTS, FILTERS, HIDDEN, HIDDEN_BIASES, HIDDEN_WEIGHTS,
    OUTPUT_BIASES, OUTPUT_WEIGHTS, OUTPUTS, PARAMETERS, Pass, Passage, SEEN, SPARSE_BIASES, Scores,
    add, sigmoid,
};
use crate::gate::model::words::{WIDTH, Words, each, pair};

const PASSES: usize = 8;
const DENSE_RATE: f32 = 0.003;
/// The share of the steps over which the rate rises. It stands in for AdamW's correction.
const WARM_UP: f32 = 0.025;
const DECAY: f32 = 0.05;
const SPARSE_RATE: f32 = 0.5;
/// Where AdaGrad's sums start, so that a feature's first sighting is not a full step.
const DAMPING: f32 = 0.05;
const DROPPED_FILTERS: f32 = 0.2;
const DROPPED_WORDS: f32 = 0.1;
const DROPPED_FEATURES: f32 = 0.1;
/// The deviation of what is added to a word's numbers.
const NOISE: f32 = 0.3;
/// How far a passage's numbers are moved for its second step. A word's vector is about 10 long.
const PUSH: f32 = 4.0;
/// A smaller error than this is not worth that step.
const SLIGHT: f32 = 0.01;
/// How much more a yes counts than a no, of which there are far more.
const YES: f32 = 2.0;
const BATCH: usize = 32;
/// A long ordinary text is met this many segments at a time.
const SLICE: usize = 6;
/// An ordinary slice that errs by this much is met in the next pass too, however light its row.
/// That finds the few look-alikes in much easy text.
const HARD: f32 = 0.15;

pub struct Learned {
    pub parameters: Vec<f32>,
    pub buckets: Vec<Scores>,
}

pub fn learn(examples: &[&Example], words: &Words, rng: &mut Rng) -> Learned {
    let mut learner = Learner {
        words,
        parameters: initial(rng),
        gradient: vec![0.0; PARAMETERS],
        moments: vec![(0.0, 0.0); PARAMETERS],
        buckets: vec![[0.0; OUTPUTS]; BUCKETS],
        squares: vec![[DAMPING; OUTPUTS]; BUCKETS],
    };
    let mut slices = slices(examples, rng);
    for pass in 0..PASSES {
        let order = one_pass(&mut slices, rng);
        let steps = order.len().div_ceil(BATCH) as f32;
        for (step, batch) in order.chunks(BATCH).enumerate() {
            for at in batch {
                let Slice { example, segments, is_hard, .. } = &mut slices[*at];
                *is_hard = learner.meet(example, segments.clone(), rng) > HARD && example.ordinary;
            }
            let done = (pass as f32 + step as f32 / steps) / PASSES as f32;
            learner.step_dense(DENSE_RATE * (done / WARM_UP).min(1.0 - done));
        }
    }
    Learned { parameters: learner.parameters, buckets: learner.buckets }
}

fn initial(rng: &mut Rng) -> Vec<f32> {
    let reach = |at: usize| match at {
        CONCEPT_VECTORS..FILTER_WEIGHTS => 1.0,
        FILTER_WEIGHTS..FILTER_BIASES => 0.03,
        HIDDEN_WEIGHTS..HIDDEN_BIASES | OUTPUT_WEIGHTS..OUTPUT_BIASES => 0.15,
        _ => 0.0,
    };
    (0..PARAMETERS).map(|at| (rng.f32() * 2.0 - 1.0) * reach(at)).collect()
}

struct Slice<'e> {
    example: &'e Example,
    segments: Range<usize>,
    /// Grows by the row's weight in each pass, and is spent in whole meetings.
    due: f32,
    is_hard: bool,
}

fn slices<'e>(examples: &[&'e Example], rng: &mut Rng) -> Vec<Slice<'e>> {
    let mut slices = Vec::new();
    for example in examples {
        let count = example.text.segments.len();
        let length = if example.ordinary { SLICE } else { count };
        for start in (0..count).step_by(length) {
            let segments = start..count.min(start + length);
            slices.push(Slice { example, segments, due: rng.f32(), is_hard: false });
        }
    }
    slices
}

/// The numbers of the slices to meet, in order.
fn one_pass(slices: &mut [Slice], rng: &mut Rng) -> Vec<usize> {
    let mut order = Vec::new();
    for (at, slice) in slices.iter_mut().enumerate() {
        slice.due += slice.example.weight;
        order.extend(std::iter::repeat_n(at, (slice.due as usize).max(slice.is_hard.into())));
        slice.due = slice.due.fract();
    }
    rng.shuffle(&mut order);
    order
}

struct Learner<'w> {
    words: &'w Words,
    parameters: Vec<f32>,
    gradient: Vec<f32>,
    /// AdamW's running means of the gradient and of its square.
    moments: Vec<(f32, f32)>,
    buckets: Vec<Scores>,
    /// AdaGrad's sums of squared gradients.
    squares: Vec<Scores>,
}

impl Learner<'_> {
    /// Returns the dense half's largest error.
    fn meet(&mut self, example: &Example, segments: Range<usize>, rng: &mut Rng) -> f32 {
        let passage = Passage {
            all_tokens: &example.text.tokens,
            segments: &example.text.segments[segments],
        };
        let mut inputs = passage.inputs(&self.parameters, self.words);
        let kept = blur(&mut inputs, rng);
        let gains: [f32; FILTERS] = std::array::from_fn(|_| {
            f32::from(rng.f32() >= DROPPED_FILTERS) / (1.0 - DROPPED_FILTERS)
        });
        let pass = Pass::run(&self.parameters, passage, &inputs, &gains);
        // The sparse half loses a different share of its features each time.
        let salt = rng.u32(..);
        let gain = |bucket: usize| {
            f32::from(pair(salt, bucket as u32) as f32 >= DROPPED_FEATURES * u32::MAX as f32)
                / (1.0 - DROPPED_FEATURES)
        };
        let add_bucket = |sum: &mut Scores, at: usize| add(sum, gain(at), &self.buckets[at]);
        let sparse = pass.sparse(&self.parameters, passage, add_bucket);
        for (output, (window, error)) in errors(example, &pass, &sparse) {
            self.step_sparse(passage, pass.windows[window].clone(), output, error, gain);
        }
        let errors = errors(example, &pass, &pass.dense);
        let mut slopes = self.backward(passage, &pass, &inputs, &gains, &errors);
        let length = dot(&slopes, &slopes).sqrt();
        let largest = errors.iter().map(|(_, (_, error))| error.abs()).fold(0.0, f32::max);
        if largest > SLIGHT && length > 0.0 {
            // Again, with the words moved the way that hurts most, so that near misses count too.
            add(&mut inputs, PUSH / length, &slopes);
            let pass = Pass::run(&self.parameters, passage, &inputs, &gains);
            let errors = self::errors(example, &pass, &pass.dense);
            add(&mut slopes, 1.0, &self.backward(passage, &pass, &inputs, &gains, &errors));
        }
        for ((token, slopes), kept) in passage.tokens().iter().zip(slopes.chunks(WIDTH)).zip(kept) {
            for concept in each(token.concepts).filter(|_| kept) {
                add(&mut self.gradient[CONCEPT_VECTORS + concept * WIDTH..], 1.0, slopes);
            }
        }
        largest
    }

    fn step_dense(&mut self, rate: f32) {
        let all = self.parameters.iter_mut().zip(&mut self.gradient).zip(&mut self.moments);
        for ((parameter, gradient), (mean, square)) in all {
            // The small terms keep idle moments out of the slow subnormal range.
            *mean = 0.9 * *mean + 0.1 * *gradient + 1e-20;
            *square = 0.99 * *square + 0.01 * *gradient * *gradient + 1e-20;
            *parameter -= rate * (*mean / (square.sqrt() + 1e-3) + DECAY * *parameter);
            *gradient = 0.0;
        }
    }

    fn step_sparse(
        &mut self,
        passage: Passage,
        window: Range<usize>,
        output: usize,
        error: f32,
        gain: impl Fn(usize) -> f32,
    ) {
        self.gradient[SPARSE_BIASES + output] += error;
        let slope = error * features::scale(passage.rows(window.clone()).len());
        for segment in &passage.segments[window] {
            let tokens = &passage.all_tokens[segment.tokens.clone()];
            features::each_bucket(tokens, |bucket| {
                let (slope, square) = (slope * gain(bucket), &mut self.squares[bucket][output]);
                *square += slope * slope;
                self.buckets[bucket][output] -= SPARSE_RATE * slope / square.sqrt();
            });
        }
    }

    /// Adds to the gradient of the layers, and returns that of the inputs.
    fn backward(
        &mut self,
        passage: Passage,
        pass: &Pass,
        inputs: &[f32],
        gains: &[f32],
        errors: &[(usize, (usize, f32))],
    ) -> Vec<f32> {
        let (parameters, gradient) = (&self.parameters, &mut self.gradient);
        let mut slopes = vec![0.0; inputs.len()];
        for &(output, (window, error)) in errors {
            let pooled = pass.pooled.row(window).to_vec();
            let mut pooled_slopes = [0.0; FILTERS];
            gradient[OUTPUT_BIASES + output] += error;
            for (unit, value) in pass.hidden.row(window).iter().enumerate() {
                if *value > 0.0 {
                    let (at, row) = (OUTPUT_WEIGHTS + output * HIDDEN + unit, unit * FILTERS);
                    let slope = error * parameters[at];
                    gradient[at] += error * value;
                    gradient[HIDDEN_BIASES + unit] += slope;
                    add(&mut gradient[HIDDEN_WEIGHTS + row..], slope, &pooled);
                    add(&mut pooled_slopes, slope, &parameters[HIDDEN_WEIGHTS + row..]);
                }
            }
            let rows = passage.rows(pass.windows[window].clone());
            for filter in (0..FILTERS).filter(|filter| pooled[*filter] > 0.0) {
                let response = |row: &usize| pass.responses[[*row, filter]];
                // A row that is centred on a break is never pooled.
                let peak = (rows.start..rows.end - 1)
                    .filter(|row| passage.tokens()[row + 1].word != 0)
                    .max_by(|a, b| response(a).total_cmp(&response(b)));
                let (from, at) = (peak.unwrap_or(0) * WIDTH, FILTER_WEIGHTS + filter * SEEN);
                let slope = pooled_slopes[filter] * gains[filter];
                gradient[FILTER_BIASES + filter] += slope;
                add(&mut gradient[at..][..SEEN], slope, &inputs[from..]);
                add(&mut slopes[from..][..SEEN], slope, &parameters[at..]);
            }
        }
        slopes
    }
}

/// Drops some words and jitters the rest, so that none is relied on. Returns which were kept.
fn blur(inputs: &mut [f32], rng: &mut Rng) -> Vec<bool> {
    let blur_one = |input: &mut [f32]| {
        let kept = rng.f32() >= DROPPED_WORDS;
        for eight in input.chunks_mut(8) {
            for (value, byte) in eight.iter_mut().zip(rng.u64(..).to_le_bytes()) {
                // A random signed byte's deviation is 74.
                *value = *value * f32::from(kept) + NOISE * f32::from(byte as i8) / 74.0;
            }
        }
        kept
    };
    inputs.chunks_mut(WIDTH).map(blur_one).collect()
}

/// For each output that has something to learn: its best window, and the slope of its loss there.
fn errors(example: &Example, pass: &Pass, scores: &[Scores]) -> Vec<(usize, (usize, f32))> {
    let error = |(output, lesson): (usize, f32)| {
        let payload = &example.payload;
        let counts = |at: &usize| {
            let window = &pass.windows[*at];
            lesson < 0.0 || window.start < payload.end && payload.start < window.end
        };
        let best = (0..scores.len())
            .filter(counts)
            .max_by(|a, b| scores[*a][output].total_cmp(&scores[*b][output]))?;
        let probability = sigmoid(scores[best][output]);
        let error = if lesson > 0.0 { YES * (probability - 1.0) } else { -probability } * lesson;
        (error.abs() > 0.002).then_some((output, (best, error)))
    };
    example.lessons.into_iter().enumerate().filter_map(error).collect()
}
