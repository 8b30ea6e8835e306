//! Chooses among labels, from their names, descriptions and examples.
//!
//! A label's score has two parts. Ridge regression separates labels that are close, among texts
//! like the examples. Likeness to the label's centre holds up better on other wordings, so it
//! counts for more once a text is further from the examples than they are from each other.

use anyhow::Result;
use ndarray::{Array1, Array2, ArrayView1, Axis, stack};

use super::ridge::{Fit, Ridge};
use super::{Meaning, length, letters, unit};
use crate::gate::question::Answer;

/// The ridge's cost is cubic, so past this it takes a share of each label's examples.
const MOST_RIDGE_EXAMPLES: usize = 4096;
/// Of gist, phrasing and spelling, in the likeness of two texts for the ridge.
const SHARES: [f32; 3] = [0.38, 0.5, 0.12];
/// Of the centre against the ridge, for a text at the usual gap from its nearest example.
const CENTRE_WEIGHT: f32 = 0.3;
const MOST_CENTRE_WEIGHT: f32 = 4.0;
/// Limits to that gap, which is one less the cosine. Examples may be copies, or too few to tell.
const LEAST_USUAL_GAP: f32 = 0.05;
const MOST_USUAL_GAP: f32 = 0.3;
/// Of a label's name and description against all its examples, in its centre.
const NAME_WEIGHT: f32 = 0.3;
/// What scores are multiplied by before the softmax, where there are no examples to tell.
const USUAL_SHARPNESS: f32 = 16.0;
/// With fewer, leaving one out changes a label too much to learn from.
const FEWEST_EXAMPLES_TO_CALIBRATE: usize = 3;

pub struct Classifier {
    labels: Vec<String>,
    ridge: Ridge,
    centres: Array2<f32>,
    usual_phrasing: Array1<f32>,
    usual_gap: f32,
    sharpness: f32,
}

pub struct Embedded<'t> {
    pub text: &'t str,
    pub meaning: Meaning,
}

/// What is known of one label. It has a description or an example.
pub struct Known<'t> {
    pub label: &'t str,
    pub descriptions: Vec<Embedded<'t>>,
    pub examples: Vec<Embedded<'t>>,
}

impl Classifier {
    pub fn fit(known: &[Known]) -> Result<Self> {
        let sums: Vec<_> = known.iter().map(Known::sum).collect();
        let centres = matrix(sums.iter().cloned().map(unit))?;
        let most = most_for_each(known);
        // Each with its label, and whether to calibrate on it.
        let mut rows = Vec::new();
        for (label, Known { descriptions, examples, .. }) in known.iter().enumerate() {
            let (taken, all) = (examples.len().min(most), examples.len());
            let calibrates = all >= FEWEST_EXAMPLES_TO_CALIBRATE;
            rows.extend(descriptions.iter().map(|text| (text, label, false)));
            rows.extend((0..taken).map(|at| (&examples[at * all / taken], label, calibrates)));
        }
        let is_own = |(row, label): (usize, usize)| f32::from(rows[row].1 == label);
        let targets = Array2::from_shape_fn((rows.len(), known.len()), is_own);
        let phrasings = matrix(rows.iter().map(|(text, ..)| text.meaning.phrasing.clone()))?;
        let usual_phrasing = phrasings.sum_axis(Axis(0)) / rows.len() as f32;
        let points = matrix(rows.iter().map(|(text, ..)| text.point(&usual_phrasing)))?;
        let (ridge, left_out) = Ridge::fit(&points, &targets);
        let left_out: Vec<_> = rows.into_iter().zip(left_out).filter(|(row, _)| row.2).collect();
        let usual_gap = usual_gap(left_out.iter().map(|(_, fit)| 1.0 - fit.nearest).collect());
        let mut trials = Vec::new();
        for ((text, label, _), fit) in left_out {
            let gist = &text.meaning.gist;
            let mut likeness = centres.dot(gist);
            likeness[label] = unit(&sums[label] - gist).dot(gist);
            trials.push((blend(fit, likeness, usual_gap), label));
        }
        let labels = known.iter().map(|known| known.label.into()).collect();
        Ok(Self {
            labels,
            ridge,
            centres,
            usual_phrasing,
            usual_gap,
            sharpness: sharpness(&trials),
        })
    }

    pub fn answer(&self, text: &Embedded) -> Answer {
        let fit = self.ridge.predict(&text.point(&self.usual_phrasing));
        let scores = blend(fit, self.centres.dot(&text.meaning.gist), self.usual_gap);
        let shares = softmax(scores.view(), self.sharpness).into_iter().map(f64::from);
        Answer::likeliest(self.labels.iter().cloned().zip(shares))
    }
}

impl Embedded<'_> {
    /// For the ridge. All phrasings are much alike, so it takes how this one differs.
    fn point(&self, usual_phrasing: &Array1<f32>) -> Array1<f32> {
        let Meaning { gist, phrasing } = &self.meaning;
        let parts = [gist.clone(), unit(phrasing - usual_phrasing), letters::embed(self.text)];
        unit(parts.into_iter().zip(SHARES).flat_map(|(part, share)| part * share.sqrt()).collect())
    }
}

impl Known<'_> {
    /// Points at the label's centre. Each example is in it once.
    fn sum(&self) -> Array1<f32> {
        let total = |texts: &[Embedded]| {
            texts.iter().map(|text| text.meaning.gist.clone()).reduce(|a, b| a + b)
        };
        match (total(&self.examples), total(&self.descriptions)) {
            (Some(examples), Some(described)) => {
                unit(described) * (NAME_WEIGHT * length(&examples)).max(1.0) + examples
            }
            (examples, described) => examples.or(described).unwrap_or_default(),
        }
    }
}

fn matrix(rows: impl Iterator<Item = Array1<f32>>) -> Result<Array2<f32>> {
    let rows: Vec<_> = rows.collect();
    Ok(stack(Axis(0), &rows.iter().map(|row| row.view()).collect::<Vec<_>>())?)
}

fn usual_gap(mut gaps: Vec<f32>) -> f32 {
    gaps.sort_by(f32::total_cmp);
    gaps.get(gaps.len() / 2).unwrap_or(&0.0).clamp(LEAST_USUAL_GAP, MOST_USUAL_GAP)
}

fn blend(Fit { scores, nearest }: Fit, likeness: Array1<f32>, usual_gap: f32) -> Array1<f32> {
    let weight = (CENTRE_WEIGHT * ((1.0 - nearest) / usual_gap).powi(2)).min(MOST_CENTRE_WEIGHT);
    (scores + likeness * weight) / (1.0 + weight)
}

/// The most examples that the ridge can take of any one label.
fn most_for_each(known: &[Known]) -> usize {
    let taken = |most: usize| known.iter().map(|k| k.examples.len().min(most)).sum::<usize>();
    (1..=MOST_RIDGE_EXAMPLES).rfind(|most| taken(*most) <= MOST_RIDGE_EXAMPLES).unwrap_or(1)
}

fn softmax(scores: ArrayView1<f32>, sharpness: f32) -> Array1<f32> {
    let best = scores.fold(f32::MIN, |best, score| best.max(*score));
    let odds = scores.mapv(|score| ((score - best) * sharpness).exp());
    let total = odds.sum();
    odds / total
}

/// The sharpness under which the left-out examples' own labels are likeliest. It is drawn towards
/// the usual one, so that a few easy examples do not make every answer certain.
fn sharpness(trials: &[(Array1<f32>, usize)]) -> f32 {
    const PULL: f32 = 4.0;
    let loss = |sharpness: f32| {
        let surprise = |(scores, label): &(Array1<f32>, usize)| {
            -softmax(scores.view(), sharpness)[*label].max(1e-9).ln()
        };
        trials.iter().map(surprise).sum::<f32>() + PULL * (sharpness / USUAL_SHARPNESS).ln().powi(2)
    };
    let tried = (-24..=12).map(|step| USUAL_SHARPNESS * 1.1f32.powi(step));
    let best = tried.map(|tried| (loss(tried), tried)).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(USUAL_SHARPNESS, |(_, sharpness)| sharpness)
}
