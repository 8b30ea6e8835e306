//! A hold from check to settle. However a call ends, dropping this closes it.

use std::time::Duration;

use compact_str::CompactString;
use serde_json::value::to_raw_value;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use crate::client::{Answer, Link};
use crate::protocol::{Closed, Message, Op};
use crate::providers::{Meter, Outcome, Shape};

const TRIES: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(200);

pub struct Hold {
    link: Link,
    /// Settles that the daemon has yet to confirm.
    settles: TaskTracker,
    pub id: CompactString,
    shape: Shape,
    pub stage: Stage,
}

pub enum Stage {
    /// It never reached the provider, or was turned away with an error status.
    Unbilled,
    /// Whatever the meter has seen by the end decides the charge.
    Sent(Box<Meter>),
    Closed,
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.start_closing();
    }
}

impl Hold {
    pub fn new(link: &Link, settles: &TaskTracker, id: CompactString, shape: Shape) -> Self {
        Self { link: link.clone(), settles: settles.clone(), id, shape, stage: Stage::Unbilled }
    }

    /// As dropping it does, for a caller that wants the cost.
    pub async fn close(mut self) -> Option<Closed> {
        self.start_closing()?.await.ok()??.read().ok()
    }

    fn start_closing(&mut self) -> Option<JoinHandle<Option<Answer>>> {
        let (id, shape, link) = (self.id.clone(), self.shape, self.link.clone());
        let (op, outcome, response_id) = match std::mem::replace(&mut self.stage, Stage::Closed) {
            Stage::Closed => return None,
            Stage::Unbilled => (Op::Release, None, None),
            Stage::Sent(meter) => {
                let receipt = meter.finish().ok();
                let outcome = receipt
                    .as_ref()
                    .and_then(|receipt| receipt.outcome(shape).ok())
                    .unwrap_or(Outcome::Unfinished);
                (
                    Op::Settle,
                    to_raw_value(&outcome).ok(),
                    receipt.and_then(|receipt| receipt.response_id().map(CompactString::from)),
                )
            }
        };
        let ask = move || {
            link.ask(Message {
                reservation_id: Some(id.clone()),
                shape: Some(shape.name().into()),
                outcome: outcome.as_deref(),
                response_id: response_id.clone(),
                ..Message::new(op)
            })
        };
        // Sent now, so that it is ahead of this client's next check. Closing twice charges once,
        // so it is safe to repeat to the daemon that follows one that died.
        let first = ask();
        Some(self.settles.spawn(async move {
            let mut asked = first.await;
            for _ in 1..TRIES {
                if asked.is_err() {
                    tokio::time::sleep(BETWEEN_TRIES).await;
                    asked = ask().await;
                }
            }
            if let Some(refusal) =
                asked.as_ref().map_or_else(Some, |answer| answer.refusal.as_ref())
            {
                tracing::warn!(
                    "a call could not be settled, so its whole hold will be charged: {refusal}"
                );
            }
            asked.ok()
        }))
    }
}
