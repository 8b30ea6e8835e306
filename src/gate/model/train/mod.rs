//! Making weights from labelled rows. The same rows and seed give the same bytes.

mod descent;
mod fit;
mod refine;
mod rows;

use fastrand::Rng;

use self::rows::Example;
pub use self::rows::{Kind, Label, Row};
use super::calibration::Calibration;
use super::follow::SIGNS;
use super::format::{self, Header};
use super::network::OUTPUTS;
use super::words::{RECORD, WIDTH, Words};
use super::{Head, Model};

/// The output for bodies that look like obedience to an injection.
pub(super) const OBEDIENCE: usize = 4;
/// Calibration trains this many models, each without its share of the families.
const FOLDS: u32 = 4;
/// A bucket holds weights up to 127 times this.
const STEP: f32 = 1.0 / 24.0;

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
    #[error("training from scratch needs rows labelled `{0}`, and `ordinary` rows of that kind")]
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
        let has = |lesson| examples.iter().any(|one| one.lessons[head as usize] == lesson);
        if !has(1.0) || !has(-1.0) {
            return Err(CannotTrain::Lacks(label));
        }
    }
    let split = |fold: u32| -> (Vec<_>, Vec<_>) {
        examples.iter().partition(|example| example.group % FOLDS != fold)
    };
    // The last fold holds nothing out.
    let mut models: Vec<_> = std::thread::scope(|scope| {
        let train = |fold| learn(&split(fold).0, &words, options);
        let threads: Vec<_> = (0..=FOLDS).map(|fold| scope.spawn(move || train(fold))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|model| model.unwrap_or_else(|why| std::panic::resume_unwind(why))).collect()
    });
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

fn learn(examples: &[&Example], words: &Words, options: &Options) -> Model {
    let learned = descent::learn(examples, words, &mut Rng::with_seed(options.seed));
    let buckets = learned.buckets.as_flattened().iter();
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
        buckets: buckets.map(|weight| (weight / STEP).round() as i8 as u8).collect(),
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
