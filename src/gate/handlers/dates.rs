//! The days between two ISO dates.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use serde_json::{Value, json};

use super::{impossible, pattern};

static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    let lead = "(?:(?:what(?:'s| is)|calculate|compute|count) )?(?:how many |(?:the )?(?:number of |difference in )?)";
    let date = "([0-9]{4}-[0-9]{2}-[0-9]{2})";
    pattern(&format!(
        "{lead}days (?:are there |are |were there |passed |elapsed |is it )?(between|from) {date} (?:and|to|until) {date}"
    ))
});

pub fn answer(question: &str) -> Option<Value> {
    let (_, [word, from, to]) = QUESTION.captures(question)?.extract();
    let (Ok(first), Ok(second)) = (from.parse::<Date>(), to.parse::<Date>()) else {
        return Some(impossible("there is no such date"));
    };
    let days = first.duration_until(second).as_hours() / 24;
    let days = if word.eq_ignore_ascii_case("between") { days.abs() } else { days };
    Some(json!({"ok": true, "from": from, "to": to, "days": days}))
}
