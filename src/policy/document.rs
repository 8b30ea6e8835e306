//! A YAML or JSON document as a tree that keeps numbers as written and can say where a node is.
//!
//! serde_yaml turns `2.50` into a float unless asked for text, and gives a position only with
//! an error. So the text is read once for its shape, again along that shape for its numbers,
//! and once more, failing on purpose at a node, whenever that node's position is wanted.

use std::borrow::Cow;
use std::fmt;

use regex::{Captures, Regex};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug)]
pub enum Node {
    Null,
    Flag(bool),
    Number(String),
    Text(String),
    List(Vec<Node>),
    /// In order, with any duplicates.
    Map(Vec<(String, Node)>),
}

/// The way from the root to a node, as child numbers. In a map, keys and values both count.
pub type Route = Vec<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Document {
    text: String,
    pub root: Node,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, (Option<Position>, String)> {
        let text = respell_json(text).into_owned();
        let read = || {
            let root = serde_yaml::from_str(&text)?;
            Retrace { node: &root, stop_at: None }
                .deserialize(serde_yaml::Deserializer::from_str(&text))
        };
        let root = read().map_err(|error| explain(&error, &text))?;
        Ok(Self { text, root })
    }

    /// One of the files that ship inside the binary.
    pub fn embedded(text: &str) -> Self {
        Self::parse(text).expect("an embedded file is valid")
    }

    pub fn locate(&self, route: &[usize]) -> Option<Position> {
        let retrace = Retrace { node: &self.root, stop_at: Some(route) };
        position(&retrace.deserialize(serde_yaml::Deserializer::from_str(&self.text)).err()?)
    }
}

fn position(error: &serde_yaml::Error) -> Option<Position> {
    error.location().map(|at| Position { line: at.line(), column: at.column() })
}

/// The parser's own words, with the likely cause if it is one that they do not name.
fn explain(error: &serde_yaml::Error, text: &str) -> (Option<Position>, String) {
    let at = position(error);
    let slip = |(line, number): (&str, usize)| {
        let content = line.trim_start_matches(' ');
        let cause = match content.as_bytes() {
            [b'\t', ..] => "is indented with a tab, so use spaces",
            [b'`', b'`', b'`', ..] => "is a Markdown fence, so remove it",
            [b'/', b'/', ..] => "is not a comment, since those start with `#`",
            _ if content.contains('\u{a0}') => "has a no-break space, so type a plain one",
            _ => return None,
        };
        Some(format!("; line {number} {cause}"))
    };
    let read = text.lines().zip(1..=at.map_or(0, |at| at.line));
    let hint = read.filter_map(slip).last().unwrap_or_default();
    (at, format!("{error}{hint}"))
}

/// JSON is YAML, but for a few spellings. They are rewritten without moving anything to another line.
fn respell_json(text: &str) -> Cow<'_, str> {
    if serde_json::from_str::<IgnoredAny>(text).is_err() {
        return text.into();
    }
    let pattern = r"(?x)
        \\\\                                         # not the start of an escape
        | (?<char> \\u[dD][89abAB][[:xdigit:]]{2} \\u[[:xdigit:]]{4}
            | [\x7f-\x9f\u2028\u2029\ufffe\uffff] )  # what YAML forbids or takes for a line's end
        | (?<gap> [\r\n][\r\n\t\ ]* ) (?<colon> :? ) # a key and its colon share a line
        | \t";
    let spellings = Regex::new(pattern).expect("a valid pattern");
    spellings.replace_all(text, |found: &Captures| {
        if let Some(gap) = found.name("gap") {
            return found["colon"].to_owned() + &gap.as_str().replace('\t', " ");
        }
        match serde_json::from_str::<char>(&format!("\"{}\"", &found[0])) {
            Ok(joined) if found.name("char").is_some() => format!("\\U{:08x}", u32::from(joined)),
            _ => found[0].replace('\t', " "),
        }
    })
}

/// Whole numbers stay numbers and others become text, so that no float is ever printed.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Number(text) if let Ok(whole) = text.parse() => serializer.serialize_i128(whole),
            Self::Number(text) | Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => {
                let sorted: std::collections::BTreeMap<_, _> =
                    entries.iter().map(|(k, v)| (k, v)).collect();
                serializer.collect_map(sorted)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Outline)
    }
}

/// The first reading, which leaves numbers blank.
struct Outline;

macro_rules! blank_numbers {
    ($($method:ident $number:ty),*) => {$(
        fn $method<E>(self, _: $number) -> Result<Node, E> {
            Ok(Node::Number(String::new()))
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value without a tag")
    }

    blank_numbers!(visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Flag(flag))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Node::Map)
    }
}

/// A later reading, guided by the tree.
struct Retrace<'a> {
    node: &'a Node,
    stop_at: Option<&'a [usize]>,
}

impl<'a> Retrace<'a> {
    fn child(&self, number: usize, node: &'a Node) -> Self {
        Self { node, stop_at: self.stop_at.and_then(|route| route.strip_prefix(&[number])) }
    }
}

impl<'de> DeserializeSeed<'de> for Retrace<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.node {
            _ if self.stop_at == Some(&[]) => deserializer.deserialize_any(Stop),
            Node::List(_) | Node::Map(_) => deserializer.deserialize_any(self),
            Node::Number(_) => String::deserialize(deserializer).map(Node::Number),
            _ => Node::deserialize(deserializer),
        }
    }
}

impl<'de> Visitor<'de> for Retrace<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("what was read before")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let Node::List(known) = self.node else {
            return Err(de::Error::custom("the text changed"));
        };
        let items = known
            .iter()
            .enumerate()
            .map(|(at, node)| items.next_element_seed(self.child(at, node)));
        items.filter_map(Result::transpose).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let Node::Map(known) = self.node else {
            return Err(de::Error::custom("the text changed"));
        };
        let entries = known.iter().enumerate().map(|(at, (key, node))| {
            entries.next_key_seed(self.child(2 * at, &Node::Null))?;
            Ok((key.clone(), entries.next_value_seed(self.child(2 * at + 1, node))?))
        });
        entries.collect::<Result<_, _>>().map(Node::Map)
    }
}

/// Accepts nothing, so that the parser says where it is.
struct Stop;

impl Visitor<'_> for Stop {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("nothing")
    }
}
