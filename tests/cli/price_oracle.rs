//! Charges, from request to settle, against those of PyPI `genai-prices`.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jiff::Timestamp;
use paveo::money::Usd;
use paveo::prices::{Card, Model, Prices, Table, tier_name};
use paveo::providers::{Class, Shape, Tier};
use serde_json::{Value, json};

use crate::harness::{Home, Run, python, repo, usd};

const POLICY: &str = "\
version: 1
budgets: [{id: all, period: total, limit_usd: 1000000}]
agents: [{id: default, models: {allow: ['*']}, allowances: {web_search: 1}}]
audit: {sync: false}
";

/// LiteLLM's rates for these are the dearer.
const DISPUTED: &[&str] = &[
    "deepseek/deepseek-v3.2",
    "fireworks/accounts/fireworks/models/deepseek-v4-flash-0731",
    "fireworks/accounts/fireworks/models/gemma-3-27b-it",
    "mistral/mistral-medium",
    "mistral/open-mistral-nemo",
    "together/Qwen/Qwen4-Max",
    "together/meta-llama/Llama-3.3-70B-Instruct-Turbo",
    "xai/grok-code-fast",
    "xai/grok-code-fast-1",
    "xai/grok-code-fast-1-0825",
];

/// Disjoint counts for one call.
#[derive(Debug)]
struct Call<'m> {
    model: &'m Model,
    tier: Tier,
    counts: BTreeMap<Class, u64>,
}

impl<'m> Call<'m> {
    /// Any tier that the model has, and any of the classes that it has rates for.
    fn any(rng: &mut Rng, model: &'m Model) -> Self {
        let period = model.sheet().current(Timestamp::now())[0];
        let card: &Card = rng.choice(&period.cards).unwrap();
        let reported = |class: &Class| match model.native_shape() {
            Shape::Openai => !matches!(
                class,
                Class::WebSearch
                    | Class::FileSearch
                    | Class::CacheWriteLong
                    | Class::AudioCacheRead
                    | Class::ImageOutput
            ),
            Shape::Gemini => !matches!(class, Class::WebSearch),
            _ => true,
        };
        let mut counts = BTreeMap::new();
        for class in card.usd.keys().copied().filter(reported) {
            let count = match class {
                // Either side of the long-prompt threshold, by one token if nothing else is counted.
                Class::Input if card.above > 0 => card.above + rng.u64(0..=1),
                Class::Input | Class::Output => rng.u64(1..4000),
                _ if rng.bool() => continue,
                Class::WebSearch => rng.u64(1..5),
                _ => rng.u64(1..20_000),
            };
            counts.insert(class, count);
        }
        Self { model, tier: card.tier, counts }
    }

    fn sum(&self, classes: &[Class]) -> u64 {
        classes.iter().filter_map(|class| self.counts.get(class)).sum()
    }

    fn prompt(&self) -> u64 {
        self.counts.range(..Class::Output).map(|(_, count)| count).sum()
    }

    fn completion(&self) -> u64 {
        self.sum(&[Class::Output, Class::AudioOutput, Class::ImageOutput])
    }

    /// The check's message, and the provider's response.
    fn exchange(&self) -> (Value, Value) {
        let (id, tier, of) = (self.model.id(), tier_name(self.tier), |class| self.sum(&[class]));
        let messages = json!([{"role": "user", "content": "hi"}]);
        let chat = json!({"model": id, "max_tokens": 4000, "messages": messages});
        let (request, response) = match self.model.native_shape() {
            Shape::Embeddings => (
                json!({"model": id, "input": "hi"}),
                json!({"usage": {"prompt_tokens": self.prompt()}}),
            ),
            Shape::Anthropic => (
                chat,
                json!({"usage": {
                    "input_tokens": of(Class::Input),
                    "cache_read_input_tokens": of(Class::CacheRead),
                    "cache_creation_input_tokens": of(Class::CacheWrite) + of(Class::CacheWriteLong),
                    "cache_creation": {"ephemeral_5m_input_tokens": of(Class::CacheWrite), "ephemeral_1h_input_tokens": of(Class::CacheWriteLong)},
                    "output_tokens": of(Class::Output),
                    "server_tool_use": {"web_search_requests": of(Class::WebSearch)},
                    "speed": tier.replace("priority", "fast"),
                }}),
            ),
            Shape::Gemini => (
                json!({"model": id, "contents": "hi", "config": {"max_output_tokens": 4000}}),
                json!({"usageMetadata": {
                    "promptTokenCount": self.prompt(),
                    "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": of(Class::AudioInput) + of(Class::AudioCacheRead)}],
                    "cachedContentTokenCount": of(Class::CacheRead) + of(Class::AudioCacheRead),
                    "cacheTokensDetails": [{"modality": "AUDIO", "tokenCount": of(Class::AudioCacheRead)}],
                    "candidatesTokenCount": self.completion(),
                    "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": of(Class::ImageOutput)}],
                    "serviceTier": tier,
                }}),
            ),
            _ => (
                chat,
                json!({"service_tier": tier.replace("standard", "default"), "usage": {
                    "prompt_tokens": self.prompt(),
                    "prompt_tokens_details": {"cached_tokens": of(Class::CacheRead), "cache_write_tokens": of(Class::CacheWrite), "audio_tokens": of(Class::AudioInput)},
                    "completion_tokens": self.completion(),
                    "completion_tokens_details": {"audio_tokens": of(Class::AudioOutput)},
                }}),
            ),
        };
        (json!({"op": "check", "shape": self.model.native_shape(), "request": request}), response)
    }

    /// The same call in genai-prices' terms, where each count includes its narrower kinds.
    fn for_oracle(&self, at: &Value) -> Value {
        let id = self.model.id();
        let (provider, model) = match (id.split_once('/'), self.model.native_shape()) {
            (Some(("xai", model)), _) => ("x-ai", model),
            (Some(("moonshot", model)), _) => ("moonshotai", model),
            (Some(named), _) => named,
            (None, Shape::Anthropic) => ("anthropic", id),
            _ if id.starts_with("gemini") => ("google", id),
            _ => ("openai", id),
        };
        let context = match (provider, self.tier) {
            (_, Tier::Standard) => json!({}),
            ("anthropic", _) => json!({"speed": "fast"}),
            _ if id.ends_with("healthcare") => json!({"service_tier": "fast"}),
            (_, tier) => json!({"service_tier": tier}),
        };
        let usage = json!({
            "input_tokens": self.prompt(),
            "cache_read_tokens": self.sum(&[Class::CacheRead, Class::AudioCacheRead]),
            "cache_write_tokens": self.sum(&[Class::CacheWrite, Class::CacheWriteLong]),
            "cache_write_1h_tokens": self.sum(&[Class::CacheWriteLong]),
            "input_audio_tokens": self.sum(&[Class::AudioInput, Class::AudioCacheRead]),
            "cache_audio_read_tokens": self.sum(&[Class::AudioCacheRead]),
            "output_tokens": self.completion(),
            "output_audio_tokens": self.sum(&[Class::AudioOutput]),
            "output_image_tokens": self.sum(&[Class::ImageOutput]),
            "web_searches": self.sum(&[Class::WebSearch]),
        });
        json!({"provider": provider, "model": model, "at": at, "context": context, "usage": usage})
    }

    /// The row of the list in `docs/prices.md` under which this call may differ.
    fn listed_difference(&self) -> Option<&'static str> {
        let id = self.model.id();
        let is = |starts: &[&str]| starts.iter().any(|start| id.starts_with(start));
        let has = |classes: &[Class]| self.sum(classes) > 0;
        let tiered = self.tier != Tier::Standard;
        let ultrafast = self.tier == Tier::Ultrafast;
        let older_gemini = is(&["gemini-2", "gemini-3", "gemini-flash", "gemini-pro"]);
        let rows = [
            ("tier", tiered && (older_gemini || is(&["fireworks/"]))),
            ("tier", ultrafast && is(&["gpt-6-astra", "gpt-6.1-sol"])),
            (
                "premium cache write",
                tiered && id.ends_with("healthcare") && has(&[Class::CacheWrite]),
            ),
            (
                "audio",
                is(&["gpt-4o-", "gemini-2.5-flash-image"])
                    && has(&[Class::AudioInput, Class::AudioOutput]),
            ),
            ("long prompt", id == "gpt-5.6-cyber" && self.prompt() > 272_000),
            ("search model", id.contains("-search-")),
            ("search fee", is(&["claude-2", "claude-3", "claude-v1"]) && has(&[Class::WebSearch])),
            ("image tool", id.contains("gpt-image")),
            ("disputed", DISPUTED.contains(&id)),
        ];
        rows.into_iter().find_map(|(row, applies)| applies.then_some(row))
    }
}

#[test]
fn charges_agree_with_genai_prices() {
    let Some(mut python) = python("charges_agree_with_genai_prices") else {
        return;
    };
    let prices = Prices::new(Table::embedded().into(), &BTreeMap::new());
    let mut rng = Rng::with_seed(3);
    // Many calls on the three providers' own models, which have the most classes and tiers.
    let ids = prices.table().ids().flat_map(|id| vec![id; if id.contains('/') { 2 } else { 12 }]);
    let calls: Vec<_> = ids.map(|id| Call::any(&mut rng, prices.model(id).unwrap())).collect();

    let home = Home::with_policy(POLICY);
    let mut socket = home.connect();
    // Every check comes first, since a call that outruns its hold suspends its model.
    let holds: Vec<_> = calls.iter().map(|call| socket.ask(&call.exchange().0)).collect();
    let admitted: BTreeMap<_, _> =
        home.records().into_iter().map(|record| (record["seq"].as_u64(), record)).collect();
    let (mut ours, mut asked) = (Vec::new(), Vec::new());
    for (call, hold) in calls.iter().zip(&holds) {
        assert_eq!(hold["decision"], "allow", "{}: {hold}", call.model.id());
        let settle = json!({"op": "settle", "reservation_id": hold["reservation_id"], "response": call.exchange().1});
        ours.push(usd(&socket.ask(&settle)["cost_usd"]));
        asked.push(call.for_oracle(&admitted[&hold["seq"].as_u64()]["ts"]));
    }
    let oracle = python.arg(repo("tests/cli/price_oracle.py"));
    let theirs = Run::of(oracle, json!(asked).to_string().as_bytes()).exits(0);
    let theirs: Vec<Option<Usd>> = serde_json::from_str(&theirs.stdout).unwrap();

    let mut tally: BTreeMap<_, usize> = BTreeMap::new();
    let mut unexplained = BTreeSet::new();
    for ((call, ours), theirs) in calls.iter().zip(ours).zip(theirs) {
        let verdict = match (theirs, call.listed_difference()) {
            (None, _) => "not in genai-prices",
            (Some(theirs), _) if ours == theirs => "equal",
            (Some(theirs), Some(difference)) if ours > theirs || call.tier == Tier::Flex => {
                difference
            }
            (Some(theirs), _) => {
                unexplained.insert(format!(
                    "{} {:?} {:?}: {ours} against {theirs}",
                    call.model.id(),
                    call.tier,
                    call.counts
                ));
                continue;
            }
        };
        *tally.entry(verdict).or_default() += 1;
    }
    println!("{tally:?}");
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    assert!(tally["equal"] > calls.len() * 2 / 3, "{tally:?}");
}
