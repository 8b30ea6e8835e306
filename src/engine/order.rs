//! From a line on the socket to an order that is cheap to carry out.
//!
//! All the work that grows with a message happens here, with no state, on any thread.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::value::RawValue;

use super::assess::{Assessed, Call, agent_in, estimate_with};
use super::gate::{Inspected, Text};
use super::recall::Recall;
use super::record::ReservationId;
use super::secret::Secret;
use super::tools::ToolCheck;
use crate::ledger::{Bucket, LONGEST_NAME_BYTES, Name, Who};
use crate::money::Usd;
use crate::policy::Policy;
use crate::protocol::{self, Betas, Estimate, Fitted, LONGEST_SECONDS, Op, Refusal, Reply};
use crate::providers::{self, Fit, Receipt, Request, Shape};
use crate::rules::ToolCall;
use crate::rules::guard::Homes;

/// Longer than the hour that a provider lets one call run.
const DEFAULT_TTL: Duration = Duration::from_secs(3900);

/// With its request parsed in the same pass as the rest.
pub type Message<'a> = protocol::Message<'a, Request<'a>>;

pub enum Order {
    Check(Box<Check>),
    Tool(Box<ToolCheck>),
    /// Must go through [`Reader::inspect`] before it can be carried out.
    Text(Box<Text>),
    Inspected(Box<Inspected>),
    /// A text that the policy does not ask to have read.
    Nothing,
    Price(Box<Check>, Box<Estimate>),
    Settle(ReservationId, Box<Receipt>),
    Release(ReservationId),
    Grant(Grant),
    Run {
        who: Who,
        limit: Option<Usd>,
        attach: bool,
    },
    End(Name),
    /// Withdraws the waiting call that has the same `id`.
    Cancel,
    Status,
    Stop,
    Resume,
    Reload,
    Shutdown,
}

pub struct Check {
    pub(super) who: Who,
    pub(super) assessed: Assessed,
    pub(super) ttl: Duration,
    pub(super) retry_digest: Option<Name>,
    pub wait: Duration,
    /// The hold lasts no longer than the connection.
    pub attach: bool,
    /// The reply carries the body to send.
    echo: bool,
}

impl Check {
    /// One that does not wait, and that no retry or connection is tied to.
    pub(super) fn plain(who: Who, assessed: Assessed, ttl: Duration) -> Self {
        Self {
            who,
            assessed,
            ttl,
            retry_digest: None,
            wait: Duration::ZERO,
            attach: false,
            echo: false,
        }
    }

    /// If fitting was asked for, adds the body to send to the reply. `line` is the message.
    pub fn complete(&self, line: &[u8], mut reply: Reply) -> Reply {
        let (Reply::Allow(admitted), true, Ok(cost)) = (&mut reply, self.echo, &self.assessed.cost)
        else {
            return reply;
        };
        let body = || {
            let body = body_in(line)?;
            let Some(Fitted { output_cap, pinned_tier }) = admitted.fitted else {
                return Ok(body.to_owned());
            };
            let fitted =
                providers::fit(body.get(), cost.shape, Fit { output_cap, pin_tier: pinned_tier })?;
            RawValue::from_string(fitted).map_err(|_| {
                Refusal::unavailable("the request could not be rewritten", "Send it without --fit.")
            })
        };
        match body() {
            Ok(body) => admitted.request = Some(body),
            Err(refusal) => return refusal.into(),
        }
        reply
    }
}

pub struct Grant {
    pub budget: Name,
    pub amount: Usd,
    /// `None` is every bucket.
    pub bucket: Option<Bucket>,
}

/// What reading a message needs from the engine.
#[derive(Clone)]
pub struct Reader {
    pub(super) policy: Result<Arc<Policy>, Refusal>,
    pub(super) secret: Secret,
    pub(super) recall: Recall,
    pub(super) homes: Arc<Homes>,
    pub edition: u64,
}

impl Reader {
    /// Returns the message's `id` as well.
    pub fn read(&self, line: &[u8]) -> (Option<Box<RawValue>>, Result<Order, Refusal>) {
        match Message::parse(line) {
            Ok(message) => (message.id.map(ToOwned::to_owned), self.order(&message, line)),
            Err(refusal) => (protocol::id_of(line).map(ToOwned::to_owned), Err(refusal)),
        }
    }

    fn order(&self, message: &Message, line: &[u8]) -> Result<Order, Refusal> {
        Ok(match message.op {
            Op::Check => match tool_call(message)? {
                Some(call) => {
                    let policy = self.policy.as_ref().map_err(Clone::clone)?;
                    ToolCheck::new(policy, &self.secret, &self.homes, who(message)?, &call)
                        .into_order(&call)
                }
                None => Order::Check(self.check(message, line)?),
            },
            Op::Gate => self.text(message)?,
            Op::Price => {
                let check = self.check(message, line)?;
                let estimate = estimate_with(&*self.policy.clone()?, line, Some(&self.recall))?;
                Order::Price(check, Box::new(estimate))
            }
            Op::Settle => Order::Settle(reservation(message)?, Box::new(receipt(message)?)),
            Op::Release => Order::Release(reservation(message)?),
            Op::Grant => Order::Grant(grant(message)?),
            Op::Run => Order::Run {
                who: who(message)?,
                limit: message.usd,
                attach: message.attach == Some(true),
            },
            Op::End => Order::End(required(who(message)?.run, "run")?),
            Op::Cancel => Order::Cancel,
            Op::Status => Order::Status,
            Op::Stop => Order::Stop,
            Op::Resume => Order::Resume,
            Op::Reload => Order::Reload,
            Op::Shutdown => Order::Shutdown,
        })
    }

    fn text(&self, message: &Message) -> Result<Order, Refusal> {
        let (who, kind, mut shadow) = (who(message)?, message.kind.unwrap_or_default(), false);
        if message.optional == Some(true) {
            let agent = agent_in(self.policy.as_ref().map_err(Clone::clone)?, &who.agent)?;
            if !agent.inspect.covers(kind, message.tool.as_deref()) {
                return Ok(Order::Nothing);
            }
            shadow = agent.shadow;
        }
        let text = required(message.text.as_deref(), "text")?.into();
        let request_id = identity(&message.request_id, "request_id")?;
        Ok(Order::Text(Box::new(Text { who, kind, text, request_id, shadow, call: None })))
    }

    fn check(&self, message: &Message, line: &[u8]) -> Result<Box<Check>, Refusal> {
        let (policy, who) = (self.policy.clone()?, who(message)?);
        let (ttl, wait) = (ttl(message)?, seconds(message.wait, "wait")?.unwrap_or_default());
        let call = Call::read(&policy, message, &who.agent, Timestamp::now(), ttl + wait)?;
        let retry_digest = message.key.as_ref().filter(|key| !key.is_empty()).map(|key| {
            let names = [
                Some(key),
                Some(&who.agent),
                who.principal.as_ref(),
                who.session.as_ref(),
                who.run.as_ref(),
                message.provider.as_ref(),
                message.model.as_ref(),
                message.shape.as_ref(),
            ];
            let names = names.map(|name| name.map_or("", Name::as_str));
            let fit = if message.fit == Some(true) { "fit" } else { "" };
            let body = body_in(line).map_or("", RawValue::get);
            let betas = message.beta.iter().flat_map(Betas::flags);
            self.secret.digest(names.into_iter().chain([fit, body]).chain(betas))
        });
        let assessed = call.recalling(Some(&self.recall)).assess()?;
        Ok(Box::new(Check {
            who,
            assessed,
            ttl,
            retry_digest,
            wait,
            attach: message.attach == Some(true),
            echo: message.fit == Some(true) && message.echo != Some(false),
        }))
    }
}

/// `None` if the request is for a model.
fn tool_call<'a>(message: &'a Message) -> Result<Option<ToolCall<'a>>, Refusal> {
    let request = required(message.request.as_ref(), "request")?;
    if request.root().get("tool")?.is_none() || request.model()?.is_some() {
        return Ok(None);
    }
    Ok(Some(ToolCall::read(request.root(), message.cwd.as_deref())?))
}

/// The request as it was spelt, for the few checks that need it so.
fn body_in(line: &[u8]) -> Result<&RawValue, Refusal> {
    required(protocol::Message::parse(line)?.request, "request")
}

pub fn who(message: &Message) -> Result<Who, Refusal> {
    Ok(Who {
        agent: identity(&message.agent, "agent")?.unwrap_or(Name::const_new("default")),
        principal: identity(&message.principal, "principal")?,
        session: identity(&message.session, "session")?,
        run: identity(&message.run, "run")?,
    })
}

/// An empty name is what an unset shell variable gives, so it counts as none.
fn identity(name: &Option<Name>, field: &str) -> Result<Option<Name>, Refusal> {
    match name {
        Some(name) if name.len() > LONGEST_NAME_BYTES => Err(Refusal::config(
            format!("`{field}` is over {LONGEST_NAME_BYTES} bytes"),
            "Use a shorter id.",
        )),
        name => Ok(name.clone().filter(|name| !name.is_empty())),
    }
}

pub fn ttl(message: &Message) -> Result<Duration, Refusal> {
    match seconds(message.ttl, "ttl")? {
        Some(Duration::ZERO) => {
            Err(Refusal::config("`ttl` is zero", "Give the seconds that the call may take."))
        }
        ttl => Ok(ttl.unwrap_or(DEFAULT_TTL)),
    }
}

fn seconds(seconds: Option<f64>, field: &str) -> Result<Option<Duration>, Refusal> {
    match seconds {
        Some(seconds) if !(0.0..=LONGEST_SECONDS).contains(&seconds) => Err(Refusal::config(
            format!("`{field}` is negative or over 30 days"),
            "Give it in seconds.",
        )),
        seconds => Ok(seconds.map(Duration::from_secs_f64)),
    }
}

pub fn required<T>(value: Option<T>, field: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| Refusal::config(format!("the message has no `{field}`"), "Add it."))
}

fn reservation(message: &Message) -> Result<ReservationId, Refusal> {
    required(message.reservation_id.as_ref(), "reservation_id")?
        .parse()
        .map_err(|_| super::settle::unknown_reservation())
}

/// From the response, or from the outcome that a door read as the response passed through.
fn receipt(message: &Message) -> Result<Receipt, Refusal> {
    let Some(outcome) = message.outcome else {
        return Receipt::read(required(message.response, "response")?.get())
            .map_err(super::settle::unreadable);
    };
    let outcome = serde_json::from_str(outcome.get())
        .map_err(|_| Refusal::config("`outcome` cannot be read", ""))?;
    Ok(Receipt::of(required(shape(message)?, "shape")?, outcome, message.response_id.as_deref()))
}

pub fn shape(message: &Message) -> Result<Option<Shape>, Refusal> {
    let named = |name: &Name| {
        Shape::named(name).ok_or_else(|| {
            Refusal::config(
                "`shape` is not known",
                "Use anthropic, openai, responses, embeddings, gemini or generic.",
            )
        })
    };
    message.shape.as_ref().map(named).transpose()
}

fn grant(message: &Message) -> Result<Grant, Refusal> {
    let Who { principal, session, .. } = who(message)?;
    let bucket = Bucket { principal, session };
    let all = message.all == Some(true);
    if all && bucket != Bucket::default() {
        return Err(Refusal::config(
            "a grant is to all, or to one principal or session",
            "Leave one out.",
        ));
    }
    Ok(Grant {
        budget: required(identity(&message.budget, "budget")?, "budget")?,
        amount: required(message.usd, "usd")?,
        bucket: (!all).then_some(bucket),
    })
}
