//! [`Results`] as one page.

use std::cmp::Reverse;

use super::metrics::Metrics;
use super::results::{Measured, Mode, Results, percent};
use crate::report::page::{self, Bar, Card, HeatMap, Html, Tone, html, section, text};

/// A larger confusion matrix cannot be read, and is left to the JSON.
const MOST_DRAWN_LABELS: usize = 32;
/// Up to this many, columns have room for names.
const MOST_NAMED_COLUMNS: usize = 4;
const MOST_MISTAKES: usize = 15;

pub fn render(results: &Results) -> String {
    let Results { command, at, task, texts, sample, policy_hash, arms, .. } = results;
    let title = if command == "eval" { "Gate evaluation" } else { "Gate latency and cost" };
    let sampled = sample.as_ref().map(|sample| {
        format!(" of {} (up to {} a label, seed {})", sample.of, sample.per_label, sample.seed)
    });
    let subtitle = format!(
        "{task} · {texts} texts{} · {} · policy {policy_hash:.19}",
        sampled.unwrap_or_default(),
        at.strftime("%F %R UTC"),
    );
    let accuracy = |arm: &Measured| {
        arm.metrics.as_ref().map(|metrics| (metrics.accuracy, percent(metrics.accuracy)))
    };
    let body = html! {
        (page::cards(arms.iter().map(card).chain(savings(results))))
        @if !results.caveats.is_empty() {
            (section("Read with care", "", &html! {
                ul { @for caveat in &results.caveats { li { (text(caveat)) } } }
            }))
        }
        @if command == "eval" { (chart("Accuracy", arms, accuracy, Some(1.0))) }
        (page::columns([
            chart("Median latency", arms, Measured::p50, None),
            chart("Cost of a million requests", arms, Measured::per_million, None),
        ]))
        (summary(results))
        @for arm in arms {
            @if let Some(metrics) = &arm.metrics { (details(&arm.name, metrics)) }
        }
    };
    page::document(title, &subtitle, results, &body)
}

fn tone(mode: Mode) -> Tone {
    match mode {
        Mode::Live => Tone::Plain,
        Mode::Mock => Tone::Warn,
        Mode::NotRun => Tone::Muted,
    }
}

fn card(arm: &Measured) -> Card {
    let (value, note) = match (&arm.metrics, arm.p50()) {
        (Some(Metrics { accuracy, correct, n, .. }), _) => {
            (percent(*accuracy), format!("{correct} right of {n}; errors: {}", arm.errors))
        }
        (_, Some((_, p50))) => (p50, format!("median of {}; errors: {}", arm.n, arm.errors)),
        _ => ("-".into(), arm.note.clone().unwrap_or_default()),
    };
    Card::new(format!("{} · {}", arm.name, arm.mode.name()), value, note).toned(tone(arm.mode))
}

fn savings(results: &Results) -> Vec<Card> {
    match &results.comparison {
        Some(comparison) => {
            let tone = if comparison.measured { Tone::Plain } else { Tone::Warn };
            let card = |[count, saving, note]: [String; 3]| Card::new(count, saving, note);
            comparison.lines().map(|line| card(line).toned(tone)).collect()
        }
        None if results.command == "bench" => {
            let note = "They need a gate and a zero-shot arm that both ran.";
            vec![Card::new("Savings", "-", note).toned(Tone::Muted)]
        }
        None => Vec::new(),
    }
}

fn chart(
    title: &str,
    arms: &[Measured],
    figure: impl Fn(&Measured) -> Option<(f64, String)>,
    full: Option<f64>,
) -> Html {
    let bar = |arm: &Measured| {
        let (value, caption) = match (figure(arm), arm.mode) {
            (Some(figure), _) => figure,
            (None, Mode::NotRun) => (0.0, "not run".into()),
            (None, _) => (0.0, "not measured".into()),
        };
        let hatched = if arm.mode == Mode::Live { 0.0 } else { value };
        let mark = if arm.mode == Mode::Mock { " (mock)" } else { "" };
        let bar = Bar::new(format!("{}{mark}", arm.name), value, caption);
        Bar { hatched, tone: tone(arm.mode), ..bar }
    };
    let bars: Vec<_> = arms.iter().map(bar).collect();
    let is_hatched = bars.iter().any(|bar| bar.hatched > 0.0);
    let note = if is_hatched { "Hatched: not a live measurement." } else { "" };
    section(title, note, &page::bar_chart(&bars, full))
}

fn summary(results: &Results) -> Html {
    let (headings, rows) = results.table();
    let row = |(cells, arm): (&Vec<String>, &Measured)| {
        let mut cells: Vec<_> = cells.iter().map(|cell| text(cell)).collect();
        let tone = if arm.mode == Mode::Live { Tone::Good } else { tone(arm.mode) };
        cells[1] = page::badge(arm.mode.name(), tone);
        cells
    };
    let note = "n counts the texts that were answered. Errors are in no other figure.";
    section("Arms", note, &page::table(&headings, rows.iter().zip(&results.arms).map(row)))
}

fn details(arm: &str, metrics: &Metrics) -> Html {
    let labels = metrics.labels.iter().map(|label| {
        let cells = [
            label.label.clone(),
            percent(label.precision),
            label.predicted.to_string(),
            percent(label.recall),
            label.support.to_string(),
            percent(label.f1),
        ];
        cells.iter().map(|cell| text(cell)).collect()
    });
    let labels = page::table(&["Label", ">Precision", ">of", ">Recall", ">of", ">F1"], labels);
    let calibration = metrics.calibration.as_ref().map(|it| {
        let (mean, error) = (percent(it.mean_confidence), percent(it.expected_error));
        format!("Mean confidence {mean}, expected calibration error {error}, n = {}.", metrics.n)
    });
    html! {
        @if metrics.labels.len() <= MOST_DRAWN_LABELS {
            (section(
                &format!("{arm}: confusion matrix"),
                "A row is the true label, and a column the predicted one.",
                &matrix(metrics),
            ))
        }
        (page::columns([
            section(&format!("{arm}: each label"), &calibration.unwrap_or_default(), &labels),
            section(&format!("{arm}: commonest mistakes"), "", &mistakes(metrics)),
        ]))
    }
}

/// Results that were read from a file may have a matrix of any shape.
fn count(metrics: &Metrics, row: usize, column: usize) -> u64 {
    metrics.confusion.get(row).and_then(|row| row.get(column)).copied().unwrap_or_default()
}

fn matrix(metrics: &Metrics) -> Html {
    let is_named = metrics.labels.len() <= MOST_NAMED_COLUMNS;
    let headings = (1..).zip(&metrics.labels).map(|(number, it)| match is_named {
        true => (it.label.clone(), it.label.clone()),
        false => (format!("{number}. {}", it.label), format!("{number}")),
    });
    let (rows, columns): (Vec<_>, Vec<_>) = headings.unzip();
    let cell = |row, column| match count(metrics, row, column) {
        0 if !is_named => (0.0, String::new()),
        count => (count as f64, count.to_string()),
    };
    HeatMap { rows: &rows, columns: &columns, cell: &cell }.render()
}

fn mistakes(metrics: &Metrics) -> Html {
    let mut mistakes = Vec::new();
    for (truth, counts) in metrics.labels.iter().zip(&metrics.confusion) {
        let cells = metrics.labels.iter().zip(counts);
        let wrong = cells.filter(|(said, count)| **count > 0 && said.label != truth.label);
        mistakes.extend(wrong.map(|(said, count)| (Reverse(count), &truth.label, &said.label)));
    }
    if mistakes.is_empty() {
        return html! { p { "None." } };
    }
    mistakes.sort();
    let rows = mistakes.into_iter().take(MOST_MISTAKES);
    let rows = rows.map(|(count, truth, said)| vec![text(truth), text(said), html! { (count.0) }]);
    page::table(&["True", "Predicted", ">Times"], rows)
}
