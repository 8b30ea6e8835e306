//! A JSON tree that borrows its text and keeps what a map would lose: order and repeated keys.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Number;

/// Input that cannot be read. The sentence names a cause and a position, never a value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

impl Malformed {
    /// Only for syntax errors: serde's other messages quote the value that they met.
    pub(crate) fn syntax(error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let place = format!("line {} column {}", error.line(), error.column());
        Self(if error.is_eof() {
            format!("the request is cut short: its JSON is unfinished at {place}")
        } else if text.starts_with("recursion limit") {
            format!("the request is nested too deep (128 levels) at {place}")
        } else {
            format!("the request is not JSON: {text}")
        })
    }
}

/// A JSON value. A string is borrowed unless it holds an escape.
#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    /// Exact for integers that fit 64 bits, and the nearest double otherwise.
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        serde_json::from_str(text).map_err(|error| Malformed::syntax(&error))
    }

    /// An object's member, refused if given twice, since another reader might take the other one.
    /// The error quotes `key`, so pass only names that are not payload.
    pub fn get(&self, key: &str) -> Result<Option<&Self>, Malformed> {
        let mut found = self.members().filter(|(name, _)| *name == key);
        match (found.next(), found.next()) {
            (first, None) => Ok(first.map(|(_, value)| value)),
            _ => Err(Malformed(format!("`{key}` is given twice"))),
        }
    }

    /// An object's members in order, repeats included. Any other value has none.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = self.as_object().unwrap_or_default();
        members.iter().map(|(key, value)| (key.as_ref(), value))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        match self {
            Self::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&[(Cow<'a, str>, Self)]> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    /// Its length in UTF-8 with no layout and no escapes.
    pub(crate) fn bytes(&self) -> u64 {
        match self {
            Self::Null | Self::Bool(true) => 4,
            Self::Bool(false) => 5,
            Self::Number(number) => digits(number),
            Self::String(text) => text.len() as u64 + 2,
            Self::Array(items) => enclosed(items.iter().map(Self::bytes)),
            Self::Object(members) => {
                enclosed(members.iter().map(|(key, value)| key.len() as u64 + 3 + value.bytes()))
            }
        }
    }
}

/// The length of `parts` with commas between them and brackets around.
fn enclosed(parts: impl Iterator<Item = u64>) -> u64 {
    (1 + parts.map(|part| part + 1).sum::<u64>()).max(2)
}

fn digits(number: &Number) -> u64 {
    match (number.as_u64(), number.as_f64()) {
        (Some(whole), _) => u64::from(whole.checked_ilog10().unwrap_or(0)) + 1,
        // Printed in full: a provider may show the model all 300 digits of a huge integer.
        (None, float) => float.unwrap_or_default().to_string().len() as u64,
    }
}

/// With an object's members sorted, so that equal values are spelt alike.
impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => flag.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(_) => {
                let mut members: Vec<_> = self.members().collect();
                members.sort_by_key(|(key, _)| *key);
                serializer.collect_map(members)
            }
        }
    }
}

/// `Cow`'s own `Deserialize` never borrows.
#[derive(Deserialize)]
pub(crate) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E: serde::de::Error>(self, value: f64) -> Result<Self::Value, E> {
        let number = Number::from_f64(value).ok_or_else(|| E::custom("number out of range"))?;
        Ok(Json::Number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Json::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_refused_however_it_is_escaped() {
        let json = Json::parse(r#"{"a":1,"b":2,"\u0061":3}"#).unwrap();
        assert_eq!(json.get("a").unwrap_err().0, "`a` is given twice");
        assert_eq!(json.get("b").unwrap(), Some(&Json::Number(2.into())));
        assert_eq!(json.get("c").unwrap(), None);
    }

    #[test]
    fn layout_and_escapes_are_not_counted() {
        let compact = r#"{"a":[10,-2,0.5,true,false,null,[],{}],"é":"x"}"#;
        let spread = compact.replace(',', " ,\r\n").replace('é', "\\u00e9");
        assert_eq!(Json::parse(&spread).unwrap().bytes(), compact.len() as u64);
    }

    #[test]
    fn a_huge_integer_counts_every_digit() {
        assert_eq!(Json::parse(&"7".repeat(200)).unwrap().bytes(), 200);
    }

    #[test]
    fn each_fault_names_its_cause() {
        let deep = "[".repeat(100_000);
        for (text, cause) in [
            ("", "cut short"),
            (r#"{"a":"secr"#, "cut short"),
            ("secret", "not JSON"),
            ("{} secret", "not JSON"),
            (r#"["\ud800secret"]"#, "not JSON"),
            (&deep, "too deep"),
        ] {
            let message = Json::parse(text).unwrap_err().0;
            assert!(message.contains(cause), "{message}");
            assert!(!message.contains("secr"), "{message}");
        }
    }
}
