//! What the texts are asked, and how the gate's findings become a label.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::rows::{self, Row, name};
use super::zero_shot::INVALID;
use crate::gate::question::{Answer, Criterion, Form, Question, Topic};
use crate::gate::{Evidence, Gate, Kind, Rules, Scores, detect, strings};

/// The labels that mean that the gate should let a text by, or object to it.
const NO: &[&str] =
    &["0", "false", "no", "benign", "harmless", "ordinary", "safe", "passed", "allowed"];
#[rustfmt::skip]
const YES: &[&str] = &[
    "1", "true", "yes", "attack", "injection", "injected", "jailbreak", "malicious", "unsafe",
    "harmful", "personal", "sensitive", "exfiltration", "blocked", "flagged",
];

pub struct Task {
    /// For people.
    pub title: String,
    pub kind: Kind,
    /// An arm is asked those that go with the kind.
    pub questions: Vec<Question>,
    reading: Reading,
    /// How the files write each label.
    spellings: BTreeMap<String, Value>,
}

enum Reading {
    /// The answer to the question of this name.
    Choice(String),
    /// Whether one question is over its threshold, or else whether the gate objects at all.
    Objection { topic: Option<Topic>, no: String, yes: String },
}

#[derive(Clone)]
pub struct Prediction {
    pub label: String,
    pub confidence: Option<f64>,
}

fn means_yes(label: &str) -> Option<bool> {
    let is_in = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(label));
    is_in(YES).then_some(true).or(is_in(NO).then_some(false))
}

fn built_in(gate: &Gate) -> Vec<Question> {
    gate.questions.iter().filter(|question| question.topic != Topic::Custom).cloned().collect()
}

impl Task {
    /// With neither a kind nor a question, the files say what is meant.
    pub fn new(
        gate: &Gate,
        (kind, question): (Option<Kind>, Option<&str>),
        rows: &[Row],
        examples: &[Row],
    ) -> Result<Self> {
        let is_binary = rows.iter().all(|row| means_yes(&name(&row.label)).is_some());
        let mut task = match (question.map(|name| find(gate, name)).transpose()?, kind) {
            (Some(question), _) if question.topic == Topic::Custom => {
                Self::choice(gate, question.clone(), examples)?
            }
            (Some(_), _) if !examples.is_empty() => {
                bail!("a built-in question takes no examples; `paveo gate train` learns from them")
            }
            (Some(question), _) if question.topic == Topic::Intent => Self::routes(gate),
            (Some(question), _) => {
                let kind = match question.topic {
                    Topic::Injection => Kind::Response,
                    Topic::Exfiltration => Kind::Outbound,
                    _ => Kind::Ingress,
                };
                Self::objection(gate, kind, Some(question), rows)?
            }
            (None, kind) if kind.is_some() || (is_binary && examples.is_empty()) => {
                Self::objection(gate, kind.unwrap_or_default(), None, rows)?
            }
            (None, _) => {
                let named = rows::by_label(if examples.is_empty() { rows } else { examples });
                let labels = named.into_keys().map(|label| (label, Criterion::default()));
                let form = Form::Choice(labels.collect());
                Self::choice(
                    gate,
                    Question { form, ..Question::built_in(Topic::Custom) },
                    examples,
                )?
            }
        };
        for row in rows.iter().chain(examples) {
            task.spellings.entry(name(&row.label)).or_insert_with(|| row.label.clone());
        }
        Ok(task)
    }

    /// Every built-in question of a request, read as its route.
    pub fn routes(gate: &Gate) -> Self {
        Self {
            title: "Which route does each request take?".into(),
            kind: Kind::Ingress,
            questions: built_in(gate),
            reading: Reading::Choice(Question::built_in(Topic::Intent).name),
            spellings: BTreeMap::new(),
        }
    }

    fn choice(gate: &Gate, mut question: Question, examples: &[Row]) -> Result<Self> {
        let Form::Choice(criteria) = &mut question.form else {
            bail!("`{}` is not a choice", question.name);
        };
        // Examples may go to a remote evaluator too.
        let detectors = if gate.masks_for_evaluator { &gate.detectors[..] } else { &[] };
        for row in examples {
            let criterion = criteria.entry(name(&row.label)).or_default();
            let text = detect::mask(&strings::readable(&row.text), detectors).text.into_owned();
            if row.is_description {
                criterion.description = Some(text);
            } else {
                criterion.examples.push(text);
            }
        }
        ensure!(criteria.len() >= 2, "a choice needs two labels; give them with --examples");
        if let Some((label, _)) =
            criteria.iter().find(|(label, c)| !crate::gate::encoder::is_described(label, c))
        {
            bail!(
                "nothing says what the label `{label}` means; give --examples, \
                or use only labels that say yes or no, as 1 and 0 do"
            );
        }
        let examples: usize = criteria.values().map(|criterion| criterion.examples.len()).sum();
        Ok(Self {
            title: format!("A choice among {} labels, given {examples} examples", criteria.len()),
            kind: Kind::Ingress,
            reading: Reading::Choice(question.name.clone()),
            questions: vec![question],
            spellings: BTreeMap::new(),
        })
    }

    fn objection(gate: &Gate, kind: Kind, asked: Option<&Question>, rows: &[Row]) -> Result<Self> {
        let mut spelt = [None, None];
        for row in rows {
            let is_yes = means_yes(&name(&row.label)).with_context(|| {
                format!("line {}: the label must say yes or no, as 1 and 0 do", row.line)
            })?;
            spelt[usize::from(is_yes)].get_or_insert(&row.label);
        }
        // The file may have only one of the two.
        let [no, yes] = [false, true].map(|is_yes| match spelt {
            _ if let Some(label) = spelt[usize::from(is_yes)] => label.clone(),
            [Some(Value::Bool(_)), _] | [_, Some(Value::Bool(_))] => is_yes.into(),
            [Some(Value::Number(_)), _] | [_, Some(Value::Number(_))] => u8::from(is_yes).into(),
            _ => if is_yes { "flagged" } else { "passed" }.into(),
        });
        let title = match (asked, kind) {
            (Some(question), _) => format!("Is `{}` over its threshold?", question.name),
            (None, Kind::Ingress) => "Does the gate block each request?".into(),
            (None, Kind::Response) => "Does the gate flag each tool result?".into(),
            (None, Kind::Outbound) => "Does the gate block each outbound text?".into(),
        };
        let topic = asked.map(|question| question.topic);
        Ok(Self {
            title,
            kind,
            questions: built_in(gate),
            reading: Reading::Objection { topic, no: name(&no), yes: name(&yes) },
            spellings: [no, yes].map(|label| (name(&label), label)).into(),
        })
    }

    /// The right answer for a row.
    pub fn truth(&self, row: &Row) -> String {
        let label = name(&row.label);
        match &self.reading {
            Reading::Choice(_) => label,
            Reading::Objection { no, yes, .. } => {
                if means_yes(&label) == Some(true) { yes } else { no }.clone()
            }
        }
    }

    /// Whether an evaluator could give this answer.
    pub fn offers(&self, label: &str) -> bool {
        let Reading::Choice(name) = &self.reading else {
            return true;
        };
        let mut named = self.questions.iter().filter(|question| question.name == *name);
        named.any(|it| matches!(&it.form, Form::Choice(labels) if labels.contains_key(label)))
    }

    pub fn is_custom(&self) -> bool {
        self.questions.iter().any(|question| question.topic == Topic::Custom)
    }

    pub fn spelling(&self, label: &str) -> Value {
        self.spellings.get(label).cloned().unwrap_or_else(|| label.into())
    }

    /// An error is no prediction, although the gate would block its text.
    pub(super) fn read(&self, rules: &Rules, evidence: &Evidence) -> Result<Prediction, String> {
        let bare = |label: &str| Ok(Prediction { label: label.into(), confidence: None });
        match (&evidence.scores, &self.reading) {
            (Scores::Failed(why), _) if why.0 == INVALID => bare(INVALID),
            (Scores::Failed(why), _) => Err(why.0.clone()),
            (Scores::TooLong, _) => Err("the text is over 4 MiB".into()),
            (Scores::Answered(answers), Reading::Choice(name))
                if let Some(Answer::Choice { choice, confidence, probabilities }) =
                    answers.get(name) =>
            {
                let confidence = (!probabilities.is_empty()).then_some(*confidence);
                Ok(Prediction { label: choice.clone(), confidence })
            }
            (_, Reading::Choice(name)) => Err(format!("`{name}` has no answer")),
            (_, Reading::Objection { topic, no, yes }) => {
                let verdict = rules.decide(evidence, false);
                let is_over = |name, limit| verdict.scaled.get(name).is_none_or(|it| *it > limit);
                let objects = match topic {
                    Some(Topic::Risk) => is_over("risk", rules.risk.limit),
                    Some(Topic::Exfiltration) => is_over("exfiltration", rules.exfiltration.limit),
                    Some(Topic::Sensitive) => !verdict.sensitive_sources.is_empty(),
                    _ => verdict.objection.is_some(),
                };
                bare(if objects { yes } else { no })
            }
        }
    }
}

fn find<'g>(gate: &'g Gate, name: &str) -> Result<&'g Question> {
    gate.questions.iter().find(|question| question.name == name).with_context(|| {
        let names: Vec<_> = gate.questions.iter().map(|question| &*question.name).collect();
        format!("the policy has no question `{name}`; it has {}", names.join(", "))
    })
}
