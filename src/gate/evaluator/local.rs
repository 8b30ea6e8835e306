//! The learned model, which needs no network.

use std::fs;
use std::path::Path;

use super::{Evaluation, Evaluator, Failure, Identity, Settings, Subject};
use crate::gate::model::{Head, Model};
use crate::gate::question::{Answer, Question, Topic};

pub struct Local {
    /// `None` for the embedded weights.
    own: Option<Model>,
}

impl Local {
    pub fn new(settings: &Settings, home: &Path) -> Result<Self, Failure> {
        let load = |path: &Path| -> anyhow::Result<Model> { Ok(Model::load(fs::read(path)?)?) };
        let own = settings.weights.as_ref().map(|path| {
            let path = home.join(path);
            load(&path).map_err(|why| Failure(format!("{} cannot be used: {why}", path.display())))
        });
        Ok(Self { own: own.transpose()? })
    }

    fn model(&self) -> &Model {
        self.own.as_ref().unwrap_or_else(|| Model::embedded())
    }
}

impl Evaluator for Local {
    fn identity(&self) -> Identity {
        Identity { name: "local", model: self.model().id().into(), mode: "live" }
    }

    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let (model, text) = (self.model(), subject.text);
        let reading = model.read(text);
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
                    return Err(Failure(format!(
                        "the local model cannot answer `{}`",
                        question.name
                    )));
                }
            };
            Ok(Answer::from_probability(question, p.into(), subject.is_handled))
        };
        let answers = questions.iter().map(answer).collect::<Result<_, _>>()?;
        let worst = Some(reading.worst(Head::Injection));
        Ok(Evaluation { worst, ..Evaluation::of(self.identity(), answers) })
    }
}
