//! From an agent's `tools:` to its [`Tools`].

use std::collections::{BTreeMap, BTreeSet};

use bigdecimal::BigDecimal;
use wildmatch::WildMatch;

use super::cursor::{At, Entry, Fields};
use super::document::Node;
use super::guard::Guards;
use crate::json::Json;
use crate::rules::guard::Access;
use crate::rules::{
    Constraint, Guarded, Pattern, Predicate, Rate, Repeat, Requirement, Subject, Tool, Tools,
    WhenTainted,
};

const SECONDS: std::ops::RangeInclusive<u64> = 1..=86_400;
const CALLS: std::ops::RangeInclusive<u64> = 1..=10_000;

/// In the order in which they are judged.
const PREDICATES: &[&str] = &["max", "min", "in", "equals", "matches", "not_matches"];
const GUARDED: &[&str] = &["shell", "path", "patch"];

pub fn read(at: &At, guards: &Guards) -> Option<Tools> {
    let fields = at.fields(&["allow", "deny"])?;
    let (mut allow, mut places) = (Vec::new(), BTreeMap::new());
    for at in fields.list("allow") {
        let Some(tool) = tool(&at, guards) else {
            continue;
        };
        if places.insert(tool.name.clone(), at.clone()).is_some() {
            at.error(format_args!("names `{}` again; merge the two", tool.name));
        }
        allow.push(tool);
    }
    let deny = fields.texts("deny").into_iter().map(|(_, name)| WildMatch::new(name));
    let tools = Tools::new(allow, deny.collect());
    for (name, at) in &places {
        match tools.rule_for(name).map(|tool| unmeetable(tool, &tools, places.len())) {
            None => {
                at.warn(format_args!("is `{name}`, which `deny` covers, so it is never reached"))
            }
            Some(Some(why)) => at.error(format_args!("has a `requires` that is never met: {why}")),
            Some(None) => {}
        }
    }
    Some(tools)
}

fn unmeetable(tool: &Tool, tools: &Tools, rule_count: usize) -> Option<String> {
    let Requirement { tool: name, same } = tool.requires.as_ref()?;
    let before = |tool: &&Tool| tools.rule_for(&tool.requires.as_ref()?.tool.pattern());
    let Some(earlier) = before(&tool) else {
        return Some(format!("`{name}` is not allowed; add it to `allow`"));
    };
    if std::iter::successors(Some(tool), before).nth(rule_count).is_some() {
        return Some("the tools wait for each other; one of them must need nothing".into());
    }
    let lacking = same.iter().find(|argument| !earlier.permits_argument(argument))?;
    Some(format!("`{name}` takes no `{lacking}`; add it to that tool's `constraints`"))
}

fn tool(at: &At, guards: &Guards) -> Option<Tool> {
    let known =
        ["name", "constraints", "other_arguments", "requires", "rate", "repeat", "when_tainted"];
    let fields = at.fields(&known)?;
    let constraints = fields.get("constraints");
    let others = fields.get("other_arguments");
    let others = others.and_then(|at| at.choice(&[("allow", true), ("deny", false)]));
    let name = fields.require("name").and_then(At::text);
    let mut tool = Tool {
        name: name.unwrap_or_default().into(),
        glob: WildMatch::new(name.unwrap_or_default()),
        constraints: by_argument(constraints, guards),
        is_open: others.unwrap_or(constraints.is_none()),
        requires: None,
        rate: fields.fields("rate", &["calls", "seconds"]).and_then(|rate| {
            let calls = rate.require("calls").and_then(|calls| calls.count(CALLS));
            Some(Rate { seconds: seconds(&rate)?, calls: calls? as usize })
        }),
        repeat: None,
        when_tainted: when_tainted(fields.get("when_tainted"), guards),
    };
    tool.requires = fields.fields("requires", &["tool", "same"]).and_then(|requires| {
        let same = same(&requires, &tool);
        Some(Requirement { tool: WildMatch::new(requires.require("tool")?.text()?), same })
    });
    tool.repeat = fields.fields("repeat", &["seconds", "same"]).and_then(|repeat| {
        if let Some(same) = repeat.get("same").filter(|same| same.is_empty_list()) {
            same.error("is empty; leave it out to compare every argument");
        }
        Some(Repeat { same: same(&repeat, &tool), seconds: seconds(&repeat)? })
    });
    name.map(|_| tool)
}

fn by_argument(at: Option<&At>, guards: &Guards) -> BTreeMap<String, Constraint> {
    let named = |Entry { key, value, .. }: Entry| (key.to_owned(), constraint(&value, guards));
    at.and_then(At::entries).into_iter().flatten().map(named).collect()
}

fn when_tainted(at: Option<&At>, guards: &Guards) -> WhenTainted {
    match at {
        Some(word) if !matches!(word.node, Node::Map(_)) => {
            word.choice(&[("deny", ())]);
            WhenTainted::Deny
        }
        _ => {
            let fields = at.and_then(|at| at.fields(&["constraints"]));
            WhenTainted::Constrain(by_argument(
                fields.as_ref().and_then(|f| f.get("constraints")),
                guards,
            ))
        }
    }
}

fn seconds(fields: &Fields) -> Option<u32> {
    fields.require("seconds")?.count(SECONDS)?.try_into().ok()
}

fn same(fields: &Fields, tool: &Tool) -> Vec<String> {
    let mut names = BTreeSet::new();
    for (at, name) in fields.texts("same") {
        if !tool.permits_argument(name) {
            at.error(format_args!("is `{name}`, which `constraints` lacks; add `{name}: {{}}`"));
        }
        names.insert(name.to_owned());
    }
    names.into_iter().collect()
}

fn constraint(at: &At, guards: &Guards) -> Constraint {
    let Some(fields) = at.fields(&[PREDICATES, GUARDED].concat()) else {
        return Constraint::default();
    };
    // Not `get`: a predicate set to null must be an error, or it would make the argument optional.
    let entry = |key: &&str| fields.entries().iter().find(|entry| entry.key == *key);
    Constraint {
        predicates: PREDICATES.iter().filter_map(entry).filter_map(predicate).collect(),
        guards: GUARDED.iter().filter_map(|key| guarded(entry(key)?, guards)).collect(),
    }
}

fn guarded(Entry { key, value: at, .. }: &Entry, guards: &Guards) -> Option<Guarded> {
    if *key != "path" {
        let subject = if *key == "shell" { Subject::Shell } else { Subject::Patch };
        return Some(Guarded { guard: guards.named(at)?, subject });
    }
    let fields = at.fields(&["guard", "access", "optional"])?;
    let guard = fields.require("guard").and_then(|name| guards.named(name));
    let optional = fields.get("optional").and_then(At::flag).unwrap_or_default();
    let accesses = [("read", Access::Read), ("write", Access::Write)];
    let access = fields.require("access")?.choice(&accesses)?;
    Some(Guarded { guard: guard?, subject: Subject::Path { access, optional } })
}

fn predicate(Entry { key, value: at, .. }: &Entry) -> Option<Predicate> {
    if at.is_empty_list() {
        return at.refuse("is empty; list something, or remove it");
    }
    Some(match (*key, at.node) {
        ("max", _) => Predicate::Max(number(at)?),
        ("min", _) => Predicate::Min(number(at)?),
        ("in", _) => Predicate::In(at.list().iter().filter_map(word).collect()),
        ("equals", Node::Flag(flag)) => Predicate::Equals(Json::Bool(*flag)),
        ("equals", Node::Text(text)) => Predicate::Equals(Json::String(text.clone().into())),
        ("equals", _) => {
            at.refuse("must be text, true or false; for a number use `min` and `max`")?
        }
        ("matches", _) => Predicate::Matches(pattern(at, Pattern::whole)?),
        (_, Node::List(_)) => Predicate::NotMatches(
            at.list().iter().filter_map(|at| pattern(at, Pattern::anywhere)).collect(),
        ),
        _ => Predicate::NotMatches(vec![pattern(at, Pattern::anywhere)?]),
    })
}

fn number(at: &At) -> Option<BigDecimal> {
    match at.node {
        Node::Text(text) | Node::Number(text)
            if let Ok(number) = text.trim().parse::<BigDecimal>()
                && number.fractional_digit_count().abs() < 1000 =>
        {
            Some(number)
        }
        _ => at.refuse("must be a number, such as 200.00"),
    }
}

/// `in` compares text, so a bare 5 would never equal the number that its writer meant.
fn word(at: &At) -> Option<String> {
    match at.node {
        Node::Number(_) => at.refuse("must be text; quote it, or for numbers use `min` and `max`"),
        _ => at.text().map(String::from),
    }
}

fn pattern(at: &At, compile: fn(&str) -> Result<Pattern, String>) -> Option<Pattern> {
    compile(at.text()?)
        .map_or_else(|why| at.refuse(format_args!("is not a regular expression: {why}")), Some)
}
