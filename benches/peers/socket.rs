//! Durable reservations a second, beside a Redis Lua script with `appendfsync always`.

use std::os::unix::net::UnixStream;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::bench::{Home, Server, in_turns, request};
use crate::load::{Script, drive};

/// The least that a reservation is: compare, add, remember. It reads and prices no request.
const RESERVE: &str = "\
    local used = tonumber(redis.call('GET', KEYS[1]) or '0') \
    if used + ARGV[1] > tonumber(ARGV[2]) then return 0 end \
    redis.call('HSET', KEYS[2], redis.call('INCRBY', KEYS[1], ARGV[1]), ARGV[1]) \
    return 1";

pub fn run() -> Result<()> {
    for (connections, total) in [(1, 4000), (64, 64_000)] {
        let home = Home::new()?;
        let (ours, theirs) = (home.path("paveo.sock"), home.path("redis.sock"));
        let mut redis = Command::new("redis-server");
        redis.args([
            "--port",
            "0",
            "--appendonly",
            "yes",
            "--appendfsync",
            "always",
            "--save",
            "",
        ]);
        redis
            .arg("--unixsocket")
            .arg(&theirs)
            .arg("--dir")
            .arg(home.path(""));
        let _redis = Server::start(&mut redis, || UnixStream::connect(&theirs).is_ok())?;
        let loaded = Command::new("redis-cli")
            .arg("-s")
            .arg(&theirs)
            .args(["script", "load", RESERVE])
            .output()?;
        let sha = String::from_utf8(loaded.stdout)?;

        let check = repeat(
            format!("{}\n", json!({"op": "check", "request": request(200)})),
            br#"{"decision":"allow""#,
        );
        let words = [
            "EVALSHA",
            sha.trim(),
            "2",
            "spent",
            "holds",
            "11600",
            "1000000000000000",
        ];
        let command: String = words
            .iter()
            .map(|word| format!("${}\r\n{word}\r\n", word.len()))
            .collect();
        let reserve = repeat(format!("*{}\r\n{command}", words.len()), b":1");
        let [paveo, redis] = in_turns(5, |contender| match contender {
            0 => drive(&ours, connections, total, check.clone()),
            _ => drive(&theirs, connections, total, reserve.clone()),
        })?;
        println!(
            "  {connections:>2} connections: {paveo:.0} a second, {:.2}x Redis ({redis:.0})",
            paveo / redis
        );
    }
    Ok(())
}

fn repeat(message: String, granted: &'static [u8]) -> impl Script {
    move |reply: &[u8]| {
        (reply.is_empty() || reply.starts_with(granted)).then(|| message.clone().into_bytes())
    }
}
