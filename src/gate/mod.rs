//! The gate for text: detect, mask, ask an evaluator, decide.
//!
//! [`Gate::inspect`] does the slow part and needs no state. [`Rules::decide`] turns its
//! [`Findings`] into a [`Verdict`], and is cheap enough for the desk.

mod colour;
mod decide;
pub mod detect;
pub mod encoder;
pub mod evaluator;
pub mod handlers;
pub mod model;
pub mod question;
pub mod strings;
mod taint;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use decide::{Evidence, Outcome, Rules, Scale, Scores, Verdict};
pub use taint::{Contexts, Taints};

use self::detect::Detector;
use self::evaluator::{Evaluation, Evaluator, Failure, Identity, Purse, Subject};
use self::handlers::Handled;
use self::question::{Question, Topic};

/// A longer text is refused unread. OpenShell passes on bodies of up to this size.
pub const LONGEST_TEXT_BYTES: usize = 4 << 20;
/// Of the flagged text that is kept for a tainted session.
const LONGEST_CONTEXT_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A request on its way to an agent
    #[default]
    Ingress,
    /// A tool's result on its way back to one
    Response,
    /// What an agent sends out
    Outbound,
}

/// The policy's `gate:`.
pub struct Gate {
    pub evaluator: evaluator::Settings,
    /// One for each built-in topic, then the policy's own.
    pub questions: Vec<Question>,
    pub rules: Rules,
    pub detectors: Vec<Detector>,
    pub masks_for_evaluator: bool,
    pub logs_masked_text: bool,
    pub taint: Duration,
    /// On first use, so that it costs other calls nothing.
    pub(crate) built: Mutex<Option<Arc<dyn Evaluator>>>,
}

pub struct Findings {
    pub evidence: Evidence,
    pub handled: Option<Handled>,
    /// `None` if the text never reached an evaluator.
    pub by: Option<Identity>,
    pub evaluation: Option<Evaluation>,
    pub evaluator_time: Duration,
    /// Masked: the whole text if the policy logs that, and the part to remember if it taints.
    pub masked: Option<String>,
    pub context: Option<Arc<str>>,
}

impl Default for Gate {
    fn default() -> Self {
        use Topic::*;
        Self {
            evaluator: evaluator::Settings::default(),
            questions: [Intent, Risk, Sensitive, Injection, Exfiltration]
                .map(Question::built_in)
                .into(),
            rules: Rules::default(),
            detectors: Detector::ALL.into(),
            masks_for_evaluator: true,
            logs_masked_text: false,
            taint: Duration::from_secs(600),
            built: Mutex::default(),
        }
    }
}

impl Gate {
    /// `context` is the injection that an outbound text's session has read.
    pub fn inspect(
        &self,
        kind: Kind,
        text: &str,
        context: Option<&str>,
        purse: &dyn Purse,
        home: &Path,
    ) -> Findings {
        let mut findings = Findings {
            evidence: Evidence {
                kind,
                detectors: Vec::new(),
                is_handled: false,
                scores: Scores::TooLong,
            },
            handled: None,
            by: None,
            evaluation: None,
            evaluator_time: Duration::ZERO,
            masked: None,
            context: None,
        };
        if text.len() > LONGEST_TEXT_BYTES {
            return findings;
        }
        let readable = strings::readable(text);
        let masked = detect::mask(&readable, &self.detectors);
        findings.masked = self.logs_masked_text.then(|| masked.text.to_string());
        findings.handled = (kind == Kind::Ingress).then(|| handlers::answer(text)).flatten();
        findings.evidence.is_handled = findings.handled.is_some();
        findings.evidence.detectors = masked.detectors;
        if self.rules.refuses_unasked(&findings.evidence) {
            findings.evidence.scores = Scores::NotAsked;
            return findings;
        }
        let text = if self.masks_for_evaluator { &masked.text } else { &readable };
        let subject = Subject { text, context, is_handled: findings.handled.is_some(), purse };
        self.evaluate(&subject, home, &mut findings);
        if kind == Kind::Response {
            let worst =
                findings.evaluation.as_ref().and_then(|evaluation| evaluation.worst.clone());
            let worst = worst.and_then(|span| text.get(span)).unwrap_or(text);
            // Masked whatever the policy's detectors are, and before a cut can halve an identifier.
            let worst = detect::mask(worst, &Detector::ALL).text;
            findings.context =
                Some(worst[..worst.floor_char_boundary(LONGEST_CONTEXT_BYTES)].into());
        }
        findings
    }

    pub fn questions_for(&self, kind: Kind) -> Vec<&Question> {
        let topics: &[_] = match kind {
            Kind::Ingress => &[Topic::Intent, Topic::Risk, Topic::Sensitive, Topic::Custom],
            Kind::Response => &[Topic::Injection],
            Kind::Outbound => &[Topic::Sensitive, Topic::Exfiltration],
        };
        self.questions.iter().filter(|question| topics.contains(&question.topic)).collect()
    }

    fn evaluate(&self, subject: &Subject, home: &Path, findings: &mut Findings) {
        let questions = self.questions_for(findings.evidence.kind);
        let evaluated = self.built(home).and_then(|evaluator| {
            let start = Instant::now();
            let evaluated = evaluator.evaluate(subject, &questions);
            findings.evaluator_time = start.elapsed();
            findings.by =
                Some(evaluated.as_ref().map_or_else(|_| evaluator.identity(), |e| e.by.clone()));
            evaluated
        });
        findings.evidence.scores = match &evaluated {
            Ok(evaluation) => {
                let names = questions.iter().map(|question| question.name.clone());
                Scores::Answered(names.zip(evaluation.answers.iter().cloned()).collect())
            }
            Err(failure) => Scores::Failed(failure.clone()),
        };
        findings.evaluation = evaluated.ok();
    }

    /// A failure is not kept, since its cause may be mended.
    fn built(&self, home: &Path) -> Result<Arc<dyn Evaluator>, Failure> {
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        match &*built {
            Some(evaluator) => Ok(evaluator.clone()),
            None => Ok(built.insert(self.evaluator.build(home)?.into()).clone()),
        }
    }
}
