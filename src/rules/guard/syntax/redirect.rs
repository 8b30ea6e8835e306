//! Redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Malformed, Parsed, Parser, Part, Redirect, Word, is_name_char};

const OPERATORS: &[&str] =
    &["<<<", "<<-", "<<", "<>", "<&", "<", "&>>", "&>", ">>", ">|", ">&", ">"];

pub struct Heredoc {
    delimiter: String,
    /// The delimiter was quoted, so nothing in the body is expanded.
    literal: bool,
    strip_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    pub(super) fn redirects(&mut self, found: &mut Vec<Redirect>) -> Parsed<()> {
        loop {
            self.skip_blanks();
            if !matches!(self.peek(), Some('0'..='9' | '{' | '<' | '>' | '&')) {
                return Ok(());
            }
            let start = self.rest;
            let named = self.eat("{");
            let descriptor = self.take_while(|c| c.is_ascii_digit() || named && is_name_char(c));
            let fits = (!named || self.eat("}")) && !self.at_process();
            let Some(operator) = fits.then(|| self.eat_any(OPERATORS)).flatten() else {
                self.rest = start;
                return Ok(());
            };
            self.skip_blanks();
            let spelt = self.rest;
            let file = self.word()?.ok_or(Malformed)?;
            match operator {
                "<<<" => found.push(Redirect::Text(Rc::new(file.into()))),
                "<<" | "<<-" => {
                    let spelt = spelt[..spelt.len() - self.rest.len()].replace("\\\n", "");
                    // No line could equal such a delimiter.
                    if spelt.contains('\n') {
                        return Err(Malformed);
                    }
                    found.push(self.await_heredoc(&file, spelt, operator == "<<-"));
                }
                "<&" | ">&" if is_descriptor(&file) => {}
                "<" | "<&" | "<>" => {
                    found.push(Redirect::Read { file, writable: operator == "<>" })
                }
                _ => found.push(Redirect::Write {
                    file,
                    stdout: matches!(&*descriptor, "" | "1"),
                    append: operator.ends_with(">>"),
                }),
            }
        }
    }

    fn await_heredoc(&mut self, word: &Word, spelt: String, strip_tabs: bool) -> Redirect {
        let literal = spelt.contains(['\'', '"', '\\']);
        let text = |part: &Part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some(text.clone()),
            _ => None,
        };
        let plain: Option<String> = word.iter().map(text).collect();
        let delimiter = plain.unwrap_or_else(|| spelt.replace(['\'', '"', '\\'], ""));
        let body = Rc::new(OnceCell::new());
        self.awaited.push(Heredoc { delimiter, literal, strip_tabs, body: body.clone() });
        Redirect::Text(body)
    }

    pub(super) fn heredoc_bodies(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.awaited) {
            let text = self.heredoc_text(&heredoc);
            let word = if heredoc.literal {
                vec![Part::Quoted(text)]
            } else {
                Parser::new(&text, self.depth).nested(|body| body.interpolated(None))?
            };
            heredoc.body.get_or_init(|| word);
        }
        Ok(())
    }

    fn heredoc_text(&mut self, heredoc: &Heredoc) -> String {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if heredoc.strip_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            if let Some(rest) = self.rest.strip_prefix(&heredoc.delimiter)
                && self.in_substitution
                && rest.starts_with(')')
            {
                self.rest = rest;
                break;
            }
            let start = text.len();
            while let Some(c) = self.next_raw().filter(|c| *c != '\n') {
                match (c == '\\' && !heredoc.literal).then(|| self.next_raw()).flatten() {
                    Some('\n') => {}
                    escaped => text.extend([Some(c), escaped].into_iter().flatten()),
                }
            }
            if text[start..].trim_end_matches('\r') == heredoc.delimiter {
                text.truncate(start);
                break;
            }
            text.push('\n');
        }
        text
    }
}

fn is_descriptor(word: &Word) -> bool {
    matches!(&word[..], [Part::Bare(text)] if text.chars().all(|c| c.is_ascii_digit() || c == '-'))
}
