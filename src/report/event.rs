//! A record as people read it. Any record will do, of kinds that are not known here too.

use compact_str::CompactString;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::ledger::Name;
use crate::money::Usd;
use crate::text::printable;

/// The model or tool of a call.
#[derive(Clone, Debug, Deserialize)]
pub struct Called {
    pub model: Option<Name>,
    pub name: Option<Name>,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub seq: u64,
    pub ts: Timestamp,
    pub decision: CompactString,
    pub action: Option<Called>,
    pub agent_id: Option<Name>,
    pub principal: Option<Name>,
    pub session: Option<Name>,
    pub run: Option<Name>,
    pub rule: Option<Name>,
    reason: Option<CompactString>,
    estimated_cost_usd: Option<Usd>,
    actual_cost_usd: Option<Usd>,
    replaces_usd: Option<Usd>,
    granted_usd: Option<Usd>,
    leased_usd: Option<Usd>,
    limit_usd: Option<Usd>,
    budget: Option<Name>,
    suspends: Option<Name>,
    policy_id: Option<Name>,
    /// Of the gate's text.
    kind: Option<CompactString>,
    outcome: Option<CompactString>,
}

impl Event {
    pub fn model(&self) -> Option<&str> {
        self.action.as_ref()?.model.as_deref()
    }

    pub fn tool(&self) -> Option<&str> {
        self.action.as_ref()?.name.as_deref()
    }

    /// One line, safe for a terminal.
    pub fn line(&self, zone: &TimeZone) -> String {
        let time = zone.to_datetime(self.ts).strftime("%F %T");
        let mut line = format!("{:>6}  {time}  {:<14}", self.seq, self.decision);
        let subject = [self.agent_id.as_deref(), self.model(), self.tool()];
        for word in subject.into_iter().chain([&self.kind, &self.outcome].map(Option::as_deref)) {
            line.extend(word.map(|word| format!(" {}", quoted(word))));
        }
        let worst_case = self.estimated_cost_usd.filter(|_| self.actual_cost_usd.is_none());
        let amounts = [
            (if self.decision == "allow" { "held" } else { "asked" }, worst_case),
            ("cost", self.actual_cost_usd),
            ("replaces", self.replaces_usd),
            ("granted", self.granted_usd),
            ("leased", self.leased_usd),
            ("limit", self.limit_usd),
        ];
        for (key, amount) in amounts {
            line.extend(amount.map(|amount| format!(" {key}={}", amount.dollars())));
        }
        let names = [
            ("id", self.policy_id.as_ref().filter(|_| self.decision == "policy")),
            ("reason", self.reason.as_ref().filter(|reason| *reason != "recorded")),
            ("rule", self.rule.as_ref()),
            ("budget", self.budget.as_ref()),
            ("suspends", self.suspends.as_ref()),
            ("principal", self.principal.as_ref()),
            ("session", self.session.as_ref()),
            ("run", self.run.as_ref()),
        ];
        for (key, name) in names {
            line.extend(name.map(|name| format!(" {key}={}", quoted(name))));
        }
        printable(line.trim_end()).into_owned()
    }
}

/// Keeps a name from passing for more fields.
fn quoted(name: &str) -> String {
    let is_plain = !name.contains(|c: char| c.is_whitespace() || matches!(c, '=' | '"'));
    if is_plain { name.into() } else { format!("{name:?}") }
}
