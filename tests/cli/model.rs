//! A ledger that keeps no balances: it adds up every call each time it is asked.

use serde_json::Value;

pub const HOUR: i64 = 3600;

pub type Bucket = (Option<&'static str>, Option<&'static str>);

/// Which calls a budget counts. Its limit may change without touching its grants.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub id: &'static str,
    pub period: &'static str,
    pub per: Option<&'static str>,
    pub agent: Option<&'static str>,
}

pub struct Grant {
    pub scope: Scope,
    pub window: i64,
    /// `None` is every bucket.
    pub bucket: Option<Bucket>,
    pub cents: u64,
}

/// In the order that one replaces another.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Fate {
    Open,
    Expired,
    Released,
    Settled(u64),
}

pub struct Call {
    pub admitted: Value,
    pub agent: &'static str,
    pub whose: Bucket,
    pub cents: u64,
    pub at: i64,
    pub ttl: i64,
    /// Seconds until it expires.
    pub life: i64,
    pub fate: Fate,
}

#[derive(Default)]
pub struct Model {
    pub budgets: Vec<(Scope, u64)>,
    /// The time zone's, in seconds.
    pub offset: i64,
    /// The latest that the wall clock has shown.
    pub clock: i64,
    pub calls: Vec<Call>,
    pub grants: Vec<Grant>,
}

impl Scope {
    pub fn covers(self, agent: &str) -> bool {
        self.agent.is_none_or(|covered| covered == agent)
    }

    pub fn bucket(self, (principal, session): Bucket) -> Bucket {
        (
            principal.filter(|_| self.per == Some("principal")),
            session.filter(|_| self.per == Some("session") || self.period == "session"),
        )
    }
}

impl Model {
    pub fn window(&self, scope: Scope) -> i64 {
        match scope.period {
            "hour" => self.clock - (self.clock + self.offset) % HOUR,
            "day" => self.clock - (self.clock + self.offset) % (24 * HOUR),
            _ => 0,
        }
    }

    /// The limit with grants, what is spent and what is held.
    pub fn balance(&self, &(scope, limit): &(Scope, u64), bucket: Bucket) -> [u64; 3] {
        let grants = self.grants.iter().filter(|grant| {
            grant.scope == scope && grant.bucket.is_none_or(|given| given == bucket)
        });
        let mut balance = [limit + grants.map(|grant| grant.cents).sum::<u64>(), 0, 0];
        for call in self.calls.iter().filter(|call| {
            scope.covers(call.agent)
                && scope.bucket(call.whose) == bucket
                && call.at >= self.window(scope)
        }) {
            match call.fate {
                Fate::Open => balance[2] += call.cents,
                Fate::Expired => balance[1] += call.cents,
                Fate::Released => {}
                Fate::Settled(cents) => balance[1] += cents,
            }
        }
        balance
    }

    pub fn catch_up(&mut self) {
        for call in &mut self.calls {
            if call.fate == Fate::Open && call.life <= 0 {
                call.fate = Fate::Expired;
            }
        }
        let budgets = self.budgets.iter();
        let live: Vec<_> = budgets.map(|&(s, _)| (s, self.window(s))).collect();
        self.grants.retain(|grant| live.contains(&(grant.scope, grant.window)));
    }
}
