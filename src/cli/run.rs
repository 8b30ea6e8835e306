use std::ffi::{OsStr, OsString};
use std::io;
use std::process::ExitCode;

use anyhow::Result;

use super::output;
use super::proxy::Calls;
use crate::doors::child::{Child, exit_like};
use crate::doors::proxy::Token;
use crate::doors::run::{Run, Summary};
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::RunEnded;
use crate::{doors, process};

#[derive(clap::Args)]
#[command(after_help = "Exits as the command does; with 126 or 127 if it cannot be started.")]
pub struct Args {
    /// The most that the command may spend, beneath the policy's budgets
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    #[command(flatten)]
    calls: Calls,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD", value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

pub fn run(home: &Home, Args { budget, calls, words }: Args) -> Result<ExitCode> {
    output::trace_as_warnings();
    // The token names the folder by its real path, so the folder must be there.
    home.create()?;
    let settings = calls.settings(home, Token::fresh(home)?)?;
    doors::runtime()?.block_on(async {
        let mut run = Run::open(home, settings, budget, &words).await?;
        let mut child = match Child::spawn(&mut run.command) {
            Ok(child) => child,
            Err(why) => {
                let _ = run.end(None).await;
                return Ok(not_started(&words[0], &why));
            }
        };
        process::allow_many_connections();
        let status = child.wait().await?;
        match run.end(Some((&mut child, status))).await {
            Ok(summary) => output::tell(&describe(&summary)),
            Err(refusal) => output::warn(&format!("the run's cost is not known: {refusal}")),
        }
        Ok(exit_like(status))
    })
}

/// With a shell's exit codes.
pub fn not_started(program: &OsStr, why: &io::Error) -> ExitCode {
    output::tell(&format!("{} cannot be started: {why}", program.display()));
    ExitCode::from(if why.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

fn describe(Summary { ended, refused }: &Summary) -> String {
    let RunEnded { calls, limit_usd, spent_usd, held_usd, .. } = ended;
    if *calls == 0 && *refused == 0 {
        return "warning: no call came through, so nothing was counted; the command may ignore the base-URL variables".into();
    }
    let limit = limit_usd.map(|limit| format!(" of {}", limit.dollars())).unwrap_or_default();
    let mut line = format!(
        "spent {}{limit} on {calls} call{}",
        spent_usd.dollars(),
        if *calls == 1 { "" } else { "s" }
    );
    if !held_usd.is_zero() {
        line += &format!(", and {} is still held", held_usd.dollars());
    }
    if *refused > 0 {
        line += &format!("; {refused} refused");
    }
    line
}
