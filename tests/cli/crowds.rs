//! Clients that are many, huge or rude, beside one that is not.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Home, checking, costing, race};

/// Writes until the daemon stops reading, and returns how much it took.
fn flood(home: &Home, piece: &[u8], most: usize) -> (UnixStream, usize) {
    let mut stream = UnixStream::connect(home.path("paveo.sock")).unwrap();
    stream.set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    let pieces = (0..most / piece.len()).take_while(|_| stream.write_all(piece).is_ok()).count();
    (stream, pieces * piece.len())
}

#[test]
fn lines_that_never_end_take_bounded_memory_and_hold_up_no_small_one() {
    let home = Home::with_budget("1");
    home.status();
    let floods = race(12, |_| flood(&home, &[b'x'; 1 << 16], 16 << 20));
    assert!(floods.iter().filter(|(_, taken)| *taken > 8 << 20).count() <= 3);
    home.check(&[], &costing(1)).exits(0);

    drop(floods);
    let mut large = costing(1);
    large["messages"][0]["content"] = "x".repeat(3 << 20).into();
    assert_eq!(race(8, |_| home.check(&[], &large).code), [0; 8]);
}

#[test]
fn a_client_that_never_reads_stops_being_read() {
    let home = Home::with_budget("1");
    home.status();
    let (_deaf, taken) = flood(&home, b"{\"op\":\"status\"}\n", 64 << 20);
    assert!(taken < 8 << 20);
    home.check(&[], &costing(1)).exits(0);
}

#[test]
fn two_thousand_connections_share_one_budget() {
    paveo::process::allow_many_connections();
    let home = Home::with_budget("10");
    home.status();
    let mut sockets: Vec<_> = (0..2000).map(|_| home.connect()).collect();
    sockets.iter_mut().for_each(|socket| socket.send(&checking(1, json!({}))));
    let replies = sockets.iter_mut().map(|socket| socket.receive());
    assert_eq!(replies.filter(|reply| reply["decision"] == "allow").count(), 1000);
}
