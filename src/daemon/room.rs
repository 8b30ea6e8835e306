//! Bounding the memory of messages that are still arriving, without holding up small ones.
//!
//! A connection whose line passes a size needs one of a few places before it is read further.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

/// A size, and how many unfinished lines may be over it at once.
const SIZES: [(usize, usize); 2] = [(128 << 10, 64), (2 << 20, 3)];
/// How long a line that has a place may take to arrive.
const LONGEST_STAY: Duration = Duration::from_secs(20);

pub struct Room([Arc<Semaphore>; SIZES.len()]);

impl Default for Room {
    fn default() -> Self {
        Self(SIZES.map(|(_, places)| Arc::new(Semaphore::new(places))))
    }
}

/// The places that one connection has, and when its line must be complete.
#[derive(Default)]
pub struct Places(Vec<(OwnedSemaphorePermit, Instant)>);

impl Places {
    /// Reads more of a line that has `length` bytes so far, once there is room for that.
    pub async fn read(
        &mut self,
        room: &Room,
        length: usize,
        more: impl Future<Output = io::Result<()>>,
    ) -> io::Result<()> {
        let needed = SIZES.iter().zip(&room.0).filter(|((size, _), _)| length > *size);
        for (_, places) in needed.skip(self.0.len()) {
            let place = places.clone().acquire_owned().await.map_err(io::Error::other)?;
            self.0.push((place, Instant::now() + LONGEST_STAY));
        }
        match self.0.last() {
            Some((_, deadline)) => timeout_at(*deadline, more).await?,
            None => more.await,
        }
    }

    pub fn leave(&mut self) {
        self.0.clear();
    }
}
