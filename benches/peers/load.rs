//! One load generator for every server: connections that each ask, wait, and ask again.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::task::JoinSet;

/// Makes the next message from the last reply, which is empty at first. `None` rejects the reply.
pub trait Script: Fn(&[u8]) -> Option<Vec<u8>> + Clone + Send + 'static {}
impl<F: Fn(&[u8]) -> Option<Vec<u8>> + Clone + Send + 'static> Script for F {}

/// Replies a second, over `total` one-line replies.
pub fn drive(socket: &Path, connections: usize, total: usize, script: impl Script) -> Result<f64> {
    tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?
        .block_on(async {
            let (mut clients, each) = (JoinSet::new(), total / connections);
            for _ in 0..connections {
                clients.spawn(converse(
                    UnixStream::connect(socket).await?,
                    each,
                    script.clone(),
                ));
            }
            let start = Instant::now();
            clients
                .join_all()
                .await
                .into_iter()
                .collect::<Result<()>>()?;
            Ok((each * connections) as f64 / start.elapsed().as_secs_f64())
        })
}

async fn converse(stream: UnixStream, turns: usize, script: impl Script) -> Result<()> {
    let (mut stream, mut reply) = (BufReader::new(stream), Vec::new());
    for _ in 0..turns {
        let Some(message) = script(&reply) else {
            anyhow::bail!("refused: {}", String::from_utf8_lossy(&reply))
        };
        stream.write_all(&message).await?;
        reply.clear();
        ensure!(
            stream.read_until(b'\n', &mut reply).await? > 0,
            "the server hung up"
        );
    }
    Ok(())
}
