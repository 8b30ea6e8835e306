//! The decision on a tool call.

use jiff::Timestamp;

use super::Engine;
use super::assess::{agent_in, denied};
use super::gate::Text;
use super::order::Order;
use super::record::{Action, Decision, Record};
use super::secret::Secret;
use crate::gate::Kind;
use crate::ledger::{Name, Who};
use crate::policy::Policy;
use crate::protocol::{Passed, Refusal, Reply};
use crate::rules::guard::Homes;
use crate::rules::{Conditions, Mark, Memory, ToolCall, UNDECLARED, Violation};

/// A tool call, judged as far as it can be without state.
pub struct ToolCheck {
    who: Who,
    action: Action,
    verdict: Result<Conditions, Refusal>,
    shadow: bool,
    inspects_arguments: bool,
    inspects_result: bool,
    /// It may leave even if it cannot be recorded.
    pub fails_open: bool,
}

impl ToolCheck {
    pub(super) fn new(
        policy: &Policy,
        secret: &Secret,
        homes: &Homes,
        who: Who,
        call: &ToolCall,
    ) -> Self {
        let session = [Some(&who.agent), who.principal.as_ref(), who.session.as_ref()];
        let session = session.map(|name| name.map_or("", Name::as_str));
        let digest = |text: &str| secret.digest(session.into_iter().chain([text]));
        let agent = agent_in(policy, &who.agent);
        let [inspects_arguments, inspects_result] = [Kind::Outbound, Kind::Response].map(|kind| {
            agent.as_ref().is_ok_and(|agent| agent.inspect.covers(kind, Some(call.tool)))
        });
        let (name, shadow, verdict) = match agent {
            Ok(agent) => (
                agent.tools.on_record(call.tool),
                agent.shadow,
                agent.tools.judge(call, homes, &digest).map_err(Refusal::from),
            ),
            Err(unknown) => (UNDECLARED.into(), false, Err(unknown)),
        };
        let fails_open = policy.fail_open && !verdict.as_ref().is_ok_and(Conditions::is_counted);
        let action = Action::Tool { name };
        Self { who, action, verdict, shadow, inspects_arguments, inspects_result, fails_open }
    }

    /// It is a text first, if the gate is to read the call's arguments.
    pub(super) fn into_order(self, call: &ToolCall) -> Order {
        if !self.inspects_arguments || self.verdict.is_err() {
            return Order::Tool(Box::new(self));
        }
        Order::Text(Box::new(Text {
            who: self.who.clone(),
            kind: Kind::Outbound,
            text: serde_json::to_string(&call.arguments).expect("arguments are JSON"),
            request_id: None,
            shadow: self.shadow,
            call: Some(Box::new(self)),
        }))
    }

    /// The rest of the judgement. Returns what to remember of a call that is admitted.
    pub fn judge(
        &self,
        memory: &Memory,
        now: Timestamp,
        is_tainted: impl Fn() -> bool,
    ) -> Result<Vec<Mark>, Refusal> {
        let conditions = self.verdict.as_ref().map_err(Clone::clone)?;
        if let Some(violation) = conditions.if_tainted.as_ref().filter(|_| is_tainted()) {
            return Err(violation.clone().into());
        }
        memory.judge(conditions, now)?;
        Ok(conditions.marks.clone())
    }
}

impl Engine {
    /// `objection` is the gate's, to the call's arguments.
    pub(super) fn admit_tool(
        &mut self,
        check: &ToolCheck,
        objection: Option<Refusal>,
    ) -> Result<Reply, Refusal> {
        let ToolCheck { who, action, .. } = check;
        if let Err(refusal) = self.is_running() {
            return Err(self.refuse(who, action, refusal));
        }
        let memory = &self.journal.state().memory;
        let verdict = check.judge(memory, self.journal.now(), || self.is_tainted(who));
        let verdict = verdict.and_then(|marks| objection.map_or(Ok(marks), Err));
        // A call that only shadow mode admits is not remembered, so that later calls are judged
        // as they would be under enforcement.
        let (marks, would_deny) = match verdict {
            Ok(marks) => (Some(marks).filter(|marks| !marks.is_empty()), None),
            Err(refusal) if check.shadow => (None, Some(refusal)),
            Err(refusal) => return Err(self.refuse(who, action, refusal)),
        };
        let allow =
            Record { action: Some(action.clone()), marks, ..Record::about(Decision::Allow, who) };
        let written = self
            .note_shadow(who, action, would_deny.as_ref())
            .and_then(|()| self.journal.write(allow));
        let seq = if check.fails_open { written.ok() } else { Some(written?) };
        Ok(Reply::Pass(Passed { seq, would_deny, inspect_result: check.inspects_result }))
    }
}

impl From<Violation> for Refusal {
    fn from(Violation { reason, rule, message, remedy, advice }: Violation) -> Self {
        let for_model = format!("The operator's policy refused this call: {message}. {advice}");
        let mut refusal = denied(reason, rule, message, remedy);
        refusal.for_model = for_model;
        refusal
    }
}
