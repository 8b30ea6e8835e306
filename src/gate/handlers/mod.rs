//! Requests that code can answer. A handler answers only when it understood the whole request.

mod arithmetic;
mod dates;
mod json;
mod number;
#[cfg(test)]
mod tests;
mod units;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

/// No sum, conversion or pair of dates is longer.
const LONGEST_QUESTION_BYTES: usize = 1000;

const MOST_WORDS: usize = 24;

type Handler = fn(&str) -> Option<Value>;

const HANDLERS: [(&str, Handler); 3] = [
    ("date_diff", dates::answer),
    ("unit_convert", units::answer),
    ("arithmetic", arithmetic::answer),
];

/// What people put around a question.
static COURTESY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:(?:hi|hey|hello|please|(?:can|could) you|tell me),? )*(.*?)(?:,? please)?[ ?.!=]*")
});

#[derive(Clone, Debug)]
pub struct Handled {
    pub handler: &'static str,
    pub result: Value,
}

pub fn answer(text: &str) -> Option<Handled> {
    let text = text.trim();
    if let Some(result) = json::answer(text) {
        return Some(Handled { handler: "json_validate", result });
    }
    // A digit and then `!` is a factorial, not an exclamation.
    let is_factorial = text.trim_end_matches(['?', ' ']).ends_with('!');
    if text.len() > LONGEST_QUESTION_BYTES || is_factorial {
        return None;
    }
    // Spares most prose the patterns.
    if text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic)).count()
        > MOST_WORDS
    {
        return None;
    }
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('’', "'");
    let question = COURTESY.captures(&line)?.get(1)?.as_str();
    HANDLERS
        .iter()
        .find_map(|(handler, answer)| Some(Handled { handler, result: answer(question)? }))
}

/// Matches a whole question, in either case.
fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i)^(?:{source})$")).expect("a valid pattern")
}

/// The request was understood, and has no answer.
fn impossible(why: &str) -> Value {
    json!({"ok": false, "error": why})
}
