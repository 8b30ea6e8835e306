//! The language of the allowlists: what may stand at each place in a request, and what it costs.
//!
//! In the macros a bare name is [`Rule::Data`], and `..GROUP` brings in a shared list of fields.

use super::walk::{At, Step, Walk};
use crate::providers::Json;

/// Code for what a table cannot say.
pub type Hook = fn(&mut Walk, &Json, &At) -> Step;

pub enum Rule {
    /// Any JSON, costing its bytes.
    Data,
    /// Never shown to the model as text, or costed by an effect instead.
    Free,
    /// The output cap. It costs no bytes, so that fitting a request leaves its input unchanged.
    Cap,
    /// The service tier, which is free for the same reason.
    Tier(Hook),
    /// An object that fitting may have to create, so only its members cost anything.
    Settings(Groups),
    /// A known parameter whose cost cannot be seen, and why not.
    Refused(&'static str),
    Object(Groups),
    /// An object whose `type` picks its other fields.
    Typed(Typed),
    List(&'static Rule),
    /// A list, or one element standing for a list of one.
    Many(&'static Rule),
    /// A string, or else the rule.
    TextOr(&'static Rule),
    With(&'static [Effect], &'static Rule),
    /// The hook counts whatever the value costs.
    Read(Hook),
}

/// A cost that is not in the bytes.
pub enum Effect {
    /// Input that the provider adds for each occurrence.
    Tokens(u64),
    /// Input that the provider adds once to a request.
    Adds(Prompt),
    /// An image whose pixels cannot be seen.
    Image,
    /// Content that only the model's input window bounds.
    Window,
    AudioInput,
    AudioOutput,
    ImageOutput,
    /// Work with no useful bound, by its allowance key.
    Needs(&'static str),
    Check(Hook),
}

/// A prompt that a provider adds when a feature is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompt {
    AnthropicTools,
    Tools,
    OutputFormat,
    Citations,
}

impl Prompt {
    pub fn tokens(self) -> u64 {
        match self {
            // The largest figure on Anthropic's pricing page.
            Self::AnthropicTools => 804,
            // No provider publishes these, so they are chosen to be generous.
            Self::Tools | Self::OutputFormat | Self::Citations => 1_000,
        }
    }
}

/// The definition of a provider's client-side tool whose size is not published. Chosen.
pub const UNPUBLISHED_TOOL: Effect = Effect::Tokens(2_500);

pub struct Field {
    /// In snake_case.
    pub name: &'static str,
    pub rule: &'static Rule,
}

pub type Fields = &'static [Field];
pub type Groups = &'static [Fields];

pub struct Typed {
    /// Allowed on every kind.
    pub common: Fields,
    pub kinds: &'static [Kind],
}

pub struct Kind {
    /// A final `*` matches any ending, and `""` an object with no `type`.
    pub names: &'static [&'static str],
    pub effects: &'static [Effect],
    pub fields: Fields,
}

impl Typed {
    pub fn kind(&self, name: &str) -> Option<&'static Kind> {
        let matches = |pattern: &&str| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => *pattern == name,
        };
        self.kinds.iter().find(|kind| kind.names.iter().any(matches))
    }
}

impl Rule {
    /// Whether this is a typed object, and `name` one of its types.
    pub fn has_kind(&self, name: &str) -> bool {
        matches!(self, Self::Typed(typed) if typed.kind(name).is_some())
    }
}

/// How an API spells keys and numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// Protobuf's JSON: a key may also be in camelCase, and a number may be quoted.
    Protobuf,
}

impl Dialect {
    /// Whether `key` is a spelling of the snake_case `name`.
    pub fn spells(self, key: &str, name: &str) -> bool {
        key == name || (self == Self::Protobuf && key.bytes().eq(camel_case(name)))
    }

    pub fn find(self, groups: &[Fields], key: &str) -> Option<&'static Field> {
        let mut fields = groups.iter().copied().flatten();
        fields.find(|field| self.spells(key, field.name))
    }

    /// A count, if `value` is one that every JSON reader takes for the same whole number.
    pub fn whole(self, value: &Json) -> Option<u64> {
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let number = match value {
            Json::String(text) if self == Self::Protobuf => text.parse().ok()?,
            _ => value.as_number()?.as_f64()?,
        };
        ((0.0..EXACT).contains(&number) && number.fract() == 0.0).then_some(number as u64)
    }
}

pub fn camel_case(name: &str) -> impl Iterator<Item = u8> {
    let mut bytes = name.bytes();
    std::iter::from_fn(move || match bytes.next()? {
        b'_' => bytes.next().map(|initial| initial.to_ascii_uppercase()),
        byte => Some(byte),
    })
}

macro_rules! fields {
    (@rule) => { $crate::providers::request::rule::Rule::Data };
    (@rule $rule:expr) => { $rule };
    ($($name:ident $(: $rule:expr)?),* $(,)?) => {
        &[$($crate::providers::request::rule::Field {
            name: stringify!($name),
            rule: &$crate::providers::request::rule::fields!(@rule $($rule)?),
        }),*]
    };
}

macro_rules! groups {
    ($(..$group:path,)* $($name:ident $(: $rule:expr)?),* $(,)?) => {
        &[$($group,)* $crate::providers::request::rule::fields! { $($name $(: $rule)?),* }]
    };
}

macro_rules! object {
    ($($fields:tt)*) => {
        $crate::providers::request::rule::Rule::Object(
            $crate::providers::request::rule::groups! { $($fields)* }
        )
    };
}

/// `{ common fields } "type" | "type" => [effects] { fields }, ...`
macro_rules! typed {
    (
        { $($common:tt)* }
        $($($name:literal)|+ => $([$($effect:expr),*])? { $($fields:tt)* }),* $(,)?
    ) => {
        $crate::providers::request::rule::Rule::Typed($crate::providers::request::rule::Typed {
            common: $crate::providers::request::rule::fields! { type, $($common)* },
            kinds: &[$($crate::providers::request::rule::Kind {
                names: &[$($name),+],
                effects: &[$($($effect),*)?],
                fields: $crate::providers::request::rule::fields! { $($fields)* },
            }),*],
        })
    };
}

pub(super) use {fields, groups, object, typed};
