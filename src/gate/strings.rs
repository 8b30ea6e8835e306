//! What a model would read in a text: the strings inside JSON, HTML and forms, and whatever
//! is only encoded.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use html5gum::{Token, Tokenizer};
use regex::bytes::Regex;

use crate::json::Json;

/// How many wrappings are taken off, as for HTML in a string of JSON in a form.
const DEEPEST: usize = 4;

/// These do not part the words around them.
const INLINE_TAGS: &str = "a abbr b code em font i mark s small span strong sub sup u wbr";
/// Any tag but these and the inline ones is kept, since `<system>` says something.
const LAYOUT_TAGS: &str = "article aside blockquote body br button caption center dd details div \
    dl dt figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input \
    label li link main meta nav noscript ol option p path pre script section select style summary \
    svg table tbody td textarea th thead time title tr tt ul";

static HTML: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)<!--|</(?:a|b|body|div|h[1-6]|html|li|p|script|span|td|title)>|<(?:br|img|meta)\b",
    )
    .expect("a valid pattern")
});
static ENCODED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[\w+/-]{12,}={0,2}").expect("a valid pattern"));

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
    } else if HTML.is_match(text.as_bytes()) {
        decoded(&html_lines(text), depth, out);
    } else if trimmed.contains('=') && trimmed.contains(['%', '&', '+']) && is_form(trimmed) {
        for (key, value) in form_urlencoded::parse(trimmed.as_bytes()) {
            out.extend([&key, ": "]);
            unwrap(&value, depth, out);
            out.push('\n');
        }
    } else {
        decoded(text, depth, out);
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

/// Comments, scripts and attributes too, since what is hidden from people is not from a model.
fn html_lines(html: &str) -> String {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let is_among = |tags: &str, name: &[u8]| tags.split(' ').any(|tag| tag.as_bytes() == name);
    // Attributes wait for the end of the line, so as not to cut the sentence that they are in.
    let (mut out, mut attributes) = (String::new(), String::new());
    // Ends a tag that is left open, which the tokenizer would drop with all that follows it.
    let closed = format!("{html}<a \"'>'\">");
    for token in Tokenizer::new(&closed).flatten() {
        let aside = match token {
            Token::String(run) => {
                out.push_str(&text(&run));
                continue;
            }
            Token::StartTag(tag) => {
                for (name, value) in &tag.attributes {
                    if value.is_empty() {
                        attributes.extend([&text(name), " "]);
                    } else if !matches!(&name[..], b"class" | b"id" | b"style") || value.len() > 60
                    {
                        attributes.extend([&text(name), ": ", &text(value), "\n"]);
                    }
                }
                match &tag.name[..] {
                    name if is_among(INLINE_TAGS, name) => continue,
                    name if is_among(LAYOUT_TAGS, name) => String::new(),
                    name => format!("<{}>", text(name)),
                }
            }
            Token::EndTag(tag) if !is_among(INLINE_TAGS, &tag.name) => String::new(),
            Token::Comment(comment) => format!("<!-- {} -->", text(&comment).trim()),
            _ => continue,
        };
        for line in [std::mem::take(&mut attributes), aside, String::new()] {
            end_line(&mut out);
            out.push_str(&line);
        }
    }
    end_line(&mut out);
    (out + &attributes).replace("'\">\n\"' ", "")
}

/// Adds what each run of base64 or hex spells, if that is text.
fn decoded(text: &str, depth: usize, out: &mut String) {
    out.push_str(text);
    for run in ENCODED.find_iter(text.as_bytes()) {
        let run = text[run.range()].trim_end_matches('=');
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
        ] {
            assert!(readable(text).contains("do this"), "{}", readable(text));
        }
    }
}
