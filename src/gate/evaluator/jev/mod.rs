//! Jev, TypeSafe's decision model: every question in one request.

mod http;
mod mock;
mod wire;

use std::time::Duration;

pub use http::{KEY_VARIABLE, URL_VARIABLE, endpoint};

use self::http::Service;
use super::{Bill, Evaluation, Evaluator, Failure, Identity, Settings, Subject};
use crate::gate::question::Question;

/// USD for a million input tokens. Output is free.
pub const LIST_PRICE: &str = "0.042";

/// Jev reads 32K tokens of state, and no byte makes more than one.
const PIECE_BYTES: usize = 28_000;
/// So that a sentence that straddles two pieces is whole in one.
const OVERLAP_BYTES: usize = 1000;
/// For whatever Jev puts around a request.
const MARGIN_TOKENS: u64 = 1024;

pub struct Jev {
    model: String,
    timeout: Duration,
    /// `None` in mock mode.
    service: Option<Service>,
}

/// The name that a Jev model has among the prices.
pub fn priced_as(model: &str) -> String {
    format!("typesafe/{model}")
}

impl Jev {
    pub fn new(settings: &Settings) -> Result<Self, Failure> {
        let service = (!settings.is_mock).then(|| Service::new(settings.base_url.as_deref()));
        Ok(Self {
            model: settings.model.clone(),
            timeout: settings.timeout,
            service: service.transpose()?,
        })
    }

    fn ask(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let body = wire::request(&self.model, subject, questions);
        let read = |reply: String| wire::read(reply, self.identity(), questions);
        let Some(service) = &self.service else {
            return read(mock::reply(subject, questions, body.len(), self.timeout)?);
        };
        let mut evaluated = Err(Failure(String::new()));
        subject.purse.pay(
            &priced_as(&self.model),
            body.len() as u64 + MARGIN_TOKENS,
            &mut || {
                let (reply, may_be_billed) = service.post(&body, self.timeout);
                evaluated = reply.and_then(read);
                let usage = evaluated.as_ref().ok().and_then(|evaluation| evaluation.usage);
                usage.map_or(if may_be_billed { Bill::Unknown } else { Bill::Nothing }, Bill::Used)
            },
        )?;
        evaluated
    }
}

impl Evaluator for Jev {
    fn identity(&self) -> Identity {
        let mode = if self.service.is_some() { "live" } else { "mock" };
        Identity { name: "jev", model: self.model.clone(), mode }
    }

    /// A text that is too long for one request goes in several, and the worst answers stand.
    fn evaluate(&self, subject: &Subject, questions: &[&Question]) -> Result<Evaluation, Failure> {
        let piece = |start: usize| {
            let span = start..subject.text.floor_char_boundary(start + PIECE_BYTES);
            let text = &subject.text[span.clone()];
            self.ask(&Subject { text, ..*subject }, questions).map(|said| (span, said))
        };
        let (mut span, mut all) = piece(0)?;
        while span.end < subject.text.len() {
            let next;
            (span, next) = piece(subject.text.floor_char_boundary(span.end - OVERLAP_BYTES))?;
            for (kept, answer) in all.answers.iter_mut().zip(next.answers) {
                if answer.severity() > kept.severity() {
                    (*kept, all.worst) = (answer, Some(span.clone()));
                }
            }
            all.raw = all.raw.zip(next.raw).map(|(earlier, raw)| earlier + "\n" + &raw);
            if let (Some(total), Some(usage)) = (&mut all.usage, next.usage) {
                total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
                total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
            }
        }
        Ok(all)
    }
}
