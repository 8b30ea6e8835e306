//! What one agent may do.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::cursor::{At, Fields};
use super::guard::Guards;
use super::read::TOKENS;
use super::tools;
use crate::gate::Kind;
use crate::money::Usd;
use crate::prices::Prices;
use crate::providers::ALLOWANCES;
use crate::rules::Tools;

pub const KEYS: &[&str] = &[
    "id",
    "extends",
    "mode",
    "budget",
    "models",
    "max_output_tokens",
    "regional",
    "accept",
    "allowances",
    "tools",
    "inspect",
];

#[derive(Default)]
pub struct Agent {
    /// A rule's refusal is recorded and not enforced.
    pub shadow: bool,
    pub allow_models: Vec<WildMatch>,
    pub deny_models: Vec<WildMatch>,
    pub max_output_tokens: Option<u64>,
    /// Its account pays for regional processing, which requests do not show.
    pub regional: bool,
    pub accept_betas: Vec<WildMatch>,
    pub accept_parameters: Vec<WildMatch>,
    pub allowances: BTreeMap<String, Usd>,
    pub tools: Tools,
    pub inspect: Inspect,
}

/// What of an agent's turn the gate reads. The lists are of tools' names.
#[derive(Default)]
pub struct Inspect {
    prompts: bool,
    arguments: Vec<WildMatch>,
    results: Vec<WildMatch>,
}

impl Inspect {
    fn read(fields: &Fields) -> Self {
        Self {
            prompts: fields.get("prompts").and_then(At::flag).unwrap_or_default(),
            arguments: globs(Some(fields), "arguments"),
            results: globs(Some(fields), "results"),
        }
    }

    /// With no `tool`, whether it covers any.
    pub fn covers(&self, kind: Kind, tool: Option<&str>) -> bool {
        let names = match kind {
            Kind::Ingress => return self.prompts,
            Kind::Outbound => &self.arguments,
            Kind::Response => &self.results,
        };
        names.iter().any(|name| tool.is_none_or(|tool| name.matches(tool)))
    }
}

impl Agent {
    pub(super) fn read(fields: &Fields, prices: &Prices, guards: &Guards) -> Self {
        let models = fields.fields("models", &["allow", "deny"]);
        let accept = fields.fields("accept", &["betas", "parameters"]);
        let inspect = fields.fields("inspect", &["prompts", "arguments", "results"]);
        let allowances = fields.fields("allowances", ALLOWANCES);
        let allowances = allowances.iter().flat_map(Fields::entries);

        let mode = fields
            .get("mode")
            .and_then(|mode| mode.choice(&[("enforce", false), ("shadow", true)]));
        let agent = Self {
            shadow: mode.unwrap_or_default(),
            allow_models: globs(models.as_ref(), "allow"),
            deny_models: globs(models.as_ref(), "deny"),
            max_output_tokens: fields.get("max_output_tokens").and_then(|cap| cap.count(TOKENS)),
            regional: fields.get("regional").and_then(At::flag).unwrap_or_default(),
            accept_betas: globs(accept.as_ref(), "betas"),
            accept_parameters: globs(accept.as_ref(), "parameters"),
            allowances: allowances
                .filter_map(|entry| Some((entry.key.into(), entry.value.usd()?)))
                .collect(),
            tools: fields.get("tools").and_then(|at| tools::read(at, guards)).unwrap_or_default(),
            inspect: inspect.as_ref().map(Inspect::read).unwrap_or_default(),
        };
        if let Some(models) = &models {
            agent.lint_models(models, prices);
        }
        agent
    }

    pub(super) fn allows_some_model(&self) -> bool {
        !self.allow_models.is_empty()
    }

    fn lint_models(&self, models: &Fields, prices: &Prices) {
        for (key, consequence) in
            [("allow", "it admits nothing"), ("deny", "it may not be the name you mean")]
        {
            for (at, name) in models.texts(key) {
                let glob = WildMatch::new(name);
                if key == "allow" && self.deny_models.iter().any(|denied| denied.matches(name)) {
                    at.warn(format_args!(
                        "is `{name}`, which `deny` covers, so it is never reached"
                    ));
                } else if prices.model(name).is_none() && !prices.ids().any(|id| glob.matches(id)) {
                    let fix =
                        prices.nearest(name).map_or("declare it under `prices:`".into(), |near| {
                            format!("did you mean `{near}`?")
                        });
                    at.warn(format_args!(
                        "is `{name}`, which has no price, so {consequence}; {fix}"
                    ));
                }
            }
        }
    }
}

fn globs(fields: Option<&Fields>, key: &str) -> Vec<WildMatch> {
    fields
        .iter()
        .flat_map(|fields| fields.texts(key))
        .map(|(_, glob)| WildMatch::new(glob))
        .collect()
}
