use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::{process, thread};

use compact_str::CompactString;

use super::{input, output};
use crate::client::{self, Client};
use crate::doors::hook::{DEADLINE, Event, Host, Moment, Response};
use crate::home::Home;
use crate::protocol::{Message, Op, Refusal};

#[derive(clap::Args)]
#[command(
    after_help = "Reads the agent's hook event from standard input, and answers and exits as \
    that agent expects. Any failure is a refusal. `paveo init AGENT` installs it."
)]
pub struct Args {
    /// The coding agent that runs this hook
    #[arg(value_name = "AGENT")]
    host: Host,
    /// The policy's agent to ask as [default: AGENT]
    #[arg(long, value_name = "ID")]
    agent: Option<CompactString>,
}

pub fn run(home: &Home, Args { host, agent }: Args) -> ! {
    let judged = panic::catch_unwind(AssertUnwindSafe(|| {
        // One clock for every way to stall: an open stdin, a full backlog, a hung disk.
        thread::spawn(move || {
            thread::sleep(DEADLINE);
            let late = format!("no decision came within {} seconds", DEADLINE.as_secs());
            respond(Response::refuse(host, &Refusal::unavailable(late, "Run `paveo doctor`.")))
        });
        judge(home, agent.unwrap_or(CompactString::const_new(host.id())))
    }));
    let panicked = |_| Err(Refusal::unavailable("paveo panicked", "This is a bug."));
    respond(match judged.unwrap_or_else(panicked) {
        Ok(moment) => Response::pass(host, moment),
        Err(refusal) => Response::refuse(host, &refusal),
    })
}

fn judge(home: &Home, agent: CompactString) -> Result<Moment, Refusal> {
    let bytes = input::bytes("event")?;
    let text = input::text(&bytes, "event")?;
    let event = Event::parse(&text)?;
    let moment = event.moment();
    if moment != Moment::BeforeTool {
        return Ok(moment);
    }
    let request = event.tool_call()?;
    let message = Message {
        agent: Some(agent),
        session: event.session(),
        request: Some(&*request),
        ..Message::new(Op::Check)
    };
    let answer = Client::connect(home, client::PATIENCE)?.ask(&message, client::PATIENCE)?;
    if let Some(refusal) = answer.refusal {
        return Err(refusal);
    }
    output::pass_on_warnings(&answer);
    Ok(moment)
}

/// The first thread here keeps stdout until the process has gone, so there is one answer.
fn respond(Response { code, stdout, stderr }: Response) -> ! {
    let mut out = io::stdout().lock();
    let _ = io::stderr().write_all(stderr.as_bytes());
    let heard = out.write_all(stdout.as_bytes()).is_ok();
    process::exit(if heard { code } else { Response::BLOCK }.into())
}
