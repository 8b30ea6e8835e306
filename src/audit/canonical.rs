//! The one spelling of JSON that the log allows: sorted keys, no spaces, printable ASCII.
//!
//! A single pass both proves that form and finds the top-level fields, so that neither
//! hashing nor folding a record needs a tree.

use wide::u8x16;

const DEEPEST: usize = 128;

/// A top-level field, as spelt.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Without its quotes.
    pub key: &'a str,
    pub value: &'a str,
    pub has_escapes: bool,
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
    let (text, marks) = (simdutf8::basic::from_utf8(line).ok()?, Marks { line, end: 0, found: 0 });
    let mut scanner = Scanner { text, at: 0, marks, escapes: 0 };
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

/// Finds the quotes and backslashes of a line, 64 bytes at a time. Its strings are too short to
/// repay a call to `memchr` each.
struct Marks<'a> {
    line: &'a [u8],
    /// Where the bytes start that are yet to be looked at.
    end: usize,
    /// A bit for each of the 64 bytes before them.
    found: u64,
}

impl Marks<'_> {
    #[inline(always)]
    fn first_from(&mut self, from: usize) -> Option<usize> {
        loop {
            while self.found == 0 {
                self.look_further()?;
            }
            let at = self.end - 64 + self.found.trailing_zeros() as usize;
            self.found &= self.found - 1;
            if at >= from {
                return Some(at);
            }
        }
    }

    fn look_further(&mut self) -> Option<()> {
        let (rest, mut padded) = (self.line.get(self.end..)?, [0; 64]);
        let bytes = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        for &part in bytes.as_chunks().0.iter().rev() {
            let is = |byte| u8x16::from_array(part).simd_eq(u8x16::splat(byte));
            self.found = self.found << 16 | u64::from((is(b'"') | is(b'\\')).to_bitmask());
        }
        self.end += 64;
        Some(())
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    marks: Marks<'a>,
    escapes: usize,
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
            let (from, escapes) = (scanner.at, scanner.escapes);
            scanner.value(depth)?;
            let (value, has_escapes) = (&scanner.text[from..scanner.at], scanner.escapes > escapes);
            found(Field { key, value, has_escapes, start });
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
            self.at = self.marks.first_from(self.at)?;
            if self.eat("\"").is_some() {
                return Some(&self.text[start..self.at - 1]);
            }
            self.escape()?;
        }
    }

    #[cold]
    fn escape(&mut self) -> Option<()> {
        self.escapes += 1;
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
    fn an_escape_is_found_wherever_it_falls_in_a_line() {
        for length in 0..200 {
            let text = "x".repeat(length);
            let (line, mut fields) =
                (format!(r#"{{"a":"{text}\\\"\\","b":"{text}"}}"#), Vec::new());
            split(line.as_bytes(), &mut fields).unwrap();
            let found: Vec<_> = fields.iter().map(|it| (it.value.len(), it.has_escapes)).collect();
            assert_eq!(found, [(length + 8, true), (length + 2, false)]);
            assert!(!canonical(&format!(r#"{{"a":"{text}\"}}"#)));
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
