//! A remote evaluator's calls, held and charged as any other model's are.

use std::time::Duration;

use jiff::Timestamp;

use super::assess::Assessed;
use super::fit::Cost;
use super::order::{Check, Order};
use super::record::Action;
use crate::gate::evaluator::{Bill, Failure, Purse};
use crate::ledger::Who;
use crate::policy::Policy;
use crate::protocol::{Refusal, Reply};
use crate::providers::{Attempt, Bound, Class, Outcome, Pass, Receipt, Shape, Tier, Usage};

/// Longer than any time-out that a policy can give an evaluator.
const TTL: Duration = Duration::from_secs(120);
const MOST_OUTPUT_TOKENS: u64 = 4096;

/// The policy names the evaluator, so the agent's model rules have no say. Its budgets do.
pub struct LedgerPurse<'a> {
    pub policy: &'a Policy,
    pub who: &'a Who,
    pub execute: &'a dyn Fn(Order) -> Reply,
}

impl Purse for LedgerPurse<'_> {
    fn pay(&self, model: &str, tokens: u64, call: &mut dyn FnMut() -> Bill) -> Result<(), Failure> {
        let unpaid = |why: Refusal| Failure(format!("its call is not admitted: {}", why.message));
        let id = match (self.execute)(self.check(model, tokens).map_err(unpaid)?) {
            Reply::Allow(admitted) => admitted.reservation_id.parse().ok(),
            Reply::Deny(refusal) => return Err(unpaid(refusal)),
            _ => None,
        };
        let id = id.ok_or_else(|| Failure("its call got no hold".into()))?;
        let outcome = match call() {
            Bill::Used(tokens) => {
                let mut pass = Pass::default();
                pass.add(Class::Input, tokens.input_tokens);
                pass.add(Class::Output, tokens.output_tokens);
                Outcome::Used(Usage { passes: vec![pass], ..Usage::default() })
            }
            Bill::Nothing => Outcome::Unbilled,
            Bill::Unknown => Outcome::Unfinished,
        };
        // If this is not recorded, neither is the decision that follows it.
        (self.execute)(Order::Settle(id, Box::new(Receipt::of(Shape::Generic, outcome, None))));
        Ok(())
    }
}

impl LedgerPurse<'_> {
    fn check(&self, model: &str, input_tokens: u64) -> Result<Order, Refusal> {
        let attempt = Attempt {
            model: model.into(),
            output_cap: Some(MOST_OUTPUT_TOKENS),
            tier: Some(Tier::Standard),
        };
        let (bound, now) =
            (Bound { attempts: vec![attempt], input_tokens, ..Bound::default() }, Timestamp::now());
        let cost = Cost::fixed(Shape::Generic, self.policy.prices.quote(&bound, now, now)?);
        let assessed = Assessed {
            action: Action::Llm { model: model.into() },
            would_deny: None,
            cost: Ok(cost),
        };
        Ok(Order::Check(Box::new(Check::plain(self.who.clone(), assessed, TTL))))
    }
}
