//! What a guard refuses.

use super::Objection;
use super::glob::Glob;
use super::path::PathPattern;
use super::program::{Invocation, Operand};
use super::value::{STAR, is_known};

#[derive(Clone, Default)]
pub struct Rule {
    pub id: String,
    pub why: String,
    pub commands: Vec<CommandPattern>,
    /// Statements, as lower-case words without their strings and comments.
    pub sql: Vec<Glob>,
    pub except_sql: Vec<Glob>,
    pub read: Vec<PathPattern>,
    pub write: Vec<PathPattern>,
    /// Folders that may not be deleted with their contents.
    pub delete: Vec<PathPattern>,
    pub except: Vec<PathPattern>,
    /// These pass only if the project's `.gitignore` names them too.
    pub except_ignored: Vec<PathPattern>,
    /// These pass only if there is nothing there.
    pub except_absent: Vec<PathPattern>,
}

/// Every list that is not empty needs one of its items to match.
#[derive(Clone, Default)]
pub struct CommandPattern {
    pub programs: Vec<Glob>,
    /// Each is a run of words, such as `s3 rb`.
    pub subcommands: Vec<Vec<Glob>>,
    pub flags: Vec<String>,
    pub arguments: Vec<Glob>,
    /// Any of these flags makes the command harmless.
    pub unless: Vec<String>,
    /// So does any of these operands.
    pub unless_words: Vec<Glob>,
}

impl Rule {
    pub(super) fn objection(&self) -> Objection<'_> {
        Objection { id: &self.id, why: &self.why }
    }

    pub(super) fn forbids_command(&self, names: &[&str], invocation: &Invocation) -> bool {
        self.commands.iter().any(|pattern| pattern.matches(names, invocation))
    }

    pub(super) fn forbids_statement(&self, statement: &str) -> bool {
        let any = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(statement));
        any(&self.sql) && !any(&self.except_sql)
    }
}

impl CommandPattern {
    fn matches(&self, names: &[&str], invocation: &Invocation) -> bool {
        if !self.programs.iter().any(|glob| names.iter().any(|name| glob.matches(name))) {
            return false;
        }
        let operands = &invocation.operands[..];
        let has_argument = |rest: &[Operand]| {
            let wanted = |operand: &Operand| {
                // Everything in this folder is as good as the folder.
                let all =
                    operand.text.trim_start_matches("./").strip_prefix(['*', STAR]) == Some("");
                self.arguments.iter().any(|glob| glob.matches(if all { "." } else { operand.text }))
            };
            self.arguments.is_empty() || rest.iter().any(wanted)
        };
        let reached = if self.subcommands.is_empty() {
            has_argument(operands)
        } else {
            self.subcommands
                .iter()
                .filter_map(|words| self.after(words, operands))
                .any(has_argument)
        };
        reached
            && (self.flags.is_empty() || invocation.has(&self.flags))
            && !invocation.has(&self.unless)
            && !self.unless_words.iter().any(|word| operands.iter().any(|it| word.matches(it.text)))
    }

    /// The operands after `words`, if they start with those.
    fn after<'o>(
        &self,
        words: &[Glob],
        mut operands: &'o [Operand<'o>],
    ) -> Option<&'o [Operand<'o>]> {
        for word in words {
            // With a telling flag beside it, as in `git $verb --hard`, an unknown word is enough.
            let fits = |text| word.matches(text) || !is_known(text) && !self.flags.is_empty();
            let at = operands.iter().position(|operand| fits(operand.text) || !operand.doubtful)?;
            operands = fits(operands[at].text).then(|| &operands[at + 1..])?;
        }
        Some(operands)
    }
}
