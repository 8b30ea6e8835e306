//! The learned model, and the encoder for the policy's own questions. Neither needs a network.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};

use super::{Evaluation, Evaluator, Failure, Identity, Settings, Subject};
use crate::gate::encoder::{Chooser, Encoder, files};
use crate::gate::model::{Head, Model};
use crate::gate::question::{Answer, Question, Topic};

pub struct Local {
    /// `None` for the embedded weights.
    own: Option<Model>,
    home: PathBuf,
    may_go_by_spelling: bool,
    /// Fitted on first use: an evaluator serves one policy, so its questions never change.
    /// A failure is not kept, since a pull may mend it.
    chooser: Mutex<Option<Arc<Chooser>>>,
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
            chooser: Mutex::default(),
        })
    }

    fn model(&self) -> &Model {
        self.own.as_ref().unwrap_or_else(|| Model::embedded())
    }

    fn chooser(&self, questions: &[&Question]) -> anyhow::Result<Arc<Chooser>> {
        let mut chooser = self.chooser.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chooser) = &*chooser {
            return Ok(chooser.clone());
        }
        let encoder = if files::are_in(&self.home) {
            Some(Encoder::load(&files::folder(&self.home)).context("run `paveo gate pull` again")?)
        } else {
            ensure!(self.may_go_by_spelling, "it needs the encoder; run `paveo gate pull`");
            None
        };
        Ok(chooser.insert(Arc::new(Chooser::fit(encoder, questions)?)).clone())
    }

    /// The answers to the custom questions, by name. If there are any, `by` gains the encoder.
    fn choose(
        &self,
        text: &str,
        questions: &[&Question],
        by: &mut Identity,
    ) -> anyhow::Result<BTreeMap<String, Answer>> {
        if questions.iter().all(|question| question.topic != Topic::Custom) {
            return Ok(BTreeMap::new());
        }
        let chooser = self.chooser(questions)?;
        by.model = format!("{}+{}", by.model, chooser.name());
        chooser.answers(text)
    }
}

impl Evaluator for Local {
    fn identity(&self) -> Identity {
        Identity { name: "local", model: self.model().id().into(), mode: "live" }
    }

    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let (model, text) = (self.model(), subject.text);
        let (reading, mut by) = (model.read(text), self.identity());
        let mut chosen = self
            .choose(text, questions, &mut by)
            .map_err(|why| Failure(format!("a custom question has no answer: {why:#}")))?;
        let answer = |question: &&Question| {
            let p = match question.topic {
                Topic::Intent | Topic::Risk => reading.probability(Head::Attack),
                Topic::Sensitive => reading.probability(Head::Personal),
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
