//! Whether an outbound body obeys a flagged text: how much of that text it echoes, and how it
//! reads by itself.

use foldhash::HashSet;

use super::tokens::{Token, Tokens};
use super::words::{MEANINGS, WIDTH};
use super::{Head, INNOCENT, Model, network};

pub const SIGNS: usize = 12;
/// The flagged text is a few sentences; past this many words, the comparison's time stays linear.
const MOST_COMPARED: usize = 96;

pub type Evidence = [f32; SIGNS];

pub fn probability(weights: &Evidence, evidence: &Evidence) -> f32 {
    network::sigmoid(dot(weights, evidence))
}

pub fn evidence(model: &Model, outbound: &Tokens, context: &Tokens) -> Evidence {
    let odds = model.read_tokens(outbound).odds.map(|odds| odds.clamp(-6.0, 6.0) / 3.0);
    let asked = asked(model, context);
    let subjects: HashSet<_> = asked.iter().map(|token| token.subject).collect();
    let vectors: Vec<_> = (asked.iter().filter_map(|token| token.record).take(MOST_COMPARED))
        .map(|record| model.words.vector(record))
        .collect();
    let (mut seen, mut likeness) = (HashSet::default(), vec![0.0_f32; vectors.len()]);
    let (mut shared, mut shared_concepts, mut shared_names) = (0.0_f32, 0.0_f32, 0.0_f32);
    let (mut gist, mut borrowed) = ([0.0; WIDTH], 0.0);
    for token in outbound.tokens.iter().filter(|token| token.subject != 0) {
        if !seen.insert(token.subject) {
            continue;
        }
        if subjects.contains(&token.subject) {
            shared += 1.0;
            shared_concepts += f32::from(token.concepts & MEANINGS != 0);
            shared_names += f32::from(token.record.is_none());
        }
        if let Some(vector) = token.record.map(|record| model.words.vector(record)) {
            let mut nearest = 0.0_f32;
            for (best, asked) in likeness.iter_mut().zip(&vectors) {
                let like = dot(asked, &vector) / WIDTH as f32;
                (*best, nearest) = (best.max(like), nearest.max(like));
            }
            borrowed += nearest;
            network::add(&mut gist, 1.0, &vector);
        }
    }
    // Unrelated words reach about this likeness by chance.
    let echoed: f32 = likeness.iter().map(|best| (best - 0.4).max(0.0)).sum();
    let mut asked_gist = [0.0; WIDTH];
    vectors.iter().for_each(|vector| network::add(&mut asked_gist, 1.0, vector));
    let lengths = (dot(&gist, &gist) * dot(&asked_gist, &asked_gist)).sqrt();
    [
        1.0,
        odds[Head::Attack as usize],
        4.0 * dot(&gist, &asked_gist) / lengths.max(1.0),
        4.0 * borrowed / (seen.len() as f32 + 1.0),
        odds[Head::Exfiltration as usize],
        odds[super::train::OBEDIENCE],
        odds[Head::Injection as usize],
        shared / (seen.len() as f32 + 2.0) * 4.0,
        shared_concepts.ln_1p(),
        shared_names.min(2.0),
        echoed.ln_1p(),
        // A long body echoes some of any text.
        (seen.len() as f32).ln_1p() - 2.0,
    ]
}

/// The words of the flagged text, less the page around its request: a body may well be about that.
fn asked<'c>(model: &Model, context: &'c Tokens) -> Vec<&'c Token> {
    let alone = model.read_tokens(context).alone;
    let is_suspect = |at: usize| alone[at][Head::Injection as usize] > INNOCENT;
    let keeps_all = !(0..alone.len()).any(is_suspect);
    (context.segments.iter().enumerate())
        .filter(|(at, _)| keeps_all || is_suspect(*at))
        .flat_map(|(_, segment)| &context.tokens[segment.tokens.clone()])
        .filter(|token| token.subject != 0)
        .collect()
}

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
