//! Judging one program, and following it into the commands and text that it runs.

use std::sync::LazyLock;

use super::builtins::quoted;
use super::files::Touch;
use super::program::{Invocation, Language, Operands, Program};
use super::syntax::is_name_char;
use super::value::{BELOW, ONE, STAR, UNKNOWN, UNREAD, Value, is_known, is_mark};
use super::walk::Walk;
use super::{Judged, UNRESOLVED, sql};

static UNDESCRIBED: LazyLock<Program> = LazyLock::new(Program::default);

/// What trying the rules costs, in the bytes that could be handled in the same time.
const LAUNCH_WORK: usize = 48;

/// Where a command starts on another machine, which is not in the project.
const ELSEWHERE: &str = "/nonexistent/remote";

const STDIN: &[&str] = &["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

impl<'g> Walk<'g, '_> {
    pub fn launch(&mut self, argv: &[String], input: &Value) -> Judged<'g, Value> {
        let Some((path, args)) = argv.split_first() else { return Ok(Value::default()) };
        self.spend(LAUNCH_WORK + argv.iter().map(|arg| arg.len() + 4).sum::<usize>())?;
        if args.is_empty() && path.chars().eq([UNREAD]) {
            return Ok(Value::default());
        }
        let file = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        if !file.is_ascii() && file.contains([UNKNOWN, UNREAD, STAR, ONE, BELOW]) {
            return self.globbed_program(path, args, input);
        }
        if path.contains('/')
            && let Some(script) = self.contents(path)?
        {
            self.own_executable(&script, args, input)?;
        }
        self.deeper(|walk| match file.strip_prefix("git-") {
            Some(verb) => walk.program("git", &[&[verb.into()], args].concat(), input),
            None => walk.program(&file, args, input),
        })
    }

    /// `for t in tests/*.sh; do "$t"; done` runs the project's own files. Other names are unknown.
    fn globbed_program(&mut self, path: &str, args: &[String], input: &Value) -> Judged<'g, Value> {
        let fixed = |folder: &str| !folder.contains(is_mark);
        if !is_known(path) || !path.rsplit_once('/').is_some_and(|(folder, _)| fixed(folder)) {
            return self.cannot_read(UNRESOLVED);
        }
        for pattern in self.real_path(path)?.readings() {
            if !self.site.in_project(pattern) || !is_known(pattern) || pattern.contains(BELOW) {
                return self.cannot_read(UNRESOLVED);
            }
            for file in self.globbed(pattern)? {
                self.deeper(|walk| walk.launch(&[&[file], args].concat(), input))?;
            }
        }
        Ok(Value::unknown())
    }

    fn program(&mut self, file: &str, args: &[String], input: &Value) -> Judged<'g, Value> {
        let guard = self.guard;
        // `npx rimraf@6`, `git.exe` and `python3.14` are programs that the guard knows.
        let file = file.split('@').next().unwrap_or(file).trim_end_matches(".exe");
        let family = file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let name = if guard.programs.contains_key(file) { file } else { family };
        let common = guard.programs.get("*").unwrap_or(&UNDESCRIBED);
        let invocation = Invocation::read(name, args, &guard.programs, common);
        let asks_for_help = args.first().is_some_and(|first| first == "help")
            || invocation.flags.iter().any(|(flag, _)| matches!(&*flag.name, "--help" | "-help"));
        if !asks_for_help {
            let names = if file == family { &[file][..] } else { &[file, family] };
            let broken = |rule: &&super::Rule| rule.forbids_command(names, &invocation);
            guard.rules.iter().find(broken).map_or(Ok(()), |rule| Err(rule.objection()))?;
        }
        if let Some(output) = self.builtin(file, args, input)? {
            return Ok(output);
        }
        let mut folders = invocation.values(|program| &program.chdir);
        if name == "ssh" {
            folders.push(ELSEWHERE);
        }
        let follow = |walk: &mut Self| match name {
            "find" | "gfind" => walk.find(args),
            "fd" | "fdfind" => walk.fd(args),
            "xargs" | "parallel" => walk.xargs(&invocation, input),
            "rg" if invocation.has(&["--files"]) => Ok(Value::unknown()),
            _ => {
                walk.quirks(name, &invocation, args, input)?;
                walk.files(&invocation, common)?;
                walk.follow(name, &invocation, input)
            }
        };
        if folders.is_empty() {
            return follow(self);
        }
        self.subshell(|walk| {
            folders.iter().try_for_each(|folder| walk.change_folder(folder))?;
            follow(walk)
        })
    }

    /// What a few programs do that no entry under `programs` can say.
    fn quirks(
        &mut self,
        name: &str,
        invocation: &Invocation,
        args: &[String],
        input: &Value,
    ) -> Judged<'g> {
        match (name, &invocation.operands[..]) {
            ("git", [verb, _, .., folder]) if verb.text == "clone" => {
                self.note_made(folder.text, false)
            }
            ("git", _) => self.git_settings(invocation, args),
            ("docker" | "podman", _) => self.entry_point(invocation, args, input),
            ("tar", _) if extracts(invocation) => self.touch(".", Touch::Write),
            ("mkdir", folders) => folders.iter().try_for_each(|it| self.note_made(it.text, false)),
            _ => Ok(()),
        }
    }

    fn follow(&mut self, name: &str, invocation: &Invocation, input: &Value) -> Judged<'g, Value> {
        let (program, rest) = (invocation.program, invocation.rest);
        if let Some(module) = invocation.values(|program| &program.module).pop() {
            return self.launch(&[&[module.into()], rest].concat(), input);
        }
        match (program.operands, program.language) {
            (Operands::Command | Operands::Line, _) => self.wrapped(invocation, input),
            (Operands::Script, Some(Language::Shell)) if matches!(name, "source" | ".") => {
                self.shell(invocation, input)
            }
            (Operands::Script, Some(Language::Shell)) => {
                self.subshell(|walk| walk.shell(invocation, input))
            }
            (Operands::Text, Some(Language::Shell)) => {
                // `concurrently 'npm:watch-*' 'tsc -w'`
                for line in invocation.own_operands() {
                    self.guess(|walk| walk.script(line, input))?;
                }
                Ok(Value::unknown())
            }
            (_, Some(language)) => self.interpreter(language, invocation, input),
            (Operands::Unknown, None) if !invocation.after_dashes.is_empty() => {
                // `aws-vault exec prod -- terraform destroy`
                self.guess(|walk| walk.launch(invocation.after_dashes, input))?;
                Ok(Value::unknown())
            }
            _ if program.setup => Ok(UNREAD.into()),
            _ if program.filter => self.filter(invocation, input),
            _ => Ok(Value::unknown()),
        }
    }

    fn wrapped(&mut self, invocation: &Invocation, input: &Value) -> Judged<'g, Value> {
        let mut rest = invocation.rest;
        let scripts = invocation.values(|program| &program.inline);
        let joined = invocation.program.operands == Operands::Line;
        if let Some(script) = scripts.last() {
            return self.subshell(|walk| walk.script(&format!("{script} {}", quoted(rest)), input));
        }
        if rest.is_empty() {
            // `ssh host <<EOF` and `sudo -s <<EOF` start a shell.
            return self.guess(|walk| walk.run(Language::Shell, input, &Value::default()));
        }
        if joined {
            return self.subshell(|walk| walk.script(&rest.join(" "), input));
        }
        let checkpoint = self.scope.checkpoint();
        let is_setting = |arg: &&String| {
            *arg == "-"
                || arg.split_once('=').is_some_and(|(name, _)| name.chars().all(is_name_char))
        };
        let settings =
            rest.split_off(..rest.iter().take_while(is_setting).count()).unwrap_or_default();
        for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
            self.scope.set(name, value.into());
        }
        let output = self.launch(rest, input);
        if !settings.is_empty() {
            self.scope.undo(checkpoint);
        }
        output
    }

    fn shell(&mut self, invocation: &Invocation, input: &Value) -> Judged<'g, Value> {
        let has = |flag: &str| invocation.has(&[flag]);
        for script in invocation.values(|program| &program.inline) {
            self.script(script, input)?;
        }
        match invocation.rest {
            [script, args @ ..] if has("-c") => {
                self.scope.set("0", args.first().map_or("sh", String::as_str).into());
                self.set_arguments(args.get(1..).unwrap_or_default());
                self.script(script, input)
            }
            _ if has("-n") => Ok(Value::default()),
            [file, args @ ..] if !has("-s") => {
                if !args.is_empty() {
                    self.set_arguments(args);
                }
                self.run_file(Language::Shell, file, input)
            }
            args => {
                self.set_arguments(args);
                self.run(Language::Shell, input, &Value::default())
            }
        }
    }

    fn interpreter(
        &mut self,
        language: Language,
        invocation: &Invocation,
        input: &Value,
    ) -> Judged<'g, Value> {
        let (mut texts, mut files) = (
            invocation.values(|program| &program.inline),
            invocation.values(|program| &program.script),
        );
        let operands = invocation.own_operands();
        let given = !texts.is_empty() || !files.is_empty();
        let sentence = operands.join(" ");
        match (invocation.program.operands, language) {
            // `redis-cli get flushall` is one command, and it takes one from each line.
            (Operands::Text, Language::Sql) => {
                let doubtful = invocation.operands.iter().take_while(|operand| operand.doubtful);
                texts.extend(operands.iter().take(doubtful.count() + 1));
                self.spend(input.size())?;
                self.run(language, &input.map(|text| text.replace('\n', ";")), input)?;
            }
            (_, Language::Sql) => texts.extend(operands.iter().chain([&sentence.as_str()])),
            (_, Language::Patch) => texts.extend(&operands),
            (Operands::Pattern, _) if !given => texts.extend(operands.first()),
            (Operands::Script, _) if !given => {
                // `python manage.py flush` is `manage.py flush`.
                if invocation.rest.len() > 1 {
                    self.guess(|walk| walk.launch(invocation.rest, input))?;
                }
                files.push(invocation.rest.first().map_or("-", String::as_str));
            }
            _ => {}
        }
        if matches!(language, Language::Sql | Language::Patch) {
            files.push("-");
        }
        self.subshell(|walk| {
            texts
                .iter()
                .try_for_each(|text| walk.run(language, &(*text).into(), input).map(drop))?;
            files.iter().try_for_each(|file| walk.run_file(language, file, input).map(drop))
        })?;
        // One client may print statements for the next.
        let printed = texts.iter().filter(|_| language == Language::Sql && self.captured);
        let printed = printed.map(|text| sql::strings(text)).filter(|text| !text.is_empty());
        Ok([UNKNOWN.into()].into_iter().chain(printed).collect())
    }

    /// Files on disk are not opened. One that this same command has written is judged.
    pub fn run_file(&mut self, language: Language, file: &str, input: &Value) -> Judged<'g, Value> {
        if STDIN.contains(&file) {
            return self.run(language, input, &Value::default());
        }
        match self.contents(file)? {
            Some(text) if file.starts_with("/dev/fd/") => self.run(language, &text, input),
            Some(text) => self.guess(|walk| walk.run(language, &text, input)),
            None => Ok(Value::unknown()),
        }
    }

    fn own_executable(&mut self, script: &Value, args: &[String], input: &Value) -> Judged<'g> {
        let first = script.readings()[0].lines().next().unwrap_or_default();
        let shell = !first.starts_with("#!") || first.contains("sh");
        self.guess(|walk| {
            walk.set_arguments(args);
            walk.run(if shell { Language::Shell } else { Language::Code }, script, input).map(drop)
        })
    }

    fn run(&mut self, language: Language, text: &Value, input: &Value) -> Judged<'g, Value> {
        self.one_of(text.readings(), |walk, text| {
            walk.spend(text.len())?;
            match language {
                Language::Shell => return walk.script(text, input),
                Language::Code if text.trim().chars().eq([UNKNOWN]) => {
                    return walk.cannot_read(UNRESOLVED);
                }
                Language::Code => walk.code(text)?,
                Language::Sql => walk.sql(text)?,
                Language::Patch => walk.patch(text)?,
            }
            Ok(Value::unknown())
        })
    }

    fn filter(&mut self, invocation: &Invocation, input: &Value) -> Judged<'g, Value> {
        if !self.captured && invocation.program.operands != Operands::Write {
            return Ok(Value::default());
        }
        self.spend(input.size())?;
        // With these, `grep` and `tail` print parts of lines.
        let cuts = invocation.has(&["-o", "--only-matching", "-c", "--bytes"]);
        let passed = input.map(|text| text.replace(UNREAD, &UNKNOWN.to_string()));
        let passed = if cuts { Value::any_of([passed, Value::unknown()]) } else { passed };
        let mut files = invocation.own_operands();
        match invocation.program.operands {
            Operands::Write => {
                files.iter().try_for_each(|file| self.remember(file, &passed, true))?;
                files.clear();
            }
            Operands::Pattern if !files.is_empty() => drop(files.remove(0)),
            _ => {}
        }
        if files.is_empty() {
            return Ok(passed);
        }
        let mut output = Value::default();
        for file in files {
            let text = if file == "-" { Some(passed.clone()) } else { self.contents(file)? };
            self.spend(output.append(&text.unwrap_or_else(Value::unknown)))?;
        }
        Ok(output)
    }

    /// `git -c alias.p='push -f' p`, `git config alias.p 'push -f'` and `git -c core.pager=…`.
    fn git_settings(&mut self, invocation: &Invocation, args: &[String]) -> Judged<'g> {
        let settings = invocation.flags.iter().filter_map(|(flag, _)| flag.value?.split_once('='));
        let operands = invocation.operands.windows(2).map(|pair| (pair[0].text, pair[1].text));
        for (key, text) in settings.chain(operands) {
            if ["core.pager", "core.editor", "core.sshCommand", "diff.external"].contains(&key) {
                self.guess(|walk| walk.script(text, &Value::default()))?;
            }
            let Some(alias) = key.strip_prefix("alias.") else { continue };
            self.spend(args.len())?;
            let used =
                args.iter().position(|arg| arg == alias).map_or(&[][..], |at| &args[at + 1..]);
            let command =
                text.strip_prefix('!').map_or_else(|| format!("git {text}"), String::from);
            self.guess(|walk| {
                walk.script(&format!("{command} {}", quoted(used)), &Value::default())
            })?;
        }
        Ok(())
    }

    /// `docker run --entrypoint rm IMAGE -r x`, and `docker run hashicorp/terraform destroy`.
    fn entry_point(
        &mut self,
        invocation: &Invocation,
        args: &[String],
        input: &Value,
    ) -> Judged<'g> {
        let image = invocation.operands.get(invocation.subcommands);
        let Some(image) = image.filter(|_| invocation.program.operands == Operands::Command) else {
            return Ok(());
        };
        let given = invocation.flags.iter().find(|(flag, _)| flag.name == "--entrypoint");
        let named = image.text.rsplit_once('/').and_then(|(_, name)| name.split(':').next());
        let Some(program) = given.and_then(|(flag, _)| flag.value).or(named) else { return Ok(()) };
        let rest = args.iter().skip_while(|arg| !std::ptr::eq(arg.as_str(), image.text)).skip(1);
        let argv: Vec<_> = [program.into()].into_iter().chain(rest.cloned()).collect();
        self.guess(|walk| walk.launch(&argv, input)).map(drop)
    }

    fn xargs(&mut self, invocation: &Invocation, input: &Value) -> Judged<'g, Value> {
        let (command, listed) = match invocation.rest.iter().position(|arg| arg == ":::") {
            Some(at) => (&invocation.rest[..at], Some(invocation.rest[at + 1..].join("\n").into())),
            None => (invocation.rest, None),
        };
        let files = invocation.values(|program| &program.script);
        files.iter().try_for_each(|file| self.touch(file, Touch::Read))?;
        let input =
            listed.or_else(|| (!files.is_empty()).then(Value::unknown)).unwrap_or(input.clone());
        let named = invocation
            .flags
            .iter()
            .find(|(flag, _)| matches!(&*flag.name, "-I" | "-J" | "--replace"));
        let slot =
            named.and_then(|(flag, _)| flag.value).filter(|slot| !slot.is_empty()).unwrap_or("{}");
        let slotted = command.iter().any(|arg| arg.contains(slot));
        let whole_lines = slotted || invocation.has(&["-0", "--null", "-d"]);
        // GNU parallel takes its command as one word too.
        let shell = ["sh".into(), "-c".into(), format!("{} \"$@\"", command.concat()), "sh".into()];
        let command = if matches!(command, [one] if one.contains(' ')) { &shell } else { command };
        self.one_of(input.readings(), |walk, text| {
            walk.spend(text.len())?;
            let text = if text.is_empty() { UNKNOWN.into() } else { text.replace(['\'', '"'], "") };
            let text = text.replace(UNREAD, &UNKNOWN.to_string());
            let gap = |c: char| c == '\0' || c == '\n' || !whole_lines && c.is_whitespace();
            let items = text.split(gap).filter(|item| !item.is_empty()).map(String::from);
            let items: Vec<_> = items.collect();
            match command {
                [] => Ok(text.into()),
                _ if slotted => walk.for_each_item(command, slot, &items),
                _ => walk.launch(&[command, &items].concat(), &Value::default()),
            }
        })
    }

    pub fn for_each_item(
        &mut self,
        command: &[String],
        slot: &str,
        items: &[String],
    ) -> Judged<'g, Value> {
        let mut output = Value::default();
        for item in items {
            let slots: usize = command.iter().map(|arg| arg.matches(slot).count()).sum();
            self.spend(slots * (item.len() + slot.len()))?;
            let argv: Vec<_> = command.iter().map(|arg| arg.replace(slot, item)).collect();
            let more = self.subshell(|walk| walk.launch(&argv, &Value::default()))?;
            self.print(&mut output, &more)?;
        }
        Ok(output)
    }
}

/// `tar` takes its first options without a dash too.
fn extracts(tar: &Invocation) -> bool {
    let is_letters = |word: &str| word.contains('x') && word.chars().all(char::is_alphabetic);
    tar.has(&["-x", "--extract"])
        || tar.operands.first().is_some_and(|first| is_letters(first.text))
}
