//! Running the daemon under the user's own service manager.

mod launchd;
mod systemd;

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result};
use directories::BaseDirs;
use serde_json::json;

use self::launchd::Launchd;
use self::systemd::Systemd;
use super::output::Format;
use crate::audit::replace_file;
use crate::home::Home;
use crate::protocol::Refusal;

#[derive(clap::Args)]
#[command(after_help = "The service is a systemd user unit on Linux and a launchd agent on macOS.")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// The service manager [default: this platform's]
    #[arg(long, global = true)]
    manager: Option<Kind>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Serve this home now and at every login, in place of any earlier service
    Install(Format),
    /// Stop and remove the service, and leave the home as it is
    Uninstall(Format),
    /// Print the file that `install` would write, and change nothing
    Print(Format),
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Systemd,
    Launchd,
}

trait Manager {
    /// Where it looks for the user's service.
    fn file(&self, user: &BaseDirs) -> PathBuf;
    fn render(&self, service: &Service) -> Result<String>;
    /// Enables the service and starts it afresh, so that a changed file or binary applies.
    fn start(&self, file: &str) -> Result<(), Failure>;
    /// Stops the service, for this login and the next.
    fn stop(&self) -> Result<(), Failure>;
}

/// What a manager must know to run `paveo serve` on the files that this process sees.
struct Service {
    program: String,
    environment: Vec<(&'static str, String)>,
    /// For a manager that has no journal.
    output: String,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("`{0}` is not on PATH")]
    Missing(&'static str),
    #[error("`{command}` failed: {why}")]
    Failed { command: String, why: String },
}

pub fn run(home: &Home, Args { command, manager }: Args) -> Result<ExitCode> {
    let manager: &dyn Manager = match manager {
        Some(Kind::Launchd) => &Launchd,
        None if cfg!(target_os = "macos") => &Launchd,
        Some(Kind::Systemd) | None => &Systemd,
    };
    let user = BaseDirs::new().context("this user has no home directory to keep a service in")?;
    let file = plain(manager.file(&user))?;
    let render = || manager.render(&Service::of(home, &user)?);
    match command {
        Command::Print(format) => {
            let text = render()?;
            format.show(&json!({"file": file, "text": text}), |_| text.trim_end().into())?;
        }
        Command::Install(format) => {
            install(home, manager, &file, &render()?)?;
            format.show(&json!({"ok": true, "file": file}), |_| {
                format!("Wrote {file}, and started the service.")
            })?;
        }
        Command::Uninstall(format) => {
            let was_installed = uninstall(manager, &file)?;
            let report = json!({"ok": true, "file": file, "was_installed": was_installed});
            format.show(&report, |_| match was_installed {
                true => format!("Stopped the service, and removed {file}."),
                false => "No service was installed.".into(),
            })?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn install(home: &Home, manager: &dyn Manager, file: &str, text: &str) -> Result<()> {
    home.create().with_context(|| format!("{} cannot be a home", home.folder().display()))?;
    let write = |path: PathBuf| {
        path.parent().map(fs::create_dir_all).transpose()?;
        replace_file(&path, text.as_bytes())
    };
    write(file.into()).with_context(|| format!("{file} cannot be written"))?;
    Ok(manager.start(file).map_err(|failure| {
        Refusal::unavailable(
            format!("{file} is written, but {failure}"),
            "Without the service, any command still starts the daemon on demand.",
        )
    })?)
}

/// Returns whether there was a service.
fn uninstall(manager: &dyn Manager, file: &str) -> Result<bool> {
    if !fs::exists(file).with_context(|| format!("{file} cannot be read"))? {
        return Ok(false);
    }
    // A manager that is not there is running nothing.
    if let Err(failure @ Failure::Failed { .. }) = manager.stop() {
        let remedy = format!("{file} is kept, since its service may still be running.");
        return Err(Refusal::unavailable(failure.to_string(), remedy).into());
    }
    fs::remove_file(file).with_context(|| format!("{file} cannot be removed"))?;
    Ok(true)
}

impl Service {
    /// The manager's environment is not this shell's, so everything that places the home is set.
    /// Otherwise the service could keep a second budget beside the one that clients use.
    fn of(home: &Home, user: &BaseDirs) -> Result<Self> {
        let mut environment = match home.given() {
            Some(folder) => vec![("PAVEO_HOME", plain(folder)?)],
            None => vec![
                ("PAVEO_HOME", String::new()),
                ("HOME", plain(user.home_dir())?),
                ("XDG_CONFIG_HOME", plain(user.config_dir())?),
                ("XDG_DATA_HOME", plain(user.data_dir())?),
            ],
        };
        for name in ["PAVEO_LOG", "TZDIR"] {
            if let Some(value) = env::var_os(name) {
                environment.push((name, plain(value)?));
            }
        }
        Ok(Self {
            program: plain(env::current_exe().context("paveo cannot find its own binary")?)?,
            environment,
            output: plain(home.daemon_output())?,
        })
    }
}

/// Text that both kinds of file can hold.
fn plain(text: impl AsRef<OsStr>) -> Result<String> {
    let text = text.as_ref();
    let fit = text.to_str().filter(|text| !text.contains(char::is_control));
    fit.map(String::from).with_context(|| {
        format!("{text:?} cannot go in a service file, which takes UTF-8 with no control character")
    })
}

/// Runs a manager's own command, keeping what it says for the error.
fn control(program: &'static str, args: &[&str]) -> Result<(), Failure> {
    let ran = process::Command::new(program).args(args).output();
    let why = match ran {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) if output.stderr.trim_ascii().is_empty() => output.status.to_string(),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            let words: Vec<_> = said.split_whitespace().collect();
            words.join(" ").trim_end_matches('.').into()
        }
        Err(why) if why.kind() == ErrorKind::NotFound => return Err(Failure::Missing(program)),
        Err(why) => why.to_string(),
    };
    let command = format!("{program} {}", args.join(" "));
    Err(Failure::Failed { command, why })
}
