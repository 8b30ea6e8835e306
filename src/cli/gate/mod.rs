//! `paveo gate`, and the commands beneath it.

mod judge;
mod mask;
mod train;

use std::process::ExitCode;

use anyhow::Result;

use crate::home::Home;

#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Reads the text from standard input. A text that is blocked or flagged exits with 1."
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    judge: judge::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a text with its identifiers and keys replaced by placeholders
    Mask(mask::Args),
    /// Make weights for the local evaluator from labelled texts
    Train(train::Args),
}

impl Args {
    /// Whether a failure, too, is owed a JSON line. `None` leaves that to `--json`.
    pub fn prints_json(&self) -> Option<bool> {
        self.command.is_none().then_some(self.judge.print.field.is_none())
    }
}

pub fn run(home: &Home, Args { command, judge }: Args) -> Result<ExitCode> {
    match command {
        None => judge::run(home, judge),
        Some(Command::Mask(args)) => mask::run(home, args),
        Some(Command::Train(args)) => train::run(args),
    }
}
