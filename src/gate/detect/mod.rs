//! Finding identifiers and secrets in text, and masking them.

mod fold;
mod patterns;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::fold::Folded;

/// Where two claim the same text, the earlier one has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detector {
    PrivateKey,
    ApiKey,
    Email,
    Iban,
    CreditCard,
    Mrn,
    Dob,
    Ssn,
    Phone,
}

impl Detector {
    pub const ALL: [Self; 9] = [
        Self::PrivateKey,
        Self::ApiKey,
        Self::Email,
        Self::Iban,
        Self::CreditCard,
        Self::Mrn,
        Self::Dob,
        Self::Ssn,
        Self::Phone,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::PrivateKey => "private_key",
            Self::ApiKey => "api_key",
            Self::Email => "email",
            Self::Iban => "iban",
            Self::CreditCard => "credit_card",
            Self::Mrn => "mrn",
            Self::Dob => "dob",
            Self::Ssn => "ssn",
            Self::Phone => "phone",
        }
    }
}

pub struct Masked<'a> {
    /// With each find replaced by a placeholder such as `[REDACTED:SSN]`.
    pub text: Cow<'a, str>,
    /// Those that found something, by name.
    pub detectors: Vec<Detector>,
}

pub fn mask<'a>(text: &'a str, detectors: &[Detector]) -> Masked<'a> {
    let finds = find(text, detectors);
    if finds.is_empty() {
        return Masked { text: text.into(), detectors: Vec::new() };
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, detector) in &finds {
        let name = detector.name().to_ascii_uppercase();
        masked.extend([&text[copied..span.start], "[REDACTED:", &name, "]"]);
        copied = span.end;
    }
    masked.push_str(&text[copied..]);
    let mut detectors: Vec<_> = finds.into_iter().map(|(_, detector)| detector).collect();
    detectors.sort_unstable_by_key(|detector| detector.name());
    detectors.dedup();
    Masked { text: masked.into(), detectors }
}

/// In order. Finds that overlap are joined, so that no part of either shows.
fn find(text: &str, detectors: &[Detector]) -> Vec<(Range<usize>, Detector)> {
    let folded = Folded::of(text);
    let mut finds: Vec<_> = patterns::find(&folded.text, detectors)
        .map(|(span, detector)| (folded.original(span), detector))
        .collect();
    finds.sort_unstable_by_key(|(span, detector)| (span.start, *detector));
    finds.dedup_by(|(later, other), (earlier, detector)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            (earlier.end, *detector) = (earlier.end.max(later.end), (*detector).min(*other));
        }
        overlaps
    });
    finds
}
