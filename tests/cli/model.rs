//! The engine against a model that keeps no balances: it adds up every call each time it is asked.

use fastrand::Rng;
use paveo::money::Usd;
use serde_json::{Value, json};

use crate::harness::{checking, policy, settling, usd};
use crate::rig::Rig;

const HOUR: i64 = 3600;
const PRINCIPALS: [Option<&str>; 3] = [None, Some("a"), Some("b")];
const SESSIONS: [Option<&str>; 2] = [None, Some("s")];

type Bucket = (Option<&'static str>, Option<&'static str>);

/// Which calls a budget counts. Its limit may change without touching its grants.
#[derive(Clone, Copy, PartialEq)]
struct Scope {
    id: &'static str,
    period: &'static str,
    per: Option<&'static str>,
    agent: Option<&'static str>,
}

struct Grant {
    scope: Scope,
    window: i64,
    /// `None` is every bucket.
    bucket: Option<Bucket>,
    cents: u64,
}

/// In the order that one replaces another.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fate {
    Open,
    Expired,
    Released,
    Settled(u64),
}

struct Call {
    admitted: Value,
    agent: &'static str,
    whose: Bucket,
    cents: u64,
    at: i64,
    ttl: i64,
    /// Seconds until it expires.
    life: i64,
    fate: Fate,
}

#[derive(Default)]
struct Model {
    budgets: Vec<(Scope, u64)>,
    /// The time zone's, in seconds.
    offset: i64,
    /// The latest that the wall clock has shown.
    clock: i64,
    calls: Vec<Call>,
    grants: Vec<Grant>,
}

impl Scope {
    fn covers(self, agent: &str) -> bool {
        self.agent.is_none_or(|covered| covered == agent)
    }

    fn bucket(self, (principal, session): Bucket) -> Bucket {
        (
            principal.filter(|_| self.per == Some("principal")),
            session.filter(|_| self.per == Some("session") || self.period == "session"),
        )
    }
}

impl Model {
    fn window(&self, scope: Scope) -> i64 {
        match scope.period {
            "hour" => self.clock - (self.clock + self.offset) % HOUR,
            "day" => self.clock - (self.clock + self.offset) % (24 * HOUR),
            _ => 0,
        }
    }

    /// The limit with grants, what is spent and what is held.
    fn balance(&self, &(scope, limit): &(Scope, u64), bucket: Bucket) -> [u64; 3] {
        let grants = self.grants.iter().filter(|grant| {
            grant.scope == scope && grant.bucket.is_none_or(|given| given == bucket)
        });
        let mut balance = [limit + grants.map(|grant| grant.cents).sum::<u64>(), 0, 0];
        for call in self.calls.iter().filter(|call| {
            scope.covers(call.agent)
                && scope.bucket(call.whose) == bucket
                && call.at >= self.window(scope)
        }) {
            match call.fate {
                Fate::Open => balance[2] += call.cents,
                Fate::Expired => balance[1] += call.cents,
                Fate::Released => {}
                Fate::Settled(cents) => balance[1] += cents,
            }
        }
        balance
    }

    fn catch_up(&mut self) {
        for call in &mut self.calls {
            if call.fate == Fate::Open && call.life <= 0 {
                call.fate = Fate::Expired;
            }
        }
        let budgets = self.budgets.iter();
        let live: Vec<_> = budgets.map(|&(s, _)| (s, self.window(s))).collect();
        self.grants.retain(|grant| live.contains(&(grant.scope, grant.window)));
    }
}

struct Trial {
    rng: Rng,
    rig: Rig,
    model: Model,
}

impl Trial {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn whose(&mut self) -> Bucket {
        (self.pick(&PRINCIPALS), self.pick(&SESSIONS))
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
        self.rig
            .edit(&format!("{text}timezone: {zone}\naudit: {{sync: false, segment_bytes: 20000}}"));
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
        let reply = self.rig.ask(&checking(cents, fields));
        match rooms.min().map(|room| room.checked_sub(cents)) {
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
        assert_eq!(usd(&self.rig.ask(&message)["cost_usd"]), dollars(cost));
    }

    fn grant(&mut self) {
        let (scope, _) = self.pick(&self.model.budgets.clone());
        let bucket = Some(scope.bucket(self.whose())).filter(|_| self.rng.bool());
        let (cents, (principal, session)) = (self.rng.u64(1..60), bucket.unwrap_or_default());
        self.rig.ask(&json!({
            "op": "grant", "budget": scope.id, "usd": dollars(cents),
            "all": bucket.is_none(), "principal": principal, "session": session,
        }));
        self.model.grants.push(Grant { scope, window: self.model.window(scope), bucket, cents });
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
        self.rig.ask(&json!({"op": "resume"}));
    }

    fn restart(&mut self) {
        let live = self.rig.status();
        match self.rng.u8(..3) {
            0 => self.rig.crash(),
            1 => self.rig.shut_down(),
            _ => {
                self.rig.shut_down();
                self.rig.home.remove("snapshot");
            }
        }
        // Elapsed time dies with the process, which leaves the clock to say what is overdue.
        let mut overdue = false;
        for call in &mut self.model.calls {
            call.life = call.at + call.ttl - self.model.clock;
            overdue |= call.fate == Fate::Open && call.life <= 0;
        }
        if !overdue {
            assert_eq!(self.rig.status(), live);
        }
    }

    fn compare(&mut self) {
        self.model.catch_up();
        let status = self.rig.status();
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

#[test]
fn the_engine_agrees_with_the_model_and_its_log_with_both() {
    for seed in 0..8 {
        println!("seed {seed}");
        let rig = Rig::new("");
        let model = Model { clock: rig.now.wall.as_second(), ..Model::default() };
        let rng = Rng::with_seed(seed);
        let mut trial = Trial { rng, rig, model };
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
        let admissions = trial.model.calls.len();
        assert!(admissions > 20, "the trial hardly admitted a call");
        let verified = trial.rig.home.run(&["verify", "--json"]).exits(0).json();
        assert_eq!(verified["admissions"], admissions);
    }
}
