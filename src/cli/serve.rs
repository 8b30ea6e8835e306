use std::fs::File;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use tracing_subscriber::filter::LevelFilter;

use super::output::say;
use crate::daemon::{self, Holder, Lock};
use crate::home::Home;

#[derive(clap::Args)]
#[command(
    after_help = "Takes over from a daemon that a client started. PAVEO_LOG sets the level of its tracing on stderr."
)]
pub struct Args {
    /// Detach, and report on stdout whether the start succeeded
    #[arg(long, hide = true)]
    pub on_demand: bool,
}

pub fn run(home: &Home, Args { on_demand }: Args) -> Result<ExitCode> {
    let level = std::env::var("PAVEO_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(LevelFilter::INFO);
    let tracing =
        tracing_subscriber::fmt().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    tracing.with_max_level(level).with_target(false).log_internal_errors(false).init();
    if on_demand {
        detach()?;
    }
    let lock = Lock::acquire(home, if on_demand { Holder::OnDemand } else { Holder::Serve })?;
    daemon::serve(home, lock, || {
        // Whoever was waiting for the news may have gone, which is no reason to stop.
        let _ = if on_demand {
            report_ready()
        } else {
            sd_notify::notify(&[sd_notify::NotifyState::Ready])
        };
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Leaves the client's terminal, and lets go of any pipe or lock that came down from its shell.
#[expect(unsafe_code)]
fn detach() -> io::Result<()> {
    // SAFETY: there is one thread, and it has opened nothing yet, so nothing owns these.
    unsafe { close_fds::close_open_fds(3, &[]) };
    Ok(rustix::process::setsid().map(drop)?)
}

fn report_ready() -> io::Result<()> {
    say(r#"{"ok":true}"#)?;
    Ok(rustix::stdio::dup2_stdout(File::create("/dev/null")?)?)
}
