//! Budgets, their periods and the holds against them. Pure: time is an argument.

mod account;
mod budget;
mod lease;
mod period;
mod run;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use account::{Account, Opening, Standing};
pub use budget::{Bucket, Budget, LONGEST_NAME_BYTES, Name, Per, Who};
pub use lease::{Lease, Tenure};
pub use period::{Period, Window};
pub use run::Run;

use crate::money::Usd;

/// A budget as a policy puts it in force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enacted {
    pub budget: Budget,
    /// `None` keeps the balances that the budget has.
    pub opening: Option<Opening>,
}

/// Money set aside for a call, with whatever its owner needs to settle it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold<T> {
    pub who: Who,
    pub amount: Usd,
    pub ticket: T,
}

/// Holds are known by the number of the record that admitted them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger<T> {
    accounts: Vec<Account>,
    holds: BTreeMap<u64, Box<Hold<T>>>,
    runs: BTreeMap<Name, Run>,
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self { accounts: Vec::new(), holds: BTreeMap::new(), runs: BTreeMap::new() }
    }
}

impl<T> Ledger<T> {
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// The policy's accounts, then those of the runs that have a limit.
    pub fn ceilings(&self) -> impl Iterator<Item = &Account> {
        self.accounts
            .iter()
            .chain(self.runs.values().filter(|run| run.limited).map(|run| &run.account))
    }

    pub fn runs(&self) -> &BTreeMap<Name, Run> {
        &self.runs
    }

    pub fn covers(&self, agent: &str) -> bool {
        self.accounts.iter().any(|account| account.budget.covers(agent))
    }

    pub fn account(&self, id: &str) -> Option<&Account> {
        self.ceilings().find(|account| account.budget.id == id)
    }

    pub fn holds(&self) -> &BTreeMap<u64, Box<Hold<T>>> {
        &self.holds
    }

    /// Every balance that a call by `who` must fit.
    pub fn standings<'a>(&'a self, who: &Who) -> impl Iterator<Item = Standing<'a>> {
        let covering = self.accounts.iter().filter(|account| account.budget.covers(&who.agent));
        let runs = Run::lineage(who.run.as_ref())
            .filter_map(|id| self.runs.get(id))
            .filter(|run| run.limited);
        covering
            .chain(runs.map(|run| &run.account))
            .map(|account| account.standing(account.budget.bucket(who)))
    }

    /// The balance with the least left. `None` if no budget covers `who`.
    pub fn tightest(&self, who: &Who) -> Option<Standing<'_>> {
        self.standings(who).min_by_key(Standing::left)
    }

    /// Replaces the budgets in force. Open holds count in whichever new ones cover them.
    /// `None` if a budget with no opening has no balances to keep.
    pub fn enact(&mut self, budgets: Vec<Enacted>) -> Option<()> {
        let mut earlier = std::mem::take(&mut self.accounts);
        for Enacted { budget, opening } in budgets {
            let account = if let Some(opening) = opening {
                let mut account = Account::open(budget, &opening);
                self.holds
                    .iter()
                    .for_each(|(&seq, hold)| account.hold(seq, &hold.who, hold.amount));
                account
            } else {
                let kept =
                    earlier.iter().position(|account| account.budget.counts_like(&budget))?;
                let mut account = earlier.swap_remove(kept);
                account.budget = budget;
                account
            };
            self.accounts.push(account);
        }
        Some(())
    }

    /// Starts a budget's next window at record `seq`. Earlier holds stay in the one that ended.
    pub fn turn(&mut self, id: &str, window: Window, seq: u64) -> Option<()> {
        let account = self.account_mut(id)?;
        *account = Account::empty(account.budget.clone(), window, seq);
        Some(())
    }

    /// Tops up one bucket, or with `None` all of them, until the window ends.
    pub fn grant(&mut self, id: &str, bucket: Option<Bucket>, amount: Usd) -> Option<()> {
        self.account_mut(id).map(|account| account.grant(bucket, amount))
    }

    /// Sets the total of a shared budget's lease, which with a `tenure` begins at record `seq`.
    pub fn lease(&mut self, id: &str, tenure: Option<Tenure>, total: Usd, seq: u64) -> Option<()> {
        let account = self.account_mut(id).filter(|account| account.budget.shared)?;
        if let Some(tenure) = tenure {
            let Standing { spent, held, .. } = account.standing(Bucket::default());
            account.lease = Some(Lease::new(tenure, spent + held, seq));
        }
        account.lease.as_mut().map(|lease| lease.total = total)
    }

    pub fn hold(&mut self, seq: u64, hold: Hold<T>) {
        self.accounts.iter_mut().for_each(|account| account.hold(seq, &hold.who, hold.amount));
        self.in_runs(&hold.who, |run| {
            run.account.hold(seq, &hold.who, hold.amount);
            run.calls += 1;
        });
        self.holds.insert(seq, Box::new(hold));
    }

    /// Charges `cost` for hold `seq` in place of `replaces`, and returns the hold if it was open.
    pub fn close(&mut self, seq: u64, who: &Who, cost: Usd, replaces: Usd) -> Option<Box<Hold<T>>> {
        let hold = self.holds.remove(&seq);
        let unheld = hold.as_ref().map_or(Usd::ZERO, |hold| hold.amount);
        self.accounts
            .iter_mut()
            .for_each(|account| account.charge(seq, who, unheld, cost, replaces));
        self.in_runs(who, |run| run.account.charge(seq, who, unheld, cost, replaces));
        hold
    }

    pub fn open_run(&mut self, id: Name, limit: Option<Usd>) {
        self.runs.insert(id.clone(), Run::new(id, limit));
    }

    pub fn end_run(&mut self, id: &str) -> Option<()> {
        self.runs.remove(id).map(drop)
    }

    fn in_runs(&mut self, who: &Who, mut change: impl FnMut(&mut Run)) {
        for id in Run::lineage(who.run.as_ref()) {
            self.runs.get_mut(id).map(&mut change);
        }
    }

    fn account_mut(&mut self, id: &str) -> Option<&mut Account> {
        let runs = self.runs.values_mut().map(|run| &mut run.account);
        self.accounts.iter_mut().chain(runs).find(|account| account.budget.id == id)
    }
}
