//! Keeping the policy in force in step with its file.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Engine;
use super::enact::{Reckon, enact};
use super::record::InForce;
use super::snapshot::Snapshot;
use crate::audit::replace_file;
use crate::gate::encoder;
use crate::home::Home;
use crate::policy::{self, Policy, starters};
use crate::prices::Table;
use crate::protocol::Refusal;

/// File times are coarse, so a second edit this soon after one may leave the same stamp.
const STAMP_GRAIN: Duration = Duration::from_millis(30);

type Stamp = (u64, u64, i64, i64);
type Content = Result<Vec<u8>, ErrorKind>;

/// Notices edits at the cost of one `stat`.
pub struct PolicyFile {
    path: PathBuf,
    stamp: Option<Stamp>,
    /// Until it has been read after this, the stamp is not proof that nothing changed.
    doubt_until: Option<Instant>,
    content: Option<Content>,
}

impl PolicyFile {
    pub fn new(home: &Home) -> Self {
        Self { path: home.policy(), stamp: None, doubt_until: None, content: None }
    }

    fn changed(&mut self, now: Instant) -> Option<Content> {
        let stamp = |meta: Metadata| (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec());
        let stamp = fs::metadata(&self.path).ok().map(stamp);
        if stamp != self.stamp || self.content.is_none() {
            (self.stamp, self.doubt_until) = (stamp, Some(now + STAMP_GRAIN));
        }
        self.doubt_until = Some(self.doubt_until?).filter(|until| now < *until);
        let content = policy::read_file(&self.path).map_err(|why| why.kind());
        (self.content.as_ref() != Some(&content)).then(|| self.content.insert(content).clone())
    }

    /// Makes the next look find a change.
    pub fn forget(&mut self) {
        self.content = None;
    }
}

/// The policy that a home's files call for.
pub struct Chosen {
    pub policy: Option<Policy>,
    pub built_in: bool,
    /// Why the file could not be used.
    pub trouble: Option<Trouble>,
}

pub enum Trouble {
    /// The last good policy stays in force.
    Warning(String),
    /// No call is admitted. The last good policy, if any, still prices what is settled.
    Fatal(Refusal),
}

impl Trouble {
    pub fn warning(&self) -> String {
        match self {
            Self::Warning(warning) => warning.clone(),
            Self::Fatal(refusal) => refusal.message.clone(),
        }
    }
}

/// The policy that a daemon would start with, and its warnings, for a command that needs none.
pub fn policy_for(home: &Home) -> Result<(Policy, Vec<String>), Refusal> {
    let table = super::load_table(home)?;
    let last = Snapshot::load(&home.snapshot()).and_then(|snapshot| snapshot.state.policy.clone());
    let Chosen { policy, trouble, .. } = Chosen::from_disk(home, last.as_ref(), &table);
    let warnings = trouble
        .as_ref()
        .map(Trouble::warning)
        .into_iter()
        .chain(table.staleness(jiff::Timestamp::now()))
        .collect();
    Ok((super::usable(policy, trouble.as_ref())?, warnings))
}

impl Chosen {
    pub fn from_disk(home: &Home, last: Option<&InForce>, table: &Arc<Table>) -> Self {
        Self::new(home, &policy::read_file(&home.policy()).map_err(|why| why.kind()), last, table)
    }

    fn new(home: &Home, content: &Content, last: Option<&InForce>, table: &Arc<Table>) -> Self {
        let (path, had_file) = (home.policy(), last.is_some_and(|last| !last.built_in));
        let built_in = content == &Err(ErrorKind::NotFound) && !had_file && !path.is_symlink();
        let has_encoder = encoder::files::are_in(home.folder());
        let fault =
            match if built_in { Ok(starters::BUILT_IN.as_bytes()) } else { content.as_deref() } {
                Ok(bytes) => match policy::load_given(bytes, table, has_encoder) {
                    Ok(policy) => {
                        return Self { policy: Some(policy), built_in, trouble: None };
                    }
                    Err(finding) => finding.located(&path),
                },
                Err(ErrorKind::NotFound) => format!("{} has vanished", path.display()),
                Err(why) => format!("{} cannot be read: {why}", path.display()),
            };
        let kept = last.and_then(|last| {
            policy::load(&fs::read(home.kept_policy(&last.hash)).ok()?, table).ok()
        });
        let trouble = if content == &Err(ErrorKind::NotFound) {
            Trouble::Fatal(Refusal::unavailable(
                fault,
                "Restore it, or write a new one with `paveo init`.",
            ))
        } else if had_file && kept.is_some() {
            Trouble::Warning(format!("the last good policy stays in force, because of {fault}"))
        } else {
            Trouble::Fatal(Refusal::unavailable(
                format!("there is no good policy: {fault}"),
                "`paveo policy lint` lists every error.",
            ))
        };
        Self { policy: kept, built_in: !had_file, trouble: Some(trouble) }
    }
}

impl Engine {
    pub(super) fn follow_policy(&mut self) {
        let Some(content) = self.policy_file.changed(self.elapsed) else {
            return;
        };
        let chosen =
            Chosen::new(&self.home, &content, self.journal.state().policy.as_ref(), &self.table);
        self.trouble = chosen.trouble;
        self.edition += 1;
        if let Some(policy) = chosen.policy {
            let source = if chosen.built_in {
                starters::BUILT_IN.as_bytes()
            } else {
                content.as_deref().unwrap_or_default()
            };
            let adopted = if self.trouble.is_none() {
                self.adopt(&policy, chosen.built_in, source)
            } else {
                Ok(())
            };
            if let Err(refusal) = adopted {
                self.trouble = Some(Trouble::Fatal(refusal));
                self.policy_file.forget();
            } else {
                self.journal.settings = policy.audit;
                self.policy = Some(Arc::new(policy));
            }
        }
        match &self.trouble {
            Some(Trouble::Warning(warning)) => tracing::warn!("{warning}"),
            Some(Trouble::Fatal(refusal)) => tracing::error!("{refusal}"),
            None => {}
        }
        self.renew_warnings();
    }

    fn adopt(&mut self, policy: &Policy, built_in: bool, source: &[u8]) -> Result<(), Refusal> {
        keep_copy(&self.home, policy, source).map_err(|why| {
            Refusal::unavailable(
                format!("no copy of the policy can be kept: {why}"),
                "Check the home's disk and permissions.",
            )
        })?;
        let in_force = self.journal.state().policy.as_ref();
        if in_force.is_some_and(|last| last.hash == policy.hash && last.built_in == built_in) {
            return Ok(());
        }
        tracing::info!(id = policy.id, hash = policy.hash, "policy in force");
        enact(&mut self.journal, policy, built_in, Reckon::WhatChanged)?;
        // Commands that need no daemon learn the last good policy from the snapshot.
        self.journal.checkpoint()
    }
}

fn keep_copy(home: &Home, policy: &Policy, source: &[u8]) -> io::Result<()> {
    let path = home.kept_policy(&policy.hash);
    if path.exists() {
        return Ok(());
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    replace_file(&path, source)
}
