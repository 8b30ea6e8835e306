//! A second opinion on whether a text holds personal data. `rebuild.py` writes its weights.

use ndarray::Array1;

/// One sentence would be lost in the vector of a longer text.
pub const LONGEST_TEXT_BYTES: usize = 600;
/// Of the log odds, against the learned model's.
const SHARE: f32 = 0.3;
/// One for each number of the vector, then the bias.
const WEIGHTS: &[u8] = include_bytes!("personal.bin");

/// From the learned model's probability, and the encoder's vector of the same text.
pub fn revise(probability: f32, meaning: &Array1<f32>) -> f32 {
    let weights = WEIGHTS.as_chunks().0.iter().copied().map(f32::from_le_bytes);
    let terms = meaning.iter().chain(&[1.0]).zip(weights);
    let own: f32 = terms.map(|(number, weight)| number * weight).sum();
    let log_odds = SHARE * own + (1.0 - SHARE) * (probability / (1.0 - probability)).ln();
    (1.0 + (-log_odds).exp()).recip()
}
