use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;

use super::output::Format;
use crate::daemon::{Holder, Lock};
use crate::engine::{Repaired, repair};
use crate::home::Home;
use crate::text::printable;

pub fn run(home: &Home, format: Format) -> Result<ExitCode> {
    let _lock = Lock::acquire(home, Holder::Repair)?;
    format.show(&repair(home, Timestamp::now())?, describe)?;
    Ok(ExitCode::SUCCESS)
}

fn describe(repaired: &Repaired) -> String {
    match repaired {
        Repaired::Nothing => "Nothing needs repair.".into(),
        Repaired::Clock { was } => format!(
            "The log had run ahead to {was}. It follows the clock again, and what was spent meanwhile counts now."
        ),
        Repaired::Log { damage, kept, exhausted } => {
            let opened = format!(
                "The log was damaged ({damage}).\nIt is kept in {kept}, and a new chain is open."
            );
            exhausted.iter().map(|id| printable(id)).fold(opened, |said, id| {
                format!("{said}\nBudget {id} cannot be proved, so it is exhausted until it resets or `paveo grant {id} USD --all`.")
            })
        }
    }
}
