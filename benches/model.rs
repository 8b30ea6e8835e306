//! Times the gate's model, and the encoder if `PAVEO_TEST_ENCODER` names its folder:
//! `cargo bench --bench model`.

use std::env;
use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use paveo::gate::LONGEST_TEXT_BYTES;
use paveo::gate::encoder::{self, Chooser, Encoder};
use paveo::gate::model::Model;
use paveo::gate::question::{Criterion, Form, Question, Topic};

fn main() -> Result<()> {
    let started = Instant::now();
    let model = Model::embedded();
    println!("{}, ready in {:.2?}", model.id(), started.elapsed());
    times(LONGEST_TEXT_BYTES, 1000, |text| model.read(text));
    if let Some(folder) = env::var_os("PAVEO_TEST_ENCODER") {
        encoder_times(Encoder::load(folder.as_ref())?)?;
    }
    Ok(())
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
    let chooser = Chooser::fit(Some(encoder.into()), &[&question])?;
    println!("{}, 500 examples learnt in {:.2?}", chooser.name(), started.elapsed());
    times(encoder::LONGEST_TEXT_BYTES, 50, |text| {
        chooser.answers(text, None).expect("within the limit")
    });
    Ok(())
}
