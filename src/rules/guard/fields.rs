//! Brace expansion, globs and word splitting, on text whose unquoted parts are marked.

use super::value::{CLOSE, COMMA, GAP, ITEM, ONE, OPEN, QUOTE, STAR};

pub fn mark_globs(text: &str) -> String {
    let (mut marked, mut class) = (String::new(), None);
    for c in text.chars() {
        match (c, class) {
            ('*', _) => marked.push(STAR),
            ('?', _) => marked.push(ONE),
            (']', Some(start)) if marked.len() > start + 1 => {
                marked.truncate(start);
                marked.push(ONE);
                class = None;
            }
            _ => {
                class = match c {
                    '[' => Some(marked.len()),
                    '/' | ',' | ' ' | '\t' | '\n' => None,
                    _ => class,
                };
                marked.push(c);
            }
        }
    }
    marked
}

pub fn mark_braces(text: &str) -> String {
    let mark = |c| match c {
        '{' => OPEN,
        ',' => COMMA,
        '}' => CLOSE,
        other => other,
    };
    text.chars().map(mark).collect()
}

/// A pattern with each `{a,b}` written out, unless that would make it 256 times as long.
pub fn alternatives(pattern: &str) -> Option<Vec<String>> {
    let (mut all, mut spent) = (Vec::new(), 0);
    split(&mark_braces(pattern), &mut all, &mut |work| {
        spent += work;
        spent <= 256 * pattern.len()
    })?;
    Some(all)
}

/// Adds the arguments that one word becomes. `None` when `afford` declines the work.
pub fn split(
    marked: &str,
    argv: &mut Vec<String>,
    afford: &mut impl FnMut(usize) -> bool,
) -> Option<()> {
    if marked.is_ascii() && !marked.is_empty() {
        // No mark is ASCII.
        argv.push(marked.into());
        return afford(marked.len() + 1).then_some(());
    }
    let mut waiting = vec![marked.to_owned()];
    while let Some(word) = waiting.pop() {
        afford(word.len() + 1).then_some(())?;
        if let Some((before, choices, after)) = braces(&word) {
            afford(choices.len() * (before.len() + after.len())).then_some(())?;
            waiting.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
            continue;
        }
        let unmark = |c| match c {
            OPEN => Some('{'),
            COMMA => Some(','),
            CLOSE => Some('}'),
            QUOTE => None,
            other => Some(other),
        };
        let fields = word.split([GAP, ITEM]).filter(|field| !field.is_empty());
        argv.extend(fields.map(|field| field.chars().filter_map(unmark).collect::<String>()));
    }
    Some(())
}

/// The first `{a,b}` or `{a..z}` to close, and the text around it.
fn braces(word: &str) -> Option<(&str, Vec<String>, &str)> {
    // Where each open brace is, and whether a comma has been seen in it.
    let mut open = Vec::new();
    let mut innermost = false;
    for (at, c) in word.char_indices() {
        match (c, open.last_mut()) {
            (OPEN, _) => {
                open.push((at, false));
                innermost = true;
            }
            (COMMA, Some((_, listed))) => *listed = true,
            (CLOSE, Some(&mut (start, listed))) => {
                let inside = &word[start + OPEN.len_utf8()..at];
                let choices = match (listed, std::mem::take(&mut innermost)) {
                    (true, _) => Some(inside.split(COMMA).map(String::from).collect()),
                    (false, true) => range(inside),
                    (false, false) => None,
                };
                if let Some(choices) = choices {
                    return Some((&word[..start], choices, &word[at + CLOSE.len_utf8()..]));
                }
                open.pop();
            }
            _ => {}
        }
    }
    None
}

/// Of numbers only the ends are kept, since no rule tells one number from the next.
fn range(inside: &str) -> Option<Vec<String>> {
    let mut ends = inside.split("..");
    let (first, last) = (ends.next()?, ends.next()?);
    match (first.as_bytes(), last.as_bytes()) {
        _ if first.parse::<i64>().is_ok() && last.parse::<i64>().is_ok() => {
            Some(vec![first.into(), last.into()])
        }
        (&[a], &[b]) => Some((a.min(b)..=a.max(b)).map(|c| char::from(c).into()).collect()),
        _ => None,
    }
}
