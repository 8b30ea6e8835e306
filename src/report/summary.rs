//! Where the money went: a fold over the log.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::Range;
use super::calendar::Calendar;
use super::chain::Reader;
use super::counts::Counts;
use super::event::Called;
use super::timeline::Timeline;
use crate::audit::Link;
use crate::engine::{Decision, Record, State};
use crate::gate::Outcome;
use crate::ledger::Name;
use crate::money::Usd;
use crate::prices::Terms;
use crate::protocol::Certainty;
use crate::providers::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Agent,
    Model,
    Principal,
    Session,
    Day,
}

impl By {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Model => "model",
            Self::Principal => "principal",
            Self::Session => "session",
            Self::Day => "day",
        }
    }
}

/// All that a report depends on, besides the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    #[serde(flatten)]
    pub range: Range,
    /// Where days begin and end.
    #[serde(with = "jiff::fmt::serde::tz::required")]
    pub timezone: TimeZone,
    pub by: By,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub total_usd: Usd,
    #[serde(flatten)]
    pub query: Query,
    pub totals: Counts,
    /// The dearest first, or days in order.
    pub rows: Vec<Row>,
    /// The commonest first.
    pub refusals: Vec<Refusals>,
    pub policies: Vec<PolicyInForce>,
    /// `None` if the range holds no record.
    pub records: Option<Records>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    /// `None` gathers the calls that have no such name.
    pub key: Option<Name>,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, Serialize)]
pub struct Refusals {
    pub rule: Option<Name>,
    pub reason: Option<CompactString>,
    pub refused: u64,
    pub would_refuse: u64,
}

#[derive(Debug, Serialize)]
pub struct PolicyInForce {
    pub id: String,
    pub hash: String,
    pub from_seq: u64,
}

/// From the range's first record to the last that bears on it, which may be a late charge.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Records {
    pub first_seq: u64,
    pub head: Link,
}

/// The place that a range's first record follows, and the ledger there.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub follows: Link,
    pub state: State,
}

#[derive(Deserialize)]
pub struct Detail {
    action: Option<Called>,
    rule: Option<Name>,
    usage_by_class: Option<BTreeMap<Class, u64>>,
    outcome: Option<Outcome>,
}

pub struct Summary {
    query: Query,
    calendar: Calendar,
    rows: HashMap<Option<Name>, Counts>,
    /// By rule and reason: those enforced, and those of shadow mode.
    refusals: HashMap<(Option<Name>, Option<CompactString>), [u64; 2]>,
    /// The allowances for unreported fees, of each hold that has some and no final charge.
    unmetered: HashMap<u64, Usd>,
    policies: Vec<PolicyInForce>,
    records: Option<Records>,
    pub opening: Option<Opening>,
    /// Kept only if it is set.
    pub timeline: Option<Timeline>,
}

impl Summary {
    pub fn new(query: Query) -> Self {
        Self {
            calendar: Calendar::new(query.range, query.timezone.clone()),
            query,
            rows: HashMap::default(),
            refusals: HashMap::default(),
            unmetered: HashMap::default(),
            policies: Vec::new(),
            records: None,
            opening: None,
            timeline: None,
        }
    }

    pub fn finish(mut self) -> Report {
        let mut rows: Vec<_> =
            self.rows.into_iter().map(|(key, counts)| Row { key, counts }).collect();
        let rank = |row: &Row| (self.query.by != By::Day).then_some(Reverse(row.counts.spent_usd));
        rows.sort_unstable_by(|a, b| (rank(a), &a.key).cmp(&(rank(b), &b.key)));
        let mut refusals: Vec<_> = self.refusals.into_iter().collect();
        refusals.sort_unstable_by(|(a, [a0, a1]), (b, [b0, b1])| (b0 + b1, a).cmp(&(a0 + a1, b)));
        let refusals = refusals.into_iter().map(|((rule, reason), [refused, would_refuse])| {
            Refusals { rule, reason, refused, would_refuse }
        });
        let last = self.records.map_or(0, |records| records.head.seq);
        self.policies.retain(|policy| policy.from_seq <= last);
        let totals: Counts = rows.iter().map(|row| &row.counts).sum();
        Report {
            total_usd: totals.spent_usd,
            query: self.query,
            totals,
            rows,
            refusals: refusals.collect(),
            policies: self.policies,
            records: self.records,
        }
    }

    fn key(&self, date: &Name, record: &Record, detail: &Detail) -> Option<Name> {
        match self.query.by {
            By::Agent => record.agent_id.clone(),
            By::Principal => record.principal.clone(),
            By::Session => record.session.clone(),
            By::Day => Some(date.clone()),
            // A hold and its charge have the same rate key, and so the same row.
            By::Model => (record.rate_key.as_deref().map(Terms::model_in))
                .or_else(|| detail.action.as_ref()?.model.clone()),
        }
    }

    fn count(&mut self, key: Option<Name>, record: &Record, detail: &Detail) {
        use Decision::*;
        if !matches!(record.decision, Allow | Deny | WouldDeny | Settle | Release | Expire | Gate) {
            return;
        }
        let counts = self.rows.entry(key).or_default();
        let hold = record.estimated_cost_usd.unwrap_or_default();
        let is_blocked = record.decision == Deny || detail.outcome == Some(Outcome::Blocked);
        match (record.decision, record.reservation_id) {
            (Allow, Some(id)) => {
                counts.calls += 1;
                counts.held_usd += hold;
                self.unmetered.extend(record.unmetered_usd.map(|usd| (id.seq, usd)));
            }
            (Allow, None) => counts.tool_calls += 1,
            (Settle | Release | Expire, Some(id)) => {
                let cost = record.actual_cost_usd.unwrap_or_default();
                let estimated = match &detail.usage_by_class {
                    Some(usage) => {
                        counts.use_up(usage);
                        self.unmetered.remove(&id.seq).unwrap_or_default()
                    }
                    None => cost,
                };
                // A charge for reported usage is final, so what is replaced was an estimate.
                let replaced = record.replaces_usd.unwrap_or_default();
                counts.spent_usd = counts.spent_usd.saturating_sub(replaced) + cost;
                counts.estimated_usd = counts.estimated_usd.saturating_sub(replaced) + estimated;
                if record.bound == Some(Certainty::Assumed) {
                    counts.assumed_usd = counts.assumed_usd.saturating_sub(replaced) + cost;
                }
                if record.replaces_usd.is_none() {
                    counts.held_usd = counts.held_usd.saturating_sub(hold);
                }
            }
            (Gate, _) => {
                counts.texts += 1;
                counts.flagged += u64::from(detail.outcome == Some(Outcome::Flagged));
            }
            _ => {}
        }
        if is_blocked || record.decision == WouldDeny {
            *if is_blocked { &mut counts.refused } else { &mut counts.would_refuse } += 1;
            let cause = (detail.rule.clone(), record.reason.clone());
            self.refusals.entry(cause).or_default()[usize::from(!is_blocked)] += 1;
        }
    }
}

impl Reader for Summary {
    type Detail = Detail;

    fn before(&mut self, follows: Link, record: &Record, state: &State) {
        if self.records.is_none() && self.query.range.holds(record.ts) {
            self.opening = Some(Opening { follows, state: state.accounts_only() });
        }
    }

    fn read(&mut self, link: Link, record: &Record, detail: &Detail, state: &State) {
        self.calendar.note(link.seq, record.ts);
        let is_inside = self.query.range.holds(record.ts);
        if let Some(timeline) = self.timeline.as_mut().filter(|_| is_inside) {
            timeline.note(record, &state.ledger);
        }
        let is_first = is_inside && self.records.is_none();
        if (is_first || self.records.is_some() && record.decision == Decision::Policy)
            && let Some(policy) = &state.policy
            && self.policies.last().is_none_or(|last| last.hash != policy.hash)
        {
            let (id, hash) = (policy.id.clone(), policy.hash.clone());
            self.policies.push(PolicyInForce { id, hash, from_seq: link.seq });
        }
        let date = self.calendar.date_of(record.reservation_id.map_or(link.seq, |id| id.seq));
        if is_inside || date.is_some() {
            let first_seq = self.records.map_or(link.seq, |records| records.first_seq);
            self.records = Some(Records { first_seq, head: link });
        }
        if let Some(date) = date {
            self.count(self.key(date, record, detail), record, detail);
        }
    }
}
