//! The unguessable part of a proxy's address, which keeps other users and web pages out.

use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::{fmt, fs};

use constant_time_eq::constant_time_eq;

use crate::home::Home;

const RANDOM_BYTES: usize = 16;

/// It starts with a mark of its home, by which one door knows another's address.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn fresh(home: &Home) -> io::Result<Self> {
        let mut random = [0; RANDOM_BYTES];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        Ok(Self(mark(home) + &const_hex::encode(random)))
    }

    /// The home's lasting one, so that a client's settings outlive a restart of the proxy.
    pub fn kept(home: &Home) -> io::Result<Self> {
        let path = home.proxy_token();
        let mut file = tempfile::NamedTempFile::new_in(home.folder())?;
        file.write_all(&Self::fresh(home)?.0.as_bytes()[mark(home).len()..])?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(&path) {
            Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => {
                return Err(failed.error);
            }
            _ => {}
        }
        match fs::read_to_string(&path)?.trim() {
            hex if const_hex::decode_to_array::<_, RANDOM_BYTES>(hex).is_ok() => {
                Ok(Self(mark(home) + hex))
            }
            _ => Err(io::Error::other(format!("{} is damaged; remove it", path.display()))),
        }
    }

    pub fn is(&self, offered: &[u8]) -> bool {
        constant_time_eq(self.0.as_bytes(), offered)
    }
}

/// What every token of this home starts with.
pub fn mark(home: &Home) -> String {
    let folder = home.folder().canonicalize().unwrap_or_else(|_| home.folder().into());
    format!("paveo-{}-", &blake3::hash(folder.as_os_str().as_bytes()).to_hex()[..8])
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
