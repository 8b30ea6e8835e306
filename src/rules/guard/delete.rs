//! When a recursive delete loses nothing, and when it loses more than its name says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::files::{LONGEST_FOLDER_BYTES, Touch};
use super::path::{FRESH, is_absent};
use super::value::{STAR, UNKNOWN, is_known, is_mark};
use super::walk::Walk;
use super::{Judged, Objection};

/// `rm -rf` is often aimed at such files before they have been built.
const FILE_ENDINGS: &[&str] = &[
    "js", "mjs", "cjs", "ts", "mts", "cts", "map", "css", "html", "json", "xml", "txt", "md",
    "csv", "zip", "tar", "tgz", "gz", "whl", "jar", "wasm", "so", "exe", "out", "info", "lock",
    "hcl", "db", "sqlite", "png", "pdf", "lcov", "flow", "node",
];
/// The second is the first on macOS.
const TEMPORARY: &[&str] = &["/tmp/", "/private/tmp/"];

/// Holds where the shell still is if a `cd` has failed. No shell variable has such a name.
pub const STRANDED: &str = "cd failed";

/// What a command does to folders. Each path ends in a slash.
#[derive(Default)]
pub struct Folders<'g> {
    /// Where it has put, or linked, a folder that may not be deleted.
    moved: BTreeSet<String>,
    /// Those that are not there yet, and that it makes.
    made: BTreeSet<String>,
    /// Those that are not there yet, and that it may delete only if it makes them too.
    doubted: BTreeMap<String, Objection<'g>>,
}

/// Whether `folder` is above or below one of `folders`.
fn overlaps(folders: &BTreeSet<String>, folder: &str) -> bool {
    let mut above = folder.match_indices('/').take_while(|(at, _)| *at < LONGEST_FOLDER_BYTES);
    folders.range(folder.to_owned()..).next().is_some_and(|below| below.starts_with(folder))
        || above.any(|(at, _)| folders.contains(&folder[..=at]))
}

fn is_temporary(path: &str) -> bool {
    TEMPORARY.iter().any(|folder| path.starts_with(folder))
}

impl<'g> Folders<'g> {
    pub fn holds_moved(&self, path: &str) -> bool {
        !self.moved.is_empty() && overlaps(&self.moved, &format!("{path}/"))
    }

    pub fn settle(&self) -> Judged<'g> {
        let unmade = self.doubted.iter().find(|(folder, _)| !overlaps(&self.made, folder));
        unmade.map_or(Ok(()), |(_, objection)| Err(*objection))
    }
}

impl<'g> Walk<'g, '_> {
    /// `path` is real.
    pub fn remove_tree(&mut self, path: &str) -> Judged<'g> {
        let Err(objection) = self.protect(path, Touch::RemoveTree) else { return Ok(()) };
        let scratch = is_temporary(path) || self.site.in_project(path);
        if !scratch || !is_known(path) || !is_absent(path) || self.folders.holds_moved(path) {
            return Err(objection);
        }
        self.protect(path, Touch::Alter)?;
        self.folders.doubted.insert(format!("{path}/"), objection);
        Ok(())
    }

    /// `built` says that it is a build's output, and not just a new folder.
    pub fn note_made(&mut self, folder: &str, built: bool) -> Judged<'g> {
        for path in self.real_path(folder)?.readings().iter().filter(|path| is_absent(path)) {
            let path = format!("{path}/");
            // `rm -rf data && mkdir data` is meant to empty a folder that matters.
            let refilled = self.folders.doubted.contains_key(&path);
            if built || !refilled || is_temporary(&path) && !self.site.in_project(&path) {
                self.folders.made.insert(path);
            }
        }
        Ok(())
    }

    /// `mv src build` does not make build output of `src`.
    pub fn note_move(&mut self, source: &str, target: &str) -> Judged<'g> {
        let sources = self.real_path(source)?;
        let kept = |path: &String| {
            Path::new(path).is_dir() && self.protect(path, Touch::RemoveTree).is_err()
        };
        if sources.readings().iter().any(kept) {
            let targets = self.real_path(target)?;
            self.folders.moved.extend(targets.readings().iter().map(|path| format!("{path}/")));
            self.cleared = Default::default();
        }
        Ok(())
    }

    /// Without a `build`, `cd build; rm -rf *` empties the folder that it started in.
    pub fn note_unchecked_cd(&mut self) {
        let missing = |path: &String| {
            is_absent(path)
                && !path.starts_with(FRESH)
                && !overlaps(&self.folders.made, &format!("{path}/"))
        };
        if self.variable("PWD").readings().iter().any(missing) {
            self.scope.set(STRANDED, self.variable("OLDPWD"));
        }
    }

    pub fn remove_after_failed_cd(&mut self, operands: &[&str]) -> Judged<'g> {
        let is_everything = |file: &&str| file.trim_start_matches("./").chars().eq([STAR]);
        let Some(folders) = self.scope.get(STRANDED).filter(|_| operands.iter().any(is_everything))
        else {
            return Ok(());
        };
        for folder in folders.clone().readings().iter().filter(|folder| !folder.is_empty()) {
            self.touch(&format!("{folder}/{STAR}"), Touch::RemoveTree)?;
        }
        Ok(())
    }

    /// In `rm $FLAGS src/`, naming a folder makes sense only if the unknown word holds `-r`.
    pub fn remove_with_unknown_flags(&mut self, operands: &[&str]) -> Judged<'g> {
        if !operands.iter().any(|word| word.chars().eq([UNKNOWN]) || word.starts_with('-')) {
            return Ok(());
        }
        for file in operands.iter().filter(|file| !file.is_empty() && is_known(file)) {
            let paths = self.real_path(file)?;
            if file.ends_with('/') || paths.readings().iter().any(|path| Path::new(path).is_dir()) {
                self.touch(file, Touch::RemoveTree)?;
            }
        }
        Ok(())
    }

    /// Whether `path` is in a folder that this command got from `mktemp`, or is only files.
    pub fn holds_no_old_folder(&mut self, path: &str) -> Judged<'g, bool> {
        if self.folders.holds_moved(path) {
            return Ok(false);
        }
        if let Ok(found) = fs::symlink_metadata(path) {
            return Ok(!found.is_dir());
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let is_ending = |end: &str| FILE_ENDINGS.contains(&end) || end.chars().eq([STAR]);
        let named_like_a_file = name.rsplit_once('.').is_some_and(|(stem, end)| {
            is_ending(end) && !stem.is_empty() && !(stem.contains(STAR) && end.contains(STAR))
        }) && (self.site.in_project(folder)
            || is_temporary(path) && !name.contains(is_mark))
            && !folder.contains(is_mark)
            && is_known(name);
        Ok(path.starts_with(FRESH)
            || named_like_a_file
                && !self.globbed(path)?.iter().any(|found| Path::new(found).is_dir()))
    }
}
