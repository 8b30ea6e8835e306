//! How a program takes its arguments, and one command line read that way.

use std::borrow::Cow;

use foldhash::HashMap;

/// Of a program with its subcommands.
const LONGEST_NAME_BYTES: usize = 48;

/// Each list holds options, spelt as on a command line.
#[derive(Clone, Default)]
pub struct Program {
    pub operands: Operands,
    /// Of the text that it runs.
    pub language: Option<Language>,
    /// How many operands come before the command that it runs.
    pub skip: usize,
    /// It prints its input, or some of its lines.
    pub filter: bool,
    /// It prints shell code that is meant for `eval`.
    pub setup: bool,
    /// These take a value, which may be a file that is read.
    pub valued: Vec<String>,
    /// These take a value that is only text.
    pub text: Vec<String>,
    /// These take two texts, as `jq --arg` does.
    pub paired: Vec<String>,
    /// These take a file that is written.
    pub output: Vec<String>,
    /// These take the script or pattern itself.
    pub inline: Vec<String>,
    /// These take a file that holds the script or pattern.
    pub script: Vec<String>,
    /// These take the folder to work in.
    pub chdir: Vec<String>,
    /// These take the name of a module to run as a program.
    pub module: Vec<String>,
    /// These make it write the files that it reads.
    pub in_place: Vec<String>,
    /// Without one of these, it only names the files that it is given, as `git log` does.
    pub shows: Vec<String>,
    /// These take a folder that it builds.
    pub builds: Vec<String>,
    /// These make it delete whole folders.
    pub recursive: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Operands {
    /// Any of them may be a file that is read or written.
    #[default]
    Unknown,
    Text,
    Read,
    Write,
    /// Changed along with all that is in them, as by `chmod`.
    Alter,
    Copy,
    Move,
    Remove,
    RemoveTree,
    /// A pattern or script, then files to read.
    Pattern,
    /// A script's file, then its arguments.
    Script,
    /// A command and its arguments.
    Command,
    /// Words that are joined and given to a shell.
    Line,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    Code,
    Sql,
    Patch,
}

pub struct Flag<'a> {
    pub name: Cow<'a, str>,
    pub value: Option<&'a str>,
}

pub struct Operand<'a> {
    pub text: &'a str,
    /// It follows an option that is not known, and may be that option's value.
    pub doubtful: bool,
}

pub struct Invocation<'a, 'g> {
    /// The entry for its subcommand, or else for the program.
    pub program: &'g Program,
    /// Each with the entry that was in force where it stood.
    pub flags: Vec<(Flag<'a>, &'g Program)>,
    pub operands: Vec<Operand<'a>>,
    /// How many of the operands led to `program`.
    pub subcommands: usize,
    /// The command that a wrapper runs, or a script and its arguments.
    pub rest: &'a [String],
    /// What follows `--`.
    pub after_dashes: &'a [String],
}

pub fn lists(options: &[String], name: &str) -> bool {
    options.iter().any(|option| option == name)
}

/// Whether `given` is `option`, or short for it as `--rec` is for `--recursive`.
pub fn abbreviates(given: &str, option: &str) -> bool {
    given == option || given.len() > 2 && given.starts_with("--") && option.starts_with(given)
}

impl Program {
    fn with_values(&self) -> impl Iterator<Item = &String> {
        let Self { valued, text, output, inline, script, chdir, module, builds, .. } = self;
        [valued, text, output, inline, script, chdir, module, builds].into_iter().flatten()
    }

    fn wraps(&self) -> bool {
        matches!(self.operands, Operands::Command | Operands::Line | Operands::Script)
    }

    fn takes_value(&self, name: &str) -> bool {
        self.with_values().any(|option| option == name || self.wraps() && abbreviates(name, option))
    }
}

impl<'a, 'g> Invocation<'a, 'g> {
    /// `common` is the entry for what all programs share.
    pub fn read(
        name: &str,
        mut args: &'a [String],
        programs: &'g HashMap<String, Program>,
        common: &'g Program,
    ) -> Self {
        let program = programs.get(name).unwrap_or(common);
        let (flags, operands) = (Vec::new(), Vec::new());
        let mut this =
            Self { program, flags, operands, subcommands: 0, rest: &[], after_dashes: &[] };
        let (mut key, mut dashes, mut doubtful) = (Some(name.to_owned()), false, false);
        while let Some((arg, after)) = args.split_first() {
            let here = std::mem::replace(&mut args, after);
            let shell = this.program.language == Some(Language::Shell);
            if arg == "--" && !dashes {
                (dashes, doubtful, this.after_dashes) = (true, false, after);
            } else if !dashes
                && arg.len() > 1
                && (arg.starts_with('-') || shell && arg.starts_with('+'))
            {
                let open = !this.option(arg, &mut args, common);
                doubtful = open && this.program.valued.is_empty();
                if let Some((Flag { name, value: Some(_) }, program)) = this.flags.last()
                    && lists(&program.module, name)
                {
                    this.rest = args;
                    break;
                }
            } else {
                let longer = key.as_ref().map(|key| [key, " ", arg].concat());
                if let Some(program) = longer.as_ref().and_then(|key| programs.get(key)) {
                    (this.program, this.subcommands, key) =
                        (program, this.operands.len() + 1, longer);
                } else if this.program.wraps()
                    && this.operands.len() >= this.subcommands + this.program.skip
                {
                    this.rest = here;
                    break;
                } else if !doubtful {
                    key = longer.filter(|key| key.len() < LONGEST_NAME_BYTES);
                }
                this.operands.push(Operand { text: arg, doubtful: std::mem::take(&mut doubtful) });
            }
        }
        this
    }

    /// Reads one word of options. Returns whether it is known to have had its value.
    fn option(&mut self, word: &'a str, args: &mut &'a [String], common: &Program) -> bool {
        let program = self.program;
        let (name, attached) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        let mut next = || args.split_off_first().map(String::as_str);
        if lists(&program.paired, word) {
            return next().and(next()).is_some();
        }
        let valued = program.takes_value(name) || common.takes_value(name);
        if name.starts_with("--") || valued && (name.len() > 2 || attached.is_none()) {
            let value = attached.or_else(|| valued.then(&mut next).flatten());
            self.flags.push((Flag { name: name.into(), value }, program));
            return value.is_some();
        }
        // `-destroy` is one option to some programs and seven to others, so it is kept as both.
        self.flags.push((Flag { name: name.into(), value: attached }, program));
        for (at, letter) in word.char_indices().skip(1) {
            let name = [&word[..1], letter.encode_utf8(&mut [0; 4])].concat();
            if program.takes_value(&name) {
                let tail = Some(&word[at + letter.len_utf8()..]).filter(|tail| !tail.is_empty());
                self.flags.push((Flag { name: name.into(), value: tail.or_else(next) }, program));
                return true;
            }
            if word.len() > 2 && letter.is_ascii_alphanumeric() {
                self.flags.push((Flag { name: name.into(), value: None }, program));
            }
        }
        attached.is_some()
    }

    /// Whether one of `options` is given, in any spelling, and not switched off again.
    pub fn has(&self, options: &[impl AsRef<str>]) -> bool {
        let given = |name: &str| options.iter().any(|option| abbreviates(name, option.as_ref()));
        let last =
            self.flags.iter().rev().find_map(|(flag, _)| match flag.name.strip_prefix("--no-") {
                _ if given(&flag.name) => Some(!matches!(flag.value, Some("false" | "none"))),
                // `--no-force` undoes `--force`, but not `--mirror` beside it.
                Some(undone) if undone.starts_with("dry") && given(&format!("--{undone}")) => {
                    Some(false)
                }
                _ => None,
            });
        last.unwrap_or(false)
    }

    /// The values of the options of one kind.
    pub fn values(&self, kind: fn(&Program) -> &Vec<String>) -> Vec<&'a str> {
        let of_kind = self.flags.iter().filter(|(flag, program)| {
            kind(program).iter().any(|option| abbreviates(&flag.name, option))
        });
        of_kind.filter_map(|(flag, _)| flag.value).collect()
    }

    /// The operands after the subcommand.
    pub fn own_operands(&self) -> Vec<&'a str> {
        self.operands[self.subcommands..].iter().map(|operand| operand.text).collect()
    }
}
