use std::process::ExitCode;

use anyhow::Result;
use compact_str::CompactString;

use crate::cli::check::Caller;
use crate::cli::input;
use crate::cli::output::{self, Print};
use crate::client::{Answer, Link};
use crate::doors;
use crate::doors::frontier::{Frontier, Prompt};
use crate::gate::Kind;
use crate::home::Home;
use crate::protocol::{Downstream, Gated, Message, Op};

const FIELDS: &[&str] = &[
    "outcome",
    "route",
    "handler",
    "result",
    "reasons",
    "sensitive",
    "scores",
    "evaluator",
    "tainted",
    "request_id",
    "latency_ms",
    "seq",
    "frontier",
];

#[derive(clap::Args)]
#[group(id = "judge")]
pub struct Args {
    /// Which way the text is going
    #[arg(long, value_enum, default_value_t)]
    kind: Kind,
    #[command(flatten)]
    caller: Caller,
    /// Your own id for the request, to find its records by
    #[arg(long, value_name = "ID")]
    request_id: Option<CompactString>,
    #[command(flatten)]
    pub print: Print,
}

pub fn run(home: &Home, Args { kind, caller, request_id, print }: Args) -> Result<ExitCode> {
    print.expect_one_of(FIELDS)?;
    // A tool may well return nothing, but a blank request is a pipe that went wrong.
    let bytes = if kind == Kind::Ingress { input::bytes("text") } else { input::piped("text") }?;
    let text = Some(input::text(&bytes, "text")?);
    let message = Message { kind: Some(kind), text, request_id, ..caller.message(Op::Gate) };
    let answer = output::ask(home, &message)?;
    // An answer that would not be printed is not worth paying for.
    let is_wanted = print.field.as_ref().is_none_or(|field| field == "frontier");
    match answer.read() {
        Ok(Gated { downstream: Some(to), .. }) if is_wanted => {
            output::trace_as_warnings();
            print.reply(&doors::runtime()?.block_on(hand_on(home, &message, &to, answer))?)
        }
        _ => print.reply(&answer),
    }
}

/// Adds the model's answer to the gate's, or the reason that there is none.
async fn hand_on(
    home: &Home,
    message: &Message<'_>,
    to: &Downstream,
    gated: Answer,
) -> Result<Answer> {
    let frontier = Frontier::new(home, Link::open(home.clone()));
    if let Some(variable) = frontier.missing_key(&to.provider) {
        output::warn(&format!("{variable} is not set, so {} was not asked", to.model));
        return Ok(gated);
    }
    let prompt = Prompt { text: message.text.as_deref().unwrap_or_default(), ..Prompt::default() };
    let more = match frontier.ask(&doors::Caller::of(message), to, &prompt).await {
        Ok(answered) => format!(r#"{{"frontier":{}}}"#, serde_json::to_string(&answered)?),
        Err(mut refusal) => {
            // The line already has the gate's.
            refusal.seq = None;
            serde_json::to_string(&refusal)?
        }
    };
    let line = gated.line.trim_end();
    Ok(Answer::parse(format!("{},{}\n", &line[..line.len() - 1], &more[1..]))?)
}
