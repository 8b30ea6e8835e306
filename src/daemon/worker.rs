//! A thread's share of the connections.
//!
//! A worker reads and assesses its clients' messages by itself, takes whatever has gathered to
//! the desk as one batch, and syncs that batch on its own thread. So a lone client pays for no
//! hand-over between threads, and while one worker waits for the disk the others go on.

use std::cell::RefCell;
use std::io;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::task::{JoinSet, LocalSet};

use super::connection;
use super::desk::Desk;
use super::job::Job;
use super::readers::ReadersHandle;
use super::room::Room;
use crate::engine::Reader;
use crate::home::Home;

/// How long a client that has connected may still be served after a shutdown begins.
const GRACE: Duration = Duration::from_millis(250);
const LARGEST_BATCH: usize = 1024;

/// What all workers share.
pub struct Office {
    pub desk: Desk,
    pub home: Home,
    pub readers: ReadersHandle,
    pub room: Room,
    pub shutdown: Notify,
    /// Connections that asked for a shutdown, kept open until it is complete.
    pub mourners: Mutex<Vec<UnixStream>>,
}

/// What one worker's connections share.
pub struct Bench {
    pub office: Arc<Office>,
    pub reader: RefCell<Reader>,
    pub jobs: mpsc::UnboundedSender<Job>,
}

/// The way to hand a worker connections. Dropping it tells the worker to finish.
pub struct Door {
    streams: mpsc::UnboundedSender<UnixStream>,
    load: Arc<AtomicUsize>,
}

impl Door {
    pub fn load(&self) -> usize {
        self.load.load(Ordering::Relaxed)
    }

    pub fn admit(&self, stream: UnixStream) {
        self.load.fetch_add(1, Ordering::Relaxed);
        let _ = self.streams.send(stream);
    }
}

pub struct Worker {
    office: Arc<Office>,
    streams: mpsc::UnboundedReceiver<UnixStream>,
    load: Arc<AtomicUsize>,
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build()
}

impl Worker {
    pub fn new(office: &Arc<Office>) -> (Door, Self) {
        let ((sender, streams), load) = (mpsc::unbounded_channel(), Arc::new(AtomicUsize::new(0)));
        (
            Door { streams: sender, load: load.clone() },
            Self { office: office.clone(), streams, load },
        )
    }

    pub async fn work(self) {
        LocalSet::new().run_until(self.serve()).await;
    }

    async fn serve(mut self) {
        let (jobs, gathered) = mpsc::unbounded_channel();
        let bench = Rc::new(Bench {
            reader: self.office.desk.catch_up().into(),
            office: self.office,
            jobs,
        });
        tokio::task::spawn_local(take_batches(bench.clone(), gathered));
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                stream = self.streams.recv() => match stream {
                    Some(stream) => drop(connections.spawn_local(connection::serve(stream, bench.clone()))),
                    None => break,
                },
                Some(_) = connections.join_next() => drop(self.load.fetch_sub(1, Ordering::Relaxed)),
            }
        }
        let _ =
            tokio::time::timeout(GRACE, async { while connections.join_next().await.is_some() {} })
                .await;
    }
}

/// Runs after every connection that was ready before it, which is what gathers a batch.
async fn take_batches(bench: Rc<Bench>, mut gathered: mpsc::UnboundedReceiver<Job>) {
    let mut batch = Vec::new();
    while gathered.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
        bench.reader.replace(bench.office.desk.serve(batch.drain(..)));
    }
}
