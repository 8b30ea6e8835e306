//! `paveo report` beside `paveo verify`, on one log of checks and settles in rolled segments.

use anyhow::{Context, Result};

use crate::bench::{Home, in_turns, time};
use crate::load::drive;
use crate::verify::{check_then_settle, peak_megabytes};

/// Sets the log's length. A record takes about 750 bytes of disk.
const RECORDS: &str = "PAVEO_BENCH_RECORDS";

pub fn run() -> Result<()> {
    let records = std::env::var(RECORDS).map_or(Ok(500_000), |count| count.parse());
    let records = records.with_context(|| format!("{RECORDS} is not a count"))?;
    let home = Home::new()?;
    drive(&home.path("paveo.sock"), 64, records, check_then_settle(200))?;
    time(&mut home.paveo(&["shutdown"]), None)?;

    let names = ["verify", "report", "report --html"];
    let mut commands = names.map(|name| home.paveo(&name.split(' ').collect::<Vec<_>>()));
    commands[2].arg(home.path("report.html"));
    let seconds: [f64; 3] = in_turns(3, |contender| time(&mut commands[contender], None))?;
    for ((name, command), taken) in names.iter().zip(&commands).zip(seconds) {
        println!(
            "  {name:<13} {records} records in {taken:.2} s and {:.1} MB, {:.2}x the speed of verify",
            peak_megabytes(command)?,
            seconds[0] / taken,
        );
    }
    Ok(())
}
