//! The threads that read texts for the gate, apart from the workers, so that neither a long text
//! nor a slow evaluator delays a budget's decision.

use std::io;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Most of them are waiting for a remote evaluator, if there is one.
const MOST_THREADS: usize = 32;
/// Past this, a connection that brings another text is not read until one is done.
const MOST_TEXTS: usize = 256;

pub struct Readers {
    /// Only its pool of blocking threads is used, which starts empty.
    runtime: Runtime,
    room: Arc<Semaphore>,
}

impl Readers {
    pub fn new() -> io::Result<Self> {
        let mut builder = Builder::new_current_thread();
        builder.max_blocking_threads(MOST_THREADS).thread_name("paveo-gate");
        #[cfg(target_os = "linux")]
        builder.on_thread_start(|| drop(give_way()));
        Ok(Self { runtime: builder.build()?, room: Arc::new(Semaphore::new(MOST_TEXTS)) })
    }

    pub fn handle(&self) -> ReadersHandle {
        ReadersHandle { handle: self.runtime.handle().clone(), room: self.room.clone() }
    }

    /// Waits for no evaluator: whoever asked has been hung up on.
    pub fn dismiss(self) {
        self.runtime.shutdown_background();
    }
}

/// Lowers this thread's priority, and keeps it off one core. A decision wakes a client, a worker
/// and the disk's own threads, and on a busy core each may wait out a time slice.
#[cfg(target_os = "linux")]
fn give_way() -> io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    rustix::process::nice(5)?;
    // The first thread's, since one of these may have started this one.
    let mut cores = sched_getaffinity(Some(rustix::process::getpid()))?;
    if let Some(first) = (0..CpuSet::MAX_CPU).find(|core| cores.is_set(*core) && cores.count() > 1)
    {
        cores.unset(first);
    }
    Ok(sched_setaffinity(None, &cores)?)
}

pub struct ReadersHandle {
    handle: tokio::runtime::Handle,
    room: Arc<Semaphore>,
}

impl ReadersHandle {
    pub async fn room(&self) -> io::Result<OwnedSemaphorePermit> {
        self.room.clone().acquire_owned().await.map_err(io::Error::other)
    }

    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        self.handle.spawn_blocking(work)
    }
}
