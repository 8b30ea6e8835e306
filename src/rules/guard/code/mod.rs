//! Inline Python, JavaScript, Ruby, Perl, PHP and awk.
//!
//! They are not parsed. Strings and comments are told from names, and the arguments of the
//! functions that the guard lists are judged as commands, paths or statements.

use std::collections::HashMap;

use super::Judged;
use super::files::Touch;
use super::path::FRESH;
use super::sql::past_quote;
use super::syntax::{is_name_char, unescape};
use super::value::{UNKNOWN, Value};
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
}

enum Token<'t> {
    Name(&'t str),
    Text(String),
    /// A command in Ruby, Perl and PHP, and a string in JavaScript.
    Backticks(String),
    Sign(char),
}

/// Words in front of an argument's text that leave it as it is.
const TRANSPARENT: &[&str] = &[
    "r",
    "b",
    "f",
    "os",
    "path",
    "expanduser",
    "pathlib",
    "Path",
    "str",
    "split",
    "shlex",
    "text",
    "sql",
    "SQL",
];
/// How much of a variable is copied to each place that uses it.
const LONGEST_CONSTANT: usize = 256;
const WRITE_MODES: &[&str] = &["w", "a", "x", "wb", "ab", "wt", "w+", "a+", "r+", ">", ">>"];

impl<'g> Walk<'g> {
    pub fn code(&mut self, text: &str) -> Judged<'g> {
        self.spend(text.len())?;
        let tokens = tokens(text);
        let functions = &self.guard.functions;
        let javascript =
            ["require(", "console.", "const ", "=> "].iter().any(|sign| text.contains(sign));
        let (mut constants, mut lists) = (HashMap::new(), HashMap::new());
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            match (token, after) {
                (Token::Backticks(command), _) if !javascript => {
                    self.guess(|walk| walk.script(command, &Value::default()))?;
                }
                (Token::Name(name), [Token::Sign('='), Token::Text(text), ..]) => {
                    constants.insert(*name, text.as_str());
                }
                (Token::Name(name), [Token::Sign('='), value @ ..]) if makes_folder(value) => {
                    constants.insert(*name, FRESH);
                }
                (Token::Name(name), [Token::Sign('='), Token::Sign('['), ..]) => {
                    lists.insert(*name, &after[1..]);
                }
                // `Path.home() / ".env"`
                (Token::Sign('/'), [Token::Text(name), ..]) => {
                    self.touch(&format!("{UNKNOWN}/{name}"), opening(after))?;
                }
                // `from shutil import rmtree` calls nothing, unless it hides the name.
                (Token::Name(_), [Token::Sign(';' | '\n' | ',' | ')' | '}' | '='), ..] | [])
                    if !matches!(before, [.., Token::Sign('.')]) => {}
                (Token::Name(name), _) if let Some(effects) = functions.get(*name) => {
                    let after = match after {
                        [Token::Sign('('), Token::Name(list), ..] => {
                            lists.get(list).unwrap_or(&after)
                        }
                        _ => after,
                    };
                    let call = self.call_tokens(after)?;
                    let args = arguments(call, &constants);
                    self.spend(args.iter().map(String::len).sum())?;
                    self.effects(effects, &args, call, after)?;
                }
                // `getattr(shutil, "rmtree")("/")`
                (Token::Text(name), [Token::Sign(')' | ']'), Token::Sign('('), ..])
                    if let Some(effects) = functions.get(name) =>
                {
                    let call = self.call_tokens(&after[1..])?;
                    self.effects(effects, &arguments(call, &constants), call, after)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A call's arguments: up to the closing bracket, or without brackets the end of the statement.
    fn call_tokens<'a, 't>(&mut self, after: &'a [Token<'t>]) -> Judged<'g, &'a [Token<'t>]> {
        let bracketed = matches!(after, [Token::Sign('(' | '['), ..]);
        let mut depth = 0;
        let end = after.iter().position(|token| {
            match token {
                Token::Sign('(' | '[' | '{') => depth += 1,
                Token::Sign(')' | ']' | '}') => depth -= 1,
                _ => {}
            }
            depth < 0 || depth == 0 && (bracketed || matches!(token, Token::Sign(';' | '\n')))
        });
        let call = &after[..end.unwrap_or(after.len())];
        self.spend(call.len()).map(|()| call)
    }

    fn effects(
        &mut self,
        effects: &[Effect],
        args: &[String],
        call: &[Token],
        after: &[Token],
    ) -> Judged<'g> {
        effects
            .iter()
            .try_for_each(|effect| self.deeper(|walk| walk.effect(*effect, args, call, after)))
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
        let recursive = call.iter().any(|token| matches!(token, Token::Name("recursive")));
        let writing = call.iter().any(
            |token| matches!(token, Token::Text(mode) if WRITE_MODES.contains(&mode.as_str())),
        );
        let mut touch = |paths: &[String], touch| {
            paths.iter().try_for_each(|path| {
                // Perl writes the mode in front of the name.
                let path = self.site.expand_home(path.trim_start_matches(['<', '>', ' ']));
                self.touch(&path, touch)
            })
        };
        let only_first = std::slice::from_ref(first);
        match effect {
            Effect::Opens if writing => touch(args, Touch::Write),
            Effect::Opens => touch(args, opening(&after[call.len()..])),
            Effect::Copies => touch(only_first, Touch::Read)
                .and_then(|()| touch(&args[args.len().min(1)..], Touch::Write)),
            Effect::Writes => touch(only_first, Touch::Write),
            Effect::Removes if !recursive => touch(only_first, Touch::Remove),
            Effect::Removes | Effect::RemovesTree => touch(only_first, Touch::RemoveTree),
            Effect::Queries => self.sql(first),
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

/// Whether an expression starts as `tempfile.mkdtemp(` does.
fn makes_folder(value: &[Token]) -> bool {
    let mut callee =
        value.iter().take(4).take_while(|token| matches!(token, Token::Name(_) | Token::Sign('.')));
    callee.any(|token| matches!(token, Token::Name("mkdtemp" | "mkdtempSync" | "mktmpdir")))
}

/// What is done to a path, going by the method called on it, as in `Path(…).write_text(…)`.
fn opening(after: &[Token]) -> Touch {
    let method = after.iter().take(4).find_map(|token| match token {
        Token::Name(name) => Some(*name),
        _ => None,
    });
    match method {
        Some("exists" | "is_file" | "touch" | "write_text" | "write_bytes" | "unlink") => {
            Touch::Write
        }
        Some("rename" | "replace") => Touch::Edit,
        _ => Touch::Read,
    }
}

/// The text of each positional argument or list item, with unknown text for what is computed.
fn arguments(call: &[Token], constants: &HashMap<&str, &str>) -> Vec<String> {
    let pieces = call.split(|token| matches!(token, Token::Sign(',')));
    let named = |piece: &[Token]| {
        piece.windows(2).any(|pair| matches!(pair, [Token::Name(_), Token::Sign('=' | ':')]))
    };
    let text = |piece: &[Token]| {
        let mut text = String::new();
        for (at, token) in piece.iter().enumerate() {
            match token {
                Token::Text(part) | Token::Backticks(part) => text.push_str(part),
                Token::Name(_) if matches!(piece.get(at + 1), Some(Token::Sign('='))) => {}
                Token::Name(name) if let Some(part) = constants.get(name) => {
                    text.extend(part.chars().take(LONGEST_CONSTANT));
                }
                Token::Name(name) if !TRANSPARENT.contains(name) => text.push(UNKNOWN),
                _ => {}
            }
        }
        text
    };
    let positional = pieces.enumerate().filter(|(at, piece)| *at == 0 || !named(piece));
    positional.map(|(_, piece)| text(piece)).filter(|text| !text.is_empty()).collect()
}

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let after = &text[first.len_utf8()..];
        let starts_line = matches!(tokens.last(), None | Some(Token::Sign('\n' | ';')));
        text = match first {
            '#' | '/'
                if (first == '#' || after.starts_with('/'))
                    && (starts_line || after.starts_with(' ')) =>
            {
                after.trim_start_matches(|c| c != '\n')
            }
            '\'' | '"' | '`' => {
                let (inside, rest) = string(text, first);
                let inside = unescape(inside);
                match (first, &mut tokens[..]) {
                    ('`', _) => tokens.push(Token::Backticks(inside)),
                    (_, [.., Token::Text(folder), Token::Sign('/')]) => {
                        folder.extend(["/", &inside]);
                        tokens.pop();
                    }
                    _ => tokens.push(Token::Text(inside)),
                }
                rest
            }
            'q' | '%' if let Some((token, rest)) = bracketed_string(text) => {
                tokens.push(token);
                rest
            }
            _ if is_name_char(first) => {
                let rest = text.trim_start_matches(is_name_char);
                tokens.push(Token::Name(&text[..text.len() - rest.len()]));
                rest
            }
            ' ' | '\t' | '\r' => after,
            UNKNOWN => {
                tokens.push(Token::Name("_"));
                after
            }
            _ => {
                tokens.push(Token::Sign(first));
                after
            }
        };
    }
    tokens
}

/// Perl's `qx{…}` and `q(…)`, and Ruby's `%x(…)` and `%q(…)`, with what follows.
fn bracketed_string(text: &str) -> Option<(Token<'_>, &str)> {
    let opener =
        ["qx", "%x", "qq", "%q", "%Q", "q"].into_iter().find(|opener| text.starts_with(opener))?;
    let rest = &text[opener.len()..];
    let (open, close) =
        [('(', ')'), ('{', '}')].into_iter().find(|(open, _)| rest.starts_with(*open))?;
    // With a quote or bracket inside, it may be a call to a function named `q`.
    let (inside, rest) = rest[1..].split_at(rest[1..].find([open, close, '\'', '"'])?);
    let token = if opener.ends_with('x') { Token::Backticks } else { Token::Text };
    Some((token(inside.into()), rest.strip_prefix(close)?))
}

/// The inside of the string that `text` starts with, and what follows it.
fn string(text: &str, quote: char) -> (&str, &str) {
    let triple = quote.to_string().repeat(3);
    if let Some(inside) = text.strip_prefix(&triple) {
        return inside.split_once(&triple).unwrap_or((inside, ""));
    }
    let rest = past_quote(&text[1..], quote, true);
    let inside = &text[1..text.len() - rest.len()];
    (inside.strip_suffix(quote).unwrap_or(inside), rest)
}
