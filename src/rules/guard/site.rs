//! The folders around a call. Most commands need few of them, so each is looked up when first used.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::Place;
use super::path::{PathPattern, real};
use super::value::Value;

/// Stand for a working directory and a home that were not given.
const SOME_PROJECT: &str = "/nonexistent/project";
const SOME_HOME: &str = "/nonexistent/home";
const LARGEST_GITIGNORE_BYTES: u64 = 64 << 10;

/// A folder that patterns start from.
pub struct Root {
    pub real: String,
    /// In lower case, as patterns are.
    pub names: Vec<String>,
}

impl Root {
    fn new(real: String) -> Self {
        Self { names: real.split('/').skip(1).map(str::to_lowercase).collect(), real }
    }
}

fn resolve(path: &Path) -> String {
    real("/", &path.to_string_lossy(), true)
}

/// The folders that are the same for every call.
pub struct Homes {
    spelt: String,
    pub(super) user: Root,
    pub(super) paveo: Vec<Root>,
}

impl Homes {
    /// `paveo` is paveo's home, then the folder of its policy.
    pub fn new(user: Option<PathBuf>, paveo: Vec<PathBuf>) -> Self {
        let user = user.unwrap_or(SOME_HOME.into());
        Self {
            spelt: user.to_string_lossy().into(),
            user: Root::new(resolve(&user)),
            paveo: paveo.iter().map(|path| Root::new(resolve(path))).collect(),
        }
    }
}

pub struct Site<'p> {
    pub place: Place<'p>,
    cwd: OnceCell<String>,
    start: OnceCell<String>,
    project: OnceCell<Root>,
    ignored: OnceCell<Vec<PathPattern>>,
}

impl<'p> Site<'p> {
    pub fn new(place: Place<'p>) -> Self {
        let (cwd, start, project, ignored) = Default::default();
        Self { place, cwd, start, project, ignored }
    }

    fn cwd(&self) -> &str {
        let given = self.place.cwd.filter(|cwd| cwd.is_absolute());
        self.cwd.get_or_init(|| given.map_or(SOME_PROJECT.into(), resolve))
    }

    /// What a shell starts with, for the variables that the guard knows.
    pub fn variable(&self, name: &str) -> Option<Value> {
        let text: &str = match (name, self.place.workdir) {
            ("PWD", None) => self.cwd(),
            ("PWD", Some(workdir)) => {
                self.start.get_or_init(|| real(self.cwd(), &self.expand_home(workdir), true))
            }
            ("HOME", _) => &self.place.homes.spelt,
            ("PAVEO_HOME", _) => &self.place.homes.paveo.first()?.real,
            ("IFS", _) => " \t\n",
            _ => return None,
        };
        Some(text.into())
    }

    /// The repository around the working directory, or else that directory.
    pub fn project(&self) -> &Root {
        self.project.get_or_init(|| {
            let home = Path::new(&self.place.homes.user.real);
            let mut above = Path::new(self.cwd()).ancestors().take(64).take_while(|up| *up != home);
            let repository = above.find(|up| up.join(".git").exists());
            Root::new(repository.and_then(Path::to_str).unwrap_or(self.cwd()).into())
        })
    }

    pub fn in_project(&self, path: &str) -> bool {
        let project = &self.project().real;
        project.len() > 1 && Path::new(path).starts_with(project)
    }

    /// What the `.gitignore` at the project's root names. Lines that take a name back are not read.
    pub fn ignored(&self) -> &[PathPattern] {
        self.ignored.get_or_init(|| {
            let file = format!("{}/.gitignore", self.project().real);
            let plain = fs::metadata(&file)
                .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_GITIGNORE_BYTES);
            let bytes = plain.then(|| fs::read(file).ok()).flatten().unwrap_or_default();
            let text = crate::text::decode(&bytes).unwrap_or_default();
            let pattern = |line: &str| {
                let line = line.trim_end_matches(['/', '*']);
                let depth = if line.contains('/') { "" } else { "**/" };
                (!line.is_empty())
                    .then(|| PathPattern::new(&format!("$PROJECT/{depth}{line}/**")).ok())?
            };
            text.lines()
                .map(str::trim_end)
                .filter(|line| !line.starts_with(['#', '!']))
                .filter_map(pattern)
                .collect()
        })
    }

    pub fn expand_home(&self, path: &str) -> String {
        match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                format!("{}{rest}", self.place.homes.spelt)
            }
            _ => path.into(),
        }
    }
}
