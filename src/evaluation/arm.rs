//! The policy's gate with one evaluator in it, and what it makes of many texts.

use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::Result;
use clap::ValueEnum;
use jiff::Timestamp;

use super::metrics::{Latency, Metrics};
use super::purse::{Empty, SocketPurse};
use super::results::{Cost, Measured, Mode};
use super::zero_shot::{self, ZeroShot};
use super::{Prediction, Task};
use crate::doors::Caller;
use crate::gate::evaluator::{Evaluator, Provider, Purse, Settings, jev};
use crate::gate::question::{Form, round};
use crate::gate::{Findings, Gate};
use crate::home::Home;
use crate::money::Usd;
use crate::parallel;
use crate::policy::Policy;
use crate::protocol::{Downstream, Refusal};
use crate::providers::{Attempt, Bound, Tier};

/// A slow answer is to be measured, not cut off as the policy would.
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);
/// Room for a little thinking before the JSON.
const ZERO_SHOT_OUTPUT_CAP: u64 = 1024;
/// For estimates only.
const USUAL_OUTPUT_TOKENS: u64 = 40;
const USUAL_BYTES_A_TOKEN: usize = 4;
const KEPT_TIMINGS: usize = 25;

#[derive(Clone, PartialEq, Eq)]
pub enum Spec {
    Gate(Provider),
    MockJev,
    ZeroShot { provider: String, model: String },
}

impl FromStr for Spec {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':') {
            Some((provider @ ("openai" | "anthropic"), model)) if !model.is_empty() => {
                Ok(Self::ZeroShot { provider: provider.into(), model: model.into() })
            }
            _ if text == "jev-mock" => Ok(Self::MockJev),
            _ => <Provider as ValueEnum>::from_str(text, false).map(Self::Gate).map_err(
                |_| "use local, heuristic, jev, jev-mock, cascade, openai:MODEL or anthropic:MODEL",
            ),
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gate(provider) => out.write_str(&format!("{provider:?}").to_lowercase()),
            Self::MockJev => out.write_str("jev-mock"),
            Self::ZeroShot { provider, model } => write!(out, "{provider}:{model}"),
        }
    }
}

pub struct Arm<'a> {
    pub spec: Spec,
    pub mode: Mode,
    missing_key: Option<&'static str>,
    /// The model that it pays for, or would if it were live.
    priced_as: Option<String>,
    gate: Gate,
    task: &'a Task,
    policy: &'a Policy,
    purse: Arc<SocketPurse>,
}

pub struct Run {
    pub measured: Measured,
    /// For each text, unless the arm was not run.
    pub predictions: Vec<Result<Prediction, String>>,
}

impl<'a> Arm<'a> {
    pub fn new(
        spec: Spec,
        task: &'a Task,
        policy: &'a Policy,
        home: &Home,
        caller: &Caller,
    ) -> Result<Self> {
        let (own, purse) = (&policy.gating.gate, Arc::new(SocketPurse::new(home, caller)));
        let timeout = own.evaluator.timeout.max(LEAST_TIMEOUT);
        let mut settings = Settings { timeout, may_go_by_spelling: true, ..own.evaluator.clone() };
        let (mut built, mut missing_key, mut priced_as) = (None, None, None);
        match &spec {
            Spec::Gate(provider) => settings.provider = *provider,
            Spec::MockJev => (settings.provider, settings.is_mock) = (Provider::Jev, true),
            Spec::ZeroShot { provider, model } => {
                let (provider, max_tokens) = (provider.into(), ZERO_SHOT_OUTPUT_CAP);
                let to = Downstream { provider, model: model.into(), max_tokens };
                let evaluator = ZeroShot::new(to, purse.clone())?;
                (missing_key, priced_as) = (evaluator.missing_key(), Some(model.clone()));
                built = Some(Arc::new(evaluator) as Arc<dyn Evaluator>);
            }
        }
        let asks_jev = built.is_none() && settings.asks_jev();
        if asks_jev {
            let has_key = env::var(jev::KEY_VARIABLE).is_ok_and(|key| !key.trim().is_empty());
            missing_key = (!has_key && !settings.is_mock).then_some(jev::KEY_VARIABLE);
            priced_as = Some(jev::priced_as(&settings.model));
        }
        let mode = match missing_key {
            Some(_) => Mode::NotRun,
            None if asks_jev && settings.is_mock => Mode::Mock,
            None => Mode::Live,
        };
        let gate = Gate {
            evaluator: settings,
            questions: task.questions.clone(),
            rules: own.rules.clone(),
            detectors: own.detectors.clone(),
            masks_for_evaluator: own.masks_for_evaluator,
            built: Mutex::new(built),
            ..Gate::default()
        };
        Ok(Self { spec, mode, missing_key, priced_as, gate, task, policy, purse })
    }

    pub fn is_zero_shot(&self) -> bool {
        matches!(self.spec, Spec::ZeroShot { .. })
    }

    pub fn asks_local(&self) -> bool {
        !self.is_zero_shot() && self.gate.evaluator.asks_local()
    }

    /// About what a live run would cost, if the arm is a paid one. A cascade's is as Jev's.
    pub fn estimate(&self, texts: &[&str]) -> Result<Option<Usd>> {
        let Some(model) = &self.priced_as else {
            return Ok(None);
        };
        let questions = self.gate.questions_for(self.task.kind);
        let mut fixed = zero_shot::rubric(&questions).len();
        for question in questions.iter().filter(|_| !self.is_zero_shot()) {
            if let Form::Choice(labels) = &question.form {
                fixed +=
                    labels.values().flat_map(|it| &it.examples).map(String::len).sum::<usize>();
            }
        }
        let mean = texts.iter().map(|text| text.len()).sum::<usize>() / texts.len().max(1);
        let attempt = Attempt {
            model: model.as_str().into(),
            output_cap: Some(USUAL_OUTPUT_TOKENS),
            tier: Some(Tier::Standard),
        };
        let input_tokens = (fixed + mean).div_ceil(USUAL_BYTES_A_TOKEN) as u64;
        let (bound, now) =
            (Bound { attempts: vec![attempt], input_tokens, ..Bound::default() }, Timestamp::now());
        let quote = self.policy.prices.quote(&bound, now, now);
        Ok(Some(quote.map_err(Refusal::from)?.total().times(texts.len() as u64)))
    }

    /// `truths` are the texts' labels, if they have any. Only a paid arm takes several at a time.
    pub fn run(
        &self,
        texts: &[&str],
        truths: &[String],
        concurrency: usize,
        tick: &(dyn Fn() + Sync),
    ) -> Run {
        let mut measured = Measured {
            name: self.spec.to_string(),
            mode: self.mode,
            is_zero_shot: self.is_zero_shot(),
            ..Measured::default()
        };
        if let Some(key) = self.missing_key {
            measured.note = Some(format!("{key} is not set"));
            return Run { measured, predictions: Vec::new() };
        }
        measured.setup_ms = self.asks_local().then(|| self.warm_up());
        let threads = if self.priced_as.is_some() { concurrency } else { 1 };
        let trials = parallel::map(texts, threads, |text| {
            let start = Instant::now();
            let Findings { evidence, by, .. } = self.inspect(text, &*self.purse);
            let (said, time) = (self.task.read(&self.gate.rules, &evidence), since(start));
            tick();
            (said, time, by)
        });
        let answered = trials.iter().filter(|(said, ..)| said.is_ok());
        let times: Vec<_> = answered.clone().map(|(_, time, _)| *time).collect();
        measured.model = answered.clone().find_map(|(.., by)| Some(by.as_ref()?.model.clone()));
        (measured.n, measured.errors) = (times.len(), texts.len() - times.len());
        measured.sample_timings_ms = times.iter().copied().take(KEPT_TIMINGS).collect();
        measured.latency_ms = Latency::of(times);
        measured.cost_usd = self.cost(texts, measured.n as u64);
        let predictions: Vec<_> = trials.into_iter().map(|(said, ..)| said).collect();
        measured.note = predictions.iter().find_map(|said| said.as_ref().err().cloned());
        if self.mode == Mode::Live {
            let pairs = truths.iter().zip(&predictions);
            let pairs = pairs.filter_map(|(truth, said)| Some((&**truth, said.as_ref().ok()?)));
            measured.metrics = Metrics::of(&pairs.collect::<Vec<_>>());
        }
        Run { measured, predictions }
    }

    fn inspect(&self, text: &str, purse: &dyn Purse) -> Findings {
        self.gate.inspect(self.task.kind, text, None, purse, self.purse.home.folder())
    }

    /// Has the models loaded and the examples learnt before anything is timed.
    fn warm_up(&self) -> f64 {
        let start = Instant::now();
        // The first has the detectors built. Being outbound, it may not reach the evaluator.
        for text in ["1 + 1, a@example.com", "Ready?"] {
            self.inspect(text, &Empty);
        }
        since(start)
    }

    fn cost(&self, texts: &[&str], answered: u64) -> Option<Cost> {
        let is_estimate = self.mode == Mode::Mock;
        let this_run = if is_estimate { self.estimate(texts).ok()? } else { self.purse.spent() }?;
        (answered > 0).then(|| Cost {
            is_estimate,
            this_run,
            per_request: this_run.scaled(1, answered),
            per_million_requests: this_run.scaled(1_000_000, answered),
        })
    }
}

fn since(start: Instant) -> f64 {
    round(start.elapsed().as_secs_f64() * 1e3)
}
