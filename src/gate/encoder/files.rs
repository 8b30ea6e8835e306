//! The encoder's files: which they are, and where a home keeps them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

/// On Hugging Face: `sentence-transformers/all-MiniLM-L6-v2` as 8-bit ONNX, under Apache-2.0.
pub const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

pub const VOCABULARY: Pinned = Pinned {
    path: "vocab.txt",
    bytes: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
pub const NETWORK: Pinned = Pinned {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub const ALL: [Pinned; 2] = [VOCABULARY, NETWORK];

pub struct Pinned {
    /// In the repository.
    pub path: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

pub fn folder(home: &Path) -> PathBuf {
    home.join("encoder")
}

/// Their content is checked when they are loaded.
pub fn are_in(home: &Path) -> bool {
    ALL.iter().all(|file| folder(home).join(file.name()).is_file())
}

impl Pinned {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// Fails unless `source` holds exactly this file.
    pub fn read(&self, source: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.bytes as usize + 1);
        source.take(self.bytes + 1).read_to_end(&mut bytes)?;
        let is_same = const_hex::encode(Sha256::digest(&bytes)) == self.sha256;
        ensure!(is_same, "its SHA-256 checksum is not the pinned {}", self.sha256);
        Ok(bytes)
    }

    /// From a folder that is laid out as the repository is, or flat.
    pub fn read_from(&self, folder: &Path) -> Result<Vec<u8>> {
        let nested = Some(folder.join(self.path)).filter(|path| path.exists());
        let path = nested.unwrap_or_else(|| folder.join(self.name()));
        let read = File::open(&path).map_err(anyhow::Error::from).and_then(|file| self.read(file));
        read.with_context(|| format!("{} cannot be used", path.display()))
    }
}
