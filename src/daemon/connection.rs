//! One client: lines in, lines out.

use std::io;
use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::sync::mpsc;

use super::job::{Answer, AnswerTo, Job};
use super::lines::{KEPT_BUFFER_BYTES, Lines};
use super::room::{Places, Room};
use super::turns::Turns;
use super::worker::Bench;
use crate::engine::Order;

/// A longer message is read on another thread, so that it holds up nobody else.
const LONGEST_INLINE_BYTES: usize = 2 << 20;
/// How often to look whether a client that has finished writing is still there to read.
const HANG_UP_LOOK: Duration = Duration::from_millis(20);

pub async fn serve(stream: std::os::unix::net::UnixStream, bench: Rc<Bench>) {
    let Ok(stream) = UnixStream::from_std(stream) else {
        return;
    };
    let mut connection = Connection {
        stream,
        lines: Lines::default(),
        places: Places::default(),
        turns: Turns::default(),
        unanswered: 0,
        attached: false,
        shut_down: false,
    };
    // A client that goes away is no fault of the daemon's.
    let _ = connection.converse(&bench).await;
    if connection.unanswered > 0 || connection.attached {
        bench.office.desk.see_off();
    }
    if connection.shut_down {
        if let Ok(mut mourners) = bench.office.mourners.lock() {
            mourners.extend(connection.stream.into_std());
        }
        bench.office.shutdown.notify_one();
    }
}

struct Connection {
    stream: UnixStream,
    lines: Lines,
    places: Places,
    turns: Turns,
    unanswered: usize,
    /// It has asked for something that ends with it.
    attached: bool,
    shut_down: bool,
}

impl Connection {
    async fn converse(&mut self, bench: &Bench) -> io::Result<()> {
        let (answer_to, mut answered) = mpsc::unbounded_channel::<Box<Answer>>();
        let (mut answers, mut out) = (Vec::new(), Vec::new());
        while self.unanswered > 0 || !(self.lines.ended || self.shut_down) {
            tokio::select! {
                biased;
                count = answered.recv_many(&mut answers, usize::MAX) => {
                    self.unanswered -= count;
                    for answer in answers.drain(..) {
                        // A change of policy has left it with a text to read.
                        if answer.job.is_unread_text() {
                            self.unanswered += 1;
                            inspect(bench, answer.job).await?;
                        } else {
                            self.turns.write(answer, &mut out);
                        }
                    }
                    self.stream.write_all(&out).await?;
                    out.clear();
                    out.shrink_to(KEPT_BUFFER_BYTES);
                }
                heard = self.hear(&bench.office.room) => {
                    heard?;
                    self.submit(bench, &answer_to).await?;
                }
            }
        }
        Ok(())
    }

    /// Waits for more bytes. Fails once the client has hung up.
    async fn hear(&mut self, room: &Room) -> io::Result<()> {
        if !self.lines.ended {
            let length = self.lines.unfinished();
            return self.places.read(room, length, self.lines.fill(&mut self.stream)).await;
        }
        // `socat` closes its sending half and still reads. An empty write tells that from a hang-up.
        rustix::io::write(&self.stream, &[])?;
        tokio::time::sleep(HANG_UP_LOOK).await;
        Ok(())
    }

    async fn submit(&mut self, bench: &Bench, answer_to: &AnswerTo) -> io::Result<()> {
        for line in self.lines.by_ref().filter(|line| !line.trim_ascii().is_empty()) {
            let mut job = read(bench, line, answer_to.clone()).await?;
            self.turns.give(&mut job);
            self.places.leave();
            self.shut_down |= matches!(job.order, Ok(Order::Shutdown));
            self.attached |= job.attaches();
            self.unanswered += 1;
            if job.is_unread_text() {
                inspect(bench, job).await?;
            } else {
                bench.jobs.send(job).map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
        }
        Ok(())
    }
}

/// A text with an `id` may be overtaken. One without holds up its connection, to keep the order.
async fn inspect(bench: &Bench, job: Job) -> io::Result<()> {
    let (room, has_id) = (bench.office.readers.room().await?, job.has_id());
    if !has_id {
        // Lets the connection's earlier messages reach the desk, since one may taint the session.
        tokio::task::yield_now().await;
    }
    let (office, jobs) = (bench.office.clone(), bench.jobs.clone());
    let inspecting = bench.office.readers.run(move || {
        drop((jobs.send(job.inspect(&office)), room));
    });
    if has_id { Ok(()) } else { Ok(inspecting.await?) }
}

async fn read(bench: &Bench, line: Bytes, answer_to: AnswerTo) -> io::Result<Job> {
    if line.len() <= LONGEST_INLINE_BYTES {
        return Ok(Job::read(&bench.reader.borrow(), line, answer_to));
    }
    // The newest reader, since a second reading would hold up the desk.
    let reader = bench.office.desk.catch_up();
    Ok(tokio::task::spawn_blocking(move || Job::read(&reader, line, answer_to)).await?)
}
