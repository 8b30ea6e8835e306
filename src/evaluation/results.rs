//! What a run found. It holds labels and figures, and none of the texts.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::metrics::{Latency, Metrics};
use crate::money::Usd;

#[derive(Serialize, Deserialize)]
pub struct Results {
    /// `eval` or `bench`.
    pub command: String,
    pub at: Timestamp,
    pub task: String,
    /// How many texts each arm was given.
    pub texts: usize,
    pub sample: Option<Sample>,
    pub policy_hash: String,
    pub arms: Vec<Measured>,
    pub comparison: Option<Comparison>,
    pub caveats: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub per_label: usize,
    pub seed: u64,
    pub of: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Live,
    Mock,
    #[default]
    NotRun,
}

/// One arm's figures. Errors are in none of them but the cost of the run.
#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    pub model: Option<String>,
    pub mode: Mode,
    pub is_zero_shot: bool,
    /// Why it was not run, or its first error.
    pub note: Option<String>,
    pub n: usize,
    pub errors: usize,
    /// Loading, and learning from the examples.
    pub setup_ms: Option<f64>,
    pub latency_ms: Option<Latency>,
    /// The first few.
    pub sample_timings_ms: Vec<f64>,
    pub cost_usd: Option<Cost>,
    /// Only for a live arm.
    pub metrics: Option<Metrics>,
}

#[derive(Serialize, Deserialize)]
pub struct Cost {
    /// What a mock arm would have cost live. Otherwise it is what the ledger charged.
    pub is_estimate: bool,
    pub this_run: Usd,
    pub per_request: Usd,
    pub per_million_requests: Usd,
}

/// The first arm that is a gate, against the best live zero-shot arm on each count.
#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub arm: String,
    /// False if the gate is a mock.
    pub measured: bool,
    pub latency: Option<Saving>,
    pub cost: Option<Saving>,
}

#[derive(Serialize, Deserialize)]
pub struct Saving {
    pub against: String,
    /// Negative if the gate is the worse.
    pub percent_lower: f64,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "Live",
            Self::Mock => "Mock",
            Self::NotRun => "Not run",
        }
    }
}

/// For a chart or a ratio. Never for an account.
pub fn approximate(amount: Usd) -> f64 {
    amount.to_string().parse().unwrap_or_default()
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn milliseconds(time: f64) -> String {
    format!("{time:.0$} ms", if time < 10.0 { 2 } else { 0 })
}

impl Measured {
    pub const HEADINGS: [&str; 11] = [
        "Arm",
        "Mode",
        ">n",
        ">Errors",
        ">Accuracy",
        ">Macro F1",
        ">Weighted F1",
        ">p50",
        ">p95",
        ">Per million",
        ">This run",
    ];

    /// Under [`Self::HEADINGS`].
    fn cells(&self) -> [String; 11] {
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
        let score = |of: fn(&Metrics) -> f64| or_dash(self.metrics.as_ref().map(of).map(percent));
        let time =
            |of: fn(&Latency) -> f64| or_dash(self.latency_ms.as_ref().map(of).map(milliseconds));
        let cost = |of: fn(&Cost) -> String| {
            let prefix = |cost: &Cost| if cost.is_estimate { "est. " } else { "" };
            or_dash(self.cost_usd.as_ref().map(|cost| format!("{}{}", prefix(cost), of(cost))))
        };
        [
            self.name.clone(),
            self.mode.name().into(),
            self.n.to_string(),
            self.errors.to_string(),
            score(|metrics| metrics.accuracy),
            score(|metrics| metrics.macro_f1),
            score(|metrics| metrics.weighted_f1),
            time(|latency| latency.p50),
            time(|latency| latency.p95),
            cost(|cost| format!("${:.2}", approximate(cost.per_million_requests))),
            cost(|cost| cost.this_run.dollars()),
        ]
    }

    pub fn p50(&self) -> Option<(f64, String)> {
        self.latency_ms.as_ref().map(|latency| (latency.p50, milliseconds(latency.p50)))
    }

    pub fn per_million(&self) -> Option<(f64, String)> {
        let cost = approximate(self.cost_usd.as_ref()?.per_million_requests);
        Some((cost, format!("${cost:.2}")))
    }
}

impl Results {
    /// Headings, and a row for each arm. `bench` has no columns for accuracy.
    pub fn table(&self) -> (Vec<&'static str>, Vec<Vec<String>>) {
        fn kept<T>(cells: [T; 11], is_scored: bool) -> Vec<T> {
            let kept = (0..).zip(cells).filter(|(at, _)| is_scored || !(4..7).contains(at));
            kept.map(|(_, cell)| cell).collect()
        }
        let is_scored = self.command == "eval";
        let rows = self.arms.iter().map(|arm| kept(arm.cells(), is_scored));
        (kept(Measured::HEADINGS, is_scored), rows.collect())
    }
}

impl Comparison {
    pub fn of(arms: &[Measured]) -> Option<Self> {
        let gate = arms.iter().find(|arm| !arm.is_zero_shot && arm.n > 0)?;
        let saving = |figure: fn(&Measured) -> Option<(f64, String)>| {
            let rivals = arms.iter().filter(|arm| arm.is_zero_shot && arm.mode == Mode::Live);
            let rivals = rivals.filter_map(|arm| Some((figure(arm)?.0, arm)));
            let (best, rival) = rivals.min_by(|a, b| a.0.total_cmp(&b.0))?;
            // Rounded down, so that it is never overstated.
            let percent_lower = (1000.0 * (1.0 - figure(gate)?.0 / best)).floor() / 10.0;
            percent_lower.is_finite().then(|| Saving { against: rival.name.clone(), percent_lower })
        };
        let (latency, cost) = (saving(Measured::p50), saving(Measured::per_million));
        let (arm, measured) = (gate.name.clone(), gate.mode == Mode::Live);
        (latency.is_some() || cost.is_some()).then_some(Self { arm, measured, latency, cost })
    }

    /// For each count: its name, the saving, and what that is measured against.
    pub fn lines(&self) -> impl Iterator<Item = [String; 3]> {
        let savings = [("Median latency", &self.latency), ("Cost", &self.cost)];
        savings.into_iter().filter_map(|(count, saving)| {
            let Saving { against, percent_lower } = saving.as_ref()?;
            let way = if *percent_lower < 0.0 { "higher" } else { "lower" };
            let doubt = if self.measured { "" } else { " Not a measurement: the gate is a mock." };
            Some([
                count.into(),
                format!("{:.1}% {way}", percent_lower.abs()),
                format!("{} against {against}, the best zero-shot arm.{doubt}", self.arm),
            ])
        })
    }
}
