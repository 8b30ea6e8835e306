//! `paveo price update`: a newer table from the public catalogues, or from files.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use reqwest::Url;
use serde::Serialize;

use super::output::{self, Format};
use crate::audit::replace_file;
use crate::client;
use crate::home::Home;
use crate::prices::{self, Change, ChangeKind, Source, Table};
use crate::text;

const CATALOGUES: [&str; 2] = [
    "https://genai-prices.pydantic.dev/v1/prices",
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json",
];
const LARGEST_SOURCE: usize = 64 << 20;
/// How many of the models that no source prices are named to a person.
const NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// URLs or files: a genai-prices or LiteLLM catalogue, or a paveo table [default: both public catalogues]
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// Show the differences and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the table here, and leave the one in use as it is
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    output: Option<PathBuf>,
    /// Drop the models that no source prices, which are otherwise kept
    #[arg(long)]
    prune: bool,
    /// Give up on a URL after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Serialize)]
struct Report<'r> {
    from: &'r str,
    to: &'r str,
    changes: Vec<Change>,
    kept: &'r [String],
    /// Absent from a dry run.
    written: Option<String>,
}

pub fn run(home: &Home, args: Args) -> anyhow::Result<()> {
    // A damaged table must not stand in the way of the command that replaces it.
    let current = Table::load(&home.prices()).unwrap_or_else(|_| {
        output::warn(
            "the home's price table cannot be read, so the built-in one is the starting point",
        );
        Table::embedded()
    });
    let mut places: Vec<_> = args.sources.iter().map(String::as_str).collect();
    if places.is_empty() {
        places.extend(CATALOGUES);
    }
    let timeout = Duration::from_secs(args.timeout.into());
    let sources: Vec<_> =
        places.iter().map(|place| read(place, timeout)).collect::<Result<_, _>>()?;
    let now = Timestamp::now();
    let new = prices::import(&sources, &current, args.prune, now)?;

    let installs = !args.dry_run && args.output.is_none();
    if installs {
        let (date, built_in) = (new.table.date(), Table::embedded().date());
        ensure!(
            date >= built_in,
            "the new table is dated {date}, so the built-in one of {built_in} would be used instead"
        );
        home.create().with_context(|| format!("cannot use {}", home.folder().display()))?;
    }
    let target = args.output.or_else(|| installs.then(|| home.prices()));
    if let Some(path) = &target {
        replace_file(path, new.text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let reloaded = installs.then(|| client::reload(home)).transpose();

    let report = Report {
        from: current.version(),
        to: new.table.version(),
        changes: prices::changes(&current, &new.table, now),
        kept: &new.kept,
        written: target.map(|path| path.display().to_string()),
    };
    if let Err(refusal) = reloaded {
        output::warn(&format!(
            "the table is saved, but the daemon may not have loaded it: {refusal}"
        ));
    }
    args.format.show(&report, Report::to_string)
}

fn read(place: &str, timeout: Duration) -> anyhow::Result<Source> {
    let url = Url::parse(place).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let (name, bytes) = match url {
        // The name goes into the table and into messages, so a password or a query's token may not.
        Some(url) => (url.origin().ascii_serialization() + url.path(), fetch(url, timeout)),
        None => (place.to_owned(), read_file(place)),
    };
    let text = bytes.and_then(|bytes| {
        ensure!(bytes.len() <= LARGEST_SOURCE, "it is over {} MiB", LARGEST_SOURCE >> 20);
        Ok(text::decode(&bytes)?.into_owned())
    });
    let text = text.with_context(|| format!("cannot read {name}"))?;
    Ok(Source { name, text })
}

fn read_file(path: &str) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_SOURCE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Stops reading once the body is too large.
fn fetch(url: Url, timeout: Duration) -> anyhow::Result<Vec<u8>> {
    let download = async {
        let client = reqwest::Client::builder()
            .user_agent(concat!("paveo/", env!("CARGO_PKG_VERSION")))
            // A redirect may not lead from HTTPS to prices that anyone on the path can edit.
            .https_only(url.scheme() == "https")
            .timeout(timeout)
            .build()?;
        let mut response = client.get(url).send().await?.error_for_status()?;
        let mut bytes = Vec::new();
        while bytes.len() <= LARGEST_SOURCE
            && let Some(chunk) = response.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(download).map_err(reqwest::Error::without_url)?)
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for changes in self.changes.chunk_by(|a, b| a.kind == b.kind) {
            let heading = match changes[0].kind {
                ChangeKind::Cut => {
                    "Price cuts (check these: a wrong cut lets a budget be overspent)"
                }
                ChangeKind::Removed => "Removed",
                ChangeKind::Rise => "Price rises",
                ChangeKind::Other => "Limits and tiers",
                ChangeKind::Added => "Added",
            };
            writeln!(out, "{heading}")?;
            for change in changes {
                writeln!(out, "  {}", change.models.join(", "))?;
                for detail in &change.details {
                    writeln!(out, "    {detail}")?;
                }
            }
            writeln!(out)?;
        }
        if self.changes.is_empty() {
            writeln!(out, "No price or limit differs.")?;
        }
        if !self.kept.is_empty() {
            let (named, rest) = self.kept.split_at(self.kept.len().min(NAMED));
            let more = if rest.is_empty() {
                String::new()
            } else {
                format!(" and {} more (--json lists them)", rest.len())
            };
            writeln!(
                out,
                "Kept as they were, since no source prices them: {}{more}.",
                named.join(", ")
            )?;
        }
        match &self.written {
            Some(path) => write!(out, "Table {} -> {}, written to {path}.", self.from, self.to),
            None => write!(out, "Table {} -> {}, not written.", self.from, self.to),
        }
    }
}
