//! Replays the fuzzer's saved inputs. Each file is named for its reader.

#[path = "../fuzz/readers.rs"]
mod readers;

use std::fs;

#[test]
fn every_saved_input_is_read_soundly() {
    for file in fs::read_dir(crate::harness::repo("tests/fuzz/inputs")).unwrap() {
        let file = file.unwrap();
        let name = file.file_name().into_string().unwrap();
        println!("{name}");
        let (_, read) = readers::READERS.iter().find(|(known, _)| name.starts_with(known)).unwrap();
        read(&String::from_utf8_lossy(&fs::read(file.path()).unwrap()));
    }
}
