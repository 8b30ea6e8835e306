//! What the policy and the prices say of a call, before any budget is looked at.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;

use super::fit::Cost;
use super::order::{self, Message, required};
use super::recall::Recall;
use super::record::Action;
use crate::money::Usd;
use crate::policy::{Agent, Policy};
use crate::prices::{Model, Quote, Unpriced, stem};
use crate::protocol::{Betas, Certainty, ErrorKind, Estimate, EstimateLine, Refusal};
use crate::providers::{
    self, Bound, Context, Malformed, Recalled, Region, Request, Shape, Tier, Unreadable,
};
use crate::rules::UNDECLARED;
use crate::text::nearest;

/// Lets a request be priced for an agent that the policy does not have.
static NOBODY: LazyLock<Agent> = LazyLock::new(Agent::default);

pub struct Assessed {
    pub action: Action,
    /// The first refusal that shadow mode let pass.
    pub would_deny: Option<Refusal>,
    pub cost: Result<Cost, Refusal>,
}

/// A request, parsed, beside the part of the policy that judges it.
pub struct Call<'a> {
    policy: &'a Policy,
    message: &'a Message<'a>,
    agent_id: &'a str,
    agent: &'a Agent,
    request: &'a Request<'a>,
    /// The span in which the call may run, and so whose prices it may meet.
    from: Timestamp,
    until: Timestamp,
    recall: Option<&'a Recall>,
}

impl<'a> Call<'a> {
    pub fn read(
        policy: &'a Policy,
        message: &'a Message,
        agent_id: &'a str,
        now: Timestamp,
        life: Duration,
    ) -> Result<Self, Refusal> {
        let request = required(message.request.as_ref(), "request")?;
        let agent = policy.agents.get(agent_id).unwrap_or(&NOBODY);
        let until = now.checked_add(life).unwrap_or(Timestamp::MAX);
        Ok(Self { policy, message, agent_id, agent, request, from: now, until, recall: None })
    }

    /// Lets the counts of settled calls tighten its bound.
    pub fn recalling(self, recall: Option<&'a Recall>) -> Self {
        Self { recall, ..self }
    }

    /// Fails only for input that is no call at all. A refusal of the call is inside.
    pub fn assess(&self) -> Result<Assessed, Refusal> {
        let mut would_deny = None;
        let name = &*self.model_name()?;
        let action = Action::Llm { model: self.on_record(name).into() };
        let cost = self.cost(name, &mut would_deny);
        match cost {
            Err(refusal) if refusal.error == ErrorKind::ConfigError => Err(refusal),
            cost => Ok(Assessed { action, would_deny, cost }),
        }
    }

    /// Under its provider's name, where the caller gives one and there is a price for that.
    fn model_name(&self) -> Result<Cow<'_, str>, Refusal> {
        let name = self.spelt_model()?;
        let qualified = self.message.provider.as_ref().map(|provider| format!("{provider}/{name}"));
        Ok(qualified
            .filter(|name| self.policy.prices.model(name).is_some())
            .map_or(name.into(), Cow::Owned))
    }

    fn spelt_model(&self) -> Result<&str, Refusal> {
        let flag =
            self.message.model.as_deref().filter(|name| !name.is_empty()).map(providers::model_id);
        match (flag, self.request.model()?) {
            // The body is what is sent, so a flag may name its provider but not another model.
            (Some(flag), Some(body))
                if flag
                    .strip_suffix(body)
                    .is_none_or(|rest| !rest.is_empty() && !rest.ends_with('/')) =>
            {
                Err(Refusal::config(
                    "--model and the request name different models",
                    "Leave --model out, or give PROVIDER/MODEL for the same one.",
                ))
            }
            (Some(name), _) | (None, Some(name)) => Ok(name),
            (None, None) => Err(Refusal::config(
                "the request names no model",
                "Send the whole body; for Gemini's REST API, pass --model.",
            )),
        }
    }

    fn on_record<'n>(&'n self, name: &'n str) -> &'n str {
        on_record(self.policy, self.agent, name)
    }

    fn cost(&self, name: &str, would_deny: &mut Option<Refusal>) -> Result<Cost, Refusal> {
        let mut rule = |verdict: Result<(), Refusal>| match verdict {
            Err(refusal) if self.agent.shadow => {
                would_deny.get_or_insert(refusal);
                Ok(())
            }
            verdict => verdict,
        };
        agent_in(self.policy, self.agent_id)?;
        rule(self.model_rule(name))?;
        let (shape, mut bound, recalled) = self.bound(name)?;
        bound
            .attempts
            .iter()
            .skip(1)
            .try_for_each(|fallback| rule(self.model_rule(&fallback.model)))?;

        let may_fit = self.message.fit == Some(true) && bound.can_fit;
        let mut most_output = None;
        if let Some(most) = self.agent.max_output_tokens.filter(|most| self.may_pass(&bound, *most))
        {
            if may_fit && most >= bound.least_output_cap && !self.agent.shadow {
                most_output = Some(most);
            } else {
                let message = format!(
                    "the request may produce more than the {most} output tokens that `{}` is allowed",
                    self.agent_id
                );
                let rule_name = format!("agents.{}.max_output_tokens", self.agent_id);
                rule(Err(denied(
                    "max_output_exceeded",
                    rule_name,
                    message,
                    "Lower its cap, or pass --fit.",
                )))?;
            }
        }
        let assumed_output = self.assume_output(&mut bound);
        let quote = self.quote(&bound)?;
        let allowances = self.allowances(&bound)?;
        let has_unset_tier = bound.attempts.iter().any(|attempt| attempt.tier.is_none());
        bound
            .attempts
            .iter_mut()
            .for_each(|attempt| attempt.tier = attempt.tier.or(Some(Tier::Standard)));
        Ok(Cost {
            shape,
            // A provider that has no tiers may reject the field, so it is written only to save money.
            pinned: (may_fit && has_unset_tier)
                .then(|| self.quote(&bound))
                .transpose()?
                .filter(|pinned| pinned.total() < quote.total()),
            quote,
            models: bound
                .attempts
                .iter()
                .map(|attempt| self.on_record(&attempt.model).into())
                .collect(),
            allowances: allowances.iter().map(|(_, usd)| *usd).sum(),
            unmetered: allowances
                .iter()
                .filter(|(key, _)| providers::is_unmetered(key))
                .map(|(_, usd)| *usd)
                .sum(),
            has_allowances: !bound.unbounded.is_empty(),
            assumed_output,
            may_fit,
            least_output: bound.least_output_cap,
            most_output,
            recalled,
        })
    }

    fn model_rule(&self, name: &str) -> Result<(), Refusal> {
        model_rule(self.policy, self.agent_id, self.agent, name)
    }

    fn bound(&self, name: &str) -> Result<(Shape, Bound, Recalled), Refusal> {
        let model = self.policy.prices.require(name, "the model that the request names")?;
        let shape = match order::shape(self.message)? {
            Some(shape) => shape,
            None => self.request.infer_shape(Some(model.native_shape()))?,
        };
        if shape == Shape::Generic && !model.is_declared() {
            let message = "the generic shape is only for a model that the policy prices";
            return Err(unknown(
                "pricing_unknown",
                message.into(),
                "Name the provider's shape, or declare the model under `prices:`.".into(),
            ));
        }
        let context = Context {
            model: name,
            betas: &self.message.beta.as_ref().map(Betas::flags).unwrap_or_default(),
            accept_betas: &self.agent.accept_betas,
            accept_parameters: &self.agent.accept_parameters,
        };
        let mut bound = self.request.bound(shape, &context)?;
        if self.agent.regional && shape != Shape::Anthropic {
            bound.region = Some(Region::Regional);
        }
        let recalled = self.recall.map_or_else(Recalled::default, |recall| {
            recall.tighten(self.agent_id, self.request, shape, &context, &mut bound)
        });
        Ok((shape, bound, recalled))
    }

    fn may_pass(&self, bound: &Bound, most: u64) -> bool {
        let models_own = |name| self.policy.prices.model(name)?.max_output();
        bound.attempts.iter().any(|attempt| {
            attempt.output_cap.or_else(|| models_own(&attempt.model)).is_none_or(|cap| cap > most)
        })
    }

    /// Whether the policy's assumed cap stood in for one that the request lacks.
    fn assume_output(&self, bound: &mut Bound) -> bool {
        let Some(assumed) = self.policy.assumed_max_output_tokens else {
            return false;
        };
        let uncapped = bound.attempts.iter_mut().filter(|attempt| attempt.output_cap.is_none());
        uncapped.map(|attempt| attempt.output_cap = Some(assumed)).count() > 0
    }

    fn quote(&self, bound: &Bound) -> Result<Quote, Refusal> {
        Ok(self.policy.prices.quote(bound, self.from, self.until)?)
    }

    fn allowances(&self, bound: &Bound) -> Result<Vec<(&'static str, Usd)>, Refusal> {
        let held = bound.unbounded.iter().map(|part| {
            let (key, agent) = (part.allowance, self.agent_id);
            let usd = self.agent.allowances.get(key).ok_or_else(|| {
                let message = format!("{} asks for {key}, whose cost has no hard bound", part.at);
                let remedy = format!("To hold an estimate for it, give agent `{agent}` the line `allowances: {{{key}: \"1.00\"}}`.");
                unknown("allowance_missing", message, remedy).under_rule(format!("agents.{agent}.allowances.{key}"))
            })?;
            Ok((key, *usd))
        });
        held.collect()
    }
}

/// A request's worst case, line by line. The agent's rules have no say in it.
pub fn estimate(policy: &Policy, line: &[u8]) -> Result<Estimate, Refusal> {
    estimate_with(policy, line, None)
}

pub fn estimate_with(
    policy: &Policy,
    line: &[u8],
    recall: Option<&Recall>,
) -> Result<Estimate, Refusal> {
    let (message, now) = (&Message::parse(line)?, Timestamp::now());
    let who = order::who(message)?;
    let call =
        Call::read(policy, message, &who.agent, now, order::ttl(message)?)?.recalling(recall);
    let name = &*call.model_name()?;
    let (_, mut bound, _) = call.bound(name)?;
    let assumed = call.assume_output(&mut bound) || !bound.unbounded.is_empty();
    let priced = policy.prices.explain(&bound, call.from, call.until)?.into_iter().map(|line| {
        EstimateLine {
            what: line.what,
            tokens: Some(line.tokens),
            per_mtok: Some(line.per_mtok),
            usd: line.usd,
        }
    });
    let allowance = |(key, usd)| EstimateLine {
        what: format!("{key} allowance"),
        tokens: None,
        per_mtok: None,
        usd,
    };
    let lines: Vec<_> = priced.chain(call.allowances(&bound)?.into_iter().map(allowance)).collect();
    Ok(Estimate {
        model: call.on_record(name).into(),
        worst_case_usd: lines.iter().map(|line| line.usd).sum(),
        bound: if assumed { Certainty::Assumed } else { Certainty::Hard },
        lines,
        prices_version: policy.prices.table().version().into(),
        fits: None,
        refusal: None,
    })
}

/// A model's name only as the price table or the policy spells it.
fn on_record<'n>(policy: &'n Policy, agent: &Agent, name: &'n str) -> &'n str {
    let listed = || {
        agent
            .allow_models
            .iter()
            .chain(&agent.deny_models)
            .any(|glob| glob.pattern_chars().iter().copied().eq(name.chars()))
    };
    policy.prices.model(name).map_or_else(|| if listed() { name } else { UNDECLARED }, Model::id)
}

pub fn model_rule(policy: &Policy, id: &str, agent: &Agent, name: &str) -> Result<(), Refusal> {
    let known = on_record(policy, agent, name);
    if agent.deny_models.iter().any(|glob| glob.matches(name) || glob.matches(stem(name))) {
        let message = format!("agent `{id}` is denied the model {known}");
        return Err(denied(
            "model_denied",
            known,
            message,
            "Use another, or take it out of `models.deny`.",
        ));
    }
    if agent.allow_models.iter().any(|glob| glob.matches(name)) {
        return Ok(());
    }
    let (model, remedy) = match policy.prices.nearest(name) {
        _ if known != UNDECLARED => (known, "Add it to the agent's `models.allow`.".into()),
        Some(near) => ("that the request names", format!("Did you mean `{near}`?")),
        None => ("that the request names", "Add it to the agent's `models.allow`.".into()),
    };
    Err(denied(
        "model_not_allowed",
        UNDECLARED,
        format!("agent `{id}` is not allowed the model {model}"),
        remedy,
    ))
}

pub fn agent_in<'p>(policy: &'p Policy, id: &str) -> Result<&'p Agent, Refusal> {
    policy.agents.get(id).ok_or_else(|| {
        let remedy = match nearest(id, policy.agents.keys().map(|id| id.as_str())) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => {
                "Name one of the policy's agents with --agent, or add this one under `agents:`."
                    .into()
            }
        };
        let message = format!("the policy has no agent `{id}`");
        denied("agent_unknown", format!("agent.{id}"), message, remedy)
    })
}

pub fn denied(
    reason: &str,
    rule: impl Into<String>,
    message: String,
    remedy: impl Into<String>,
) -> Refusal {
    Refusal::new(ErrorKind::PolicyDenied, reason, message, remedy).under_rule(rule)
}

pub fn unknown(reason: &str, message: String, remedy: String) -> Refusal {
    Refusal::new(ErrorKind::PricingUnknown, reason, message, remedy)
}

impl From<Malformed> for Refusal {
    fn from(Malformed(message): Malformed) -> Self {
        Self::config(message, "")
    }
}

impl From<Unreadable> for Refusal {
    fn from(unreadable: Unreadable) -> Self {
        match unreadable {
            Unreadable::Malformed(malformed) => malformed.into(),
            Unreadable::Unknown { what, remedy } => unknown("pricing_unknown", what, remedy),
        }
    }
}

impl From<Unpriced> for Refusal {
    fn from(Unpriced { what, remedy }: Unpriced) -> Self {
        unknown("pricing_unknown", what, remedy)
    }
}
