//! The weights file: a line that names the format, a line of JSON, the lexicon, the word records,
//! the dense parameters (little-endian), the buckets, and the BLAKE3 hash of all that.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Model;
use super::calibration::Calibration;
use super::features::BUCKETS;
use super::follow::Evidence;
use super::network::{OUTPUTS, PARAMETERS};
use super::words::{RECORD, Words};

const MAGIC: &str = "paveo gate weights ";
/// Changes whenever tokens, features or layers do: old weights would be misread.
const VERSION: &str = "1\n";

#[derive(Debug, thiserror::Error)]
pub enum BadWeights {
    #[error("it is not a weights file; `paveo gate train` makes one")]
    NotWeights,
    #[error("it was made by another version of paveo; run `paveo gate train` again")]
    OtherVersion,
    #[error("it is damaged or cut short")]
    Damaged,
}

/// An optional term, such as one on a sentence encoder's embedding, can join these fields without
/// a new version: an older paveo refuses a field that it does not know.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    pub name: String,
    pub lexicon_bytes: u32,
    pub words: u32,
    /// What 1 in a bucket is worth.
    pub step: f32,
    pub calibration: [Calibration; OUTPUTS],
    pub follow: Evidence,
}

pub fn write(model: &Model) -> Vec<u8> {
    let header = serde_json::json!(model.header);
    let mut bytes = format!("{MAGIC}{VERSION}{header}\n{}", model.words.lexicon).into_bytes();
    bytes.extend(&*model.words.records);
    bytes.extend(model.parameters.iter().flat_map(|parameter| parameter.to_le_bytes()));
    bytes.extend(&*model.buckets);
    let hash = blake3::hash(&bytes);
    bytes.extend(hash.as_bytes());
    bytes
}

pub fn read(bytes: Cow<'static, [u8]>) -> Result<Model, BadWeights> {
    let rest = bytes.strip_prefix(MAGIC.as_bytes()).ok_or(BadWeights::NotWeights)?;
    let rest = rest.strip_prefix(VERSION.as_bytes()).ok_or(BadWeights::OtherVersion)?;
    let (body, hash) = bytes.split_last_chunk::<32>().ok_or(BadWeights::Damaged)?;
    // Hashing the embedded weights would page all of them in.
    if matches!(bytes, Cow::Owned(_)) && blake3::hash(body) != *hash {
        return Err(BadWeights::Damaged);
    }
    let line = memchr::memchr(b'\n', rest).ok_or(BadWeights::Damaged)?;
    let header: Header =
        serde_json::from_slice(&rest[..line]).map_err(|_| BadWeights::OtherVersion)?;
    let mut at = bytes.len() - rest.len() + line + 1;
    let records = (header.words as usize).saturating_mul(RECORD);
    let [lexicon, records, parameters, buckets] =
        [header.lexicon_bytes as usize, records, PARAMETERS * 4, BUCKETS * OUTPUTS].map(|length| {
            let start = at;
            at = at.saturating_add(length);
            start..at
        });
    if at != body.len() {
        return Err(BadWeights::Damaged);
    }
    let table = |range: Range<usize>| match &bytes {
        Cow::Borrowed(bytes) => Cow::Borrowed(&bytes[range]),
        Cow::Owned(bytes) => Cow::Owned(bytes[range].to_vec()),
    };
    let lexicon = str::from_utf8(&bytes[lexicon]).map_err(|_| BadWeights::Damaged)?;
    let parameters = bytes[parameters].as_chunks().0.iter().copied().map(f32::from_le_bytes);
    Ok(Model {
        id: format!("{}@{}", header.name, const_hex::encode(&hash[..4])),
        words: Words::new(table(records), lexicon.into()),
        parameters: parameters.collect(),
        buckets: table(buckets),
        header,
    })
}
