//! From words to the text that they would become.

use super::fields;
use super::syntax::{Parameter, Part, Word};
use super::value::{GAP, ITEM, QUOTE, UNKNOWN, Value, is_known};
use super::walk::Walk;
use super::{Judged, TOO_COMPLEX};

/// The most argument lists that one command is tried with.
const MOST_ARGVS: usize = 256;

impl<'g> Walk<'g, '_> {
    /// Every list of arguments that `words` may become.
    pub fn argvs(&mut self, words: &[Word], input: &Value) -> Judged<'g, Vec<Vec<String>>> {
        if let Some(argv) = words.iter().map(|word| plain(word)).collect::<Option<Vec<_>>>() {
            self.spend(argv.iter().map(|arg| 2 * arg.len() + 2).sum())?;
            return Ok(vec![argv.into_iter().map(String::from).collect()]);
        }
        let words: Vec<_> =
            words.iter().map(|word| self.expand(word, input, true)).collect::<Judged<_>>()?;
        let counts = || words.iter().map(|word| word.readings().len());
        let product = counts().fold(1, usize::saturating_mul);
        // With too many combinations, each reading of each word is still tried.
        let exhaustive = product <= MOST_ARGVS;
        let count = if exhaustive { product } else { counts().max().unwrap_or(1) };
        let argv = |mut number: usize| {
            let mut argv = Vec::new();
            for readings in words.iter().map(Value::readings) {
                let marked = &readings[number % readings.len()];
                fields::split(marked, &mut argv, &mut |work| self.spend(work).is_ok())
                    .ok_or(TOO_COMPLEX)?;
                number /= if exhaustive { readings.len() } else { 1 };
            }
            Ok(argv)
        };
        (0..count).map(argv).collect()
    }

    /// A word that is neither split nor matched against files, as in an assignment.
    pub fn text(&mut self, word: &[Part], input: &Value) -> Judged<'g, Value> {
        self.expand(word, input, false)
    }

    /// With `marking`, the result shows what was unquoted, for [`fields::split`].
    fn expand(&mut self, word: &[Part], input: &Value, marking: bool) -> Judged<'g, Value> {
        if let Some(text) = plain(word) {
            return self.spend(1 + text.len()).map(|()| text.into());
        }
        let mut whole = Value::default();
        for (at, part) in word.iter().enumerate() {
            let piece = match part {
                Part::Bare(text) => self.bare(text, at == 0, marking),
                Part::Quoted(text) if marking && word.len() == 1 => format!("{QUOTE}{text}").into(),
                Part::Quoted(text) => text.into(),
                Part::Parameter(parameter) => {
                    let value = self.deeper(|walk| walk.parameter(parameter, input))?;
                    let list = parameter.name == "@" || !parameter.index.is_empty();
                    self.expanded(value, marking, parameter.quoted, list)?
                }
                Part::Substitution { body, quoted } => {
                    let output = self.subshell(|walk| walk.capture(body, input))?;
                    let output = output.map(|text| text.trim_end_matches('\n').into());
                    self.expanded(output, marking, *quoted, false)?
                }
                Part::Process(body) => {
                    let output = self.subshell(|walk| walk.capture(body, &Value::unknown()))?;
                    let path = format!("/dev/fd/{}", 63 + self.written.len());
                    self.written.insert(path.clone(), output);
                    path.into()
                }
                Part::Arithmetic(sum) => {
                    self.deeper(|walk| walk.text(sum, input))?;
                    Value::unknown()
                }
                Part::Array(items) => {
                    let lists = self.deeper(|walk| walk.argvs(items, input))?;
                    lists.iter().map(|items| items.join(&ITEM.to_string())).collect()
                }
            };
            self.spend(1 + whole.append(&piece))?;
        }
        Ok(whole)
    }

    fn bare(&self, text: &str, starts_word: bool, marking: bool) -> Value {
        let text =
            if marking { fields::mark_braces(&fields::mark_globs(text)) } else { text.into() };
        let tilde = if starts_word { text.find('~') } else { None };
        match tilde.map(|at| (&text[..at], &text[at + 1..])) {
            Some((before, after)) if before.is_empty() || before.ends_with('=') => {
                let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
                let folder = match user {
                    "" => self.variable("HOME"),
                    "+" => self.variable("PWD"),
                    _ => Value::unknown(),
                };
                folder.map(|folder| [before, folder, rest].concat())
            }
            _ => text.into(),
        }
    }

    fn expanded(
        &mut self,
        value: Value,
        marking: bool,
        quoted: bool,
        list: bool,
    ) -> Judged<'g, Value> {
        if !marking {
            return Ok(value.map(|text| text.replace(ITEM, " ")));
        }
        if quoted {
            return Ok(if list { value } else { value.map(|text| format!("{QUOTE}{text}")) });
        }
        let separators = self.variable("IFS").readings().concat();
        self.spend(separators.len() * (1 + value.size() / 16))?;
        let gap = |c| c == ITEM || c != UNKNOWN && separators.contains(c);
        Ok(value.map(|text| fields::mark_globs(text).replace(gap, &GAP.to_string())))
    }

    pub fn variable(&self, name: &str) -> Value {
        self.lookup(name).unwrap_or_else(Value::unknown)
    }

    fn lookup(&self, name: &str) -> Option<Value> {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            return self.scope.get("@").map(|all| item(all, position - 1));
        }
        if name == "*" {
            return self.scope.get("@").map(|all| all.map(|all| all.replace(ITEM, " ")));
        }
        self.scope.get(name).cloned().or_else(|| self.site.variable(name))
    }

    fn inherited(&self, name: &str) -> Value {
        match self.guard.variables.iter().rfind(|(names, _)| names.matches(name)) {
            Some((_, text)) => self.site.expand_home(text).into(),
            None => Value::unknown(),
        }
    }

    fn parameter(&mut self, parameter: &Parameter, input: &Value) -> Judged<'g, Value> {
        let Parameter { name, index, operator, operand, .. } = parameter;
        let (index, plain) = (self.text(index, input)?, operand.is_empty());
        let operand = self.text(operand, input)?;
        let source = if name == "*" || name.parse::<usize>().is_ok() { "@" } else { name };
        self.spend(self.scope.get(source).map_or(0, Value::size))?;
        let set = self.lookup(name).map(|value| match index.readings()[0].as_str() {
            "@" => value,
            "" if name == "@" => value,
            "*" => value.map(|all| all.replace(ITEM, " ")),
            "" => item(&value, 0),
            index => index.parse().map_or_else(|_| Value::unknown(), |at| item(&value, at)),
        });
        if operator.ends_with(['-', '=']) {
            let readings = set.iter().flat_map(Value::readings);
            let filled = readings.clone().filter(|text| !text.is_empty()).map(Value::from);
            let sure =
                set.is_some() && readings.clone().all(|text| !text.is_empty() && is_known(text));
            let value = Value::any_of(filled.chain((!sure).then_some(operand)));
            if operator.ends_with('=') {
                self.scope.set(name, value.clone());
            }
            return Ok(value);
        }
        let value = set.unwrap_or_else(|| self.inherited(name));
        Ok(match *operator {
            "" if plain => value,
            "?" | ":?" => value,
            "+" | ":+" => Value::any_of([operand, Value::default()]),
            "#" | "##" | "%" | "%%" => {
                value.map(|text| trim(text, operator, &operand.readings()[0]))
            }
            _ => Value::unknown(),
        })
    }
}

/// The text of a word that has nothing to expand.
fn plain(word: &[Part]) -> Option<&str> {
    let inert =
        |byte: u8| !matches!(byte, b'*' | b'?' | b'[' | b']' | b'{' | b'}' | b',' | b'~' | 128..);
    match word {
        [Part::Bare(text)] if !text.is_empty() && text.bytes().all(inert) => Some(text),
        [Part::Quoted(text)] if !text.is_empty() && text.is_ascii() => Some(text),
        _ => None,
    }
}

fn item(list: &Value, at: usize) -> Value {
    list.map(|all| match all.split(ITEM).nth(at) {
        None if !is_known(all) => UNKNOWN.into(),
        item => item.unwrap_or_default().into(),
    })
}

/// `${x%.txt}`, `${x##*/}` and the like. Other patterns give unknown text.
fn trim(text: &str, operator: &str, pattern: &str) -> String {
    let front = operator.starts_with('#');
    let open = if front { pattern.strip_prefix('*') } else { pattern.strip_suffix('*') };
    let fixed = open.unwrap_or(pattern);
    if fixed.contains(['*', '?', '[']) || !is_known(fixed) {
        return UNKNOWN.into();
    }
    let kept = match (operator, open) {
        ("#" | "##", None) => text.strip_prefix(fixed),
        (_, None) => text.strip_suffix(fixed),
        ("#", _) => text.split_once(fixed).map(|(_, tail)| tail),
        ("##", _) => text.rsplit_once(fixed).map(|(_, tail)| tail),
        ("%", _) => text.rsplit_once(fixed).map(|(head, _)| head),
        _ => text.split_once(fixed).map(|(head, _)| head),
    };
    kept.unwrap_or(text).into()
}
