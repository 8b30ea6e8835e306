//! Building a table from the public catalogues.

mod genai;
mod litellm;
mod merge;
#[cfg(test)]
mod tests;
mod vendors;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::value::RawValue;

use self::merge::{Trust, merged, refreshed};
use self::vendors::Vendor;
use super::sheet::FEES;
use super::table::{Row, undated, utc_date};
use super::{BadTable, Model, Sheet, Table};
use crate::money::Usd;
use crate::providers::{Class, Shape};

const GENAI_NOTICE: &str = "MIT, Copyright (c) Pydantic Services Inc. 2025 to present";
const LITELLM_NOTICE: &str = "MIT, Copyright (c) 2023 Berri AI";

/// A catalogue or a paveo table, told apart by its content.
pub struct Source {
    /// The file or URL, as the new table credits it.
    pub name: String,
    pub text: String,
}

pub struct Imported {
    pub table: Table,
    /// The table's file.
    pub text: String,
    /// Models that no source prices, carried over as they were.
    pub kept: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("{name}: {why}")]
pub struct BadSource {
    name: String,
    why: String,
}

/// One model of one catalogue.
#[derive(Clone)]
struct Entry {
    vendor: &'static Vendor,
    /// Shortest first, and never empty.
    ids: Vec<CompactString>,
    sheet: Sheet,
    retired: bool,
}

type Catalogue = BTreeMap<CompactString, Arc<Entry>>;

/// One name's sheet on its way into the table.
struct Draft {
    id: CompactString,
    /// Names share a line if they share this and their sheets are equal.
    family: CompactString,
    vendor: &'static Vendor,
    sheet: Sheet,
    /// Only genai-prices knows it, and that has no surcharges and rounds windows down.
    unconfirmed: bool,
}

#[derive(Default)]
struct Catalogues {
    genai: Catalogue,
    litellm: Catalogue,
    /// A paveo table that was given as a source, with its text.
    table: Option<(Table, String)>,
    credits: Vec<String>,
}

/// Builds the table that follows `current`. With `prune`, what no source prices is dropped.
pub fn import(
    sources: &[Source],
    current: &Table,
    prune: bool,
    now: Timestamp,
) -> Result<Imported, BadSource> {
    let mut read = Catalogues::default();
    for source in sources {
        read.add(source, now).map_err(|why| BadSource { name: source.name.clone(), why })?;
    }
    let given = match read.table.take() {
        Some((table, text)) if read.credits.is_empty() => {
            return Ok(Imported { table, text, kept: Vec::new() });
        }
        given => given,
    };
    let current = given.as_ref().map_or(current, |(table, _)| table);

    let mut drafts = read.drafts(current, now);
    assume_vendor_terms(&mut drafts);
    let priced: BTreeSet<_> = drafts.iter().map(|draft| draft.id.clone()).collect();
    let unpriced = |model: &&Model| !prune && !priced.contains(&model.id);
    let kept: Vec<_> = current.models().iter().filter(unpriced).collect();
    if !kept.is_empty() || read.genai.is_empty() || read.litellm.is_empty() {
        let kind = |credit: &str| credit.split(' ').next().map(str::to_owned);
        let fresh: Vec<_> = read.credits.iter().map(|credit| kind(credit)).collect();
        let earlier = current.sources().iter().filter(|credit| !fresh.contains(&kind(credit)));
        read.credits.extend(earlier.cloned());
    }

    let bad = |BadTable(why)| BadSource { name: "the new table".into(), why };
    let text = Table::write(utc_date(now), read.credits, &rows(drafts, &kept)).map_err(bad)?;
    Ok(Imported {
        table: Table::parse(&text).map_err(bad)?,
        text,
        kept: kept.iter().map(|model| model.id().into()).collect(),
    })
}

impl Catalogues {
    fn add(&mut self, source: &Source, now: Timestamp) -> Result<(), String> {
        let text = source.text.trim_start();
        if text.lines().next().is_some_and(|line| line.contains("\"paveo_prices\"")) {
            let table = Table::parse(text).map_err(|BadTable(why)| why)?;
            self.table = Some((table, text.into()));
            return Ok(());
        }
        let unread = |error: serde_json::Error| {
            let what =
                if error.is_data() { "not a price catalogue" } else { "not JSON, or cut short" };
            format!("{what}, at line {} column {}", error.line(), error.column())
        };
        let fields: litellm::Fields = if text.starts_with('[') {
            BTreeMap::new()
        } else {
            serde_json::from_str(text).map_err(unread)?
        };
        let providers = fields.get("providers").map(|raw| raw.get());
        let (catalogue, entries, kind, notice) =
            match providers.or(text.starts_with('[').then_some(text)) {
                Some(providers) => {
                    let providers: Vec<_> = serde_json::from_str(providers).map_err(unread)?;
                    (&mut self.genai, genai::entries(&providers), "genai-prices", GENAI_NOTICE)
                }
                None => {
                    let entries = litellm::entries(&fields, utc_date(now));
                    (&mut self.litellm, entries, "LiteLLM", LITELLM_NOTICE)
                }
            };
        if entries.is_empty() {
            return Err("it prices no model that paveo can use; give a genai-prices or LiteLLM catalogue, or a paveo table".into());
        }
        // Within a source the first entry for a name wins, and among sources the last.
        for entry in entries.into_iter().rev().map(Arc::new) {
            catalogue.extend(entry.ids.iter().map(|id| (id.clone(), entry.clone())));
        }
        self.credits.push(format!("{kind} from {} ({notice})", source.name));
        Ok(())
    }

    fn drafts(&self, current: &Table, now: Timestamp) -> Vec<Draft> {
        let ids: BTreeSet<_> = self.genai.keys().chain(self.litellm.keys()).collect();
        let draft = |id: &CompactString| self.draft(id, current.listed(id).map(Model::sheet), now);
        ids.into_iter().filter_map(draft).collect()
    }

    /// What the table holds now stands in for a catalogue that was not given.
    fn draft(&self, id: &str, known: Option<&Sheet>, now: Timestamp) -> Option<Draft> {
        let dated = self.genai.get(id).or_else(|| self.genai.get(undated(id)?));
        let listed = self.litellm.get(id);
        let entry = dated.or(listed)?;
        let stand_in = known.filter(|_| self.genai.is_empty() || self.litellm.is_empty());
        let other = match listed {
            Some(listed) => Some((&listed.sheet, Trust::Dearer)),
            None => stand_in.or_else(|| self.relative(entry)).map(|sheet| (sheet, Trust::Gaps)),
        };
        let always_searches = entry.vendor.always_searches(id);
        let mut sheet = match (dated, other, stand_in) {
            // genai-prices files these under the plain model, with the search tool's lower fee.
            (Some(_), Some((other, _)), _) if always_searches => {
                merged(other, &entry.sheet, Trust::Gaps, now)
            }
            (Some(_), Some((other, trust)), _) => merged(&entry.sheet, other, trust, now),
            (None, _, Some(known)) => refreshed(known, &entry.sheet, now),
            (None, _, None) if entry.retired => return None,
            _ => entry.sheet.clone(),
        };
        sheet.always_searches = always_searches;
        let family = entry.ids.first()?;
        Some(Draft {
            id: id.into(),
            family: undated(family).unwrap_or(family).into(),
            vendor: entry.vendor,
            sheet,
            unconfirmed: other.is_none(),
        })
    }

    /// LiteLLM's sheet for the same model under another name: the one with the loosest limit.
    fn relative(&self, entry: &Entry) -> Option<&Sheet> {
        let relatives = entry.ids.iter().rev().flat_map(|id| {
            let longer = self
                .litellm
                .range(id.clone()..)
                .take_while(move |(name, _)| name.starts_with(id.as_str()));
            longer.filter(move |(name, _)| *name == id || undated(name) == Some(id))
        });
        relatives.map(|(_, entry)| &entry.sheet).max_by_key(|sheet| sheet.max_output)
    }
}

impl Entry {
    /// `None` for a model that has no name left, or that a table cannot hold: a free one, say.
    fn new(vendor: &'static Vendor, mut ids: Vec<CompactString>, sheet: Sheet) -> Option<Self> {
        ids.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        (!ids.is_empty() && sheet.fault().is_none()).then_some(Self {
            vendor,
            ids,
            sheet,
            retired: false,
        })
    }
}

/// Where no catalogue gives a surcharge or a search fee, takes the dearest of the same vendor's.
fn assume_vendor_terms(drafts: &mut [Draft]) {
    let mut dearest: BTreeMap<&str, (u64, BTreeMap<Class, Usd>)> = BTreeMap::new();
    for draft in drafts.iter().filter(|draft| !draft.sheet.always_searches) {
        let (percent, fees) = dearest.entry(draft.vendor.genai).or_default();
        *percent = draft.sheet.regional_percent.max(*percent);
        let rates = draft.sheet.periods.iter().flat_map(|p| &p.cards).flat_map(|card| &card.usd);
        for (class, fee) in rates.filter(|(class, _)| FEES.contains(class)) {
            let known = fees.entry(*class).or_default();
            *known = (*fee).max(*known);
        }
    }
    for Draft { vendor, sheet, unconfirmed, .. } in drafts {
        let Some((percent, fees)) =
            dearest.get(vendor.genai).filter(|_| sheet.shape != Shape::Embeddings)
        else {
            continue;
        };
        if *unconfirmed {
            sheet.regional_percent = *percent;
            // Anthropic's windows are round in decimal; elsewhere 1,000,000 may stand for 2²⁰.
            if sheet.shape != Shape::Anthropic {
                sheet.window = sheet.window.map(unrounded);
            }
        }
        for card in sheet.periods.iter_mut().flat_map(|period| &mut period.cards) {
            for (class, fee) in fees {
                card.usd.entry(*class).or_insert(*fee);
            }
        }
    }
}

fn unrounded(window: u64) -> u64 {
    let binary = window.checked_next_power_of_two();
    binary.filter(|binary| binary - window <= window / 20).unwrap_or(window)
}

/// Drops periods that change nothing, and a window that the model's own rates show to be too small.
fn finish(mut sheet: Sheet) -> Sheet {
    let mut periods = sheet.periods.into_vec();
    periods.dedup_by(|a, b| a.hours.is_none() && b.hours.is_none() && a.cards == b.cards);
    let longest = periods.last().and_then(|p| p.cards.iter().map(|card| card.above).max());
    sheet.window = sheet.window.filter(|window| Some(*window) > longest);
    sheet.periods = periods.into();
    sheet
}

fn rows(drafts: Vec<Draft>, kept: &[&Model]) -> Vec<Row> {
    let mut first_names = BTreeMap::new();
    let kept = kept.iter().map(|model| {
        let family = first_names.entry(Arc::as_ptr(&model.sheet)).or_insert(&model.id);
        ((*family).clone(), model.id.clone(), model.sheet().clone())
    });
    let fresh = drafts.into_iter().map(|draft| (draft.family, draft.id, finish(draft.sheet)));
    let mut families: BTreeMap<CompactString, Vec<Row>> = BTreeMap::new();
    for (family, id, sheet) in fresh.chain(kept) {
        let rows = families.entry(family).or_default();
        match rows.iter_mut().find(|(_, shared)| *shared == sheet) {
            Some((ids, _)) => ids.push(id),
            None => rows.push((vec![id], sheet)),
        }
    }
    let mut rows: Vec<_> = families.into_values().flatten().collect();
    rows.iter_mut().for_each(|(ids, _)| ids.sort());
    rows.sort_by(|(a, _), (b, _)| a.cmp(b));
    rows
}

/// A JSON number or numeric string × 10^`power`, read as text.
///
/// Some were once floats, such as `2.9999999999999997e-6`; nine decimals take that noise off.
fn decimal(raw: &RawValue, power: i32) -> Option<Decimal> {
    let text = raw.get().trim_matches('"');
    let number = if text.contains(['e', 'E']) {
        Decimal::from_scientific(text).ok()?
    } else {
        text.parse().ok()?
    };
    let factor = Decimal::from(10u64.pow(power.unsigned_abs()));
    let scaled = if power < 0 { number.checked_div(factor) } else { number.checked_mul(factor) };
    Some(scaled?.round_dp(9))
}

fn amount(raw: &RawValue, power: i32) -> Option<Usd> {
    decimal(raw, power)?.try_into().ok()
}
