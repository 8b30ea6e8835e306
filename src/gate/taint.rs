//! The sessions that have read an injection, and what they read.

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use hashlink::LruCache;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Losing a context only loses evidence: the session stays tainted.
const MOST_SESSIONS_WITH_CONTEXT: usize = 2000;
const CONTEXTS_A_SESSION: usize = 2;

/// By session. Calls that name none share the empty name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taints {
    until: HashMap<CompactString, Timestamp>,
    ends: BTreeSet<(Timestamp, CompactString)>,
}

impl Taints {
    pub fn size(&self) -> usize {
        self.ends.len()
    }

    pub fn covers(&self, session: &str, now: Timestamp) -> bool {
        self.until.get(session).is_some_and(|until| now < *until)
    }

    /// Never shortens a taint.
    pub fn taint(&mut self, session: &str, until: Timestamp) {
        let known = self.until.entry(session.into()).or_insert(until);
        self.ends.remove(&(*known, session.into()));
        *known = until.max(*known);
        self.ends.insert((*known, session.into()));
    }

    pub fn forget_until(&mut self, now: Timestamp) {
        while self.ends.first().is_some_and(|(end, _)| *end <= now)
            && let Some((_, session)) = self.ends.pop_first()
        {
            self.until.remove(&session);
        }
    }
}

/// The latest flagged texts of each session, masked. They never reach the disk.
pub struct Contexts(LruCache<CompactString, Vec<Arc<str>>>);

impl Default for Contexts {
    fn default() -> Self {
        Self(LruCache::new(MOST_SESSIONS_WITH_CONTEXT))
    }
}

impl Contexts {
    /// `was_tainted` says whether what the session read earlier still counts.
    pub fn keep(&mut self, session: &str, text: Option<Arc<str>>, was_tainted: bool) {
        let mut texts = self.0.remove(session).filter(|_| was_tainted).unwrap_or_default();
        texts.extend(text.filter(|text| !texts.contains(text)));
        texts.drain(..texts.len().saturating_sub(CONTEXTS_A_SESSION));
        self.0.insert(session.into(), texts);
    }

    pub fn of(&mut self, session: &str) -> Option<String> {
        self.0.get(session).filter(|texts| !texts.is_empty()).map(|texts| texts.join("\n"))
    }
}
