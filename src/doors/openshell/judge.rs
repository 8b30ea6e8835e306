//! Asking the gate in the time that the gateway allows, and its answer in OpenShell's terms.

use std::sync::Arc;
use std::time::Duration;

use compact_str::CompactString;
use tokio::sync::Semaphore;

use super::wire::{Finding, RequestContext};
use crate::client::{Answer, Link};
use crate::doors::warnings::Warnings;
use crate::gate::{Kind, LONGEST_TEXT_BYTES, Outcome};
use crate::json::Json;
use crate::protocol::{Gated, Message, Op, Refusal};

/// Of the texts that await an answer, so that a slow daemon does not make them pile up here.
const MOST_WAITING_BYTES: usize = 16 * LONGEST_TEXT_BYTES;

pub struct Judge {
    link: Link,
    agent: Option<CompactString>,
    patience: Duration,
    room: Arc<Semaphore>,
    warnings: Warnings,
}

/// By default the content passes with nothing to say.
#[derive(Default)]
pub struct Ruling {
    pub blocks: bool,
    /// Empty unless it blocks.
    pub reason_code: String,
    /// Only codes and the names of detectors, since the gateway logs them.
    pub findings: Vec<Finding>,
}

impl Judge {
    pub fn new(link: Link, agent: Option<CompactString>, patience: Duration) -> Self {
        let room = Arc::new(Semaphore::new(MOST_WAITING_BYTES));
        Self { link, agent, patience, room, warnings: Warnings::default() }
    }

    /// The parts go as one JSON list, so that the gate unwraps each by itself: a form beside a
    /// page beside a header.
    pub(super) async fn rule(
        &self,
        kind: Kind,
        context: &RequestContext,
        parts: Vec<Json<'_>>,
    ) -> Ruling {
        if parts.is_empty() {
            return Ruling::default();
        }
        let text = serde_json::to_string(&Json::Array(parts)).expect("a tree of strings is JSON");
        let Ok(answer) = tokio::time::timeout(self.patience, self.ask(kind, context, text)).await
        else {
            return Ruling::unjudged(context, "gate_timeout", "the gate did not answer in time");
        };
        let gated = answer.and_then(|answer| {
            self.warnings.pass_on(&answer.warnings);
            answer.gated()
        });
        gated.map_or_else(
            |refusal| Ruling::unjudged(context, "gate_unavailable", &refusal.to_string()),
            Ruling::of,
        )
    }

    async fn ask(
        &self,
        kind: Kind,
        context: &RequestContext,
        text: String,
    ) -> Result<Answer, Refusal> {
        let weight = text.len().min(MOST_WAITING_BYTES) as u32;
        let room = self.room.clone().acquire_many_owned(weight).await;
        let answer = self.link.ask(Message {
            kind: Some(kind),
            text: Some(text.into()),
            agent: self.agent.clone(),
            session: Some(context.sandbox_id.as_str().into()),
            request_id: Some(context.request_id.as_str().into()),
            ..Message::new(Op::Gate)
        });
        // A task of its own, since the text takes up room even after its asker has given up.
        let answered = tokio::spawn(async move { (answer.await, room).0 });
        answered.await.map_err(|why| Refusal::no_answer(why.to_string()))?
    }
}

impl Ruling {
    fn of(Gated { outcome, refusal, sensitive, .. }: Gated) -> Self {
        let code = refusal.as_ref().map_or("blocked", |refusal| &refusal.reason);
        match outcome {
            Outcome::Passed => Self::default(),
            Outcome::Flagged => {
                Self { findings: vec![finding(code, "flagged", "medium")], ..Self::default() }
            }
            _ => {
                let mut ruling = Self::block(code);
                let detectors = sensitive.local_detectors.iter();
                ruling.findings.extend(detectors.map(|d| finding("identifier", d.name(), "high")));
                ruling
            }
        }
    }

    /// What the gate has not read does not pass. The log cannot say so, so stderr does.
    pub fn unjudged(context: &RequestContext, code: &str, why: &str) -> Self {
        let RequestContext { request_id, sandbox_id } = context;
        tracing::warn!("{code} for request {request_id:.64} of sandbox {sandbox_id:.64}: {why}");
        Self::block(code)
    }

    fn block(code: &str) -> Self {
        let findings = vec![finding(code, "blocked", "high")];
        Self { blocks: true, reason_code: code.into(), findings }
    }
}

fn finding(kind: &str, label: &str, severity: &str) -> Finding {
    Finding { r#type: kind.into(), label: label.into(), count: 1, severity: severity.into() }
}
