//! The one decision point.
//!
//! A [`Reader`] turns a message into an [`Order`] without touching state. The [`Engine`] carries
//! orders out one at a time, adding records to a batch; no reply may leave before the
//! [`commit`](Engine::commit) that follows it.

mod admit;
mod alerts;
mod assess;
mod control;
mod enact;
mod fit;
mod gate;
mod journal;
mod leasing;
mod order;
mod purse;
mod recall;
mod record;
mod rehearsal;
mod reload;
mod repair;
mod runs;
mod secret;
mod settle;
mod sharing;
mod snapshot;
mod state;
mod tenancy;
mod tools;
mod verify;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

pub use admit::{Contested, Patience};
pub use alerts::Alert;
pub use assess::estimate;
pub use gate::Text;
pub use order::{Check, Order, Reader};
pub use record::{Decision, Record};
pub use rehearsal::Rehearsal;
pub use reload::policy_for;
pub use repair::{Repaired, repair};
pub use snapshot::saved_head;
pub use state::{Decoded, State};
pub use tools::ToolCheck;
pub use verify::{Verified, verify};

use self::journal::{Journal, OpenError};
use self::leasing::Sharing;
use self::recall::Recall;
use self::reload::{PolicyFile, Trouble};
use self::secret::Secret;
use crate::audit::Syncer;
use crate::gate::Contexts;
use crate::home::Home;
use crate::policy::Policy;
use crate::prices::Table;
use crate::protocol::{Refusal, Reply};
use crate::providers::Lesson;
use crate::rules::guard::Homes;

/// Periods follow the wall clock, and durations a clock that cannot be set.
#[derive(Clone, Copy)]
pub struct Moment {
    pub wall: Timestamp,
    pub elapsed: Instant,
}

impl Moment {
    pub fn now() -> Self {
        Self { wall: Timestamp::now(), elapsed: Instant::now() }
    }
}

pub struct Engine {
    home: Home,
    journal: Journal,
    secret: Secret,
    table: Arc<Table>,
    policy_file: PolicyFile,
    /// The last good policy.
    policy: Option<Arc<Policy>>,
    trouble: Option<Trouble>,
    warnings: Arc<[String]>,
    edition: u64,
    elapsed: Instant,
    /// When each hold's time is up, soonest first.
    expiries: BinaryHeap<Reverse<(Instant, u64)>>,
    recall: Recall,
    contexts: Contexts,
    alerts: Vec<Alert>,
    sharing: Sharing,
    homes: Arc<Homes>,
    /// What settling each open hold will teach, by the number of its record.
    lessons: foldhash::HashMap<u64, Lesson>,
}

impl Engine {
    /// Recovers a home. The caller holds its lock.
    pub fn open(home: Home, now: Moment) -> Result<Self, Refusal> {
        let cannot_open = |why: OpenError| match why {
            OpenError::Damaged(_) => Refusal::unavailable(
                why.to_string(),
                "`paveo repair` keeps what there is and opens a new chain.",
            ),
            OpenError::Io(why) => Refusal::unavailable(
                format!("{} cannot be opened: {why}", home.folder().display()),
                "Check its disk and permissions.",
            ),
        };
        let journal = Journal::open(&home, now.wall).map_err(cannot_open)?;
        let secret =
            Secret::load_or_create(&home.secret()).map_err(|why| cannot_open(why.into()))?;
        let expiries = journal.state().ledger.holds().iter().map(|(&seq, hold)| {
            let left = Duration::try_from(hold.ticket.expires_at.duration_since(journal.now()));
            Reverse((now.elapsed + left.unwrap_or_default(), seq))
        });
        let mut engine = Self {
            expiries: expiries.collect(),
            recall: Recall::new().map_err(|why| cannot_open(why.into()))?,
            lessons: Default::default(),
            contexts: Contexts::default(),
            alerts: Vec::new(),
            sharing: Sharing::default(),
            homes: Arc::new(homes(&home)),
            table: load_table(&home)?,
            policy_file: PolicyFile::new(&home),
            policy: None,
            trouble: None,
            warnings: Arc::default(),
            edition: 0,
            elapsed: now.elapsed,
            journal,
            secret,
            home,
        };
        engine.advance(now);
        engine.commit().map(|()| engine)
    }

    /// Catches up with the time and the policy file. Comes before every batch of orders.
    pub fn advance(&mut self, now: Moment) {
        self.elapsed = now.elapsed;
        self.journal.set_time(now.wall);
        // A failure to record stays in the journal, which refuses whatever comes next.
        let _ = self.expire_due().and_then(|()| {
            self.follow_policy();
            self.turn_periods()?;
            self.follow_leases()
        });
    }

    fn turn_periods(&mut self) -> Result<(), Refusal> {
        let (Some(policy), now) = (&self.policy, self.journal.now()) else {
            return Ok(());
        };
        let ended = self
            .journal
            .state()
            .ledger
            .accounts()
            .iter()
            .filter(|account| account.window.has_ended(now));
        let turns = ended.map(|account| Record {
            budget: Some(account.budget.id.clone()),
            window: Some(account.budget.period.window(now, &policy.timezone)),
            ..Record::of(Decision::Period)
        });
        turns
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|turn| self.journal.write(turn).map(drop))
    }

    pub fn reader(&self) -> Reader {
        Reader {
            policy: self.usable_policy().cloned(),
            secret: self.secret,
            recall: self.recall.clone(),
            homes: self.homes.clone(),
            edition: self.edition,
        }
    }

    fn usable_policy(&self) -> Result<&Arc<Policy>, Refusal> {
        usable(self.policy.as_ref(), self.trouble.as_ref())
    }

    /// Counts changes of policy. An order from a reader of another edition must be read again.
    pub fn edition(&self) -> u64 {
        self.edition
    }

    /// Carries out an order at once. A check that may wait goes to [`admit`](Self::admit).
    pub fn execute(&mut self, order: &Order) -> Reply {
        let reply = match order {
            Order::Check(check) => Ok(self.admit_now(check)),
            Order::Tool(check) => self.admit_tool(check, None),
            Order::Inspected(inspected) => self.decide_on_text(inspected),
            Order::Text(_) => Err(Refusal::no_answer("the policy changed while the text was read")),
            Order::Price(check, estimate) => Ok(self.foresee(check, estimate.clone())),
            Order::Settle(id, receipt) => self.settle(*id, receipt),
            Order::Release(id) => self.release(*id),
            Order::Grant(grant) => self.grant(grant),
            Order::Run { who, limit, .. } => self.open_run(who, *limit),
            Order::End(run) => self.end_run(run),
            Order::Status => Ok(Reply::Status(Box::new(self.status()))),
            Order::Stop => {
                self.journal.write(Record::of(Decision::Stop)).map(|seq| Reply::Stop { seq })
            }
            Order::Resume => {
                self.journal.write(Record::of(Decision::Resume)).map(|seq| Reply::Resume { seq })
            }
            Order::Reload => self.reload(),
            Order::Nothing | Order::Cancel | Order::Shutdown => Ok(Reply::Done { ok: true }),
        };
        reply.unwrap_or_else(Reply::from)
    }

    fn reload(&mut self) -> Result<Reply, Refusal> {
        self.table = load_table(&self.home)?;
        self.policy_file.forget();
        self.follow_policy();
        self.follow_leases()?;
        Ok(Reply::Done { ok: true })
    }

    /// Writes the batch. Its replies must wait for the syncer, which needs no engine.
    pub fn write_batch(&mut self) -> Result<Option<Syncer>, Refusal> {
        self.journal.write_batch()
    }

    /// Takes the news that a syncer failed. Everything is refused from here on.
    pub fn fail(&mut self, error: &io::Error) -> Refusal {
        self.journal.fail(error)
    }

    /// Puts the batch on disk, as durably as the policy asks.
    pub fn commit(&mut self) -> Result<(), Refusal> {
        let syncer = self.write_batch()?;
        syncer.map_or(Ok(()), Syncer::sync).map_err(|error| self.fail(&error))
    }

    /// For about once a second: bounds what `audit.sync: false` can lose.
    pub fn keep_house(&mut self) {
        self.renew_warnings();
        let _ = self.journal.sync();
    }

    /// Syncs and saves a snapshot. Nothing is recorded after this, since the lock will be let go.
    pub fn close_down(&mut self) -> Result<(), Refusal> {
        let closed = self.journal.checkpoint();
        self.journal.close();
        closed
    }

    /// What every command should tell its user.
    pub fn warnings(&self) -> Arc<[String]> {
        self.warnings.clone()
    }

    fn renew_warnings(&mut self) {
        let trouble = self.trouble.as_ref().map(Trouble::warning);
        let stale = self.table.staleness(self.journal.now());
        self.warnings = trouble.into_iter().chain(stale).chain(self.shared_warnings()).collect();
    }
}

fn usable<P>(policy: Option<P>, trouble: Option<&Trouble>) -> Result<P, Refusal> {
    match trouble {
        Some(Trouble::Fatal(refusal)) => Err(refusal.clone()),
        _ => policy.ok_or_else(|| {
            Refusal::unavailable("no policy is in force", "Run `paveo policy lint`.")
        }),
    }
}

fn homes(home: &Home) -> Homes {
    let mut paveo = vec![home.folder().to_owned()];
    paveo.extend(home.policy().parent().filter(|config| *config != home.folder()).map(Into::into));
    Homes::new(std::env::home_dir(), paveo)
}

pub fn load_table(home: &Home) -> Result<Arc<Table>, Refusal> {
    Table::load(&home.prices()).map(Arc::new).map_err(|why| {
        Refusal::unavailable(
            format!("{} cannot be used: {why}", home.prices().display()),
            "Remove it, then run `paveo price update`.",
        )
    })
}
