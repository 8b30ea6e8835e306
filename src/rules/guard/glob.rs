//! A pattern with `*` and `?` that is quick to say no, since most texts match none of the rules.

use wildmatch::WildMatch;

#[derive(Clone)]
pub struct Glob {
    text: String,
    wild: Option<Box<Wild>>,
}

#[derive(Clone)]
struct Wild {
    /// Where the first wildcard starts, and where the last one ends.
    from: usize,
    to: usize,
    matcher: WildMatch,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        let span = text.find(['*', '?']).zip(text.rfind(['*', '?']));
        let wild = span
            .map(|(from, last)| Wild { from, to: last + 1, matcher: WildMatch::new(text) }.into());
        Self { text: text.into(), wild }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_literal(&self) -> bool {
        self.wild.is_none()
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.wild.as_ref().map_or_else(|| self.text == text, |wild| self.matches_wild(wild, text))
    }

    fn matches_wild(&self, Wild { from, to, matcher }: &Wild, text: &str) -> bool {
        let (own, given) = (self.text.as_bytes(), text.as_bytes());
        // Byte by byte, since the first one usually settles it.
        own[..*from].iter().eq(given.iter().take(*from))
            && own[*to..].iter().rev().eq(given.iter().rev().take(own.len() - to))
            && matcher.matches(text)
    }
}
