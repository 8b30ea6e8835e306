//! What a long-lived process asks of the system.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

/// macOS refuses more than this, whatever its hard limit says.
const ENOUGH_FILES: u64 = 10_240;

/// Raises the limit on open files, where it may. Children inherit it.
pub fn allow_many_connections() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < ENOUGH_FILES) {
        let current = Some(maximum.map_or(ENOUGH_FILES, |maximum| maximum.min(ENOUGH_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}

/// Ends at the next SIGTERM or SIGINT.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
