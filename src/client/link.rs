//! One connection that many tasks ask through at once, for a door that lives long.
//!
//! Messages reach the daemon in the order that they were asked. If the daemon goes away, those
//! in flight fail, and the next one starts another.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::{Buf, Bytes};
use foldhash::HashMap;
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::UnixStream;
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::timeout_at;

use super::{Answer, Client, PATIENCE, no_answer};
use crate::home::Home;
use crate::protocol::{Admitted, LARGEST_MESSAGE_BYTES, Message, Op, Refusal, put_on_one_line};

type Asked = Result<Answer, Refusal>;

struct Line {
    message: Vec<u8>,
    request: Bytes,
    may_linger: bool,
}

/// How long a settle waits for company. An agent's next check often follows at once, and would
/// otherwise wait out the settle's sync before starting its own.
const LINGER: Duration = Duration::from_millis(2);

/// Room for a whole batch, so that it takes one system call each way.
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Link(Arc<Shared>);

struct Shared {
    lines: mpsc::UnboundedSender<Line>,
    written: Notify,
    next_id: AtomicU64,
    listeners: Mutex<HashMap<u64, oneshot::Sender<Asked>>>,
}

impl Link {
    /// Needs a runtime, and lives as long as it does.
    pub fn open(home: Home) -> Self {
        let (lines, outgoing) = mpsc::unbounded_channel();
        let link = Self(Arc::new(Shared {
            lines,
            written: Notify::new(),
            next_id: AtomicU64::new(0),
            listeners: Mutex::default(),
        }));
        tokio::spawn(link.clone().carry(home, outgoing));
        link
    }

    /// Queues at once. Fails only if no answer came. Dropping a check's future withdraws the call.
    pub fn ask(&self, message: Message) -> impl Future<Output = Asked> + use<> {
        self.ask_about(message, Bytes::new())
    }

    /// The same, with a request that only the daemon needs to parse.
    pub fn ask_about(
        &self,
        message: Message,
        request: Bytes,
    ) -> impl Future<Output = Asked> + use<> {
        let (id, (listener, answer)) =
            (self.0.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        let patience = PATIENCE + message.wait.map_or(Duration::ZERO, Duration::from_secs_f64);
        let pending =
            Pending { link: self.clone(), id, answer, withdraws: message.op == Op::Check };
        let line = Line::of(Message { id: Some(&label(id)), ..message }, request);
        if line.message.len() + line.request.len() > LARGEST_MESSAGE_BYTES {
            let _ = listener.send(Err(Message::too_large()));
        } else {
            self.listeners().insert(id, listener);
            let _ = self.0.lines.send(line);
        }
        pending.answer(patience)
    }

    /// Waits until the link has next written all that it has. Work on the link's thread holds a
    /// message up before then, and overlaps with the daemon's after. Never ends if nothing is sent.
    pub async fn written(&self) {
        self.0.written.notified().await;
    }

    fn listeners(&self) -> MutexGuard<'_, HashMap<u64, oneshot::Sender<Asked>>> {
        self.0.listeners.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn carry(self, home: Home, mut outgoing: mpsc::UnboundedReceiver<Line>) {
        while let Some(first) = outgoing.recv().await {
            let Err(refusal) = self.converse(home.clone(), first, &mut outgoing).await;
            // Nothing that is reported as unanswered may reach the next daemon.
            while outgoing.try_recv().is_ok() {}
            self.listeners()
                .drain()
                .for_each(|(_, listener)| drop(listener.send(Err(refusal.clone()))));
        }
    }

    async fn converse(
        &self,
        home: Home,
        first: Line,
        outgoing: &mut mpsc::UnboundedReceiver<Line>,
    ) -> Result<std::convert::Infallible, Refusal> {
        let connected = tokio::task::spawn_blocking(move || Client::connect(&home, PATIENCE)).await;
        let stream = connected.map_err(|why| no_answer(why.into()))??.stream.into_inner();
        let mut stream = stream
            .set_nonblocking(true)
            .and_then(|()| UnixStream::from_std(stream))
            .map_err(no_answer)?;
        let (incoming, writer) = stream.split();
        let write = async {
            let (mut writer, mut lines) =
                (BufWriter::with_capacity(BUFFER_BYTES, writer), vec![first]);
            loop {
                let deadline = tokio::time::Instant::now() + LINGER;
                while lines.iter().all(|line| line.may_linger)
                    && timeout_at(deadline, outgoing.recv_many(&mut lines, usize::MAX))
                        .await
                        .is_ok()
                {}
                for line in lines.drain(..) {
                    let mut whole = Buf::chain(&line.message[..], line.request).chain(&b"\n"[..]);
                    writer.write_all_buf(&mut whole).await?;
                }
                writer.flush().await?;
                if outgoing.is_empty() {
                    self.0.written.notify_waiters();
                }
                outgoing.recv_many(&mut lines, usize::MAX).await;
            }
        };
        let read = async {
            let mut lines = BufReader::with_capacity(BUFFER_BYTES, incoming).lines();
            while let Some(line) = lines.next_line().await? {
                self.deliver(Answer::parse(line)?);
            }
            Err(io::ErrorKind::UnexpectedEof.into())
        };
        tokio::select! {
            biased;
            failed = read => failed,
            failed = write => failed,
        }
        .map_err(no_answer)
    }

    fn deliver(&self, answer: Answer) {
        let listener = answer.id.and_then(|id| self.listeners().remove(&id));
        match listener {
            Some(listener) => drop(listener.send(Ok(answer)).map_err(|unheard| self.undo(unheard))),
            None => self.undo(Ok(answer)),
        }
    }

    /// A hold that nobody heard of is for a call that will never leave.
    fn undo(&self, unheard: Asked) {
        if let Ok(Admitted { reservation_id, .. }) = unheard.and_then(|answer| answer.read()) {
            self.tell(Message {
                reservation_id: Some(reservation_id),
                ..Message::new(Op::Release)
            });
        }
    }

    fn tell(&self, message: Message) {
        let _ = self.0.lines.send(Line::of(message, Bytes::new()));
    }
}

impl Line {
    fn of(message: Message, mut request: Bytes) -> Self {
        if memchr::memchr2(b'\n', b'\r', &request).is_some() {
            let mut copy = request.to_vec();
            put_on_one_line(&mut copy);
            request = copy.into();
        }
        let (may_linger, mut message) = (message.op == Op::Settle, message.to_line());
        message.pop();
        Self { message, request, may_linger }
    }
}

fn label(id: u64) -> Box<RawValue> {
    to_raw_value(&id).expect("a number is JSON")
}

struct Pending {
    link: Link,
    id: u64,
    answer: oneshot::Receiver<Asked>,
    withdraws: bool,
}

impl Pending {
    async fn answer(mut self, patience: Duration) -> Asked {
        let answer = tokio::time::timeout(patience, &mut self.answer).await;
        self.withdraws &= answer.is_err();
        answer
            .ok()
            .and_then(Result::ok)
            .unwrap_or_else(|| Err(no_answer(io::ErrorKind::TimedOut.into())))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if !self.withdraws {
            return;
        }
        match self.answer.try_recv() {
            Ok(unheard) => self.link.undo(unheard),
            Err(_) => {
                self.link.tell(Message { id: Some(&label(self.id)), ..Message::new(Op::Cancel) })
            }
        }
    }
}
