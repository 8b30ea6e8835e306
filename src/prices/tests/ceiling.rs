//! The promise that a hold rests on, over the whole table.

use fastrand::Rng;
use jiff::SignedDuration;

use super::*;

fn any_bound(rng: &mut Rng, model: &str, ids: &[&str]) -> Bound {
    let tiers = [
        None,
        None,
        Some(Tier::Standard),
        Some(Tier::Flex),
        Some(Tier::Priority),
        Some(Tier::Ultrafast),
    ];
    let fallback = (rng.u8(..4) == 0).then(|| ids[rng.usize(..ids.len())]);
    let fallback = fallback.filter(|other| {
        table::undated(other).unwrap_or(other) != table::undated(model).unwrap_or(model)
    });
    let attempts = [model].into_iter().chain(fallback).map(|model| Attempt {
        model: model.into(),
        output_cap: rng.bool().then(|| rng.u64(..200_000)),
        tier: tiers[rng.usize(..tiers.len())],
    });
    Bound {
        attempts: attempts.collect(),
        fills_window: (rng.u8(..5) == 0).then(|| "input".into()),
        candidates: rng.u64(1..3),
        cache_write: rng.choice([CacheWrite::None, CacheWrite::Short, CacheWrite::Long]).unwrap(),
        region: rng.choice([None, Some(Region::Global), Some(Region::Regional)]).unwrap(),
        audio_input: rng.u8(..4) == 0,
        audio_output: rng.u8(..20) == 0,
        image_output: rng.u8(..20) == 0,
        ..bound(model, rng.u64(..2_000_000) >> rng.u8(..12), 0)
    }
}

/// Often all of `most`, and often in a single class: the worst cases lie at those corners.
fn spread(rng: &mut Rng, most: u64, classes: &[(Class, bool)], counts: &mut BTreeMap<Class, u64>) {
    let reached: Vec<_> = classes.iter().filter(|(_, reached)| *reached).collect();
    let total = if rng.bool() { most } else { rng.u64(..=most) };
    let first = if rng.bool() { total } else { rng.u64(..=total) };
    for count in [first, total - first].into_iter().filter(|count| *count > 0) {
        *counts.entry(rng.choice(&reached).unwrap().0).or_default() += count;
    }
}

fn any_usage(rng: &mut Rng, prices: &Prices, bound: &Bound) -> Usage {
    let attempts = &bound.attempts[..rng.usize(1..=bound.attempts.len())];
    let passes = attempts.iter().map(|attempt| {
        let sheet = prices.model(&attempt.model).unwrap().sheet();
        let asked = if bound.fills_window.is_some() { u64::MAX } else { bound.input_tokens };
        let inputs = [
            (Class::Input, true),
            (Class::CacheRead, true),
            (Class::CacheWrite, bound.cache_write != CacheWrite::None),
            (Class::CacheWriteLong, bound.cache_write == CacheWrite::Long),
            (Class::AudioInput, bound.audio_input),
            (Class::AudioCacheRead, bound.audio_input),
        ];
        let outputs = [
            (Class::Output, true),
            (Class::AudioOutput, bound.audio_output),
            (Class::ImageOutput, bound.image_output),
        ];
        let mut counts = BTreeMap::new();
        spread(rng, asked.min(sheet.window.unwrap_or(u64::MAX)), &inputs, &mut counts);
        if sheet.shape != Shape::Embeddings {
            let cap = attempt.output_cap.or(sheet.max_output).or(sheet.window).unwrap();
            spread(rng, cap * bound.candidates, &outputs, &mut counts);
        }
        Pass { model: Some(attempt.model.clone()), counts }
    });
    let passes = passes.collect();
    let top = attempts.last().unwrap().tier.unwrap_or(Tier::Ultrafast);
    let region = bound.region.or(rng.choice([Region::Global, Region::Regional]));
    Usage {
        passes,
        tier: rng
            .choice([None, Some(top), Some(Tier::Standard), Some(top.min(Tier::Priority))])
            .unwrap(),
        region: region.filter(|_| rng.bool()),
    }
}

#[test]
fn no_usage_within_a_bound_costs_more_than_its_quote() {
    let mut rng = Rng::with_seed(2);
    let table = Arc::new(Table::embedded());
    let ids: Vec<_> = table.ids().collect();
    let awkward = |id: &&str| (id.to_string(), declare("0.7", "1.000000000000000001"));
    let declared = ids.iter().step_by(7).chain(&["mine|100%"]).map(awkward);
    let prices = Prices::new(table.clone(), &declared.collect());
    let mut checked = 0;
    for id in ids.iter().chain(&["mine|100%"]).flat_map(|id| [id; 24]) {
        let bound = any_bound(&mut rng, id, &ids);
        let from = now() + SignedDuration::from_hours(rng.i64(-9000..3000));
        let life = SignedDuration::from_mins(rng.i64(0..100_000) >> rng.u8(..14));
        let Ok(quote) = prices.quote(&bound, from, from + life) else {
            continue;
        };
        let terms: Terms = quote.terms().to_string().parse().unwrap();
        assert_eq!(&terms, quote.terms());
        let usage = any_usage(&mut rng, &prices, &bound);
        let at = from + life / rng.i32(1..4);
        let charge = prices.charge(&terms, &usage, at).unwrap();
        assert!(charge.cost <= quote.total(), "{bound:?} {usage:?} at {at}");

        let lines = prices.explain(&bound, from, from + life).unwrap();
        let explained: Usd = lines.iter().map(|line| line.usd).sum();
        assert!(quote.total() <= explained && explained <= quote.total() + usd("1e-17"));
        let within = quote.total().scaled(rng.u64(..12), 10);
        match quote.largest_cap(within) {
            Some(cap) => {
                assert!(quote.total_at(cap) <= within);
                assert!(cap == quote.output_cap() || quote.total_at(cap + 1) > within);
            }
            None => assert!(quote.total_at(0) > within),
        }
        checked += 1;
    }
    assert!(checked > ids.len() * 5, "only {checked} bounds could be quoted");
}
