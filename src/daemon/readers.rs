//! The threads that read texts for the gate, apart from the workers and beneath them in priority,
//! so that neither a long text nor a slow evaluator delays a budget's decision.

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
        // Elsewhere a priority is the whole process's.
        #[cfg(target_os = "linux")]
        builder.on_thread_start(|| {
            let _ = rustix::process::nice(5);
        });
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
