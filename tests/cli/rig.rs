//! The engine in this process, on a clock that the test turns.

use std::time::{Duration, Instant};

use jiff::SignedDuration;
use paveo::engine::{Engine, Moment, Repaired};
use paveo::protocol::{Refusal, Reply};
use serde_json::{Value, json};

use crate::harness::{Home, checking, settling};

const START: &str = "2031-03-04T10:20:00Z";
/// Stands in for the embedded price table, which would take most of each restart to read.
const TABLE: &str = r#"{"paveo_prices":1,"date":"2999-01-01","sources":[]}
[["m"],{"shape":"openai","periods":[{"cards":[{"usd":{"input":"1","output":"1"}}]}]}]"#;

pub struct Rig {
    engine: Option<Engine>,
    pub home: Home,
    pub now: Moment,
}

impl Rig {
    pub fn new(policy: &str) -> Self {
        let home = Home::with_policy(policy);
        home.write("prices.jsonl", TABLE);
        Self {
            engine: None,
            home,
            now: Moment { wall: START.parse().unwrap(), elapsed: Instant::now() },
        }
    }

    fn files(&self) -> paveo::home::Home {
        paveo::home::Home::find(Some(&self.home.folder())).unwrap()
    }

    /// At the rig's time, first recovering from disk if it is down.
    pub fn engine(&mut self) -> &mut Engine {
        self.try_engine().unwrap()
    }

    fn try_engine(&mut self) -> Result<&mut Engine, Refusal> {
        let open = self.engine.take().map_or_else(|| Engine::open(self.files(), self.now), Ok);
        let engine = self.engine.insert(open?);
        engine.advance(self.now);
        Ok(engine)
    }

    /// Answers as the socket would.
    pub fn ask(&mut self, message: &Value) -> Value {
        self.try_ask(message).unwrap()
    }

    /// Fails if the log cannot be opened or written.
    pub fn try_ask(&mut self, message: &Value) -> Result<Value, Refusal> {
        let engine = self.try_engine()?;
        let (_, order) = engine.reader().read(message.to_string().as_bytes());
        let reply = order.map_or_else(Reply::from, |order| engine.execute(&order));
        engine.commit().map(|()| serde_json::to_value(reply).unwrap())
    }

    pub fn is_up(&self) -> bool {
        self.engine.is_some()
    }

    pub fn status(&mut self) -> Value {
        self.ask(&json!({"op": "status"}))
    }

    /// What the first budget has left.
    pub fn left(&mut self) -> Value {
        self.status()["budgets"][0]["left_usd"].take()
    }

    #[track_caller]
    pub fn spend(&mut self, cents: u64) {
        let admitted = self.ask(&checking(cents, json!({})));
        let settled = self.ask(&settling(&admitted, cents));
        assert_eq!(settled["decision"], "settle", "{admitted}");
    }

    pub fn pass(&mut self, seconds: u32) {
        self.now.elapsed += Duration::from_secs(seconds.into());
        self.set_clock(seconds.into());
    }

    /// Moves the wall clock alone.
    pub fn set_clock(&mut self, by_seconds: i64) {
        self.now.wall += SignedDuration::from_secs(by_seconds);
    }

    pub fn edit(&mut self, policy: &str) {
        // File times are coarser than a test's edits, so each edit also changes the length.
        let padding = self.home.read("policy.yaml").len() + 1;
        let padded = format!("{:#<padding$}", format!("{policy}\n"));
        self.home.write("policy.yaml", padded);
    }

    pub fn crash(&mut self) {
        self.engine = None;
    }

    pub fn shut_down(&mut self) {
        self.try_shut_down().unwrap();
    }

    pub fn try_shut_down(&mut self) -> Result<(), Refusal> {
        self.engine.take().map_or(Ok(()), |mut engine| engine.close_down())
    }

    pub fn repair(&mut self) -> Repaired {
        self.crash();
        paveo::engine::repair(&self.files(), self.now.wall).unwrap()
    }
}
