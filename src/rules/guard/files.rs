//! The files that a command touches, held against the protected paths.

use std::fs;

use super::delete::STRANDED;
use super::fields::{alternatives, mark_globs};
use super::path::{self, PathPattern, Reach, Subject};
use super::program::{Invocation, Operands, Program, lists};
use super::value::{BELOW, Value, is_known};
use super::walk::Walk;
use super::{Access, Judged, TOO_COMPLEX};

/// What judging a path costs, in the bytes that could be handled in the same time.
const PATH_WORK: usize = 128;
/// The same for one that has been judged already, and for listing a folder.
const RECALL_WORK: usize = 16;
const LISTING_WORK: usize = 1024;
/// The most entries of a folder that a glob is tried on.
const MOST_ENTRIES: usize = 2000;
/// Longer than any file's name.
pub const LONGEST_NAME_BYTES: usize = 1024;
/// Linux's `PATH_MAX`. Every relative path after a `cd` costs as much as the folder is long.
pub const LONGEST_FOLDER_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Touch {
    /// Only see whether it is there.
    Look,
    Read,
    Write,
    /// Read and write.
    Edit,
    /// Write, to all that is in it too.
    Alter,
    Remove,
    RemoveTree,
}

impl<'g> Walk<'g, '_> {
    pub fn tool_path(&mut self, path: &str, access: Access) -> Judged<'g> {
        let path = path.trim();
        let path = self.site.expand_home(path.strip_prefix("file://").unwrap_or(path));
        match access {
            // A tool that reads may take a glob.
            Access::Read => {
                [mark_globs(&path), path].iter().try_for_each(|path| self.touch(path, Touch::Read))
            }
            Access::Write => self.touch(&path, Touch::Alter),
        }
    }

    pub fn files(&mut self, invocation: &Invocation, common: &Program) -> Judged<'g> {
        let program = invocation.program;
        for (flag, owner) in &invocation.flags {
            let listed = |kinds: &[&Vec<String>]| kinds.iter().any(|kind| lists(kind, &flag.name));
            match flag.value {
                Some(file) if listed(&[&owner.output]) => self.touch(file, Touch::Write)?,
                Some(folder) if listed(&[&owner.builds, &common.builds]) => {
                    self.note_made(folder, true)?;
                    self.touch(folder, Touch::Write)?;
                }
                _ if listed(&[&owner.text, &owner.inline, &owner.chdir, &common.text]) => {}
                _ if program.operands == Operands::Text => {}
                Some(value) if program.operands == Operands::Unknown => {
                    self.mention(value, Touch::Edit)?
                }
                // `grep --include='.env*'` expands the glob itself.
                Some(value) if value.starts_with('.') || value.contains("/.") => {
                    self.mention(&mark_globs(value), Touch::Read)?
                }
                Some(value) => self.mention(value, Touch::Read)?,
                None => {}
            }
        }
        self.operands(invocation)
    }

    fn operands(&mut self, invocation: &Invocation) -> Judged<'g> {
        let (program, mut operands) = (invocation.program, invocation.own_operands());
        let scripted = [invocation.values(|p| &p.inline), invocation.values(|p| &p.script)];
        let scripted = scripted.iter().any(|values| !values.is_empty());
        let reading = if invocation.has(&program.in_place) { Touch::Edit } else { Touch::Read };
        let touch = match program.operands {
            Operands::Text | Operands::Command | Operands::Line => return Ok(()),
            _ if !program.shows.is_empty() && !invocation.has(&program.shows) => return Ok(()),
            Operands::Unknown => {
                return operands.iter().try_for_each(|operand| self.mention(operand, Touch::Edit));
            }
            Operands::Script if !invocation.values(|program| &program.module).is_empty() => {
                return Ok(());
            }
            Operands::Script => return self.script_arguments(invocation, scripted, reading),
            Operands::Copy | Operands::Move => return self.copy(invocation, operands),
            Operands::Pattern if !scripted && !operands.is_empty() => {
                // BSD's `sed -i ''` has an empty word in front of its script.
                let suffix = reading == Touch::Edit && operands.len() > 2 && operands[0].is_empty();
                operands.drain(..=usize::from(suffix));
                reading
            }
            Operands::Pattern | Operands::Read => reading,
            Operands::Write => Touch::Write,
            Operands::Alter => Touch::Alter,
            Operands::Remove if !invocation.has(&program.recursive) => {
                if !program.recursive.is_empty() {
                    self.remove_with_unknown_flags(&operands)?;
                }
                Touch::Remove
            }
            Operands::Remove => {
                self.remove_after_failed_cd(&operands)?;
                Touch::RemoveTree
            }
            // These expand braces themselves.
            Operands::RemoveTree => {
                return operands.iter().try_for_each(|pattern| {
                    let paths = alternatives(pattern).ok_or(TOO_COMPLEX)?;
                    paths.iter().try_for_each(|path| self.touch(path, Touch::RemoveTree))
                });
            }
        };
        let left_out = |file: &str| touch == Touch::Read && is_exclusion(file);
        let is_file = |file: &&&str| !file.is_empty() && !is_url(file) && !left_out(file);
        operands.iter().filter(is_file).try_for_each(|file| {
            // `git show HEAD:.env`
            let versioned = file.split_once(':').filter(|_| touch == Touch::Read);
            versioned.map_or(Ok(()), |_| self.mention(file, touch))?;
            self.touch(file, touch)
        })
    }

    fn script_arguments(
        &mut self,
        invocation: &Invocation,
        inline: bool,
        reading: Touch,
    ) -> Judged<'g> {
        let mut args = invocation.rest;
        if invocation.program.language == Some(super::Language::Shell) && invocation.has(&["-c"]) {
            return Ok(());
        }
        if !inline && let Some(script) = args.split_off_first() {
            self.touch(script, Touch::Read)?;
        }
        let common = self.guard.programs.get("*").map_or(&[][..], |common| &common.text);
        let mut only_text = false;
        for arg in args {
            if !only_text && !lists(common, arg.split('=').next().unwrap_or(arg)) {
                self.mention(arg, if inline { reading } else { Touch::Edit })?;
            }
            only_text = lists(common, arg);
        }
        Ok(())
    }

    fn copy(&mut self, invocation: &Invocation, mut sources: Vec<&str>) -> Judged<'g> {
        let program = invocation.program;
        let target = invocation.values(|program| &program.output).pop();
        let Some(target) = target.or_else(|| sources.pop()) else { return Ok(()) };
        self.touch(target, Touch::Write)?;
        if invocation.has(&program.recursive) {
            // `host:folder` is not in the project.
            self.touch(&target.replacen(':', ":/../../", 1), Touch::RemoveTree)?;
        }
        for source in sources {
            self.mention(source, Touch::Read)?;
            self.touch(source, Touch::Read)?;
            if program.operands == Operands::Move {
                self.touch(source, Touch::Alter)?;
                self.note_move(source, target)?;
            }
            let name = source.trim_end_matches('/').rsplit('/').next().unwrap_or(source);
            let touch = if name.starts_with('.') { Touch::Alter } else { Touch::Write };
            self.touch(&format!("{target}/{name}"), touch)?;
        }
        Ok(())
    }

    /// An argument that may be a path or end in one, as `if=FILE`, `@FILE` and `host:FILE` do.
    fn mention(&mut self, text: &str, touch: Touch) -> Judged<'g> {
        let prose = text.contains(char::is_whitespace) && !text.starts_with('/');
        // `ENV_FILE=.env` has a program load the file, as `--env-file` does.
        let key = text.split_once('=').map(|(key, _)| key.to_lowercase()).unwrap_or_default();
        let loaded = key.contains("env") && (key.ends_with("file") || key.ends_with("path"));
        if prose || loaded || is_url(text) || text.is_empty() || is_exclusion(text) {
            return Ok(());
        }
        let tail = text.rsplit(['=', '@', ':', '<']).next().filter(|tail| tail.len() < text.len());
        match tail {
            Some(file) if text.starts_with("of=") => self.touch(file, Touch::Write),
            Some(file) if !file.is_empty() => self
                .touch(text, touch)
                .and_then(|()| self.touch(&self.site.expand_home(file), touch)),
            _ => self.touch(text, touch),
        }
    }

    pub fn touch(&mut self, file: &str, touch: Touch) -> Judged<'g> {
        let touch =
            if touch == Touch::Remove && file.contains(BELOW) { Touch::RemoveTree } else { touch };
        for folder in self.variable("PWD").readings() {
            self.spend(RECALL_WORK + file.len() + folder.len() / 8)?;
            if !self.cleared.insert((folder.clone(), file.into(), touch)) {
                continue;
            }
            self.spend(PATH_WORK + 4 * (file.len() + folder.len()))?;
            // Removing a link leaves what it points to.
            let real =
                path::real(folder, file, !matches!(touch, Touch::Remove | Touch::RemoveTree));
            let spelt = path::lexical(folder, file);
            let touch = match touch {
                Touch::RemoveTree if self.holds_no_old_folder(&real)? => Touch::Remove,
                other => other,
            };
            if spelt != real {
                // Whether a folder may go depends on where it really is.
                self.protect(
                    &spelt,
                    if touch == Touch::RemoveTree { Touch::Remove } else { touch },
                )?;
            }
            if touch == Touch::RemoveTree {
                self.remove_tree(&real)?;
            } else {
                self.protect(&real, touch)?;
                self.globbed(&real)?.iter().try_for_each(|path| self.protect(path, touch))?;
            }
        }
        Ok(())
    }

    /// The files on disk that a glob in the last name matches.
    pub fn globbed(&mut self, path: &str) -> Judged<'g, Vec<String>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let Some(glob) = path::shell_glob(name).filter(|_| name.len() < LONGEST_NAME_BYTES) else {
            return Ok(Vec::new());
        };
        let entries = fs::read_dir(format!("{folder}/")).into_iter().flatten().flatten();
        let names =
            entries.take(MOST_ENTRIES).filter_map(|entry| entry.file_name().into_string().ok());
        let names: Vec<_> = names.collect();
        self.spend(LISTING_WORK + 8 * names.len())?;
        let matched = names.iter().filter(|found| path::covers(&glob, name, found));
        let paths: Vec<_> = matched.map(|found| path::real(folder, found, true)).collect();
        self.spend(32 * paths.len()).map(|()| paths)
    }

    pub fn protect(&self, path: &str, touch: Touch) -> Judged<'g> {
        let lower = path.to_lowercase();
        let subject = Subject::new(&lower);
        let any = |patterns: &[PathPattern], reach| {
            patterns.iter().any(|pattern| pattern.matches(&subject, reach, &self.site))
        };
        let broken = self.guard.rules.iter().find(|rule| {
            let covered = match touch {
                Touch::Look => false,
                Touch::Read => any(&rule.read, Reach::Possibly),
                Touch::Edit => {
                    any(&rule.read, Reach::Possibly) || any(&rule.write, Reach::Possibly)
                }
                Touch::Write | Touch::Remove => any(&rule.write, Reach::Possibly),
                Touch::Alter => any(&rule.write, Reach::OrAbove),
                Touch::RemoveTree => {
                    any(&rule.delete, Reach::Possibly) || any(&rule.write, Reach::OrAbove)
                }
            };
            let excepted = || {
                any(&rule.except, Reach::Surely)
                    || any(&rule.except_ignored, Reach::Surely)
                        && any(self.site.ignored(), Reach::Surely)
                    || any(&rule.except_absent, Reach::Surely) && path::is_absent(path)
            };
            let exceptable =
                || touch != Touch::RemoveTree || is_known(path) && !self.folders.holds_moved(path);
            covered && !(exceptable() && excepted())
        });
        broken.map_or(Ok(()), |rule| Err(rule.objection()))
    }

    fn resolved(&mut self, file: &str, resolve: fn(&str, &str) -> String) -> Judged<'g, Value> {
        let paths = self.variable("PWD").map(|folder| resolve(folder, file));
        self.spend(file.len() + paths.size() / 2 + PATH_WORK / 2 * paths.readings().len())
            .map(|()| paths)
    }

    pub fn real_path(&mut self, file: &str) -> Judged<'g, Value> {
        self.resolved(file, |folder, file| match path::real(folder, file, true) {
            root if root.is_empty() => "/".into(),
            path => path,
        })
    }

    pub fn change_folder(&mut self, folder: &str) -> Judged<'g> {
        let folder = self.real_path(folder)?;
        if folder.readings().iter().any(|folder| folder.len() > LONGEST_FOLDER_BYTES) {
            return Err(TOO_COMPLEX);
        }
        if self.scope.get(STRANDED).is_some() {
            self.scope.set(STRANDED, Value::default());
        }
        self.scope.set("OLDPWD", self.variable("PWD"));
        self.scope.set("PWD", folder);
        Ok(())
    }

    pub fn remember(&mut self, file: &str, text: &Value, append: bool) -> Judged<'g> {
        for path in self.resolved(file, path::lexical)?.readings() {
            let held = self.written.entry(path.clone()).or_default();
            if !append {
                *held = Value::default();
            }
            let copied = held.append(text);
            self.spend(copied)?;
        }
        Ok(())
    }

    /// What this command has written to `file`.
    pub fn contents(&mut self, file: &str) -> Judged<'g, Option<Value>> {
        if self.written.is_empty() || file == "/dev/null" {
            return Ok(None);
        }
        let paths = self.resolved(file, path::lexical)?;
        let text = paths.readings().iter().find_map(|path| self.written.get(path)).cloned();
        self.spend(text.as_ref().map_or(0, Value::size)).map(|()| text)
    }
}

/// How a glob, or a path given to git, leaves a file out.
fn is_exclusion(text: &str) -> bool {
    ["!", ":!", ":^", ":(exclude"].iter().any(|start| text.starts_with(start))
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once(':').filter(|(_, rest)| rest.starts_with("//"));
    let scheme = scheme.map_or("", |(scheme, _)| scheme);
    !matches!(scheme, "" | "file") && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
}
