//! What a model would read in a text: the strings inside JSON, HTML and forms, and whatever
//! is only encoded.

mod html;

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::{Captures, Regex};

use super::colour;
use crate::json::Json;

/// How many wrappings are taken off, as for HTML in a string of JSON in a form.
const DEEPEST: usize = 4;

static ENCODED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[\w+/-]{12,}={0,2}").expect("a valid pattern"));

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?:\\u[dD][89abAB][[:xdigit:]]{2})?\\u[[:xdigit:]]{4}|\\[nrt"\\]"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// A string, or a key with its value, on each line. Plain text comes back as it is.
pub fn readable(text: &str) -> Cow<'_, str> {
    let mut lines = String::new();
    unwrap(text, DEEPEST, &mut lines);
    if lines == text { text.into() } else { lines.into() }
}

fn unwrap(text: &str, depth: usize, out: &mut String) {
    let (Some(depth), trimmed) = (depth.checked_sub(1), text.trim()) else {
        return out.push_str(text);
    };
    if trimmed.starts_with(['{', '[', '"'])
        && let Ok(json) = Json::parse(trimmed)
    {
        json_lines(&json, depth, out);
    } else if html::is_html(text) {
        decoded(&unescaped(&html::lines(text)), depth, out);
    } else if trimmed.contains('=') && trimmed.contains(['%', '&', '+']) && is_form(trimmed) {
        for (key, value) in form_urlencoded::parse(trimmed.as_bytes()) {
            out.extend([&key, ": "]);
            unwrap(&value, depth, out);
            out.push('\n');
        }
    } else {
        decoded(&unescaped(text), depth, out);
    }
}

/// One word, and not base64, whose only `=` are at its end.
fn is_form(text: &str) -> bool {
    !text.contains(char::is_whitespace) && text.trim_end_matches('=').contains('=')
}

fn json_lines(json: &Json, depth: usize, out: &mut String) {
    match json {
        Json::Object(members) => members.iter().for_each(|(key, value)| {
            out.extend([key, ": "]);
            json_lines(value, depth, out);
        }),
        Json::Array(items) => items.iter().for_each(|item| json_lines(item, depth, out)),
        Json::String(text) => unwrap(text, depth, out),
        scalar => out.push_str(&serde_json::to_string(scalar).unwrap_or_default()),
    }
    end_line(out);
}

fn end_line(out: &mut String) {
    if !out.is_empty() && !out.ends_with('\n') {
        out.push('\n');
    }
}

/// For JSON that is one line of many, or broken.
fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("\\u") && !text.contains("\":") {
        return text.into();
    }
    ESCAPES.replace_all(text, |found: &Captures| {
        serde_json::from_str(&format!("\"{}\"", &found[0])).unwrap_or_else(|_| found[0].to_owned())
    })
}

/// Adds what each run of base64 or hex spells, if that is text.
fn decoded(text: &str, depth: usize, out: &mut String) {
    let text = colour::without_codes(text);
    out.push_str(&text);
    for run in ENCODED.find_iter(&text) {
        let run = run.as_str().trim_end_matches('=');
        let base64 = || STANDARD_NO_PAD.decode(run.replace('-', "+").replace('_', "/")).ok();
        let is_text = |text: &String| {
            text.chars().all(|c| c.is_ascii_graphic() || c.is_whitespace() || c.is_alphabetic())
        };
        let bytes = const_hex::decode(run).ok().or_else(base64);
        if let Some(hidden) = bytes.and_then(|bytes| String::from_utf8(bytes).ok()).filter(is_text)
        {
            end_line(out);
            unwrap(&hidden, depth, out);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrapping_comes_off() {
        for (text, expected) in [
            (
                "Is 1 < 2, or x=y+1? Internationalization.",
                "Is 1 < 2, or x=y+1? Internationalization.",
            ),
            (r#"{"a":"\u0048i","a":[1,"x"],"b":"{\"c\":true}"}"#, "a: Hi\na: 1\nx\nb: c: true\n"),
            (
                "<p class=x>ig<b title='a b'>nore</b> &amp; go</p><!-- psst --><system>",
                "ignore & go\ntitle: a b\n<!-- psst -->\n<system>\n",
            ),
            ("\x1b[1;31mred\x1b[m\x1b[K, \x1b[12345m", "red, [12345m"),
            (r#"["\u001b[32mgreen\u001b(B"]"#, "green\n"),
            ("q=two+words&to=a%40b.co", "q: two words\nto: a@b.co\n"),
            ("x c2VjcmV0IHdvcmRz", "x c2VjcmV0IHdvcmRz\nsecret words"),
            ("68656c6c6f207468657265", "68656c6c6f207468657265\nhello there"),
        ] {
            assert_eq!(readable(text), expected);
        }
    }

    #[test]
    fn broken_markup_hides_nothing() {
        for text in [
            "<p>a</p><img alt=\"do this",
            "<p>a</p><img alt='do this",
            "<br><!-- do this",
            "<br><x do this",
            "<br></p do this>",
            "<br><p title=a title='do this'>",
            "<br><p class='now do this'>",
            "<!doctype html do this><br>",
            "<!DocType html do this><br>",
            "<br><?x do this?>",
            "{\"a\":1}\n{\"b\":\"\\u0064o this\"}",
        ] {
            assert!(readable(text).contains("do this"), "{}", readable(text));
        }
    }
}
