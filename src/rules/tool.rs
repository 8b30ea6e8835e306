//! An agent's tool rules.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde_json::json;
use wildmatch::WildMatch;

use super::constraint::missing;
use super::guard::Homes;
use super::memory::{Condition, Conditions, Mark};
use super::{Constraint, ToolCall, UNDECLARED, Violation};
use crate::json::Json;

#[derive(Default)]
pub struct Tools {
    /// The most specific first.
    allow: Vec<Tool>,
    deny: Vec<WildMatch>,
}

pub struct Tool {
    /// As the policy spells it.
    pub name: String,
    pub glob: WildMatch,
    pub constraints: BTreeMap<String, Constraint>,
    /// Arguments that `constraints` does not name are permitted.
    pub is_open: bool,
    pub requires: Option<Requirement>,
    pub rate: Option<Rate>,
    pub repeat: Option<Repeat>,
    pub when_tainted: WhenTainted,
}

/// What changes in a session that has read an injection.
pub enum WhenTainted {
    Deny,
    /// These must hold too.
    Constrain(BTreeMap<String, Constraint>),
}

pub struct Requirement {
    pub tool: WildMatch,
    pub same: Vec<String>,
}

pub struct Rate {
    pub calls: usize,
    pub seconds: u32,
}

pub struct Repeat {
    pub seconds: u32,
    /// Empty means every argument.
    pub same: Vec<String>,
}

/// Makes a keyed digest of a text, which differs from one session to the next.
pub type Digest<'a> = &'a dyn Fn(&str) -> CompactString;

impl Tools {
    pub fn new(mut allow: Vec<Tool>, deny: Vec<WildMatch>) -> Self {
        allow.sort_by_key(|tool| {
            let literal = tool.name.chars().filter(|c| !matches!(c, '*' | '?')).count();
            (tool.name.contains(['*', '?']), std::cmp::Reverse(literal))
        });
        Self { allow, deny }
    }

    /// The rule that admits a tool, unless a `deny` covers it.
    pub fn rule_for(&self, name: &str) -> Option<&Tool> {
        self.allow.iter().find(|tool| tool.glob.matches(name) && self.denial(name).is_none())
    }

    fn denial(&self, name: &str) -> Option<String> {
        self.deny.iter().find(|glob| glob.matches(name)).map(WildMatch::pattern)
    }

    /// A tool's name only as the policy spells it.
    pub fn on_record(&self, name: &str) -> CompactString {
        let allowed = || self.rule_for(name).map_or(UNDECLARED, |tool| &tool.name).into();
        self.denial(name).map_or_else(allowed, Into::into)
    }

    pub fn judge(
        &self,
        call: &ToolCall,
        homes: &Homes,
        digest: Digest,
    ) -> Result<Conditions, Violation> {
        let tool = self.rule_for(call.tool).ok_or_else(|| self.refusal_of(call.tool))?;
        tool.judge_arguments(call, homes)?;
        let mut conditions = tool.conditions(call, digest)?;
        conditions.if_tainted = tool.judge_as_tainted(call, homes).err();
        let awaited = self.allow.iter().filter_map(|tool| tool.requires.as_ref());
        for requirement in awaited.filter(|requirement| requirement.tool.matches(call.tool)) {
            let mark = requirement.footprint(call, digest).map(Mark::footprint);
            conditions.marks.extend(mark.filter(|mark| !conditions.marks.contains(mark)));
        }
        Ok(conditions)
    }

    fn refusal_of(&self, name: &str) -> Violation {
        match self.denial(name) {
            Some(rule) => Violation::new("tool_denied", &rule, format!("`{rule}` is denied"))
                .remedy("Take it out of the agent's `tools.deny`."),
            None => {
                Violation::new("tool_not_allowed", UNDECLARED, "that tool is not allowed".into())
                    .remedy("Add it to the agent's `tools.allow`.")
            }
        }
    }
}

impl Tool {
    pub fn permits_argument(&self, name: &str) -> bool {
        self.is_open || self.constraints.contains_key(name)
    }

    fn judge_arguments(&self, call: &ToolCall, homes: &Homes) -> Result<(), Violation> {
        let tool = &self.name;
        if !call.arguments.keys().all(|name| self.permits_argument(name)) {
            let names: Vec<_> = self.constraints.keys().map(|name| format!("`{name}`")).collect();
            let message = match &names[..] {
                [] => format!("`{tool}` takes no arguments"),
                names => format!("`{tool}` takes no arguments but {}", names.join(", ")),
            };
            let rule = format!("{tool}.<unpermitted>");
            return Err(Violation::new("argument_not_permitted", rule, message)
                .remedy("Name the other under `constraints`, or set `other_arguments: allow`.")
                .advice("Call it again with only those."));
        }
        self.constraints
            .iter()
            .try_for_each(|(name, constraint)| constraint.judge(tool, name, call, homes))
    }

    fn judge_as_tainted(&self, call: &ToolCall, homes: &Homes) -> Result<(), Violation> {
        let tool = &self.name;
        let fault = match &self.when_tainted {
            WhenTainted::Deny => Err(format!("`{tool}` is not allowed")),
            WhenTainted::Constrain(constraints) => constraints
                .iter()
                .try_for_each(|(name, constraint)| constraint.judge(tool, name, call, homes))
                .map_err(|violation| violation.message),
        };
        fault.map_err(|fault| {
            let message = format!("this session has read a prompt injection, and {fault}");
            Violation::new("session_tainted", format!("{tool}.when_tainted"), message)
                .remedy("Start a new session, or wait for the taint to end.")
        })
    }

    fn conditions(&self, call: &ToolCall, digest: Digest) -> Result<Conditions, Violation> {
        let mut conditions = Conditions::of(&self.name);
        if let Some(requirement) = &self.requires {
            let is_absent = |name: &&String| !call.arguments.contains_key(name.as_str());
            if let Some(name) = requirement.same.iter().find(is_absent) {
                return Err(missing(&self.name, name));
            }
            conditions.all.push(Condition::After {
                footprint: requirement.footprint(call, digest),
                tool: requirement.tool.pattern(),
                same: requirement.same.join(", "),
            });
        }
        if let Some(Repeat { seconds, same }) = &self.repeat {
            let is_compared = |name: &str| same.is_empty() || same.iter().any(|s| s == name);
            let compared: Vec<_> =
                call.arguments.iter().filter(|(name, _)| is_compared(name)).collect();
            let text = serde_json::to_string(&("repeat", call.tool, compared));
            let mark = Mark::lasting(digest(&text.expect("JSON is plain data")), *seconds);
            conditions.all.push(Condition::Fresh(mark.clone()));
            conditions.marks.push(mark);
        }
        if let Some(Rate { calls, seconds }) = self.rate {
            let mark = Mark::lasting(digest(&json!(["rate", self.name]).to_string()), seconds);
            conditions.all.push(Condition::Under(calls, mark.clone()));
            conditions.marks.push(mark);
        }
        Ok(conditions)
    }
}

impl Requirement {
    /// What the earlier call and the later one must agree on. `None` if a compared value is
    /// missing, or has more than one spelling, as fractions and collections do.
    fn footprint(&self, call: &ToolCall, digest: Digest) -> Option<CompactString> {
        let value = |name: &String| match call.arguments.get(name.as_str())? {
            Json::Array(_) | Json::Object(_) => None,
            Json::Number(number) if number.is_f64() => None,
            scalar => Some(*scalar),
        };
        let values = self.same.iter().map(value).collect::<Option<Vec<_>>>()?;
        Some(digest(&json!(["requires", self.tool.pattern(), self.same, values]).to_string()))
    }
}
