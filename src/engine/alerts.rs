//! Noticing that a budget is running out. An alert goes on record, so that it is raised once in
//! a period however often the daemon restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::format_compact;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::record::{Decision, Record};
use super::sharing::Reach;
use crate::ledger::{Bucket, Name, Standing, Who};
use crate::money::Usd;
use crate::policy::Policy;

const EXHAUSTED: &str = "exhausted";

/// By budget, the levels that each balance has been alerted at in the current period.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alerted(BTreeMap<Name, BTreeSet<(Bucket, Name)>>);

impl Alerted {
    pub fn follow(&mut self, record: &Record) {
        match (record.decision, &record.budget, &record.policy) {
            (Decision::Alert, Some(budget), _) => {
                let level = record.reason.clone().unwrap_or_default();
                self.0.entry(budget.clone()).or_default().insert((record.bucket(), level));
            }
            (Decision::Period, Some(budget), _) => drop(self.0.remove(budget)),
            (Decision::Policy, _, Some(policy)) => self.0.retain(|id, _| {
                policy.budgets.iter().any(|kept| kept.budget.id == id && kept.opening.is_none())
            }),
            _ => {}
        }
    }

    fn has(&self, standing: &Standing, level: &Name) -> bool {
        let raised = self.0.get(&standing.budget.id);
        raised.is_some_and(|raised| raised.contains(&(standing.bucket.clone(), level.clone())))
    }
}

/// What the policy's command is told.
#[derive(Serialize)]
pub struct Alert {
    #[serde(skip)]
    pub policy: Arc<Policy>,
    /// Such as `80%`, or `exhausted`.
    pub level: Name,
    pub budget: Name,
    pub principal: Option<Name>,
    pub session: Option<Name>,
    pub limit_usd: Usd,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub resets_at: Option<Timestamp>,
}

impl Engine {
    /// Looks at the policy's budgets over `who`. `short` is one that has just refused a call.
    pub(super) fn watch(&mut self, who: &Who, short: Option<&str>) {
        let Some((policy, alerts)) =
            self.policy.as_ref().and_then(|p| Some((p, p.alerts.as_ref()?)))
        else {
            return;
        };
        let (state, mut due) = (self.journal.state(), Vec::new());
        for account in state.ledger.accounts().iter().filter(|a| a.budget.covers(&who.agent)) {
            let standing =
                self.widened(account.standing(account.budget.bucket(who)), Reach::AllHosts);
            let Standing { budget, ref bucket, limit, spent, held, resets_at, .. } = standing;
            let has_passed =
                |percent: &&u64| !spent.is_zero() && spent >= limit.scaled(**percent, 100);
            let passed =
                alerts.at_percent.iter().filter(has_passed).map(|p| format_compact!("{p}%"));
            let is_out = short == Some(&budget.id) || (!spent.is_zero() && spent >= limit);
            let levels = passed.chain(is_out.then(|| EXHAUSTED.into()));
            due.extend(levels.filter(|level| !state.alerted.has(&standing, level)).map(|level| {
                Alert {
                    policy: policy.clone(),
                    level,
                    budget: budget.id.clone(),
                    principal: bucket.principal.clone(),
                    session: bucket.session.clone(),
                    limit_usd: limit,
                    spent_usd: spent,
                    held_usd: held,
                    resets_at,
                }
            }));
        }
        for alert in due {
            // A failure to record stays in the journal, and the batch is refused.
            let _ = self.journal.write(Record {
                budget: Some(alert.budget.clone()),
                reason: Some(alert.level.clone()),
                principal: alert.principal.clone(),
                session: alert.session.clone(),
                ..Record::of(Decision::Alert)
            });
            self.alerts.push(alert);
        }
    }

    /// Those of the batch, to be raised once it is on disk.
    pub fn take_alerts(&mut self) -> Vec<Alert> {
        std::mem::take(&mut self.alerts)
    }
}
