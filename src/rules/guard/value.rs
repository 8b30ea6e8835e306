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
    !text.contains([UNKNOWN, UNREAD])
}

/// Each text that something may turn out to be: one, unless a branch decides. Never none.
#[derive(Clone)]
pub struct Value(Vec<String>);

impl Default for Value {
    fn default() -> Self {
        Self::from("")
    }
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self(vec![text.into()])
    }
}

impl FromIterator<String> for Value {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        let mut readings = Vec::new();
        for text in texts {
            if readings.len() == MOST_READINGS {
                readings[MOST_READINGS - 1] = UNKNOWN.into();
            } else if !readings.contains(&text) {
                readings.push(text);
            }
        }
        if readings.is_empty() { Self::default() } else { Self(readings) }
    }
}

impl Value {
    pub fn unknown() -> Self {
        Self::from(UNKNOWN)
    }

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().flat_map(|value| value.0).collect()
    }

    pub fn readings(&self) -> &[String] {
        &self.0
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|text| text.len() + 1).sum()
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        self.0.iter().map(|text| change(text)).collect()
    }

    /// Returns the bytes copied.
    pub fn append(&mut self, tail: &Self) -> usize {
        if let [tail] = &tail.0[..] {
            self.0.iter_mut().for_each(|text| text.push_str(tail));
            return self.0.len() * tail.len();
        }
        let pairs = self.0.iter().flat_map(|head| tail.0.iter().map(move |tail| (head, tail)));
        *self = pairs.take(MOST_READINGS + 1).map(|(head, tail)| head.clone() + tail).collect();
        self.size()
    }
}
