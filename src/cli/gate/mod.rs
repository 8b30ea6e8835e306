//! `paveo gate`, and the commands beneath it.

mod bench;
mod dashboard;
mod eval;
mod judge;
mod mask;
mod measure;
mod openshell;
mod pull;
mod serve;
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
    /// Serve as middleware for NVIDIA OpenShell sandboxes
    Openshell(openshell::Args),
    /// Gate the requests to an HTTP service
    Serve(serve::Args),
    /// Make weights for the local evaluator from labelled texts
    Train(train::Args),
    /// Install the sentence encoder, for choice questions of your own and a second opinion on personal data
    Pull(pull::Args),
    /// Measure evaluators' accuracy on labelled texts
    Eval(eval::Args),
    /// Compare the gate's latency and cost with zero-shot frontier models'
    Bench(bench::Args),
    /// Render the JSON results of eval or bench as HTML again
    Dashboard(dashboard::Args),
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
        Some(Command::Openshell(args)) => openshell::run(home, args),
        Some(Command::Serve(args)) => serve::run(home, args),
        Some(Command::Train(args)) => train::run(args),
        Some(Command::Pull(args)) => pull::run(home, args),
        Some(Command::Eval(args)) => eval::run(home, args),
        Some(Command::Bench(args)) => bench::run(home, args),
        Some(Command::Dashboard(args)) => dashboard::run(args),
    }
}
