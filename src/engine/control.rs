//! The operator's view and levers.

use std::cmp::Reverse;

use super::Engine;
use super::order::Grant;
use super::record::{Decision, Record};
use super::sharing::Reach;
use crate::ledger::{Account, Bucket};
use crate::policy::Policy;
use crate::protocol::{BudgetStatus, Granted, HoldStatus, Refusal, Reply, Status};
use crate::text::nearest;

/// Of one budget's balances, and of the open holds.
const MOST_LISTED: usize = 1000;

impl Engine {
    pub(super) fn grant(&mut self, grant: &Grant) -> Result<Reply, Refusal> {
        let bucket = grant.bucket.clone().unwrap_or_default();
        let budget = &self.account(&grant.budget)?.budget;
        if budget.shared {
            let message = format!("budget `{}` is shared, so no one host can top it up", budget.id);
            return Err(Refusal::config(message, "Raise its `limit_usd` on every host."));
        }
        for (named, kept, flag) in [
            (bucket.principal.is_some(), budget.is_per_principal(), "principal"),
            (bucket.session.is_some(), budget.is_per_session(), "session"),
        ] {
            if named && !kept {
                let message = format!("budget `{}` is not kept for each {flag}", budget.id);
                return Err(Refusal::config(message, format!("Leave --{flag} out.")));
            }
        }
        let Bucket { principal, session } = bucket.clone();
        let seq = self.journal.write(Record {
            budget: Some(grant.budget.clone()),
            granted_usd: Some(grant.amount),
            all: grant.bucket.is_none().then_some(true),
            principal,
            session,
            ..Record::of(Decision::Grant)
        })?;
        let remaining_usd = self.account(&grant.budget)?.standing(bucket).left();
        Ok(Reply::Grant(Granted {
            budget: grant.budget.clone(),
            granted_usd: grant.amount,
            remaining_usd,
            seq,
        }))
    }

    fn account(&self, id: &str) -> Result<&Account, Refusal> {
        let ledger = &self.journal.state().ledger;
        ledger.account(id).ok_or_else(|| {
            let near = nearest(id, ledger.ceilings().map(|account| account.budget.id.as_str()));
            let remedy = near.map_or("`paveo status` lists them.".into(), |near| {
                format!("Did you mean `{near}`?")
            });
            Refusal::config(format!("the policy has no budget `{id}`"), remedy)
        })
    }

    pub(super) fn status(&self) -> Status {
        let (state, head) = (self.journal.state(), self.journal.head());
        let holds = state.ledger.holds().values().take(MOST_LISTED).map(|hold| HoldStatus {
            reservation_id: hold.ticket.id.text(),
            agent: hold.who.agent.clone(),
            principal: hold.who.principal.clone(),
            session: hold.who.session.clone(),
            model: hold.ticket.model(),
            reserved_usd: hold.amount,
            expires_at: hold.ticket.expires_at,
        });
        let built_in = state.policy.as_ref().is_some_and(|policy| policy.built_in);
        Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            stopped: state.stopped,
            budgets: state.ledger.ceilings().flat_map(|a| fullest_balances(self, a)).collect(),
            shared: self.shared_status(),
            holds: holds.collect(),
            agents: self.policy.iter().flat_map(|policy| policy.agents.keys().cloned()).collect(),
            inspects: self.policy.as_deref().map(Policy::inspects).unwrap_or_default(),
            open_holds: state.ledger.holds().len(),
            waiting: 0,
            suspended_models: state.suspended.iter().cloned().collect(),
            policy_id: state.policy.as_ref().map(|policy| policy.id.clone()),
            policy_hash: state.policy.as_ref().map(|policy| policy.hash.clone()),
            policy_file: (!built_in).then(|| self.home.policy().display().to_string()),
            prices_version: self.table.version().into(),
            seq: head.seq,
            head: head.hash.to_string(),
        }
    }
}

fn fullest_balances<'a>(
    engine: &'a Engine,
    account: &'a Account,
) -> impl Iterator<Item = BudgetStatus> {
    let mut standings: Vec<_> =
        account.standings().map(|own| engine.widened(own, Reach::AllHosts)).collect();
    standings.sort_unstable_by(|a, b| {
        (Reverse(a.spent + a.held), &a.bucket).cmp(&(Reverse(b.spent + b.held), &b.bucket))
    });
    standings.into_iter().take(MOST_LISTED).map(|standing| BudgetStatus {
        id: standing.budget.id.clone(),
        limit_usd: standing.limit,
        spent_usd: standing.spent,
        held_usd: standing.held,
        left_usd: standing.left(),
        resets_at: standing.resets_at,
        unproven: standing.unproven,
        principal: standing.bucket.principal,
        session: standing.bucket.session,
    })
}
