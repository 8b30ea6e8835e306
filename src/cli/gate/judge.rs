use std::process::ExitCode;

use anyhow::Result;
use compact_str::CompactString;

use crate::cli::check::Caller;
use crate::cli::input;
use crate::cli::output::{self, Print};
use crate::gate::Kind;
use crate::home::Home;
use crate::protocol::{Message, Op};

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
    let bytes = input::piped("text")?;
    let text = Some(input::text(&bytes, "text")?);
    let message = Message { kind: Some(kind), text, request_id, ..caller.message(Op::Gate) };
    print.reply(&output::ask(home, &message)?)
}
