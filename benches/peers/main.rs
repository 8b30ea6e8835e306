//! paveo beside its peers, in one run and with syncing on. Start it with `benches/run`.

mod bench;
mod floor;
mod gate;
mod growth;
mod grpc;
mod guard;
mod history;
mod http;
mod load;
#[path = "../../tests/cli/postgres.rs"]
#[allow(dead_code, clippy::unwrap_used)]
mod postgres;
mod process;
mod proxy;
mod report;
mod shared;
mod socket;
mod unsynced;
mod verify;

use anyhow::Result;

type Section = fn() -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("check", process::run),
    ("guard", guard::run),
    ("socket", socket::run),
    ("shared", shared::run),
    ("unsynced", unsynced::run),
    ("growth", growth::run),
    ("history", history::run),
    ("verify", verify::run),
    ("proxy", proxy::run),
    ("gate", gate::socket),
    ("gate-load", gate::under_load),
    ("middleware", gate::middleware),
    ("mcp", gate::mcp),
    ("openshell", gate::openshell),
];

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --benches` runs this too, without the flag.
    if !words.iter().any(|word| word == "--bench") {
        return Ok(());
    }
    let chosen = |name: &str| words.len() == 1 || words.iter().any(|word| word == name);
    SECTIONS.iter().filter(|(name, _)| chosen(name)).try_for_each(|(name, run)| {
        println!("\n{name}");
        run()
    })
}
