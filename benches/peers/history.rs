//! A long life: the daemon's speed and memory as its log grows, then start-up and reports.

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use crate::bench::{Home, in_turns, records, time};
use crate::load::drive;
use crate::verify::check_then_settle;

pub fn run() -> Result<()> {
    let (homes, tenth) = ([Home::new()?, Home::new()?], records()? / 10);
    let [long, _empty] = &homes;
    for done in 1..=10 {
        let rate = drive(&long.path("paveo.sock"), 64, tenth, check_then_settle(200))?;
        if [1, 5, 10].contains(&done) {
            let megabytes = long.daemon_megabytes()?;
            println!("  by {:>8} records: {rate:.0} a second in {megabytes:.1} MB", done * tenth);
        }
    }
    for (label, stop) in [("a shutdown", shut_down as fn(&Home) -> Result<()>), ("a kill", kill)] {
        let [long, empty] = in_turns(9, |contender| {
            let home = &homes[contender];
            time(&mut home.paveo(&["resume"]), None)?;
            stop(home)?;
            time(&mut home.paveo(&["status"]), None)
        })?;
        println!(
            "  start after {label}: {:.0} ms, {:.1}x that on an empty log ({:.0} ms)",
            long * 1e3,
            long / empty,
            empty * 1e3
        );
    }
    shut_down(long)?;
    crate::report::compare(long)
}

fn shut_down(home: &Home) -> Result<()> {
    time(&mut home.paveo(&["shutdown"]), None).map(drop)
}

fn kill(home: &Home) -> Result<()> {
    kill_process(Pid::from_raw(home.pid()? as i32).context("pid 0")?, Signal::KILL)?;
    Ok(std::fs::File::open(home.path("paveo.lock"))?.lock()?)
}
