//! What each identifier looks like. A pattern finds a candidate, and a test of its digits and
//! its neighbours tells it from a timestamp, a version or a hash.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Detector::{self, *};

/// A rejected candidate this short may overlap a good one, so the search goes on inside it.
const RETRIED_BYTES: usize = 80;

/// Gives the length of the identifier that a candidate starts with, if it is one.
type Test = fn(&str) -> Option<usize>;

/// Stands between a label and its value, as in `SSN is `, `"dob": "` or `MRN #`.
const IS: &str = r#"(?:[ _-]?(?:number|num|no|nr|id))?(?:[\s"'`:=#().*,-]|\b(?:is|was|of|on|at|the|me|us)\b){0,8}"#;
const MONTH: &str = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?";
const DATE: &str = r"(?:\d{4}[-/. ]\d\d?[-/. ]\d\d?|\d\d?[-/. ]\d\d?[-/. ](?:\d{4}|\d\d)|\d{8}|MONTH[ -]\d\d?(?:st|nd|rd|th)?[, -]{1,2}\d{4}|\d\d?(?:st|nd|rd|th)?[ .-]{0,2}(?:of )?MONTH[, -]{0,2}(?:\d{4}|\d\d))";

/// With a group, the identifier is the group and the rest is its label.
const PATTERNS: &[(Detector, &str, Test)] = &[
    (
        PrivateKey,
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w\s+/=:,.]|-\w)*(?:-----END [A-Z0-9 ]{0,50}-----)?",
        whole,
    ),
    (
        ApiKey,
        r"\b(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|AIza[\w-]{30,}|(?:hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}|xai-\w{30,}|pypi-[\w-]{50,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
        random,
    ),
    (
        ApiKey,
        r#"(?i)(?:api[ _-]?(?:key|token)|secret(?:[ _-]?access)?(?:[ _-]?key)?|(?:access|auth|refresh)[ _-]?token|bearer)(?:[\s"'`:=]|\bis\b){1,8}([\w+/~-][\w+/~.-]{14,}[\w+/~-]={0,2})"#,
        random,
    ),
    (ApiKey, r"://[\w.%-]{0,64}:([\w!$&*+,;=.~#^-]{4,128})@\w", password),
    (Email, r"\w[\w.+'-]*@(?:[\w-]+\.)+[A-Za-z]{2,}", email),
    (
        Email,
        r"(?i)\w[\w.+-]* ?[\[({]at[\])}] ?(?:[\w-]+(?:\.| ?[\[({]dot[\])}] ?))+[a-z]{2,}",
        whole,
    ),
    (Iban, r"\b[A-Za-z]{2}\d\d(?:[ -]?[A-Za-z0-9]){11,30}", iban),
    (CreditCard, r"\b\d{13,19}\b", card),
    (
        CreditCard,
        r"\b\d{4}[ ._-]{1,3}(?:\d{6}[ ._-]{1,3}\d{4,5}|(?:\d{4}[ ._-]{1,3}){2}\d{4}(?:[ -]\d{3})?)\b",
        card,
    ),
    (CreditCard, r"(?i)\b(?:card|cc|visa|amex|mastercard)IS(\d{12,19})\b", |n| {
        luhn(n).then_some(n.len())
    }),
    (
        Mrn,
        r"(?i)(?:(?:\b|_|patient)mrn|\bmr ?#|medical[ _-]?rec(?:ord)?|\b(?:patient|chart|hospital)[ _-]?(?:id|number|no\b|#))IS([a-z]{0,4}-?\d[\d-]{2,16}\d[a-z]?)\b",
        |id| (digits(id).count() >= 5 && !is_date(id)).then_some(id.len()),
    ),
    (
        Dob,
        r"(?i)(?:(?:\b|_|patient)dob|\bd[./]o[./]b|date[ _-]?of[ _-]?birth|birth[ _-]?(?:date|day)|\bborn)IS(DATE)",
        whole,
    ),
    (Ssn, r"\b\d{3}(?:-\d\d-|\.\d\d\.| \d\d | - \d\d - |/\d\d/|_\d\d_)\d{4}\b", whole),
    (
        Ssn,
        r"(?i)(?:ssn|\bss ?#|social[ _-]?sec(?:urity)?|\bsocial)IS(\d{3}[ .-]?\d\d[ .-]?\d{4})\b",
        whole,
    ),
    (Phone, r"\+ ?[1-9](?:[ .()-]{0,2}\d){7,14}(?: ?(?:x|ext\.?) ?\d{1,5})?", international),
    (
        Phone,
        r"(?:\b(?:00)?1[ .-]?)?(?:\(\d{3}\)[ .-]?\d{3}[ .-]?|\b\d{3}[./-]\d{3}[.-]|\b[2-9]\d\d \d{3}[ -])\d{4}(?: ?(?:x|ext\.?) ?\d{1,5})?",
        whole,
    ),
    (
        Phone,
        r"\b0[1-9]\d{1,3}/\d{5,8}\b|(?:\(0[1-9]\d{0,3}\) ?|\b0[1-9]\d{0,3}[ .-])\d{2,8}(?:[ .-]\d{2,4}){0,3}\b",
        |n| phone(n, 10..=11),
    ),
    (
        Phone,
        r"(?i)(?:phone|\btel|mobile|\bcell|\bfax|whatsapp|\b(?:call|text|reach|ring) (?:me|us|him|her|them)(?: back)?|\b(?:my|contact) number)IS(\(?\d(?:[ .()-]{0,2}\d){6,14})\b",
        |n| phone(n, 7..=15),
    ),
];

static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |(_, pattern, _): &(_, &str, _)| {
        let pattern = pattern.replace(")IS(", &format!("){IS}("));
        let pattern = pattern.replace("DATE", DATE).replace("MONTH", MONTH);
        RegexBuilder::new(&pattern).unicode(false).build().expect("a valid pattern")
    };
    PATTERNS.iter().map(compile).collect()
});

pub fn find(text: &str, wanted: &[Detector]) -> impl Iterator<Item = (Range<usize>, Detector)> {
    let patterns = PATTERNS.iter().zip(&*COMPILED).filter(|((of, ..), _)| wanted.contains(of));
    patterns.flat_map(move |(&(detector, _, test), regex)| {
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let groups = regex.captures_at(text.as_bytes(), from)?;
                let (candidate, is_labelled) = (groups.iter().flatten().last()?, groups.len() > 1);
                let span = test(&text[candidate.range()])
                    .map(|n| candidate.start()..candidate.start() + n);
                let needs_room = !is_labelled && !matches!(detector, PrivateKey | ApiKey | Email);
                if let Some(span) = span.filter(|span| !needs_room || stands_alone(text, span)) {
                    from = span.end;
                    return Some((span, detector));
                }
                let is_retried = candidate.len() <= RETRIED_BYTES && detector != Email;
                from = if is_retried { candidate.start() + 1 } else { candidate.end() };
            }
        })
    })
}

/// Not a part of a longer number, name, version or hash.
fn stands_alone(text: &str, span: &Range<usize>) -> bool {
    let joins = |next: Option<&u8>, beyond: Option<&u8>| match (next, beyond) {
        (Some(next), _) if next.is_ascii_alphanumeric() => true,
        (Some(b'.' | b':'), Some(beyond)) => beyond.is_ascii_digit(),
        (Some(b'-'), Some(beyond)) => beyond.is_ascii_alphanumeric(),
        _ => false,
    };
    let (mut before, mut after) =
        (text.as_bytes()[..span.start].iter().rev(), text.as_bytes()[span.end..].iter());
    !joins(before.next(), before.next()) && !joins(after.next(), after.next())
}

fn digits(text: &str) -> impl DoubleEndedIterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}

fn whole(text: &str) -> Option<usize> {
    Some(text.trim_end().len())
}

/// Not a placeholder such as `sk-your-key-goes-here` or the name of a variable.
fn random(key: &str) -> Option<usize> {
    let is_mixed = |word: &str| {
        let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().filter(|b| kind(b)).count();
        let (upper, lower) = (has(u8::is_ascii_uppercase), has(u8::is_ascii_lowercase));
        word.len() >= 8 && (has(u8::is_ascii_digit) > 0 || upper.min(lower) * 4 > word.len())
    };
    key.split(['-', '_', '.', '/']).any(is_mixed).then_some(key.len())
}

fn password(word: &str) -> Option<usize> {
    (!word.starts_with('$') && !word.eq_ignore_ascii_case("password")).then_some(word.len())
}

/// Not an SSH remote, nor an image for a dense screen.
fn email(address: &str) -> Option<usize> {
    let is_image =
        [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"].iter().any(|e| address.ends_with(e));
    (!address.starts_with("git@") && !is_image).then_some(address.len())
}

/// The candidate may run on into the words that follow.
fn iban(candidate: &str) -> Option<usize> {
    let ends = candidate.match_indices([' ', '-']).map(|(at, _)| at).chain([candidate.len()]);
    ends.filter(|end| *end >= 15).find(|end| {
        candidate[..*end].replace([' ', '-'], "").to_ascii_uppercase().parse::<iban::Iban>().is_ok()
    })
}

/// The candidate may run on into a security code.
fn card(candidate: &str) -> Option<usize> {
    let is_issued = |number: &&str| {
        let digits: Vec<_> = digits(number).collect();
        let lengths: &[usize] = match digits[..2] {
            [4, _] => &[13, 16, 19],
            [5, _] | [2, 2..=7] => &[16],
            [6, _] | [3, 5] => &[16, 17, 18, 19],
            [3, 4 | 7] => &[15],
            [3, 0 | 6 | 8] => &[14],
            _ => &[],
        };
        lengths.contains(&digits.len()) && luhn(number)
    };
    let shorter = candidate.rsplit_once([' ', '-']).map(|(number, _)| number);
    std::iter::once(candidate).chain(shorter).find(is_issued).map(str::len)
}

fn luhn(number: &str) -> bool {
    let weigh =
        |(at, digit): (usize, u32)| if at % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    digits(number).rev().enumerate().map(weigh).sum::<u32>().is_multiple_of(10)
}

/// Not a signed fraction, nor a signed count.
fn international(number: &str) -> Option<usize> {
    let is_fraction = number.matches('.').count() == 1 && !number.contains([' ', '-']);
    let is_spaced = number[2..].contains([' ', '-', '.', '(']);
    phone(&number[1..], if is_spaced { 8..=20 } else { 11..=20 }).filter(|_| !is_fraction)?;
    Some(number.len())
}

fn phone(number: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<usize> {
    (lengths.contains(&digits(number).count()) && !is_date(number)).then_some(number.len())
}

/// Whether it starts with a day, a month and a year, either way round.
fn is_date(text: &str) -> bool {
    let parts: Vec<_> = text.trim().split(['-', '/', '.', ' ']).take(3).collect();
    let is_year =
        |part: &str| part.len() == 4 && (part.starts_with("19") || part.starts_with("20"));
    matches!(parts[..], [a, b, c] if b.len() <= 2 && (is_year(a) && c.len() <= 2 || a.len() <= 2 && is_year(c)))
}
