//! What another policy would have done. The engine's own rules judge, and only counts and the
//! names of rules come out.

mod log;
mod transcripts;

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Serialize;

pub use log::{LogReplay, Replayed};
pub use transcripts::{TranscriptReplay, TranscriptsReplayed, transcript_folders};

use super::Grid;
use crate::money::Usd;
use crate::protocol::Refusal;

const ALLOWED: &str = "allowed";
const REFUSED: &str = "refused";
/// Let pass by shadow mode.
const SHADOWED: &str = "shadowed";

/// One way in which a decision would have differed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Difference {
    /// `model`, `tool` or `text`.
    pub kind: &'static str,
    pub was: &'static str,
    pub would_be: &'static str,
    /// The rule that would object, or else the one that did.
    pub rule: Option<CompactString>,
    pub reason: Option<CompactString>,
}

impl Difference {
    fn under(kind: &'static str, was: &'static str, would_be: &'static str, why: &Refusal) -> Self {
        let (rule, reason) =
            (why.rule.as_deref().map(Into::into), Some(why.reason.as_str().into()));
        Self { kind, was, would_be, rule, reason }
    }
}

#[derive(Debug, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub difference: Difference,
    pub count: u64,
    /// What those calls did cost.
    pub cost_usd: Usd,
}

#[derive(Default)]
struct Changes(BTreeMap<Difference, (u64, Usd)>);

impl Changes {
    fn count(&mut self, difference: Difference) {
        self.0.entry(difference).or_default().0 += 1;
    }

    fn charge(&mut self, difference: &Difference, cost: Usd, replaces: Usd) {
        if let Some((_, total)) = self.0.get_mut(difference) {
            *total = total.saturating_sub(replaces) + cost;
        }
    }

    /// The commonest first.
    fn listed(self) -> Vec<Change> {
        let change = |(difference, (count, cost_usd))| Change { difference, count, cost_usd };
        let mut changes: Vec<_> = self.0.into_iter().map(change).collect();
        changes.sort_by_key(|change| std::cmp::Reverse(change.count));
        changes
    }
}

pub fn changes_grid(changes: &[Change]) -> Grid {
    let row = |Change { difference, count, cost_usd }: &Change| {
        let Difference { kind, was, would_be, rule, reason } = difference;
        let [rule, reason] = [rule, reason].map(|name| name.as_deref().unwrap_or("-"));
        let cost = if cost_usd.is_zero() { "-".into() } else { cost_usd.dollars() };
        [kind, was, would_be, rule, reason, &count.to_string(), &cost].map(String::from).into()
    };
    Grid {
        headings: vec!["kind", "was", "would be", "rule", "reason", ">count", ">cost"],
        rows: changes.iter().map(row).collect(),
    }
}
