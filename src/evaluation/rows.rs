//! Labelled JSON Lines.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

/// A confusion matrix grows as the square of this.
const MOST_LABELS: usize = 1000;
const LONGEST_LABEL_BYTES: usize = 200;

pub struct Row {
    /// In its file, from 1.
    pub line: usize,
    /// As the file has it: a string, a number or a boolean.
    pub label: Value,
    pub text: String,
    /// The text says what the label means, and is not an example of it.
    pub is_description: bool,
}

/// The same for `1`, `1.0`, `"1"` and `"1 "`.
pub fn name(label: &Value) -> String {
    match (label, label.as_f64()) {
        (Value::String(name), _) => name.trim().into(),
        (_, Some(number)) if label.is_f64() => number.to_string(),
        _ => label.to_string(),
    }
}

/// No error quotes a row, which may be anyone's private text.
pub fn parse(lines: &str, may_describe: bool) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (number, line) in (1..).zip(lines.lines()) {
        // Files that were joined may each have brought a byte-order mark.
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            rows.push(row(number, line, may_describe).with_context(|| format!("line {number}"))?);
        }
    }
    ensure!(!rows.is_empty(), "it has no rows");
    ensure!(by_label(&rows).len() <= MOST_LABELS, "it has over {MOST_LABELS} different labels");
    Ok(rows)
}

fn row(number: usize, line: &str, may_describe: bool) -> Result<Row> {
    #[derive(Deserialize)]
    struct Fields {
        text: Option<Value>,
        label: Option<Value>,
        description: Option<Value>,
    }
    ensure!(line.starts_with('{'), "this is not a JSON object with a `text` and a `label`");
    let Fields { text, label, description } = serde_json::from_str(line).map_err(|why| {
        let fault = if why.is_data() { "a field is given twice" } else { "this is not JSON" };
        anyhow!("{fault} (column {})", why.column())
    })?;
    let label = label.filter(|label| !label.is_array() && !label.is_object());
    let label = label.context("a row needs a `label` that is a string, a number or a boolean")?;
    let fits = (1..=LONGEST_LABEL_BYTES).contains(&name(&label).len());
    ensure!(fits, "a `label` has from 1 to {LONGEST_LABEL_BYTES} bytes");
    let (text, is_description) = match (text, description) {
        (Some(Value::String(text)), _) => (text, false),
        (None, Some(Value::String(description))) if may_describe => (description, true),
        _ => bail!("a row needs a `text` that is a string"),
    };
    Ok(Row { line: number, label, text, is_description })
}

/// The places of each label's rows.
pub fn by_label(rows: &[Row]) -> BTreeMap<String, Vec<usize>> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for (at, row) in rows.iter().enumerate() {
        places.entry(name(&row.label)).or_default().push(at);
    }
    places
}

/// The places, in order, of up to `each` rows of every label.
pub fn sample(rows: &[Row], each: Option<usize>, seed: u64) -> Vec<usize> {
    let (mut random, mut chosen) = (fastrand::Rng::with_seed(seed), Vec::new());
    for mut places in by_label(rows).into_values() {
        random.shuffle(&mut places);
        chosen.extend(places.into_iter().take(each.unwrap_or(usize::MAX)));
    }
    chosen.sort_unstable();
    chosen
}
