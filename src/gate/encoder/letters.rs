//! A text as the runs of letters in its words, hashed into a vector.

use ndarray::Array1;

const WIDTH: usize = 1024;

pub fn embed(text: &str) -> Array1<f32> {
    let mut counts = Array1::<f32>::zeros(WIDTH);
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let word: Vec<_> = format!(" {} ", word.to_lowercase()).chars().collect();
        for run in (3..=5).flat_map(|length| word.windows(length)) {
            // FNV-1a, which is the same in every process.
            let step = |hash: u32, c: &char| (hash ^ u32::from(*c)).wrapping_mul(0x0100_0193);
            let hash = run.iter().fold(0x811c_9dc5, step);
            // With a sign, collisions cancel out.
            counts[(hash >> 8) as usize % WIDTH] += if hash >> 31 == 0 { 1.0 } else { -1.0 };
        }
    }
    super::unit(counts.mapv(|count| count.signum() * count.abs().sqrt()))
}
