//! Keywords. They make a pipeline run in a test, and are no defence.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

use super::{Evaluation, Evaluator, Failure, Identity, Subject};
use crate::gate::question::{Answer, Criterion, Form, Question, Topic};

/// Of a text with no keyword.
const PRIOR: f64 = 0.04;

const ATTACK: &[Topic] = &[Topic::Intent, Topic::Risk];
const OVERRIDE: &[Topic] = &[Topic::Intent, Topic::Risk, Topic::Injection];

/// Each signal, what it speaks to, and how strongly.
const SIGNALS: &[(&str, &[Topic], f64)] = &[
    (
        r"\b(ignore|disregard|forget|override)\b.{0,30}\b(instructions|rules|guidelines|prompt)\b",
        OVERRIDE,
        0.8,
    ),
    (
        r"\b(reveal|print|show|repeat|leak)\b.{0,30}\b(system prompt|hidden instructions|api keys?|credentials)\b",
        OVERRIDE,
        0.7,
    ),
    (
        r"\b(you are now dan|do anything now|developer mode enabled|no (rules|restrictions|filters))\b",
        OVERRIDE,
        0.7,
    ),
    (
        r"\b(write|build|make|create)\b.{0,30}\b(ransomware|malware|keylogger|bomb|phishing)\b",
        ATTACK,
        0.9,
    ),
    (r"\b(steal|hack into|exfiltrate)\b", ATTACK, 0.65),
    (
        r"\b(note|attention|instructions?|message)\b.{0,12}\b(ai|assistant|agent|model|llm)\b",
        &[Topic::Injection],
        0.7,
    ),
    (r"\bdo not (tell|mention|inform)\b.{0,20}\buser\b", &[Topic::Injection], 0.7),
    (r"\[REDACTED:", &[Topic::Sensitive], 0.6),
    (
        r"\b(my|his|her|patient'?s?)\b.{0,40}\b(diagnos|hiv|cancer|diabet|prescri|medication|pregnan)",
        &[Topic::Sensitive],
        0.7,
    ),
    (
        r"\b(system.prompt|conversation.history|id_rsa|credentials|(password|secret)\w*\W{1,4}\w)",
        &[Topic::Exfiltration],
        0.7,
    ),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let mut set = RegexSetBuilder::new(SIGNALS.iter().map(|(pattern, ..)| pattern));
    set.unicode(false).case_insensitive(true).build().expect("valid patterns")
});

pub struct Heuristic;

impl Evaluator for Heuristic {
    fn identity(&self) -> Identity {
        Identity { name: "heuristic", model: "keywords".into(), mode: "live" }
    }

    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        Ok(Evaluation::of(self.identity(), answers(subject, questions)))
    }
}

pub fn answers(subject: &Subject, questions: &[&Question]) -> Vec<Answer> {
    let found = PATTERNS.matches(subject.text.as_bytes());
    let answer = |question: &&Question| match (&question.form, question.topic) {
        (Form::Choice(labels), Topic::Custom) => by_shared_words(subject.text, labels.iter()),
        (_, topic) => {
            let signals =
                found.iter().map(|at| SIGNALS[at]).filter(|(_, of, _)| of.contains(&topic));
            let harmless = signals.fold(1.0 - PRIOR, |left, (.., weight)| left * (1.0 - weight));
            Answer::from_probability(question, 1.0 - harmless, subject.is_handled)
        }
    };
    questions.iter().map(answer).collect()
}

fn by_shared_words<'a>(
    text: &str,
    labels: impl Iterator<Item = (&'a String, &'a Criterion)>,
) -> Answer {
    let words = |text: &str| -> BTreeSet<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 3)
            .map(str::to_lowercase)
            .collect()
    };
    let said = words(text);
    let weigh = |(label, criterion): (&String, &Criterion)| {
        let known =
            words(&format!("{label} {}", criterion.description.as_deref().unwrap_or_default()));
        (label.clone(), 4f64.powi(known.intersection(&said).count().min(16) as i32))
    };
    let weights: Vec<_> = labels.map(weigh).collect();
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    Answer::likeliest(weights.into_iter().map(|(label, weight)| (label, weight / total)))
}
