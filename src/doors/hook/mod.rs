//! The hook that a coding agent runs at points in its turn, and its place in the agent's settings.

mod after;
mod answer;
mod codex;
mod command;
mod event;
mod gemini;
mod health;
mod host;
mod probe;
mod settings;

use std::time::Duration;

pub use answer::Response;
pub use command::HookCommand;
pub use event::{Event, Moment};
pub use health::{Finding, Level, examine, switches};
pub use host::{Host, Places, Scope};
pub use probe::prove;
pub use settings::Settings;

/// All that a hook may take, reading its event and starting the daemon included.
pub const DEADLINE: Duration = Duration::from_secs(8);

/// What the host is told to wait. Most hosts run the tool when this passes, so it never should.
const HOST_TIMEOUT: Duration = Duration::from_secs(30);
