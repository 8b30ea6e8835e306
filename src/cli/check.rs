use std::process::ExitCode;

use anyhow::Result;
use compact_str::CompactString;
use serde_json::value::RawValue;

use super::input;
use super::output::{self, Print};
use crate::home::Home;
use crate::protocol::{Betas, Message, Op, Passed};
use crate::providers::Shape;

const FIELDS: &[&str] = &[
    "decision",
    "reservation_id",
    "reserved_usd",
    "remaining_usd",
    "bound",
    "seq",
    "fitted",
    "would_deny",
    "request",
];

#[derive(clap::Args)]
#[command(
    after_help = "Reads the provider's request body, as it would be sent, from standard input; or a tool call, as {\"tool\": NAME, \"arguments\": {...}}."
)]
pub struct Args {
    #[command(flatten)]
    call: Call,
    /// A retry with the same key and body gets the first answer, while its hold is open
    #[arg(long)]
    key: Option<CompactString>,
    /// Charge the whole hold if it is not settled in this time [default: 3900]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    ttl: Option<f64>,
    /// Queue this long if the call would fit once the holds in flight settle
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<f64>,
    /// Lower the output cap to fit the budget; send the reply's `request` instead of your own
    #[arg(long)]
    fit: bool,
    #[command(flatten)]
    pub print: Print,
}

// Who makes a call.
#[derive(clap::Args)]
pub struct Caller {
    /// The policy's agent that makes the call [default: default]
    #[arg(long, env = "PAVEO_AGENT", value_name = "ID", hide_env_values = true)]
    agent: Option<CompactString>,
    /// The user or customer that it is made for
    #[arg(long, env = "PAVEO_PRINCIPAL", value_name = "ID", hide_env_values = true)]
    principal: Option<CompactString>,
    /// The conversation or job that it is part of
    #[arg(long, env = "PAVEO_SESSION", value_name = "ID", hide_env_values = true)]
    session: Option<CompactString>,
    /// The run whose budget it counts against; `paveo run` sets this
    #[arg(long, env = "PAVEO_RUN", value_name = "ID", hide_env_values = true)]
    run: Option<CompactString>,
}

// What a request's body does not say.
#[derive(clap::Args)]
pub struct Call {
    #[command(flatten)]
    caller: Caller,
    /// The API that the request is for, if it cannot be inferred
    #[arg(long)]
    shape: Option<Shape>,
    /// The model, for a body that names none; or PROVIDER/MODEL for a compatible provider
    #[arg(long)]
    model: Option<CompactString>,
    /// The beta flags that its headers will carry
    #[arg(long, value_name = "A,B")]
    beta: Vec<String>,
}

impl Caller {
    pub fn message<'a>(self, op: Op) -> Message<'a> {
        let Self { agent, principal, session, run } = self;
        Message { agent, principal, session, run, ..Message::new(op) }
    }
}

impl Call {
    pub fn message(self, op: Op, request: &RawValue) -> Message<'_> {
        Message {
            shape: self.shape.map(|shape| shape.name().into()),
            model: self.model,
            beta: (!self.beta.is_empty()).then_some(Betas::List(self.beta)),
            request: Some(request),
            ..self.caller.message(op)
        }
    }
}

/// JSON has no infinity, so it would reach the daemon as no value at all.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.is_finite())
        .ok_or("expected a number of seconds")
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let Args { call, key, ttl, wait, fit, print } = args;
    print.expect_one_of(if fit { FIELDS } else { &FIELDS[..FIELDS.len() - 1] })?;
    let bytes = input::bytes("request")?;
    let text = input::text(&bytes, "request")?;
    let message = Message {
        key,
        ttl,
        wait,
        fit: fit.then_some(true),
        cwd: input::cwd(),
        ..call.message(Op::Check, input::request(&text)?)
    };
    let answer = output::ask(home, &message)?;
    if let Ok(Passed { would_deny: Some(refusal), .. }) = answer.read() {
        output::warn(&format!("shadow mode let this pass: {}", refusal.message));
    }
    print.reply(&answer)
}
