//! `paveo check` from spawn to exit, beside an empty Rust program and Python paveo.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::bench::{Home, SIZES, in_turns, median, python, request, time};

pub fn run() -> Result<()> {
    let home = Home::new()?;
    println!("  idle daemon: {:.1} MB", home.daemon_megabytes()?);
    let empty = empty_program(&home)?;
    for (label, bytes) in SIZES {
        let input = home.path("request.json");
        fs::write(&input, request(bytes).to_string())?;
        let mut peer = python("paveo")?;
        peer.arg("check").arg(home.path("policy.yaml")).arg(home.path("python.jsonl"));
        let mut commands = [home.paveo(&["check"]), Command::new(&empty), peer];
        let [ours, floor, theirs] = in_turns(15, |contender| {
            let runs = if contender == 2 { 1 } else { 40 };
            (0..runs)
                .map(|_| time(&mut commands[contender], Some(&input)))
                .collect::<Result<_>>()
                .map(median)
        })?;
        println!(
            "  {label:>6}: {:.2} ms, {:.2}x an empty program ({:.2} ms), {:.0}x faster than Python paveo ({:.0} ms)",
            ours * 1e3,
            ours / floor,
            floor * 1e3,
            theirs / ours,
            theirs * 1e3,
        );
    }
    Ok(())
}

fn empty_program(home: &Home) -> Result<PathBuf> {
    let (source, program) = (home.path("empty.rs"), home.path("empty"));
    fs::write(&source, "fn main() {}")?;
    time(
        Command::new("rustc").args(["-O", "-Cstrip=symbols", "-o"]).arg(&program).arg(source),
        None,
    )?;
    Ok(program)
}
