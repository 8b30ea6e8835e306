//! What goes in the log. `docs/log.md` describes each field.

use core::fmt::NumBuffer;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use compact_str::{CompactString, ToCompactString};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::audit::Entry;
use crate::ledger::{Bucket, Enacted, Name, Tenure, Who, Window};
use crate::money::Usd;
use crate::protocol::{Certainty, Fitted, Refusal};
use crate::providers::{Class, Shape};
use crate::rules::Mark;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    #[default]
    Deny,
    WouldDeny,
    Settle,
    Release,
    Expire,
    Policy,
    Period,
    Grant,
    Stop,
    Resume,
    Repair,
    Run,
    End,
    #[serde(rename = "gate_decision")]
    Gate,
    SensitiveData,
    Alert,
    Lease,
    Return,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Action {
    Llm { model: Name },
    Tool { name: Name },
}

/// Names a hold. It leads with the number of the record that admitted it, so that a hold long
/// closed can be found in the log and needs no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct ReservationId {
    pub seq: u64,
    /// Keeps a slip of the hand, or an id from another home, from closing someone's hold.
    nonce: u64,
}

impl ReservationId {
    pub fn new(seq: u64) -> Self {
        Self { seq, nonce: fastrand::u64(..) }
    }

    pub fn text(self) -> CompactString {
        self.to_compact_string()
    }
}

impl fmt::Display for ReservationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.seq.format_into(&mut NumBuffer::new()))?;
        f.write_str("-")?;
        f.write_str(const_hex::Buffer::<8>::new().format(&self.nonce.to_be_bytes()))
    }
}

impl FromStr for ReservationId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = || {
            let (seq, nonce) = text.split_at_checked(text.len().checked_sub(16)?)?;
            Some(Self {
                seq: seq.strip_suffix('-')?.parse().ok()?,
                nonce: u64::from_str_radix(nonce, 16).ok()?,
            })
        };
        parts().ok_or("not a reservation id")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Enactment {
    pub budgets: Vec<Enacted>,
    pub in_force: InForce,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InForce {
    pub built_in: bool,
    pub hash: String,
    pub id: String,
}

/// Why a `repair` record was written.
pub mod repaired {
    pub const TORN_TAIL: &str = "torn_tail";
    pub const DAMAGED_LOG: &str = "damaged_log";
    pub const CLOCK: &str = "clock";
    /// Carries a suspension over to a new chain.
    pub const STILL_SUSPENDED: &str = "still_suspended";
}

/// The fields up to `usage_by_class` are on every record, as in Python paveo's log. Those
/// that are never read back are for people; the rest are what the state is a fold of.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Record {
    pub decision: Decision,
    pub ts: Timestamp,
    #[serde(skip_deserializing)]
    pub action: Option<Action>,
    pub agent_id: Option<Name>,
    pub principal: Option<Name>,
    pub reason: Option<CompactString>,
    #[serde(skip_deserializing)]
    pub rule: Option<CompactString>,
    pub estimated_cost_usd: Option<Usd>,
    pub actual_cost_usd: Option<Usd>,
    pub rate_key: Option<CompactString>,
    #[serde(skip_deserializing)]
    pub usage_by_class: Option<BTreeMap<Class, u64>>,

    pub session: Option<Name>,
    pub run: Option<Name>,
    /// Of a run.
    pub limit_usd: Option<Usd>,
    pub reservation_id: Option<ReservationId>,
    #[serde(skip_deserializing)]
    pub prices_version: Option<CompactString>,
    pub bound: Option<Certainty>,
    pub shape: Option<Shape>,
    pub expires_at: Option<Timestamp>,
    pub retry_digest: Option<CompactString>,
    pub fitted: Option<Fitted>,
    /// The count of an earlier call, which stood in for part of the input's bound.
    #[serde(skip_deserializing)]
    pub recalled_tokens: Option<u64>,
    /// The allowances for fees that no response reports, which are charged on top of its usage.
    pub unmetered_usd: Option<Usd>,
    /// What the rules remember of a tool call.
    pub marks: Option<Vec<Mark>>,
    /// What an earlier closing of the same hold charged.
    pub replaces_usd: Option<Usd>,
    pub suspends: Option<Name>,
    pub budget: Option<Name>,
    pub granted_usd: Option<Usd>,
    /// The grant is to every principal or session.
    pub all: Option<bool>,
    pub window: Option<Window>,
    /// The total of a shared budget's lease, from this record on.
    pub leased_usd: Option<Usd>,
    /// A new lease begins.
    pub tenure: Option<Box<Tenure>>,
    pub policy: Option<Box<Enactment>>,
    /// The gate taints the session until then.
    pub taints_until: Option<Timestamp>,
    /// An object with the gate's own fields, which go on record beside the rest.
    #[serde(skip_deserializing)]
    pub gate: Option<serde_json::Value>,
    /// Where a repair put the damage.
    #[serde(skip_deserializing)]
    pub kept: Option<String>,
}

impl Record {
    pub fn of(decision: Decision) -> Self {
        Self { decision, ..Self::default() }
    }

    pub fn about(decision: Decision, who: &Who) -> Self {
        let Who { agent, principal, session, run } = who.clone();
        Self { agent_id: Some(agent), principal, session, run, ..Self::of(decision) }
    }

    pub fn refusal(decision: Decision, who: &Who, action: &Action, refusal: &Refusal) -> Self {
        Self {
            action: Some(action.clone()),
            reason: Some(refusal.reason.as_str().into()),
            rule: refusal.rule.as_deref().map(Into::into),
            estimated_cost_usd: refusal.shortfall.as_ref().map(|short| short.requested_usd),
            ..Self::about(decision, who)
        }
    }

    pub fn repair(reason: &str, kept: Option<String>) -> Self {
        Self { reason: Some(reason.into()), kept, ..Self::of(Decision::Repair) }
    }

    pub fn who(&self) -> Option<Who> {
        Some(Who {
            agent: self.agent_id.clone()?,
            principal: self.principal.clone(),
            session: self.session.clone(),
            run: self.run.clone(),
        })
    }

    /// The balance that a grant or an alert is about.
    pub fn bucket(&self) -> Bucket {
        Bucket { principal: self.principal.clone(), session: self.session.clone() }
    }

    /// If this closes a hold: its number, whose it is, its cost, and the cost that this replaces.
    pub fn closing(&self) -> Option<(u64, Who, Usd, Usd)> {
        let replaces = self.replaces_usd.unwrap_or_default();
        let cost = self.actual_cost_usd?;
        Some((self.reservation_id?.seq, self.who()?, cost, replaces))
    }

    pub fn write(&self, entry: &mut Entry, policy: Option<&InForce>) {
        let gate = |key| self.gate.as_ref().and_then(|fields| fields.get(key));
        entry.field("action", &self.action);
        entry.field("actual_cost_usd", &self.actual_cost_usd);
        entry.field("agent_id", &self.agent_id);
        entry.optional("all", &self.all);
        entry.optional("bound", &self.bound);
        entry.optional("budget", &self.budget);
        entry.field("decision", &self.decision);
        entry.optional("error", &gate("error"));
        entry.field("estimated_cost_usd", &self.estimated_cost_usd);
        entry.optional("evaluator", &gate("evaluator"));
        entry.optional("event", &gate("event"));
        entry.optional("expires_at", &self.expires_at);
        entry.optional("fitted", &self.fitted);
        entry.optional("granted_usd", &self.granted_usd);
        entry.optional("handled", &gate("handled"));
        entry.optional("kept", &self.kept);
        entry.optional("kind", &gate("kind"));
        entry.optional("latency", &gate("latency"));
        entry.optional("leased_usd", &self.leased_usd);
        entry.optional("limit_usd", &self.limit_usd);
        entry.optional("local_detectors", &gate("local_detectors"));
        entry.optional("marks", &self.marks);
        entry.optional("masked_before_evaluate", &gate("masked_before_evaluate"));
        entry.optional("noul_probability", &gate("noul_probability"));
        entry.optional("outcome", &gate("outcome"));
        entry.optional("payload_digest", &gate("payload_digest"));
        entry.optional("payload_masked", &gate("payload_masked"));
        entry.optional("policy", &self.policy);
        entry.field("policy_hash", &policy.map(|policy| &policy.hash));
        entry.field("policy_id", &policy.map(|policy| &policy.id));
        entry.optional("prices_version", &self.prices_version);
        entry.field("principal", &self.principal);
        entry.field("rate_key", &self.rate_key);
        entry.optional("raw_evaluator_response", &gate("raw_evaluator_response"));
        entry.field("reason", &self.reason);
        entry.optional("reasons", &gate("reasons"));
        entry.optional("recalled_tokens", &self.recalled_tokens);
        entry.optional("replaces_usd", &self.replaces_usd);
        entry.optional("request_id", &gate("request_id"));
        entry.optional("reservation_id", &self.reservation_id);
        entry.optional("retry_digest", &self.retry_digest);
        entry.optional("route", &gate("route"));
        entry.field("rule", &self.rule);
        entry.optional("run", &self.run);
        entry.optional("scores", &gate("scores"));
        entry.optional("sensitive", &gate("sensitive"));
        entry.optional("session", &self.session);
        entry.optional("shadow", &gate("shadow"));
        entry.optional("shape", &self.shape);
        entry.optional("sources", &gate("sources"));
        entry.optional("suspends", &self.suspends);
        entry.optional("taints_until", &self.taints_until);
        entry.optional("target", &gate("target"));
        entry.optional("tenure", &self.tenure);
        entry.field("ts", &format_args!("{:.3}", self.ts));
        entry.optional("unmetered_usd", &self.unmetered_usd);
        entry.optional("usage", &gate("usage"));
        // A `Value` sorts the classes by name.
        entry.field("usage_by_class", &serde_json::json!(self.usage_by_class));
        entry.field("v", &1);
        entry.optional("was_tainted", &gate("was_tainted"));
        entry.optional("window", &self.window);
    }
}
