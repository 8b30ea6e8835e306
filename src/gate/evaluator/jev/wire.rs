//! Jev's request and reply, as `typesafe-sdk` 0.7.6 has them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::gate::evaluator::{Evaluation, Failure, Identity, Subject, Tokens};
use crate::gate::question::{Answer, Criterion, Form, Probabilities, Question, round};

pub fn request(model: &str, subject: &Subject, questions: &[&Question]) -> String {
    let describe = |criterion: &Criterion| match &criterion.examples[..] {
        [] => json!(criterion.description),
        examples => json!({"description": criterion.description, "examples": examples}),
    };
    let ask = |question: &&Question| {
        let mut asked = match &question.form {
            Form::Choice(labels) => {
                let criteria: BTreeMap<_, _> =
                    labels.iter().map(|(label, c)| (label, describe(c))).collect();
                json!({"type": "choice", "criteria": criteria})
            }
            Form::Score(levels) => json!({"type": "score", "criteria": levels}),
            Form::Truth => json!({"type": "noul"}),
        };
        asked["instructions"] = question.instructions.as_str().into();
        (question.name.clone(), asked)
    };
    let state = match subject.context {
        Some(context) => json!({"outbound": subject.text, "injected_text": context}),
        None => json!(subject.text),
    };
    let questions: Value = questions.iter().map(ask).collect();
    json!({"model": model, "state": state, "questions": questions}).to_string()
}

#[derive(Deserialize)]
struct Reply {
    model: String,
    answers: BTreeMap<String, Value>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Said {
    /// Early versions left it out.
    r#type: Option<String>,
    noul: Option<f64>,
    choice: Option<String>,
    score: Option<f64>,
    confidence: Option<f64>,
    probabilities: Option<Probabilities>,
}

pub fn read(raw: String, by: Identity, questions: &[&Question]) -> Result<Evaluation, Failure> {
    let Reply { model, answers, usage } = serde_json::from_str(&raw)
        .map_err(|_| Failure("Jev's reply is not JSON with a model and answers".into()))?;
    let answer = |question: &&Question| {
        let said = answers.get(&question.name).and_then(|said| Said::deserialize(said).ok());
        said.and_then(|said| valid(said, &question.form))
            .ok_or_else(|| Failure(format!("Jev gave no valid answer to `{}`", question.name)))
    };
    let answers = questions.iter().map(answer).collect::<Result<_, _>>()?;
    let usage = usage.and_then(|Usage { input_tokens, output_tokens }| {
        Some(Tokens {
            input_tokens: input_tokens?,
            output_tokens: output_tokens.unwrap_or_default(),
        })
    });
    Ok(Evaluation { raw: Some(raw), usage, ..Evaluation::of(Identity { model, ..by }, answers) })
}

fn valid(said: Said, form: &Form) -> Option<Answer> {
    let within =
        |number: f64, most: usize| (0.0..=most as f64).contains(&number).then(|| round(number));
    let shares = |is_offered: &dyn Fn(&String) -> bool| -> Option<Probabilities> {
        let share =
            |(key, p): (&String, &f64)| is_offered(key).then_some((key.clone(), within(*p, 1)?));
        said.probabilities.as_ref()?.iter().map(share).collect()
    };
    let confidence = || within(said.confidence?, 1);
    let (kind, answer) = match form {
        Form::Truth => ("noul", Answer::Truth { probability: within(said.noul?, 1)? }),
        Form::Choice(labels) => {
            let choice = said.choice.clone().filter(|choice| labels.contains_key(choice))?;
            let probabilities = shares(&|label| labels.contains_key(label))?;
            ("choice", Answer::Choice { choice, confidence: confidence()?, probabilities })
        }
        Form::Score(levels) => {
            let score = within(said.score?, levels.len() - 1)?;
            let probabilities =
                shares(&|level| level.parse().is_ok_and(|at: usize| at < levels.len()))?;
            ("score", Answer::Score { score, confidence: confidence()?, probabilities })
        }
    };
    said.r#type.as_deref().is_none_or(|said| said == kind).then_some(answer)
}
