//! A report as a table, a spreadsheet and a page.

use std::io::{self, Write};

use jiff::Timestamp;

use super::counts::Counts;
use super::page::{self, Bar, Card, Html, TimeChart, Tone, html};
use super::summary::{By, Report};
use super::timeline::{Series, Timeline};
use crate::ledger::{Name, Period};
use crate::money::Usd;
use crate::text::printable;

const MOST_BARS: usize = 31;
const MOST_CHARTS: usize = 12;
const MOST_ROWS_ON_PAGE: usize = 1000;

/// Text for a terminal or a page. A heading that starts with `>` aligns its column to the right.
pub struct Grid {
    pub headings: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    fn on_page(&self) -> Html {
        let rows = self.rows.iter().take(MOST_ROWS_ON_PAGE);
        let cells = rows.map(|row| row.iter().map(|cell| page::text(cell)).collect());
        html! {
            (page::table(&self.headings, cells))
            @if let more @ 1.. = self.rows.len().saturating_sub(MOST_ROWS_ON_PAGE) {
                div.note { "and " (more) " more, which are in this page's data" }
            }
        }
    }
}

fn named(name: &Option<Name>) -> String {
    name.as_deref().unwrap_or("(none)").into()
}

impl Report {
    /// Its range, in words.
    pub fn period(&self) -> String {
        let zone = &self.query.timezone;
        let local = |at: Timestamp| zone.to_datetime(at).strftime("%F %R").to_string();
        let range = match (self.query.range.since.map(local), self.query.range.until.map(local)) {
            (Some(since), Some(until)) => format!("From {since} until {until}"),
            (Some(since), None) => format!("Since {since}"),
            (None, Some(until)) => format!("Until {until}"),
            (None, None) => "The whole log".into(),
        };
        format!("{range} ({})", zone.iana_name().unwrap_or("UTC"))
    }

    /// Each row, then the total.
    pub fn spend_grid(&self) -> Grid {
        let cells = |name: String, counts: &Counts| {
            let money = [counts.spent_usd, counts.estimated_usd].map(Usd::dollars);
            let calls = [counts.calls, counts.tool_calls, counts.refused].map(grouped);
            let tokens =
                [grouped(counts.prompt_tokens()), counts.cached(), grouped(counts.output_tokens)];
            [name].into_iter().chain(money).chain(calls).chain(tokens).collect()
        };
        let rows = self.rows.iter().map(|row| cells(named(&row.key), &row.counts));
        let figures = [
            ">spent",
            ">estimated",
            ">calls",
            ">tools",
            ">refused",
            ">input",
            ">cached",
            ">output",
        ];
        Grid {
            headings: [self.query.by.name()].into_iter().chain(figures).collect(),
            rows: rows.chain([cells("(total)".into(), &self.totals)]).collect(),
        }
    }

    pub fn refusals_grid(&self) -> Grid {
        let rows = self.refusals.iter().map(|of| {
            vec![named(&of.rule), named(&of.reason), grouped(of.refused), grouped(of.would_refuse)]
        });
        Grid { headings: vec!["rule", "reason", ">refused", ">shadow only"], rows: rows.collect() }
    }

    /// One line a row, with no total, so that a column can be summed.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        // Quoted, since some spreadsheets also split at a semicolon.
        let mut csv =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
        csv.write_record([self.query.by.name()].iter().chain(Counts::NAMES))?;
        for row in &self.rows {
            csv.write_field(inert_cell(row.key.as_deref().unwrap_or_default()))?;
            csv.write_record(row.counts.values())?;
        }
        csv.flush()
    }

    pub fn page(&self, timeline: &Timeline) -> String {
        let by = self.query.by.name();
        let mut budgets: Vec<_> = timeline.series().collect();
        budgets.sort_by_key(|series| std::cmp::Reverse(series.peak()));
        let body = html! {
            (page::cards(self.cards()))
            @for series in budgets.iter().take(MOST_CHARTS) { (self.budget_section(series)) }
            @if let more @ 1.. = budgets.len().saturating_sub(MOST_CHARTS) {
                div.note { (more) " more budgets, which spent less, are not drawn." }
            }
            (page::columns([self.spend_section(), self.refusals_section()]))
            (page::section(&format!("Each {by}"), "Input and output are tokens.", &self.spend_grid().on_page()))
            (self.proof_section())
        };
        page::document("paveo report", &self.period(), self, &body)
    }

    fn cards(&self) -> [Card; 5] {
        let totals = &self.totals;
        let toned = |tone, is_any: bool| if is_any { tone } else { Tone::Plain };
        let calls =
            format!("{} calls, {} still held", grouped(totals.calls), rounded(totals.held_usd));
        let assumed = format!("{} on assumed bounds", rounded(totals.assumed_usd));
        let tokens = totals.prompt_tokens().saturating_add(totals.output_tokens);
        let cached = format!("{} of input from a cache", totals.cached());
        [
            Card::new("Spent", rounded(totals.spent_usd), calls),
            Card::new("Estimated", rounded(totals.estimated_usd), assumed)
                .toned(toned(Tone::Warn, !totals.estimated_usd.is_zero())),
            Card::new("Tokens", grouped(tokens), cached),
            Card::new("Refused", grouped(totals.refused), "calls and texts")
                .toned(toned(Tone::Bad, totals.refused > 0)),
            Card::new("Shadow mode", grouped(totals.would_refuse), "would have been refused")
                .toned(toned(Tone::Warn, totals.would_refuse > 0)),
        ]
    }

    fn budget_section(&self, series: &Series) -> Html {
        let budget = &series.budget;
        let each = match budget.period {
            Period::Hour => "an hour",
            Period::Day => "a day",
            Period::Week => "a week",
            Period::Month => "a month",
            Period::Session => "a session",
            Period::Total => "in all",
        };
        let whose = match (budget.is_per_principal(), budget.is_per_session()) {
            (true, _) => " The line follows whichever principal has spent most.",
            (_, true) => " The line follows whichever session has spent most.",
            _ if budget.shared => " The limit is for all hosts, and the line is this one's part.",
            _ => "",
        };
        let (limit, peak) = (budget.limit_usd.dollars(), rounded(series.peak()));
        let (label, points) = (&format!("Budget {}", budget.id), &series.points());
        let chart = TimeChart { label, points, zone: &self.query.timezone, unit: "$" };
        page::section(label, &format!("{limit} {each}. Peak: {peak}.{whose}"), &chart.render())
    }

    fn spend_section(&self) -> Html {
        let is_daily = self.query.by == By::Day;
        let skipped = if is_daily { self.rows.len().saturating_sub(MOST_BARS) } else { 0 };
        let bars = self.rows.iter().skip(skipped).take(MOST_BARS).map(|row| {
            let spent = row.counts.spent_usd;
            let hatched = row.counts.estimated_usd.approximately();
            Bar { hatched, ..Bar::new(named(&row.key), spent.approximately(), rounded(spent)) }
        });
        let which = match (self.rows.len() > MOST_BARS, is_daily) {
            (false, _) => String::new(),
            (true, true) => format!("The last {MOST_BARS}. "),
            (true, false) => format!("The dearest {MOST_BARS}. "),
        };
        page::section(
            &format!("Spend by {}", self.query.by.name()),
            &format!("{which}The hatched part is an estimate."),
            &page::bar_chart(&bars.collect::<Vec<_>>(), None),
        )
    }

    fn refusals_section(&self) -> Html {
        let content = if self.refusals.is_empty() {
            html! { div.note { "Nothing was refused." } }
        } else {
            self.refusals_grid().on_page()
        };
        page::section("Refusals by rule", "", &content)
    }

    fn proof_section(&self) -> Html {
        let policies = self.policies.iter().map(|policy| {
            let hash = html! { code { (page::text(&policy.hash)) } };
            vec![page::text(&policy.id), hash, html! { (policy.from_seq) }]
        });
        let content = html! {
            @if let Some(records) = self.records {
                p {
                    (page::badge("chain verified", Tone::Good))
                    " Records " (records.first_seq) " to " (records.head.seq) ", ending in "
                    code { (records.head.hash) }
                }
                (page::table(&["policy", "hash", ">from record"], policies))
            } @else {
                div.note { "The log has no record in this period." }
            }
        };
        page::section("Source", "", &content)
    }
}

/// A leading apostrophe keeps a spreadsheet from running a name as a formula.
fn inert_cell(name: &str) -> String {
    let name = printable(name);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{name}", if is_formula { "'" } else { "" })
}

/// With a comma between thousands.
fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// To the cent, unless that would hide it.
fn rounded(usd: Usd) -> String {
    match usd.approximately() {
        dollars if dollars >= 0.1 => format!("${dollars:.2}"),
        dollars if dollars >= 0.001 => format!("${dollars:.4}"),
        _ => usd.dollars(),
    }
}
