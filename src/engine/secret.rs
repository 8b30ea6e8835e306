//! The home's own key for digests of payload. A plain hash of a short text could be guessed.

use std::io::{self, ErrorKind};
use std::path::Path;

use compact_str::CompactString;

use crate::audit::replace_file;

const DIGEST_BYTES: usize = 12;

#[derive(Clone, Copy)]
pub struct Secret([u8; blake3::KEY_LEN]);

impl Secret {
    /// For digests that never leave memory.
    pub const UNKEYED: Self = Self([0; blake3::KEY_LEN]);

    pub fn load_or_create(path: &Path) -> io::Result<Self> {
        match std::fs::read(path) {
            Ok(bytes) if let Ok(key) = bytes[..].try_into() => return Ok(Self(key)),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut key = [0; blake3::KEY_LEN];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        replace_file(path, &key).map(|()| Self(key))
    }

    pub fn digest<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> CompactString {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        hasher.finalize().to_hex()[..2 * DIGEST_BYTES].into()
    }
}
