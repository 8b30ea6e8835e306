//! A host's settings file, edited in place: layout, order and comments stay as they were.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::host::Subscription;
use super::{HOST_TIMEOUT, HookCommand, Host};
use crate::gate::Kind;
use crate::text;

pub struct Settings {
    host: Host,
    root: CstRootNode,
    top: CstObject,
    /// Saved with a byte-order mark, which not every host reads past.
    pub(super) marked: bool,
}

/// One of our hooks, where it stands in the file.
pub(super) struct Installed {
    pub event: &'static str,
    /// Its group's position in the event, and its own in the group.
    pub position: (usize, usize),
    pub matcher: Option<String>,
    pub handler: Value,
    pub command: HookCommand,
    node: CstNode,
    /// What the event's list holds: its group, or in Cursor's flat layout itself.
    entry: CstNode,
}

impl Settings {
    /// A file that is not there is an empty one.
    pub fn read(host: Host, path: &Path) -> Result<Self> {
        let read = || match std::fs::read(path) {
            Err(why) if why.kind() == ErrorKind::NotFound => Self::parse(host, b""),
            bytes => Self::parse(host, &bytes?),
        };
        read().with_context(|| format!("{} cannot be read as settings", path.display()))
    }

    fn parse(host: Host, bytes: &[u8]) -> Result<Self> {
        // A host drops the whole of a file that it cannot parse, and the hook with it.
        let grammar = ParseOptions {
            allow_comments: matches!(host, Host::GeminiCli | Host::Cursor),
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let root = CstRootNode::parse(&text::decode(bytes)?, &grammar)?;
        let top = root.object_value_or_create().context("it is not a JSON object")?;
        for object in [Some(top.clone()), top.object_value("hooks")].into_iter().flatten() {
            let mut seen = BTreeSet::new();
            for name in object.properties().iter().filter_map(|key| key.decoded_name()) {
                ensure!(seen.insert(name.clone()), "it gives `{name}` twice");
            }
        }
        Ok(Self { host, root, top, marked: encoding_rs::Encoding::for_bom(bytes).is_some() })
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    /// Whether it holds nothing that `install` would not have put there.
    pub fn is_blank(&self) -> bool {
        let text: String = self.text().split_whitespace().collect();
        text == "{}" || (self.host == Host::Cursor && text == r#"{"version":1}"#)
    }

    pub(super) fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Leaves the hook in once for each event that is wanted, given what the agent has `inspected`.
    /// Returns whether the file needs writing.
    pub fn install(&self, command: &HookCommand, inspected: &[Kind]) -> Result<bool> {
        let before = self.text();
        if self.host == Host::Cursor && self.top.get("version").is_none() {
            self.top.insert(0, "version", CstInputValue::Number("1".into()));
        }
        let Some(hooks) = self.top.object_value_or_create("hooks") else {
            bail!("its `hooks` is not an object");
        };
        for subscription @ Subscription { event, .. } in &self.host.subscriptions() {
            if !subscription.is_wanted(inspected) {
                self.unsubscribe(&hooks, event);
                continue;
            }
            let list = hooks.array_value_or_create(event);
            let list = list.with_context(|| format!("its `hooks.{event}` is not a list"))?;
            let wanted = self.entry(subscription, command);
            let mut old = self.installed_in(event, &list);
            // Codex trusts a hook by its position, so the neighbours must not move.
            let alone = old.iter().position(Installed::is_alone).map(|at| old.remove(at));
            match alone.and_then(|hook| hook.entry.as_object()) {
                Some(entry) if entry.to_serde_value() == value_of(&wanted) => {}
                Some(entry) => drop(entry.replace_with(wanted)),
                None => drop(list.append(wanted)),
            }
            old.into_iter().for_each(Installed::remove);
        }
        Ok(self.marked || self.text() != before)
    }

    /// Takes the hook out, with whatever that leaves empty. Returns whether there was one.
    pub fn uninstall(&self) -> bool {
        let Some(hooks) = self.top.object_value("hooks") else { return false };
        let found = !self.installed().is_empty();
        self.host.subscriptions().iter().for_each(|wanted| self.unsubscribe(&hooks, wanted.event));
        if found {
            remove_if_empty(&self.top, "hooks");
        }
        found
    }

    fn unsubscribe(&self, hooks: &CstObject, event: &'static str) {
        let list = hooks.array_value(event);
        for hook in list.map(|list| self.installed_in(event, &list)).unwrap_or_default() {
            hook.remove();
            remove_if_empty(hooks, event);
        }
    }

    pub(super) fn installed(&self) -> Vec<Installed> {
        let hooks = self.top.object_value("hooks");
        let in_event = |Subscription { event, .. }: &Subscription| {
            Some(self.installed_in(event, &hooks.as_ref()?.array_value(event)?))
        };
        self.host.subscriptions().iter().filter_map(in_event).flatten().collect()
    }

    fn installed_in(&self, event: &'static str, list: &CstArray) -> Vec<Installed> {
        let mut installed = Vec::new();
        for (group, entry) in list.elements().into_iter().enumerate() {
            let matcher = entry.to_serde_value().unwrap_or_default()["matcher"].take();
            let nodes = match self.host {
                Host::Cursor => vec![entry.clone()],
                _ => handlers(&entry).unwrap_or_default(),
            };
            installed.extend(nodes.into_iter().enumerate().filter_map(|(place, node)| {
                let handler = node.to_serde_value()?;
                Some(Installed {
                    event,
                    position: (group, place),
                    matcher: matcher.as_str().map(String::from),
                    command: HookCommand::parse(self.host, handler["command"].as_str()?)?,
                    handler,
                    node,
                    entry: entry.clone(),
                })
            }));
        }
        installed
    }

    /// What goes in an event's list.
    fn entry(&self, subscription: &Subscription, command: &HookCommand) -> CstInputValue {
        let host = self.host;
        let timeout = HOST_TIMEOUT.as_millis() / host.timeout_unit().as_millis();
        let matcher = subscription.matcher.map(|matcher| ("matcher", matcher.into()));
        let command = Some(("command", command.line().into()));
        let timeout = Some(("timeout", CstInputValue::Number(timeout.to_string())));
        let fail_closed = host.fail_closed().map(|(key, value)| {
            (key, value.as_str().map_or(CstInputValue::Bool(value == true), Into::into))
        });
        if host == Host::Cursor {
            return object([command, matcher, timeout, fail_closed]);
        }
        let name = (host == Host::GeminiCli).then(|| ("name", "paveo".into()));
        let handler =
            object([name, Some(("type", "command".into())), command, timeout, fail_closed]);
        object([matcher, Some(("hooks", CstInputValue::Array(vec![handler])))])
    }
}

impl Installed {
    fn is_alone(&self) -> bool {
        handlers(&self.entry).is_none_or(|handlers| handlers.len() == 1)
    }

    fn remove(self) {
        if self.is_alone() { self.entry.remove() } else { self.node.remove() }
    }
}

fn handlers(group: &CstNode) -> Option<Vec<CstNode>> {
    Some(group.as_object()?.array_value("hooks")?.elements())
}

/// A comment is content too.
fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = |value: CstNode| {
        value
            .children()
            .iter()
            .all(|part| part.is_token() || (part.is_trivia() && !part.is_comment()))
    };
    if let Some(property) =
        object.get(key).filter(|property| property.value().is_some_and(is_empty))
    {
        property.remove();
    }
}

fn object<const N: usize>(fields: [Option<(&str, CstInputValue)>; N]) -> CstInputValue {
    let fields = fields.into_iter().flatten();
    CstInputValue::Object(fields.map(|(key, value)| (key.into(), value)).collect())
}

fn value_of(input: &CstInputValue) -> Option<Value> {
    let root = CstRootNode::parse("", &ParseOptions::default()).ok()?;
    root.set_value(input.clone());
    root.to_serde_value()
}
