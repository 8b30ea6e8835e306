//! From a document to a [`Policy`].

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use sha2::{Digest, Sha256};

use super::agent::{self, Agent};
use super::cursor::{At, Entry, Fields, advice};
use super::document::Node;
use super::guard::Guards;
use super::{Audit, Policy, alerts, gate, starters};
use crate::gate::evaluator::jev;
use crate::ledger::{Budget, LONGEST_NAME_BYTES, Name, Per, Period};
use crate::money::Usd;
use crate::prices::{self, Declared, Prices, Table};
use crate::text::{nearest, write_ascii_json};

pub const TOKENS: std::ops::RangeInclusive<u64> = 1..=1_000_000_000;

const PERIODS: &[(&str, Period)] = &[
    ("hour", Period::Hour),
    ("day", Period::Day),
    ("week", Period::Week),
    ("month", Period::Month),
    ("session", Period::Session),
    ("total", Period::Total),
];

pub fn policy(root: &At, table: &Arc<Table>, has_encoder: bool) -> Option<Policy> {
    if matches!(root.node, Node::Null) {
        return root.refuse("is empty; `paveo init` writes one to start from");
    }
    let known = [
        "$schema",
        "version",
        "policy_id",
        "timezone",
        "defaults",
        "budgets",
        "agents",
        "guards",
        "prices",
        "audit",
        "alerts",
        "gate",
    ];
    let top = root.fields(&known)?;
    if let Some(version) = top.require("version") {
        version.choice(&[("1", ())]);
    }
    let gating = gate::read(&top, has_encoder);
    let mut declared = top.get("prices").map(|at| declared(at, table)).unwrap_or_default();
    let evaluator = &gating.gate.evaluator;
    let pays_jev = evaluator.asks_jev() && !evaluator.is_mock;
    // Whatever the evaluator, since `gate eval` may compare it with Jev.
    declared.entry(jev::priced_as(&evaluator.model)).or_insert_with(jev_price);
    let prices = Prices::new(table.clone(), &declared);
    let (agents, budgets) = agents_and_budgets(&top, &prices);
    if let Some(gate) = top.get("gate").filter(|_| pays_jev && budgets.is_empty()) {
        gate.warn(
            "pays for Jev, and no budget covers that, so it will fail; add one under `budgets:`",
        );
    }
    let defaults = top.fields("defaults", &["decision", "fail_open", "assumed_max_output_tokens"]);
    if let Some(decision) = defaults.as_ref().and_then(|defaults| defaults.get("decision")) {
        decision.choice(&[("deny", ())]);
    }
    Some(Policy {
        id: top.get("policy_id").and_then(At::text).unwrap_or("unnamed").into(),
        hash: hash(root)?,
        timezone: top.get("timezone").and_then(timezone).unwrap_or(TimeZone::UTC),
        budgets,
        agents,
        prices,
        assumed_max_output_tokens: defaults.as_ref().and_then(assumed_output),
        fail_open: defaults.as_ref().and_then(fail_open).unwrap_or_default(),
        audit: audit(&top).unwrap_or_default(),
        gating,
        alerts: alerts::read(&top),
    })
}

/// No catalogue of the price table has it.
fn jev_price() -> Declared {
    Declared {
        input: jev::LIST_PRICE.parse().expect("an amount"),
        output: Usd::ZERO,
        cached_input: None,
        max_input_tokens: None,
        max_output_tokens: None,
    }
}

fn hash(root: &At) -> Option<String> {
    let mut canonical = Vec::new();
    match write_ascii_json(&mut canonical, root.node) {
        Ok(()) => Some(format!("sha256:{}", const_hex::encode(Sha256::digest(canonical)))),
        Err(why) => root.refuse(format_args!("cannot be hashed: {why}")),
    }
}

fn timezone(at: &At) -> Option<TimeZone> {
    let name = at.text()?;
    TimeZone::get(name).ok().or_else(|| {
        let zones: Vec<_> = jiff::tz::db().available().collect();
        let near =
            nearest(name, zones.iter().map(|zone| zone.as_str())).unwrap_or("Europe/Amsterdam");
        at.refuse(format_args!(
            "is `{name}`, which is not in the time zone database; use a name such as `{near}`"
        ))
    })
}

fn fail_open(defaults: &Fields) -> Option<bool> {
    let at = defaults.get("fail_open")?;
    let is_on = at.flag()?;
    if is_on {
        at.warn("is true, so a tool call can leave with no record if the log cannot be written");
    }
    Some(is_on)
}

fn assumed_output(defaults: &Fields) -> Option<u64> {
    let assumed = defaults.get("assumed_max_output_tokens")?;
    assumed.warn("caps nothing, so a call without a cap of its own can pass a ceiling; leave it out to hold the model's maximum");
    assumed.count(1..=u64::MAX)
}

fn audit(top: &Fields) -> Option<Audit> {
    let (audit, default) = (top.fields("audit", &["sync", "segment_bytes"])?, Audit::default());
    let sync = audit.get("sync").and_then(At::flag).unwrap_or(default.sync);
    if !sync {
        audit.get("sync")?.warn("is false, so a power cut can lose the last second of decisions");
    }
    let segment_bytes = audit.get("segment_bytes").and_then(|bytes| bytes.count(4096..=1 << 40));
    Some(Audit { sync, segment_bytes: segment_bytes.unwrap_or(default.segment_bytes) })
}

fn declared(at: &At, table: &Table) -> BTreeMap<String, Declared> {
    let price = |Entry { key, value, .. }: Entry| {
        let known = [
            "input_per_mtok",
            "output_per_mtok",
            "cached_input_per_mtok",
            "max_input_tokens",
            "max_output_tokens",
        ];
        let fields = value.fields(&known)?;
        let [input, output] =
            ["input_per_mtok", "output_per_mtok"].map(|key| fields.require(key)?.usd());
        let [max_input_tokens, max_output_tokens] =
            ["max_input_tokens", "max_output_tokens"].map(|key| fields.get(key)?.count(TOKENS));
        let cached_input = fields.get("cached_input_per_mtok").and_then(At::usd);
        let price = Declared {
            input: input?,
            output: output?,
            cached_input,
            max_input_tokens,
            max_output_tokens,
        };
        if let Some(warning) = prices::undercuts(table, key, &price, Timestamp::now()) {
            value.warn(format_args!("undercuts the price table: {warning}"));
        }
        Some((key.to_owned(), price))
    };
    at.entries().into_iter().flatten().filter_map(price).collect()
}

fn agents_and_budgets(top: &Fields, prices: &Prices) -> (BTreeMap<Name, Agent>, Vec<Budget>) {
    // A policy may be for the gate alone.
    let listed = if top.get("gate").is_some() { top.get("agents") } else { top.require("agents") };
    let listed = listed.map(At::list).unwrap_or_default();
    if let Some(at) = top.get("agents").filter(|at| at.is_empty_list()) {
        at.error("is empty, so nothing could be admitted; add `- id: default`");
    }
    let guards = Guards::read(top.get("guards"));
    let (mut agents, mut own, mut callers) = (BTreeMap::new(), Vec::new(), Vec::new());
    for at in &listed {
        let Some(mut fields) = at.fields(agent::KEYS) else {
            continue;
        };
        if let Some(base) = fields.get("extends").and_then(starters::coding_agent) {
            fields.inherit(base);
        }
        let agent = Agent::read(&fields, prices, &guards);
        let Some((id_at, id)) = fields.require("id").and_then(|at| Some((at, name(at)?))) else {
            continue;
        };
        match fields.get("budget") {
            Some(at) => own.extend(own_budget(at, &id)),
            None if agent.allows_some_model() => callers.push((at, id.clone())),
            None => {}
        }
        if agents.insert(id.clone(), agent).is_some() {
            id_at.error(format_args!("is `{id}`, like an earlier agent's; give each its own"));
        }
    }
    let mut ids = own.iter().map(|budget: &Budget| budget.id.clone()).collect();
    let mut budgets: Vec<_> =
        top.list("budgets").iter().filter_map(|at| wide_budget(at, &agents, &mut ids)).collect();
    for (at, _) in callers.iter().filter(|(_, id)| !budgets.iter().any(|budget| budget.covers(id)))
    {
        at.warn(
            "allows models but no budget covers it, so every model call is refused; add `budget:`",
        );
    }
    budgets.append(&mut own);
    (agents, budgets)
}

fn name(at: &At) -> Option<Name> {
    match at.text()? {
        long if long.len() > LONGEST_NAME_BYTES => {
            at.refuse(format_args!("is over {LONGEST_NAME_BYTES} bytes"))
        }
        name => Some(name.into()),
    }
}

fn own_budget(at: &At, agent: &Name) -> Option<Budget> {
    let fields = at.fields(&["period", "limit_usd", "per", "shared"])?;
    budget(&fields, Some(format!("agents.{agent}").into()), Some(vec![agent.clone()]))
}

fn wide_budget(at: &At, agents: &BTreeMap<Name, Agent>, ids: &mut HashSet<Name>) -> Option<Budget> {
    let fields = at.fields(&["id", "period", "limit_usd", "per", "agents", "shared"])?;
    let id = fields.require("id").and_then(|at| match name(at)? {
        id if ids.insert(id.clone()) => Some(id),
        id => at.refuse(format_args!("is `{id}`, like another budget's; give each its own")),
    });
    let covered = fields.get("agents").map(|list| {
        if list.is_empty_list() {
            list.error("is empty, so the budget covers nothing; leave it out to cover every agent");
        }
        let known = |at: &At| match at.text()? {
            id if agents.contains_key(id) => Some(id.into()),
            id => at.refuse(format_args!(
                "is `{id}`, which is no agent here; {}",
                advice(id, agents.keys().map(Name::as_str))
            )),
        };
        let mut covered: Vec<Name> = list.list().iter().filter_map(known).collect();
        covered.sort_unstable();
        covered
    });
    budget(&fields, id, covered)
}

fn budget(fields: &Fields, id: Option<Name>, agents: Option<Vec<Name>>) -> Option<Budget> {
    let period = fields.require("period").and_then(|at| at.choice(PERIODS));
    let limit_usd = fields.require("limit_usd").and_then(At::usd);
    let per = fields
        .get("per")
        .and_then(|at| at.choice(&[("principal", Per::Principal), ("session", Per::Session)]));
    let shared = fields.get("shared").filter(|shared| shared.flag() == Some(true));
    if let Some(shared) = shared.filter(|_| per.is_some() || period == Some(Period::Session)) {
        shared.error(
            "makes one ceiling for all hosts, so it cannot be kept per principal or session",
        );
    }
    Some(Budget {
        agents,
        id: id?,
        limit_usd: limit_usd?,
        per,
        period: period?,
        shared: shared.is_some(),
    })
}
