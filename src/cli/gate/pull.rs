//! `paveo gate pull`: the sentence encoder, into the home.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::Url;
use serde::Serialize;

use crate::audit::replace_file;
use crate::cli::output::{self, Format};
use crate::client;
use crate::gate::encoder::files::{self, Pinned, REPOSITORY, REVISION};
use crate::home::Home;

/// For the hub's first byte, and then for each of the next.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
#[command(after_help = "Downloads 23 MB from Hugging Face, or from the mirror in HF_ENDPOINT.")]
pub struct Args {
    /// Copy vocab.txt and model_quantized.onnx from this folder instead
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    model: &'static str,
    revision: &'static str,
    folder: String,
    changed: bool,
}

pub fn run(home: &Home, Args { from, format }: Args) -> Result<ExitCode> {
    let folder = files::folder(home.folder());
    let fetch = |file| match &from {
        Some(from) => Pinned::read_from(file, from),
        None => download(file),
    };
    let wanted = files::ALL.iter().filter(|file| file.read_from(&folder).is_err());
    // Nothing is written until everything has been checked.
    let fetched = wanted.map(|file| Ok((file.name(), fetch(file)?))).collect::<Result<Vec<_>>>()?;
    let written = home.create().and_then(|()| fs::create_dir_all(&folder)).and_then(|()| {
        fetched.iter().try_for_each(|(name, bytes)| replace_file(&folder.join(name), bytes))
    });
    written.with_context(|| format!("{} cannot be written", folder.display()))?;
    if let Err(why) = client::reload(home) {
        output::warn(&format!("the daemon did not reload, so run `paveo shutdown`: {why}"));
    }
    let (folder, changed) = (folder.display().to_string(), !fetched.is_empty());
    let report = Report { model: REPOSITORY, revision: REVISION, folder, changed };
    format.show(&report, |Report { model, folder, changed, .. }| {
        format!("{model} is {} in {folder}.", if *changed { "now" } else { "already" })
    })?;
    Ok(ExitCode::SUCCESS)
}

fn download(file: &Pinned) -> Result<Vec<u8>> {
    let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.trim().is_empty());
    let hub = hub.as_deref().unwrap_or("https://huggingface.co").trim().trim_end_matches('/');
    let url = Url::parse(&format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{}", file.path));
    let url = url.ok().filter(Url::has_host).context("HF_ENDPOINT is not a URL")?;
    // The rest of a mirror's URL may hold a password.
    let host = url.host_str().unwrap_or_default().to_owned();
    let get = || {
        let client = reqwest::blocking::Client::builder()
            .user_agent(concat!("paveo/", env!("CARGO_PKG_VERSION")))
            .timeout(PATIENCE)
            .build()?;
        let response = client.get(url).send().and_then(|response| response.error_for_status());
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?;
        let bar = ProgressBar::new(file.bytes).with_style(style);
        file.read(bar.wrap_read(response.map_err(reqwest::Error::without_url)?))
    };
    get().with_context(|| format!("{} cannot be pulled from {host}", file.name()))
}
