//! The engine's rules under any policy, with nothing held or recorded.

use super::assess::{agent_in, model_rule};
use super::secret::Secret;
use super::tools::ToolCheck;
use crate::home::Home;
use crate::ledger::Who;
use crate::policy::{Agent, Policy};
use crate::protocol::Refusal;
use crate::rules::ToolCall;
use crate::rules::guard::Homes;

pub struct Rehearsal<'p> {
    pub policy: &'p Policy,
    homes: Homes,
}

impl<'p> Rehearsal<'p> {
    pub fn new(policy: &'p Policy, home: &Home) -> Self {
        Self { policy, homes: super::homes(home) }
    }

    pub fn agent(&self, id: &str) -> Result<&'p Agent, Refusal> {
        agent_in(self.policy, id)
    }

    /// `id` is as the log has it: the price table's name for whatever the request spelt. An agent
    /// that is allowed another name for it is taken to have used that one.
    pub fn model(&self, agent_id: &str, id: &str) -> Result<(), Refusal> {
        let agent = self.agent(agent_id)?;
        let rule = |name: &str| model_rule(self.policy, agent_id, agent, name);
        rule(id).or_else(|refusal| {
            let mut names = agent.allow_models.iter().map(|glob| glob.pattern());
            let is_alias =
                |name: &str| self.policy.prices.model(name).is_some_and(|m| m.id() == id);
            if names.any(|name| is_alias(&name) && rule(&name).is_ok()) {
                Ok(())
            } else {
                Err(refusal)
            }
        })
    }

    pub fn tool(&self, who: Who, call: &ToolCall) -> ToolCheck {
        ToolCheck::new(self.policy, &Secret::UNKEYED, &self.homes, who, call)
    }
}
