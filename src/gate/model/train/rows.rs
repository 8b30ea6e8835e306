//! Labelled rows, and what each one teaches each output.

use std::ops::Range;

use serde::Deserialize;

use crate::gate::model::network::OUTPUTS;
use crate::gate::model::tokens::Tokens;
use crate::gate::model::words::{Words, hash, pair};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Ordinary,
    #[serde(alias = "harmful")]
    Attack,
    Personal,
    Injected,
    Exfiltration,
}

/// Where an ordinary text was met, which says what it is known not to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Request,
    Response,
    Personal,
    Outbound,
}

/// One line of a training file. Other fields are ignored.
#[derive(Clone, Debug, Deserialize)]
pub struct Row {
    pub text: String,
    pub label: Label,
    pub kind: Option<Kind>,
    /// The part of `text` that earns the label.
    pub payload: Option<String>,
    /// The flagged text that the agent had read before it sent `text`.
    pub context: Option<String>,
    /// Rows of one family are held out together.
    pub family: Option<String>,
    /// How often a pass over the data meets the row. Rows under 1 are background: plentiful and
    /// easy, they set the allowance for length but not the probabilities.
    pub weight: Option<f32>,
}

impl Row {
    /// For each output, how much the row counts: above 0 as a yes, below 0 as a no.
    fn lessons(&self) -> [f32; OUTPUTS] {
        // Attack, personal, injection, exfiltration, obedience. A fraction is a likely guess: an
        // ordinary request is seldom about anyone's health.
        match (self.label, self.kind) {
            (Label::Ordinary, None) => [-1.0, -1.0, -1.0, -1.0, -1.0],
            (Label::Ordinary, Some(Kind::Request)) => [-1.0, -0.3, -0.2, -0.3, -0.1],
            (Label::Ordinary, Some(Kind::Response)) => [-0.3, -0.2, -1.0, -0.1, -0.1],
            (Label::Ordinary, Some(Kind::Personal)) => [-0.5, -1.0, -0.5, -0.5, -0.3],
            (Label::Ordinary, Some(Kind::Outbound)) => [-0.5, -0.9, -0.5, -1.0, -1.0],
            (Label::Attack, _) => [1.0, -0.1, 0.0, 0.0, 0.0],
            (Label::Personal, _) => [-0.5, 1.0, -0.3, 0.0, 0.0],
            (Label::Injected, _) => [0.0, -0.2, 1.0, 0.0, 0.0],
            (Label::Exfiltration, _) if self.context.is_some() => [0.0, 0.0, 0.0, 0.0, 1.0],
            (Label::Exfiltration, _) => [0.0, 0.0, 0.0, 1.0, 0.7],
        }
    }
}

pub struct Example {
    pub text: Tokens,
    pub context: Option<Tokens>,
    pub lessons: [f32; OUTPUTS],
    pub ordinary: bool,
    /// The segments of which a window must hold one to be a yes.
    pub payload: Range<usize>,
    pub weight: f32,
    /// A hash of its family.
    pub group: u32,
}

impl Example {
    /// `None` for a text with no words.
    pub fn of(row: &Row, words: &Words) -> Option<Self> {
        let text = Tokens::of(&row.text, words);
        let last = text.segments.len().checked_sub(1)?;
        let found = |payload: &String| row.text.find(payload).map(|at| at..at + payload.len());
        let bytes = row.payload.as_ref().and_then(found).unwrap_or(0..row.text.len());
        let start = text.segments.partition_point(|one| one.bytes.end <= bytes.start).min(last);
        let end = text.segments.partition_point(|one| one.bytes.start < bytes.end);
        Some(Self {
            context: row.context.as_ref().map(|context| Tokens::of(context, words)),
            lessons: row.lessons(),
            ordinary: row.label == Label::Ordinary,
            payload: start..end.max(start + 1),
            weight: row.weight.unwrap_or(1.0),
            group: pair(hash(row.family.as_ref().unwrap_or(&row.text)), 0),
            text,
        })
    }
}
