//! The budget of one command, beneath the policy's.

use serde::{Deserialize, Serialize};

use super::{Account, Budget, Name, Period, Window};
use crate::money::Usd;

/// A run's id is its budget's id. That of a run inside another is `OUTER/INNER`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub account: Account,
    /// Without a limit, it only counts.
    pub limited: bool,
    pub calls: u64,
}

impl Run {
    pub fn new(id: Name, limit: Option<Usd>) -> Self {
        let budget = Budget {
            agents: None,
            id,
            limit_usd: limit.unwrap_or_default(),
            per: None,
            period: Period::Total,
            shared: false,
        };
        Self {
            account: Account::empty(budget, Window::ALWAYS, 0),
            limited: limit.is_some(),
            calls: 0,
        }
    }

    /// The ids of a run and of the runs around it.
    pub fn lineage(id: Option<&Name>) -> impl Iterator<Item = &str> {
        std::iter::successors(id.map(Name::as_str), |id| Some(id.rsplit_once('/')?.0))
    }
}
