//! The policy: loading, validating, linting and hashing it.

mod agent;
mod alerts;
mod cursor;
mod document;
mod finding;
mod gate;
mod guard;
mod read;
pub mod starters;
mod tools;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;

pub use agent::Agent;
pub use alerts::Alerts;
pub use finding::{Finding, Severity};
pub use gate::Gating;

use self::cursor::{At, Notes};
use self::document::Document;
use crate::gate::Kind;
use crate::ledger::{Budget, Name};
use crate::prices::{Prices, Table};

pub const LARGEST_POLICY_BYTES: usize = 1 << 20;
/// Placing a finding costs a reading of the whole document.
const MOST_FINDINGS: usize = 100;

pub struct Policy {
    pub id: String,
    /// Of the content: comments, layout and key order do not change it.
    pub hash: String,
    pub timezone: TimeZone,
    /// The policy's own, then the agents'.
    pub budgets: Vec<Budget>,
    pub agents: BTreeMap<Name, Agent>,
    /// The table, with the declared prices laid over it.
    pub prices: Prices,
    pub assumed_max_output_tokens: Option<u64>,
    /// A tool call that the rules admit may leave even if it cannot be recorded.
    pub fail_open: bool,
    pub audit: Audit,
    pub gating: Gating,
    pub alerts: Option<Alerts>,
}

#[derive(Clone, Copy)]
pub struct Audit {
    pub sync: bool,
    pub segment_bytes: u64,
}

impl Default for Audit {
    fn default() -> Self {
        Self { sync: true, segment_bytes: 64 << 20 }
    }
}

pub struct Linted {
    /// `None` if any finding is an error.
    pub policy: Option<Policy>,
    /// Errors first, then by position.
    pub findings: Vec<Finding>,
}

/// Reads a policy file, stopping just past the size limit.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The policy, or its first error, whatever a home has installed.
pub fn load(bytes: &[u8], table: &Arc<Table>) -> Result<Policy, Finding> {
    load_given(bytes, table, true)
}

/// Without the sentence encoder, a custom question for the local evaluator is an error.
pub fn load_given(bytes: &[u8], table: &Arc<Table>, has_encoder: bool) -> Result<Policy, Finding> {
    let Linted { policy, mut findings } =
        examine(bytes, table, has_encoder, |policy| usize::from(policy.is_none()));
    policy.ok_or_else(|| findings.swap_remove(0))
}

pub fn lint(bytes: &[u8], table: &Arc<Table>, has_encoder: bool) -> Linted {
    examine(bytes, table, has_encoder, |_| MOST_FINDINGS)
}

fn examine(
    bytes: &[u8],
    table: &Arc<Table>,
    has_encoder: bool,
    wanted: fn(Option<&Policy>) -> usize,
) -> Linted {
    let document = match parse(bytes) {
        Ok(document) => document,
        Err((position, message)) => {
            return Linted {
                policy: None,
                findings: vec![Finding { severity: Severity::Error, position, message }],
            };
        }
    };
    let notes = Notes::default();
    let policy = read::policy(&At::root(&document.root, &notes), table, has_encoder);
    let mut notes = notes.into_inner();
    notes.sort();
    notes.dedup();
    let policy = policy.filter(|_| notes.iter().all(|(severity, ..)| *severity != Severity::Error));
    let findings = notes.into_iter().take(wanted(policy.as_ref()));
    let place = |(severity, route, message): (_, Vec<_>, _)| Finding {
        severity,
        position: document.locate(&route),
        message,
    };
    Linted { policy, findings: findings.map(place).collect() }
}

fn parse(bytes: &[u8]) -> Result<Document, (Option<document::Position>, String)> {
    if bytes.len() > LARGEST_POLICY_BYTES {
        return Err((None, "the policy is over 1 MiB".into()));
    }
    Document::parse(
        &crate::text::decode(bytes).map_err(|why| (None, format!("{why}; save it as UTF-8")))?,
    )
}

impl Policy {
    /// The kinds of text that the gate reads, for each agent that has any.
    pub fn inspects(&self) -> BTreeMap<Name, Vec<Kind>> {
        let of = |(id, agent): (&Name, &Agent)| {
            let mut kinds = vec![Kind::Ingress, Kind::Outbound, Kind::Response];
            kinds.retain(|kind| agent.inspect.covers(*kind, None));
            (!kinds.is_empty()).then(|| (id.clone(), kinds))
        };
        self.agents.iter().filter_map(of).collect()
    }
}
