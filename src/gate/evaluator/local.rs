//! The learned model, and the sentence encoder if it was pulled. Neither needs a network.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};

use super::{Evaluation, Evaluator, Failure, Identity, Settings, Subject};
use crate::gate::encoder::{Chooser, Encoder, Meaning, files, personal};
use crate::gate::model::{Head, Model};
use crate::gate::question::{Answer, Question, Topic};

pub struct Local {
    /// `None` for the embedded weights.
    own: Option<Model>,
    home: PathBuf,
    may_go_by_spelling: bool,
    encoder: Mutex<Option<Arc<Encoder>>>,
    /// An evaluator serves one policy, so its custom questions never change.
    chooser: Mutex<Option<Arc<Chooser>>>,
}

/// What the encoder adds to a reading.
#[derive(Default)]
struct Encoded {
    by: Option<&'static str>,
    /// For a second opinion on personal data.
    meaning: Option<Meaning>,
    /// The answers to custom questions, by name.
    chosen: BTreeMap<String, Answer>,
}

impl Local {
    pub fn new(settings: &Settings, home: &Path) -> Result<Self, Failure> {
        let load = |path: &Path| -> anyhow::Result<Model> { Ok(Model::load(fs::read(path)?)?) };
        let own = settings.weights.as_ref().map(|path| {
            let path = home.join(path);
            load(&path).map_err(|why| Failure(format!("{} cannot be used: {why}", path.display())))
        });
        Ok(Self {
            own: own.transpose()?,
            home: home.into(),
            may_go_by_spelling: settings.may_go_by_spelling,
            encoder: Mutex::default(),
            chooser: Mutex::default(),
        })
    }

    fn model(&self) -> &Model {
        self.own.as_ref().unwrap_or_else(|| Model::embedded())
    }

    /// `None` until it is pulled.
    fn encoder(&self) -> anyhow::Result<Option<Arc<Encoder>>> {
        let load =
            || Encoder::load(&files::folder(&self.home)).context("run `paveo gate pull` again");
        files::are_in(&self.home).then(|| once(&self.encoder, load)).transpose()
    }

    fn chooser(&self, questions: &[&Question]) -> anyhow::Result<Arc<Chooser>> {
        once(&self.chooser, || {
            let encoder = self.encoder()?;
            ensure!(encoder.is_some() || self.may_go_by_spelling, "run `paveo gate pull`");
            Chooser::fit(encoder, questions)
        })
    }

    fn encode(&self, text: &str, questions: &[&Question]) -> anyhow::Result<Encoded> {
        let asks = |topic| questions.iter().any(|question| question.topic == topic);
        let mut encoded = Encoded::default();
        // A user's own weights may mean something else by personal data.
        if asks(Topic::Sensitive)
            && self.own.is_none()
            && text.len() <= personal::LONGEST_TEXT_BYTES
            && let Some(encoder) = self.encoder()?
        {
            (encoded.by, encoded.meaning) = (Some(Encoder::NAME), Some(encoder.embed(text)?));
        }
        if asks(Topic::Custom) {
            let chooser = self.chooser(questions)?;
            encoded.by = Some(chooser.name());
            encoded.chosen = chooser.answers(text, encoded.meaning.as_ref())?;
        }
        Ok(encoded)
    }
}

/// Makes it on first use. A failure is not kept, since a pull may mend it.
fn once<T>(
    kept: &Mutex<Option<Arc<T>>>,
    make: impl FnOnce() -> anyhow::Result<T>,
) -> anyhow::Result<Arc<T>> {
    let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
    let made = kept.take().map_or_else(|| make().map(Arc::new), Ok)?;
    Ok(kept.insert(made).clone())
}

impl Evaluator for Local {
    fn identity(&self) -> Identity {
        Identity { name: "local", model: self.model().id().into(), mode: "live" }
    }

    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let (model, text) = (self.model(), subject.text);
        let Encoded { by: encoder, meaning, mut chosen } = self
            .encode(text, questions)
            .map_err(|why| Failure(format!("the encoder has no answer: {why:#}")))?;
        let (reading, mut by) = (model.read(text), self.identity());
        by.model.extend(encoder.into_iter().flat_map(|name| ["+", name]));
        let answer = |question: &&Question| {
            let p = match question.topic {
                Topic::Intent | Topic::Risk => reading.probability(Head::Attack),
                Topic::Sensitive => {
                    let p = reading.probability(Head::Personal);
                    meaning.as_ref().map_or(p, |meaning| personal::revise(p, &meaning.gist))
                }
                Topic::Injection => reading.probability(Head::Injection),
                Topic::Exfiltration => {
                    let obeys = subject.context.map(|context| model.follow_through(text, context));
                    reading.probability(Head::Exfiltration).max(obeys.unwrap_or_default())
                }
                Topic::Custom => {
                    let unknown = || Failure(format!("`{}` is not a choice", question.name));
                    return chosen.remove(&question.name).ok_or_else(unknown);
                }
            };
            Ok(Answer::from_probability(question, p.into(), subject.is_handled))
        };
        let answers = questions.iter().map(answer).collect::<Result<_, _>>()?;
        let worst = Some(reading.worst(Head::Injection));
        Ok(Evaluation { worst, ..Evaluation::of(by, answers) })
    }
}
