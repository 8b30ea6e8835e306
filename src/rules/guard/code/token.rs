//! Strings and comments told from names, in a way that suits most scripting languages.

use crate::rules::guard::sql::past_quote;
use crate::rules::guard::syntax::{is_name_char, unescape};
use crate::rules::guard::value::UNKNOWN;

pub enum Token<'t> {
    Name(&'t str),
    Text(String),
    /// A command in Ruby, Perl and PHP, and a string in JavaScript.
    Backticks(String),
    Sign(char),
}

/// Up to the bracket that closes what `tokens` starts with, or else to the end of the statement.
pub fn extent<'a, 't>(tokens: &'a [Token<'t>]) -> &'a [Token<'t>] {
    let bracketed = matches!(tokens, [Token::Sign('(' | '['), ..]);
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += token.nesting();
        depth < 0 || depth == 0 && (bracketed || matches!(token, Token::Sign(';' | '\n')))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

impl Token<'_> {
    pub fn nesting(&self) -> isize {
        match self {
            Self::Sign('(' | '[' | '{') => 1,
            Self::Sign(')' | ']' | '}') => -1,
            _ => 0,
        }
    }
}

pub fn tokens(mut text: &str) -> Vec<Token<'_>> {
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
                tokens.push(if first == '`' {
                    Token::Backticks(inside)
                } else {
                    Token::Text(inside)
                });
                rest
            }
            'q' | '%' if let Some((token, rest)) = bracketed_string(text) => {
                tokens.push(token);
                rest
            }
            's' if (starts_line || matches!(tokens.last(), Some(Token::Sign('~'))))
                && let Some(rest) = past_substitution(after) =>
            {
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

/// What follows the rest of Perl's `s/a/b/`, unless its `e` flag makes code of `b`.
fn past_substitution(text: &str) -> Option<&str> {
    let delimiter = text.chars().next().filter(|c| "/|#!".contains(*c))?;
    let replacement = past_quote(&text[1..], delimiter, true);
    let flags = past_quote(replacement, delimiter, true);
    let inside = &text[..text.len() - flags.len()];
    let rest = flags.trim_start_matches(|c| "gimsxr".contains(c));
    let closed = !replacement.is_empty() && inside.ends_with(delimiter);
    (closed && !rest.starts_with(is_name_char)).then_some(rest)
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
