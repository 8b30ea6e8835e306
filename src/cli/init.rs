use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::init_hook;
use super::output::Format;
use crate::audit::replace_file;
use crate::home::Home;
use crate::policy::starters;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hook: init_hook::Args,
    /// The commented policy to write
    #[arg(long, conflicts_with = "host", default_value = "default", value_parser = PossibleValuesParser::new(starters::ALL.iter().map(|(name, _)| name)))]
    starter: String,
    /// Replace a policy that is already there
    #[arg(long, conflicts_with = "host")]
    force: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(home: &Home, Args { hook, starter, force, format }: Args) -> Result<ExitCode> {
    if let Some(host) = hook.host {
        return init_hook::run(home, host, hook, format);
    }
    let path = home.policy();
    let (_, text) = starters::ALL
        .iter()
        .find(|(name, _)| *name == starter)
        .context("there is no such starter")?;
    if !force
        && path.symlink_metadata().is_ok()
        && fs::read(&path).ok().as_deref() != Some(text.as_bytes())
    {
        bail!("{} is there already; pass --force to replace it", path.display());
    }
    let write = || {
        home.create()?;
        path.parent().map(fs::create_dir_all).transpose()?;
        replace_file(&path.with_file_name("policy.schema.json"), starters::SCHEMA.as_bytes())?;
        replace_file(&path, text.as_bytes())
    };
    write().with_context(|| format!("{} cannot be written", path.display()))?;
    format.show(&json!({"policy_file": path.display().to_string()}), |_| {
        format!("Wrote {}. An edit applies to the next command.", path.display())
    })?;
    Ok(ExitCode::SUCCESS)
}
