//! From `guards:`, and from the built-in guard's own file, to [`Guard`]s.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use super::cursor::{At, Entry, Fields, Notes, advice};
use super::document::{Document, Node};
use super::starters;
use crate::rules::guard::{
    CommandPattern, Effect, Glob, Guard, Language, Operands, PathPattern, Program, Rule,
    SharedGuard, alternatives,
};

const BUILT_IN_NAME: &str = "built-in";
/// The guard that the starters name. It is the built-in one unless a policy defines it.
const DEFAULT_NAME: &str = "default";

/// Read when a call first needs it, so a daemon that sees no shell command never does.
static BUILT_IN: LazyLock<SharedGuard> = LazyLock::new(|| {
    share(|| {
        let (document, notes) = (Document::embedded(starters::GUARD), Notes::default());
        let guard = guard(&At::root(&document.root, &notes));
        assert_eq!(*notes.borrow(), [], "the built-in guard has no faults");
        guard
    })
});

const OPERANDS: &[(&str, Operands)] = &[
    ("unknown", Operands::Unknown),
    ("text", Operands::Text),
    ("read", Operands::Read),
    ("write", Operands::Write),
    ("alter", Operands::Alter),
    ("copy", Operands::Copy),
    ("move", Operands::Move),
    ("remove", Operands::Remove),
    ("remove-tree", Operands::RemoveTree),
    ("pattern", Operands::Pattern),
    ("script", Operands::Script),
    ("command", Operands::Command),
    ("line", Operands::Line),
];
const LANGUAGES: &[(&str, Language)] = &[
    ("shell", Language::Shell),
    ("code", Language::Code),
    ("sql", Language::Sql),
    ("patch", Language::Patch),
];
const EFFECTS: [(&str, Effect); 8] = [
    ("runs", Effect::Runs),
    ("opens", Effect::Opens),
    ("writes", Effect::Writes),
    ("copies", Effect::Copies),
    ("removes", Effect::Removes),
    ("removes_tree", Effect::RemovesTree),
    ("queries", Effect::Queries),
    ("drops", Effect::Drops),
];

fn share(make: impl FnOnce() -> Guard + Send + 'static) -> SharedGuard {
    Arc::new(LazyLock::new(Box::new(make)))
}

/// The guards that a policy's tool rules can name.
pub struct Guards(BTreeMap<String, SharedGuard>);

impl Guards {
    pub fn read(at: Option<&At>) -> Self {
        let given = [BUILT_IN_NAME, DEFAULT_NAME].map(|name| (name.to_owned(), BUILT_IN.clone()));
        let mut guards = BTreeMap::from(given);
        for Entry { key, label, value } in at.and_then(At::entries).into_iter().flatten() {
            if key == BUILT_IN_NAME {
                label.error("cannot redefine `built-in`; call yours `default`, and extend it");
            }
            let guard = guard(&value);
            guards.insert(key.into(), share(|| guard));
        }
        Self(guards)
    }

    pub fn named(&self, at: &At) -> Option<SharedGuard> {
        let name = at.text()?;
        self.0.get(name).cloned().or_else(|| {
            let advice = advice(name, self.0.keys().map(String::as_str));
            at.refuse(format_args!("is `{name}`, which is no guard here; {advice}"))
        })
    }
}

fn guard(at: &At) -> Guard {
    let known = ["extends", "disable", "rules", "programs", "functions", "variables"];
    let Some(fields) = at.fields(&known) else { return Guard::default() };
    let base = fields.get("extends").inspect(|base| _ = base.choice(&[(BUILT_IN_NAME, ())]));
    let mut guard = base.map(|_| Guard::clone(&BUILT_IN)).unwrap_or_default();
    let disabled = fields.texts("disable");
    for (at, id) in disabled.iter().filter(|(_, id)| !guard.rules.iter().any(|rule| rule.id == *id))
    {
        let advice = match base {
            Some(_) => advice(id, guard.rules.iter().map(|rule| rule.id.as_str())),
            None => "add `extends: built-in`".into(),
        };
        at.error(format_args!("is `{id}`, which is no inherited rule; {advice}"));
    }
    let disabled: HashSet<_> = disabled.iter().map(|(_, id)| *id).collect();
    guard.rules.retain(|rule| !disabled.contains(rule.id.as_str()));
    for at in fields.list("rules") {
        add_rule(&at, &mut guard.rules);
    }
    guard.programs.extend(fields.list("programs").iter().filter_map(programs).flatten());
    if let Some(functions) = fields.fields("functions", &EFFECTS.map(|(key, _)| key)) {
        for (key, effect) in EFFECTS {
            for name in words(&functions, key) {
                guard.functions.entry(name).or_default().push(effect);
            }
        }
    }
    for Entry { key, label, value } in
        fields.get("variables").and_then(At::entries).into_iter().flatten()
    {
        let text = value.text().unwrap_or_default();
        let names = spelt_out(&label, key).into_iter().map(|name| Glob::new(&name));
        guard.variables.extend(names.map(|name| (name, text.to_owned())));
    }
    guard
}

/// A rule with the id of an earlier one adds to it.
fn add_rule(at: &At, rules: &mut Vec<Rule>) -> Option<()> {
    let known = [
        "id",
        "why",
        "commands",
        "sql",
        "except_sql",
        "read",
        "write",
        "delete",
        "except",
        "except_ignored",
        "except_absent",
    ];
    let fields = at.fields(&known)?;
    let id = fields.require("id")?.text()?;
    let index = rules.iter().position(|rule| rule.id == id).unwrap_or_else(|| {
        rules.push(Rule { id: id.into(), why: "is forbidden here".into(), ..Rule::default() });
        rules.len() - 1
    });
    let rule = &mut rules[index];
    if let Some(why) = fields.get("why").and_then(At::text) {
        rule.why = why.into();
    }
    rule.commands.extend(fields.list("commands").iter().filter_map(command));
    for (key, globs) in [("sql", &mut rule.sql), ("except_sql", &mut rule.except_sql)] {
        globs.extend(words(&fields, key).iter().map(|text| Glob::new(&text.to_lowercase())));
    }
    let Rule { read, write, delete, except, except_ignored, except_absent, .. } = rule;
    for (key, paths) in [
        ("read", read),
        ("write", write),
        ("delete", delete),
        ("except", except),
        ("except_ignored", except_ignored),
        ("except_absent", except_absent),
    ] {
        for (at, text) in spellings(&fields, key) {
            paths.extend(PathPattern::new(&text).map_or_else(|why| at.refuse(why), Some));
        }
    }
    Some(())
}

fn command(at: &At) -> Option<CommandPattern> {
    let fields = at.fields(&["program", "subcommand", "flags", "arguments", "unless"])?;
    if let Some(program) = fields.require("program").filter(|program| program.is_empty_list()) {
        program.error("is empty, so nothing would match; name a program");
    }
    let glob = |text: &str| Glob::new(text);
    let subcommands = words(&fields, "subcommand");
    let (unless, unless_words): (_, Vec<_>) =
        words(&fields, "unless").into_iter().partition(|word| word.starts_with('-'));
    Some(CommandPattern {
        programs: words(&fields, "program").iter().map(|name| glob(&name.to_lowercase())).collect(),
        subcommands: subcommands
            .iter()
            .map(|run| run.split_whitespace().map(glob).collect())
            .collect(),
        flags: words(&fields, "flags"),
        arguments: words(&fields, "arguments").iter().map(|text| glob(text)).collect(),
        unless,
        unless_words: unless_words.iter().map(|word| glob(word)).collect(),
    })
}

fn programs(at: &At) -> Option<Vec<(String, Program)>> {
    let fields = at.fields(&[
        "names",
        "operands",
        "language",
        "skip",
        "filter",
        "setup",
        "valued",
        "text",
        "paired",
        "output",
        "inline",
        "script",
        "chdir",
        "module",
        "in_place",
        "shows",
        "builds",
        "recursive",
    ])?;
    fields.require("names")?;
    let flag = |key| fields.get(key).and_then(At::flag).unwrap_or_default();
    let program = Program {
        operands: fields.get("operands").and_then(|at| at.choice(OPERANDS)).unwrap_or_default(),
        language: fields.get("language").and_then(|at| at.choice(LANGUAGES)),
        skip: fields.get("skip").and_then(|at| at.count(1..=99)).unwrap_or_default() as usize,
        filter: flag("filter"),
        setup: flag("setup"),
        valued: words(&fields, "valued"),
        text: words(&fields, "text"),
        paired: words(&fields, "paired"),
        output: words(&fields, "output"),
        inline: words(&fields, "inline"),
        script: words(&fields, "script"),
        chdir: words(&fields, "chdir"),
        module: words(&fields, "module"),
        in_place: words(&fields, "in_place"),
        shows: words(&fields, "shows"),
        builds: words(&fields, "builds"),
        recursive: words(&fields, "recursive"),
    };
    Some(words(&fields, "names").into_iter().map(|name| (name, program.clone())).collect())
}

fn words(fields: &Fields, key: &str) -> Vec<String> {
    spellings(fields, key).into_iter().map(|(_, text)| text).collect()
}

/// One text or a list of them, with each `{a,b}` written out.
fn spellings<'a>(fields: &Fields<'a>, key: &str) -> Vec<(At<'a>, String)> {
    let items = match fields.get(key) {
        Some(one) if !matches!(one.node, Node::List(_)) => vec![one.clone()],
        _ => fields.list(key),
    };
    let each = |at: &At<'a>| {
        let texts = at.text().map(|text| spelt_out(at, text)).unwrap_or_default();
        texts.into_iter().map(|text| (at.clone(), text)).collect::<Vec<_>>()
    };
    items.iter().flat_map(each).collect()
}

fn spelt_out(at: &At, text: &str) -> Vec<String> {
    alternatives(text)
        .or_else(|| at.refuse("has too many alternatives in braces"))
        .unwrap_or_default()
}
