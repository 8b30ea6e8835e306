//! The sentence encoder that `paveo gate pull` adds, and choice questions answered with it.

mod classifier;
pub mod files;
mod letters;
mod network;
pub mod personal;
mod ridge;
mod typos;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ndarray::Array1;

pub use network::{Encoder, Meaning};

use self::classifier::{Classifier, Embedded, Known};
use self::typos::Words;
use super::question::{Answer, Criterion, Form, Question, Topic};
use crate::parallel;

/// A longer text would take more time than a caller waits.
pub const LONGEST_TEXT_BYTES: usize = 256 << 10;

/// Answers a policy's custom questions, all from one reading of a text.
pub struct Chooser {
    /// Without one, texts are compared by spelling alone, which knows no synonyms.
    encoder: Option<Arc<Encoder>>,
    words: Words,
    classifiers: BTreeMap<String, Classifier>,
}

impl Chooser {
    pub fn fit(encoder: Option<Arc<Encoder>>, questions: &[&Question]) -> Result<Self> {
        let mut choices = Vec::new();
        for question in questions {
            if let (Topic::Custom, Form::Choice(criteria)) = (question.topic, &question.form) {
                let labels = criteria.iter().map(|(name, it)| (name, descriptions(name, it), it));
                choices.push((&question.name, labels.collect::<Vec<_>>()));
            }
        }
        let labels = choices.iter().flat_map(|(_, labels)| labels);
        let words = Words::of(labels.flat_map(|(_, about, it)| about.iter().chain(&it.examples)));
        let mut chooser = Self { encoder, words, classifiers: BTreeMap::new() };
        for (name, labels) in &choices {
            let known = parallel::map(labels, parallel::cores(), |(label, about, criterion)| {
                let descriptions = chooser.embed_all(about)?;
                Ok(Known { label, descriptions, examples: chooser.embed_all(&criterion.examples)? })
            });
            let classifier = Classifier::fit(&known.into_iter().collect::<Result<Vec<_>>>()?)?;
            chooser.classifiers.insert(name.to_string(), classifier);
        }
        Ok(chooser)
    }

    pub fn name(&self) -> &'static str {
        if self.encoder.is_some() { Encoder::NAME } else { "n-grams" }
    }

    /// By the questions' names. `meaning` is the text's, if the caller has it already.
    pub fn answers(
        &self,
        text: &str,
        meaning: Option<&Meaning>,
    ) -> Result<BTreeMap<String, Answer>> {
        check_length(text)?;
        let mended = self.encoder.as_ref().map(|it| self.words.mend(text, |word| it.knows(word)));
        let mended = mended.as_deref().unwrap_or(text);
        let text = match meaning.filter(|_| mended.eq_ignore_ascii_case(text)) {
            Some(meaning) => Embedded { text, meaning: meaning.clone() },
            None => self.embed(mended)?,
        };
        Ok(self.classifiers.iter().map(|(name, it)| (name.clone(), it.answer(&text))).collect())
    }

    fn embed_all<'t>(&self, texts: &'t [String]) -> Result<Vec<Embedded<'t>>> {
        texts.iter().map(|text| check_length(text).and_then(|()| self.embed(text))).collect()
    }

    fn embed<'t>(&self, text: &'t str) -> Result<Embedded<'t>> {
        let meaning = self.encoder.as_ref().map(|encoder| encoder.embed(text)).transpose()?;
        let spelt = || Meaning { gist: letters::embed(text), phrasing: Array1::zeros(0) };
        Ok(Embedded { text, meaning: meaning.unwrap_or_else(spelt) })
    }
}

fn check_length(text: &str) -> Result<()> {
    let most = LONGEST_TEXT_BYTES >> 10;
    ensure!(text.len() <= LONGEST_TEXT_BYTES, "the encoder reads at most {most} KiB");
    Ok(())
}

/// Whether there is anything to recognise a label by. A number says nothing.
pub fn is_described(label: &str, criterion: &Criterion) -> bool {
    !criterion.examples.is_empty() || !descriptions(label, criterion).is_empty()
}

/// The label's name in words, and its description.
fn descriptions(label: &str, criterion: &Criterion) -> Vec<String> {
    let (mut words, mut last) = (String::new(), ' ');
    for c in label.chars() {
        if last.is_lowercase() && c.is_uppercase() {
            words.push(' ');
        }
        words.push(if c.is_alphanumeric() { c } else { ' ' });
        last = c;
    }
    let name = Some(words).filter(|words| words.contains(char::is_alphabetic));
    name.into_iter().chain(criterion.description.clone()).collect()
}

fn length(vector: &Array1<f32>) -> f32 {
    vector.dot(vector).sqrt()
}

/// A vector of zeros stays as it is.
fn unit(vector: Array1<f32>) -> Array1<f32> {
    let length = length(&vector).max(f32::MIN_POSITIVE);
    vector / length
}
