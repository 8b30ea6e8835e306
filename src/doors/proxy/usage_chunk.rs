//! Taking out of a Chat stream the usage chunk that its client did not ask for.

use memchr::{memchr, memmem};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Longer than any usage chunk, so a longer event need not be held back.
const LONGEST_BYTES: usize = 64 << 10;

/// Holds back only the event that is still arriving, which no client could use yet.
#[derive(Default)]
pub struct Filter {
    event: Vec<u8>,
    /// Where the event's unfinished line starts.
    line: usize,
}

impl Filter {
    pub fn pass(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let mut passed = Vec::with_capacity(bytes.len());
        while let Some(end) = memchr(b'\n', bytes) {
            self.event.extend_from_slice(&bytes[..=end]);
            bytes = &bytes[end + 1..];
            if matches!(&self.event[self.line..], b"\n" | b"\r\n") {
                if !is_usage_alone(&self.event) {
                    passed.append(&mut self.event);
                }
                self.event.clear();
            }
            self.line = self.event.len();
        }
        self.event.extend_from_slice(bytes);
        if self.event.len() > LONGEST_BYTES {
            passed.append(&mut self.finish());
        }
        passed
    }

    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(self).event
    }
}

fn is_usage_alone(event: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Chunk {
        choices: Option<Vec<IgnoredAny>>,
        usage: Option<IgnoredAny>,
    }
    if memmem::find(event, b"_tokens\"").is_none() {
        return false;
    }
    let data: Vec<_> =
        event.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data:")).collect();
    serde_json::from_slice(&data.concat()).is_ok_and(|Chunk { choices, usage }| {
        usage.is_some() && choices.unwrap_or_default().is_empty()
    })
}
