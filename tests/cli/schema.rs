//! The policy's JSON Schema, held to what the reader accepts.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, LazyLock};

use jsonschema::Validator;
use paveo::policy::{self, starters};
use paveo::prices::Table;
use serde_json::{Value, json};

use crate::harness::{self, repo};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(starters::SCHEMA).unwrap());
static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| jsonschema::draft7::new(&SCHEMA).unwrap());
static TABLE: LazyLock<Arc<Table>> = LazyLock::new(|| Arc::new(Table::embedded()));

/// Near no key or choice, so that the reader answers it by listing them all.
const STRANGER: &str = "zzzzzzzzzzzz";

const EVERY_KEY: &str = "
$schema: policy.schema.json
version: 1
policy_id: all
timezone: Asia/Tokyo
defaults: {decision: deny, fail_open: false, assumed_max_output_tokens: 4096}
budgets: [{id: all, period: week, limit_usd: 2.5, per: session, agents: [a], shared: false}]
agents:
  - id: a
    extends: codex
    mode: shadow
    budget: {period: hour, limit_usd: '1.00', per: principal, shared: false}
    models: {allow: [own], deny: [own]}
    max_output_tokens: 100
    regional: true
    inspect: {prompts: true, arguments: [refund], results: [find]}
    accept: {betas: ['files-*'], parameters: [mine]}
    allowances: {web_search: 1}
    tools:
      deny: [erase]
      allow:
        - name: refund
          constraints:
            a: {max: 2.5, min: '1', in: [x], equals: x, matches: x+, not_matches: [y],
                shell: own, patch: own, path: {guard: own, access: read, optional: true}}
          other_arguments: allow
          when_tainted: {constraints: {}}
          requires: {tool: find, same: [a]}
          rate: {calls: 2, seconds: 60}
          repeat: {seconds: 60, same: [a]}
        - {name: find}
guards:
  own:
    extends: built-in
    disable: [git-clean]
    rules:
      - {id: a, why: b, sql: [c], except_sql: [d], read: [e], write: [f], delete: [g], except: [h],
         except_ignored: [i], except_absent: [j],
         commands: [{program: [a], subcommand: [b], flags: [-c], arguments: [d], unless: [-e]}]}
    programs:
      - {names: [a], operands: script, language: sql, skip: 1, filter: true, setup: true, valued: [-a], text: [-b],
         output: [-c], inline: [-d], script: [-e], chdir: [-f], module: [-g], in_place: [-h], recursive: [-i],
         shows: [-y], builds: [-z],
         paired: [-j]}
    functions: {runs: [a], opens: [b], writes: [c], copies: [g], removes: [d], removes_tree: [e], queries: [f], drops: [h]}
    variables: {A: a}
prices:
  own: {input_per_mtok: 1, output_per_mtok: 2, cached_input_per_mtok: 0.1, max_input_tokens: 9, max_output_tokens: 9}
alerts: {command: [tell], at_percent: [80]}
audit: {sync: true, segment_bytes: 4096}
gate:
  evaluator: {provider: jev, mode: mock, model: m, base_url: 'https://a.example', timeout_ms: 9, fail_mode: open, weights: w, sure: 0.5}
  questions:
    intent:
      instructions: i
      criteria: {DIRECT_CODE_EXEC: a, FRONTIER_AGENT_REQUIRED: b, POLICY_VIOLATION: c}
      min_confidence: 0.5
    risk: {instructions: i, criteria: [a, b], scale_min: 1, block_above: 1.5}
    sensitive: {instructions: i, threshold: 0.5}
    custom: {}
  privacy: {mask_before_evaluate: true, detectors: [ssn], local_detection_counts_as_sensitive: true, log_masked_payload: false}
  downstream: {provider: openai, model: m, max_tokens: 9}
  egress:
    injection: {instructions: i, criteria: [a, b], scale_min: 1, flag_above: 1.5, action: block}
    sensitive: {threshold: 0.5}
    exfiltration: {instructions: i, criteria: [a, b], scale_min: 1, block_above: 2, tainted_block_above: 1}
    refuse_identifiers: true
    taint_seconds: 9
";

fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

/// The reader's first error.
fn fault(policy: &Value) -> Option<String> {
    let text = serde_yaml::to_string(policy).unwrap();
    let error = policy::load(text.as_bytes(), &TABLE).err();
    error.map(|finding| finding.message)
}

/// Every value of `document`, as a JSON pointer and the schema that describes it.
fn places(document: &Value, at: String, schema: &'static Value) -> Vec<(String, &'static Value)> {
    let mut schema = schema.pointer("/anyOf/0").filter(|_| !at.is_empty()).unwrap_or(schema);
    if let Some(target) = schema["$ref"].as_str() {
        schema = SCHEMA.pointer(&target[1..]).unwrap();
    }
    let mut found = vec![(at.clone(), schema)];
    for (index, item) in document.as_array().into_iter().flatten().enumerate() {
        found.extend(places(item, format!("{at}/{index}"), &schema["items"]));
    }
    for (key, value) in document.as_object().into_iter().flatten() {
        let named = schema["properties"].get(key);
        let described = named.unwrap_or(&schema["additionalProperties"]);
        found.extend(places(value, format!("{at}/{key}"), described));
    }
    found
}

fn edited(policy: &Value, at: &str, edit: impl FnOnce(&mut Value)) -> Value {
    let mut policy = policy.clone();
    edit(policy.pointer_mut(at).unwrap());
    policy
}

/// The keys or choices that the reader offers in place of [`STRANGER`].
fn offered(policy: &Value) -> Option<BTreeSet<String>> {
    let text = serde_yaml::to_string(policy).unwrap();
    let findings = policy::lint(text.as_bytes(), &TABLE, true).findings;
    let (_, list) = findings.iter().find_map(|found| found.message.split_once("use one of: "))?;
    Some(list.split(", ").map(String::from).collect())
}

#[test]
fn the_starters_and_sample_policies_are_valid() {
    jsonschema::meta::validate(&SCHEMA).unwrap();
    let samples = [
        EVERY_KEY,
        &harness::policy("{id: all, period: total, limit_usd: 1}"),
        &fs::read_to_string(repo("tests/peer/policy.json")).unwrap(),
    ];
    for text in starters::ALL.iter().map(|(_, text)| *text).chain(samples) {
        let policy = yaml(text);
        VALIDATOR.validate(&policy).unwrap();
        assert_eq!(fault(&policy), None);
    }
}

#[test]
fn typical_slips_are_invalid() {
    for (right, wrong) in [
        ("version: 1", "version: 2"),
        ("budgets:", "budget:"),
        ("limit_usd: 2.5", "limit: 2.5"),
        ("limit_usd: 2.5", "limit_usd: $2.50"),
        ("limit_usd: 2.5", "limit_usd: '2,50'"),
        ("period: week", "period: weekly"),
        ("{period: hour", "{id: mine, period: hour"),
        ("allow: [own]", "allow: own"),
        ("web_search", "websearch"),
        ("sync: true", "sync: 'true'"),
    ] {
        let policy = yaml(&EVERY_KEY.replace(right, wrong));
        assert!(!VALIDATOR.is_valid(&policy), "{wrong}");
        assert!(fault(&policy).is_some(), "{wrong}");
    }
}

#[test]
fn its_keys_and_choices_are_the_readers() {
    let policy = yaml(EVERY_KEY);
    for (at, schema) in places(&policy, String::new(), &SCHEMA) {
        let value = policy.pointer(&at).unwrap();
        if value.is_object() {
            let properties = schema["properties"].as_object();
            let keys = properties.map(|keys| keys.keys().cloned().collect());
            let stranger = edited(&policy, &at, |map| map[STRANGER] = true.into());
            assert_eq!(offered(&stranger), keys, "{at}");
            assert!(!VALIDATOR.is_valid(&stranger), "{at}");
            for (key, property) in properties.into_iter().flatten() {
                assert!(property["description"].is_string(), "{at}/{key}");
                let is_sampled = value.get(key).is_some()
                    || at.ends_with("/allowances")
                    || at.ends_with("/allow/1");
                assert!(is_sampled, "EVERY_KEY lacks {at}/{key}");
            }
        } else if let Some(choices) = schema["enum"].as_array() {
            let words = choices.iter().filter_map(Value::as_str).map(String::from);
            let stranger = edited(&policy, &at, |value| *value = STRANGER.into());
            let offered = offered(&stranger).unwrap_or_default();
            assert_eq!(offered, words.collect(), "{at}");
        }
    }
}

#[test]
fn it_agrees_with_the_reader_on_any_one_change() {
    let whole = yaml(EVERY_KEY);
    let long = "x".repeat(257);
    let values = json!([
        null,
        true,
        -1,
        0,
        1.5,
        4095,
        4096,
        1_000_000_001,
        1u64 << 41,
        "",
        "word",
        "5000",
        "0.5",
        "-1",
        long,
        [],
        ["a"],
        {}
    ]);
    for (at, _) in places(&whole, String::new(), &SCHEMA) {
        // Only the part that changes, since reading all of it each time takes minutes.
        let (part, mut policy) = (at.split('/').nth(1).unwrap_or_default(), whole.clone());
        if part != "agents" {
            policy["agents"] = json!([{"id": "a"}]);
        }
        let needed = ["version", "agents", part, if part == "agents" { "guards" } else { part }];
        policy.as_object_mut().unwrap().retain(|key, _| at.is_empty() || needed.contains(&&**key));
        let replace = |new: &Value| edited(&policy, &at, |value| *value = new.clone());
        let remove =
            |key| edited(&policy, &at, |map| drop(map.as_object_mut().unwrap().remove(key)));
        let map = policy.pointer(&at).unwrap().as_object();
        let removals = map.into_iter().flat_map(|map| map.keys()).map(remove);
        let replacements = values.as_array().unwrap().iter().map(replace);
        for changed in replacements.chain(removals) {
            let (fault, is_valid) = (fault(&changed), VALIDATOR.is_valid(&changed));
            // Only the reader knows which names exist, and what one key allows another.
            let names_nothing = |fault: &str| {
                [
                    "no agent here",
                    "one ceiling for all hosts",
                    "time zone database",
                    "is never met",
                    "cannot read",
                    "must be a number from",
                    "_above`",
                    "no guard here",
                    "no inherited rule",
                ]
                .iter()
                .any(|cause| fault.contains(cause))
            };
            if !fault.as_deref().is_some_and(names_nothing) {
                let value = changed.pointer(&at).unwrap();
                assert_eq!(is_valid, fault.is_none(), "{at} = {value}: {fault:?}");
            }
        }
    }
}
