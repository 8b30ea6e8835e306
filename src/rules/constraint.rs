//! What one argument must satisfy.

use std::collections::BTreeSet;

use bigdecimal::BigDecimal;

use super::guard::Homes;
use super::{Guarded, Pattern, ToolCall, Violation};
use crate::json::Json;

/// Longer text fails `matches`, `max` and `min`.
const LONGEST_MATCHED_CHARS: usize = 4096;
/// Longer text fails `not_matches`.
const LONGEST_SEARCHED_CHARS: usize = 1 << 20;

/// With no predicate, the argument is permitted and optional.
#[derive(Default)]
pub struct Constraint {
    pub predicates: Vec<Predicate>,
    pub guards: Vec<Guarded>,
}

/// A value of the wrong type satisfies none of these.
pub enum Predicate {
    Max(BigDecimal),
    Min(BigDecimal),
    In(BTreeSet<String>),
    Equals(Json<'static>),
    Matches(Pattern),
    NotMatches(Vec<Pattern>),
}

impl Constraint {
    pub(super) fn judge(
        &self,
        tool: &str,
        argument: &str,
        call: &ToolCall,
        homes: &Homes,
    ) -> Result<(), Violation> {
        let Some(value) = call.arguments.get(argument) else {
            let optional =
                self.predicates.is_empty() && self.guards.iter().all(Guarded::is_optional);
            return if optional { Ok(()) } else { Err(missing(tool, argument)) };
        };
        self.predicates.iter().try_for_each(|predicate| {
            let Err((key, fault)) = predicate.judge(value) else {
                return Ok(());
            };
            let message = format!("the `{argument}` of `{tool}` {fault}");
            Err(Violation::new("constraint_violated", format!("{tool}.{argument}.{key}"), message)
                .remedy(format!("Change the call, or that argument's `{key}` in the policy.")))
        })?;
        self.guards.iter().try_for_each(|guard| guard.judge((tool, argument), value, call, homes))
    }
}

pub(super) fn missing(tool: &str, argument: &str) -> Violation {
    let message = format!("`{tool}` needs the argument `{argument}`");
    Violation::new("argument_missing", format!("{tool}.{argument}"), message)
        .remedy("Pass it: an argument that a rule looks at cannot be left out.")
        .advice("Call it again with that argument.")
}

impl Predicate {
    /// Fails with the predicate's key, and what is wrong with the value.
    fn judge(&self, value: &Json) -> Result<(), (&'static str, &'static str)> {
        let text = |longest| value.as_str().filter(|text| is_within(text, longest));
        let (holds, key, fault) = match self {
            Self::Max(most) => (
                number(value).is_some_and(|number| number <= *most),
                "max",
                "is over its limit, or is not a number",
            ),
            Self::Min(least) => (
                number(value).is_some_and(|number| number >= *least),
                "min",
                "is under its minimum, or is not a number",
            ),
            Self::In(permitted) => (
                value.as_str().is_some_and(|text| permitted.contains(text)),
                "in",
                "is not one of its permitted values",
            ),
            Self::Equals(only) => (value == only, "equals", "is not its one permitted value"),
            Self::Matches(pattern) => (
                text(LONGEST_MATCHED_CHARS).is_some_and(|text| pattern.accepts(text)),
                "matches",
                "does not have the required form",
            ),
            Self::NotMatches(patterns) => (
                text(LONGEST_SEARCHED_CHARS)
                    .is_some_and(|text| !patterns.iter().any(|pattern| pattern.accepts(text))),
                "not_matches",
                "holds something forbidden, or is not text",
            ),
        };
        if holds { Ok(()) } else { Err((key, fault)) }
    }
}

fn is_within(text: &str, chars: usize) -> bool {
    text.len() <= chars || text.chars().count() <= chars
}

/// A number, or text that every reader takes for the same number: no exponent, space or separator.
fn number(value: &Json) -> Option<BigDecimal> {
    match value {
        Json::Number(number) => number.to_string().parse().ok(),
        Json::String(text) if text.len() <= LONGEST_MATCHED_CHARS => {
            let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
            let digits = unsigned.replacen('.', "", 1);
            digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
        }
        _ => None,
    }
}
