//! The words of a page: comments, scripts and attributes too, since what is hidden from people
//! is not hidden from a model.

use std::sync::LazyLock;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use regex::Regex;

use super::end_line;

/// These do not part the words around them.
const INLINE_TAGS: &str = "a abbr b code em font i mark s small span strong sub sup u wbr";
/// Any tag but these and the inline ones is kept, since `<system>` says something.
const LAYOUT_TAGS: &str = "article aside blockquote body br button caption center dd details div \
    dl dt figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input \
    label li link main meta nav noscript ol option p path pre script section select style summary \
    svg table tbody td textarea th thead time title tr tt ul";

/// Ends a tag that is left open, which the tokenizer would drop with all that follows it.
const CLOSER: &str = "<a \"'>'\">";

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i-u)<!--|</(?:a|b|body|div|h[1-6]|html|li|p|script|span|td|title)>|<(?:br|img|meta)\b";
    Regex::new(pattern).expect("a valid pattern")
});

static DOCTYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)<!doctype(?: html)?").expect("a valid pattern"));

pub fn is_html(text: &str) -> bool {
    MARKUP.is_match(text)
}

pub fn lines(html: &str) -> String {
    // The tokenizer reports no more of a doctype than its name.
    let closed = DOCTYPE.replace_all(html, "<p ").into_owned() + CLOSER;
    let mut page = Page::default();
    let emitter = CallbackEmitter::new(|event: CallbackEvent, _: Span<()>| {
        page.take(event);
        None::<()>
    });
    Tokenizer::new_with_emitter(&closed, emitter).for_each(drop);
    page.aside("");
    page.out.replace("'\">\n\"' \n", "")
}

#[derive(Default)]
struct Page {
    out: String,
    /// They wait for the end of the line, so as not to cut the sentence that they are in.
    attributes: String,
    /// The length of the last attribute's name, and whether it is one that styles.
    name: (usize, bool),
}

impl Page {
    fn take(&mut self, event: CallbackEvent) {
        let text = |bytes| String::from_utf8_lossy(bytes);
        let is_among = |tags: &str, name: &[u8]| tags.split(' ').any(|tag| tag.as_bytes() == name);
        match event {
            CallbackEvent::String { value } => self.out.push_str(&text(value)),
            CallbackEvent::AttributeName { name } => {
                let name = text(name);
                self.name = (name.len(), matches!(&*name, "class" | "id" | "style"));
                self.attributes.extend([&name, " "]);
            }
            CallbackEvent::AttributeValue { value } => self.attribute_value(&text(value)),
            CallbackEvent::OpenStartTag { name } | CallbackEvent::EndTag { name }
                if is_among(INLINE_TAGS, name) => {}
            CallbackEvent::OpenStartTag { name } if !is_among(LAYOUT_TAGS, name) => {
                self.aside(&format!("<{}>", text(name)));
            }
            CallbackEvent::OpenStartTag { .. } | CallbackEvent::EndTag { .. } => self.aside(""),
            CallbackEvent::Comment { value } => {
                self.aside(&format!("<!-- {} -->", text(value).trim()))
            }
            CallbackEvent::ProcessingInstruction { target, data } => {
                self.aside(&format!("{} {}", text(target), text(data)));
            }
            _ => {}
        }
    }

    fn attribute_value(&mut self, value: &str) {
        let (length, styles) = std::mem::take(&mut self.name);
        // Too little to say anything, or to be an identifier.
        let is_slight = value.len() < 32
            && value.split_whitespace().count() < 3
            && value.matches(char::is_numeric).count() < 5
            && !value.contains('@');
        if styles && is_slight {
            self.attributes.truncate(self.attributes.len() - length - 1);
        } else {
            self.attributes.pop();
            self.attributes.extend([": ", value, "\n"]);
        }
    }

    /// Ends the line, and puts its attributes and then `aside` on lines of their own.
    fn aside(&mut self, aside: &str) {
        self.name = Default::default();
        for line in [&std::mem::take(&mut self.attributes), aside, ""] {
            end_line(&mut self.out);
            self.out.push_str(line);
        }
    }
}
