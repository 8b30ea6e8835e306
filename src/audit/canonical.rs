//! The one spelling of JSON that the log allows: sorted keys, no spaces, printable ASCII.
//!
//! A single pass both proves that form and finds the top-level fields, so that neither
//! hashing nor folding a record needs a tree.

const DEEPEST: usize = 128;

/// A top-level field, as spelt.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Without its quotes.
    pub key: &'a str,
    pub value: &'a str,
    /// Where the key's opening quote stands in the line.
    pub start: usize,
}

impl Field<'_> {
    pub fn end(&self) -> usize {
        self.start + self.key.len() + r#""":"#.len() + self.value.len()
    }
}

/// Adds the fields of `line` to `fields`. `None` unless it is an object in canonical form.
pub fn split<'a>(line: &'a [u8], fields: &mut Vec<Field<'a>>) -> Option<()> {
    // A fold, because `all` stops early and so is not vectorised.
    if !line.iter().fold(true, |printable, b| printable & (b' '..=b'~').contains(b)) {
        return None;
    }
    let mut scanner = Scanner { text: str::from_utf8(line).ok()?, at: 0 };
    scanner.object(0, |field| fields.push(field))?;
    (scanner.at == line.len()).then_some(())
}

/// Keys sort by code point, which their escapes do not.
#[inline(always)]
fn precedes(a: &str, b: &str) -> bool {
    for (x, y) in a.bytes().zip(b.bytes()) {
        if x == b'\\' || y == b'\\' {
            return decoded(a).zip(decoded(b)).is_some_and(|(a, b)| a < b);
        }
        if x != y {
            return x < y;
        }
    }
    a.len() < b.len()
}

#[cold]
fn decoded(key: &str) -> Option<String> {
    serde_json::from_str(&format!("\"{key}\"")).ok()
}

/// Eight ASCII bytes at a time. The strings here are too short to repay a call to `memchr`.
#[inline(always)]
pub fn quote_or_backslash(ascii: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, rest) = ascii.as_chunks();
    for (at, word) in words.iter().enumerate() {
        // Only a byte that the XOR has zeroed borrows into its top bit.
        let marks =
            |byte: u8| (u64::from_le_bytes(*word) ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let found = (marks(b'"') | marks(b'\\')) & (ONES << 7);
        if found != 0 {
            return Some(8 * at + found.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|byte| b"\"\\".contains(byte)).map(|at| 8 * words.len() + at)
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn eat(&mut self, token: &str) -> Option<()> {
        self.rest().starts_with(token.as_bytes()).then(|| self.at += token.len())
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Option<()> {
        match self.rest().first()? {
            b'"' => self.string().map(drop),
            b'n' => self.eat("null"),
            b't' => self.eat("true"),
            b'f' => self.eat("false"),
            b'{' | b'[' => self.nested(depth + 1),
            _ => self.number(),
        }
    }

    fn nested(&mut self, depth: usize) -> Option<()> {
        if depth >= DEEPEST {
            return None;
        }
        if self.eat("[").is_some() {
            return self.list("]", |scanner| scanner.value(depth));
        }
        self.object(depth, drop)
    }

    #[inline(always)]
    fn object(&mut self, depth: usize, mut found: impl FnMut(Field<'a>)) -> Option<()> {
        self.eat("{")?;
        let mut last = None;
        self.list("}", |scanner| {
            let start = scanner.at;
            let key = scanner.string()?;
            last.replace(key).is_none_or(|last| precedes(last, key)).then_some(())?;
            scanner.eat(":")?;
            let from = scanner.at;
            scanner.value(depth)?;
            found(Field { key, value: &scanner.text[from..scanner.at], start });
            Some(())
        })
    }

    #[inline(always)]
    fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.eat(close).is_some() {
            return Some(());
        }
        loop {
            item(self)?;
            if self.eat(",").is_none() {
                return self.eat(close);
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Option<&'a str> {
        self.eat("\"")?;
        let start = self.at;
        loop {
            self.at += quote_or_backslash(self.rest())?;
            if self.eat("\"").is_some() {
                return Some(&self.text[start..self.at - 1]);
            }
            self.escape()?;
        }
    }

    #[cold]
    fn escape(&mut self) -> Option<()> {
        if br#""\bfnrt"#.contains(self.rest().get(1)?) {
            self.at += 2;
            return Some(());
        }
        self.eat("\\u")?;
        let digits = self.text.get(self.at..self.at + 4)?;
        let lower_hex = digits.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
        let unit = u16::from_str_radix(digits, 16).ok()?;
        let has_shorter_spelling = matches!(unit, 8..=10 | 12 | 13 | 0x20..=0x7e);
        (lower_hex && !has_shorter_spelling).then(|| self.at += 4)
    }

    fn number(&mut self) -> Option<()> {
        let length = self.rest().iter().position(|b| matches!(b, b',' | b']' | b'}'))?;
        let number = &self.text[self.at..self.at + length];
        self.at += length;
        let whole = match number.strip_prefix('-').unwrap_or(number).as_bytes() {
            [b'1'..=b'9', more @ ..] => more.iter().all(u8::is_ascii_digit),
            _ => number == "0",
        };
        (whole || python_float(number.parse().ok()?)? == number).then_some(())
    }
}

/// Python and Rust print the same digits, and differ only in the exponent.
fn python_float(number: f64) -> Option<String> {
    let rust = number.is_finite().then(|| format!("{number:?}"))?;
    Some(match rust.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?),
        None => rust,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(line: &str) -> bool {
        let mut fields = Vec::new();
        split(line.as_bytes(), &mut fields).is_some()
    }

    #[test]
    fn accepts_what_python_writes() {
        for line in [
            "{}",
            r#"{"a":[0,-3,0.25,1e-05,1e+16,-0.0,true,null,[]],"ab":{"x":"\"\\\n\u007f\ud83d\ude00"}}"#,
            r#"{"z":1,"\u00e9":2}"#,
        ] {
            assert!(canonical(line), "{line}");
        }
    }

    #[test]
    fn refuses_every_other_spelling() {
        for value in [
            " 1",
            "01",
            "-0",
            "1.50",
            "1E5",
            "NaN",
            "+1",
            "[1,]",
            "nul",
            r#""\/""#,
            r#""\u0041""#,
            r#""\u00E9""#,
            r#""\u000a""#,
            "\"é\"",
            r#"{"b":1,"a":1}"#,
            r#"1,"a":1"#,
            r#"1,"A":1"#,
            "1}",
        ] {
            assert!(!canonical(&format!(r#"{{"a":{value}}}"#)), "{value}");
        }
        assert!(!canonical(&format!(r#"{{"a":{}{}}}"#, "[".repeat(500), "]".repeat(500))));
    }
}
