//! One pass over a request beside its allowlist, adding up what it can cost.

use std::cell::OnceCell;
use std::fmt;

use super::image::{Pixels, Vision};
use super::rule::{Dialect, Effect, Fields, Prompt, Rule, Typed, camel_case};
use super::{Context, Unreadable};
use crate::providers::{Attempt, Bound, CacheWrite, Json, Malformed, Tier, Unbounded};
use crate::text::nearest;

pub type Step<T = ()> = Result<T, Unreadable>;

/// A position, kept on the stack and formatted only when it is reported.
#[derive(Clone, Copy)]
pub enum At<'p> {
    Root,
    /// Only ever a key that an allowlist names, so never payload.
    Key(&'p At<'p>, &'p str),
    Index(&'p At<'p>, usize),
}

impl fmt::Display for At<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Root => f.write_str("the request"),
            Self::Key(Self::Root, key) => f.write_str(key),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

impl At<'_> {
    pub fn malformed(&self, fault: &str) -> Unreadable {
        Malformed(format!("{self} {fault}")).into()
    }

    /// For a setting whose value is none of the `known` ones.
    fn unknown_value<'k>(&self, known: impl Iterator<Item = &'k str>) -> Unreadable {
        Unreadable::Unknown {
            what: format!("{self} has a value that paveo does not know the cost of"),
            remedy: format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
        }
    }
}

pub struct Walk<'c> {
    pub context: &'c Context<'c>,
    pub dialect: Dialect,
    /// `input_tokens` grows only by what the value in hand costs, so its rise over one turn of the
    /// conversation is that turn's cost. What is added once a request waits in `prompts`.
    pub bound: Bound,
    /// The largest of the request's output caps, and the smallest.
    pub caps: Option<(u64, u64)>,
    pub tier: Option<Tier>,
    /// The request asks the provider to keep nothing, so its ids recall nothing.
    pub stateless: bool,
    pub vision: OnceCell<Vision>,
    prompts: Vec<Prompt>,
}

impl<'c> Walk<'c> {
    pub fn new(context: &'c Context<'c>, dialect: Dialect) -> Self {
        let bound = Bound::default();
        Self {
            context,
            dialect,
            bound,
            caps: None,
            tier: Some(Tier::Standard),
            stateless: false,
            vision: OnceCell::new(),
            prompts: Vec::new(),
        }
    }

    /// Puts the requested model before its fallbacks, which inherit what they do not set.
    pub fn finish(mut self, output_cap: Option<u64>) -> Bound {
        self.add(self.prompts.iter().map(|prompt| prompt.tokens()).sum());
        for fallback in &mut self.bound.attempts {
            fallback.output_cap = fallback.output_cap.or(output_cap);
            fallback.tier = fallback.tier.or(self.tier);
        }
        let requested =
            Attempt { model: self.context.model.to_owned(), output_cap, tier: self.tier };
        self.bound.attempts.insert(0, requested);
        self.bound
    }

    pub fn visit(&mut self, rule: &Rule, value: &Json, at: &At) -> Step {
        match (rule, value) {
            (Rule::Data, _) | (Rule::TextOr(_), Json::String(_)) => self.add(value.bytes()),
            (Rule::Free, _) => {}
            (Rule::Cap, _) => {
                let cap = self.whole(value, at)?;
                let (most, least) = self.caps.unwrap_or((cap, cap));
                self.caps = Some((most.max(cap), least.min(cap)));
            }
            (Rule::Refused(why), _) => {
                return Err(Unreadable::Unknown {
                    what: format!("{at} cannot be bounded: {why}"),
                    remedy: ACCEPT_PARAMETER.into(),
                });
            }
            (Rule::Settings(groups), _) => self.members(groups, value, at)?,
            (Rule::Object(groups), _) => self.object(groups, value, at)?,
            (Rule::Typed(typed), _) => self.typed(typed, value, at)?,
            (Rule::List(rule) | Rule::Many(rule), Json::Array(items)) => {
                // Its brackets and commas.
                self.add(items.len().max(1) as u64 + 1);
                for (index, item) in items.iter().enumerate() {
                    self.visit(rule, item, &At::Index(at, index))?;
                }
            }
            (Rule::List(_), _) => return Err(at.malformed("is not a list")),
            (Rule::Many(rule) | Rule::TextOr(rule), _) => self.visit(rule, value, at)?,
            (Rule::With(effects, rule), _) => {
                self.visit(rule, value, at)?;
                self.apply(effects, value, at)?;
            }
            (Rule::Read(hook) | Rule::Tier(hook), _) => hook(self, value, at)?,
        }
        Ok(())
    }

    pub fn object(&mut self, groups: &[Fields], object: &Json, at: &At) -> Step {
        // Its opening brace. The last member's comma stands for the closing one.
        self.add(1);
        self.members(groups, object, at)
    }

    fn members(&mut self, groups: &[Fields], object: &Json, at: &At) -> Step {
        if object.as_object().is_none() {
            return Err(at.malformed("is not an object"));
        }
        for (index, (key, value)) in object.members().enumerate() {
            let rule = match self.dialect.find(groups, key) {
                // Both copies of plain data are counted, so it does not matter which one is read.
                Some(field) if matches!(field.rule, Rule::Data) => &Rule::Data,
                Some(field) if matches!(field.rule, Rule::Refused(_)) && self.accepts(key) => {
                    &Rule::Data
                }
                Some(field) => {
                    // A repeat ends the walk, so this scan runs once for each field of the table.
                    self.field(object, field.name, at)?;
                    field.rule
                }
                None if value.is_null() || self.accepts(key) => &Rule::Data,
                None => return Err(self.unknown_key(groups, key, index + 1, at)),
            };
            if value.is_null() {
                continue;
            }
            if !matches!(rule, Rule::Free | Rule::Cap | Rule::Tier(_) | Rule::Settings(_)) {
                // Its quotes, colon and comma.
                self.add(key.len() as u64 + 4);
            }
            self.visit(rule, value, &At::Key(at, key))?;
        }
        Ok(())
    }

    fn typed(&mut self, typed: &Typed, object: &Json, at: &At) -> Step {
        if object.as_object().is_none() {
            return Err(at.malformed("is not an object"));
        }
        let name = self.text_field(object, "type", at)?;
        let Some(kind) = typed.kind(name.unwrap_or_default()) else {
            let Some(name) = name else {
                return Err(at.malformed("has no `type`"));
            };
            let known = typed.kinds.iter().flat_map(|kind| kind.names).copied();
            let hint = suggestion(name, known.filter(|name| !name.ends_with('*')));
            return Err(Unreadable::Unknown {
                what: format!("{at} is of a type that paveo does not know the cost of{hint}"),
                remedy: "leave it out, or upgrade paveo if the provider has just added it".into(),
            });
        };
        self.object(&[kind.fields, typed.common], object, at)?;
        self.apply(kind.effects, object, at)
    }

    pub fn apply(&mut self, effects: &[Effect], value: &Json, at: &At) -> Step {
        for effect in effects {
            match effect {
                Effect::Tokens(tokens) => self.add(*tokens),
                Effect::Adds(prompt) if self.prompts.contains(prompt) => {}
                Effect::Adds(prompt) => self.prompts.push(*prompt),
                Effect::Image => self.image(None),
                Effect::Window => self.fills_window(at),
                Effect::AudioInput => self.bound.audio_input = true,
                Effect::AudioOutput => self.bound.audio_output = true,
                Effect::ImageOutput => self.bound.image_output = true,
                Effect::Needs(allowance) => self.needs(allowance, at),
                Effect::Check(hook) => hook(self, value, at)?,
            }
        }
        Ok(())
    }

    pub fn add(&mut self, tokens: u64) {
        self.bound.input_tokens = self.bound.input_tokens.saturating_add(tokens);
    }

    pub fn image(&mut self, pixels: Option<Pixels>) {
        let vision = self.vision.get_or_init(|| Vision::of(self.context.model));
        self.add(vision.tokens(pixels));
    }

    pub fn fills_window(&mut self, at: &At) {
        let first = &mut self.bound.fills_window;
        first.get_or_insert_with(|| at.to_string());
    }

    /// An allowance covers a whole request, so only its first use is kept.
    pub fn needs(&mut self, allowance: &'static str, at: &At) {
        let unbounded = &mut self.bound.unbounded;
        if unbounded.iter().all(|known| known.allowance != allowance) {
            let at = at.to_string();
            unbounded.push(Unbounded { allowance, at });
        }
    }

    pub fn writes_cache(&mut self, lifetime: CacheWrite) {
        self.bound.cache_write = self.bound.cache_write.max(lifetime);
    }

    /// A member in either spelling, refused if repeated. A null is as good as absent.
    pub fn field<'j>(&self, object: &'j Json, name: &str, at: &At) -> Step<Option<&'j Json<'j>>> {
        let members = object.members();
        let mut found = members.filter(|(key, _)| self.dialect.spells(key, name));
        match (found.next(), found.next()) {
            (Some((key, _)), Some(_)) => Err(At::Key(at, key).malformed("is given twice")),
            (first, _) => Ok(first.map(|(_, value)| value).filter(|it| !it.is_null())),
        }
    }

    pub fn text_field<'j>(&self, object: &'j Json, name: &str, at: &At) -> Step<Option<&'j str>> {
        let value = self.field(object, name, at)?;
        value.map(|it| text(it, &At::Key(at, name))).transpose()
    }

    pub fn require(&self, object: &Json, name: &str, at: &At) -> Step {
        match self.field(object, name, at)? {
            Some(_) => Ok(()),
            None => Err(at.malformed(&format!("has no `{name}`"))),
        }
    }

    pub fn whole(&self, value: &Json, at: &At) -> Step<u64> {
        let fault = "is not a whole number of zero or more, or is too large";
        self.dialect.whole(value).ok_or_else(|| at.malformed(fault))
    }

    /// What a setting's value means, by a table of the values that it may take.
    pub fn choose<T: Copy>(&self, value: &Json, at: &At, choices: &[(&str, T)]) -> Step<T> {
        let value = text(value, at)?;
        let any_case = self.dialect == Dialect::Protobuf;
        choices
            .iter()
            .find(|(name, _)| *name == value || (any_case && name.eq_ignore_ascii_case(value)))
            .map(|(_, meaning)| *meaning)
            .ok_or_else(|| at.unknown_value(choices.iter().map(|(name, _)| *name)))
    }

    fn accepts(&self, key: &str) -> bool {
        let patterns = self.context.accept_parameters;
        patterns.iter().any(|pattern| pattern.matches(key))
    }

    fn unknown_key(&self, groups: &[Fields], key: &str, ordinal: usize, at: &At) -> Unreadable {
        let noun = match at {
            At::Root => "parameter",
            _ => "key",
        };
        let camel = self.dialect == Dialect::Protobuf && !key.contains('_');
        let spelt = |name: &str| match camel {
            true => camel_case(name).map(char::from).collect(),
            false => name.to_owned(),
        };
        let fields = groups.iter().copied().flatten();
        let names: Vec<String> = fields.map(|field| spelt(field.name)).collect();
        let hint = suggestion(key, names.iter().map(String::as_str));
        Unreadable::Unknown {
            what: format!("{noun} {ordinal} of {at} is not one that paveo knows the cost of{hint}"),
            remedy: ACCEPT_PARAMETER.into(),
        }
    }
}

const ACCEPT_PARAMETER: &str = "leave it out or, if it adds no cost, give its name in the agent's \
    policy: `accept: {parameters: [NAME]}`";

pub fn text<'j>(value: &'j Json, at: &At) -> Step<&'j str> {
    value.as_str().ok_or_else(|| at.malformed("is not text"))
}

/// The end of a sentence about an unknown name. It quotes our own list, never the name.
pub fn suggestion<'k>(found: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    nearest(found, known).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}
