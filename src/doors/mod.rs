//! Doors translate a foreign protocol into the socket's messages and back.
//!
//! A door decides nothing and owns no state, so every rule works through each of them, and
//! providers' keys and traffic stay out of the daemon.

mod caller;
pub mod child;
mod coding;
pub mod frontier;
pub mod gate;
mod hold;
pub mod hook;
mod http;
pub mod inspect;
pub mod mcp;
pub mod openshell;
pub mod proxy;
pub mod run;
mod token;
mod upstream;
mod warnings;

pub use caller::Caller;

/// One thread is enough for a door, and spares each call a hand-over between two.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
