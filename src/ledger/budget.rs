//! Budgets, and whose calls they cover.
//!
//! These types go on record, so their fields stand in the log's order: alphabetical.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::Period;
use crate::money::Usd;

/// The id of an agent, principal, session or budget.
pub type Name = CompactString;

pub const LONGEST_NAME_BYTES: usize = 256;

/// Who a call is made by, and for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Who {
    pub agent: Name,
    pub principal: Option<Name>,
    pub session: Option<Name>,
    /// The innermost run that it is part of.
    pub run: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    Principal,
    Session,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// `None` covers every agent.
    pub agents: Option<Vec<Name>>,
    pub id: Name,
    pub limit_usd: Usd,
    pub per: Option<Per>,
    pub period: Period,
    /// One ceiling for many hosts, of which this one may spend what it has leased.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

/// One balance of a budget. Calls that name no principal or session share the default one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bucket {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub principal: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<Name>,
}

impl Budget {
    pub fn covers(&self, agent: &str) -> bool {
        self.agents.as_ref().is_none_or(|agents| agents.iter().any(|covered| covered == agent))
    }

    pub fn is_per_principal(&self) -> bool {
        self.per == Some(Per::Principal)
    }

    pub fn is_per_session(&self) -> bool {
        self.per == Some(Per::Session) || self.period == Period::Session
    }

    pub fn bucket(&self, who: &Who) -> Bucket {
        Bucket {
            principal: who.principal.as_ref().filter(|_| self.is_per_principal()).cloned(),
            session: who.session.as_ref().filter(|_| self.is_per_session()).cloned(),
        }
    }

    /// Whether both count the same calls in the same balances, whatever their limits.
    pub fn counts_like(&self, other: &Self) -> bool {
        (&self.id, &self.agents, self.per, self.period, self.shared)
            == (&other.id, &other.agents, other.per, other.period, other.shared)
    }
}
