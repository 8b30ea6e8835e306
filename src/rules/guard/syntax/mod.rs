//! Bash's grammar, read in one pass with bounded nesting.
//!
//! The published parsers do not fit a guard. brush-parser 0.4 takes exponential time on 25 open
//! brackets and overflows the stack on nested `$(`. tree-sitter-bash 0.25 splits a word at a line
//! continuation and does not see backticks in a here-document, so it would miss what runs.

mod command;
mod redirect;
mod word;

use std::cell::OnceCell;
use std::rc::Rc;

pub use word::unescape;

const DEEPEST_NESTING: usize = 40;

/// Only what decides which commands run, and with which words.
pub enum Node {
    Simple(Vec<Word>),
    /// Words that are expanded and not run, as in `[[ ]]` or after `case`.
    Words(Vec<Word>),
    Sequence(Vec<Node>),
    /// `a && b`
    All(Vec<Node>),
    /// `a || b`
    Any(Vec<Node>),
    /// Exactly one of these runs.
    Choice(Vec<Node>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    For {
        name: String,
        items: Vec<Word>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    Redirected(Box<Node>, Vec<Redirect>),
}

impl Node {
    /// Whether it is one simple command, of this name.
    pub fn starts_with(&self, name: &str) -> bool {
        match self {
            Self::Simple(words) => {
                matches!(words.first().map(Vec::as_slice), Some([Part::Bare(first)]) if first == name)
            }
            Self::Redirected(body, _) => body.starts_with(name),
            _ => false,
        }
    }
}

pub type Word = Vec<Part>;

pub enum Part {
    Bare(String),
    Quoted(String),
    Parameter(Box<Parameter>),
    Substitution {
        body: Node,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`
    Process(Node),
    Arithmetic(Word),
    Array(Vec<Word>),
}

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub index: Word,
    /// Such as `:-` or `%%`.
    pub operator: &'static str,
    pub operand: Word,
    pub quoted: bool,
}

pub enum Redirect {
    Read {
        file: Word,
        writable: bool,
    },
    Write {
        file: Word,
        stdout: bool,
        append: bool,
    },
    /// A here-string, or a here-document, whose body comes only after its line has ended.
    Text(Rc<OnceCell<Word>>),
}

pub struct Malformed;

type Parsed<T> = Result<T, Malformed>;

pub fn parse(text: &str) -> Parsed<Node> {
    Parser::new(text, 0).script()
}

struct Parser<'t> {
    rest: &'t str,
    depth: usize,
    awaited: Vec<redirect::Heredoc>,
    in_substitution: bool,
    /// The bytes that may still be spent on telling `((` from `( (`.
    lookahead: usize,
}

impl<'t> Parser<'t> {
    fn new(rest: &'t str, depth: usize) -> Self {
        let lookahead = 8 * rest.len();
        Self { rest, depth, awaited: Vec::new(), in_substitution: false, lookahead }
    }

    fn script(mut self) -> Parsed<Node> {
        let list = self.list()?;
        if self.peek().is_none() { Ok(list) } else { Err(Malformed) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= DEEPEST_NESTING {
            return Err(Malformed);
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    /// The next character, after any line continuations.
    fn peek(&mut self) -> Option<char> {
        self.rest = past_continuations(self.rest);
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek();
        self.next_raw()
    }

    fn next_raw(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.peek().filter(|c| wanted(*c)).and_then(|_| self.next()))
            .collect()
    }

    /// The bytes up to the next one that may mean something, taken all at once.
    fn take_plain(&mut self, special: impl Fn(u8) -> bool) -> &'t str {
        let end = self.rest.bytes().position(special).unwrap_or(self.rest.len());
        let (plain, rest) = self.rest.split_at(end);
        self.rest = rest;
        plain
    }

    /// What would be left after `token`, which is ASCII.
    fn after(&mut self, token: &str) -> Option<&'t str> {
        self.rest = past_continuations(self.rest);
        token.bytes().try_fold(self.rest, |rest, byte| {
            (rest.as_bytes().first() == Some(&byte)).then(|| past_continuations(&rest[1..]))
        })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.after(token).map(|rest| self.rest = rest).is_some()
    }

    fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }

    fn at_keyword(&mut self, keyword: &str) -> bool {
        self.after(keyword).is_some_and(ends_word)
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.skip_blanks();
        if self.eat(token) { Ok(()) } else { Err(Malformed) }
    }

    /// Skips spaces and a comment, up to the end of the line.
    fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) || self.rest.starts_with("\r\n") {
            self.next();
        }
        if self.peek() == Some('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        // Not `eat`, which would take a continuation out of a here-document's first line.
        while self.peek() == Some('\n') {
            self.next();
            self.heredoc_bodies()?;
            self.skip_blanks();
        }
        Ok(())
    }
}

/// This runs for every character, and `trim_start_matches` would build a searcher each time.
fn past_continuations(mut text: &str) -> &str {
    while let [b'\\', b'\n', ..] = text.as_bytes() {
        text = &text[2..];
    }
    text
}

fn ends_word(rest: &str) -> bool {
    rest.is_empty()
        || rest.starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'])
        || rest.starts_with("\r\n")
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
