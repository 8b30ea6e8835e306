//! Whether a text is JSON, and if not, where it goes wrong.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let subject = "(?:this |that |the following |the |my )?";
    let lead = format!(
        r"(?i)^(?:please |can you |could you )?(?:(?:validate|lint|check) {subject}json(?: for me)?|(?:is |check (?:if|whether) ){subject}(?:json )?(?:is )?(?:a )?valid(?: json)?)[?:.\s]+"
    );
    Regex::new(&lead).expect("a valid pattern")
});

pub fn answer(text: &str) -> Option<Value> {
    let lead = LEAD.find(text).filter(|lead| lead.as_str().to_lowercase().contains("json"))?;
    let document = unfenced(&text[lead.end()..]);
    if !document.starts_with(['{', '[']) {
        return None;
    }
    let Err(error) = serde_json::from_str::<IgnoredAny>(document) else {
        return Some(json!({"ok": true, "valid": true}));
    };
    // Words after the document are more of the request, which was then not all understood.
    let ending = document.rsplit(['}', ']', '"']).next().unwrap_or_default();
    let is_open_string = error.to_string().starts_with("EOF while parsing a string");
    if ending.contains('?')
        || (!is_open_string
            && ending
                .split_whitespace()
                .filter(|word| word.starts_with(char::is_alphabetic))
                .count()
                > 1)
    {
        return None;
    }
    let line = document.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let column = line.char_indices().take_while(|(at, _)| *at < error.column()).count();
    let said = error.to_string();
    let fault = said.rsplit_once(" at line ").map_or(&*said, |(fault, _)| fault);
    Some(
        json!({"ok": true, "valid": false, "error": fault, "line": error.line(), "column": column}),
    )
}

fn unfenced(text: &str) -> &str {
    let text = text.trim_end_matches('?').trim_end();
    let inside = text.strip_prefix('`').and_then(|text| text.strip_suffix('`'));
    inside.map_or(text, |text| text.trim_matches('`').trim_start_matches("json").trim())
}
