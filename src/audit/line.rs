//! One line of the chain, and checking its seal.

use std::fmt;
use std::str::FromStr;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use super::canonical::{self, Field};

const PREFIX: &str = "sha256:";
const DIGEST_LENGTH: usize = PREFIX.len() + 64;

/// `sha256:` and 64 hex digits, kept as text because the chain hashes the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digest(pub(super) [u8; DIGEST_LENGTH]);

impl Digest {
    fn zeros() -> Self {
        let mut text = [b'0'; DIGEST_LENGTH];
        text[..PREFIX.len()].copy_from_slice(PREFIX.as_bytes());
        Self(text)
    }

    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = Sha256::new();
        parts.iter().for_each(|part| hasher.update(part));
        let mut digest = Self::zeros();
        const_hex::encode_to_slice(hasher.finalize(), &mut digest.0[PREFIX.len()..])
            .expect("32 bytes are 64 hex digits");
        digest
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a digest is built from text")
    }

    /// Takes a field's value on its length alone: the chain compares it with a real digest.
    fn claimed(field: &Field) -> Option<Self> {
        let text = field.value.strip_prefix('"')?.strip_suffix('"')?;
        text.as_bytes().try_into().ok().map(Self)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hex = text.strip_prefix(PREFIX).unwrap_or(text).to_ascii_lowercase();
        if hex.len() != 64 || !hex.bytes().all(|b| b.is_ascii_hexdigit()) {
            return Err("expected `sha256:` and 64 hex digits");
        }
        let mut digest = Self::zeros();
        digest.0[PREFIX.len()..].copy_from_slice(hex.as_bytes());
        Ok(digest)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A place in the chain: a record's number and hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub hash: Digest,
    pub seq: u64,
}

impl Link {
    /// What the first record follows.
    pub fn origin() -> Self {
        Self { hash: Digest::zeros(), seq: 0 }
    }
}

/// A line whose hash matches its content. Whether it follows the line before is not yet known.
pub struct Line<'a> {
    pub link: Link,
    /// The place that it claims to follow.
    pub follows: Link,
    fields: Vec<Field<'a>>,
}

impl<'a> Line<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, &'static str> {
        Self::open_with(bytes, Vec::with_capacity(24))
    }

    /// Opens another line in this one's memory.
    pub(super) fn then_open(mut self, bytes: &'a [u8]) -> Result<Self, &'static str> {
        self.fields.clear();
        Self::open_with(bytes, self.fields)
    }

    fn open_with(bytes: &'a [u8], mut fields: Vec<Field<'a>>) -> Result<Self, &'static str> {
        if canonical::split(bytes, &mut fields).is_none() {
            return Err("the line is not a record in canonical JSON");
        }
        // Searched from the end, where these keys sort.
        let field = |key: &str| fields.iter().rev().find(|field| field.key == key);
        let seq = field("seq").and_then(|seq| seq.value.parse::<u64>().ok());
        let seq = seq.filter(|&seq| seq > 0).ok_or("the record has no seq")?;
        let previous =
            field("prev_hash").and_then(Digest::claimed).ok_or("the record has no prev_hash")?;
        let claim = field("hash").ok_or("the record has no hash")?;
        // `prev_hash` sorts later, so a comma always follows the hash.
        let hash = Digest::of(&[&bytes[..claim.start], &bytes[claim.end() + 1..], &previous.0]);
        if Digest::claimed(claim) != Some(hash) {
            return Err("the record does not match its hash");
        }
        let follows = Link { hash: previous, seq: seq - 1 };
        Ok(Self { link: Link { hash, seq }, follows, fields })
    }

    /// Reads the record. Fields that `T` ignores are not parsed again.
    pub fn decode<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let fields = self.fields.iter().map(|f| (BorrowedStrDeserializer::new(f.key), Scanned(f)));
        T::deserialize(MapDeserializer::new(fields))
    }
}

/// A value that is known to be canonical JSON.
struct Scanned<'a>(&'a Field<'a>);

impl<'a> Scanned<'a> {
    fn plain_string(&self) -> Option<&'a str> {
        self.0.value.strip_prefix('"')?.strip_suffix('"').filter(|_| !self.0.has_escapes)
    }
}

impl<'a> IntoDeserializer<'a, serde_json::Error> for Scanned<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Scanned<'a> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> serde_json::Result<V::Value> {
        match self.plain_string() {
            Some(text) => visitor.visit_borrowed_str(text),
            None => serde_json::Deserializer::from_str(self.0.value).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> serde_json::Result<V::Value> {
        if self.0.value == "null" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        match self.plain_string() {
            Some(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            None => serde_json::Deserializer::from_str(self.0.value)
                .deserialize_enum(name, variants, visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> serde_json::Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier
    }
}
