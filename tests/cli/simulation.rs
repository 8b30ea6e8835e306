//! The engine and its log against the model, under crashes, power cuts, a failing disk, clock
//! steps, policy edits and retries. `PAVEO_TEST_SEEDS` makes the run longer.

use fastrand::Rng;
use paveo::money::Usd;
use serde_json::{Value, json};

use crate::disk::{Disk, Fault};
use crate::harness::{checking, count_from, policy, settling, usd};
use crate::model::{Bucket, Call, Fate, Grant, HOUR, Model, Scope};
use crate::rig::Rig;

const PRINCIPALS: [Option<&str>; 3] = [None, Some("a"), Some("b")];
const SESSIONS: [Option<&str>; 2] = [None, Some("s")];

struct Trial {
    rng: Rng,
    rig: Rig,
    disk: Disk,
    model: Model,
    /// Every reply that names a record.
    answers: Vec<Value>,
    faults: usize,
    /// A call has failed since the engine opened, which is its only excuse for refusing.
    wounded: bool,
}

impl Trial {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn whose(&mut self) -> Bucket {
        (self.pick(&PRINCIPALS), self.pick(&SESSIONS))
    }

    /// Asks until an answer comes, as a client would.
    fn ask(&mut self, message: &Value) -> Value {
        loop {
            if let Some(reply) = self.try_ask(message) {
                return reply;
            }
        }
    }

    /// `None` if a fault took the answer, and the engine with it.
    fn try_ask(&mut self, message: &Value) -> Option<Value> {
        self.tempt_fate(6);
        let Self { rig, disk, .. } = self;
        let reply = disk.under(|| rig.try_ask(message));
        let struck = disk.struck;
        disk.mend();
        self.faults += usize::from(struck.is_some());
        self.wounded |= matches!(struck, Some(Fault::Error | Fault::Full));
        match reply {
            _ if struck == Some(Fault::Death) => {}
            Ok(reply) => {
                // A status gives the log's head, and an empty log has none.
                let is_empty = message["op"] == "status" && reply["seq"] == 0;
                self.answers.extend(reply.get("seq").filter(|_| !is_empty).map(|_| reply.clone()));
                return Some(reply);
            }
            Err(refusal) => {
                assert!(self.wounded, "{refusal}");
                let goes_on = rig.is_up() && disk.under(|| rig.try_ask(message)).is_ok();
                assert!(!goes_on, "an engine that failed to record has answered again");
            }
        }
        self.crash();
        None
    }

    fn tempt_fate(&mut self, one_in: u8) {
        if self.rng.u8(..one_in) == 0 {
            let fault = self.pick(&[Fault::Short, Fault::Error, Fault::Full, Fault::Death]);
            let reach = self.pick(&[3, 12]);
            self.disk.cue(fault, self.rng.usize(..reach));
        }
    }

    fn crash(&mut self) {
        self.rig.crash();
        self.wounded = false;
        self.disk.lose_process();
        if self.rng.bool() {
            self.disk.lose_power(&self.rig.home);
        }
        // Elapsed time dies with the process, which leaves the clock to say what is overdue,
        // unless an expiry had reached the log.
        for call in self.model.calls.iter_mut().filter(|call| call.fate == Fate::Open) {
            let id = &call.admitted["reservation_id"];
            if call.life <= 0 && survivors(&self.rig, "expire").any(|r| r["reservation_id"] == *id)
            {
                call.fate = Fate::Expired;
            }
            call.life = call.at + call.ttl - self.model.clock;
        }
    }

    fn edit(&mut self) {
        let scope = Scope {
            id: self.pick(&["x", "y", "z"]),
            period: self.pick(&["hour", "hour", "day", "session", "total"]),
            per: self.pick(&[None, None, Some("principal"), Some("session")]),
            agent: self.pick(&[None, None, Some("default"), Some("other")]),
        };
        let (limit, budgets) = (self.rng.u64(20..400), &mut self.model.budgets);
        match self.rng.u8(..5) {
            0 if !budgets.is_empty() => budgets[0].1 = limit,
            1 if budgets.len() > 1 => drop(budgets.remove(0)),
            2 if !budgets.is_empty() => self.model.offset = 19_800 - self.model.offset,
            _ => {
                budgets.retain(|(other, _)| other.id != scope.id);
                budgets.push((scope, limit));
            }
        }
        let written = budgets.iter().map(|(scope, limit)| {
            json!({
                "id": scope.id, "period": scope.period, "per": scope.per,
                "agents": scope.agent.map(|agent| [agent]), "limit_usd": dollars(*limit),
            })
            .to_string()
        });
        let text = policy(&written.collect::<Vec<_>>().join(", "));
        let zone = ["UTC", "Asia/Kolkata"][usize::from(self.model.offset > 0)];
        self.rig.edit(&format!("{text}timezone: {zone}\naudit: {{segment_bytes: 20000}}"));
    }

    fn check(&mut self) {
        let (agent, whose) = (self.pick(&["default", "other"]), self.whose());
        let (cents, ttl) = (self.rng.u64(1..40), self.rng.i64(1..2 * HOUR));
        let budgets = self.model.budgets.iter();
        let rooms = budgets.filter(|(s, _)| s.covers(agent)).map(|budget| {
            let [limit, spent, held] = self.model.balance(budget, budget.0.bucket(whose));
            limit.saturating_sub(spent + held)
        });
        let fields = json!({"agent": agent, "principal": whose.0, "session": whose.1, "ttl": ttl});
        let (room, mut message) = (rooms.min(), checking(cents, fields));
        message["key"] = self.rng.u64(..).to_string().into();
        let reply = self.ask(&message);
        match room.map(|room| room.checked_sub(cents)) {
            None => assert_eq!(reply["reason"], "no_budget"),
            Some(None) => assert_eq!(reply["reason"], "budget_exceeded"),
            Some(Some(left)) => {
                assert_eq!(usd(&reply["remaining_usd"]), dollars(left));
                self.model.calls.push(Call {
                    admitted: reply,
                    agent,
                    whose,
                    cents,
                    at: self.model.clock,
                    ttl,
                    life: ttl,
                    fate: Fate::Open,
                });
            }
        }
    }

    /// Settles or releases a recent call, whether or not it is still open.
    fn close(&mut self) {
        let (count, back) = (self.model.calls.len(), self.rng.usize(1..8));
        let Some(call) = self.model.calls.get_mut(count.wrapping_sub(back)) else {
            return;
        };
        let (fate, message) = if self.rng.u8(..4) == 0 {
            let id = &call.admitted["reservation_id"];
            (Fate::Released, json!({"op": "release", "reservation_id": id}))
        } else {
            let cents = self.rng.u64(1..=call.cents);
            (Fate::Settled(cents), settling(&call.admitted, cents))
        };
        if call.fate <= Fate::Released {
            call.fate = fate;
        }
        let cost = match call.fate {
            Fate::Settled(cents) => cents,
            _ => 0,
        };
        assert_eq!(usd(&self.ask(&message)["cost_usd"]), dollars(cost));
    }

    fn grant(&mut self) {
        let (scope, _) = self.pick(&self.model.budgets.clone());
        let bucket = scope.bucket(self.whose());
        let bucket = self.rng.bool().then_some(bucket);
        let (cents, (principal, session)) = (self.rng.u64(1..60), bucket.unwrap_or_default());
        let grant = json!({
            "op": "grant", "budget": scope.id, "usd": dollars(cents),
            "all": bucket.is_none(), "principal": principal, "session": session,
        });
        // A grant is not safe to repeat, so the log says what became of an unanswered one.
        let before = survivors(&self.rig, "grant").count();
        if self.try_ask(&grant).is_some() || survivors(&self.rig, "grant").count() > before {
            let window = self.model.window(scope);
            self.model.grants.push(Grant { scope, window, bucket, cents });
        }
    }

    fn tick(&mut self) {
        if self.rng.u8(..4) == 0 {
            self.rig.set_clock(self.rng.i64(-3 * HOUR..12 * HOUR));
        } else {
            let seconds = self.rng.u32(..2400);
            self.rig.pass(seconds);
            let calls = self.model.calls.iter_mut();
            calls.for_each(|call| call.life -= i64::from(seconds));
        }
        self.model.clock = self.model.clock.max(self.rig.now.wall.as_second());
        // The engine knows of a time that has passed only if a record shows it.
        self.ask(&json!({"op": "resume"}));
    }

    fn restart(&mut self) {
        if self.rng.u8(..3) > 0 {
            self.tempt_fate(3);
            let _ = self.disk.under(|| self.rig.try_shut_down());
            self.disk.mend();
        }
        self.crash();
        if self.rng.u8(..3) == 0 {
            let _ = std::fs::remove_file(self.rig.home.path("snapshot"));
        }
    }

    fn compare(&mut self) {
        self.model.catch_up();
        let faults = self.faults;
        let status = self.ask(&json!({"op": "status"}));
        // An edit waits, and nothing is admitted, while no copy of it can be kept.
        if self.faults > faults {
            return self.compare();
        }
        self.model.catch_up();
        let open = self.model.calls.iter().filter(|c| c.fate == Fate::Open);
        assert_eq!(status["open_holds"], open.count());
        let everyone = PRINCIPALS.map(|principal| SESSIONS.map(|session| (principal, session)));
        for budget @ (scope, _) in &self.model.budgets {
            for bucket in everyone.as_flattened().iter().map(|w| scope.bucket(*w)) {
                let row = status["budgets"].as_array().unwrap().iter().find(|row| {
                    row["id"] == scope.id
                        && (row["principal"].as_str(), row["session"].as_str()) == bucket
                });
                let expected = self.model.balance(budget, bucket).map(dollars);
                let amounts = row.map_or([expected[0], Usd::ZERO, Usd::ZERO], |row| {
                    ["limit_usd", "spent_usd", "held_usd"].map(|field| usd(&row[field]))
                });
                assert_eq!(amounts, expected, "{} {bucket:?}", scope.id);
            }
        }
    }
}

fn dollars(cents: u64) -> Usd {
    format!("{cents}e-2").parse().unwrap()
}

/// The records of one kind that recovery will find: those before the first that is damaged.
fn survivors(rig: &Rig, decision: &str) -> impl Iterator<Item = Value> + use<> {
    let (log, wanted) = (rig.home.log(), format!(r#""decision":"{decision}""#));
    let whole = log.lines().take_while(|line| !line.contains('\0'));
    let found = whole.filter(|line| line.contains(&wanted)).map_while(|line| line.parse().ok());
    found.collect::<Vec<_>>().into_iter()
}

#[test]
fn no_fault_loses_an_answer_or_moves_a_cent() {
    for seed in 0..count_from("PAVEO_TEST_SEEDS", 4) {
        println!("seed {seed}");
        let (rig, mut rng) = (Rig::new(""), Rng::with_seed(seed as u64));
        let model = Model { clock: rig.now.wall.as_second(), ..Model::default() };
        let disk = Disk::new(rng.fork());
        let mut trial =
            Trial { rng, rig, disk, model, answers: Vec::new(), faults: 0, wounded: false };
        trial.edit();
        for _ in 0..400 {
            trial.compare();
            match trial.rng.u8(..100) {
                0..40 => trial.check(),
                40..70 => trial.close(),
                70..75 => trial.grant(),
                75..89 => trial.tick(),
                89..97 => trial.edit(),
                _ => trial.restart(),
            }
        }
        trial.compare();
        let (home, admissions) = (&trial.rig.home, trial.model.calls.len());
        assert!(admissions > 0 && (trial.faults > 10 || cfg!(not(target_os = "linux"))));
        home.assert_recorded(&trial.answers);
        assert_eq!(home.run(&["verify", "--json"]).exits(0).json()["admissions"], admissions);
    }
}
