//! The text that an expression gives, as far as literals and simple variables decide it.

use foldhash::HashMap;

use super::token::{Token, extent};
use crate::rules::guard::fields::mark_globs;
use crate::rules::guard::path::FRESH;
use crate::rules::guard::value::{BELOW, ITEM, UNKNOWN, Value};

/// Words around an argument's text that leave it as it is.
const TRANSPARENT: &[&str] = &[
    "r",
    "b",
    "f",
    "os",
    "path",
    "expanduser",
    "abspath",
    "pathlib",
    "Path",
    "str",
    "split",
    "shlex",
    "text",
    "sql",
    "SQL",
    "glob",
    "process",
    "tempfile",
    "fs",
    "Dir",
    "await",
    "list",
    "sorted",
];
const DEEPEST_CALL: usize = 4;
/// The most that an expression gives. What is longer is seldom a path, and is costly to copy.
const LONGEST_COMPUTED_BYTES: usize = 4096;

#[derive(Default)]
pub struct Variables<'t> {
    /// A list has [`ITEM`] between its items.
    pub values: HashMap<&'t str, Value>,
    /// Tokens read and bytes copied, for the walk to pay.
    pub work: usize,
}

impl Variables<'_> {
    /// Each positional argument, and each item of those that are lists, with [`ITEM`] between.
    pub fn items(&mut self, tokens: &[Token]) -> Value {
        self.items_at(tokens, 0)
    }

    fn items_at(&mut self, tokens: &[Token], depth: usize) -> Value {
        if depth == DEEPEST_CALL {
            return Value::unknown();
        }
        let mut nesting = 0;
        let pieces = tokens.split(|token| {
            nesting += token.nesting();
            nesting <= 0 && matches!(token, Token::Sign(','))
        });
        let mut all = Value::default();
        for (at, piece) in pieces.enumerate() {
            let piece = match piece {
                [Token::Name(_), Token::Sign('=' | ':'), value @ ..] if at == 0 => value,
                [Token::Name(_), Token::Sign('=' | ':'), ..] | [] => {
                    continue;
                }
                [Token::Sign('{'), ..] if at > 0 => continue,
                _ => piece,
            };
            let item = self.expression(piece, depth + 1);
            if at > 0 {
                all.append(&ITEM.into());
            }
            self.work += all.append(&item);
        }
        all
    }

    fn expression(&mut self, mut tokens: &[Token], depth: usize) -> Value {
        let mut whole = Value::default();
        while let Some(token) = tokens.split_off_first() {
            let started = whole.readings().iter().any(|text| !text.is_empty());
            let continues = whole.readings()[0].ends_with(ITEM);
            let piece = match (token, tokens) {
                (
                    Token::Text(gap),
                    [Token::Sign('.'), Token::Name("join"), Token::Sign('('), ..],
                ) => {
                    tokens = &tokens[2..];
                    self.bracketed(&mut tokens, depth)
                        .map(|items| items.replace(ITEM, &gap[..gap.floor_char_boundary(4)]))
                }
                (Token::Name("f"), [Token::Text(text), rest @ ..]) => {
                    tokens = rest;
                    self.filled(text, "{")
                }
                (Token::Name(name), [Token::Sign('('), ..]) => {
                    let args = self.bracketed(&mut tokens, depth);
                    args.map(|args| called(name, args, started))
                }
                (Token::Name(name), _) => self.named(name),
                (Token::Backticks(text), _) => self.filled(text, "${"),
                (Token::Text(text), _) => text.into(),
                (Token::Sign('/'), _) => "/".into(),
                (Token::Sign('[' | '('), _) if !started || continues => {
                    let end = closing(tokens);
                    let list = self.items_at(&tokens[..end], depth);
                    let joined = matches!(tokens[end..], [Token::Sign(']'), Token::Sign('+'), ..]);
                    tokens = &tokens[end..];
                    if joined { list.map(|items| format!("{items}{ITEM}")) } else { list }
                }
                _ => continue,
            };
            self.work += 1 + piece.size() + whole.append(&piece);
            if !tokens.is_empty() && whole.size() > LONGEST_COMPUTED_BYTES {
                self.work += whole.append(&Value::unknown());
                break;
            }
        }
        whole
    }

    /// The items in the brackets that `tokens` starts with, which it moves past.
    fn bracketed(&mut self, tokens: &mut &[Token], depth: usize) -> Value {
        let inside = extent(tokens);
        *tokens = &tokens[inside.len()..];
        self.work += inside.len();
        self.items_at(&inside[1..], depth)
    }

    fn named(&self, name: &str) -> Value {
        match self.values.get(name) {
            Some(value) if value.size() <= LONGEST_COMPUTED_BYTES => value.clone(),
            None if name == "__dirname" => ".".into(),
            None if TRANSPARENT.contains(&name) => Value::default(),
            _ => Value::unknown(),
        }
    }

    /// Python's `f"{name}"` and JavaScript's `${name}`.
    fn filled(&mut self, mut text: &str, opener: &str) -> Value {
        let mut whole = Value::default();
        while let Some((before, after)) = text.split_once(opener)
            && let Some((name, rest)) = after.split_once('}')
            && whole.size() <= LONGEST_COMPUTED_BYTES
        {
            self.work += whole.append(&before.into()) + whole.append(&self.named(name));
            text = rest;
        }
        self.work += whole.append(&text.into());
        whole
    }
}

/// Where the bracket that was opened before `tokens` closes.
fn closing(tokens: &[Token]) -> usize {
    let mut nesting = 1;
    let closes = |token: &Token| {
        nesting += token.nesting();
        nesting == 0
    };
    tokens.iter().position(closes).unwrap_or(tokens.len())
}

/// What the functions that make paths give. With `method`, it is added to a path.
fn called(name: &str, args: &str, method: bool) -> String {
    let path = || args.replace(ITEM, "/");
    let slash = if method { "/" } else { "" };
    match name {
        // JavaScript's `[…].join(" ")` leaves its words apart, as a command's are.
        "join" if method && args.trim().is_empty() => String::new(),
        "resolve" | "expanduser" | "absolute" | "split" | "format" if method => String::new(),
        "Path" | "join" | "resolve" | "joinpath" => format!("{slash}{}", path()),
        "glob" | "globSync" => {
            format!("{slash}{}", mark_globs(&args.replace("**", &BELOW.to_string())))
        }
        "rglob" => format!("{slash}{BELOW}/{}", mark_globs(args)),
        "walk" => format!("{slash}{}/{BELOW}", path()),
        "cwd" | "getcwd" => ".".into(),
        "home" | "homedir" => "~".into(),
        "mkdtemp" | "mkdtempSync" | "mktmpdir" => FRESH.into(),
        // The module adds nothing to the path that its function makes.
        "require" | "__import__" => String::new(),
        _ if TRANSPARENT.contains(&name) => args.into(),
        _ => UNKNOWN.into(),
    }
}
