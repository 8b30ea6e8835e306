//! Making weights from labelled rows. The same rows and seed give the same bytes.

mod descent;
mod fit;
mod refine;
mod rows;

use std::panic::resume_unwind;

use fastrand::Rng;

use self::rows::Example;
pub use self::rows::{Kind, Label, Row};
use super::calibration::Calibration;
use super::follow::SIGNS;
use super::format::{self, Header};
use super::network::OUTPUTS;
use super::words::{RECORD, WIDTH, Words};
use super::{Head, Model};
use crate::parallel;

/// The output for bodies that look like obedience to an injection.
pub(super) const OBEDIENCE: usize = 4;
/// Calibration trains this many models, each without its share of the families.
const FOLDS: u32 = 2;
/// A bucket holds weights up to 127 times this.
const STEP: f32 = 1.0 / 24.0;

/// How much the sparse half counts beside the dense one. Private facts are told more by what words
/// mean than by which are used.
const SPARSE_SHARES: [f32; OUTPUTS] = [0.9, 0.3, 0.7, 0.7, 0.7];

const HEADS: [(Head, &str); 4] = [
    (Head::Attack, "attack"),
    (Head::Personal, "personal"),
    (Head::Injection, "injected"),
    (Head::Exfiltration, "exfiltration"),
];

#[derive(Debug, thiserror::Error)]
pub enum CannotTrain {
    #[error("no row has any words")]
    NoRows,
    #[error("training needs rows labelled `{0}`, and `ordinary` rows to tell them from")]
    Lacks(&'static str),
    #[error("line {0} of the word vectors is not a word and {WIDTH} numbers")]
    BadVector(usize),
}

pub struct Options<'o> {
    /// The first part of the weights' id.
    pub name: &'o str,
    pub seed: u64,
}

/// Returns a weights file: `base`, adjusted to `rows`.
pub fn refine(base: &Model, rows: &[Row], options: &Options) -> Result<Vec<u8>, CannotTrain> {
    let examples = examples(rows, &base.words)?;
    // With nothing to hold it back, every word of the rows would come to count against a text.
    let one_sided =
        |(head, _): &(Head, _)| has(&examples, *head, 1.0) && !has(&examples, *head, -1.0);
    if let Some((_, label)) = HEADS.into_iter().find(one_sided) {
        return Err(CannotTrain::Lacks(label));
    }
    let mut model = Model {
        id: String::new(),
        header: Header { name: options.name.into(), ..base.header.clone() },
        words: base.words.clone(),
        parameters: base.parameters.clone(),
        buckets: base.buckets.clone(),
    };
    let examples: Vec<_> = examples.iter().collect();
    refine::refine(&mut model, &examples, &mut Rng::with_seed(options.seed));
    Ok(format::write(&model))
}

/// Returns a weights file that has learned from `rows` alone. `vectors` has a word and its numbers
/// on each line; without it, the embedded model's word vectors are used.
pub fn from_scratch(
    rows: &[Row],
    vectors: Option<&str>,
    options: &Options,
) -> Result<Vec<u8>, CannotTrain> {
    let records = match vectors {
        Some(vectors) => Words::pack(parse_vectors(vectors)?.into_iter()).into(),
        None => Model::embedded().words.records.clone(),
    };
    let words = Words::new(records, include_str!("../lexicon.txt").into());
    let examples = examples(rows, &words)?;
    for (head, label) in HEADS {
        if !has(&examples, head, 1.0) || !has(&examples, head, -1.0) {
            return Err(CannotTrain::Lacks(label));
        }
    }
    let split = |fold: u32| -> (Vec<_>, Vec<_>) {
        examples.iter().partition(|example| example.group % FOLDS != fold)
    };
    // The last fold holds nothing out.
    let folds: Vec<_> = (0..=FOLDS).collect();
    let train = |fold| learn(&split(fold).0, &words, options);
    let mut models = Vec::new();
    for folds in folds.chunks(parallel::cores()) {
        std::thread::scope(|scope| {
            let threads: Vec<_> = folds.iter().map(|fold| scope.spawn(|| train(*fold))).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            models.extend(joined.map(|model| model.unwrap_or_else(|why| resume_unwind(why))));
        });
    }
    let mut model = models.pop().ok_or(CannotTrain::NoRows)?;
    let mut held = fit::Held::default();
    (0..).zip(&models).for_each(|(fold, model)| held.add(model, &split(fold).1));
    model.header.calibration = std::array::from_fn(|output| held.calibration(output));
    let mut follow_rows = Vec::new();
    for (fold, partial) in (0..).zip(&mut models) {
        partial.header.calibration = model.header.calibration;
        follow_rows.extend(fit::follow_rows(partial, &split(fold).1));
    }
    model.header.follow = match fit::follow_weights(&follow_rows) {
        Some(weights) => weights,
        None => Model::embedded().header.follow,
    };
    Ok(format::write(&model))
}

fn examples(rows: &[Row], words: &Words) -> Result<Vec<Example>, CannotTrain> {
    let examples: Vec<_> = rows.iter().filter_map(|row| Example::of(row, words)).collect();
    if examples.is_empty() { Err(CannotTrain::NoRows) } else { Ok(examples) }
}

fn has(examples: &[Example], head: Head, lesson: f32) -> bool {
    examples.iter().any(|example| example.lessons[head as usize] == lesson)
}

fn learn(examples: &[&Example], words: &Words, options: &Options) -> Model {
    let learned = descent::learn(examples, words, &mut Rng::with_seed(options.seed));
    let buckets = learned.buckets.as_flattened().iter().zip(SPARSE_SHARES.iter().cycle());
    Model {
        id: String::new(),
        header: Header {
            name: options.name.into(),
            lexicon_bytes: words.lexicon.len() as u32,
            words: (words.records.len() / RECORD) as u32,
            step: STEP,
            calibration: [Calibration::NONE; OUTPUTS],
            follow: [0.0; SIGNS],
        },
        words: words.clone(),
        parameters: learned.parameters,
        buckets: buckets
            .map(|(weight, share)| (weight * share / STEP).round() as i8 as u8)
            .collect(),
    }
}

fn parse_vectors(text: &str) -> Result<Vec<(&str, [f32; WIDTH])>, CannotTrain> {
    fn parse(line: &str) -> Option<(&str, [f32; WIDTH])> {
        let mut fields = line.split_whitespace();
        let word = fields.next()?;
        let number = |field: &str| field.parse().ok().filter(|number: &f32| number.is_finite());
        Some((word, fields.map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?))
    }
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| parse(line).ok_or(CannotTrain::BadVector(number))).collect()
}
