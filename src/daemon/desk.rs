//! The single writer: the engine and the queue in front of it, which workers take turns at.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use tokio::sync::{Notify, mpsc};

use super::alerts::Alerter;
use super::attached::Attached;
use super::job::{Job, Outbox};
use super::queue::Queue;
use crate::engine::{Engine, Moment, Order, Reader, Text};
use crate::protocol::{ErrorKind, Refusal, Reply};

pub struct Desk {
    inner: Mutex<Inner>,
    /// A call joined the queue, so the next deadline may be sooner.
    pub queued: Notify,
    alerter: Alerter,
}

struct Inner {
    engine: Engine,
    queue: Queue,
    attached: Attached,
}

impl Desk {
    pub fn new(engine: Engine) -> Self {
        Self {
            inner: Mutex::new(Inner {
                engine,
                queue: Queue::default(),
                attached: Attached::default(),
            }),
            queued: Notify::new(),
            alerter: Alerter::default(),
        }
    }

    /// Decides a batch, puts it on disk, and only then answers. With no jobs, it does what the
    /// passing of time calls for. Returns the reader for later messages.
    pub fn serve(&self, jobs: impl Iterator<Item = Job>) -> Reader {
        catch_unwind(AssertUnwindSafe(|| self.decide_and_commit(|_| {}, jobs)))
            .unwrap_or_else(|_| abandon())
    }

    /// Gives the engine news, and the calls that waited for it the first look.
    pub fn tell(&self, news: impl FnOnce(&mut Engine)) {
        catch_unwind(AssertUnwindSafe(|| self.decide_and_commit(news, std::iter::empty())))
            .unwrap_or_else(|_| abandon());
    }

    pub fn consult<T>(&self, look: impl FnOnce(&mut Engine) -> T) -> T {
        look(&mut self.lock().engine)
    }

    fn decide_and_commit(
        &self,
        news: impl FnOnce(&mut Engine),
        jobs: impl Iterator<Item = Job>,
    ) -> Reader {
        let mut outbox = Outbox::default();
        let mut inner = self.lock();
        let Inner { engine, queue, attached } = &mut *inner;
        // Every job was sent before now, so this one look at the policy file serves them all.
        let now = Moment::now();
        engine.advance(now);
        news(engine);
        for mut job in jobs {
            job.refresh(engine);
            match job.order {
                Ok(ref order) if Queue::is_for(order, engine) => {
                    if queue.join(engine, job, now.elapsed, &mut outbox) {
                        self.queued.notify_one();
                    }
                }
                _ => {
                    if matches!(job.order, Ok(Order::Cancel)) {
                        queue.withdraw(&job, &mut outbox);
                    }
                    let reply = job.execute(engine);
                    outbox.push(job, reply);
                }
            }
        }
        queue.serve(engine, now.elapsed, &mut outbox);
        outbox.statuses().for_each(|status| status.waiting = queue.len());
        outbox.iter().for_each(|(job, reply)| attached.note(job, reply));
        let (written, reader, warnings) =
            (engine.write_batch(), engine.reader(), engine.warnings());
        let alerts = engine.take_alerts();
        drop(inner);

        let synced = written.and_then(|syncer| {
            let synced = syncer.map_or(Ok(()), |syncer| syncer.sync());
            synced.map_err(|error| self.lock().engine.fail(&error))
        });
        outbox.send(synced.as_ref().err(), &warnings);
        alerts.into_iter().filter(|_| synced.is_ok()).for_each(|alert| self.alerter.raise(alert));
        reader
    }

    /// Carries out an order of the daemon's own, and returns once that is on disk.
    pub fn execute(&self, order: Order) -> Reply {
        let (answer_to, mut answered) = mpsc::unbounded_channel();
        self.serve(std::iter::once(Job::own(order, answer_to)));
        // A check may be waiting for a lease.
        answered
            .blocking_recv()
            .map_or_else(|| Refusal::no_answer("it got no answer").into(), |answer| answer.reply)
    }

    /// The newest reader, and the injection that a text's session has read.
    pub fn brief(&self, text: &Text) -> (Reader, Option<String>) {
        let engine = &mut self.lock().engine;
        engine.advance(Moment::now());
        (engine.reader(), engine.context_for(text))
    }

    pub fn catch_up(&self) -> Reader {
        self.serve(std::iter::empty())
    }

    /// Does what a client's leaving calls for.
    pub fn see_off(&self) {
        // In a shutdown it is the daemon that hangs up, and doors settle with the next one.
        if let Inner { engine, queue, attached } = &mut *self.lock()
            && !queue.is_closed()
        {
            engine.advance(Moment::now());
            attached.close_orphans(engine);
        }
        self.catch_up();
    }

    pub fn keep_house(&self) {
        self.see_off();
        self.lock().engine.keep_house();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.lock().queue.next_deadline()
    }

    pub fn turn_waiters_away(&self) {
        self.lock().queue.close();
        self.catch_up();
    }

    pub fn close_down(&self) -> Result<(), Refusal> {
        self.lock().engine.close_down()
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(|_| abandon())
    }
}

/// After a panic the state cannot be trusted. The next daemon recovers from disk.
fn abandon() -> ! {
    std::process::exit(ErrorKind::PolicyUnavailable.exit_code().into())
}
