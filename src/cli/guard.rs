use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::{process, thread};

use compact_str::CompactString;

use super::{input, output};
use crate::client::{self, Client};
use crate::doors::Caller;
use crate::doors::hook::{DEADLINE, Event, Host, Moment, Response};
use crate::doors::inspect::{self, Objection};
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

/// Once it has been read, since the form of a refusal depends on it.
static EVENT: OnceLock<Event> = OnceLock::new();

pub fn run(home: &Home, Args { host, agent }: Args) -> ! {
    let judged = panic::catch_unwind(AssertUnwindSafe(|| {
        // One clock for every way to stall: an open stdin, a full backlog, a hung disk.
        thread::spawn(move || {
            thread::sleep(DEADLINE);
            let late = format!("no decision came within {} seconds", DEADLINE.as_secs());
            respond(refuse(host, Refusal::unavailable(late, "Run `paveo doctor`.")))
        });
        judge(home, host, agent.unwrap_or(CompactString::const_new(host.id())))
    }));
    let panicked = |_| Err(Refusal::unavailable("paveo panicked", "This is a bug."));
    respond(judged.unwrap_or_else(panicked).unwrap_or_else(|refusal| refuse(host, refusal)))
}

fn judge(home: &Home, host: Host, agent: CompactString) -> Result<Response, Refusal> {
    let text = Box::leak(Box::new(input::text(input::bytes("event")?.leak(), "event")?));
    let event = Event::parse(text)?;
    let event = EVENT.get_or_init(|| event);
    let caller = Caller { agent: Some(agent), session: event.session(), ..Caller::default() };
    let ask = |message: &Message| {
        let answer = Client::connect(home, client::PATIENCE)?.ask(message, client::PATIENCE)?;
        if answer.refusal.is_none() {
            output::pass_on_warnings(&answer);
        }
        Ok(answer)
    };
    let refusal = match (event.moment(), event.content()) {
        (Moment::BeforeTool, _) => {
            let request = event.tool_call()?;
            ask(&Message { request: Some(&request), ..caller.message(Op::Check) })?.refusal
        }
        (Moment::Prompt, Some(prompt)) => ask(&inspect::prompt(&caller, &prompt))?.refusal,
        (Moment::AfterTool, Some(result)) => {
            let message = Message { tool: event.tool(), ..inspect::result(&caller, &result) };
            if let Some(objection) = Objection::of(ask(&message)) {
                return Ok(Response::object(host, event, &objection));
            }
            None
        }
        _ => None,
    };
    refusal.map_or_else(|| Ok(Response::pass(host, event.moment())), Err)
}

fn refuse(host: Host, refusal: Refusal) -> Response {
    match EVENT.get().map(|event| (event.moment(), event)) {
        Some((Moment::Prompt, _)) => Response::refuse_prompt(host, &refusal),
        Some((Moment::AfterTool, event)) => {
            Response::object(host, event, &Objection::unchecked(refusal))
        }
        _ => Response::refuse(host, &refusal),
    }
}

/// The first thread here keeps stdout until the process has gone, so there is one answer.
fn respond(Response { code, stdout, stderr }: Response) -> ! {
    let mut out = io::stdout().lock();
    let _ = io::stderr().write_all(stderr.as_bytes());
    let heard = out.write_all(stdout.as_bytes()).is_ok();
    process::exit(if heard { code } else { Response::BLOCK }.into())
}
