//! The daemon's status in Prometheus's text format.

use std::fmt::Display;

use crate::protocol::{BudgetStatus, SharedStatus, Status};
use crate::text::printable;

/// A sample's labels, in braces if it has any, and its value.
type Sample = (String, String);
type OfBudget = fn(&BudgetStatus) -> Option<String>;

const OF_BUDGETS: [(&str, &str, OfBudget); 6] = [
    ("budget_limit_usd", "The limit, with grants.", |b| Some(b.limit_usd.to_string())),
    ("budget_spent_usd", "Spent in the current period.", |b| Some(b.spent_usd.to_string())),
    ("budget_held_usd", "Held by open calls.", |b| Some(b.held_usd.to_string())),
    ("budget_left_usd", "What a call can still hold.", |b| Some(b.left_usd.to_string())),
    ("budget_unproven", "1 if only grants can be spent.", |b| {
        Some(u8::from(b.unproven).to_string())
    }),
    ("budget_reset_timestamp_seconds", "When the period ends.", |b| {
        Some(b.resets_at?.as_second().to_string())
    }),
];

/// All but the last newline.
pub fn metrics(status: &Status) -> String {
    let mut text = String::new();
    let mut family = |name: &str, help: &str, samples: Vec<Sample>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        text += &format!("# HELP paveo_{name} {help}\n# TYPE paveo_{name} {kind}\n");
        text.extend(
            samples.iter().map(|(labels, value)| format!("paveo_{name}{labels} {value}\n")),
        );
    };
    for (name, help, value) in OF_BUDGETS {
        let sample = |of: &BudgetStatus| {
            let whose = [
                ("budget", Some(of.id.as_str())),
                ("principal", of.principal.as_deref()),
                ("session", of.session.as_deref()),
            ];
            Some((labels(&whose), value(of)?))
        };
        family(name, help, status.budgets.iter().filter_map(sample).collect());
    }
    let shared = |value: fn(&SharedStatus) -> String| {
        status.shared.iter().map(|of| (labels(&[("budget", Some(&of.id))]), value(of))).collect()
    };
    let in_hand = shared(|of| of.in_hand_usd.to_string());
    family("shared_in_hand_usd", "What this host can admit without the database.", in_hand);
    let can_lease = shared(|of| u8::from(of.fault.is_none()).to_string());
    family("shared_can_lease", "0 if the last exchange with the database failed.", can_lease);
    let one = |value: &dyn Display| vec![(String::new(), value.to_string())];
    family("open_holds", "Calls admitted and not yet closed.", one(&status.open_holds));
    family("waiting_calls", "Calls waiting for money.", one(&status.waiting));
    family("stopped", "1 after `paveo stop`.", one(&u8::from(status.stopped)));
    family("records_total", "Records in the log.", one(&status.seq));
    let suspended = status.suspended_models.iter();
    let suspended = suspended.map(|model| (labels(&[("model", Some(model))]), "1".into()));
    family("model_suspended", "1 for each suspended model.", suspended.collect());
    let info = labels(&[
        ("version", Some(&status.version)),
        ("policy_id", status.policy_id.as_deref()),
        ("policy_hash", status.policy_hash.as_deref()),
        ("prices_version", Some(&status.prices_version)),
    ]);
    family("info", "What is in force.", vec![(info, "1".into())]);
    text.trim_end().into()
}

fn labels(pairs: &[(&str, Option<&str>)]) -> String {
    let pair =
        |(name, value): &(&str, Option<&str>)| Some(format!("{name}=\"{}\"", escaped((*value)?)));
    format!("{{{}}}", pairs.iter().filter_map(pair).collect::<Vec<_>>().join(","))
}

/// Spells out what a terminal would obey. No two names may come out alike, because a repeated
/// series fails a whole scrape.
fn escaped(value: &str) -> String {
    let mut shown = String::new();
    for (at, c) in value.char_indices() {
        let itself = &value[at..at + c.len_utf8()];
        if printable(itself) != itself || value[at..].starts_with("\\u{") {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown.replace('\\', "\\\\").replace('"', "\\\"")
}
