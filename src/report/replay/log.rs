//! The log's model calls and texts, judged again beside a ledger of the other policy's budgets.

use std::collections::BTreeMap;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ALLOWED, Change, Changes, Difference, REFUSED, SHADOWED};
use crate::audit::Link;
use crate::engine::{Decision, Record, Rehearsal, State};
use crate::gate::evaluator::{Failure, jev};
use crate::gate::question::Answer;
use crate::gate::{Evidence, Kind, Outcome, Scores, Taints};
use crate::ledger::{Account, Bucket, Hold, Ledger, Name, Who};
use crate::money::Usd;
use crate::prices::Terms;
use crate::protocol::Sensitive;
use crate::providers::Shape;
use crate::report::calendar::Calendar;
use crate::report::event::Called;
use crate::report::{Range, Reader};
use crate::rules::UNDECLARED;

/// The refusals that depend on nothing but what the log keeps.
const JUDGED_AGAIN: &[&str] = &[
    "agent_unknown",
    "budget_exceeded",
    "model_denied",
    "model_not_allowed",
    "no_budget",
    "wait_expired",
];

#[derive(Debug, Default, Serialize)]
pub struct Replayed {
    /// Model calls, admitted or refused, that were judged again.
    pub calls: u64,
    pub texts: u64,
    /// Decisions that rested on something that the log does not keep, such as a tool's arguments.
    pub not_judged: u64,
    pub spent_usd: Usd,
    /// The part of that which the policy would have admitted.
    pub would_spend_usd: Usd,
    pub changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Detail {
    action: Option<Called>,
    rule: Option<Name>,
    kind: Option<Kind>,
    outcome: Option<Outcome>,
    error: Option<String>,
    handled: Option<bool>,
    scores: Option<BTreeMap<String, Value>>,
    sensitive: Option<Sensitive>,
}

/// What the policy would do with a model call, and under which rule and reason.
struct Ruling {
    verdict: &'static str,
    cause: (Option<CompactString>, Option<CompactString>),
}

pub struct LogReplay<'p> {
    rules: Rehearsal<'p>,
    calendar: Calendar,
    ledger: Ledger<()>,
    taints: Taints,
    /// The last `would_deny`, which comes just before the record of its call.
    shadowed: Option<u64>,
    /// Holds that would have gone otherwise, until their charge is final.
    differing: HashMap<u64, Difference>,
    changes: Changes,
    replayed: Replayed,
}

impl<'p> LogReplay<'p> {
    /// Records before `range` fill the budgets, and are not counted.
    pub fn new(rules: Rehearsal<'p>, range: Range) -> Self {
        let (mut ledger, zone) = (Ledger::default(), &rules.policy.timezone);
        let accounts = rules.policy.budgets.iter().map(|budget| {
            let window = budget.period.window(jiff::Timestamp::UNIX_EPOCH, zone);
            Account::empty(budget.clone(), window, 0).into_enacted(false)
        });
        ledger.enact(accounts.collect());
        Self {
            calendar: Calendar::new(range, zone.clone()),
            rules,
            ledger,
            taints: Taints::default(),
            shadowed: None,
            differing: HashMap::default(),
            changes: Changes::default(),
            replayed: Replayed::default(),
        }
    }

    pub fn finish(self) -> Replayed {
        Replayed { changes: self.changes.listed(), ..self.replayed }
    }

    fn counts(&self, seq: u64) -> bool {
        self.calendar.date_of(seq).is_some()
    }

    fn turn_periods(&mut self, seq: u64, record: &Record) {
        for budget in &self.rules.policy.budgets {
            let window = self.ledger.account(&budget.id).map(|account| account.window);
            if window.is_some_and(|window| window.has_ended(record.ts) || record.ts < window.from) {
                let window = budget.period.window(record.ts, &self.rules.policy.timezone);
                self.ledger.turn(&budget.id, window, seq);
            }
        }
    }

    fn rule_on(&self, who: &Who, models: &[Name], amount: Usd) -> Ruling {
        let under = |verdict, rule: Option<&str>, reason: &str| Ruling {
            verdict,
            cause: (rule.map(Into::into), Some(reason.into())),
        };
        let is_shadow = self.rules.agent(&who.agent).is_ok_and(|agent| agent.shadow);
        let objection = models.iter().find_map(|model| self.rules.model(&who.agent, model).err());
        let tightest = self.ledger.tightest(who).filter(|_| self.ledger.covers(&who.agent));
        match (objection, tightest) {
            (Some(why), _) if !is_shadow => under(REFUSED, why.rule.as_deref(), &why.reason),
            (_, None) => under(REFUSED, Some(&format!("agents.{}.budget", who.agent)), "no_budget"),
            (_, Some(tightest)) if amount > tightest.left() => {
                under(REFUSED, Some(&tightest.budget.id), "budget_exceeded")
            }
            (Some(why), _) => under(SHADOWED, why.rule.as_deref(), &why.reason),
            (None, _) => Ruling { verdict: ALLOWED, cause: (None, None) },
        }
    }

    fn admitted(&mut self, seq: u64, who: Who, record: &Record) {
        let terms = record.rate_key.as_deref().and_then(|key| key.parse::<Terms>().ok());
        // The policy names the gate's evaluator, so an agent's model rules have no say in it.
        let is_ruled = |model: &&str| {
            record.shape != Some(Shape::Generic) || !model.starts_with(&jev::priced_as(""))
        };
        let models = terms.iter().flat_map(Terms::attempts).map(|(model, _)| model);
        let models: Vec<Name> = models.filter(is_ruled).map(Into::into).collect();
        let amount = record.estimated_cost_usd.unwrap_or_default();
        let Ruling { verdict, cause: (rule, reason) } = self.rule_on(&who, &models, amount);
        if verdict != REFUSED {
            self.ledger.hold(seq, Hold { who, amount, ticket: () });
        }
        let was = if self.shadowed == Some(seq - 1) { SHADOWED } else { ALLOWED };
        self.replayed.calls += u64::from(self.counts(seq));
        if verdict != was {
            let difference = Difference { kind: "model", was, would_be: verdict, rule, reason };
            if self.counts(seq) {
                self.changes.count(difference.clone());
            }
            self.differing.insert(seq, difference);
        }
    }

    /// Nobody knows what a refused call would have cost, so it is charged nothing.
    fn refused(&mut self, who: &Who, record: &Record, detail: &Detail) {
        let model = detail.action.as_ref().and_then(|action| action.model.clone());
        let Some(model) = model.filter(|model| can_be_judged(record) && model != UNDECLARED) else {
            self.replayed.not_judged += 1;
            return;
        };
        self.replayed.calls += 1;
        let amount = record.estimated_cost_usd.unwrap_or_default();
        let would_be = self.rule_on(who, &[model], amount).verdict;
        if would_be != REFUSED {
            let (rule, reason) = (detail.rule.clone(), record.reason.clone());
            self.changes.count(Difference { kind: "model", was: REFUSED, would_be, rule, reason });
        }
    }

    fn closed(&mut self, record: &Record) {
        let Some((hold, who, cost, replaces)) = record.closing() else {
            return;
        };
        let difference = self.differing.get(&hold);
        let is_admitted = difference.is_none_or(|difference| difference.would_be != REFUSED);
        if is_admitted {
            self.ledger.close(hold, &who, cost, replaces);
        }
        if self.counts(hold) {
            let Replayed { spent_usd, would_spend_usd, .. } = &mut self.replayed;
            *spent_usd = spent_usd.saturating_sub(replaces) + cost;
            if is_admitted {
                *would_spend_usd = would_spend_usd.saturating_sub(replaces) + cost;
            }
            difference.inspect(|difference| self.changes.charge(difference, cost, replaces));
        }
        if record.reason.as_deref() == Some("recorded") {
            self.differing.remove(&hold);
        }
    }

    fn gated(&mut self, seq: u64, record: &Record, detail: &Detail) {
        let (gate, counts) = (&self.rules.policy.gating.gate, self.counts(seq));
        let evidence = evidence_in(record, detail).filter(|evidence| {
            !matches!(evidence.scores, Scores::NotAsked) || gate.rules.refuses_unasked(evidence)
        });
        let (Some(evidence), Some(was)) = (evidence, detail.outcome) else {
            self.replayed.not_judged += u64::from(counts);
            return;
        };
        let session = record.session.as_deref().unwrap_or_default();
        self.taints.forget_until(record.ts);
        let verdict = gate.rules.decide(&evidence, self.taints.covers(session, record.ts));
        if let Some(until) = record.ts.checked_add(gate.taint).ok().filter(|_| verdict.taints) {
            self.taints.taint(session, until);
        }
        if record.reason.as_deref() == Some("stopped") {
            self.replayed.not_judged += u64::from(counts);
            return;
        }
        self.replayed.texts += u64::from(counts);
        if counts && verdict.outcome != was {
            let reason = verdict.objection.map(|(code, _)| code.into()).or(record.reason.clone());
            let rule = reason.as_ref().map(|code| format_compact!("gate.{code}"));
            let (was, would_be) = (name_of(was), name_of(verdict.outcome));
            self.changes.count(Difference { kind: "text", was, would_be, rule, reason });
        }
    }
}

impl Reader for LogReplay<'_> {
    type Detail = Detail;

    fn read(&mut self, Link { seq, .. }: Link, record: &Record, detail: &Detail, _: &State) {
        self.calendar.note(seq, record.ts);
        self.turn_periods(seq, record);
        match (record.decision, record.who()) {
            (Decision::Allow, Some(who)) if record.reservation_id.is_some() => {
                self.admitted(seq, who, record)
            }
            (Decision::Allow, _) => self.replayed.not_judged += u64::from(self.counts(seq)),
            (Decision::Deny, Some(who)) if self.counts(seq) => self.refused(&who, record, detail),
            (Decision::WouldDeny, _) => {
                // The log does not keep a request's cap, so a refusal for that is not compared.
                self.shadowed = can_be_judged(record).then_some(seq);
            }
            (Decision::Settle | Decision::Release | Decision::Expire, _) => self.closed(record),
            (Decision::Gate, _) => self.gated(seq, record, detail),
            (Decision::Grant, _)
                if let (Some(id), Some(usd)) = (&record.budget, record.granted_usd) =>
            {
                let (principal, session) = (record.principal.clone(), record.session.clone());
                let bucket = (record.all != Some(true)).then_some(Bucket { principal, session });
                self.ledger.grant(id, bucket, usd);
            }
            (Decision::Run, _) if let Some(run) = &record.run => {
                self.ledger.open_run(run.clone(), record.limit_usd)
            }
            (Decision::End, _) if let Some(run) = &record.run => _ = self.ledger.end_run(run),
            _ => {}
        }
    }
}

fn can_be_judged(refusal: &Record) -> bool {
    refusal.reason.as_deref().is_some_and(|reason| JUDGED_AGAIN.contains(&reason))
}

/// What the gate had found when it decided.
fn evidence_in(record: &Record, detail: &Detail) -> Option<Evidence> {
    // Beside the answers stand plain numbers, on the old policy's scale.
    let answer =
        |(name, value): (&String, &Value)| Some((name.clone(), Answer::deserialize(value).ok()?));
    let scores = match (&detail.scores, &detail.error) {
        (Some(scores), _) => Scores::Answered(scores.iter().filter_map(answer).collect()),
        (None, Some(why)) => Scores::Failed(Failure(why.clone())),
        _ if record.reason.as_deref() == Some("text_too_long") => Scores::TooLong,
        _ => Scores::NotAsked,
    };
    let detectors = detail.sensitive.as_ref()?.local_detectors.clone();
    Some(Evidence { kind: detail.kind?, detectors, is_handled: detail.handled?, scores })
}

fn name_of(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Blocked => "blocked",
        Outcome::Deterministic => "deterministic",
        Outcome::Frontier => "frontier",
        Outcome::Passed => "passed",
        Outcome::Flagged => "flagged",
    }
}
