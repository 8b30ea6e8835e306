//! One load generator for every Unix socket: connections that each ask, wait, and ask again.
//!
//! It shares the cores with the server that it measures, so it does as little as it can.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};

/// Writes the next message, given the last reply, which is empty at first. `None` rejects the reply.
pub trait Script: Fn(&[u8], &mut Vec<u8>) -> Option<()> {}
impl<F: Fn(&[u8], &mut Vec<u8>) -> Option<()>> Script for F {}

/// Replies a second, over `total` replies of one short line each.
pub fn drive(socket: &Path, connections: usize, total: usize, script: impl Script) -> Result<f64> {
    let (mut poll, mut events) = (Poll::new()?, Events::with_capacity(connections));
    let (mut message, mut reply) = (Vec::new(), [0; 4096]);
    let mut ask = |mut stream: &UnixStream, reply: &[u8]| {
        message.clear();
        script(reply, &mut message)
            .with_context(|| format!("refused: {}", String::from_utf8_lossy(reply)))?;
        anyhow::Ok(stream.write_all(&message)?)
    };
    let streams =
        (0..connections).map(|_| UnixStream::connect(socket)).collect::<Result<Vec<_>, _>>()?;
    let start = Instant::now();
    for (number, stream) in streams.iter().enumerate() {
        poll.registry().register(
            &mut SourceFd(&stream.as_raw_fd()),
            Token(number),
            Interest::READABLE,
        )?;
        ask(stream, &[])?;
    }
    let mut answered = 0;
    while answered < total {
        poll.poll(&mut events, None)?;
        for mut stream in events.iter().map(|event| &streams[event.token().0]) {
            let length = stream.read(&mut reply)?;
            ensure!(reply[..length].ends_with(b"\n"), "a reply came cut");
            answered += 1;
            if answered + connections <= total {
                ask(stream, &reply[..length])?;
            }
        }
    }
    Ok(total as f64 / start.elapsed().as_secs_f64())
}
