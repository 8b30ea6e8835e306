//! From a message's headers and bytes to text, or to the reason that there is none.

use encoding_rs::{Encoding, UTF_8};
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;

use super::manifest::LARGEST_BODY_BYTES;
use super::wire::HttpHeader;
use crate::doors::coding::Decoder;
use crate::json::Json;

/// Not read. Credentials are meant to be sent, and would be refused as keys.
const UNREAD_HEADERS: &[&str] = &[
    "api-key",
    "authorization",
    "content-length",
    "cookie",
    "proxy-authorization",
    "set-cookie",
    "x-api-key",
    "x-goog-api-key",
];
/// Compressed bytes are fed in steps, so that a bomb is noticed before it has gone off.
const STEP_BYTES: usize = 512;
/// A few stray bytes do not make a short text binary.
const TOLERATED_ODDITIES: usize = 4;

/// Why, in words that hold nothing of the body.
pub type Unreadable = &'static str;

#[derive(Clone, Copy)]
pub struct Headers<'a>(pub &'a [HttpHeader]);

impl<'a> Headers<'a> {
    fn all(self, name: &str) -> impl Iterator<Item = &'a str> {
        let named = self.0.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value.trim())
    }

    pub fn length(self) -> Option<usize> {
        self.all("content-length").next()?.parse().ok()
    }

    /// In lower case, without parameters.
    pub fn media_type(self) -> String {
        let value = self.all("content-type").next().unwrap_or_default();
        value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    /// In the order that they were applied.
    pub fn codings(self) -> impl Iterator<Item = &'a str> {
        let codings = self.all("content-encoding").flat_map(|list| list.split(',')).map(str::trim);
        codings.filter(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case("identity"))
    }

    /// Only one that leaves ASCII as it is: a label must not hide what a reader that ignores it sees.
    fn charset(self) -> Option<&'static Encoding> {
        let value = self.all("content-type").next()?.to_ascii_lowercase();
        let label = value.split(';').find_map(|part| part.trim().strip_prefix("charset="))?;
        Encoding::for_label(label.trim_matches('"').as_bytes()).filter(|e| e.is_ascii_compatible())
    }

    /// For the gate to read.
    pub fn parts(self) -> Vec<Json<'static>> {
        let is_read = |header: &&HttpHeader| {
            !UNREAD_HEADERS.iter().any(|name| header.name.eq_ignore_ascii_case(name))
        };
        self.0.iter().filter(is_read).map(|header| field(&header.name, &header.value)).collect()
    }
}

pub fn part(text: impl Into<String>) -> Json<'static> {
    Json::String(text.into().into())
}

pub fn field(name: &str, value: &str) -> Json<'static> {
    Json::Object(vec![(name.to_owned().into(), part(value))])
}

/// A whole body, which may be compressed.
pub fn text(headers: Headers, bytes: &[u8]) -> Result<String, Unreadable> {
    let mut transcoder = Transcoder::new(headers);
    match headers.codings().collect::<Vec<_>>()[..] {
        [] => transcoder.text(bytes, true),
        [coding] => transcoder.text(&unpack(coding, bytes)?, true),
        _ => Err("it is compressed more than once"),
    }
}

fn unpack(coding: &str, bytes: &[u8]) -> Result<Vec<u8>, Unreadable> {
    let headers =
        coding.parse().ok().map(|value| HeaderMap::from_iter([(CONTENT_ENCODING, value)]));
    let mut decoder = headers
        .and_then(|headers| Decoder::for_body(&headers).ok()?)
        .ok_or("its encoding is none of gzip, deflate, br and zstd")?;
    let mut unpacked = Vec::new();
    for step in bytes.chunks(STEP_BYTES) {
        unpacked.extend(decoder.decode(step).map_err(|_| "it cannot be unpacked")?);
        if unpacked.len() > LARGEST_BODY_BYTES {
            return Err("it unpacks to over 4 MiB");
        }
    }
    // A decoder waits for the rest of a header without complaint.
    if unpacked.is_empty() && !bytes.is_empty() {
        Err("it unpacks to nothing")
    } else {
        Ok(unpacked)
    }
}

/// Turns bytes into text, wherever they are cut.
pub struct Transcoder {
    decoder: encoding_rs::Decoder,
    bytes: usize,
    oddities: usize,
}

impl Transcoder {
    pub fn new(headers: Headers) -> Self {
        Self { decoder: headers.charset().unwrap_or(UTF_8).new_decoder(), bytes: 0, oddities: 0 }
    }

    /// A body is binary if it has a NUL, or if a twentieth of it is not text. After `is_last`,
    /// this must not be called again.
    pub fn text(&mut self, bytes: &[u8], is_last: bool) -> Result<String, Unreadable> {
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).ok_or("it is too long")?;
        let mut text = String::with_capacity(room);
        let _ = self.decoder.decode_to_string(bytes, &mut text, is_last);
        let is_odd = |c: &char| {
            *c == char::REPLACEMENT_CHARACTER
                || c.is_control() && !c.is_whitespace() && *c != '\x1b'
        };
        self.bytes += bytes.len();
        self.oddities += text.chars().filter(is_odd).count();
        if text.contains('\0') || self.oddities > TOLERATED_ODDITIES.max(self.bytes / 20) {
            return Err("it is not text");
        }
        // A mark of UTF-16 in front of ASCII hides it from us, and not from whoever ignores marks.
        let is_ascii = |run: &[u8]| run.iter().all(|byte| matches!(byte, b' '..=b'~'));
        if !self.decoder.encoding().is_ascii_compatible() && bytes.windows(32).any(is_ascii) {
            return Err("it is marked as UTF-16, and is not");
        }
        Ok(text)
    }
}
