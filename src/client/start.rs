//! Starting a daemon on demand: one, however many clients race.

use std::env;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use fs4::FileExt;

use super::{Answer, Client, no_answer};
use crate::gate::evaluator::jev;
use crate::home::Home;
use crate::protocol::Refusal;

/// The last are for reaching a remote evaluator.
const DAEMONS_VARIABLES: &[&str] = &[
    "HOME",
    "PATH",
    "TZDIR",
    "PAVEO_LOG",
    crate::shared::URL_VARIABLE,
    jev::KEY_VARIABLE,
    jev::URL_VARIABLE,
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const RETRY: Duration = Duration::from_millis(2);
const LARGEST_OUTPUT_BYTES: u64 = 1 << 20;

/// While one process holds this, no other starts a daemon or takes the home's lock.
pub struct Starting {
    _folder: File,
}

impl Starting {
    pub fn wait_for_turn(home: &Home, deadline: Instant) -> Result<Self, Refusal> {
        retry_until(deadline, || Self::try_take(home))
    }

    fn try_take(home: &Home) -> Result<Option<Self>, Refusal> {
        let folder = home.create().and_then(|()| File::open(home.folder())).map_err(|why| {
            Refusal::unavailable(
                format!("{} cannot be a home: {why}", home.folder().display()),
                "Choose another with --home.",
            )
        })?;
        Ok(FileExt::try_lock(&folder).is_ok().then_some(Self { _folder: folder }))
    }
}

pub fn open_lock(home: &Home) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(home.lock())
}

pub fn start(home: &Home, deadline: Instant) -> Result<Client, Refusal> {
    let failed = |why: io::Error| {
        let output = home.daemon_output();
        Refusal::unavailable(
            format!("the daemon could not be started: {why}"),
            format!("See {}.", output.display()),
        )
    };
    retry_until(deadline, || {
        // A held lock is a daemon that is up, starting or stopping.
        if let Some(_starting) = Starting::try_take(home)?
            && { FileExt::try_lock(&open_lock(home).map_err(failed)?).is_ok() }
            && let Some(refusal) = spawn(home, deadline).map_err(failed)?
        {
            return Err(refusal);
        }
        Ok(Client::if_running(home))
    })
}

fn retry_until<T>(
    deadline: Instant,
    mut attempt: impl FnMut() -> Result<Option<T>, Refusal>,
) -> Result<T, Refusal> {
    loop {
        match attempt()? {
            Some(done) => return Ok(done),
            None if Instant::now() >= deadline => {
                return Err(no_answer(io::ErrorKind::TimedOut.into()));
            }
            None => thread::sleep(RETRY),
        }
    }
}

/// Returns when the daemon is listening, or with its reason for refusing to.
fn spawn(home: &Home, deadline: Instant) -> io::Result<Option<Refusal>> {
    let (mut report, theirs) = UnixStream::pair()?;
    report.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now()).max(RETRY)))?;
    let output =
        OpenOptions::new().append(true).create(true).mode(0o600).open(home.daemon_output())?;
    if output.metadata()?.len() > LARGEST_OUTPUT_BYTES {
        output.set_len(0)?;
    }
    // The daemon outlives this shell, so it gets no model provider's key.
    let needed = |name: &str| DAEMONS_VARIABLES.contains(&name) || name.starts_with("XDG_");
    let mut daemon = Command::new(env::current_exe()?)
        .args(["serve", "--on-demand"])
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(needed)))
        .envs(home.given().map(|folder| ("PAVEO_HOME", folder)))
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(OwnedFd::from(theirs))
        .stderr(output)
        .spawn()?;
    thread::spawn(move || daemon.wait());
    let mut line = String::new();
    report.read_to_string(&mut line)?;
    if line.is_empty() {
        return Err(io::Error::other("it ended without a word"));
    }
    Ok(Answer::parse(line)?.refusal)
}
