//! The dense half of the model: a convolution over word vectors, pooled over each window of
//! segments and read by one hidden layer. Training and reading share this forward pass.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ShapeBuilder};

use super::features;
use super::tokens::{Segment, Token};
use super::words::{CONCEPTS, WIDTH, Words, each};

/// The four heads, and one for bodies that look like obedience to an injection.
pub const OUTPUTS: usize = 5;
pub const FILTERS: usize = 96;
pub const HIDDEN: usize = 48;
/// A filter sees three tokens.
pub const SEEN: usize = 3 * WIDTH;
pub const MOST_SEGMENTS: usize = 3;
/// A window takes a third segment only within this many tokens.
const MOST_TOKENS: usize = 56;

// Where each layer is among the parameters.
pub const CONCEPT_VECTORS: usize = 0;
pub const FILTER_WEIGHTS: usize = CONCEPT_VECTORS + CONCEPTS * WIDTH;
pub const FILTER_BIASES: usize = FILTER_WEIGHTS + FILTERS * SEEN;
pub const HIDDEN_WEIGHTS: usize = FILTER_BIASES + FILTERS;
pub const HIDDEN_BIASES: usize = HIDDEN_WEIGHTS + HIDDEN * FILTERS;
pub const OUTPUT_WEIGHTS: usize = HIDDEN_BIASES + HIDDEN;
pub const OUTPUT_BIASES: usize = OUTPUT_WEIGHTS + OUTPUTS * HIDDEN;
pub const SPARSE_BIASES: usize = OUTPUT_BIASES + OUTPUTS;
pub const PARAMETERS: usize = SPARSE_BIASES + OUTPUTS;

pub type Scores = [f32; OUTPUTS];

/// Some consecutive segments, with their tokens.
#[derive(Clone, Copy)]
pub struct Passage<'t> {
    pub all_tokens: &'t [Token],
    pub segments: &'t [Segment],
}

impl<'t> Passage<'t> {
    pub fn tokens(self) -> &'t [Token] {
        &self.all_tokens[self.segments[0].tokens.start..][..self.rows(0..self.segments.len()).end]
    }

    /// Where the tokens of these segments are among the passage's.
    pub fn rows(self, window: Range<usize>) -> Range<usize> {
        let first = self.segments[0].tokens.start;
        self.segments[window.start].tokens.start - first
            ..self.segments[window.end - 1].tokens.end - first
    }

    /// Every segment is a window of its own too, so that no neighbour can dilute it.
    fn windows(self) -> Vec<Range<usize>> {
        let count = self.segments.len();
        (0..count)
            .flat_map(|start| (start + 1..=count).take(MOST_SEGMENTS).map(move |end| start..end))
            .filter(|window| window.len() < 3 || self.rows(window.clone()).len() <= MOST_TOKENS)
            .collect()
    }

    /// A row of numbers for each token, and an empty one after the last.
    pub fn inputs(self, parameters: &[f32], words: &Words) -> Vec<f32> {
        let mut inputs = Vec::with_capacity((self.tokens().len() + 1) * WIDTH);
        for token in self.tokens() {
            let mut input = token.record.map_or([0.0; WIDTH], |record| words.vector(record));
            for concept in each(token.concepts) {
                add(&mut input, 1.0, &parameters[CONCEPT_VECTORS + concept * WIDTH..]);
            }
            inputs.extend(input);
        }
        // The last word sees what it would if another segment followed.
        inputs.extend_from_within(..WIDTH);
        inputs
    }
}

/// Everything that one pass computes.
pub struct Pass {
    pub windows: Vec<Range<usize>>,
    /// Row `n` is each filter's response to the three tokens from `n` on.
    pub responses: Array2<f32>,
    /// A row for each window, as in the fields below.
    pub pooled: Array2<f32>,
    pub hidden: Array2<f32>,
    pub dense: Vec<Scores>,
}

impl Pass {
    /// `gains` multiplies each filter: training drops some.
    pub fn run(parameters: &[f32], passage: Passage, inputs: &[f32], gains: &[f32]) -> Self {
        let rows = inputs.len() / WIDTH - 2;
        let responses = multiply(inputs, rows, WIDTH, &parameters[FILTER_WEIGHTS..], SEEN, FILTERS);
        let flat = responses.as_slice().unwrap_or_default().as_chunks::<FILTERS>().0;
        let peaks: Vec<_> = (0..passage.segments.len())
            .map(|segment| {
                let rows = passage.rows(segment..segment + 1);
                let mut peak = highest(&flat[rows.start..rows.end - 1]);
                for ((peak, bias), gain) in
                    peak.iter_mut().zip(&parameters[FILTER_BIASES..]).zip(gains)
                {
                    *peak = (*peak + bias).max(0.0) * gain;
                }
                peak
            })
            .collect();
        let windows = passage.windows();
        let pooled: Vec<_> = windows.iter().map(|window| highest(&peaks[window.clone()])).collect();
        let (count, weights) = (windows.len(), &parameters[HIDDEN_WEIGHTS..]);
        let mut hidden = multiply(pooled.as_flattened(), count, FILTERS, weights, FILTERS, HIDDEN);
        let units = hidden.as_slice_mut().unwrap_or_default();
        for units in units.chunks_mut(HIDDEN) {
            add(units, 1.0, &parameters[HIDDEN_BIASES..]);
            units.iter_mut().for_each(|unit| *unit = unit.max(0.0));
        }
        let sums = multiply(units, count, HIDDEN, &parameters[OUTPUT_WEIGHTS..], HIDDEN, OUTPUTS);
        let dense = (0..count)
            .map(|at| std::array::from_fn(|out| sums[[at, out]] + parameters[OUTPUT_BIASES + out]))
            .collect();
        Self { windows, responses, pooled: pooled.into(), hidden, dense }
    }

    /// Each window's score by the sparse half, whose weights `add_bucket` adds to a sum.
    pub fn sparse(
        &self,
        parameters: &[f32],
        passage: Passage,
        add_bucket: impl Fn(&mut Scores, usize),
    ) -> Vec<Scores> {
        let sums: Vec<Scores> = (passage.segments.iter())
            .map(|segment| {
                let mut sum = [0.0; OUTPUTS];
                let tokens = &passage.all_tokens[segment.tokens.clone()];
                features::each_bucket(tokens, |bucket| add_bucket(&mut sum, bucket));
                sum
            })
            .collect();
        let score = |window: &Range<usize>| {
            let mut score = std::array::from_fn(|output| parameters[SPARSE_BIASES + output]);
            let scale = features::scale(passage.rows(window.clone()).len());
            sums[window.clone()].iter().for_each(|sum| add(&mut score, scale, sum));
            score
        };
        self.windows.iter().map(score).collect()
    }
}

/// The product of `rows` rows of `inputs`, which start `stride` apart and may overlap, with
/// `units` rows of `weights`. All rows are `width` long.
fn multiply(
    inputs: &[f32],
    rows: usize,
    stride: usize,
    weights: &[f32],
    width: usize,
    units: usize,
) -> Array2<f32> {
    let inputs = ArrayView2::from_shape((rows, width).strides((stride, 1)), inputs);
    let weights = ArrayView2::from_shape((units, width), &weights[..units * width]);
    let (inputs, weights) = inputs.ok().zip(weights.ok()).expect("the layers' sizes are constants");
    let mut product = Array2::zeros((rows, units));
    ndarray::linalg::general_mat_mul(1.0, &inputs, &weights.t(), 0.0, &mut product);
    product
}

fn highest(rows: &[[f32; FILTERS]]) -> [f32; FILTERS] {
    let mut highest = [f32::MIN; FILTERS];
    for row in rows {
        for (highest, value) in highest.iter_mut().zip(row) {
            *highest = if *value > *highest { *value } else { *highest };
        }
    }
    highest
}

/// Adds `times` the start of `values` to `sums`.
pub fn add(sums: &mut [f32], times: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += times * value);
}

pub fn sigmoid(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}
