//! Simple commands, and those that change the shell itself or whose output is known.

use super::Judged;
use super::fields::mark_globs;
use super::path::FRESH;
use super::syntax::{Part, Word, is_name_char, unescape};
use super::value::{BELOW, ITEM, UNKNOWN, UNREAD, Value, is_known};
use super::walk::Walk;

const DECLARERS: &[&str] = &["export", "local", "declare", "typeset", "readonly"];

impl<'g> Walk<'g, '_> {
    pub fn simple(&mut self, words: &[Word], input: &Value) -> Judged<'g, Value> {
        let count = words.iter().take_while(|word| is_assignment(word)).count();
        let (assignments, words) = words.split_at(count);
        if let Some([Part::Bare(name)]) = words.first().map(Vec::as_slice)
            && DECLARERS.contains(&name.as_str())
        {
            for word in assignments.iter().chain(&words[1..]) {
                self.assign(word, input)?;
            }
            return Ok(Value::default());
        }
        // The words are expanded before the assignments in front of them take effect.
        let argvs = self.argvs(words, input)?;
        let mut replaced = Vec::new();
        for word in assignments {
            replaced.extend(self.assign(word, input)?);
        }
        let output = match &argvs[..] {
            [argv] => self.command(argv, input)?,
            _ => self.one_of(&argvs, |walk, argv| walk.command(argv, input))?,
        };
        if !words.is_empty() {
            replaced.into_iter().rev().for_each(|(name, old)| self.scope.replace(&name, old));
        }
        Ok(output)
    }

    /// Returns the variable's name and its former value.
    fn assign(
        &mut self,
        word: &Word,
        input: &Value,
    ) -> Judged<'g, Option<(String, Option<Value>)>> {
        let text = self.text(word, input)?;
        let Some((target, _)) = text.readings()[0].split_once('=') else { return Ok(None) };
        let name: String = target.chars().take_while(|c| is_name_char(*c)).collect();
        let old = self.scope.get(&name).cloned();
        let mut value = text.map(|text| text.split_once('=').unwrap_or_default().1.into());
        if target.len() > name.len()
            && let Some(mut longer) = old.clone()
        {
            if target.contains('[') || matches!(word.last(), Some(Part::Array(_))) {
                longer.append(&ITEM.into());
            }
            longer.append(&value);
            value = longer;
        }
        self.spend(value.size() + old.as_ref().map_or(0, Value::size))?;
        self.scope.set(&name, value);
        Ok(Some((name, old)))
    }

    fn command(&mut self, argv: &[String], input: &Value) -> Judged<'g, Value> {
        let Some((name, args)) = argv.split_first() else { return Ok(Value::default()) };
        if !self.aliases.is_empty()
            && let Some(alias) = self.aliases.remove(name)
        {
            self.script(&format!("{alias} {}", quoted(args)), input)?;
            self.aliases.insert(name.clone(), alias);
        }
        // Whether a function was defined may depend on a branch, so its namesake is judged too.
        let called = self.call(name, args, input)?;
        let launched = self.launch(argv, input)?;
        self.spend(launched.size())?;
        Ok(called.unwrap_or(launched))
    }

    /// The output of `name`, if it is one of the commands that the walk carries out itself.
    pub fn builtin(
        &mut self,
        name: &str,
        args: &[String],
        input: &Value,
    ) -> Judged<'g, Option<Value>> {
        let flags = args.iter().take_while(|arg| arg.len() > 1 && arg.starts_with('-')).count();
        let (flags, operands) = args.split_at(flags);
        let has = |letter| flags.iter().any(|flag| flag.contains(letter));
        let first = operands.first().map_or("", String::as_str);
        let line = |text: &str| Value::from(format!("{text}\n"));
        Ok(Some(match name {
            "echo" | "ls" if !self.captured => Value::default(),
            // It prints the files that it is given, but what is in the folders.
            "ls" => Value::any_of([Value::unknown(), line(&operands.join("\n"))]),
            "echo" => echo(args),
            "printf" => self.printf(args)?,
            "pwd" => self.variable("PWD"),
            "mktemp" => line(FRESH),
            "which" | "whence" | "type" => line(&installed(first)),
            "command" if has('v') || has('V') => line(&installed(first)),
            // The name stays in sight of a rule about `kill`.
            "pgrep" | "pidof" => line(&format!("{UNKNOWN}{}", operands.concat().replace(' ', ""))),
            "git" if args.first().is_some_and(|verb| verb == "ls-files") => tracked(&args[1..]),
            "basename" if operands.len() == 1 => line(first.rsplit('/').next().unwrap_or(first)),
            "dirname" if is_known(first) => line(first.rsplit_once('/').map_or(".", |(up, _)| up)),
            "realpath" | "readlink" => self.real_path(first)?,
            "git" if args == ["rev-parse", "--show-toplevel"] => line(&self.site.project().real),
            "eval" => self.script(&operands.join(" "), input)?,
            "trap" if operands.len() > 1 => {
                self.traps.push(first.into());
                Value::default()
            }
            _ => return Ok(self.change_shell(name, args, operands, input)?.then(Value::default)),
        }))
    }

    fn change_shell(
        &mut self,
        name: &str,
        args: &[String],
        operands: &[String],
        input: &Value,
    ) -> Judged<'g, bool> {
        match (name, operands.first().map(String::as_str)) {
            ("cd", None) => self.change_folder(&self.site.expand_home("~"))?,
            ("cd", Some("-")) => self.return_to(&self.variable("OLDPWD"))?,
            ("cd", Some(folder)) => self.change_folder(folder)?,
            ("pushd", Some(folder)) => {
                let mut stack = self.variable("DIRSTACK");
                stack.append(&ITEM.into());
                stack.append(&self.variable("PWD"));
                self.spend(stack.size())?;
                self.scope.set("DIRSTACK", stack);
                self.change_folder(folder)?;
            }
            ("popd", _) => {
                let stack = self.variable("DIRSTACK");
                self.spend(stack.size())?;
                let rest =
                    stack.map(|all| all.rsplit_once(ITEM).map_or(all, |(rest, _)| rest).into());
                self.scope.set("DIRSTACK", rest);
                self.return_to(&stack.map(|all| all.rsplit(ITEM).next().unwrap_or(all).into()))?;
            }
            ("read" | "mapfile" | "readarray" | "getopts", _) => self.read(name, args, input)?,
            ("unset", _) => operands.iter().for_each(|name| self.scope.set(name, Value::default())),
            ("alias", _) => {
                let pairs = operands.iter().filter_map(|pair| pair.split_once('='));
                for (name, text) in pairs {
                    self.guess(|walk| walk.script(text, input))?;
                    self.aliases.insert(name.into(), text.into());
                }
            }
            ("set", _) => match args.iter().position(|arg| arg == "--") {
                Some(at) => self.set_arguments(&args[at + 1..]),
                None if args.first().is_some_and(|arg| !arg.starts_with(['-', '+'])) => {
                    self.set_arguments(args);
                }
                None => {}
            },
            ("shift", count) => {
                let count = count.and_then(|count| count.parse().ok()).unwrap_or(1_usize).min(99);
                let rest =
                    self.variable("@").map(|all| match all.splitn(count + 1, ITEM).nth(count) {
                        None if !is_known(all) => UNKNOWN.into(),
                        rest => rest.unwrap_or_default().into(),
                    });
                self.spend(rest.size())?;
                self.scope.set("@", rest);
            }
            (":" | "true" | "false" | "test" | "[" | "exit" | "return", _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn return_to(&mut self, folders: &Value) -> Judged<'g> {
        let enter = |walk: &mut Self, folder: &String| {
            walk.change_folder(folder).map(|()| Value::default())
        };
        self.one_of(folders.readings(), enter).map(drop)
    }

    fn read(&mut self, command: &str, args: &[String], input: &Value) -> Judged<'g> {
        let is_name = |arg: &&String| !arg.is_empty() && arg.chars().all(is_name_char);
        let names: Vec<_> = args.iter().filter(is_name).collect();
        self.spend(input.size())?;
        let whole = args.windows(2).any(|pair| pair[0].ends_with('d') && pair[1].is_empty());
        let ends: &[char] = if whole { &['\0'] } else { &['\n', '\0'] };
        let lines = input.readings().iter().flat_map(|text| text.split(ends));
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let value = if command == "read" && names.len() == 1 && !lines.is_empty() {
            lines.iter().map(|line| line.replace(UNREAD, &UNKNOWN.to_string())).collect()
        } else {
            Value::unknown()
        };
        names.iter().for_each(|name| self.scope.set(name, value.clone()));
        Ok(())
    }

    fn printf(&mut self, args: &[String]) -> Judged<'g, Value> {
        let (variable, args) = match args {
            [flag, name, rest @ ..] if flag == "-v" => (Some(name), rest),
            [flag, rest @ ..] if flag == "--" => (None, rest),
            _ => (None, args),
        };
        let Some((format, mut args)) = args.split_first() else { return Ok(Value::default()) };
        let (format, mut output) = (unescape(format), String::new());
        loop {
            self.spend(format.len())?;
            let left = args.len();
            fill(&format, &mut args, &mut output);
            if args.is_empty() || args.len() == left {
                break;
            }
        }
        if let Some(name) = variable {
            self.scope.set(name, std::mem::take(&mut output).into());
        }
        Ok(output.into())
    }
}

fn installed(program: &str) -> String {
    if program.contains('/') { program.into() } else { format!("/usr/bin/{program}") }
}

/// What `git ls-files` prints, as `find` would have it.
fn tracked(args: &[String]) -> Value {
    let line = |path: &String| match path.contains(['*', '?']) {
        true => format!("./{BELOW}/{}\n", mark_globs(path)),
        false => format!("{path}\n{path}/{BELOW}\n"),
    };
    let lines: String = args.iter().filter(|arg| !arg.starts_with('-')).map(line).collect();
    if lines.is_empty() { format!("./{BELOW}\n") } else { lines }.into()
}

/// One pass of `printf` over its format.
fn fill(mut format: &str, args: &mut &[String], output: &mut String) {
    while let Some((before, after)) = format.split_once('%') {
        output.push_str(before);
        let mut rest = after.trim_start_matches(|c: char| "-+ #.0123456789".contains(c)).chars();
        let cut = after[..after.len() - rest.as_str().len()].contains('.');
        match rest.next() {
            Some('%') => output.push('%'),
            kind => match (kind, args.split_off_first()) {
                (Some('s' | 'd'), Some(arg)) if !cut => output.push_str(arg),
                (Some('b'), Some(arg)) => output.push_str(&unescape(arg)),
                (Some('q'), Some(arg)) => output.push_str(&quoted(std::slice::from_ref(arg))),
                (_, Some(_)) => output.push(UNKNOWN),
                (_, None) => {}
            },
        }
        format = rest.as_str();
    }
    output.push_str(format);
}

/// Shells differ on whether `echo` reads escapes, so both readings are kept.
fn echo(args: &[String]) -> Value {
    let is_flag = |arg: &&String| {
        arg.strip_prefix('-').is_some_and(|flags| flags.chars().all(|c| "neE".contains(c)))
    };
    let (flags, words) = args.split_at(args.iter().take_while(is_flag).count());
    let has = |letter| flags.iter().any(|flag| flag.contains(letter));
    let text = words.join(" ") + if has('n') { "" } else { "\n" };
    [unescape(&text)].into_iter().chain((!has('e')).then_some(text)).collect()
}

fn is_assignment(word: &Word) -> bool {
    let Some(Part::Bare(text)) = word.first() else { return false };
    let rest = text.trim_start_matches(is_name_char);
    let closes = |part: &Part| matches!(part, Part::Bare(text) if text.contains("]=") || text.contains("]+="));
    rest.len() < text.len()
        && (rest.starts_with('=')
            || rest.starts_with("+=")
            || rest.starts_with('[') && word.iter().any(closes))
}

/// Arguments as a shell would read them back.
pub fn quoted(args: &[String]) -> String {
    let quoted: Vec<_> =
        args.iter().map(|arg| format!("'{}'", arg.replace('\'', r"'\''"))).collect();
    quoted.join(" ")
}
