//! The socket's messages and replies: one JSON object a line, each way.

mod gated;
mod message;
mod refusal;
mod reply;

pub use gated::{Downstream, Gated, Sensitive};
pub use message::{
    Betas, LARGEST_MESSAGE_BYTES, LONGEST_SECONDS, Message, Op, id_of, put_on_one_line,
};
pub use refusal::{ErrorKind, Refusal, Shortfall};
pub use reply::*;
