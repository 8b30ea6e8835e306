//! The floor for a durable decision: a server that reads a line, appends a record's worth of
//! bytes, syncs in batches and replies, with no parsing, pricing or hashing.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::bench::Home;

pub const RECORD: [u8; 750] = [b'x'; 750];

/// Serves on a thread until the benchmark ends, and returns the socket's path.
pub fn start(home: &Home) -> Result<PathBuf> {
    let (socket, log) = (home.path("floor.sock"), File::create(home.path("floor.log"))?);
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_io().event_interval(512).build()?;
    let listener = runtime.block_on(async { UnixListener::bind(&socket) })?;
    std::thread::spawn(move || {
        tokio::task::LocalSet::new().block_on(&runtime, async {
            let shared = Rc::new(RefCell::new((log, Vec::new())));
            while let Ok((stream, _)) = listener.accept().await {
                tokio::task::spawn_local(serve(stream, shared.clone()));
            }
        });
    });
    Ok(socket)
}

async fn serve(mut stream: UnixStream, shared: Rc<RefCell<(File, Vec<u8>)>>) -> io::Result<()> {
    let mut line = [0; 4096];
    while stream.read(&mut line).await? > 0 {
        shared.borrow_mut().1.extend_from_slice(&RECORD);
        tokio::task::yield_now().await;
        if let (log, batch) = &mut *shared.borrow_mut()
            && !batch.is_empty()
        {
            log.write_all(batch).and_then(|()| log.sync_data())?;
            batch.clear();
        }
        stream.write_all(b"{\"decision\":\"allow\"}\n").await?;
    }
    Ok(())
}
