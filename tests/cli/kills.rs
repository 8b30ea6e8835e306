//! The real daemon, killed again and again under mixed load. `PAVEO_TEST_KILLS` says how often.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Home, Socket, checking, count_from, eventually, race, settling};

const CLIENTS: usize = 8;
/// Less than a round would spend, so that many kills come at the ceiling.
const CENTS_A_ROUND: u64 = 100;

const POLICY: &str = "version: 1
budgets: [{id: all, period: total, limit_usd: 0}]
agents: [{id: default, models: {allow: ['*']}, tools: {allow: [{name: look}]}}]
prices: {flat: {input_per_mtok: 0, output_per_mtok: 10000}}
audit: {segment_bytes: 100000}";

/// Takes up where the last daemon left it, by asking again.
struct Client {
    rng: Rng,
    next: Value,
    answers: Vec<Value>,
    /// What the provider would have billed.
    cents: u64,
}

impl Client {
    fn step(&mut self, socket: &mut Socket) -> Option<()> {
        let answer = socket.try_ask(&self.next)?;
        assert!(answer["seq"].is_u64(), "{answer}");
        let held = self.next["request"]["max_completion_tokens"].as_u64();
        self.next = match held.filter(|_| answer["decision"] == "allow") {
            Some(_) if self.rng.u8(..4) == 0 => {
                json!({"op": "release", "reservation_id": answer["reservation_id"]})
            }
            Some(held) => {
                let cents = self.rng.u64(1..=held);
                self.cents += cents;
                settling(&answer, cents)
            }
            None => opening(&mut self.rng),
        };
        self.answers.push(answer);
        Some(())
    }
}

fn opening(rng: &mut Rng) -> Value {
    match rng.u8(..20) {
        0 => json!({"op": "gate", "text": "2 + 2"}),
        1..4 => {
            json!({"op": "check", "request": {"tool": rng.choice(["look", "leap"]), "arguments": {}}})
        }
        _ => checking(rng.u64(1..8), json!({"key": rng.u64(..).to_string()})),
    }
}

#[test]
fn kills_lose_no_answer_and_overspend_nothing() {
    let (home, kills) = (Home::with_policy(POLICY), count_from("PAVEO_TEST_KILLS", 5));
    let (answered, turn) = (AtomicUsize::new(0), Barrier::new(CLIENTS + 1));
    let clients = race(CLIENTS + 1, |thread| {
        let mut rng = Rng::with_seed(thread as u64);
        if thread == CLIENTS {
            for _ in 0..kills {
                home.run(&["grant", "all", &format!("{CENTS_A_ROUND}e-2")]).exits(0);
                let enough = answered.load(SeqCst) + rng.usize(1..200);
                let pid = home.pid();
                turn.wait();
                turn.wait();
                eventually(|| answered.load(SeqCst) >= enough);
                home.kill(pid, rustix::process::Signal::KILL);
            }
            home.status();
            turn.wait();
            return None;
        }
        let mut client = Client { next: opening(&mut rng), rng, answers: Vec::new(), cents: 0 };
        for _ in 0..kills {
            turn.wait();
            let mut socket = home.connect();
            turn.wait();
            while client.step(&mut socket).is_some() {
                answered.fetch_add(1, SeqCst);
            }
        }
        turn.wait();
        let mut socket = home.connect();
        client.step(&mut socket).unwrap();
        if client.next.get("reservation_id").is_some() {
            client.step(&mut socket).unwrap();
        }
        Some(client)
    });

    let clients: Vec<_> = clients.into_iter().flatten().collect();
    let cents: u64 = clients.iter().map(|client| client.cents).sum();
    assert!((1..=CENTS_A_ROUND * kills as u64).contains(&cents));
    let spent: paveo::money::Usd = format!("{cents}e-2").parse().unwrap();
    assert_eq!(home.balance(), [spent.to_string(), "0".into()]);
    let answers: Vec<_> = clients.into_iter().flat_map(|client| client.answers).collect();
    home.assert_recorded(&answers);
    home.run(&["verify"]).exits(0);
    println!("{kills} kills, {} answers, {} spent", answers.len(), spent.dollars());
}
