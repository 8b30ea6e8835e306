//! The command to run when a budget is running out.

use super::cursor::{At, Fields};
use super::document::Node;

pub struct Alerts {
    /// A program and its arguments.
    pub command: Vec<String>,
    /// Of a limit, in ascending order.
    pub at_percent: Vec<u64>,
}

pub fn read(top: &Fields) -> Option<Alerts> {
    let fields = top.fields("alerts", &["command", "at_percent"])?;
    let percents = fields.get("at_percent").map(At::list);
    let mut at_percent: Vec<_> = percents
        .map_or(vec![80], |percents| percents.iter().filter_map(|at| at.count(1..=99)).collect());
    at_percent.sort_unstable();
    let at = fields.require("command")?;
    let command = match at.node {
        _ if at.is_empty_list() => at.refuse("is empty; name a program")?,
        Node::List(_) => at.list().iter().filter_map(At::text).collect(),
        _ => vec!["/bin/sh", "-c", at.text()?],
    };
    Some(Alerts { command: command.into_iter().map(String::from).collect(), at_percent })
}
