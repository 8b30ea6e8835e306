//! Knowing a conversation again, so that what it was counted at stands in for its bytes.
//!
//! A request that extends an earlier one is bounded by the earlier count, plus the usual bound of
//! its new turns and of whatever that count cannot vouch for.

use super::digest::{Digest, DigestKey, Digester};
use super::rule::{Dialect, Groups, Rule};
use super::walk::{At, Walk};
use super::{Context, Reader, Request, anthropic, chat, gemini, responses};
use crate::providers::{Bound, Class, Json, Shape, Usage};

/// Under this, a tighter bound is not worth the hashing.
const LEAST_TOKENS: u64 = 4096;
/// How many turns back an earlier request is looked for.
const REACH_TURNS: usize = 512;
/// For what a provider writes around the same turns differently, such as the date. Chosen.
const MARGIN_TOKENS: u64 = 256;
/// A count this many times under the bytes is taken to have left something out.
const SPARSEST: u64 = 16;

/// Parameters that the model is never shown. Any other is part of the digest.
const UNREAD: &str = "
    metadata client_metadata labels diagnostics user safety_identifier stream stream_options
    service_tier temperature top_p top_k seed timeout cache_control prompt_cache_key
    prompt_cache_options prompt_cache_retention
";
/// Parameters that can name history which grows at the provider.
const GROWING: [&str; 4] = ["conversation", "thread", "resumption", "continuation_token"];
const PREVIOUS: &str = "previous_response_id";

/// What settling a request can teach.
#[derive(Clone, Copy, Debug)]
pub struct Lesson {
    /// The whole request, and the least count that is believed of it.
    request: Option<(Digest, u64)>,
    /// What a request must share with this one to go on from its response's id.
    lineage: Option<Digest>,
}

impl Lesson {
    /// The token counts to remember, by digest.
    pub fn counts(
        &self,
        key: DigestKey,
        usage: &Usage,
        response_id: Option<&str>,
    ) -> Vec<(Digest, u64)> {
        // After several passes, none is known to have read the request as it was sent.
        let [pass] = &usage.passes[..] else {
            return Vec::new();
        };
        let (mut input, mut output) = (0u64, 0u64);
        for (class, &count) in &pass.counts {
            let side = match class {
                Class::Input
                | Class::CacheRead
                | Class::CacheWrite
                | Class::CacheWriteLong
                | Class::AudioInput
                | Class::AudioCacheRead => &mut input,
                Class::Output | Class::AudioOutput | Class::ImageOutput => &mut output,
                Class::WebSearch | Class::FileSearch | Class::Unknown => return Vec::new(),
            };
            *side = side.saturating_add(count);
        }
        if input < self.request.map_or(1, |(_, least)| least) {
            return Vec::new();
        }
        // Read back as input, each of the output's tool calls has framing of its own.
        let history = input.saturating_add(output.saturating_add(output / 8));
        let response = self.lineage.zip(response_id);
        let response = response.map(|(lineage, id)| (key.join(lineage, id), history));
        let request = self.request.map(|(digest, _)| (digest, input));
        request.into_iter().chain(response).collect()
    }
}

/// What earlier calls say of a request, and what it can say of later ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recalled {
    /// The earlier count that now stands in the bound.
    pub tokens: Option<u64>,
    pub lesson: Option<Lesson>,
}

impl Request<'_> {
    /// Lowers `bound`, which is this request's, by the counts that `known` has from lessons.
    pub fn tighten(
        &self,
        shape: Shape,
        context: &Context,
        bound: &mut Bound,
        key: impl FnOnce() -> DigestKey,
        known: impl Fn(Digest) -> Option<u64>,
    ) -> Recalled {
        let is_long = bound.input_tokens >= LEAST_TOKENS || bound.fills_window.is_some();
        let is_one_pass = bound.attempts.len() == 1 && bound.unbounded.is_empty();
        if !is_one_pass || !(is_long || shape == Shape::Responses) {
            return Recalled::default();
        }
        let Some(talk) = Conversation::read(&self.root, shape, context) else {
            return Recalled::default();
        };
        let key = key();
        let trail = talk.trail(key);
        let lineage = (shape == Shape::Responses && !trail.revives).then(|| talk.lineage(key));
        let unvouched = talk.cost(trail.unvouched.iter().copied());
        let vouched = bound.input_tokens.saturating_sub(unvouched.unwrap_or(0));
        let lesson = Lesson {
            request: is_long.then_some((trail.whole, (vouched / SPARSEST).max(1))),
            lineage: lineage.filter(|_| trail.unvouched.is_empty()),
        };

        let by_prefix = || {
            let mut marks = trail.marks.iter().rev();
            let (turns, count) = marks.find_map(|&(turns, mark)| Some((turns, known(mark)?)))?;
            let new = talk.turns[turns..].iter().map(|turn| (talk.turn, turn));
            Some((count, talk.cost(new)?.saturating_add(unvouched?)))
        };
        let by_response = || {
            let count = known(key.join(lineage?, talk.parameter(PREVIOUS)?.as_str()?))?;
            // The id must be all that fills the window.
            let others = talk.parameters.iter().filter(|it| it.name != PREVIOUS);
            talk.cost(others.map(|it| (it.rule, it.value)))?;
            Some((count, bound.input_tokens))
        };
        let tighter = by_prefix()
            .or_else(by_response)
            .map(|(count, rest)| (count, count.saturating_add(rest.saturating_add(MARGIN_TOKENS))))
            .filter(|(_, total)| *total < bound.input_tokens || bound.fills_window.is_some());
        if let Some((_, total)) = tighter {
            (bound.input_tokens, bound.fills_window) = (total, None);
        }
        Recalled { tokens: tighter.map(|(count, _)| count), lesson: Some(lesson) }
    }
}

/// A value, and the rule that bounds it.
type Part<'r> = (&'static Rule, &'r Json<'r>);

struct Parameter<'r> {
    /// As the allowlist spells it, if it is there.
    name: &'r str,
    rule: &'static Rule,
    value: &'r Json<'r>,
}

/// A request that has been bounded, seen as parameters and turns.
struct Conversation<'r> {
    root: &'r Json<'r>,
    shape: Shape,
    context: &'r Context<'r>,
    reader: &'static Reader,
    parameters: Vec<Parameter<'r>>,
    /// The parameter that holds the turns.
    history: &'static str,
    turns: &'r [Json<'r>],
    turn: &'static Rule,
}

/// The digests along a conversation.
struct Trail<'r> {
    /// Where an earlier request may have ended: after how many turns, and its digest.
    marks: Vec<(usize, Digest)>,
    whole: Digest,
    /// Parts that may cost more next time than they were counted at.
    unvouched: Vec<Part<'r>>,
    /// Some turn can bring back what an earlier count left out.
    revives: bool,
}

impl<'r> Conversation<'r> {
    /// `None` if its counts would say nothing of a later request.
    fn read(root: &'r Json<'r>, shape: Shape, context: &'r Context<'r>) -> Option<Self> {
        let (history, turn) = match shape {
            Shape::Anthropic => ("messages", &anthropic::MESSAGE),
            Shape::Openai => ("messages", &chat::MESSAGE),
            Shape::Responses => ("input", &responses::ITEM),
            Shape::Gemini => ("contents", &gemini::CONTENTS),
            Shape::Embeddings | Shape::Generic => return None,
        };
        let reader = Reader::of(shape, root);
        let mut parameters = Vec::new();
        gather(reader.dialect, reader.parameters, root, &mut parameters);
        if parameters.iter().any(trims_history) {
            return None;
        }
        let turns = match parameters.iter().find(|it| it.name == history) {
            Some(it) => (it.value.as_array()).unwrap_or(std::slice::from_ref(it.value)),
            None => &[],
        };
        Some(Self { root, shape, context, reader, parameters, history, turns, turn })
    }

    fn parameter(&self, name: &str) -> Option<&'r Json<'r>> {
        let found = self.parameters.iter().find(|it| it.name == name);
        found.map(|it| it.value)
    }

    fn begin(&self, key: DigestKey) -> Digester {
        let mut digester = Digester::new(key);
        digester.number(self.shape as u64);
        digester.text(self.context.model);
        digester
    }

    /// The reasoning settings decide how much of a stored history is read.
    fn lineage(&self, key: DigestKey) -> Digest {
        let mut digester = self.begin(key);
        digester.data(self.parameter("reasoning").unwrap_or(&Json::Null));
        digester.digest()
    }

    fn trail(&self, key: DigestKey) -> Trail<'r> {
        let (mut digester, mut unvouched) = (self.begin(key), Vec::new());
        digester.number(self.context.betas.len() as u64);
        for beta in self.context.betas {
            digester.text(beta);
        }
        for &Parameter { name, rule, value } in &self.parameters {
            if name == self.history || UNREAD.split_ascii_whitespace().any(|it| it == name) {
                continue;
            }
            // Claude Code describes the state of its workspace there, afresh for each call.
            if name == "safeguards" {
                unvouched.push((rule, value));
                continue;
            }
            digester.text(name);
            if let (Rule::List(rule), Json::Array(items)) = (rule, value) {
                digester.number(items.len() as u64);
                for item in items {
                    digester.block(item);
                    unvouched.extend(digester.take_signs().unsteady.then_some((*rule, item)));
                }
                continue;
            }
            match name {
                "system" => digester.blocks(value),
                _ => digester.data(value),
            }
            if digester.take_signs().unsteady || GROWING.contains(&name) {
                unvouched.push((rule, value));
            }
        }

        let (mut marks, mut revives) = (Vec::new(), false);
        for (index, turn) in self.turns.iter().enumerate() {
            if index > 0 && self.turns.len() - index <= REACH_TURNS {
                marks.push((index, digester.digest()));
            }
            digester.turn(turn);
            let signs = digester.take_signs();
            unvouched.extend(signs.unsteady.then_some((self.turn, turn)));
            if signs.revives {
                revives = true;
                marks.clear();
            }
        }
        Trail { marks, whole: digester.digest(), unvouched, revives }
    }

    /// The usual bound of some parts. `None` if only the window bounds them.
    fn cost(&self, parts: impl Iterator<Item = Part<'r>>) -> Option<u64> {
        let mut walk = Walk::new(self.context, self.reader.dialect);
        (self.reader.prepare)(&mut walk, self.root, &At::Root).ok()?;
        // What a provider adds to every request is in the earlier count.
        walk.bound.input_tokens = 0;
        for (rule, value) in parts {
            walk.add(1);
            walk.visit(rule, value, &At::Root).ok()?;
        }
        let bound = walk.finish(None);
        bound.fills_window.is_none().then_some(bound.input_tokens)
    }
}

/// Lists an object's parameters, and those of its settings. Caps, which fitting moves, are left out.
fn gather<'r>(dialect: Dialect, groups: Groups, object: &'r Json, into: &mut Vec<Parameter<'r>>) {
    for (key, value) in object.members().filter(|(_, value)| !value.is_null()) {
        let field = dialect.find(groups, key);
        match field.map_or((key, &Rule::Data), |field| (field.name, field.rule)) {
            (_, Rule::Cap) => {}
            (_, Rule::Settings(groups)) => gather(dialect, groups, value, into),
            (name, rule) => into.push(Parameter { name, rule, value }),
        }
    }
}

/// Whether the provider is asked to leave out history by size, so that a turn which was not
/// counted in one call may be in the next. Old thinking, once cleared, stays cleared.
fn trims_history(&Parameter { name, value, .. }: &Parameter) -> bool {
    let clears_thinking = |edit: &Json| {
        let kind = edit.get("type").ok().flatten().and_then(Json::as_str);
        kind.is_some_and(|kind| kind.starts_with("clear_thinking_"))
    };
    match name {
        "truncation" => value.as_str() != Some("disabled"),
        "transforms" => value.as_array().is_none_or(|list| !list.is_empty()),
        "context_management" => {
            let lists = value.members().filter_map(|(_, edits)| edits.as_array());
            !lists.flatten().all(clears_thinking)
        }
        _ => false,
    }
}
