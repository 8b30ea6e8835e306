//! OpenAI embeddings, and what compatible providers add to it at no cost.

use super::Reader;
use super::common::SDK_ARGUMENTS;
use super::rule::Rule::Read;
use super::rule::{Dialect, groups};
use super::walk::{At, Step, Walk};
use crate::providers::Json;

pub static READER: Reader = Reader {
    parameters: groups! {
        ..SDK_ARGUMENTS,
        model, user, dimensions, encoding_format,
        input_type, output_dimension, output_dtype, truncate, truncation, truncate_prompt_tokens,
        input: Read(input),
    },
    dialect: Dialect::Plain,
    prepare: |walk, root, at| walk.require(root, "input", at),
};

fn input(walk: &mut Walk, value: &Json, at: &At) -> Step {
    match value {
        Json::Array(batch) if !is_tokens(batch) => {
            walk.bound.windows = batch.len() as u64;
            let mut inputs = batch.iter().enumerate();
            inputs.try_for_each(|(index, input)| one(walk, input, &At::Index(at, index)))
        }
        _ => one(walk, value, at),
    }
}

fn one(walk: &mut Walk, input: &Json, at: &At) -> Step {
    match input {
        Json::String(_) => walk.add(input.bytes()),
        Json::Array(tokens) if is_tokens(tokens) => walk.add(tokens.len() as u64),
        _ => return Err(at.malformed("is neither text nor a list of tokens")),
    }
    Ok(())
}

fn is_tokens(items: &[Json]) -> bool {
    items.iter().all(|item| item.as_number().is_some())
}
