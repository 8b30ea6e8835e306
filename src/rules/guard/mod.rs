//! The guard for coding agents: it judges shell commands, paths and patches by rules that are data.
//!
//! A command is parsed (`syntax`) and followed as a shell would follow it (`walk`), with nothing
//! run. Each program that would start is split into options and operands (`program`), held against
//! the rules (`rule`), and followed into the files it touches and the text it runs.

mod builtins;
mod code;
mod delete;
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
mod site;
mod sql;
mod syntax;
mod value;
mod walk;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

pub use self::code::Effect;
pub use self::fields::alternatives;
pub use self::glob::Glob;
pub use self::path::PathPattern;
pub use self::program::{Language, Operands, Program};
pub use self::rule::{CommandPattern, Rule};
pub use self::site::Homes;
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

/// Whether `text` holds what no shell passes on, or what the guard uses for its own marks.
fn is_forged(text: &str) -> bool {
    text.contains('\0') || !text.is_ascii() && text.contains(is_mark)
}

impl Guard {
    pub fn shell(&self, command: &str, place: &Place) -> Judged<'_> {
        if is_forged(command) {
            return Err(UNPARSABLE);
        }
        let mut walk = Walk::new(self, place, command.len());
        walk.script(command, &Value::default())?;
        walk.finish()
    }

    /// A command that is started without a shell.
    pub fn argv(&self, words: &[&str], place: &Place) -> Judged<'_> {
        if words.iter().any(|word| is_forged(word)) {
            return Err(UNPARSABLE);
        }
        let mut walk = Walk::new(self, place, words.iter().map(|word| word.len() + 1).sum());
        let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
        walk.launch(&words, &Value::default())?;
        walk.finish()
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
