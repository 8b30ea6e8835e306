//! A budget's balances in its current window.

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Bucket, Budget, Enacted, Lease, Who, Window};
use crate::money::Usd;

/// What a budget starts from when a policy brings it in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opening {
    /// Holds admitted under this number or a later one count in the window.
    pub from_seq: u64,
    pub spent: Vec<(Bucket, Usd)>,
    /// Part of the window's history is lost, so only grants can be spent.
    pub unproven: bool,
    pub window: Window,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Balance {
    spent: Usd,
    held: Usd,
    granted: Usd,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub budget: Budget,
    pub window: Window,
    /// Of a shared budget.
    pub lease: Option<Lease>,
    from_seq: u64,
    unproven: bool,
    granted_to_all: Usd,
    #[serde(with = "pairs")]
    balances: HashMap<Bucket, Balance>,
}

/// How one balance stands.
#[derive(Clone, Debug)]
pub struct Standing<'a> {
    pub budget: &'a Budget,
    pub bucket: Bucket,
    /// With grants.
    pub limit: Usd,
    pub spent: Usd,
    pub held: Usd,
    pub unproven: bool,
    pub resets_at: Option<Timestamp>,
}

impl Standing<'_> {
    pub fn left(&self) -> Usd {
        self.unspent().saturating_sub(self.held)
    }

    /// What would be left if every hold came to nothing.
    pub fn unspent(&self) -> Usd {
        self.limit.saturating_sub(self.spent)
    }
}

impl Account {
    pub fn open(budget: Budget, opening: &Opening) -> Self {
        let balance = |spent| Balance { spent, ..Balance::default() };
        Self {
            budget,
            window: opening.window,
            lease: None,
            from_seq: opening.from_seq,
            unproven: opening.unproven,
            granted_to_all: Usd::ZERO,
            balances: opening
                .spent
                .iter()
                .map(|(bucket, spent)| (bucket.clone(), balance(*spent)))
                .collect(),
        }
    }

    /// An account with nothing spent, that counts from record `from_seq`.
    pub fn empty(budget: Budget, window: Window, from_seq: u64) -> Self {
        Self::open(budget, &Opening { from_seq, spent: Vec::new(), unproven: false, window })
    }

    /// The budget, opening with this account's spend. Unproven, it opens with none, so that a
    /// grant is worth its face. A shared budget has its proof in the database.
    pub fn into_enacted(self, unproven: bool) -> Enacted {
        let unproven = unproven && !self.budget.shared;
        let spent = self.balances.into_iter().map(|(bucket, balance)| (bucket, balance.spent));
        let mut spent: Vec<_> = spent.filter(|(_, spent)| !unproven && !spent.is_zero()).collect();
        spent.sort_unstable();
        let opening = Opening { from_seq: self.from_seq, spent, unproven, window: self.window };
        Enacted { budget: self.budget, opening: Some(opening) }
    }

    /// Starts counting at record `seq`, unless it already counts from an earlier one.
    pub fn count_from(&mut self, seq: u64) {
        self.from_seq = self.from_seq.min(seq);
    }

    pub fn standing(&self, bucket: Bucket) -> Standing<'_> {
        let balance = self.balances.get(&bucket).copied().unwrap_or_default();
        let own = if self.unproven { Usd::ZERO } else { self.budget.limit_usd };
        Standing {
            budget: &self.budget,
            bucket,
            limit: own + self.granted_to_all + balance.granted,
            spent: balance.spent,
            held: balance.held,
            unproven: self.unproven,
            resets_at: self.window.until,
        }
    }

    /// Every balance in use, or the default one if none is.
    pub fn standings(&self) -> impl Iterator<Item = Standing<'_>> {
        let untouched = self.balances.is_empty().then(Bucket::default);
        self.balances.keys().cloned().chain(untouched).map(|bucket| self.standing(bucket))
    }

    pub fn balance_count(&self) -> usize {
        self.balances.len()
    }

    pub(super) fn hold(&mut self, seq: u64, who: &Who, amount: Usd) {
        if let Some(balance) = self.balance(seq, who) {
            balance.held += amount;
            self.lease.iter_mut().for_each(|lease| lease.held += amount);
        }
    }

    /// Lifts `unheld`, and charges `cost` in place of what the hold was charged before.
    pub fn charge(&mut self, seq: u64, who: &Who, unheld: Usd, cost: Usd, replaces: Usd) {
        if let Some(balance) = self.balance(seq, who) {
            balance.held = balance.held.saturating_sub(unheld);
            balance.spent = balance.spent.saturating_sub(replaces) + cost;
            self.lease.iter_mut().for_each(|lease| lease.charge(seq, unheld, cost, replaces));
        }
    }

    /// `None` tops up every bucket.
    pub(super) fn grant(&mut self, bucket: Option<Bucket>, amount: Usd) {
        match bucket {
            Some(bucket) => self.balances.entry(bucket).or_default().granted += amount,
            None => self.granted_to_all += amount,
        }
    }

    /// The balance that hold `seq` counts in, if it counts here.
    fn balance(&mut self, seq: u64, who: &Who) -> Option<&mut Balance> {
        let counts = seq >= self.from_seq && self.budget.covers(&who.agent);
        counts.then(|| self.balances.entry(self.budget.bucket(who)).or_default())
    }
}

/// JSON keys are strings, so a map keyed by buckets is stored as a list.
mod pairs {
    use serde::{Deserialize, Deserializer, Serializer};

    type Balances = foldhash::HashMap<super::Bucket, super::Balance>;

    pub fn serialize<S: Serializer>(balances: &Balances, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(balances)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Balances, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}
