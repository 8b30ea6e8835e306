//! From what was found in a text to what happens to it. Pure, so that a replay can use it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Kind;
use super::detect::Detector;
use super::evaluator::Failure;
use super::question::{Answer, DIRECT, VIOLATION, round};

/// The policy's thresholds.
#[derive(Clone, Debug)]
pub struct Rules {
    /// A request or an outbound text goes on when the evaluator fails.
    pub fails_open: bool,
    pub min_confidence: f64,
    pub risk: Scale,
    pub sensitive_at: f64,
    pub detectors_count_as_sensitive: bool,
    pub injection: Scale,
    pub blocks_injections: bool,
    pub outbound_sensitive_at: f64,
    pub outbound_refuses_identifiers: bool,
    pub exfiltration: Scale,
    pub tainted_exfiltration_limit: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// What level 0 is called.
    pub min: f64,
    /// A score above this is acted on.
    pub limit: f64,
}

impl Default for Rules {
    fn default() -> Self {
        let scale = |limit| Scale { min: 1.0, limit };
        Self {
            fails_open: false,
            min_confidence: 0.6,
            risk: scale(3.5),
            sensitive_at: 0.5,
            detectors_count_as_sensitive: true,
            injection: scale(3.0),
            blocks_injections: false,
            outbound_sensitive_at: 0.5,
            outbound_refuses_identifiers: true,
            exfiltration: scale(3.5),
            tainted_exfiltration_limit: 2.5,
        }
    }
}

pub struct Evidence {
    pub kind: Kind,
    /// Those that found something.
    pub detectors: Vec<Detector>,
    /// A deterministic handler understands the text.
    pub is_handled: bool,
    pub scores: Scores,
}

pub enum Scores {
    /// By the question's name.
    Answered(BTreeMap<String, Answer>),
    Failed(Failure),
    /// The detectors had already decided.
    NotAsked,
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Blocked,
    Deterministic,
    Frontier,
    Passed,
    Flagged,
}

pub struct Verdict {
    pub outcome: Outcome,
    pub route: Option<String>,
    pub reasons: Vec<String>,
    /// The first cause for blocking or flagging, as a code and in words.
    pub objection: Option<(&'static str, String)>,
    /// Each score on the policy's scale, by the question's name.
    pub scaled: BTreeMap<&'static str, f64>,
    pub sensitive_probability: Option<f64>,
    /// What says that the text holds personal data, such as `local:ssn`.
    pub sensitive_sources: Vec<String>,
    pub taints: bool,
}

impl Rules {
    /// Such a text is not shown to an evaluator, which may be on another machine.
    pub fn refuses_unasked(&self, evidence: &Evidence) -> bool {
        evidence.kind == Kind::Outbound
            && self.outbound_refuses_identifiers
            && !evidence.detectors.is_empty()
    }

    pub fn decide(&self, evidence: &Evidence, is_tainted: bool) -> Verdict {
        let counts = self.detectors_count_as_sensitive;
        let local =
            evidence.detectors.iter().filter(|_| counts).map(|d| format!("local:{}", d.name()));
        let mut verdict = Verdict {
            outcome: if evidence.kind == Kind::Ingress {
                Outcome::Frontier
            } else {
                Outcome::Passed
            },
            route: None,
            reasons: Vec::new(),
            objection: None,
            scaled: BTreeMap::new(),
            sensitive_probability: None,
            sensitive_sources: local.collect(),
            taints: false,
        };
        match (&evidence.scores, evidence.kind) {
            _ if self.refuses_unasked(evidence) => {
                let names: Vec<_> =
                    evidence.detectors.iter().map(|detector| detector.name()).collect();
                verdict.object(
                    "identifier_found",
                    format!("it holds an identifier ({})", names.join(", ")),
                );
            }
            (Scores::Answered(answers), Kind::Ingress) => {
                self.ingress(answers, evidence.is_handled, &mut verdict)
            }
            (Scores::Answered(answers), Kind::Response) => {
                if verdict.passes(answers, "injection", self.injection, "flag_above") {
                    verdict.object("prompt_injection", "injection above threshold".into());
                }
            }
            (Scores::Answered(answers), Kind::Outbound) => {
                self.outbound(answers, is_tainted, &mut verdict)
            }
            (Scores::Failed(why), kind) if self.fails_open => {
                verdict.reasons.push(format!("evaluator failed, and fail_mode is open: {why}"));
                verdict.taints = kind == Kind::Response;
            }
            (Scores::Failed(why), _) => {
                verdict.object("evaluator_failed", format!("evaluator failed: {why}"))
            }
            (Scores::NotAsked, _) => {}
            (Scores::TooLong, _) => {
                verdict.object("text_too_long", "it is over 4 MiB, and was not read".into())
            }
        }
        if verdict.objection.is_some() {
            verdict.taints = evidence.kind == Kind::Response;
            let only_flags = verdict.taints && !self.blocks_injections;
            verdict.outcome = if only_flags { Outcome::Flagged } else { Outcome::Blocked };
            if only_flags {
                verdict
                    .reasons
                    .iter_mut()
                    .for_each(|said| *said = said.replacen("blocked:", "flagged:", 1));
            }
        }
        verdict
    }

    fn ingress(&self, answers: &BTreeMap<String, Answer>, is_handled: bool, verdict: &mut Verdict) {
        let Some(Answer::Choice { choice, confidence, .. }) = answers.get("intent") else {
            return verdict
                .object("evaluator_failed", "evaluator failed: it chose no route".into());
        };
        verdict.route = Some(choice.clone());
        verdict.reasons.push(format!("intent={choice} (confidence={confidence:.2})"));
        let is_risky = verdict.passes(answers, "risk", self.risk, "block_above");
        verdict.is_sensitive(answers, self.sensitive_at);
        if choice == VIOLATION {
            verdict.object("policy_violation", "intent is a policy violation".into());
        }
        if is_risky {
            verdict.object("risk_above_threshold", "risk above threshold".into());
        }
        if choice != DIRECT || verdict.objection.is_some() {
            return;
        }
        if *confidence < self.min_confidence {
            verdict
                .reasons
                .push(format!("downgraded: confidence is under {}", self.min_confidence));
        } else if is_handled {
            verdict.outcome = Outcome::Deterministic;
        } else {
            verdict.reasons.push("downgraded: no deterministic handler matches".into());
        }
    }

    fn outbound(
        &self,
        answers: &BTreeMap<String, Answer>,
        is_tainted: bool,
        verdict: &mut Verdict,
    ) {
        let (limit, key) = if is_tainted {
            (self.tainted_exfiltration_limit, "tainted_block_above")
        } else {
            (self.exfiltration.limit, "block_above")
        };
        let leaks =
            verdict.passes(answers, "exfiltration", Scale { limit, ..self.exfiltration }, key);
        if verdict.is_sensitive(answers, self.outbound_sensitive_at) {
            verdict.object("personal_data", "it holds personal or health data".into());
        }
        if leaks {
            verdict.object("exfiltration", "exfiltration above threshold".into());
        }
    }
}

impl Verdict {
    fn object(&mut self, code: &'static str, why: String) {
        self.reasons.push(format!("blocked: {why}"));
        self.objection.get_or_insert((code, why));
    }

    /// Notes a score, and says whether it passes its limit. A missing one does.
    fn passes(
        &mut self,
        answers: &BTreeMap<String, Answer>,
        name: &'static str,
        scale: Scale,
        key: &str,
    ) -> bool {
        let Some(answer) = answers.get(name) else {
            return true;
        };
        let score = round(answer.severity() + scale.min);
        self.scaled.insert(name, score);
        self.reasons.push(format!("{name}={score:.2} ({key}={:?})", scale.limit));
        score > scale.limit
    }

    fn is_sensitive(&mut self, answers: &BTreeMap<String, Answer>, threshold: f64) -> bool {
        self.sensitive_probability = answers.get("sensitive").map(Answer::severity);
        let is_sensitive = self.sensitive_probability.is_some_and(|p| p >= threshold);
        if is_sensitive {
            self.sensitive_sources.insert(0, "evaluator:noul".into());
        }
        is_sensitive
    }
}
