//! The command line that a host runs, written for a shell and read back.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::Host;
use crate::home::Home;

pub struct HookCommand {
    pub(super) host: Host,
    pub(super) program: String,
    pub(super) home: Option<String>,
    agent: Option<String>,
}

impl HookCommand {
    /// Runs this binary against `home`, whatever the host's `PATH` holds.
    pub fn new(host: Host, home: &Home, agent: Option<String>) -> Result<Self> {
        let text = |path: &Path| {
            let text = path.to_str().map(String::from);
            text.with_context(|| format!("{path:?} cannot go in a JSON file, as it is not UTF-8"))
        };
        // A package manager's link outlives the versioned folder that it points into.
        let program = match on_path("paveo").filter(|link| is_this_binary(link)) {
            Some(link) => link,
            None => env::current_exe().context("paveo cannot find its own binary")?,
        };
        Ok(Self {
            host,
            program: text(&program)?,
            home: home.given().map(text).transpose()?,
            agent,
        })
    }

    /// `None` unless the line runs this host's guard and nothing else.
    pub(super) fn parse(host: Host, line: &str) -> Option<Self> {
        let mut words = shlex::split(line)?.into_iter();
        let mut command = Self { host, program: words.next()?, home: None, agent: None };
        let mut positional = Vec::new();
        while let Some(word) = words.next() {
            let (flag, attached) = word.split_once('=').unzip();
            let mut value = || attached.map(String::from).or_else(|| words.next());
            match flag.unwrap_or(&word) {
                "--home" => command.home = Some(value()?),
                "--agent" => command.agent = Some(value()?),
                _ => positional.push(word),
            }
        }
        let program = Path::new(&command.program);
        let is_paveo = program.file_name()?.to_str()?.contains("paveo") || is_this_binary(program);
        (is_paveo && positional == ["guard", host.id()]).then_some(command)
    }

    /// The same, with nothing left for a shell to look up.
    pub(super) fn at(&self, binary: &Path, home: &Home) -> Option<Self> {
        let home = self.home.as_ref().and(home.folder().to_str()).map(String::from);
        Some(Self { program: binary.to_str()?.into(), home, agent: self.agent.clone(), ..*self })
    }

    /// The policy's agent that it asks as.
    pub fn agent(&self) -> &str {
        self.agent.as_deref().unwrap_or(self.host.id())
    }

    pub fn line(&self) -> String {
        let mut line = format!("{} guard {}", quoted(&self.program), self.host.id());
        if let Some(home) = &self.home {
            line += &format!(" --home {}", quoted(home));
        }
        if let Some(agent) = &self.agent {
            line += &format!(" --agent={}", quoted(agent));
        }
        line
    }

    /// The file that a shell would run, if there is one.
    pub(super) fn binary(&self) -> Option<PathBuf> {
        if !self.program.contains('/') {
            return on_path(&self.program);
        }
        let in_home = ["~/", "$HOME/", "${HOME}/"]
            .iter()
            .find_map(|home| Some(env::home_dir()?.join(self.program.strip_prefix(home)?)));
        Some(in_home.unwrap_or_else(|| self.program.clone().into())).filter(|path| can_run(path))
    }
}

pub(super) fn is_this_binary(path: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(path)
        .is_some_and(|file| env::current_exe().is_ok_and(|me| identity(&me) == Some(file)))
}

fn on_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut places = env::split_paths(&path).map(|folder| folder.join(name));
    places.find(|place| place.is_absolute() && can_run(place))
}

fn can_run(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// One word to sh, bash, zsh and fish, and to a host that edits the line before its shell sees it.
fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.into();
    }
    let mut quoted = String::from("'");
    for c in word.chars() {
        match c {
            // Gemini CLI replaces `$NAME` even between quotes, and fish reads `\` there.
            '\'' | '\\' | '$' => quoted.extend(['\'', '\\', c, '\'']),
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}
