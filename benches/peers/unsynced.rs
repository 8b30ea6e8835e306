//! A check and its settle over the socket with `audit.sync: false`, beside the same pair inside
//! a Python process. Python paveo never syncs.

use std::fs::{self, File};

use anyhow::Result;
use serde_json::json;

use crate::bench::{Home, SIZES, in_turns, python, request};
use crate::load::drive;
use crate::verify::check_then_settle;

pub fn run() -> Result<()> {
    let (ours, theirs) = (Home::with(json!({"audit": {"sync": false}}))?, Home::new()?);
    for (label, bytes) in SIZES {
        let (input, pairs) = (theirs.path("request.json"), 100 + 2_000_000 / bytes);
        fs::write(&input, request(bytes).to_string())?;
        let mut peer = python("paveo")?;
        peer.arg("pairs").arg(theirs.path("policy.yaml")).arg(theirs.path("python.jsonl"));
        peer.arg(pairs.to_string());
        let [paveo, python] = in_turns(5, |contender| match contender {
            0 => Ok(2.0 / drive(&ours.path("paveo.sock"), 1, 2 * pairs, check_then_settle(bytes))?),
            _ => Ok(str::from_utf8(&peer.stdin(File::open(&input)?).output()?.stdout)?.parse()?),
        })?;
        println!(
            "  {label:>6}: {:.0} µs, {:.1}x faster than Python paveo in process ({:.0} µs)",
            paveo * 1e6,
            python / paveo,
            python * 1e6,
        );
    }
    Ok(())
}
