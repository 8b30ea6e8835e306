//! Length, mass, temperature and data size.

use std::sync::LazyLock;

use num_rational::BigRational;
use regex::Regex;
use serde_json::{Value, json};

use super::{impossible, number, pattern};

const PLACES: i64 = 6;

#[derive(PartialEq)]
enum Quantity {
    Length,
    Mass,
    Temperature,
    Data,
}
use Quantity::*;

/// Its names, with its symbol first; and its size in metres, grams, degrees Rankine or bytes.
/// The ton is not here, since there are three.
const UNITS: &[(Quantity, &str, &str)] = &[
    (Length, "mm millimeter millimetre", "0.001"),
    (Length, "cm centimeter centimetre", "0.01"),
    (Length, "m meter metre", "1"),
    (Length, "km kilometer kilometre", "1000"),
    (Length, "in inch inches", "0.0254"),
    (Length, "ft foot feet", "0.3048"),
    (Length, "yd yard", "0.9144"),
    (Length, "mi mile", "1609.344"),
    (Mass, "mg milligram", "0.001"),
    (Mass, "g gram", "1"),
    (Mass, "kg kilogram kilo kgs", "1000"),
    (Mass, "t tonne", "1e6"),
    (Mass, "oz ounce", "28.349523125"),
    (Mass, "lb pound lbs", "453.59237"),
    (Mass, "st stone", "6350.29318"),
    (Temperature, "c celsius centigrade", "1.8"),
    (Temperature, "f fahrenheit", "1"),
    (Temperature, "k kelvin", "1.8"),
    (Data, "bit bit", "0.125"),
    (Data, "b byte", "1"),
    (Data, "kb kilobyte", "1e3"),
    (Data, "mb megabyte", "1e6"),
    (Data, "gb gigabyte", "1e9"),
    (Data, "tb terabyte", "1e12"),
    (Data, "pb petabyte", "1e15"),
    (Data, "kib kibibyte", "1024"),
    (Data, "mib mebibyte", "1048576"),
    (Data, "gib gibibyte", "1073741824"),
    (Data, "tib tebibyte", "1099511627776"),
    (Data, "pib pebibyte", "1125899906842624"),
];

static QUESTIONS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let unit = |name| format!("(?:°|deg(?:rees?)? )? ?(?<{name}>[a-z]+)");
    let (from, to) = (unit("from"), unit("to"));
    let amount = format!("(?<amount>-?{}|an? |one ) ?{from}", number::DECIMAL);
    [
        pattern(&format!(
            "(?:(?:convert|what(?:'s| is)|how much is):? )?{amount} (?:to|in|into|as|->|→) {to}"
        )),
        pattern(&format!("how many {to} (?:are there in|are in|is in|is|are|in) {amount}")),
    ]
});

struct Unit {
    quantity: &'static Quantity,
    symbol: &'static str,
    size: BigRational,
    /// Where its zero is, in the common unit.
    zero: BigRational,
}

pub fn answer(question: &str) -> Option<Value> {
    let parts = QUESTIONS.iter().find_map(|pattern| pattern.captures(question))?;
    let (from, to) = (unit(&parts["from"])?, unit(&parts["to"])?);
    let amount = number::parse(&parts["amount"]).or_else(|| number::parse("1"))?;
    if from.quantity != to.quantity {
        return None;
    }
    let common = &amount * from.size + from.zero;
    if *from.quantity == Temperature && common < BigRational::default() {
        return Some(impossible("that is below absolute zero"));
    }
    let converted = number::rounded(&((common - to.zero) / to.size), PLACES, PLACES as u64);
    Some(json!({
        "ok": true,
        "from": {"value": number::exact(&amount), "unit": from.symbol},
        "to": {"value": converted, "unit": to.symbol},
    }))
}

fn unit(typed: &str) -> Option<Unit> {
    // These are bits to some people and bytes to others.
    if matches!(
        typed,
        "b" | "Kb" | "Mb" | "Gb" | "Tb" | "Pb" | "Kib" | "Mib" | "Gib" | "Tib" | "Pib"
    ) {
        return None;
    }
    let name = typed.to_lowercase();
    let is_named = |names: &str| {
        let is_plural = |one: &str| one.len() > 2 && name.strip_suffix('s') == Some(one);
        names.split(' ').any(|one| one == name || is_plural(one))
    };
    let (quantity, names, size) = UNITS.iter().find(|(_, names, _)| is_named(names))?;
    let symbol = names.split(' ').next()?;
    let zero = match symbol {
        "c" => "491.67",
        "f" => "459.67",
        _ => "0",
    };
    Some(Unit { quantity, symbol, size: number::parse(size)?, zero: number::parse(zero)? })
}
