//! `find` and `fd`: which files they come to, and what they do with them.

use super::Judged;
use super::fields::mark_globs;
use super::files::{LONGEST_NAME_BYTES, Touch};
use super::value::{BELOW, STAR, UNKNOWN, Value};
use super::walk::Walk;

const RUNNERS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];

/// One side of an `-o`.
#[derive(Default)]
struct Branch {
    /// A name or path that everything it matches must have.
    name: Option<String>,
    prunes: bool,
    acts: bool,
    only_empty: bool,
}

#[derive(Default)]
struct Search<'a> {
    branches: Vec<Branch>,
    commands: Vec<&'a [String]>,
    outputs: Vec<&'a str>,
    deletes: bool,
    shallow: bool,
    /// A whole group is negated, so its names say nothing about what is found.
    inverted: bool,
}

impl<'a> Search<'a> {
    fn read(mut args: &'a [String]) -> Self {
        let (mut search, mut branch, mut negated) = (Self::default(), Branch::default(), false);
        while let Some(arg) = args.split_off_first() {
            match arg.as_str() {
                "-o" | "-or" | "," => search.branches.push(std::mem::take(&mut branch)),
                "(" => search.inverted |= negated,
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                    let name = args.split_off_first().filter(|_| !negated && !branch.acts);
                    branch.name = branch.name.or(name.cloned());
                }
                "-maxdepth" => search.shallow = args.first().is_some_and(|depth| depth == "1"),
                "-empty" => branch.only_empty = !negated && !branch.acts,
                "-prune" => branch.prunes = true,
                "-print" | "-print0" => branch.acts = true,
                "-delete" => (search.deletes, branch.acts) = (true, true),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    search.outputs.extend(args.split_off_first().map(String::as_str));
                }
                runner if RUNNERS.contains(&runner) => {
                    let end = args.iter().position(|arg| arg == ";" || arg == "+");
                    search.commands.extend(args.split_off(..end.unwrap_or(args.len())));
                    branch.acts = true;
                }
                _ => {}
            }
            negated = matches!(arg.as_str(), "!" | "-not");
        }
        search.branches.push(branch);
        if search.branches.iter().any(|branch| !branch.prunes) {
            search.branches.retain(|branch| branch.acts || !branch.prunes);
        }
        search
    }
}

/// `*.py[co]` is `*.pyc` or `*.pyo`, and not just any letter.
fn spellings(name: &str) -> Vec<String> {
    match name.strip_suffix(']').and_then(|name| name.rsplit_once('[')) {
        Some((stem, class))
            if matches!(class.len(), 1..=4) && class.chars().all(char::is_alphanumeric) =>
        {
            class.chars().map(|letter| mark_globs(&format!("{stem}{letter}"))).collect()
        }
        _ => vec![mark_globs(name)],
    }
}

/// `fd [OPTIONS] [PATTERN] [FOLDER]…`
fn fd_finds(mut args: &[String]) -> Vec<String> {
    let (mut words, mut extensions, mut whole) = (Vec::new(), Vec::new(), false);
    while let Some(arg) = args.split_off_first() {
        match arg.as_str() {
            "-e" | "--extension" => extensions.extend(args.split_off_first()),
            // A folder's name is seldom part of another's.
            "-t" | "--type" => {
                whole |= args.split_off_first().is_some_and(|kind| kind.starts_with('d'))
            }
            "-d" | "--max-depth" | "-E" | "--exclude" => drop(args.split_off_first()),
            "-g" | "--glob" => whole = true,
            word if !word.starts_with('-') => words.push(word),
            _ => {}
        }
    }
    let (pattern, roots) = words.split_first().unwrap_or((&".", &[]));
    let name = pattern.trim_start_matches('^').trim_end_matches('$').replace('\\', "");
    let mut names = match &extensions[..] {
        [] if name.len() > 1 => vec![mark_globs(&name)],
        [] => vec![STAR.into()],
        _ => extensions.iter().map(|extension| format!("{STAR}.{extension}")).collect(),
    };
    if extensions.is_empty() && !whole && !pattern.starts_with('^') {
        names.push(format!("{STAR}{}", names[0]));
    }
    let root = match roots {
        [] => ".".into(),
        [root] if root.len() < LONGEST_NAME_BYTES => root.to_string(),
        _ => UNKNOWN.to_string(),
    };
    names.iter().map(|name| format!("{root}/{BELOW}/{name}")).collect()
}

impl<'g> Walk<'g, '_> {
    pub fn find(&mut self, args: &[String]) -> Judged<'g, Value> {
        let is_global =
            |arg: &&String| matches!(arg.as_str(), "-H" | "-L" | "-P" | "-E" | "-x" | "--");
        let args = &args[args.iter().take_while(is_global).count()..];
        let roots = args.iter().take_while(|arg| !arg.starts_with(['-', '(', '!'])).count();
        let (search, here) = (Search::read(&args[roots..]), [".".to_owned()]);
        let mut named = Vec::new();
        for branch in &search.branches {
            match branch.name.as_deref().filter(|_| !search.inverted) {
                Some(name) => {
                    named.extend(spellings(name).into_iter().map(|name| (branch, Some(name))))
                }
                None => named.push((branch, None)),
            }
        }
        let mut found = Vec::new();
        for root in if roots == 0 { &here } else { &args[..roots] } {
            for (branch, name) in &named {
                // Removing what is empty, or only a folder's own files, is no recursive delete.
                let path = match (search.shallow || branch.only_empty && !search.inverted, name) {
                    (true, Some(name)) => format!("{root}/{name}"),
                    (true, None) => format!("{root}/{STAR}"),
                    (false, Some(name)) => format!("{root}/{BELOW}/{name}"),
                    (false, None) => format!("{root}/{BELOW}"),
                };
                self.spend(path.len())?;
                found.push(path);
            }
        }
        search.outputs.iter().try_for_each(|file| self.touch(file, Touch::Write))?;
        if search.deletes {
            found.iter().try_for_each(|path| self.touch(path, Touch::Remove))?;
        }
        for command in &search.commands {
            self.for_each_item(command, "{}", &found)?;
        }
        Ok(if search.commands.is_empty() {
            (found.join("\n") + "\n").into()
        } else {
            Value::unknown()
        })
    }

    pub fn fd(&mut self, args: &[String]) -> Judged<'g, Value> {
        let runs = |arg: &String| matches!(arg.as_str(), "-x" | "-X" | "--exec" | "--exec-batch");
        let (search, command) = args.split_at(args.iter().position(runs).unwrap_or(args.len()));
        let found = fd_finds(search);
        self.spend(found.iter().map(String::len).sum())?;
        let Some((_, command)) = command.split_first() else {
            return Ok((found.join("\n") + "\n").into());
        };
        let mut command = command.to_vec();
        if !command.iter().any(|arg| arg.contains("{}")) {
            command.push("{}".into());
        }
        self.for_each_item(&command, "{}", &found)
    }
}
