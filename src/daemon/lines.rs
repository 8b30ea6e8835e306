//! Cutting a stream into lines, in bounded memory.

use std::io;

use bytes::{Bytes, BytesMut};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;

use crate::protocol::LARGEST_MESSAGE_BYTES;

const READ_BYTES: usize = 4096;
pub const KEPT_BUFFER_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Lines {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    /// The rest of a line that was too long is being dropped.
    skipping: bool,
    pub ended: bool,
}

impl Lines {
    /// The bytes of the line that is still arriving.
    pub fn unfinished(&self) -> usize {
        self.buffer.len()
    }

    pub async fn fill(&mut self, stream: &mut UnixStream) -> io::Result<()> {
        self.buffer.reserve(READ_BYTES.max(self.buffer.len() / 2));
        self.ended = stream.read_buf(&mut self.buffer).await? == 0;
        Ok(())
    }
}

impl Iterator for Lines {
    /// A line that is too long comes cut, but still too long.
    type Item = Bytes;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let newline =
                memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
            let length = newline.unwrap_or(self.buffer.len());
            let too_long = length > LARGEST_MESSAGE_BYTES;
            if newline.is_none() && (length == 0 || !(self.ended || self.skipping || too_long)) {
                self.searched = length;
                return None;
            }
            let line = self.buffer.split_to(length + usize::from(newline.is_some())).freeze();
            if length > KEPT_BUFFER_BYTES {
                self.buffer = BytesMut::from(&self.buffer[..]);
            }
            self.searched = 0;
            let was_skipping = self.skipping;
            self.skipping = newline.is_none() && (was_skipping || too_long);
            if !was_skipping {
                return Some(line);
            }
        }
    }
}
