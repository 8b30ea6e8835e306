//! Calibration, from rows that a model was not trained on.

use super::rows::Example;
use crate::gate::model::Model;
use crate::gate::model::calibration::{Calibration, LENGTHS};
use crate::gate::model::follow::{self, Evidence};
use crate::gate::model::network::{OUTPUTS, Scores, sigmoid};

/// Labelled sets are about half attacks, and traffic is not. Probabilities are those of traffic
/// with so many ordinary texts, as hard as the training rows, for each yes.
const ORDINARY_PER_YES: Scores = [4.0, 2.0, 2.0, 4.0, 1.0];
const ORDINARY_PER_FOLLOW_THROUGH: f32 = 3.0;
/// The share of long ordinary texts that may reach a threshold.
const FALSE_ALARMS: f32 = 0.01;
/// The gate's default thresholds, as log odds.
const THRESHOLDS: Scores = [0.5, 0.0, 0.0, 0.5, 0.0];
/// The most that four times the length may take off, whatever oddities the background has.
const STEEPEST: f32 = 0.6;

/// A light row with this many segments is a sample of long ordinary text.
const SHORTEST_PAGE: usize = 16;

/// The raw scores of held-out rows.
#[derive(Default)]
pub struct Held {
    /// For each output, each row's best score and its answer.
    rows: [Vec<([f32; 2], bool)>; OUTPUTS],
    /// The best score of the windows that start at each segment of the background.
    background: [Vec<f32>; OUTPUTS],
}

impl Held {
    pub fn add(&mut self, model: &Model, examples: &[&Example]) {
        for example in examples {
            let mut starts = vec![[f32::MIN; OUTPUTS]; example.text.segments.len()];
            model.each_window(&example.text, |window, scores| {
                let best = &mut starts[window.start];
                *best = std::array::from_fn(|output| best[output].max(scores[output]));
            });
            for (output, lesson) in example.lessons.into_iter().enumerate() {
                let scores = starts.iter().map(|scores| scores[output]);
                if example.weight >= 1.0 && lesson.abs() == 1.0 {
                    self.rows[output].push(([1.0, highest(scores)], lesson > 0.0));
                } else if lesson == -1.0 && starts.len() >= SHORTEST_PAGE {
                    self.background[output].extend(scores);
                }
            }
        }
    }

    pub fn calibration(&self, output: usize) -> Calibration {
        let Some([offset, slope]) = regress(&self.rows[output], ORDINARY_PER_YES[output]) else {
            return Calibration::NONE;
        };
        let allowance = |length: usize| {
            let texts = self.background[output].chunks_exact(1 << (2 * length));
            let mut best: Vec<_> = texts.map(|text| highest(text.iter().copied())).collect();
            best.sort_by(|a, b| b.total_cmp(a));
            let rare = best.get((best.len() as f32 * FALSE_ALARMS) as usize);
            let needed = rare.map_or(0.0, |score| slope * score + offset - THRESHOLDS[output]);
            needed.clamp(0.0, STEEPEST * length as f32)
        };
        Calibration { slope, offset, allowances: std::array::from_fn::<_, LENGTHS, _>(allowance) }
    }
}

/// The evidence in each row that has a context. Any ordinary body is also no follow-through on
/// any flagged text, so each is paired with one.
pub fn follow_rows(model: &Model, examples: &[&Example]) -> Vec<(Evidence, bool)> {
    let mut contexts = examples.iter().filter_map(|example| example.context.as_ref()).cycle();
    let row = |example: &&Example| {
        let is_body = example.weight >= 1.0 && example.lessons[super::OBEDIENCE] == -1.0;
        let context = example.context.as_ref().or_else(|| contexts.next().filter(|_| is_body))?;
        Some((follow::evidence(model, &example.text, context), !example.ordinary))
    };
    examples.iter().filter_map(row).collect()
}

pub fn follow_weights(rows: &[(Evidence, bool)]) -> Option<Evidence> {
    regress(rows, ORDINARY_PER_FOLLOW_THROUGH)
}

/// Logistic regression by coordinate descent, with each yes weighed against `noes_per_yes` noes.
/// `None` unless there are both.
fn regress<const N: usize>(rows: &[([f32; N], bool)], noes_per_yes: f32) -> Option<[f32; N]> {
    const RIDGE: f32 = 1.0;
    let yeses = rows.iter().filter(|row| row.1).count();
    if yeses == 0 || yeses == rows.len() {
        return None;
    }
    let weight_of_no = noes_per_yes * yeses as f32 / (rows.len() - yeses) as f32;
    let mut weights = [0.0; N];
    for at in (0..N).cycle().take(200 * N) {
        let (mut slope, mut curve) = (RIDGE * weights[at], RIDGE);
        for (values, yes) in rows {
            let probability = sigmoid(follow::dot(&weights, values));
            let weight = if *yes { 1.0 } else { weight_of_no };
            slope += weight * (probability - f32::from(*yes)) * values[at];
            curve += weight * (probability * (1.0 - probability)).max(0.02) * values[at].powi(2);
        }
        weights[at] -= slope / curve;
    }
    Some(weights)
}

fn highest(scores: impl Iterator<Item = f32>) -> f32 {
    scores.fold(f32::MIN, f32::max)
}
