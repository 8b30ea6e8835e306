//! The guard for coding agents: it judges shell commands, paths and patches by rules that are data.
//!
//! A command is parsed (`syntax`) and followed as a shell would follow it (`walk`), with nothing
//! run. Each program that would start is split into options and operands (`program`), held against
//! the rules (`rule`), and followed into the files it touches and the text it runs.

mod builtins;
mod code;
mod expand;
mod fields;
mod files;
mod find;
mod glob;
mod launch;
mod patch;
mod path;
mod program;
mod rule;
mod scope;
mod sql;
mod syntax;
mod value;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use self::code::Effect;
pub use self::fields::alternatives;
pub use self::glob::Glob;
pub use self::path::PathPattern;
pub use self::program::{Language, Operands, Program};
pub use self::rule::{CommandPattern, Rule};
use self::value::{Value, is_mark};
use self::walk::Walk;

#[derive(Clone, Default)]
pub struct Guard {
    pub rules: Vec<Rule>,
    /// How programs take their arguments, by name, or by name and subcommand.
    pub programs: HashMap<String, Program>,
    /// What functions of these names do in inline code.
    pub functions: HashMap<String, Vec<Effect>>,
    /// What an inherited variable is taken to hold, such as `python` for `PYTHON`.
    pub variables: Vec<(Glob, String)>,
}

/// Made when first used.
pub type SharedGuard = Arc<LazyLock<Guard, Box<dyn FnOnce() -> Guard + Send>>>;

/// The folders that are the same for every call.
#[derive(Default)]
pub struct Homes {
    pub user: Option<PathBuf>,
    /// paveo's home, then the folder of its policy.
    pub paveo: Vec<PathBuf>,
}

/// Where a call is made.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The agent's working directory, which decides what the project is.
    pub cwd: Option<&'a Path>,
    /// Where the tool was told to work, if not there.
    pub workdir: Option<&'a str>,
    pub homes: &'a Homes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// The rule that a call breaks. It holds none of the call's text.
#[derive(Clone, Copy, Debug)]
pub struct Objection<'g> {
    pub id: &'g str,
    /// Continues a sentence that starts with the argument's name.
    pub why: &'g str,
}

type Judged<'g, T = ()> = Result<T, Objection<'g>>;

const UNPARSABLE: Objection = Objection {
    id: "unparsable",
    why: "cannot be read as a shell command; check its quotes and brackets",
};
const UNRESOLVED: Objection = Objection {
    id: "unresolved",
    why: "runs a program or script that is not known until it runs; write that out in full",
};
const TOO_COMPLEX: Objection = Objection {
    id: "too-complex",
    why: "nests or expands too far to be checked; split it into simpler commands",
};

impl Guard {
    pub fn shell(&self, command: &str, place: &Place) -> Judged<'_> {
        if command.contains(|c| c == '\0' || is_mark(c)) {
            return Err(UNPARSABLE);
        }
        let mut walk = Walk::new(self, place, command.len());
        walk.script(command, &Value::default())?;
        walk.uncalled_functions()
    }

    /// A command that is started without a shell.
    pub fn argv(&self, words: &[&str], place: &Place) -> Judged<'_> {
        if words.iter().any(|word| word.contains(|c| c == '\0' || is_mark(c))) {
            return Err(UNPARSABLE);
        }
        let mut walk = Walk::new(self, place, words.iter().map(|word| word.len() + 1).sum());
        let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        walk.launch(&words, &Value::default())?;
        walk.uncalled_functions()
    }

    pub fn paths(&self, paths: &[&str], access: Access, place: &Place) -> Judged<'_> {
        let mut walk = Walk::new(self, place, paths.iter().map(|path| path.len() + 1).sum());
        paths.iter().try_for_each(|path| walk.tool_path(path, access))
    }

    /// A patch in Codex's format, or a unified diff.
    pub fn patch(&self, text: &str, place: &Place) -> Judged<'_> {
        Walk::new(self, place, text.len()).patch(text)
    }
}
