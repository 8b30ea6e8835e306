use std::process::ExitCode;

use anyhow::Result;
use compact_str::CompactString;
use serde_json::value::{RawValue, to_raw_value};

use super::input;
use super::output::{self, Print};
use crate::home::Home;
use crate::protocol::{Closed, Message, Op};

const FIELDS: &[&str] =
    &["decision", "reservation_id", "cost_usd", "remaining_usd", "seq", "reason", "suspended"];

#[derive(clap::Args)]
#[command(
    after_help = "Reads the whole response, its usage object alone, or a saved event stream from standard input."
)]
pub struct Args {
    /// The `reservation_id` that `check` gave
    id: CompactString,
    #[command(flatten)]
    pub print: Print,
}

#[derive(clap::Args)]
pub struct ReleaseArgs {
    /// The `reservation_id` that `check` gave
    id: CompactString,
    #[command(flatten)]
    pub print: Print,
}

pub fn run(home: &Home, Args { id, print }: Args) -> Result<ExitCode> {
    let bytes = input::bytes("response")?;
    let text = input::text(&bytes, "response")?;
    // A saved stream is not JSON, and `null` would read as no response, so both go as strings.
    let quoted;
    let response = match serde_json::from_str::<Option<&RawValue>>(&text) {
        Ok(Some(json)) => json,
        _ => {
            quoted = to_raw_value(&text)?;
            &quoted
        }
    };
    close(
        home,
        Message { reservation_id: Some(id), response: Some(response), ..Message::new(Op::Settle) },
        &print,
    )
}

pub fn release(home: &Home, ReleaseArgs { id, print }: ReleaseArgs) -> Result<ExitCode> {
    close(home, Message { reservation_id: Some(id), ..Message::new(Op::Release) }, &print)
}

fn close(home: &Home, message: Message, print: &Print) -> Result<ExitCode> {
    print.expect_one_of(FIELDS)?;
    let answer = output::ask(home, &message)?;
    match answer.read() {
        Ok(Closed { suspended: Some(model), .. }) => {
            output::warn(&format!(
                "the call was billed for more than its bound, so {model} is suspended until `paveo resume`"
            ));
        }
        Ok(Closed { reason: Some(reason), .. }) if reason == "usage_missing" => {
            output::warn(
                "the response has no final usage, so the whole hold is charged; settle again if you get it",
            );
        }
        _ => {}
    }
    print.reply(&answer)
}
