//! `paveo verify` beside Python paveo's, on a log of checks and settles.

use std::fs::{self, File};
use std::io::{self, Write};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::bench::{Home, in_turns, python, request, time};
use crate::load::{Script, drive};

pub fn run() -> Result<()> {
    for records in [100_000, 500_000] {
        let home = Home::new()?;
        drive(&home.path("paveo.sock"), 64, records, check_then_settle(200))?;
        time(&mut home.paveo(&["shutdown"]), None)?;
        // Python paveo reads one file.
        let whole = home.path("whole.jsonl");
        let mut joined = File::create(&whole)?;
        for segment in paveo::audit::Files::of(&home.path("audit.jsonl"))?.0 {
            io::copy(&mut File::open(segment.path)?, &mut joined)?;
        }
        joined.sync_all()?;
        let megabytes = fs::metadata(&whole)?.len() as f64 / 1e6;

        let mut commands = [home.paveo(&["verify"]), python("paveo")?];
        commands[0].arg(&whole);
        commands[1].arg("verify").arg(&whole);
        let [ours, theirs] = in_turns(3, |contender| {
            // Into the page cache, which may have dropped it during the other's turn.
            io::copy(&mut io::BufReader::new(File::open(&whole)?), &mut io::sink())?;
            time(&mut commands[contender], None)
        })?;
        println!(
            "  {records:>7} records: {:.0} MB/s in {:.1} MB, {:.1}x Python paveo ({:.0} MB/s)",
            megabytes / ours,
            peak_megabytes(&commands[0])?,
            theirs / ours,
            megabytes / theirs,
        );
    }
    Ok(())
}

pub fn check_then_settle(bytes: usize) -> impl Script {
    let check = format!(
        "{}\n",
        json!({"op": "check", "principal": "customer-1042", "request": request(bytes)})
    );
    let usage = json!({"input_tokens": 61, "cache_read_input_tokens": 130, "output_tokens": 212});
    move |reply: &[u8], next: &mut Vec<u8>| {
        let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
        let settle =
            json!({"op": "settle", "reservation_id": reply["reservation_id"], "response": usage});
        match reply["decision"].as_str() {
            Some("allow") => writeln!(next, "{settle}").ok(),
            Some("settle") | None => next.write_all(check.as_bytes()).ok(),
            Some(_) => None,
        }
    }
}

/// By GNU time, which reports kilobytes.
pub fn peak_megabytes(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let report = String::from_utf8(timed.output().context("GNU time is needed")?.stderr)?;
    Ok(report.trim().parse::<f64>()? / 1024.0)
}
