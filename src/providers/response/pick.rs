//! One pass over a JSON text that keeps the wanted fields and steps over the rest.
//!
//! Every type is accepted everywhere, so serde never words an error that quotes a value.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{BadResponse, bad};

/// Room for thousands of output items, and a bound on the memory that one event can claim.
const MOST_VALUES: u32 = 200_000;
/// No id, model name or status is longer. A longer text is content, and is kept as empty.
const LONGEST_TEXT: usize = 2048;

/// What to keep of a value. Kept keys are in snake_case, however they were spelt.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    /// These fields of an object, or of each object in a list. A scalar is kept as it is.
    Fields(&'static [(&'static str, Keep)]),
    /// A boolean: whether there is anything in it.
    Filled,
}

pub fn pick(json: &[u8], keep: Keep) -> serde_json::Result<Value> {
    let room = &Cell::new(MOST_VALUES);
    let mut reader = serde_json::Deserializer::from_slice(json);
    let value = Picker { keep, room }.deserialize(&mut reader)?;
    reader.end()?;
    Ok(value)
}

/// Words the failure to parse the `nth` event of a body, counted from one.
pub fn unreadable(error: &serde_json::Error, nth: u64) -> BadResponse {
    let what = match nth {
        0 | 1 => "the response".to_owned(),
        _ => format!("event {nth} of the response"),
    };
    if error.is_eof() {
        bad(format!("{what} is JSON cut short"))
    } else if error.is_syntax() {
        bad(format!("{what} is not valid JSON: {error}"))
    } else {
        bad(format!("{what} {error}"))
    }
}

#[derive(Clone, Copy)]
struct Picker<'a> {
    keep: Keep,
    room: &'a Cell<u32>,
}

impl<'de> DeserializeSeed<'de> for Picker<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        let room = self.room.get().checked_sub(1);
        self.room.set(room.ok_or_else(|| Error::custom("has too many values"))?);
        if let Keep::Filled = self.keep {
            let raw = <&RawValue>::deserialize(reader)?.get();
            return Ok((!matches!(raw, "null" | "\"\"" | "[]" | "{}")).into());
        }
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Picker<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(if text.len() > LONGEST_TEXT { "" } else { text }.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut kept = Vec::new();
        while let Some(item) = items.next_element_seed(self)? {
            kept.push(item);
        }
        Ok(kept.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(wanted) = fields.next_key_seed(Key(self.keep))? {
            let Some((name, keep)) = wanted else {
                fields.next_value::<IgnoredAny>()?;
                continue;
            };
            if kept.contains_key(&name) {
                return Err(Error::custom("gives a field twice"));
            }
            kept.insert(name, fields.next_value_seed(Self { keep, ..self })?);
        }
        Ok(kept.into())
    }
}

/// Looks a key up in what is wanted of its object.
struct Key(Keep);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<(String, Keep)>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_str(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<(String, Keep)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        let key = snake_case(key);
        let keep = match self.0 {
            Keep::Fields(wanted) => wanted.iter().find(|(name, _)| *name == key).map(|it| it.1),
            keep => Some(keep),
        };
        Ok(keep.map(|keep| (key.into_owned(), keep)))
    }
}

fn snake_case(key: &str) -> Cow<'_, str> {
    if !key.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return key.into();
    }
    let spelt = key.chars().flat_map(|c| {
        let gap = c.is_ascii_uppercase().then_some('_');
        gap.into_iter().chain([c.to_ascii_lowercase()])
    });
    spelt.collect()
}
