use std::process::ExitCode;

use anyhow::{Result, bail};

use super::check::Call;
use super::output::{self, Format, table};
use super::{input, price_rates, price_update};
use crate::home::Home;
use crate::policy::Policy;
use crate::protocol::{Certainty, Estimate, EstimateLine, Op};
use crate::text::printable;
use crate::{client, engine};

#[derive(clap::Args)]
#[command(
    after_help = "With no MODEL, reads a request from standard input and holds nothing.",
    disable_help_subcommand = true
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Show this model's rates and limits
    #[arg(value_name = "MODEL", conflicts_with_all = ["model", "shape", "beta"])]
    name: Option<String>,
    #[command(flatten)]
    call: Call,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Replace the price table with a newer one, and show what changed
    Update(price_update::Args),
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    match (args.command, args.name) {
        (Some(_), Some(_)) => bail!("`update` takes no model"),
        (Some(Command::Update(mut update)), None) => {
            update.format.json |= args.format.json;
            price_update::run(home, update)?;
        }
        (None, Some(name)) => price_rates::run(&policy(home)?.prices, &name, args.format)?,
        (None, None) => args.format.show(&estimate(home, args.call)?, describe)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn policy(home: &Home) -> Result<Policy> {
    let (policy, warnings) = engine::policy_for(home)?;
    warnings.iter().for_each(|warning| output::warn(warning));
    Ok(policy)
}

/// A running daemon also knows whether the request fits. None is started for that.
fn estimate(home: &Home, call: Call) -> Result<Estimate> {
    let bytes = input::bytes("request")?;
    let text = input::text(&bytes, "request")?;
    let message = call.message(Op::Price, input::request(&text)?);
    if let Some(answer) = client::ask_if_running(home, &message)? {
        output::pass_on_warnings(&answer);
        return Ok(answer.read()?);
    }
    Ok(engine::estimate(&policy(home)?, &message.to_line())?)
}

fn describe(estimate: &Estimate) -> String {
    let row = |line: &EstimateLine| {
        let (tokens, rate) = (
            line.tokens.map(|tokens| tokens.to_string()),
            line.per_mtok.map(|rate| rate.dollars()),
        );
        vec![
            line.what.clone(),
            tokens.unwrap_or_default(),
            rate.unwrap_or_default(),
            line.usd.dollars(),
        ]
    };
    let lines =
        table(&["PART", ">TOKENS", ">PER MILLION", ">AT MOST"], estimate.lines.iter().map(row));
    let bound = match estimate.bound {
        Certainty::Hard => "a hard bound",
        Certainty::Assumed => "partly assumed",
    };
    let fits = match (estimate.fits, &estimate.refusal) {
        (_, Some(refusal)) => format!("It would be refused: {}", printable(&refusal.to_string())),
        (Some(_), None) => "It fits the budgets now.".into(),
        (None, None) => "No daemon is running, so the budgets were not consulted.".into(),
    };
    format!(
        "{lines}\n\nWorst case on {}: {} ({bound}).\n{fits}",
        printable(&estimate.model),
        estimate.worst_case_usd.dollars()
    )
}
