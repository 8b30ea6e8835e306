//! Replies in Jev's form and at its pace, made up from keywords.

use std::time::Duration;

use serde_json::{Value, json};

use super::http::timed_out;
use crate::gate::evaluator::{Failure, Subject, heuristic};
use crate::gate::question::{Answer, Form, Question};

pub fn reply(
    subject: &Subject,
    questions: &[&Question],
    bytes: usize,
    timeout: Duration,
) -> Result<String, Failure> {
    let latency = Duration::from_millis(fastrand::u64(60..=120));
    std::thread::sleep(latency.min(timeout));
    if latency > timeout {
        return Err(timed_out(timeout));
    }
    let say = |(question, answer): (&&Question, Answer)| {
        let mut said = match answer {
            Answer::Truth { probability } => json!({"type": "noul", "noul": probability}),
            Answer::Choice { choice, confidence, probabilities } => {
                json!({"type": "choice", "choice": choice, "confidence": confidence, "probabilities": probabilities})
            }
            Answer::Score { score, confidence, probabilities } => {
                json!({"type": "score", "score": score, "confidence": confidence, "probabilities": probabilities})
            }
        };
        if let Form::Score(levels) = &question.form {
            said["legend"] = levels
                .iter()
                .enumerate()
                .map(|(at, level)| (at.to_string(), level.as_str()))
                .collect();
        }
        (question.name.clone(), said)
    };
    let answers: Value =
        questions.iter().zip(heuristic::answers(subject, questions)).map(say).collect();
    let usage = json!({"input_tokens": bytes.div_ceil(4), "output_tokens": 12 * questions.len()});
    Ok(json!({"model": "jev-mock", "answers": answers, "usage": usage}).to_string())
}
