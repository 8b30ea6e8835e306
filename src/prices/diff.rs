//! What would change if one table replaced another.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::sheet::{DAY, second_of_day};
use super::table::utc_date;
use super::{Card, Period, Sheet, Table, class_name, tier_name};
use crate::money::Usd;
use crate::providers::{Class, Tier};

/// In order of risk: a wrong cut lets a budget be overspent, and a wrong rise does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Cut,
    Removed,
    Rise,
    /// Limits, or the tiers and classes on offer.
    Other,
    Added,
}

/// The same change to one or more models.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// That of the riskiest detail.
    pub kind: ChangeKind,
    pub models: Vec<String>,
    pub details: Vec<String>,
}

type Detail = (ChangeKind, String);

/// The differences that matter from `now` on, riskiest first.
pub fn changes(old: &Table, new: &Table, now: Timestamp) -> Vec<Change> {
    let mut alike: BTreeMap<Vec<Detail>, Vec<String>> = BTreeMap::new();
    for id in old.ids().chain(new.ids()).collect::<BTreeSet<_>>() {
        let mut details = match (old.find(id), new.find(id)) {
            (Some(old), Some(new)) => between(old.sheet(), new.sheet(), now),
            (None, Some(new)) => vec![(ChangeKind::Added, summary(new.sheet(), now))],
            (Some(old), None) => vec![(ChangeKind::Removed, summary(old.sheet(), now))],
            (None, None) => continue,
        };
        details.sort_by_key(|(kind, _)| *kind);
        alike.entry(details).or_default().push(id.into());
    }
    let change = |(details, models): (Vec<Detail>, _)| {
        Some(Change {
            kind: details.first()?.0,
            models,
            details: details.into_iter().map(|(_, text)| text).collect(),
        })
    };
    let mut changes: Vec<_> = alike.into_iter().filter_map(change).collect();
    changes.sort_by(|a, b| (a.kind, &a.models).cmp(&(b.kind, &b.models)));
    changes
}

fn summary(sheet: &Sheet, now: Timestamp) -> String {
    let base = sheet.at(now).and_then(Period::base);
    let rates = [Class::Input, Class::Output].into_iter().filter_map(|class| {
        Some(format!("{} {}", class_name(class), base?.rate(class)?.dollars()))
    });
    rates.collect::<Vec<_>>().join(", ")
}

fn between(old: &Sheet, new: &Sheet, now: Timestamp) -> Vec<Detail> {
    let mut details = Vec::new();
    if old == new {
        return details;
    }
    let mut seen = BTreeSet::new();
    for (moment, when) in moments(old, new, now) {
        let periods = old.at(moment).zip(new.at(moment));
        for (kind, text) in periods.map(rate_changes).unwrap_or_default() {
            if seen.insert(text.clone()) {
                details.push((kind, text + &when));
            }
        }
    }
    let (before, after) = (old.regional_percent, new.regional_percent);
    if before != after {
        let text = format!("regional surcharge {before}% -> {after}%");
        details.push((if after < before { ChangeKind::Cut } else { ChangeKind::Rise }, text));
    }
    let limits = [
        ("input window", old.window, new.window),
        ("maximum output", old.max_output, new.max_output),
    ];
    for (name, before, after) in limits.into_iter().filter(|(_, a, b)| a != b) {
        let [before, after] =
            [before, after].map(|n| n.map_or("unknown".into(), |n| n.to_string()));
        details.push((ChangeKind::Other, format!("{name} {before} -> {after}")));
    }
    details
}

/// One moment in each stretch of time over which neither sheet's rates move, with words for it.
fn moments(old: &Sheet, new: &Sheet, now: Timestamp) -> Vec<(Timestamp, String)> {
    let periods = || old.current(now).into_iter().chain(new.current(now));
    let starts = periods().filter_map(|period| period.from);
    let starts: BTreeSet<_> = starts.filter(|from| *from > now).chain([now]).collect();
    let hours = periods().filter_map(|period| period.hours);
    let edges: BTreeSet<_> = hours.flat_map(|(start, end)| [start, end]).collect();
    let mut moments = Vec::new();
    for start in starts {
        let date = if start > now { format!(" from {}", utc_date(start)) } else { String::new() };
        if edges.is_empty() {
            moments.push((start, date.clone()));
        }
        for edge in &edges {
            let wait = (second_of_day(*edge) - start.as_second()).rem_euclid(DAY);
            let moment = start.checked_add(SignedDuration::from_secs(wait));
            moments.push((moment.unwrap_or(start), format!("{date} at {edge} UTC")));
        }
    }
    moments
}

fn rate_changes((old, new): (&Period, &Period)) -> Vec<Detail> {
    let cards = old.cards.iter().chain(&new.cards);
    let places: BTreeSet<_> = cards.map(|c| (c.tier != Tier::Standard, c.tier, c.above)).collect();
    let mut details = Vec::new();
    for (_, tier, above) in places {
        let cards = [old, new].map(|period| period.card(tier, above.saturating_add(1)));
        let stated = cards.iter().flatten().flat_map(|card| card.usd.keys());
        for &class in stated.collect::<BTreeSet<_>>() {
            let [before, after] = cards.map(|card: Option<&Card>| card?.rate(class));
            let kind = match before.zip(after) {
                _ if before == after => continue,
                Some((before, after)) if after < before => ChangeKind::Cut,
                Some(_) => ChangeKind::Rise,
                None => ChangeKind::Other,
            };
            let mut what = class_name(class).to_owned();
            if tier != Tier::Standard {
                what = format!("{} {what}", tier_name(tier));
            }
            if above > 0 {
                what = format!("{what} over {above}");
            }
            let [before, after] =
                [before, after].map(|usd| usd.map_or("none".into(), Usd::dollars));
            details.push((kind, format!("{what} {before} -> {after}")));
        }
    }
    details
}
