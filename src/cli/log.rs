use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::tz::TimeZone;
use wildmatch::WildMatch;

use super::output;
use crate::audit::{Line, Tail, TailError};
use crate::home::Home;
use crate::ledger::{Name, Run};
use crate::report::{Event, Range, When};

const PAUSE: Duration = Duration::from_millis(100);
/// How far back `--follow` starts if nothing else says.
const LAST_FOLLOWED: u64 = 10;

#[derive(clap::Args)]
#[command(after_help = "Times are local. It needs no daemon, and stops with status 1 at a \
    record that does not follow the one before.")]
pub struct Args {
    /// Keep printing records as they are written, starting with the last 10
    #[arg(short, long)]
    follow: bool,
    /// Start this many records before the end
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<u64>,
    /// Start at this record
    #[arg(long, value_name = "SEQ", conflicts_with = "last")]
    from: Option<u64>,
    /// Print each record as it is in the log, byte for byte
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    period: Period,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
pub struct Period {
    /// From this date (2027-01-31), time (2027-01-31T09:00) or age (24h, 7d)
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Up to this time or age, or to the end of this date
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
}

impl Period {
    pub fn in_zone(&self, zone: &TimeZone) -> Result<Range> {
        Ok(Range::new(self.since, self.until, zone)?)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
struct Filter {
    /// Only these kinds of record, such as deny,would_deny
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    decision: Vec<Name>,
    /// Only this agent's
    #[arg(long, value_name = "ID")]
    agent: Option<Name>,
    /// Only this principal's
    #[arg(long, value_name = "ID")]
    principal: Option<Name>,
    /// Only this session's
    #[arg(long, value_name = "ID")]
    session: Option<Name>,
    /// Only this run's, and those of the runs inside it
    #[arg(long, value_name = "ID")]
    run: Option<Name>,
    /// Only calls to these models
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    model: Option<WildMatch>,
    /// Only calls to these tools
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    tool: Option<WildMatch>,
    /// Only refusals under these rules
    #[arg(long, value_name = "GLOB", value_parser = glob)]
    rule: Option<WildMatch>,
}

fn glob(text: &str) -> Result<WildMatch, std::convert::Infallible> {
    Ok(WildMatch::new(text))
}

impl Filter {
    fn admits(&self, event: &Event) -> bool {
        let names = [
            (&self.agent, &event.agent_id),
            (&self.principal, &event.principal),
            (&self.session, &event.session),
        ];
        let globs = [
            (&self.model, event.model()),
            (&self.tool, event.tool()),
            (&self.rule, event.rule.as_deref()),
        ];
        (self.decision.is_empty() || self.decision.contains(&event.decision))
            && names.iter().all(|(wanted, name)| wanted.is_none() || wanted == name)
            && globs.iter().all(|(glob, name)| {
                glob.as_ref().is_none_or(|glob| name.is_some_and(|name| glob.matches(name)))
            })
            && self
                .run
                .as_ref()
                .is_none_or(|run| Run::lineage(event.run.as_ref()).any(|r| r == run))
    }
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    match print(home, &args) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(error) => match error.downcast()? {
            // `head` has seen enough.
            TailError::Io(why) if why.kind() == io::ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
            TailError::Io(why) => {
                Err(why).with_context(|| format!("{} cannot be printed", home.log().display()))
            }
            broken @ TailError::Broken { .. } => {
                output::tell(&format!("{broken}; run `paveo verify`"));
                Ok(ExitCode::FAILURE)
            }
        },
    }
}

fn print(home: &Home, args: &Args) -> Result<()> {
    let (log, zone) = (home.log(), TimeZone::system());
    let range = args.period.in_zone(&zone)?;
    if !args.follow && !home.folder().is_dir() && home.given().is_some() {
        bail!("there is no home at {}", home.folder().display());
    }
    let has_start = args.from.is_some() || range.since.is_some();
    let mut tail = match args.last.or((args.follow && !has_start).then_some(LAST_FOLLOWED)) {
        Some(count) => Tail::of_last(&log, count)?,
        None => Tail::from_record(&log, args.from.unwrap_or(1)),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    loop {
        let read = tail.read(&mut |bytes: &[u8], line: &Line| {
            let event: Event = line.decode().map_err(io::Error::other)?;
            if !range.holds(event.ts) || !args.filter.admits(&event) {
                return Ok(());
            }
            if args.json {
                out.write_all(bytes).and_then(|()| out.write_all(b"\n"))
            } else {
                writeln!(out, "{}", event.line(&zone))
            }
        });
        read.and(out.flush().map_err(TailError::Io))?;
        if !args.follow {
            return Ok(());
        }
        std::thread::sleep(PAUSE);
    }
}
