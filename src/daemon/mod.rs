//! The daemon: a Unix socket, a few worker threads, and one desk at which they decide.

mod alerts;
mod attached;
mod connection;
mod desk;
mod job;
mod leaser;
mod lines;
mod lock;
mod queue;
mod readers;
mod room;
mod turns;
mod worker;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{MissedTickBehavior, sleep, sleep_until, timeout};

pub use lock::{Holder, Lock};

use self::desk::Desk;
use self::leaser::Leaser;
use self::readers::Readers;
use self::worker::{Door, Office, Worker};
use crate::engine::{Engine, Moment};
use crate::home::Home;
use crate::parallel;
use crate::process::{allow_many_connections, stop_signal};
use crate::protocol::Refusal;

const HOUSEKEEPING: Duration = Duration::from_secs(1);
/// Past this, more would only wait for the desk.
const MOST_WORKERS: usize = 4;

/// Serves until told to stop. `ready` is called once clients can connect.
pub fn serve(home: &Home, lock: Lock, ready: impl FnOnce()) -> Result<(), Refusal> {
    let failed = |why: io::Error| {
        Refusal::unavailable(
            format!("{} cannot be served: {why}", home.socket().display()),
            "Check the home.",
        )
    };
    allow_many_connections();
    let runtime = worker::runtime().map_err(failed)?;
    let _context = runtime.enter();
    // With a handler, a file size limit fails a write instead of killing the process.
    let _too_large =
        signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw())).map_err(failed)?;
    let desk = Desk::new(Engine::open(home.clone(), Moment::now())?);
    let readers = Readers::new().map_err(failed)?;
    let office = Arc::new(Office {
        desk,
        home: home.clone(),
        readers: readers.handle(),
        room: Default::default(),
        shutdown: Default::default(),
        mourners: Default::default(),
    });
    let (listener, stop) = (listen(home).map_err(failed)?, stop_signal().map_err(failed)?);
    tracing::info!(socket = %home.socket().display(), pid = std::process::id(), "serving");
    ready();

    let mut leaser = Leaser::default();
    leaser.tend(&office);
    thread::scope(|scope| {
        let (door, first) = Worker::new(&office);
        let mut doors = vec![door];
        for _ in 1..parallel::cores().min(MOST_WORKERS) {
            let ((door, worker), runtime) = (Worker::new(&office), worker::runtime()?);
            scope.spawn(move || runtime.block_on(worker.work()));
            doors.push(door);
        }
        runtime.block_on(async {
            tokio::join!(accept(home, &office, listener, doors, stop, &mut leaser), first.work())
        });
        Ok(())
    })
    .map_err(failed)?;
    readers.dismiss();
    leaser.dismiss();
    let closed = office.desk.close_down();
    tracing::info!("stopped");
    drop(lock);
    // Whoever asked for the shutdown hears of it when their connection closes.
    drop(office.mourners.lock().map(|mut mourners| mourners.clear()));
    closed
}

/// Hands out connections and keeps time, until a shutdown.
async fn accept(
    home: &Home,
    office: &Arc<Office>,
    listener: UnixListener,
    doors: Vec<Door>,
    stop: impl Future<Output = ()>,
    leaser: &mut Leaser,
) {
    let socket_identity = || fs::metadata(home.socket()).ok().map(|meta| (meta.dev(), meta.ino()));
    let (ours, desk) = (socket_identity(), &office.desk);
    let (mut housekeeping, mut deadline) = (tokio::time::interval(HOUSEKEEPING), None);
    housekeeping.set_missed_tick_behavior(MissedTickBehavior::Delay);
    tokio::pin!(stop);
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => welcome(stream, &doors),
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(Duration::from_millis(10)).await;
                }
            },
            () = sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() => {
                desk.catch_up();
                deadline = desk.next_deadline();
            }
            () = desk.queued.notified() => {
                leaser.tend(office);
                deadline = desk.next_deadline();
            }
            _ = housekeeping.tick() => {
                if socket_identity() != ours {
                    tracing::warn!("the socket was removed, so no client can reach this daemon");
                    break;
                }
                desk.keep_house();
                leaser.tend(office);
            }
            () = office.shutdown.notified() => break,
            () = &mut stop => break,
        }
    }
    if socket_identity() == ours {
        let _ = fs::remove_file(home.socket());
    }
    while let Ok(Ok((stream, _))) = timeout(Duration::ZERO, listener.accept()).await {
        welcome(stream, &doors);
    }
    desk.turn_waiters_away();
}

/// A tie goes to the first worker, which is this thread.
fn welcome(stream: UnixStream, doors: &[Door]) {
    if stream.peer_cred().is_ok_and(|peer| peer.uid() == rustix::process::geteuid().as_raw())
        && let (Ok(stream), Some(door)) =
            (stream.into_std(), doors.iter().min_by_key(|door| door.load()))
    {
        door.admit(stream);
    }
}

fn listen(home: &Home) -> io::Result<UnixListener> {
    // The lock is ours, so a socket that is there is a dead daemon's.
    let _ = fs::remove_file(home.socket());
    let listener = home.with_socket(|path| UnixListener::bind(path))?;
    fs::set_permissions(home.socket(), Permissions::from_mode(0o600))?;
    Ok(listener)
}
