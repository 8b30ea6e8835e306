use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::Result;
use compact_str::{CompactString, format_compact};

use super::{input, output};
use crate::doors::mcp::Relay;
use crate::doors::{self, Caller, child};
use crate::home::Home;

#[derive(clap::Args)]
#[command(
    after_help = "Name this in an MCP client's settings in place of the server. It exits as the server does."
)]
pub struct Args {
    /// The policy's agent whose tool rules apply [default: default]
    #[arg(long, env = "PAVEO_AGENT", value_name = "ID", hide_env_values = true)]
    agent: Option<CompactString>,
    /// The user or customer that the calls are made for
    #[arg(long, env = "PAVEO_PRINCIPAL", value_name = "ID", hide_env_values = true)]
    principal: Option<CompactString>,
    /// The session whose earlier calls the rules remember [default: a new one]
    #[arg(long, env = "PAVEO_SESSION", value_name = "ID", hide_env_values = true)]
    session: Option<CompactString>,
    /// The server's command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SERVER", value_hint = clap::ValueHint::CommandWithArguments)]
    words: Vec<OsString>,
}

pub fn run(home: &Home, Args { agent, principal, session, words }: Args) -> Result<ExitCode> {
    output::trace_as_warnings();
    let session = session
        .filter(|id| !id.is_empty())
        .unwrap_or_else(|| format_compact!("mcp-{:016x}", fastrand::u64(..)));
    let caller = Caller { agent, principal, session: Some(session), run: None };
    let relay = Relay::new(home.clone(), caller, input::cwd());
    let mut server = Command::new(&words[0]);
    server.args(&words[1..]);
    Ok(match doors::runtime()?.block_on(relay.serve(server)) {
        Ok(status) => child::exit_like(status),
        Err(why) => super::run::not_started(&words[0], &why),
    })
}
