//! Words: quoting, parameters and substitutions.

use super::{Malformed, Node, Parameter, Parsed, Parser, Part, Word, ends_word, is_name_char};
use crate::rules::guard::value::{UNKNOWN, is_mark};

const OPERATORS: &[&str] = &[":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%"];

fn push(word: &mut Word, c: char, quoted: bool) {
    push_text(word, c.encode_utf8(&mut [0; 4]), quoted);
}

fn push_text(word: &mut Word, more: &str, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Bare(text)), false) | (Some(Part::Quoted(text)), true) => text.push_str(more),
        (_, false) => word.push(Part::Bare(more.into())),
        (_, true) => word.push(Part::Quoted(more.into())),
    }
}

fn is_special(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b'"' | b'$' | b'&'..=b')' | b';' | b'<' | b'>' | b'\\' | b'`' | b'|')
}

impl Parser<'_> {
    pub(super) fn at_process(&mut self) -> bool {
        self.after("<(").or_else(|| self.after(">(")).is_some()
    }

    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        let mut word = Word::new();
        while let Some(next) = self.peek() {
            let plain = self.take_plain(is_special);
            if !plain.is_empty() {
                push_text(&mut word, plain, false);
                continue;
            }
            let last = match word.last() {
                Some(Part::Bare(text)) => text.chars().next_back(),
                _ => None,
            };
            if self.eat_any(&["<(", ">("]).is_some() {
                word.push(Part::Process(self.substitution()?));
            } else if next == '(' && last == Some('=') {
                word.push(self.nested(Self::array)?);
            } else if next == '(' && last.is_some_and(|last| "?*+@!".contains(last)) {
                // An extended glob is taken to match anything.
                self.next();
                let inside = self.nested(|parser| parser.until('(', ')', false))?;
                if let Some(Part::Bare(text)) = word.last_mut() {
                    text.pop();
                    text.push('*');
                }
                word.push(Part::Arithmetic(inside));
            } else if ends_word(self.rest) {
                break;
            } else {
                self.unit(&mut word, false)?;
            }
        }
        Ok(Some(word).filter(|word| !word.is_empty()))
    }

    /// One character, quotation or expansion.
    fn unit(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        match self.next().ok_or(Malformed)? {
            '\\' => push(word, self.next_raw().unwrap_or('\\'), true),
            '\'' if !quoted => {
                let (text, rest) = self.rest.split_once('\'').ok_or(Malformed)?;
                word.push(Part::Quoted(text.into()));
                self.rest = rest;
            }
            '"' => word.extend(self.interpolated(Some('"'))?),
            '`' => word.push(self.backticks(quoted)?),
            '$' => self.dollar(word, quoted)?,
            other => push(word, other, quoted),
        }
        Ok(())
    }

    /// The inside of double quotes, or with no `end` a here-document.
    pub(super) fn interpolated(&mut self, end: Option<char>) -> Parsed<Word> {
        let mut word = vec![Part::Quoted(String::new())];
        loop {
            let plain = self.take_plain(|byte| matches!(byte, b'"' | b'$' | b'\\' | b'`'));
            if !plain.is_empty() {
                push_text(&mut word, plain, true);
            }
            match self.next() {
                next if next == end => return Ok(word),
                None => return Err(Malformed),
                Some('\\') => {
                    let escapes = self.rest.starts_with(|c| "$`\\".contains(c) || Some(c) == end);
                    let c = if escapes { self.next_raw() } else { None };
                    push(&mut word, c.unwrap_or('\\'), true);
                }
                Some('`') => word.push(self.backticks(true)?),
                Some('$') => self.dollar(&mut word, true)?,
                Some(other) => push(&mut word, other, true),
            }
        }
    }

    /// Up to and past the `close` that matches an `open` already read.
    fn until(&mut self, open: char, close: char, quoted: bool) -> Parsed<Word> {
        let (mut word, mut opened) = (Word::new(), 0);
        loop {
            match self.peek() {
                Some(c) if c == close && opened == 0 => break,
                Some(c) if c == close => opened -= 1,
                Some(c) if c == open => opened += 1,
                _ => {}
            }
            self.unit(&mut word, quoted)?;
        }
        self.next();
        Ok(word)
    }

    fn array(&mut self) -> Parsed<Part> {
        let mut items = Vec::new();
        self.next();
        loop {
            self.skip_lines()?;
            match self.word()? {
                Some(item) => items.push(item),
                None => return self.expect(")").map(|()| Part::Array(items)),
            }
        }
    }

    fn dollar(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        let part = if let Some(sum) = self.arithmetic()? {
            sum
        } else if self.eat("(") {
            Part::Substitution { body: self.substitution()?, quoted }
        } else if self.eat("{") {
            Part::Parameter(self.nested(|parser| parser.braced(quoted))?.into())
        } else if !quoted && self.peek() == Some('\'') {
            self.next();
            Part::Quoted(self.ansi_c()?)
        } else if !quoted && self.peek() == Some('"') {
            return Ok(());
        } else {
            match self.parameter_name(false) {
                name if name.is_empty() => Part::Quoted("$".into()),
                name => Part::Parameter(Parameter { name, quoted, ..Parameter::default() }.into()),
            }
        };
        word.push(part);
        Ok(())
    }

    fn parameter_name(&mut self, braced: bool) -> String {
        match self.peek() {
            Some(c) if "@*#?-$!".contains(c) || c.is_ascii_digit() && !braced => {
                self.next().into_iter().collect()
            }
            _ => self.take_while(is_name_char),
        }
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        // In bash 5.3, `${ …; }` runs commands.
        if matches!(self.peek(), Some(' ' | '\t' | '\n' | '|')) {
            return Err(Malformed);
        }
        let name = self.parameter_name(true);
        let index = if self.eat("[") { self.until('[', ']', false)? } else { Word::new() };
        let operator = self.eat_any(OPERATORS).unwrap_or_default();
        // Inside double quotes, single ones are plain text only in a default value.
        let plain = quoted && operator.ends_with(['-', '=', '+']);
        let operand = self.until('}', '}', plain)?;
        Ok(Parameter { name, index, operator, operand, quoted })
    }

    /// `((…))`, unless its brackets close apart and so are two subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Part>> {
        let Some(inside) = self.after("((") else { return Ok(None) };
        let mut opened = 1;
        let closes = |byte| {
            opened += i64::from(byte == b'(') - i64::from(byte == b')');
            opened == 0
        };
        let end = inside.bytes().position(closes).ok_or(Malformed)?;
        self.lookahead = self.lookahead.checked_sub(end).ok_or(Malformed)?;
        if !inside[end..].starts_with("))") {
            return Ok(None);
        }
        self.rest = inside;
        let sum = self.nested(|parser| parser.until('(', ')', true))?;
        self.expect(")").map(|()| Some(Part::Arithmetic(sum)))
    }

    fn substitution(&mut self) -> Parsed<Node> {
        let awaited = std::mem::take(&mut self.awaited);
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        let body = self.nested(Self::list)?;
        let unread = std::mem::replace(&mut self.awaited, awaited);
        self.awaited.extend(unread);
        self.in_substitution = was_inside;
        self.expect(")").map(|()| body)
    }

    fn backticks(&mut self, quoted: bool) -> Parsed<Part> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(Malformed)? {
                '`' => break,
                '\\' if self.rest.starts_with(|c| "$`\\".contains(c) || quoted && c == '"') => {
                    text.extend(self.next_raw());
                }
                other => text.push(other),
            }
        }
        Ok(Part::Substitution { body: Parser::new(&text, self.depth + 1).script()?, quoted })
    }

    fn ansi_c(&mut self) -> Parsed<String> {
        let start = self.rest;
        loop {
            match self.next_raw().ok_or(Malformed)? {
                '\'' => break,
                '\\' => drop(self.next_raw()),
                _ => {}
            }
        }
        let text = unescape(&start[..start.len() - self.rest.len() - 1]);
        Ok(text.split('\0').next().unwrap_or_default().into())
    }
}

/// Backslash escapes, as `$'…'`, `printf` and most languages read them.
pub fn unescape(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        let Some(kind) = after.chars().next() else { return plain + "\\" };
        text = &after[kind.len_utf8()..];
        let (digits, radix, most) = match kind {
            'x' => (text, 16, 2),
            'u' => (text, 16, 4),
            'U' => (text, 16, 8),
            '0'..='7' => (after, 8, 3),
            _ => (text, 10, 0),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        match (u32::from_str_radix(&digits[..length], radix), kind) {
            (Ok(code), _) => {
                plain.push(char::from_u32(code).filter(|c| !is_mark(*c)).unwrap_or(UNKNOWN));
                text = &digits[length..];
            }
            (_, 'n') => plain.push('\n'),
            (_, 't') => plain.push('\t'),
            (_, 'r') => plain.push('\r'),
            (_, '\\' | '\'' | '"') => plain.push(kind),
            _ => plain.extend(['\\', kind]),
        }
    }
    plain + text
}
