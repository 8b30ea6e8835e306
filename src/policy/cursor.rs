//! Reading typed values out of a document, noting every fault instead of stopping at the first.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use super::document::{Node, Route};
use super::finding::Severity;
use crate::money::Usd;
use crate::text::nearest;

pub type Notes = RefCell<Vec<(Severity, Route, String)>>;

/// A node, and how to name it to the person who wrote it. A reader that returns `None` has
/// already noted why.
#[derive(Clone)]
pub struct At<'a> {
    pub node: &'a Node,
    name: String,
    route: Route,
    notes: &'a Notes,
}

/// A map whose keys have been checked.
pub struct Fields<'a> {
    map: At<'a>,
    entries: Vec<Entry<'a>>,
    /// The keys that unknown ones were taken for.
    meant: Vec<String>,
}

pub struct Entry<'a> {
    pub key: &'a str,
    /// Points at the key rather than its value.
    pub label: At<'a>,
    pub value: At<'a>,
}

impl<'a> At<'a> {
    pub fn root(node: &'a Node, notes: &'a Notes) -> Self {
        Self { node, name: String::new(), route: Route::new(), notes }
    }

    fn child(&self, number: usize, name: String, node: &'a Node) -> Self {
        Self { node, name, route: [&self.route[..], &[number]].concat(), notes: self.notes }
    }

    fn note(&self, severity: Severity, message: impl Display) {
        let name = if self.name.is_empty() { "the policy" } else { &self.name };
        self.notes.borrow_mut().push((severity, self.route.clone(), format!("{name} {message}")));
    }

    /// `message` continues a sentence that starts with this node's name.
    pub fn error(&self, message: impl Display) {
        self.note(Severity::Error, message);
    }

    pub fn warn(&self, message: impl Display) {
        self.note(Severity::Warning, message);
    }

    pub fn refuse<T>(&self, message: impl Display) -> Option<T> {
        self.error(message);
        None
    }

    pub fn text(&self) -> Option<&'a str> {
        match self.node {
            Node::Text(text) | Node::Number(text) if !text.is_empty() => Some(text),
            _ => self.refuse("must be text, and not empty"),
        }
    }

    pub fn flag(&self) -> Option<bool> {
        match self.node {
            Node::Flag(flag) => Some(*flag),
            _ => self.refuse("must be true or false"),
        }
    }

    pub fn usd(&self) -> Option<Usd> {
        match self.node {
            Node::Text(text) | Node::Number(text) => text
                .parse()
                .map_or_else(|why| self.refuse(format_args!("is `{text}`, which is {why}")), Some),
            _ => self.refuse("must be an amount of dollars, such as 2.50"),
        }
    }

    pub fn count(&self, range: RangeInclusive<u64>) -> Option<u64> {
        match self.node {
            Node::Text(text) | Node::Number(text)
                if let Ok(count) = text.replace('_', "").parse()
                    && range.contains(&count) =>
            {
                Some(count)
            }
            _ => self.refuse(format_args!(
                "must be a whole number from {} to {}",
                range.start(),
                range.end()
            )),
        }
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Option<f64> {
        match self.node {
            Node::Text(text) | Node::Number(text)
                if let Ok(number) = text.parse()
                    && range.contains(&number) =>
            {
                Some(number)
            }
            _ => self.refuse(format_args!(
                "must be a number from {} to {}",
                range.start(),
                range.end()
            )),
        }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let found = self.text()?;
        let chosen = choices.iter().find(|(name, _)| *name == found).map(|(_, choice)| *choice);
        let names = || choices.iter().map(|(name, _)| *name);
        chosen.or_else(|| {
            self.refuse(format_args!("cannot be `{found}`; {}", advice(found, names())))
        })
    }

    pub fn is_empty_list(&self) -> bool {
        matches!(self.node, Node::List(items) if items.is_empty())
    }

    pub fn list(&self) -> Vec<Self> {
        let Node::List(items) = self.node else {
            return self.refuse("must be a list, such as [a, b]").unwrap_or_default();
        };
        items
            .iter()
            .enumerate()
            .map(|(at, node)| self.child(at, format!("{}[{at}]", self.name), node))
            .collect()
    }

    /// The entries of a map whose keys are the writer's to choose.
    pub fn entries(&self) -> Option<Vec<Entry<'a>>> {
        let Node::Map(entries) = self.node else {
            return self.refuse("must be a map of `key: value`");
        };
        let mut seen = HashSet::new();
        let entry = |(at, (key, node)): (usize, &'a (String, Node))| {
            let label = self.child(2 * at, self.name.clone(), node);
            if !seen.insert(key) {
                return label.refuse(format_args!("has `{key}` twice; keep one"));
            }
            let name =
                if self.name.is_empty() { key.clone() } else { format!("{}.{key}", self.name) };
            Some(Entry { key, label, value: self.child(2 * at + 1, name, node) })
        };
        Some(entries.iter().enumerate().filter_map(entry).collect())
    }

    pub fn fields(&self, known: &[&str]) -> Option<Fields<'a>> {
        let (entries, mut meant) = (self.entries()?, Vec::new());
        for Entry { key, label, .. } in entries.iter().filter(|entry| !known.contains(&entry.key)) {
            label.error(format_args!(
                "has an unknown key `{key}`; {}",
                advice(key, known.iter().copied())
            ));
            meant.extend(nearest(key, known.iter().copied()).map(String::from));
        }
        Some(Fields { map: self.clone(), entries, meant })
    }
}

impl<'a> Fields<'a> {
    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// Takes from `base`, which is embedded, each key that is not given here.
    pub fn inherit(&mut self, base: &'a [(String, Node)]) {
        for (key, node) in base {
            if self.get(key).is_none() {
                let value = At { node, ..self.map.clone() };
                self.entries.retain(|entry| entry.key != key);
                self.entries.push(Entry { key, label: value.clone(), value });
            }
        }
    }

    /// A key that is set to null counts as left out.
    pub fn get(&self, key: &str) -> Option<&At<'a>> {
        let value = self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        value.filter(|value| !matches!(value.node, Node::Null))
    }

    pub fn require(&self, key: &str) -> Option<&At<'a>> {
        // One slip is one error, and "did you mean" has already named this key.
        let misspelt = || self.meant.iter().any(|meant| meant == key);
        self.get(key).or_else(|| {
            if misspelt() { None } else { self.map.refuse(format_args!("needs `{key}`")) }
        })
    }

    /// The items of a list that may be left out.
    pub fn list(&self, key: &str) -> Vec<At<'a>> {
        self.get(key).map(At::list).unwrap_or_default()
    }

    /// The items of a list of text that may be left out.
    pub fn texts(&self, key: &str) -> Vec<(At<'a>, &'a str)> {
        self.list(key).into_iter().filter_map(|at| at.text().map(|text| (at, text))).collect()
    }

    /// A nested map that may be left out.
    pub fn fields(&self, key: &str, known: &[&str]) -> Option<Self> {
        self.get(key)?.fields(known)
    }
}

/// "did you mean", or else the whole choice.
pub fn advice<'k>(found: &str, known: impl Iterator<Item = &'k str> + Clone) -> String {
    match nearest(found, known.clone()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
