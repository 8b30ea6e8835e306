//! The hash-chained log: append, sync, roll, recover and verify. Records are opaque here.

mod canonical;
mod entry;
mod files;
mod line;
mod search;
mod syncer;
mod tail;
mod walk;
mod writer;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use entry::Entry;
pub use files::{Files, Segment, Stamp, anchor_path, read_anchor, replace_file, sync_folder_of};
pub use line::{Digest, Line, Link};
pub use search::{first_line, lines_mentioning, salvage};
pub use syncer::Syncer;
pub use tail::{Tail, TailError};
pub use walk::{Break, Walk, Walked};
pub use writer::Log;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
