//! A folder from which an auditor can check a report, with `paveo verify` and nothing else.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::chain::{Chain, Checked, Reader};
use super::summary::{Detail, Opening, Query, Report, Summary};
use crate::audit::{Digest, Files, Link, Tail, first_line};
use crate::engine::{Record, State};
use crate::home::Home;
use crate::policy;
use crate::prices::Table;

const MANIFEST: &str = "evidence.json";
const REPORT: &str = "report.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    head: Link,
    opening: Opening,
}

/// Writes the folder whole or not at all. It is laid out as a home is.
pub fn write(folder: &Path, home: &Home, report: &Report, opening: Option<Opening>) -> Result<()> {
    let (Some(records), Some(opening)) = (report.records, opening) else {
        bail!("the log has no record in this period");
    };
    let folder = std::path::absolute(folder)?;
    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent)?;
    let private = Permissions::from_mode(0o700);
    let mut draft = tempfile::Builder::new().permissions(private).tempdir_in(parent)?;
    let copy = Home::find(Some(draft.path()))?;

    let (mut log, mut last) = (BufWriter::new(File::create(copy.log())?), None);
    Tail::from_record(&home.log(), records.first_seq).through(records.head.seq).read(
        &mut |bytes, line| {
            last = Some(line.link);
            log.write_all(bytes).and_then(|()| log.write_all(b"\n"))
        },
    )?;
    ensure!(last == Some(records.head), "the log changed while it was copied");
    log.flush()?;
    for policy in &report.policies {
        let (from, to) = (home.kept_policy(&policy.hash), copy.kept_policy(&policy.hash));
        to.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(&from, to).with_context(|| format!("{} cannot be copied", from.display()))?;
    }
    let manifest = Manifest { head: records.head, opening };
    fs::write(draft.path().join(MANIFEST), serde_json::to_string_pretty(&manifest)? + "\n")?;
    fs::write(draft.path().join(REPORT), serde_json::to_string_pretty(report)? + "\n")?;
    fs::rename(draft.path(), &folder)?;
    draft.disable_cleanup(true);
    Ok(())
}

/// Whether [`write`] could put a folder there without replacing anything.
pub fn has_room(folder: &Path) -> bool {
    match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_none(),
        Err(why) => why.kind() == ErrorKind::NotFound,
    }
}

pub struct Evidence {
    pub chain: Chain,
    folder: Home,
    head: Link,
    query: Query,
    claimed: Value,
}

/// Makes the report again, and looks for a hash on the way.
struct Recount {
    summary: Summary,
    wanted: Option<Digest>,
}

impl Reader for Recount {
    type Detail = Detail;

    fn read(&mut self, link: Link, record: &Record, detail: &Detail, state: &State) {
        self.wanted = self.wanted.filter(|hash| *hash != link.hash);
        self.summary.read(link, record, detail, state);
    }
}

impl Evidence {
    /// The folder that `path` names, or whose log it names, if that holds evidence.
    pub fn folder_at(path: &Path) -> Option<PathBuf> {
        let folder =
            if path.ends_with("audit.jsonl") { path.with_file_name(".") } else { path.into() };
        folder.join(MANIFEST).exists().then_some(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let read = |name: &str| -> Result<Value> {
            Ok(serde_json::from_str(&crate::text::decode(&fs::read(folder.join(name))?)?)?)
        };
        let unreadable = |name: &str| format!("{} cannot be read", folder.join(name).display());
        let manifest = read(MANIFEST).and_then(|json| Ok(Manifest::deserialize(json)?));
        let Manifest { head, opening } = manifest.with_context(|| unreadable(MANIFEST))?;
        let claimed = read(REPORT).with_context(|| unreadable(REPORT))?;
        let query = Query::deserialize(&claimed).with_context(|| unreadable(REPORT))?;
        let folder = Home::find(Some(folder))?;
        // A chain's start needs nobody's word.
        let (from, opening) = match opening.follows.seq {
            0 => (Link::origin(), State::default()),
            _ => (opening.follows, opening.state),
        };
        let (files, witnesses) = (Files::of(&folder.log())?, vec![(MANIFEST, head)]);
        let chain = Chain { files, witnesses, is_live: false, from, opening };
        Ok(Self { chain, folder, head, query, claimed })
    }

    /// Checks the chain, and names the first fault in the rest. `wanted` must be in the chain.
    pub fn check(
        &self,
        progress: &(dyn Fn(u64) + Sync),
        wanted: Option<Digest>,
    ) -> io::Result<(Checked, Result<Report, String>)> {
        let mut recount = Recount { summary: Summary::new(self.query.clone()), wanted };
        let checked = self.chain.read(progress, &mut recount)?;
        let report = recount.summary.finish();
        let fault = if checked.head != self.head {
            Some(format!("the log goes on past the head in {MANIFEST}"))
        } else if let Some(hash) = recount.wanted {
            Some(format!("no record has the hash {hash}"))
        } else if serde_json::to_value(&report)? != self.claimed {
            Some(format!("{REPORT} is not what the records add up to"))
        } else {
            self.fault_in_policies(&report)?
        };
        Ok((checked, fault.map_or(Ok(report), Err)))
    }

    fn fault_in_policies(&self, report: &Report) -> io::Result<Option<String>> {
        #[derive(Deserialize)]
        struct Named {
            policy_hash: Option<String>,
        }
        // Later policies come from records, but the first may come from the manifest.
        if let (Some(segment), Some(_)) = (self.chain.files.0.first(), &self.chain.opening.policy) {
            let named = first_line(segment, |line| line.decode::<Named>().ok()?.policy_hash)?;
            if named.flatten().as_ref() != report.policies.first().map(|policy| &policy.hash) {
                return Ok(Some(format!("{MANIFEST} names another policy than the first record")));
            }
        }
        let table = Arc::new(Table::embedded());
        Ok(report.policies.iter().find_map(|in_force| {
            let path = self.folder.kept_policy(&in_force.hash);
            let copy =
                policy::read_file(&path).ok().and_then(|text| policy::load(&text, &table).ok());
            let is_true = copy.is_some_and(|copy| copy.hash == in_force.hash);
            (!is_true)
                .then(|| format!("{} is missing, or is not the policy on record", path.display()))
        }))
    }
}
