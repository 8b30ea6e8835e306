//! The daemon: one thread that owns the engine and serves a Unix socket.
//!
//! It syncs on that same thread. Whatever arrives meanwhile becomes the next batch, so a lone
//! client pays for no hand-over between threads and many clients share one sync.

mod connection;
mod desk;
mod lock;
mod queue;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{JoinError, JoinSet, LocalSet};
use tokio::time::{MissedTickBehavior, sleep, sleep_until, timeout};

pub use lock::{Holder, Lock};

use self::desk::Desk;
use crate::engine::{Engine, Moment};
use crate::home::Home;
use crate::protocol::Refusal;

const HOUSEKEEPING: Duration = Duration::from_secs(1);
/// How long a client that has connected may still be served after a shutdown begins.
const GRACE: Duration = Duration::from_millis(250);
/// Tasks run between looks at the sockets. A batch ends at a look, so this bounds its size.
const TASKS_PER_POLL: u32 = 512;

/// Serves until told to stop. `ready` is called once clients can connect.
pub fn serve(home: &Home, lock: Lock, ready: impl FnOnce()) -> Result<(), Refusal> {
    let failed = |why: io::Error| {
        Refusal::unavailable(
            format!("{} cannot be served: {why}", home.socket().display()),
            "Check the home.",
        )
    };
    allow_many_connections();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .event_interval(TASKS_PER_POLL)
        .max_blocking_threads(2)
        .build()
        .map_err(failed)?;
    LocalSet::new().block_on(&runtime, async {
        // With a handler, a file size limit fails a write instead of killing the process.
        let _too_large =
            signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map_err(failed)?;
        let desk = Rc::new(Desk::new(Engine::open(home.clone(), Moment::now())?));
        let (listener, stop) = (
            listen(home).map_err(failed)?,
            stop_signal().map_err(failed)?,
        );
        tracing::info!(socket = %home.socket().display(), pid = std::process::id(), "serving");
        ready();
        run(home, &desk, listener, stop).await.map_err(|_| {
            Refusal::unavailable("the daemon panicked", "The next one recovers from disk.")
        })?;
        let closed = desk.close_down();
        tracing::info!("stopped");
        // Whoever asked for the shutdown hears of it when the desk drops their connection.
        drop(lock);
        closed
    })
}

async fn run(
    home: &Home,
    desk: &Rc<Desk>,
    listener: UnixListener,
    stop: impl Future<Output = ()>,
) -> Result<(), JoinError> {
    let socket_identity = || {
        fs::metadata(home.socket())
            .ok()
            .map(|meta| (meta.dev(), meta.ino()))
    };
    let (ours, mut connections) = (socket_identity(), JoinSet::new());
    let mut housekeeping = tokio::time::interval(HOUSEKEEPING);
    housekeeping.set_missed_tick_behavior(MissedTickBehavior::Delay);
    tokio::pin!(stop);
    loop {
        let deadline = desk.next_deadline();
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => welcome(stream, desk, &mut connections),
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(10)).await;
                }
            },
            Some(ended) = connections.join_next() => ended?,
            () = sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() => desk.catch_up(),
            () = desk.queued.notified() => {}
            _ = housekeeping.tick() => {
                if socket_identity() != ours {
                    tracing::warn!("the socket was removed, so no client can reach this daemon");
                    break;
                }
                desk.keep_house();
            }
            () = desk.shutdown.notified() => break,
            () = &mut stop => break,
        }
    }
    if socket_identity() == ours {
        let _ = fs::remove_file(home.socket());
    }
    while let Ok(Ok((stream, _))) = timeout(Duration::ZERO, listener.accept()).await {
        welcome(stream, desk, &mut connections);
    }
    drop(listener);
    desk.turn_waiters_away();
    let drained = async {
        while let Some(ended) = connections.join_next().await {
            ended?;
        }
        Ok(())
    };
    timeout(GRACE, drained).await.unwrap_or(Ok(()))
}

fn welcome(stream: UnixStream, desk: &Rc<Desk>, connections: &mut JoinSet<()>) {
    if stream
        .peer_cred()
        .is_ok_and(|peer| peer.uid() == rustix::process::geteuid().as_raw())
    {
        connections.spawn_local(connection::serve(stream, desk.clone()));
    }
}

fn listen(home: &Home) -> io::Result<UnixListener> {
    // The lock is ours, so a socket that is there is a dead daemon's.
    let _ = fs::remove_file(home.socket());
    let listener = home.with_socket(|path| UnixListener::bind(path))?;
    fs::set_permissions(home.socket(), Permissions::from_mode(0o600))?;
    Ok(listener)
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn allow_many_connections() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    /// macOS refuses more than this, whatever its hard limit says.
    const ENOUGH_FILES: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < ENOUGH_FILES) {
        let current = Some(maximum.map_or(ENOUGH_FILES, |maximum| maximum.min(ENOUGH_FILES)));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
