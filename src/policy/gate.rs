//! From the policy's `gate:` to a [`Gate`].

use std::collections::BTreeMap;
use std::time::Duration;

use super::cursor::{At, Entry, Fields};
use super::document::Node;
use super::read::TOKENS;
use crate::gate::detect::Detector;
use crate::gate::evaluator::{Provider, Settings, jev};
use crate::gate::question::{Criterion, DIRECT, FRONTIER, Form, Question, Topic, VIOLATION};
use crate::gate::{Gate, Scale};
use crate::protocol::Downstream;

/// Jev's limit.
const MOST_LABELS: usize = 255;

const PROVIDERS: &[(&str, Provider)] = &[
    ("local", Provider::Local),
    ("jev", Provider::Jev),
    ("heuristic", Provider::Heuristic),
    ("cascade", Provider::Cascade),
];

#[derive(Default)]
pub struct Gating {
    pub gate: Gate,
    pub downstream: Option<Downstream>,
}

pub fn read(top: &Fields, has_encoder: bool) -> Gating {
    let Some(fields) =
        top.fields("gate", &["evaluator", "questions", "privacy", "downstream", "egress"])
    else {
        return Gating::default();
    };
    let mut gate = Gate::default();
    let keys =
        ["provider", "mode", "model", "base_url", "timeout_ms", "fail_mode", "weights", "sure"];
    if let Some(fields) = fields.fields("evaluator", &keys) {
        evaluator(&fields, &mut gate.evaluator);
        let modes = [("closed", false), ("open", true)];
        set(&mut gate.rules.fails_open, &fields, "fail_mode", |at| at.choice(&modes));
    }
    if let Some(fields) = fields.fields("questions", &["intent", "risk", "sensitive", "custom"]) {
        questions(&fields, &mut gate, has_encoder);
    }
    let keys = [
        "mask_before_evaluate",
        "detectors",
        "local_detection_counts_as_sensitive",
        "log_masked_payload",
    ];
    if let Some(fields) = fields.fields("privacy", &keys) {
        privacy(&fields, &mut gate);
    }
    if let Some(fields) = fields.fields(
        "egress",
        &["injection", "sensitive", "exfiltration", "refuse_identifiers", "taint_seconds"],
    ) {
        egress(&fields, &mut gate);
    }
    let downstream = fields.fields("downstream", &["provider", "model", "max_tokens"]);
    Gating { gate, downstream: downstream.as_ref().and_then(self::downstream) }
}

/// Leaves the default if the key is absent or wrong.
fn set<'a, T>(
    place: &mut T,
    fields: &Fields<'a>,
    key: &str,
    read: impl FnOnce(&At<'a>) -> Option<T>,
) {
    if let Some(value) = fields.get(key).and_then(read) {
        *place = value;
    }
}

fn probability(at: &At) -> Option<f64> {
    at.number(0.0..=1.0)
}

fn evaluator(fields: &Fields, settings: &mut Settings) {
    set(&mut settings.provider, fields, "provider", |at| at.choice(PROVIDERS));
    set(&mut settings.is_mock, fields, "mode", |at| at.choice(&[("live", false), ("mock", true)]));
    set(&mut settings.model, fields, "model", |at| at.text().map(String::from));
    set(&mut settings.timeout, fields, "timeout_ms", |at| {
        at.count(1..=30_000).map(Duration::from_millis)
    });
    set(&mut settings.sure, fields, "sure", probability);
    settings.weights = fields.get("weights").and_then(At::text).map(Into::into);
    settings.base_url = fields.get("base_url").and_then(|at| {
        let url = at.text()?;
        jev::endpoint(url).map_or_else(|why| at.refuse(why), |_| Some(url.into()))
    });
    if let Some(mode) = fields.get("mode").filter(|_| settings.is_mock && settings.asks_jev()) {
        mode.warn("is `mock`, whose answers are made up from keywords and protect nothing");
    }
    if let Some(provider) =
        fields.get("provider").filter(|_| settings.provider == Provider::Heuristic)
    {
        provider.warn("is `heuristic`, which only matches keywords; `local` is a learned model");
    }
}

fn questions(fields: &Fields, gate: &mut Gate, has_encoder: bool) {
    if let Some(intent) = fields.fields("intent", &["instructions", "criteria", "min_confidence"]) {
        reword(&intent, Topic::Intent, gate);
        set(&mut gate.rules.min_confidence, &intent, "min_confidence", probability);
    }
    if let Some(risk) =
        fields.fields("risk", &["instructions", "criteria", "scale_min", "block_above"])
    {
        let levels = reword(&risk, Topic::Risk, gate);
        gate.rules.risk = scale(&risk, "block_above", gate.rules.risk, levels);
    }
    if let Some(sensitive) = fields.fields("sensitive", &["instructions", "threshold"]) {
        reword(&sensitive, Topic::Sensitive, gate);
        set(&mut gate.rules.sensitive_at, &sensitive, "threshold", probability);
    }
    for Entry { key, label, value } in
        fields.get("custom").and_then(At::entries).unwrap_or_default()
    {
        if gate.questions.iter().any(|question| question.name == key) {
            label.error(format_args!("has `{key}`, which is a built-in question's name"));
        } else if gate.evaluator.asks_local() && !has_encoder {
            value
                .error("needs the sentence encoder; run `paveo gate pull`, or use `provider: jev`");
        }
        gate.questions.extend(custom(key, &value, gate.evaluator.asks_local()));
    }
}

fn custom(name: &str, at: &At, is_local: bool) -> Option<Question> {
    let fields = at.fields(&["instructions", "criteria"])?;
    let mut question = Question { name: name.into(), ..Question::built_in(Topic::Custom) };
    set(&mut question.instructions, &fields, "instructions", |at| at.text().map(String::from));
    let criteria = fields.require("criteria")?;
    let labels = labels(&criteria.entries()?);
    if !(2..=MOST_LABELS).contains(&labels.len()) {
        return criteria.refuse(format_args!("must have from 2 to {MOST_LABELS} labels"));
    }
    // The encoder does not read the instructions, so a bare `yes` would leave it guessing.
    for (label, _) in labels.iter().filter(|(_, it)| is_local && **it == Criterion::default()) {
        criteria.error(format_args!("has `{label}`, which needs a description or examples"));
    }
    Some(Question { form: Form::Choice(labels), ..question })
}

fn labels(entries: &[Entry]) -> BTreeMap<String, Criterion> {
    let criterion = |at: &At| match at.node {
        Node::Null => Some(Criterion::default()),
        Node::Map(_) => at.fields(&["description", "examples"]).map(|fields| Criterion {
            description: fields.get("description").and_then(At::text).map(String::from),
            examples: fields.texts("examples").into_iter().map(|(_, text)| text.into()).collect(),
        }),
        _ => Some(Criterion { description: Some(at.text()?.into()), examples: Vec::new() }),
    };
    entries
        .iter()
        .map(|entry| (entry.key.into(), criterion(&entry.value).unwrap_or_default()))
        .collect()
}

/// Puts the policy's own words in a built-in question, and returns how many levels it then has.
fn reword(fields: &Fields, topic: Topic, gate: &mut Gate) -> usize {
    let Some(question) = gate.questions.iter_mut().find(|question| question.topic == topic) else {
        return 0;
    };
    set(&mut question.instructions, fields, "instructions", |at| at.text().map(String::from));
    set(&mut question.form, fields, "criteria", |at| match topic {
        Topic::Intent => {
            let routes = at.fields(&[DIRECT, FRONTIER, VIOLATION])?;
            for route in [DIRECT, FRONTIER, VIOLATION] {
                routes.require(route);
            }
            Some(Form::Choice(labels(routes.entries())))
        }
        _ => match at.list().iter().filter_map(At::text).map(String::from).collect::<Vec<_>>() {
            levels if levels.len() < 2 => at.refuse("must list at least two levels"),
            levels => Some(Form::Score(levels)),
        },
    });
    let reworded = fields.get("instructions").or(fields.get("criteria"));
    if let Some(at) =
        reworded.filter(|_| gate.evaluator.asks_local() && *question != Question::built_in(topic))
    {
        at.error("rewords a question, which the local model cannot read; leave it out, or use `provider: jev`");
    }
    if let Form::Score(levels) = &question.form { levels.len() } else { 0 }
}

fn scale(fields: &Fields, key: &str, mut scale: Scale, levels: usize) -> Scale {
    set(&mut scale.min, fields, "scale_min", |at| at.number(-1000.0..=1000.0));
    Scale { limit: limit(fields, key, scale, levels), ..scale }
}

/// A default that the policy's own scale has left behind is an error too.
fn limit(fields: &Fields, key: &str, scale: Scale, levels: usize) -> f64 {
    let range = scale.min..=scale.min + (levels - 1) as f64;
    let given = if range.contains(&scale.limit) { fields.get(key) } else { fields.require(key) };
    given.and_then(|at| at.number(range)).unwrap_or(scale.limit)
}

fn privacy(fields: &Fields, gate: &mut Gate) {
    set(&mut gate.masks_for_evaluator, fields, "mask_before_evaluate", At::flag);
    set(&mut gate.logs_masked_text, fields, "log_masked_payload", At::flag);
    set(
        &mut gate.rules.detectors_count_as_sensitive,
        fields,
        "local_detection_counts_as_sensitive",
        At::flag,
    );
    set(&mut gate.detectors, fields, "detectors", |at| {
        let names = Detector::ALL.map(|detector| (detector.name(), detector));
        Some(at.list().iter().filter_map(|name| name.choice(&names)).collect())
    });
    if let Some(at) = fields.get("log_masked_payload").filter(|_| gate.logs_masked_text) {
        at.warn("is true, so the log keeps every text, with whatever the detectors miss");
    }
}

fn egress(fields: &Fields, gate: &mut Gate) {
    set(&mut gate.taint, fields, "taint_seconds", |at| {
        at.count(1..=86_400).map(Duration::from_secs)
    });
    set(&mut gate.rules.outbound_refuses_identifiers, fields, "refuse_identifiers", At::flag);
    if let Some(injection) = fields
        .fields("injection", &["instructions", "criteria", "scale_min", "flag_above", "action"])
    {
        let levels = reword(&injection, Topic::Injection, gate);
        gate.rules.injection = scale(&injection, "flag_above", gate.rules.injection, levels);
        let actions = [("flag", false), ("block", true)];
        set(&mut gate.rules.blocks_injections, &injection, "action", |at| at.choice(&actions));
    }
    if let Some(sensitive) = fields.fields("sensitive", &["threshold"]) {
        set(&mut gate.rules.outbound_sensitive_at, &sensitive, "threshold", probability);
    }
    let keys = ["instructions", "criteria", "scale_min", "block_above", "tainted_block_above"];
    if let Some(fields) = fields.fields("exfiltration", &keys) {
        let levels = reword(&fields, Topic::Exfiltration, gate);
        let rules = &mut gate.rules;
        rules.exfiltration = scale(&fields, "block_above", rules.exfiltration, levels);
        let tainted = Scale { limit: rules.tainted_exfiltration_limit, ..rules.exfiltration };
        // Taint never loosens a limit.
        rules.tainted_exfiltration_limit =
            limit(&fields, "tainted_block_above", tainted, levels).min(rules.exfiltration.limit);
    }
}

fn downstream(fields: &Fields) -> Option<Downstream> {
    let providers = [
        ("anthropic", Some(("anthropic", "claude-opus-5"))),
        ("openai", Some(("openai", "gpt-4o"))),
        ("none", None),
    ];
    let model = fields.get("model").and_then(At::text);
    let max_tokens = fields.get("max_tokens").and_then(|at| at.count(TOKENS)).unwrap_or(4096);
    let (provider, usual) = fields.require("provider")?.choice(&providers)??;
    Some(Downstream { provider: provider.into(), model: model.unwrap_or(usual).into(), max_tokens })
}
