//! Budgets, their periods and the holds against them. Pure: time is an argument.

mod account;
mod budget;
mod period;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use account::{Account, Opening, Standing};
pub use budget::{Bucket, Budget, LONGEST_NAME_BYTES, Name, Per, Who};
pub use period::{Period, Window};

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
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self {
            accounts: Vec::new(),
            holds: BTreeMap::new(),
        }
    }
}

impl<T> Ledger<T> {
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    pub fn account(&self, id: &str) -> Option<&Account> {
        self.accounts.iter().find(|account| account.budget.id == id)
    }

    pub fn holds(&self) -> &BTreeMap<u64, Box<Hold<T>>> {
        &self.holds
    }

    /// Every balance that a call by `who` must fit.
    pub fn standings<'a>(&'a self, who: &Who) -> impl Iterator<Item = Standing<'a>> {
        let covering = self
            .accounts
            .iter()
            .filter(|account| account.budget.covers(&who.agent));
        covering.map(|account| account.standing(account.budget.bucket(who)))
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
                let kept = earlier
                    .iter()
                    .position(|account| account.budget.counts_like(&budget))?;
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
        self.account_mut(id)
            .map(|account| account.grant(bucket, amount))
    }

    pub fn hold(&mut self, seq: u64, hold: Hold<T>) {
        self.accounts
            .iter_mut()
            .for_each(|account| account.hold(seq, &hold.who, hold.amount));
        self.holds.insert(seq, Box::new(hold));
    }

    /// Charges `cost` for hold `seq` in place of `replaces`, and returns the hold if it was open.
    pub fn close(&mut self, seq: u64, who: &Who, cost: Usd, replaces: Usd) -> Option<Box<Hold<T>>> {
        let hold = self.holds.remove(&seq);
        let unheld = hold.as_ref().map_or(Usd::ZERO, |hold| hold.amount);
        self.accounts
            .iter_mut()
            .for_each(|account| account.charge(seq, who, unheld, cost, replaces));
        hold
    }

    fn account_mut(&mut self, id: &str) -> Option<&mut Account> {
        self.accounts
            .iter_mut()
            .find(|account| account.budget.id == id)
    }
}
