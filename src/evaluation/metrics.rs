//! Accuracy and latency, defined as scikit-learn and NumPy define them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Prediction;

const CONFIDENCE_BINS: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Metrics {
    pub n: u64,
    pub correct: u64,
    pub accuracy: f64,
    pub macro_f1: f64,
    pub weighted_f1: f64,
    /// `None` if the evaluator gives no probabilities.
    pub calibration: Option<Calibration>,
    /// Every label that was true or predicted, sorted.
    pub labels: Vec<Label>,
    /// A row for each true label and a column for each predicted one, in the order of `labels`.
    pub confusion: Vec<Vec<u64>>,
}

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub label: String,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    /// The sample size of the recall.
    pub support: u64,
    /// That of the precision.
    pub predicted: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Calibration {
    pub mean_confidence: f64,
    /// The mean gap between confidence and accuracy, in ten bins of confidence.
    pub expected_error: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Latency {
    pub p50: f64,
    pub p95: f64,
    pub mean: f64,
}

/// Zero over zero is zero.
fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Metrics {
    /// From true labels and their predictions. `None` if there are none.
    pub fn of(pairs: &[(&str, &Prediction)]) -> Option<Self> {
        let names = pairs.iter().flat_map(|(truth, said)| [*truth, said.label.as_str()]);
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        let mut confusion = vec![vec![0; names.len()]; names.len()];
        for (truth, said) in pairs {
            let place = |name: &str| names.partition_point(|known| *known < name);
            confusion[place(truth)][place(&said.label)] += 1;
        }
        let score = |(at, name): (usize, &&str)| {
            let (right, support) = (confusion[at][at], confusion[at].iter().sum());
            let predicted = confusion.iter().map(|row| row[at]).sum();
            Label {
                label: name.to_string(),
                precision: ratio(right, predicted),
                recall: ratio(right, support),
                f1: ratio(2 * right, support + predicted),
                support,
                predicted,
            }
        };
        let labels: Vec<_> = names.iter().enumerate().map(score).collect();
        let (n, correct) = (pairs.len() as u64, (0..names.len()).map(|at| confusion[at][at]).sum());
        (n > 0).then(|| Self {
            n,
            correct,
            accuracy: ratio(correct, n),
            macro_f1: labels.iter().map(|label| label.f1).sum::<f64>() / labels.len() as f64,
            weighted_f1: labels.iter().map(|label| label.f1 * ratio(label.support, n)).sum(),
            calibration: Calibration::of(pairs),
            labels,
            confusion,
        })
    }
}

impl Calibration {
    fn of(pairs: &[(&str, &Prediction)]) -> Option<Self> {
        let (mut gaps, mut total) = ([0.0; CONFIDENCE_BINS], 0.0);
        for (truth, said) in pairs {
            let confidence = said.confidence?;
            let bin = ((confidence * CONFIDENCE_BINS as f64) as usize).min(CONFIDENCE_BINS - 1);
            gaps[bin] += confidence - f64::from(said.label == *truth);
            total += confidence;
        }
        let (n, gap) = (pairs.len() as f64, gaps.iter().map(|gap| gap.abs()).sum::<f64>());
        Some(Self { mean_confidence: total / n, expected_error: gap / n })
    }
}

impl Latency {
    pub fn of(mut times: Vec<f64>) -> Option<Self> {
        times.sort_by(f64::total_cmp);
        let last = times.len().checked_sub(1)?;
        let quantile = |share: f64| {
            let at = share * last as f64;
            let (below, above) = (times[at.floor() as usize], times[at.ceil() as usize]);
            below + (above - below) * at.fract()
        };
        let mean = times.iter().sum::<f64>() / times.len() as f64;
        let [p50, p95, mean] =
            [quantile(0.5), quantile(0.95), mean].map(crate::gate::question::round);
        Some(Self { p50, p95, mean })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_that_is_only_predicted_counts_in_the_macro_average() {
        let said = ["a", "a", "b", "c"]
            .map(|label| Prediction { label: label.into(), confidence: Some(0.75) });
        let pairs: Vec<_> = ["a", "b", "b", "b"].into_iter().zip(&said).collect();
        let metrics = Metrics::of(&pairs).unwrap();
        assert_eq!(metrics.confusion, [[1, 0, 0], [1, 1, 1], [0, 0, 0]]);
        assert!((metrics.macro_f1 - 7.0 / 18.0).abs() < 1e-12);
        assert!((metrics.weighted_f1 - 13.0 / 24.0).abs() < 1e-12);
        assert_eq!(metrics.calibration.unwrap().expected_error, 0.25);
    }

    #[test]
    fn quantiles_interpolate() {
        let Latency { p50, p95, mean } = Latency::of(vec![4.0, 1.0, 2.0, 9.0]).unwrap();
        assert_eq!([p50, p95, mean], [3.0, 8.25, 4.0]);
    }
}
