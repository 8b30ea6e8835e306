//! Text that is only partly known before the command runs.
//!
//! What is not known is marked in the text itself, with Unicode's noncharacters, so that it stays
//! marked when the text is read again as a script, a statement or a path.

/// Any text.
pub const UNKNOWN: char = '\u{fdd0}';
/// Any text, of a kind that may be run unread: a script's file, or what `ssh-agent` prints.
pub const UNREAD: char = '\u{fdd1}';
/// An unquoted `*`.
pub const STAR: char = '\u{fdd2}';
/// An unquoted `?` or `[…]`.
pub const ONE: char = '\u{fdd3}';
/// Anything at any depth below a folder, as `find` gives it.
pub const BELOW: char = '\u{fdd4}';
/// Between the items of an array.
pub const ITEM: char = '\u{fdd5}';
/// Where unquoted text is split into words.
pub const GAP: char = '\u{fdd6}';
/// Where a quotation was, since `""` is a word.
pub const QUOTE: char = '\u{fdd7}';
/// The unquoted characters of `{a,b}`.
pub const OPEN: char = '\u{fdd8}';
pub const COMMA: char = '\u{fdd9}';
pub const CLOSE: char = '\u{fdda}';

const MOST_READINGS: usize = 32;

pub fn is_mark(c: char) -> bool {
    (UNKNOWN..=CLOSE).contains(&c)
}

pub fn is_known(text: &str) -> bool {
    text.is_ascii() || !text.contains([UNKNOWN, UNREAD])
}

/// Each text that something may turn out to be: one, unless a branch decides. Never none.
#[derive(Clone)]
pub enum Value {
    One(String),
    Several(Vec<String>),
}

impl Default for Value {
    fn default() -> Self {
        Self::from("")
    }
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self::One(text.into())
    }
}

impl FromIterator<String> for Value {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        let mut texts = texts.into_iter();
        let first = texts.next().unwrap_or_default();
        let Some(second) = texts.find(|text| *text != first) else { return Self::One(first) };
        let mut readings = vec![first, second];
        for text in texts {
            if readings.len() == MOST_READINGS {
                readings[MOST_READINGS - 1] = UNKNOWN.into();
            } else if !readings.contains(&text) {
                readings.push(text);
            }
        }
        Self::Several(readings)
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self::from(UNKNOWN)
    }

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let texts = |value| match value {
            Self::One(text) => Some(text).into_iter().chain(Vec::new()),
            Self::Several(texts) => None.into_iter().chain(texts),
        };
        values.into_iter().flat_map(texts).collect()
    }

    pub fn readings(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }

    pub fn size(&self) -> usize {
        self.readings().iter().map(|text| text.len() + 1).sum()
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        self.readings().iter().map(|text| change(text)).collect()
    }

    /// Returns the bytes copied.
    pub fn append(&mut self, tail: &Self) -> usize {
        if let Self::One(tail) = tail {
            match self {
                Self::One(text) => text.push_str(tail),
                Self::Several(texts) => texts.iter_mut().for_each(|text| text.push_str(tail)),
            }
            return self.readings().len() * tail.len();
        }
        let pairs = self
            .readings()
            .iter()
            .flat_map(|head| tail.readings().iter().map(move |tail| (head, tail)));
        *self = pairs.take(MOST_READINGS + 1).map(|(head, tail)| head.clone() + tail).collect();
        self.size()
    }
}
