//! Inline Python, JavaScript, Ruby, Perl, PHP and awk.
//!
//! They are not parsed. Strings and comments are told from names, and the arguments of the
//! functions that the guard lists are judged as commands, paths or statements.

mod text;
mod token;

use foldhash::HashMap;

use self::text::Variables;
use self::token::{Token, extent, tokens};
use super::Judged;
use super::files::Touch;
use super::path::FRESH;
use super::value::{ITEM, UNKNOWN, Value};
use super::walk::Walk;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Runs a command, or more code.
    Runs,
    /// Reads a file, or writes it if a mode or another function says so.
    Opens,
    Writes,
    /// Reads its first argument and writes its last.
    Copies,
    /// Removes a file, or a whole folder if told `recursive`.
    Removes,
    RemovesTree,
    Queries,
    /// Does what `DROP TABLE` does, whatever its arguments.
    Drops,
}

const WRITE_MODES: &[&str] = &["w", "a", "x", "wb", "ab", "wt", "w+", ">", ">>"];
const EDIT_MODES: &[&str] = &["r+", "a+", "rb+", "r+b"];
/// How far a variable's value, or a list that a loop runs over, is read.
const LONGEST_VALUE_TOKENS: usize = 128;

impl<'g> Walk<'g, '_> {
    pub fn code(&mut self, text: &str) -> Judged<'g> {
        self.spend(2 * text.len())?;
        let tokens = tokens(text);
        let javascript =
            ["require(", "console.", "const ", "=> "].iter().any(|sign| text.contains(sign));
        self.tokens(&tokens, javascript)
    }

    fn tokens(&mut self, tokens: &[Token], javascript: bool) -> Judged<'g> {
        let (mut variables, mut aliases) = (Variables::default(), HashMap::default());
        // A comprehension uses its variable before it names it.
        (0..tokens.len()).for_each(|at| bind_loop(tokens, at, &mut variables));
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            bind_loop(tokens, at, &mut variables);
            match (token, after) {
                (Token::Backticks(command), _) if !javascript || is_tagged(before) => {
                    self.guess(|walk| walk.script(command, &Value::default()))?;
                }
                (
                    Token::Name(name),
                    [Token::Name("as") | Token::Sign(':'), Token::Name(alias), ..],
                ) if !self.effects_of(name, &[]).is_empty() => {
                    aliases.insert(*alias, *name);
                }
                (Token::Name(_), [Token::Sign('='), Token::Sign('=' | '>'), ..]) => {}
                // Python's keyword argument.
                (Token::Name(_), [Token::Sign('='), ..])
                    if !javascript && matches!(before, [.., Token::Sign('(' | ',')]) => {}
                (Token::Name(name), [Token::Sign('='), ..]) => assign(name, after, &mut variables),
                // `Path.home() / ".env"`, and awk's redirections.
                (Token::Sign('/'), [Token::Text(name), ..]) => {
                    self.touch(
                        &format!("{UNKNOWN}/{name}"),
                        opening(after).unwrap_or(Touch::Read),
                    )?;
                }
                (Token::Sign('<'), [Token::Text(file), ..]) => self.touch(file, Touch::Read)?,
                (Token::Sign('>'), [Token::Text(file), ..]) => self.touch(file, Touch::Write)?,
                (Token::Name(name), [Token::Sign('.'), ..]) => {
                    if let Some((paths, touch)) = variables.values.get(name).zip(opening(after)) {
                        paths
                            .readings()
                            .iter()
                            .try_for_each(|path| self.coded_path(path, touch))?;
                    }
                }
                // Naming a path does nothing to it yet.
                (
                    Token::Name("Path"),
                    [
                        Token::Sign('('),
                        Token::Text(_),
                        Token::Sign(')'),
                        Token::Sign(';' | '\n'),
                        ..,
                    ],
                ) if matches!(before, [.., Token::Sign('=')]) => {}
                // `from shutil import rmtree` calls nothing.
                (Token::Name(_), [Token::Sign(';' | '\n' | ',' | ')' | '}'), ..] | [])
                    if !matches!(before, [.., Token::Sign('.')]) => {}
                (Token::Name(name), _) => {
                    let effects = self.effects_of(aliases.get(name).unwrap_or(name), before);
                    self.function(effects, after, &mut variables)?;
                }
                // `getattr(shutil, "rmtree")("/")`
                (Token::Text(name), [Token::Sign(')' | ']'), Token::Sign('('), ..]) => {
                    self.function(self.effects_of(name, &[]), &after[1..], &mut variables)?;
                }
                _ => {}
            }
            self.spend(std::mem::take(&mut variables.work))?;
        }
        Ok(())
    }

    /// An entry with its owner, such as `File.write`, comes before one without.
    fn effects_of(&self, name: &str, before: &[Token]) -> &'g [Effect] {
        let functions = &self.guard.functions;
        let owned = |owner: &str| functions.get(&[owner, ".", name].concat());
        let qualified = match before {
            // A definition, or a method of a regular expression.
            [.., Token::Name("def" | "function")] | [.., Token::Sign('/'), Token::Sign('.')] => {
                return &[];
            }
            [.., Token::Name(owner), Token::Sign('.')] => owned(owner),
            [.., Token::Text(module), Token::Sign(')'), Token::Sign('.')] => owned(module),
            _ => None,
        };
        qualified.or_else(|| functions.get(name)).map_or(&[], Vec::as_slice)
    }

    fn function(
        &mut self,
        effects: &[Effect],
        after: &[Token],
        variables: &mut Variables,
    ) -> Judged<'g> {
        if effects.is_empty() {
            return Ok(());
        }
        let call = extent(after);
        self.spend(4 * call.len())?;
        let inside = if let [Token::Sign('('), inside @ ..] = call { inside } else { call };
        for args in variables.items(inside).readings() {
            let args = args.split(ITEM).filter(|arg| !arg.is_empty()).map(String::from);
            let args: Vec<_> = args.collect();
            for effect in effects {
                self.deeper(|walk| walk.effect(*effect, &args, call, after))?;
            }
        }
        Ok(())
    }

    fn coded_path(&mut self, path: &str, touch: Touch) -> Judged<'g> {
        // Perl writes the mode in front of the name.
        self.touch(&self.site.expand_home(path.trim_start_matches(['<', '>', ' '])), touch)
    }

    fn effect(
        &mut self,
        effect: Effect,
        args: &[String],
        call: &[Token],
        after: &[Token],
    ) -> Judged<'g> {
        let unknown = UNKNOWN.to_string();
        let first = args.first().unwrap_or(&unknown);
        let recursive = call.iter().any(|token| match token {
            Token::Name(word) => *word == "recursive",
            Token::Text(word) => word == "recursive",
            _ => false,
        });
        let mut touch = |paths: &[String], touch| {
            paths.iter().try_for_each(|path| self.coded_path(path, touch))
        };
        let only_first = std::slice::from_ref(first);
        match effect {
            Effect::Opens if let Some(mode) = mode(call) => touch(args, mode),
            Effect::Opens => touch(args, opening(&after[call.len()..]).unwrap_or(Touch::Read)),
            Effect::Copies => touch(only_first, Touch::Read)
                .and_then(|()| touch(&args[args.len().min(1)..], Touch::Write)),
            Effect::Writes => touch(only_first, Touch::Write),
            Effect::Removes if !recursive => touch(only_first, Touch::Remove),
            Effect::Removes | Effect::RemovesTree => touch(only_first, Touch::RemoveTree),
            Effect::Queries => self.sql(first),
            Effect::Drops => self.sql("drop table _"),
            Effect::Runs => self.guess(|walk| {
                if args.len() > 1 {
                    walk.launch(args, &Value::default())?;
                }
                walk.script(first, &Value::default())?;
                walk.code(first)
            }),
        }
    }
}

/// Bun's and zx's ``$`command` ``.
fn is_tagged(before: &[Token]) -> bool {
    matches!(before, [.., Token::Sign('$')])
}

fn nearby<'a, 't>(tokens: &'a [Token<'t>]) -> &'a [Token<'t>] {
    &tokens[..tokens.len().min(LONGEST_VALUE_TOKENS)]
}

/// `after` starts with the `=`.
fn assign<'t>(name: &'t str, after: &[Token], variables: &mut Variables<'t>) {
    let expression = &extent(nearby(after))[1..];
    variables.work += expression.len();
    let value = variables.items(expression);
    variables.values.insert(name, value);
}

/// Gives the variable of a loop that starts at `at` each value that it runs over.
fn bind_loop<'t>(tokens: &[Token<'t>], at: usize, variables: &mut Variables<'t>) {
    use Token::{Name, Sign};
    let (name, list) = match nearby(&tokens[at..]) {
        // The first of `os.walk`'s three is the folder.
        [Name("for"), Name(name), Name("in"), list @ ..]
        | [Name("for"), Name(name), Sign(','), _, Sign(','), _, Name("in"), list @ ..]
        | [Name("for"), Sign('('), _, Name(name), Name("of"), list @ ..] => {
            let mut nesting = 0;
            let ends = |token: &Token| {
                nesting += token.nesting();
                nesting < 0
                    || nesting == 0 && matches!(token, Sign(':' | '\n') | Name("if" | "for"))
            };
            (name, list.split(ends).next().unwrap_or(list))
        }
        [Name("TemporaryDirectory"), Sign('('), Sign(')'), Name("as"), Name(name), ..] => {
            variables.values.insert(name, FRESH.into());
            return;
        }
        rest @ [Sign('['), ..] => match rest.split_at(extent(rest).len()) {
            (list, [_, Sign('.'), Name("forEach" | "map"), Sign('('), Name(name), ..])
            | (
                list,
                [_, Sign('.'), Name("forEach" | "map"), Sign('('), Sign('('), Name(name), ..],
            ) => (name, list),
            _ => return,
        },
        _ => return,
    };
    let lists = variables.items(list);
    let items = lists.readings().iter().flat_map(|list| list.split(ITEM)).map(String::from);
    variables.values.insert(name, items.collect());
}

/// What a mode such as `"w"` among `tokens` does to a file.
fn mode(tokens: &[Token]) -> Option<Touch> {
    tokens.iter().find_map(|token| match token {
        Token::Text(mode) if WRITE_MODES.contains(&mode.as_str()) => Some(Touch::Write),
        Token::Text(mode) if EDIT_MODES.contains(&mode.as_str()) => Some(Touch::Edit),
        _ => None,
    })
}

/// What is done to a path, going by the method called on it, as in `Path(…).write_text(…)`.
fn opening(after: &[Token]) -> Option<Touch> {
    let method = after.iter().take(4).find_map(|token| match token {
        Token::Name(name) => Some(*name),
        _ => None,
    });
    match method? {
        "exists" | "is_file" | "stat" => Some(Touch::Look),
        "touch" | "write_text" | "write_bytes" => Some(Touch::Write),
        "unlink" => Some(Touch::Remove),
        "rename" => Some(Touch::Edit),
        "open" => mode(&after[..after.len().min(6)]).or(Some(Touch::Read)),
        "read_text" | "read_bytes" => Some(Touch::Read),
        _ => None,
    }
}
