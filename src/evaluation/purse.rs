//! Paying for an arm's calls from outside the daemon.

use std::sync::{Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::client::{Client, PATIENCE};
use crate::doors::Caller;
use crate::gate::evaluator::{Bill, Failure, Purse};
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::{Admitted, Closed, Message, Op, Refusal};
use crate::providers::{Outcome, Shape};

const MOST_OUTPUT_TOKENS: u64 = 4096;

pub struct SocketPurse {
    pub home: Home,
    pub caller: Caller,
    /// `None` once some call's charge is not known.
    spent: Mutex<Option<Usd>>,
}

impl SocketPurse {
    pub fn new(home: &Home, caller: &Caller) -> Self {
        Self { home: home.clone(), caller: caller.clone(), spent: Mutex::new(Some(Usd::ZERO)) }
    }

    pub fn note(&self, charge: Option<Usd>) {
        let mut spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        *spent = spent.zip(charge).map(|(spent, charge)| spent + charge);
    }

    pub fn spent(&self) -> Option<Usd> {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unpaid(why: Refusal) -> Failure {
    Failure(format!("its call is not admitted: {}", why.message))
}

fn raw(value: Value) -> Box<RawValue> {
    to_raw_value(&value).expect("plain data")
}

fn ask<T: DeserializeOwned>(client: &mut Client, message: &Message) -> Result<T, Refusal> {
    client.ask(message, PATIENCE)?.read()
}

impl Purse for SocketPurse {
    fn pay(&self, model: &str, tokens: u64, call: &mut dyn FnMut() -> Bill) -> Result<(), Failure> {
        // A prompt is bounded by its bytes, so a blank one of that length stands for the call.
        let prompt = " ".repeat(tokens as usize);
        let body = raw(json!({"model": model, "prompt": prompt, "max_tokens": MOST_OUTPUT_TOKENS}));
        let check = Message {
            shape: Some(Shape::Generic.name().into()),
            request: Some(&*body),
            // If this process dies, the hold is closed at once.
            attach: Some(true),
            ..self.caller.message(Op::Check)
        };
        let mut client = Client::connect(&self.home, PATIENCE).map_err(unpaid)?;
        let Admitted { reservation_id, .. } = ask(&mut client, &check).map_err(unpaid)?;
        let (response, outcome) = match call() {
            Bill::Used(used) => {
                (Some(raw(json!({"input": used.input_tokens, "output": used.output_tokens}))), None)
            }
            Bill::Nothing => (None, Some(raw(json!(Outcome::Unbilled)))),
            Bill::Unknown => (None, Some(raw(json!(Outcome::Unfinished)))),
        };
        let settle = Message {
            reservation_id: Some(reservation_id),
            response: response.as_deref(),
            outcome: outcome.as_deref(),
            ..Message::new(Op::Settle)
        };
        self.note(ask::<Closed>(&mut client, &settle).ok().map(|closed| closed.cost_usd));
        Ok(())
    }
}

/// Pays for nothing, so no call is made.
pub struct Empty;

impl Purse for Empty {
    fn pay(&self, _: &str, _: u64, _: &mut dyn FnMut() -> Bill) -> Result<(), Failure> {
        Err(Failure("nothing pays for its call".into()))
    }
}
