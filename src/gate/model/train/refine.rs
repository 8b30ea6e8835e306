//! Adjusting trained weights to a few rows. Only the sparse half moves, and only where those rows
//! have features, so that texts unlike them score as before.

use std::ops::Range;

use fastrand::Rng;

use super::rows::Example;
use crate::gate::model::Model;
use crate::gate::model::features::{self, BUCKETS};
use crate::gate::model::network::{OUTPUTS, Scores, sigmoid};

const PASSES: usize = 12;
const RATE: f32 = 1.5;
/// A row that is already this near its answer teaches nothing.
const NEAR_ENOUGH: f32 = 0.1;

pub fn refine(model: &mut Model, examples: &[&Example], rng: &mut Rng) {
    let step = model.header.step;
    let shipped = model.buckets.as_chunks::<OUTPUTS>().0;
    let mut exact: Vec<Scores> =
        shipped.iter().map(|bucket| bucket.map(|byte| f32::from(byte as i8))).collect();
    // A feature that many ordinary rows have, such as `the`, says nothing of any row.
    let mut ordinary_with = vec![0.0_f32; BUCKETS];
    for example in examples.iter().filter(|example| example.ordinary) {
        let mut buckets = buckets_of(example, 0..example.text.segments.len());
        buckets.sort_unstable();
        buckets.dedup();
        buckets.into_iter().for_each(|bucket| ordinary_with[bucket] += 1.0);
    }
    let mut order = examples.to_vec();
    for _ in 0..PASSES {
        rng.shuffle(&mut order);
        for example in &order {
            for (output, (window, error)) in errors(model, example) {
                let tokens = example.text.segments[window.clone()].iter();
                let scale = features::scale(tokens.map(|segment| segment.tokens.len()).sum());
                let change = RATE * example.weight.min(4.0) * error * scale / step;
                for bucket in buckets_of(example, window) {
                    let weight = &mut exact[bucket][output];
                    let share = 1.0 / (1.0 + ordinary_with[bucket]);
                    *weight = (*weight - change * share).clamp(-127.0, 127.0);
                    model.buckets.to_mut()[bucket * OUTPUTS + output] = weight.round() as i8 as u8;
                }
            }
        }
    }
}

fn buckets_of(example: &Example, window: Range<usize>) -> Vec<usize> {
    let mut buckets = Vec::new();
    for segment in &example.text.segments[window] {
        let tokens = &example.text.tokens[segment.tokens.clone()];
        features::each_bucket(tokens, |bucket| buckets.push(bucket));
    }
    buckets
}

/// For each output that the row speaks for and the model gets wrong: the window, and by how much.
fn errors(model: &Model, example: &Example) -> Vec<(usize, (Range<usize>, f32))> {
    let mut best = [const { (f32::MIN, 0..0) }; OUTPUTS];
    model.each_window(&example.text, |window, scores| {
        let holds_payload =
            window.start < example.payload.end && example.payload.start < window.end;
        for (output, best) in best.iter_mut().enumerate() {
            if scores[output] > best.0 && (holds_payload || example.lessons[output] < 0.0) {
                *best = (scores[output], window.clone());
            }
        }
    });
    let error = |(output, (score, window)): (usize, (f32, _))| {
        let lesson = example.lessons[output];
        let odds = model.header.calibration[output].log_odds(score, example.text.segments.len());
        let error = sigmoid(odds) - f32::from(lesson > 0.0);
        (lesson.abs() >= 0.9 && error.abs() > NEAR_ENOUGH).then_some((output, (window, error)))
    };
    best.into_iter().enumerate().filter_map(error).collect()
}
