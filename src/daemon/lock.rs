//! The right to write a home's log, which one process has at a time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use fs4::FileExt;

use crate::client::{self, Starting};
use crate::home::Home;
use crate::protocol::Refusal;

const TAKEOVER: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    /// A daemon that a client started. It gives way to the others.
    OnDemand,
    Serve,
    Repair,
}

impl Holder {
    fn name(self) -> &'static str {
        match self {
            Self::OnDemand => "a daemon started on demand",
            Self::Serve => "`paveo serve`",
            Self::Repair => "`paveo repair`",
        }
    }
}

pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn acquire(home: &Home, holder: Holder) -> Result<Self, Refusal> {
        let failed = |why: io::Error| {
            Refusal::unavailable(
                format!("{} cannot be locked: {why}", home.folder().display()),
                "Check the home.",
            )
        };
        // The client that starts a daemon is holding the others off already.
        let deadline = Instant::now() + TAKEOVER;
        let _starting = (holder != Holder::OnDemand)
            .then(|| Starting::wait_for_turn(home, deadline))
            .transpose()?;
        let mut file = client::open_lock(home).map_err(failed)?;
        while FileExt::try_lock(&file).is_err() {
            let theirs = fs::read_to_string(home.lock()).unwrap_or_default();
            let gives_way =
                holder != Holder::OnDemand && theirs.starts_with(Holder::OnDemand.name());
            if !gives_way || Instant::now() > deadline {
                let message = format!("{} is held by {}", home.folder().display(), theirs.trim());
                return Err(Refusal::unavailable(message, "`paveo shutdown` stops a daemon."));
            }
            if client::shut_down(home)?.is_none() {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        file.set_len(0)
            .and_then(|()| writeln!(file, "{}, pid {}", holder.name(), std::process::id()))
            .map_err(failed)?;
        Ok(Self { _file: file })
    }
}
