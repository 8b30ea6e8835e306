//! Text for a database, as statements of bare words.

use super::Judged;
use super::program::Language;
use super::value::Value;
use super::walk::Walk;

/// A client's own ways of running a shell command.
const SHELL_ESCAPES: &[&str] = &["\\!", ".shell ", ".system ", "system "];
/// Its ways of running a file of statements.
const INCLUDES: &[&str] = &["\\i ", ".read ", "source "];
const RUN_A_STRING: &[&str] = &[" execute", " exec", " immediate", " execute format"];
/// Conditions that hold for every row, and so are as good as none.
const ALWAYS: &[&str] = &[" where true", " where 1", " where 1 1"];

impl<'g> Walk<'g, '_> {
    pub fn sql(&mut self, text: &str) -> Judged<'g> {
        self.spend(text.len())?;
        for line in text.lines().map(str::trim_start) {
            if let Some(command) = SHELL_ESCAPES.iter().find_map(|start| line.strip_prefix(start)) {
                self.guess(|walk| walk.script(command, &Value::default()))?;
            }
            if let Some(file) = INCLUDES.iter().find_map(|start| line.strip_prefix(start)) {
                let file = file.trim_matches([' ', ';']);
                self.deeper(|walk| walk.run_file(Language::Sql, file, &Value::default()))?;
            }
        }
        // psql's `\gexec` runs what a query gives.
        let generated = if text.contains("\\gexec") { strings(text) } else { String::new() };
        let readings = [(text, false), (text, true), (&generated, false)];
        for statement in readings.into_iter().flat_map(|(text, mysql)| statements(text, mysql)) {
            let bare = ALWAYS.iter().find_map(|condition| statement.strip_suffix(condition));
            let statement = bare.unwrap_or(&statement);
            if let Some(rule) =
                self.guard.rules.iter().find(|rule| rule.forbids_statement(statement))
            {
                return Err(rule.objection());
            }
        }
        Ok(())
    }
}

/// What is between single quotes, each as a statement.
pub fn strings(text: &str) -> String {
    text.split('\'').skip(1).step_by(2).flat_map(|string| [string, ";"]).collect()
}

/// Each statement in lower case, with one space between words and `_` for anything quoted.
/// MySQL ends strings and comments in other places than the standard does.
fn statements(mut text: &str, mysql: bool) -> Vec<String> {
    let (mut all, mut words) = (Vec::new(), String::new());
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || !c.is_ascii();
    let mut line_start = true;
    while let Some(first) = text.chars().next() {
        let past = |end: &str| text.split_once(end).map_or("", |(_, rest)| rest);
        let after = &text[first.len_utf8()..];
        text = match first {
            '-' if after.starts_with('-') => past("\n"),
            '#' if mysql => past("\n"),
            // A client's own command, such as `\c db` or `.mode csv`, ends with its line.
            '\\' | '.' if line_start && (!mysql || after.starts_with('h')) => past("\n"),
            '/' if after.starts_with("*!") => {
                after[2..].trim_start_matches(|c: char| c.is_ascii_digit())
            }
            '/' if after.starts_with('*') => past("*/"),
            '\'' if RUN_A_STRING.iter().any(|verb| words.ends_with(verb)) => {
                all.push(std::mem::take(&mut words));
                after
            }
            '\'' | '"' | '`' => {
                words.push_str(" _");
                past_quote(after, first, mysql)
            }
            '\\' if after.starts_with(['g', 'G']) => {
                all.push(std::mem::take(&mut words));
                after.trim_start_matches(is_word)
            }
            ';' => {
                all.push(std::mem::take(&mut words));
                after
            }
            _ if is_word(first) => {
                let rest = text.trim_start_matches(is_word);
                match text[..text.len() - rest.len()].to_lowercase() {
                    // SQL Server's end of a batch.
                    word if line_start && word == "go" => all.push(std::mem::take(&mut words)),
                    word => words.extend([" ", &word]),
                }
                rest
            }
            _ => after,
        };
        line_start = first == '\n' || line_start && matches!(first, ' ' | '\t' | '\\' | '.');
    }
    all.push(words);
    all.retain_mut(|statement| !statement.is_empty() && statement.remove(0) == ' ');
    all
}

pub fn past_quote(text: &str, quote: char, escapes: bool) -> &str {
    let mut chars = text.chars();
    while let Some(c) = chars.next().filter(|c| *c != quote) {
        if escapes && c == '\\' {
            chars.next();
        }
    }
    chars.as_str()
}
