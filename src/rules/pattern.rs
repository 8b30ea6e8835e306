//! A policy's regular expressions. They are read as Python's `re` reads them, so that a policy
//! written for Python paveo means the same here, and they run in linear time.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub struct Pattern(Regex);

/// Finds the spellings on which the two dialects differ, and those that hide them.
static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xs)
        (?<class> \[ \^? \]? (?: \\. | [^\]\\] )* \] )
        | \\ [pP] \{ [^}]* \}
        | \\ .
        | (?<count> \{ (?: [0-9]+ | [0-9]* , [0-9]* ) \} )
        | [{$]";
    Regex::new(pattern).expect("a valid pattern")
});

impl Pattern {
    /// Accepts a text that it matches from end to end.
    pub fn whole(source: &str) -> Result<Self, String> {
        let pattern = respell(source, r"\z");
        // By itself first: wrapping could balance a stray bracket.
        compile(&pattern).and_then(|_| compile(&format!(r"\A(?:{pattern})\z")))
    }

    /// Accepts a text that it matches anywhere in, in either case.
    pub fn anywhere(source: &str) -> Result<Self, String> {
        compile(&format!("(?i){}", respell(source, r"(?:\n?\z)")))
    }

    pub fn accepts(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

fn compile(pattern: &str) -> Result<Pattern, String> {
    // The error's other lines draw the respelt pattern, which its writer would not know.
    let cause = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
    };
    Regex::new(pattern).map(Pattern).map_err(cause)
}

/// `end` is what `$` means.
fn respell(source: &str, end: &str) -> String {
    let respelt = SPELLING.replace_all(source, |found: &Captures| match &found[0] {
        class if found.name("class").is_some() => respell_class(&class[1..class.len() - 1]),
        count if found.name("count").is_some() => count.replace("{,", "{0,"),
        "{" => r"\{".into(),
        "$" => end.into(),
        r"\Z" => r"\z".into(),
        other => match other[1..].parse() {
            Ok(escaped) => respell_escape(escaped),
            Err(_) => other.into(),
        },
    });
    respelt.into_owned()
}

fn respell_escape(escaped: char) -> String {
    match escaped {
        's' => r"[\s\x1c-\x1f]".into(),
        'S' => r"[^\s\x1c-\x1f]".into(),
        letter if letter.is_ascii_alphanumeric() => format!(r"\{letter}"),
        literal => regex::escape(literal.encode_utf8(&mut [0; 4])),
    }
}

/// Python has no nested classes, and no `&&`, `~~` or `--` between them.
fn respell_class(inside: &str) -> String {
    let (negation, inside) = inside.strip_prefix('^').map_or(("", inside), |rest| ("^", rest));
    let (mut class, mut chars) = (format!("[{negation}"), inside.chars());
    // Whether the last item could start a range, and whether the next one ends a range.
    let (mut may_start, mut is_end) = (false, false);
    while let Some(next) = chars.next() {
        if next == '-' && may_start && !chars.as_str().is_empty() {
            class.push('-');
            (may_start, is_end) = (false, true);
            continue;
        }
        match (next == '\\').then(|| chars.next()).flatten() {
            Some('b') => class.push_str(r"\x08"),
            Some(escaped) => {
                let digits = match escaped {
                    'x' => 2,
                    'u' => 4,
                    'U' => 8,
                    _ => 0,
                };
                class.push_str(&respell_escape(escaped));
                class.extend(chars.by_ref().take(digits));
            }
            None => class.push_str(&regex::escape(next.encode_utf8(&mut [0; 4]))),
        }
        (may_start, is_end) = (!is_end, false);
    }
    class + "]"
}
