//! `paveo report` beside `paveo verify`, on one log of checks and settles in rolled segments.

use anyhow::Result;

use crate::bench::{Home, in_turns, time};
use crate::verify::peak_megabytes;

pub fn compare(home: &Home) -> Result<()> {
    let names = ["verify", "report", "report --html"];
    let mut commands = names.map(|name| home.paveo(&name.split(' ').collect::<Vec<_>>()));
    commands[2].arg(home.path("report.html"));
    let seconds: [f64; 3] = in_turns(3, |contender| time(&mut commands[contender], None))?;
    for ((name, command), taken) in names.iter().zip(&commands).zip(seconds) {
        println!(
            "  {name:<13} {taken:.2} s and {:.1} MB, {:.2}x the speed of verify",
            peak_megabytes(command)?,
            seconds[0] / taken,
        );
    }
    Ok(())
}
