//! Supervisor middleware for NVIDIA OpenShell: what a sandbox sends and is sent goes to the gate,
//! with the sandbox as its session.

mod body;
mod judge;
mod manifest;
mod request;
mod response;
mod server;
mod token;
mod window;
pub mod wire;

pub use judge::Judge;
pub use manifest::{LARGEST_BODY_BYTES, NAME};
pub use server::{Security, serve, tls};
pub use token::Gateway;
