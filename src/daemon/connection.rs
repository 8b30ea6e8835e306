//! One client: lines in, lines out.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use super::desk::{Answer, Desk, Handled};
use crate::protocol::{LARGEST_MESSAGE_BYTES, Message};

const READ_BYTES: usize = 4096;
const KEPT_BUFFER_BYTES: usize = 256 << 10;
/// How often to look whether a client that has finished writing is still there to read.
const HANG_UP_LOOK: Duration = Duration::from_millis(20);

pub async fn serve(stream: UnixStream, desk: Rc<Desk>) {
    let mut connection = Connection {
        stream,
        lines: Lines::default(),
        waiting: 0,
        shut_down: false,
    };
    // A client that goes away is no fault of the daemon's.
    let _ = connection.converse(&desk).await;
    if connection.waiting > 0 {
        desk.catch_up();
    }
    if connection.shut_down {
        desk.shut_down_for(connection.stream);
    }
}

struct Connection {
    stream: UnixStream,
    lines: Lines,
    /// Its calls that are in the queue.
    waiting: usize,
    shut_down: bool,
}

impl Connection {
    async fn converse(&mut self, desk: &Desk) -> io::Result<()> {
        let (later, mut answered) = mpsc::unbounded_channel();
        let (mut answers, mut out) = (Vec::new(), Vec::new());
        while !self.shut_down && (!self.lines.ended || self.waiting > 0) {
            tokio::select! {
                biased;
                Some(answer) = answered.recv(), if self.waiting > 0 => {
                    self.waiting -= 1;
                    answers.push(answer);
                }
                heard = self.hear() => heard?,
            }
            for line in self.lines.by_ref() {
                let handled = match line {
                    Some(line) if line.trim_ascii().is_empty() => continue,
                    Some(line) => desk.handle(line, &later).await,
                    None => Handled::Now(Answer {
                        id: None,
                        reply: Message::too_large().into(),
                    }),
                };
                self.shut_down |= matches!(handled, Handled::Shutdown(_));
                match handled {
                    Handled::Now(answer) | Handled::Shutdown(answer) => answers.push(answer),
                    Handled::Queued => self.waiting += 1,
                }
            }
            if !answers.is_empty() {
                desk.commit(answers.drain(..), &mut out).await;
                self.stream.write_all(&out).await?;
                out.clear();
                out.shrink_to(KEPT_BUFFER_BYTES);
            }
        }
        Ok(())
    }

    /// Waits for more bytes. Fails once the client has hung up.
    async fn hear(&mut self) -> io::Result<()> {
        if !self.lines.ended {
            self.lines.buffer.reserve(READ_BYTES);
            self.lines.ended = self.stream.read_buf(&mut self.lines.buffer).await? == 0;
            return Ok(());
        }
        // `socat` closes its sending half and still reads. An empty write tells that from a hang-up.
        rustix::io::write(&self.stream, &[])?;
        tokio::time::sleep(HANG_UP_LOOK).await;
        Ok(())
    }
}

#[derive(Default)]
struct Lines {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no newline.
    searched: usize,
    /// The rest of a line that was too long is being dropped.
    skipping: bool,
    ended: bool,
}

impl Iterator for Lines {
    /// `None` stands for a line that is too long.
    type Item = Option<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let newline =
                memchr::memchr(b'\n', &self.buffer[self.searched..]).map(|at| self.searched + at);
            let length = newline.unwrap_or(self.buffer.len());
            let too_long = length > LARGEST_MESSAGE_BYTES;
            if newline.is_none() && (length == 0 || !(self.ended || self.skipping || too_long)) {
                self.searched = length;
                return None;
            }
            let line = self
                .buffer
                .split_to(length + usize::from(newline.is_some()))
                .freeze();
            if length > KEPT_BUFFER_BYTES {
                self.buffer = BytesMut::from(&self.buffer[..]);
            }
            self.searched = 0;
            let was_skipping = self.skipping;
            self.skipping = newline.is_none() && (was_skipping || too_long);
            if !was_skipping {
                return Some((!too_long).then_some(line));
            }
        }
    }
}
