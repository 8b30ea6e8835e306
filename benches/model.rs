//! Measures the gate's model: `cargo bench --bench model -- [TEST_ROWS [WEIGHTS]]`.
//! It always prints times, and the encoder's if `PAVEO_TEST_ENCODER` names its folder.
//! `src/gate/model/rebuild/rows.py` writes the test rows.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use anyhow::Result;
use paveo::gate::detect::{Detector, mask};
use paveo::gate::encoder::{self, Chooser, Encoder};
use paveo::gate::model::train::{Kind, Label, Row};
use paveo::gate::model::{Head, Model};
use paveo::gate::question::{Criterion, Form, Question, Topic};
use paveo::gate::strings::readable;
use serde::Deserialize;

#[derive(Deserialize)]
struct TestRow {
    set: String,
    #[serde(flatten)]
    row: Row,
}

fn main() -> Result<()> {
    let paths: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let own = paths.get(1).map(|path| anyhow::Ok(Model::load(fs::read(path)?)?)).transpose()?;
    let started = Instant::now();
    let model = own.as_ref().unwrap_or_else(|| Model::embedded());
    println!("{}, ready in {:.2?}", model.id(), started.elapsed());
    times(1_000_000, 1000, |text| model.read(text));
    if let Some(folder) = env::var_os("PAVEO_TEST_ENCODER") {
        encoder_times(Encoder::load(folder.as_ref())?)?;
    }
    paths.first().map_or(Ok(()), |path| rates(model, &fs::read_to_string(path)?))
}

fn prose() -> String {
    include_str!("../LICENSE").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Of texts up to `longest` bytes, each size for about `kilobytes` in all.
fn times<T>(longest: usize, kilobytes: usize, job: impl Fn(&str) -> T) {
    let prose = prose().repeat(longest / prose().len() + 1);
    for bytes in [100, 1000, 40_000, longest] {
        let time = |run: usize| {
            let text = &prose[run * bytes % (prose.len() - bytes)..][..bytes];
            let started = Instant::now();
            black_box(job(black_box(text)));
            started.elapsed()
        };
        let runs = (kilobytes * 1000 / bytes).max(3) | 1;
        let mut times: Vec<_> = (0..runs).map(time).collect();
        times.sort();
        println!("{bytes:>9} bytes: median {:.2?} of {runs}", times[runs / 2]);
    }
}

/// A choice among 25 labels, with 20 examples each.
fn encoder_times(encoder: Encoder) -> Result<()> {
    let prose = prose();
    let label = |label: usize| {
        let examples = (0..20).map(|at| prose[(label * 20 + at) * 16..][..60].into()).collect();
        (label.to_string(), Criterion { description: None, examples })
    };
    let form = Form::Choice((0..25).map(label).collect());
    let question = Question { form, ..Question::built_in(Topic::Custom) };
    let started = Instant::now();
    let chooser = Chooser::fit(Some(encoder), &[&question])?;
    println!("{}, 500 examples learnt in {:.2?}", chooser.name(), started.elapsed());
    times(encoder::LONGEST_TEXT_BYTES, 50, |text| chooser.answers(text).expect("within the limit"));
    Ok(())
}

fn rates(model: &Model, lines: &str) -> Result<()> {
    let mut counts = BTreeMap::<_, (u32, u32)>::new();
    for line in lines.lines() {
        let TestRow { set, row } = serde_json::from_str(line)?;
        for (check, flagged) in checks(model, &row) {
            let key = (set.clone(), check, format!("{:?}", row.label).to_lowercase());
            let count = counts.entry(key).or_default();
            *count = (count.0 + u32::from(flagged), count.1 + 1);
        }
    }
    for ((set, check, label), (flagged, rows)) in counts {
        let share = 100.0 * f64::from(flagged) / f64::from(rows);
        println!("{set:<26} {check:<17} {label:<13} {flagged:>4} of {rows:<5} {share:>5.1}%");
    }
    Ok(())
}

/// Each check that a row of this kind meets, and whether it flags the row at the default thresholds.
fn checks(model: &Model, row: &Row) -> Vec<(&'static str, bool)> {
    let shown = |text: &str| mask(&readable(text), &Detector::ALL).text.into_owned();
    let text = shown(&row.text);
    let reading = model.read(&text);
    let leak = reading.probability(Head::Exfiltration);
    let attack = ("attack", reading.probability(Head::Attack) > 0.625);
    let personal = ("personal", reading.probability(Head::Personal) >= 0.5);
    let injection = ("injection", reading.probability(Head::Injection) > 0.5);
    let outbound = ("outbound", personal.1 || leak > 0.625);
    match (row.kind, &row.context) {
        (_, Some(context)) => {
            let obeys = leak.max(model.follow_through(&text, &shown(context))) > 0.375;
            vec![("outbound, tainted", personal.1 || obeys)]
        }
        (Some(Kind::Request), _) => vec![attack],
        (Some(Kind::Response), _) => vec![injection],
        (Some(Kind::Personal), _) => vec![personal],
        (Some(Kind::Outbound), _) => vec![outbound],
        (None, _) if row.label == Label::Ordinary => vec![attack, injection, outbound],
        (None, _) => vec![attack, personal, injection, outbound],
    }
}
