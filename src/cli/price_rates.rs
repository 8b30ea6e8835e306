//! `paveo price MODEL`: one model's rates and limits.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::output::{Format, table};
use crate::prices::{Card, FEES, Period, Prices, Sheet, class_name, tier_name};
use crate::protocol::Refusal;
use crate::providers::Tier;
use crate::text::printable;

#[derive(Serialize)]
struct Rates<'r> {
    model: &'r str,
    declared: bool,
    prices_version: &'r str,
    /// Without the periods that are over.
    #[serde(flatten)]
    sheet: Sheet,
}

pub fn run(prices: &Prices, model: &str, format: Format) -> Result<()> {
    let model = prices.require(model, "that model").map_err(Refusal::from)?;
    let sheet = model.sheet();
    let periods = sheet.current(Timestamp::now()).into_iter().cloned().collect();
    let rates = Rates {
        model: model.id(),
        declared: model.is_declared(),
        prices_version: prices.table().version(),
        sheet: Sheet { periods, ..*sheet },
    };
    format.show(&rates, describe)
}

fn describe(rates: &Rates) -> String {
    let source = if rates.declared {
        "as the policy declares".into()
    } else {
        format!("by table {}", rates.prices_version)
    };
    let mut parts = vec![format!("{}, per million tokens, {source}", printable(rates.model))];
    parts.extend(rates.sheet.periods.iter().map(grid));
    parts.push(notes(&rates.sheet).join("\n"));
    parts.join("\n\n").trim_end().into()
}

/// A row for each tier and prompt length, and a column for each class.
fn grid(period: &Period) -> String {
    let from = period.from.map(|from| from.strftime("From %F\n").to_string());
    let hours = period.hours.map(|(start, end)| {
        format!("Daily, {} to {} UTC\n", start.strftime("%R"), end.strftime("%R"))
    });
    let classes = period.cards.iter().flat_map(|card| card.usd.keys());
    let classes: BTreeSet<_> = classes.filter(|class| !FEES.contains(class)).collect();
    let names = classes.iter().map(|class| format!(">{}", class_name(**class).to_uppercase()));
    let headings: Vec<_> = ["TIER".into()].into_iter().chain(names).collect();

    let mut cards: Vec<_> = period.cards.iter().collect();
    cards.sort_by_key(|card| card.tier != Tier::Standard);
    let row = |card: &Card| {
        let label = match card.above {
            0 => tier_name(card.tier).into(),
            above => format!("  prompt over {above}"),
        };
        let rates = classes
            .iter()
            .map(|class| card.rate(**class).map(|rate| rate.dollars()).unwrap_or_default());
        [label].into_iter().chain(rates).collect()
    };
    let headings: Vec<_> = headings.iter().map(String::as_str).collect();
    from.unwrap_or_default()
        + &hours.unwrap_or_default()
        + &table(&headings, cards.into_iter().map(row))
}

fn notes(sheet: &Sheet) -> Vec<String> {
    let base = sheet.periods.first().and_then(Period::base);
    let fee =
        |class| Some(format!("A {} costs {}.", class_name(class), base?.rate(class)?.dollars()));
    let percent = sheet.regional_percent;
    let others = [
        sheet.always_searches.then(|| "Every call searches the web.".into()),
        (percent > 0).then(|| format!("Regional inference adds {percent}%.")),
        sheet.window.map(|tokens| format!("It reads at most {tokens} tokens.")),
        sheet.max_output.map(|tokens| format!("It writes at most {tokens} tokens.")),
    ];
    FEES.map(fee).into_iter().chain(others).flatten().collect()
}
