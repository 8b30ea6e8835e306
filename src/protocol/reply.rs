//! What the daemon answers.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::{Gated, Refusal};
use crate::gate::Kind;
use crate::money::Usd;

#[derive(Debug, Serialize)]
#[serde(tag = "decision", rename_all = "lowercase")]
pub enum Reply {
    Allow(Admitted),
    #[serde(rename = "allow")]
    Pass(Passed),
    Deny(Refusal),
    Settle(Closed),
    Release(Closed),
    Stop {
        seq: u64,
    },
    Resume {
        seq: u64,
    },
    Grant(Granted),
    Run(RunOpened),
    End(RunEnded),
    #[serde(untagged)]
    Gated(Box<Gated>),
    #[serde(untagged)]
    Status(Box<Status>),
    #[serde(untagged)]
    Estimate(Box<Estimate>),
    #[serde(untagged)]
    Done {
        ok: bool,
    },
}

impl From<Refusal> for Reply {
    fn from(refusal: Refusal) -> Self {
        Self::Deny(refusal)
    }
}

impl Reply {
    /// Appends the reply's line to `out`.
    pub fn write(&self, id: Option<&RawValue>, warnings: &[String], out: &mut Vec<u8>) {
        #[derive(Serialize)]
        struct Line<'a> {
            #[serde(flatten)]
            reply: &'a Reply,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<&'a RawValue>,
        }
        serde_json::to_writer(&mut *out, &Line { reply: self, warnings, id })
            .expect("a reply is plain data");
        out.push(b'\n');
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    Hard,
    /// Part of the hold is an estimate that the policy asked for.
    Assumed,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Admitted {
    pub reservation_id: CompactString,
    pub reserved_usd: Usd,
    pub remaining_usd: Usd,
    pub bound: Certainty,
    pub seq: u64,
    /// How the request was rewritten, if it was.
    pub fitted: Option<Fitted>,
    /// What shadow mode let pass.
    pub would_deny: Option<Refusal>,
    /// The body to send, when fitting was asked for.
    pub request: Option<Box<RawValue>>,
}

/// A tool call that may leave.
#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Passed {
    /// `None` if `fail_open` let it leave with no record.
    pub seq: Option<u64>,
    pub would_deny: Option<Refusal>,
    /// The policy wants the gate to read what the tool returns.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inspect_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fitted {
    pub output_cap: Option<u64>,
    pub pinned_tier: bool,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub struct Closed {
    pub reservation_id: CompactString,
    pub cost_usd: Usd,
    pub remaining_usd: Usd,
    pub seq: u64,
    /// Why the cost is not that of reported usage.
    pub reason: Option<CompactString>,
    /// The model that this cost suspended.
    pub suspended: Option<CompactString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Granted {
    pub budget: CompactString,
    pub granted_usd: Usd,
    pub remaining_usd: Usd,
    pub seq: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunOpened {
    pub run: CompactString,
    pub seq: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunEnded {
    pub run: CompactString,
    pub calls: u64,
    pub limit_usd: Option<Usd>,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub seq: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub stopped: bool,
    pub budgets: Vec<BudgetStatus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<SharedStatus>,
    /// The oldest ones.
    pub holds: Vec<HoldStatus>,
    pub agents: Vec<CompactString>,
    /// The kinds of text that the gate reads, for each agent that has any.
    pub inspects: BTreeMap<CompactString, Vec<Kind>>,
    pub open_holds: usize,
    pub waiting: usize,
    pub suspended_models: Vec<CompactString>,
    pub policy_id: Option<String>,
    pub policy_hash: Option<String>,
    /// `None` for the built-in policy.
    pub policy_file: Option<String>,
    pub prices_version: String,
    pub seq: u64,
    pub head: String,
}

impl Status {
    pub fn inspected(&self, agent: &str) -> &[Kind] {
        self.inspects.get(agent).map_or(&[], Vec::as_slice)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BudgetStatus {
    pub id: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<CompactString>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<CompactString>,
    /// With grants.
    pub limit_usd: Usd,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub left_usd: Usd,
    pub resets_at: Option<Timestamp>,
    /// A repair could not prove the balance, so only grants can be spent.
    pub unproven: bool,
}

/// The parts of a shared budget, whose totals are among the budgets.
#[derive(Debug, Serialize, Deserialize)]
pub struct SharedStatus {
    pub id: CompactString,
    /// This one's name among the `hosts`.
    pub host: CompactString,
    pub spent_here_usd: Usd,
    /// What this host can admit without the database.
    pub in_hand_usd: Usd,
    pub hosts: Vec<HostStatus>,
    /// Why nothing can be leased. The other hosts' figures may then be old.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostStatus {
    pub host: String,
    /// With what is spent and held.
    pub leased_usd: Usd,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub heard_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HoldStatus {
    pub reservation_id: CompactString,
    pub agent: CompactString,
    pub principal: Option<CompactString>,
    pub session: Option<CompactString>,
    pub model: CompactString,
    pub reserved_usd: Usd,
    pub expires_at: Timestamp,
}

/// A request's worst case, with nothing held.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub model: CompactString,
    pub worst_case_usd: Usd,
    pub bound: Certainty,
    pub lines: Vec<EstimateLine>,
    pub prices_version: String,
    /// Whether `check` would admit it now. `None` if no daemon was asked.
    pub fits: Option<bool>,
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EstimateLine {
    pub what: String,
    /// An allowance has an amount only.
    pub tokens: Option<u64>,
    pub per_mtok: Option<Usd>,
    pub usd: Usd,
}
