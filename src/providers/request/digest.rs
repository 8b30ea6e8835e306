//! Keyed digests of what a model is shown, the same however a client marks it for caching.

use std::io;

use highway::{HighwayHash, HighwayHasher};

use crate::providers::Json;

pub type Digest = [u64; 2];

/// Secret, so that no request can be written to pass for another.
#[derive(Clone, Copy)]
pub struct DigestKey([u64; 4]);

impl DigestKey {
    pub fn random() -> io::Result<Self> {
        let mut words = [0; 4];
        for word in &mut words {
            *word = getrandom::u64().map_err(io::Error::other)?;
        }
        Ok(Self(words))
    }

    /// A key whose digests match those of no other `owner`.
    pub fn of(self, owner: &str) -> Self {
        Self(HighwayHasher::new(highway::Key(self.0)).hash256(owner.as_bytes()))
    }

    pub(super) fn join(self, digest: Digest, text: &str) -> Digest {
        let mut digester = Digester::new(self);
        digester.head(Tag::Joined, 0);
        digest.into_iter().for_each(|word| digester.number(word));
        digester.text(text);
        digester.digest()
    }
}

/// Starts each value, with its length, so that no two sequences of values read alike.
enum Tag {
    Null,
    Bool,
    Number,
    Text,
    Array,
    Object,
    End,
    Joined,
}

/// What was met that the same digest does not make the same cost. A false sign, from a key in
/// the user's own JSON, only loosens a bound.
#[derive(Default)]
pub struct Signs {
    /// A deferred tool, which is not counted until it is loaded, or a link, whose file can change.
    pub unsteady: bool,
    /// A change of settings or tools, which can bring back dropped reasoning or a removed tool.
    pub revives: bool,
}

pub struct Digester {
    hasher: HighwayHasher,
    signs: Signs,
}

impl Digester {
    pub fn new(key: DigestKey) -> Self {
        Self { hasher: HighwayHasher::new(highway::Key(key.0)), signs: Signs::default() }
    }

    /// Of everything so far.
    pub fn digest(&self) -> Digest {
        self.hasher.clone().finalize128()
    }

    /// Since they were last taken.
    pub fn take_signs(&mut self) -> Signs {
        std::mem::take(&mut self.signs)
    }

    fn head(&mut self, tag: Tag, length: usize) {
        let word = (length as u64) << 8 | tag as u64;
        self.hasher.append(&word.to_le_bytes());
    }

    pub fn number(&mut self, number: u64) {
        self.head(Tag::Number, 0);
        self.hasher.append(&number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.head(Tag::Text, text.len());
        self.hasher.append(text.as_bytes());
    }

    /// Any JSON, exactly. In the user's own, a key named like a cache marker is text to the model.
    pub fn data(&mut self, value: &Json) {
        match value {
            Json::Null => self.head(Tag::Null, 0),
            Json::Bool(truth) => self.head(Tag::Bool, usize::from(*truth)),
            Json::Number(number) => {
                self.head(Tag::Number, 1);
                self.text(&number.to_string());
            }
            Json::String(text) => self.text(text),
            Json::Array(items) => self.list(items, Self::data),
            Json::Object(_) => self.object(value.members(), |_| false),
        }
    }

    pub fn turn(&mut self, turn: &Json) {
        self.marked(turn, |key| matches!(key, "content" | "output"));
    }

    /// Content, in which one text block is the same as its text alone.
    pub fn blocks(&mut self, content: &Json) {
        match content.as_array() {
            Some([only]) if let Some(text) = plain_text(only) => self.text(text),
            Some(blocks) => self.list(blocks, Self::block),
            None => self.data(content),
        }
    }

    /// A block of content, or a tool.
    pub fn block(&mut self, block: &Json) {
        let is_result = text_of(block, "type") == Some("tool_result");
        self.marked(block, |key| is_result && key == "content");
    }

    /// A value that may have a cache marker, which clients move on with every turn.
    fn marked(&mut self, value: &Json, has_blocks: impl Fn(&str) -> bool) {
        match value {
            Json::Object(_) => self.object(unmarked(value), has_blocks),
            _ => self.data(value),
        }
    }

    fn list(&mut self, items: &[Json], each: fn(&mut Self, &Json)) {
        self.head(Tag::Array, items.len());
        items.iter().for_each(|item| each(self, item));
    }

    fn object<'j>(
        &mut self,
        members: impl Iterator<Item = (&'j str, &'j Json<'j>)>,
        has_blocks: impl Fn(&str) -> bool,
    ) {
        self.head(Tag::Object, 0);
        for (key, value) in members {
            self.note(key, value);
            self.text(key);
            match has_blocks(key) {
                true => self.blocks(value),
                false => self.data(value),
            }
        }
        self.head(Tag::End, 0);
    }

    fn note(&mut self, key: &str, value: &Json) {
        let Signs { unsteady, revives } = &mut self.signs;
        match (key, value.as_str()) {
            ("type", Some("configuration_update" | "tool_addition")) => *revives = true,
            ("defer_loading", _) => *unsteady |= *value == Json::Bool(true),
            ("source" | "image_url", None) => {
                *unsteady |= text_of(value, "url").is_some_and(is_link)
            }
            ("image_url" | "audio_url" | "file_url" | "file_data", Some(url))
            | ("file_uri" | "fileUri" | "uri", Some(url)) => *unsteady |= is_link(url),
            _ => {}
        }
    }
}

fn unmarked<'j>(object: &'j Json) -> impl Iterator<Item = (&'j str, &'j Json<'j>)> {
    let is_marker = |key: &str| matches!(key, "cache_control" | "prompt_cache_breakpoint");
    object.members().filter(move |(key, _)| !is_marker(key))
}

fn text_of<'j>(object: &'j Json, key: &str) -> Option<&'j str> {
    object.get(key).ok()??.as_str()
}

fn plain_text<'j>(block: &'j Json) -> Option<&'j str> {
    let is_plain = text_of(block, "type") == Some("text") && unmarked(block).count() == 2;
    text_of(block, "text").filter(|_| is_plain)
}

/// Whether a URL names a file that can change: any but inline data and an upload to Gemini.
fn is_link(url: &str) -> bool {
    const UPLOADS: &str = "https://generativelanguage.googleapis.com/";
    url.contains(':') && !url.starts_with("data:") && !url.starts_with(UPLOADS)
}
