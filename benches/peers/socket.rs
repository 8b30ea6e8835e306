//! Durable reservations a second, beside a Redis Lua script with `appendfsync always`.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::bench::{Home, Server, in_turns, request};
use crate::floor;
use crate::load::{Script, drive};

/// The least that a reservation is: compare, add, remember.
const BARE: &str = "\
    local used = tonumber(redis.call('GET', KEYS[1]) or '0') \
    if used + ARGV[1] > tonumber(ARGV[2]) then return 0 end \
    redis.call('HSET', KEYS[2], redis.call('INCRBY', KEYS[1], ARGV[1]), ARGV[1]) \
    return 1";

/// What paveo keeps: spent and held apart, a hold that expires, and a record of the decision.
/// Like the bare one, it reads no request, prices nothing and hashes nothing.
const RECORDED: &str = "\
    local balance = redis.call('HMGET', KEYS[1] .. ':balance', 'spent', 'held') \
    if (balance[1] or 0) + (balance[2] or 0) + ARGV[1] > tonumber(ARGV[2]) then return 0 end \
    redis.call('HINCRBY', KEYS[1] .. ':balance', 'held', ARGV[1]) \
    local id = redis.call('XADD', 'log', '*', 'decision', 'allow', 'agent', 'default', 'usd', ARGV[1]) \
    redis.call('HSET', KEYS[2], id, ARGV[1]) \
    redis.call('ZADD', 'expiries', redis.call('TIME')[1] + 3900, id) \
    return 1";

pub fn run() -> Result<()> {
    for (connections, total) in [(1, 4000), (64, 64_000)] {
        let home = Home::new()?;
        let (ours, theirs, floor) =
            (home.path("paveo.sock"), home.path("redis.sock"), floor::start(&home)?);
        let mut redis = Command::new("redis-server");
        redis.args(["--port", "0", "--appendonly", "yes", "--appendfsync", "always", "--save", ""]);
        redis.arg("--unixsocket").arg(&theirs).arg("--dir").arg(home.path(""));
        let _redis = Server::start(&mut redis, &home.path("redis.out"), || {
            UnixStream::connect(&theirs).is_ok()
        })?;

        let check = format!("{}\n", json!({"op": "check", "request": request(200)}));
        let allowed: &[u8] = br#"{"decision":"allow""#;
        let contenders = [
            (&ours, check.clone(), allowed),
            (&theirs, evalsha(&theirs, RECORDED)?, b":1"),
            (&theirs, evalsha(&theirs, BARE)?, b":1"),
            (&floor, check, allowed),
        ];
        let [paveo, recorded, bare, floor] = in_turns(5, |contender| {
            let (socket, message, granted) = contenders[contender].clone();
            drive(socket, connections, total, repeat(message, granted))
        })?;
        println!(
            "  {connections:>2} connections: {paveo:.0} a second, {:.2}x Redis with a record ({recorded:.0}), \
             {:.2}x bare Redis ({bare:.0}); the floor is {floor:.0}",
            paveo / recorded,
            paveo / bare,
        );
    }
    Ok(())
}

/// Loads a script, and returns the command that runs it.
fn evalsha(socket: &Path, script: &str) -> Result<String> {
    let loaded = Command::new("redis-cli")
        .arg("-s")
        .arg(socket)
        .args(["script", "load", script])
        .output()?;
    let sha = String::from_utf8(loaded.stdout)?;
    let words = ["EVALSHA", sha.trim(), "2", "budget", "holds", "11600", "1000000000000000"];
    let command: String =
        words.iter().map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
    Ok(format!("*{}\r\n{command}", words.len()))
}

pub fn repeat(message: String, granted: &'static [u8]) -> impl Script {
    move |reply: &[u8], next: &mut Vec<u8>| {
        (reply.is_empty() || reply.starts_with(granted))
            .then(|| next.extend_from_slice(message.as_bytes()))
    }
}
