//! One fuzz target. `PAVEO_FUZZ` names its reader.

#![no_main]

mod readers;

use std::sync::LazyLock;

static READ: LazyLock<readers::Read> = LazyLock::new(|| {
    let name = std::env::var("PAVEO_FUZZ").unwrap_or_default();
    readers::READERS.iter().find(|(known, _)| *known == name).expect("no such reader").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| READ(&String::from_utf8_lossy(bytes)));
