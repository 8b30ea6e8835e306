//! The local model when it is sure, and Jev when it is not.

use super::jev::Jev;
use super::local::Local;
use super::{Evaluation, Evaluator, Failure, Identity, Subject};
use crate::gate::question::Question;

pub struct Cascade {
    pub local: Local,
    pub jev: Jev,
    pub sure: f64,
}

impl Evaluator for Cascade {
    fn identity(&self) -> Identity {
        Identity { name: "cascade", ..self.jev.identity() }
    }

    /// The model in its identity says which of the two answered.
    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let local = self.local.evaluate(subject, questions)?;
        let evaluation = if local.answers.iter().all(|answer| answer.confidence() >= self.sure) {
            local
        } else {
            Evaluation { worst: local.worst, ..self.jev.evaluate(subject, questions)? }
        };
        let by = Identity { model: evaluation.by.model.clone(), ..self.identity() };
        Ok(Evaluation { by, ..evaluation })
    }
}
