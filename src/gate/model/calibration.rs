//! From the best window's raw score to log odds for the whole text.

use serde::{Deserialize, Serialize};

/// Allowances are kept for texts of 1, 4, 16 and so on up to 1,024 segments.
pub const LENGTHS: usize = 6;
/// No text is ever certain, and one with no words has no score at all.
const SUREST: f32 = 16.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub slope: f32,
    pub offset: f32,
    /// What is taken off the log odds of a long text, whose best window has had many chances. It
    /// stops growing at the last length, so no amount of padding can outweigh a clear attack.
    pub allowances: [f32; LENGTHS],
}

impl Calibration {
    pub const NONE: Self = Self { slope: 1.0, offset: 0.0, allowances: [0.0; LENGTHS] };

    pub fn log_odds(&self, score: f32, segments: usize) -> f32 {
        let place = ((segments.max(1) as f32).log2() / 2.0).min((LENGTHS - 1) as f32);
        let [below, above] = [place.floor(), place.ceil()].map(|at| self.allowances[at as usize]);
        let allowance = below + (above - below) * place.fract();
        (self.slope * score + self.offset - allowance).clamp(-SUREST, SUREST)
    }
}
