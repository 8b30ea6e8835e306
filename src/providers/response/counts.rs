//! Checked counts out of a usage object, and what is left in it once they are read.

use serde_json::Value;

use super::{BadResponse, bad};
use crate::providers::{Class, Pass};

/// Far above any real call, and low enough that no sum over one event can overflow.
const LARGEST_COUNT: f64 = 1e12;

/// Numbers that providers put beside their counts and do not bill by.
const NOT_BILLED: &[&str] = &[
    // A provider's or gateway's own idea of the price, which is never trusted.
    "cost",
    "cost_in_usd_ticks",
    "estimated_cost",
    "gateway_cost",
    "market_cost",
    "total_cost",
    // Groq
    "completion_time",
    "prompt_time",
    "queue_time",
    "total_time",
    // Mistral
    "request_count",
    // Ollama
    "eval_duration",
    "load_duration",
    "prompt_eval_duration",
    "total_duration",
    // SambaNova
    "acceptance_rate",
    "completion_tokens_after_first_per_sec",
    "completion_tokens_after_first_per_sec_first_ten",
    "completion_tokens_after_first_per_sec_graph",
    "completion_tokens_per_sec",
    "end_time",
    "start_time",
    "time_to_first_token",
    "time_to_first_token_graph",
    "total_latency",
    "total_tokens_per_sec",
];

/// A usage object that remembers which of its fields were asked for.
pub struct Counts<'a> {
    object: &'a Value,
    /// Its position, for errors.
    at: String,
    known: Vec<&'static str>,
}

impl<'a> Counts<'a> {
    pub fn new(object: &'a Value, at: impl Into<String>) -> Self {
        Self { object, at: at.into(), known: Vec::new() }
    }

    /// The count at a dotted path, unless it is absent or null.
    pub fn given(&mut self, path: &'static str) -> Result<Option<u64>, BadResponse> {
        let first = &path[..path.bytes().position(|byte| byte == b'.').unwrap_or(path.len())];
        // Most paths are another provider's, so this is the way out that must be quick.
        if self.object.as_object().map_or(self.object.is_null(), |it| !it.contains_key(first)) {
            return Ok(None);
        }
        self.known.push(first);
        let mut value = self.object;
        for name in path.split('.') {
            if !value.is_object() && !value.is_null() {
                return Err(bad(format!("{}.{path} is not inside an object", self.at)));
            }
            value = &value[name];
        }
        if value.is_null() {
            return Ok(None);
        }
        count(value).map(Some).map_err(|fault| bad(format!("{}.{path} is {fault}", self.at)))
    }

    /// The count at a dotted path, or zero.
    pub fn get(&mut self, path: &'static str) -> Result<u64, BadResponse> {
        Ok(self.given(path)?.unwrap_or(0))
    }

    /// One count that goes by several names. Gateways fill in more than one, some with zero.
    pub fn any(&mut self, paths: &[&'static str]) -> Result<u64, BadResponse> {
        paths.iter().try_fold(0, |most, path| Ok(self.get(path)?.max(most)))
    }

    pub fn has(&self, name: &str) -> bool {
        !self.object[name].is_null()
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.object[name].as_str()
    }

    /// The objects of a list.
    pub fn list(&mut self, name: &'static str) -> Result<Vec<Self>, BadResponse> {
        self.known.push(name);
        match &self.object[name] {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) if items.iter().all(Value::is_object) => Ok(items
                .iter()
                .enumerate()
                .map(|(i, item)| Self::new(item, format!("{}.{name}[{i}]", self.at)))
                .collect()),
            _ => Err(bad(format!("{}.{name} is not a list of objects", self.at))),
        }
    }

    /// The sum of the counts that nothing asked for, so call it last. A fraction is a time or a
    /// price, not a count.
    pub fn unknown(&self) -> Result<u64, BadResponse> {
        let known = |name: &str| self.known.contains(&name) || NOT_BILLED.contains(&name);
        let fields = self.object.as_object().into_iter().flatten();
        fields
            .filter(|(name, _)| !known(name))
            .filter(|(_, value)| value.as_f64().is_some_and(|n| n > 0.0 && n.fract() == 0.0))
            .map(|(_, value)| count(value))
            .sum::<Result<u64, _>>()
            .map_err(|fault| bad(format!("an unknown count in {} is {fault}", self.at)))
    }
}

fn count(value: &Value) -> Result<u64, &'static str> {
    match value.as_f64() {
        None => Err("not a number"),
        Some(n) if n < 0.0 => Err("negative"),
        Some(n) if n > LARGEST_COUNT => Err("too large"),
        Some(n) if n.fract() != 0.0 => Err("not a whole number"),
        Some(n) => Ok(n as u64),
    }
}

/// Takes a part out of the count that contains it, so that no token lands in two classes.
pub fn carve(whole: &mut u64, part: u64) -> u64 {
    let part = part.min(*whole);
    *whole -= part;
    part
}

/// A pass on the hold's own model.
pub fn pass(counts: impl IntoIterator<Item = (Class, u64)>) -> Pass {
    let mut pass = Pass::default();
    for (class, count) in counts {
        pass.add(class, count);
    }
    pass
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_leads_only_through_objects() {
        let flat = json!({"details.cached": 7});
        let mut counts = Counts::new(&flat, "usage");
        assert_eq!((counts.given("details.cached"), counts.unknown()), (Ok(None), Ok(7)));
        assert!(Counts::new(&json!("text"), "usage").given("details.cached").is_err());
        assert_eq!(Counts::new(&Value::Null, "usage").given("details.cached"), Ok(None));
    }
}
