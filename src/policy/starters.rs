//! The policies that ship inside the binary.

use std::sync::OnceLock;

use super::cursor::At;
use super::document::{Document, Node};

/// In force when a home has no policy file.
pub const BUILT_IN: &str = include_str!("../../policy/default.yaml");

/// What `paveo init --starter` can write, by name. The coding agents come first.
pub const ALL: &[(&str, &str)] = &[
    ("claude-code", include_str!("../../policy/claude-code.yaml")),
    ("codex", include_str!("../../policy/codex.yaml")),
    ("cursor", include_str!("../../policy/cursor.yaml")),
    ("gemini-cli", include_str!("../../policy/gemini-cli.yaml")),
    ("default", BUILT_IN),
    ("gate", include_str!("../../policy/gate.yaml")),
    ("team", include_str!("../../policy/team.yaml")),
    ("support", include_str!("../../policy/support.yaml")),
    ("ci", include_str!("../../policy/ci.yaml")),
    ("openshell", include_str!("../../policy/openshell.yaml")),
];
const CODING_AGENTS: usize = 4;

pub(super) const GUARD: &str = include_str!("../../policy/guard.yaml");

/// For editors. The starters name it as a file beside them.
pub const SCHEMA: &str = include_str!("../../policy/policy.schema.json");

/// The keys of the agent in the starter that `extends` names, without its id.
pub(super) fn coding_agent(extends: &At) -> Option<&'static [(String, Node)]> {
    static READ: [OnceLock<Document>; CODING_AGENTS] = [const { OnceLock::new() }; CODING_AGENTS];
    let choices: [_; CODING_AGENTS] = std::array::from_fn(|at| (ALL[at].0, at));
    let chosen = extends.choice(&choices)?;
    let Node::Map(top) = &READ[chosen].get_or_init(|| Document::embedded(ALL[chosen].1)).root
    else {
        return None;
    };
    match top.iter().find(|(key, _)| key == "agents")? {
        (_, Node::List(agents)) if let [Node::Map(keys)] = &agents[..] => keys.get(1..),
        _ => None,
    }
}
