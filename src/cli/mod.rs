//! The command line: a file for each command.

mod check;
mod control;
mod doctor;
mod gate;
mod guard;
mod init;
mod init_hook;
mod input;
mod lint;
mod log;
mod mcp;
mod output;
mod price;
mod price_rates;
mod price_update;
mod proxy;
mod repair;
mod replay;
mod report;
mod run;
mod serve;
mod service;
mod settle;
mod status;
mod status_watch;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::home::Home;
use crate::protocol::{ErrorKind, Op, Refusal};

const EXIT_CODES: &str = "\
Exit status: 0 allowed, intact or clean; 1 denied by policy, a broken chain or failed lint; \
2 bad usage or input; 3 over budget; 4 price unknown; 5 could not decide or record.";

/// Admission control for AI agents: one hard budget for every process, and a log that proves it
#[derive(Parser)]
#[command(name = "paveo", version, after_help = EXIT_CODES, max_term_width = 100)]
pub struct Cli<C: Subcommand = Command> {
    /// Keep the policy, log and socket in this folder instead of the platform's
    #[arg(long, global = true, env = "PAVEO_HOME", value_name = "DIR", hide_env_values = true, value_parser = any_path)]
    home: Option<PathBuf>,

    #[command(subcommand)]
    command: C,
}

// These run for every call, so they are parsed without building the others.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Frequent {
    /// Ask whether a request may be sent, and hold its worst-case cost
    Check(check::Args),
    /// Charge a hold with what its response used
    Settle(settle::Args),
    /// Give back a hold whose request never left
    Release(settle::ReleaseArgs),
    /// Check a coding agent's tool call, as its hook
    Guard(guard::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Frequent(Frequent),
    /// Run a command with a hard ceiling on what its model calls may spend
    Run(run::Args),
    /// Serve a loopback proxy that checks and settles each model call
    Proxy(proxy::Args),
    /// Relay an MCP server on stdio, checking each tool call
    Mcp(mcp::Args),
    /// Block, answer or pass a text: a request, a tool's result, or what an agent sends out
    Gate(gate::Args),
    /// Show a model's rates or a request's worst case, or update the price table
    Price(price::Args),
    /// Show budgets, open holds, and the policy and prices in force
    Status(status::Args),
    /// Show where the money went, and what was refused
    Report(report::Args),
    /// Show what another policy would have done to the log, or to Claude Code's transcripts
    Replay(replay::Args),
    /// Print the log's records, or follow them as they are written
    Log(log::Args),
    /// Check the log's chain, and that no admission passed a ceiling
    Verify(verify::Args),
    /// Work with policy files
    #[command(subcommand)]
    Policy(lint::Command),
    /// Write a policy to start from, or install a coding agent's hook
    Init(init::Args),
    /// Check the home, the daemon, the policy, the prices and each hook
    Doctor(output::Format),
    /// Refuse every call until `resume`
    Stop(output::Format),
    /// Lift `stop`, and every model's suspension
    Resume(output::Format),
    /// Top up a budget for its current period
    Grant(control::GrantArgs),
    /// Run the daemon in the foreground
    Serve(serve::Args),
    /// Have systemd or launchd keep the daemon running
    Service(service::Args),
    /// Stop the daemon
    Shutdown(output::Format),
    /// Open a new chain after damage to the log, or re-base it after a wrong clock
    Repair(output::Format),
}

/// Clap's own parser refuses the empty text that an unset shell variable gives.
fn any_path(text: &str) -> Result<PathBuf, std::convert::Infallible> {
    Ok(text.into())
}

pub fn main() -> ExitCode {
    let Cli { home, command } = match Cli::try_parse() {
        Ok(Cli { home, command }) => Cli { home, command: Command::Frequent(command) },
        Err(_) => Cli::parse(),
    };
    let json = command.prints_json();
    let home = Home::find(home.as_deref().filter(|home| !home.as_os_str().is_empty()));
    let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| command.run(&home?)));
    let refusal = match ran {
        Ok(Ok(code)) => return code,
        Ok(Err(error)) if output::is_closed_pipe(&error) => {
            return ExitCode::from(ErrorKind::PolicyUnavailable.exit_code());
        }
        Ok(Err(error)) => {
            error.downcast().unwrap_or_else(|other| Refusal::config(format!("{other:#}"), ""))
        }
        Err(_) => Refusal::unavailable("paveo panicked", "This is a bug."),
    };
    output::refuse(refusal, json)
}

impl Command {
    fn run(self, home: &Home) -> Result<ExitCode> {
        match self {
            Self::Frequent(Frequent::Check(args)) => check::run(home, args),
            Self::Frequent(Frequent::Settle(args)) => settle::run(home, args),
            Self::Frequent(Frequent::Release(args)) => settle::release(home, args),
            Self::Frequent(Frequent::Guard(args)) => guard::run(home, args),
            Self::Run(args) => run::run(home, args),
            Self::Proxy(args) => proxy::run(home, args),
            Self::Mcp(args) => mcp::run(home, args),
            Self::Gate(args) => gate::run(home, args),
            Self::Price(args) => price::run(home, args),
            Self::Status(args) => status::run(home, args),
            Self::Report(args) => report::run(home, args),
            Self::Replay(args) => replay::run(home, args),
            Self::Log(args) => log::run(home, args),
            Self::Verify(args) => verify::run(home, args),
            Self::Policy(command) => lint::run(home, command),
            Self::Init(args) => init::run(home, args),
            Self::Doctor(format) => doctor::run(home, format),
            Self::Stop(format) => control::switch(home, Op::Stop, format),
            Self::Resume(format) => control::switch(home, Op::Resume, format),
            Self::Grant(args) => control::grant(home, args),
            Self::Serve(args) => serve::run(home, args),
            Self::Service(args) => service::run(home, args),
            Self::Shutdown(format) => control::shutdown(home, format),
            Self::Repair(format) => repair::run(home, format),
        }
    }

    /// Whether a failure, too, is owed a JSON line.
    fn prints_json(&self) -> bool {
        match self {
            Self::Frequent(
                Frequent::Check(check::Args { print, .. })
                | Frequent::Settle(settle::Args { print, .. })
                | Frequent::Release(settle::ReleaseArgs { print, .. }),
            ) => print.field.is_none(),
            Self::Gate(args) if let Some(json) = args.prints_json() => json,
            Self::Serve(args) => args.on_demand,
            Self::Run(_) | Self::Mcp(_) | Self::Log(_) => false,
            _ => std::env::args_os().any(|word| word == "--json"),
        }
    }
}
