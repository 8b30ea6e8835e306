//! Real paths, and the patterns that protect them.

use std::borrow::Cow;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use wildmatch::WildMatch;

use super::glob::Glob;
use super::site::{Root, Site};
use super::value::{ONE, STAR, UNKNOWN, is_known, is_mark};

/// Stands for what `mktemp` makes.
pub const FRESH: &str = "/tmp/tmp.XXXXXXXXXX";
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

fn start(base: &str, path: &str) -> String {
    let base = if path.starts_with(['/', UNKNOWN]) { "" } else { base.trim_end_matches('/') };
    String::with_capacity(base.len() + path.len() + 1) + base
}

fn step(path: &mut String, name: &str) {
    match name {
        "" | "." => {}
        ".." => {
            let left = path.split_off(path.rfind('/').unwrap_or(0));
            // What is above an unknown folder is unknown too.
            if !is_known(&left) {
                path.extend(['/', UNKNOWN]);
            }
        }
        _ => path.extend(["/", name]),
    }
}

/// `path` from the root, without `.` and `..`. The root itself is empty.
pub fn lexical(base: &str, path: &str) -> String {
    let mut whole = start(base, path);
    path.split('/').for_each(|name| step(&mut whole, name));
    whole
}

/// The same, through symbolic links, for as much of it as exists. `base` is already real.
pub fn real(base: &str, path: &str, follow_last: bool) -> String {
    let mut whole = start(base, path);
    let mut ahead: Vec<Cow<str>> = path.rsplit('/').map(Cow::from).collect();
    // Nothing below a missing folder is looked up.
    let (mut links, mut missing_from) = (0, usize::MAX);
    while let Some(name) = ahead.pop() {
        let parent = whole.len();
        step(&mut whole, &name);
        if whole.len() < missing_from {
            missing_from = usize::MAX;
        }
        let wanted = whole.len() > parent && (follow_last || !ahead.is_empty());
        if !wanted || missing_from != usize::MAX || links == MOST_LINKS {
            continue;
        }
        match fs::read_link(&whole) {
            Ok(target) => {
                links += 1;
                whole.truncate(if target.is_absolute() { 0 } else { parent });
                ahead.extend(
                    target.to_string_lossy().rsplit('/').map(|name| name.to_owned().into()),
                );
            }
            Err(error) if error.kind() == ErrorKind::InvalidInput => {}
            Err(_) => missing_from = whole.len(),
        }
    }
    whole
}

/// Whether nothing is at `path`, whatever a glob in it turns out to be.
pub fn is_absent(path: &str) -> bool {
    let fixed = match path.find(is_mark) {
        Some(mark) => path[..mark].rsplit_once('/').unwrap_or_default().0,
        None => path,
    };
    !fixed.is_empty()
        && fs::symlink_metadata(fixed).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

#[derive(Clone, Copy)]
enum Anchor {
    Anywhere,
    Root,
    Home,
    Project,
    Paveo,
}

/// `*` and `?` within a name, `**` for any number of folders, and a start of `/`, `~`, `$PROJECT`
/// or `$PAVEO_HOME`. With none of those it matches at any depth. Case is ignored, as macOS does.
#[derive(Clone)]
pub struct PathPattern {
    anchor: Anchor,
    /// `None` is `**`.
    names: Vec<Option<Glob>>,
    /// Bit `n` says that name `n` is `**`.
    deep: u64,
    /// The [`digest`] of the names that a matching path must have.
    needs: u128,
}

/// A bit for each name, so that most patterns are ruled out without a look at the path.
fn digest<'n>(names: impl Iterator<Item = &'n str>) -> u128 {
    let hash = |name: &str| {
        name.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
    };
    names.fold(0, |bits, name| bits | 1 << (hash(name) % 127))
}

/// A resolved path in lower case, ready to be held against many patterns.
pub struct Subject<'p> {
    names: Vec<&'p str>,
    /// For each name that the shell would expand.
    globs: Vec<Option<WildMatch>>,
    /// The [`digest`] of the names that it may have.
    has: u128,
}

impl<'p> Subject<'p> {
    pub fn new(path: &'p str) -> Self {
        let names: Vec<_> = path.split('/').skip(1).collect();
        let globs: Vec<_> = names.iter().map(|name| shell_glob(name)).collect();
        let globbed = globs.iter().any(Option::is_some);
        let has = if globbed { u128::MAX } else { digest(names.iter().copied()) };
        Self { names, globs, has }
    }
}

pub fn shell_glob(name: &str) -> Option<WildMatch> {
    let wild = !name.is_ascii() && name.contains([STAR, ONE]);
    wild.then(|| WildMatch::new(&name.replace(STAR, "*").replace(ONE, "?")))
}

/// How much of a pattern a path must reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// All of it, whatever a glob in the path turns out to be.
    Surely,
    /// All of it, for some file that a glob in the path could name.
    Possibly,
    /// That, or a folder on the way to it.
    OrAbove,
}

impl PathPattern {
    pub fn new(pattern: &str) -> Result<Self, &'static str> {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let (anchor, rest) = match first {
            "" => (Anchor::Root, rest),
            "~" => (Anchor::Home, rest),
            "$PROJECT" => (Anchor::Project, rest),
            "$PAVEO_HOME" => (Anchor::Paveo, rest),
            "." | ".." => return Err("starts with a dot folder; start it with $PROJECT instead"),
            _ if first.starts_with('$') => return Err("may name only $PROJECT or $PAVEO_HOME"),
            _ => (Anchor::Anywhere, pattern),
        };
        let name = |text: &str| (text != "**").then(|| Glob::new(&text.to_lowercase()));
        let mut names: Vec<_> = rest.split('/').filter(|text| !text.is_empty()).map(name).collect();
        if pattern.ends_with('/') {
            names.push(None);
        }
        names.dedup_by(|a, b| a.is_none() && b.is_none());
        if names.len() > 62 {
            return Err("has too many folders");
        }
        let deep = names.iter().rev().fold(0, |bits, name| bits << 1 | u64::from(name.is_none()));
        let needs = digest(names.iter().flatten().filter(|name| name.is_literal()).map(Glob::text));
        Ok(Self { anchor, names, deep, needs })
    }

    #[inline]
    pub(super) fn matches(&self, path: &Subject, reach: Reach, site: &Site) -> bool {
        (reach == Reach::OrAbove || self.needs & !path.has == 0)
            && self.matches_at_anchor(path, reach, site)
    }

    fn matches_at_anchor(&self, path: &Subject, reach: Reach, site: &Site) -> bool {
        let homes = site.place.homes;
        let below = |root: &Root| {
            for (depth, name) in root.names.iter().enumerate() {
                let Some(own) = path.names.get(depth) else { return reach == Reach::OrAbove };
                let globbed = path.globs[depth].as_ref().filter(|_| reach != Reach::Surely);
                if name != own && !globbed.is_some_and(|glob| covers(glob, own, name)) {
                    return false;
                }
            }
            self.matches_from(path, root.names.len(), reach)
        };
        match self.anchor {
            Anchor::Anywhere | Anchor::Root => self.matches_from(path, 0, reach),
            Anchor::Home => below(&homes.user),
            Anchor::Project => site.project().real.len() > 1 && below(site.project()),
            // A home that holds the project holds more than paveo's own files.
            Anchor::Paveo if matches!(self.names[..], [None]) => homes.paveo.iter().any(|home| {
                below(home) && !Path::new(&site.project().real).starts_with(&home.real)
            }),
            Anchor::Paveo => homes.paveo.iter().any(below),
        }
    }

    /// Bit `n` of `states` says that the first `n` names of the pattern can have been matched.
    fn matches_from(&self, path: &Subject, depth: usize, reach: Reach) -> bool {
        let floating = matches!(self.anchor, Anchor::Anywhere);
        let skip_empty = |states: u64| states | (states & self.deep) << 1;
        // Without `**`, only the last names of the path can matter to a floating pattern.
        let bounded = floating && self.deep == 0;
        let depth = if bounded { path.names.len().saturating_sub(self.names.len()) } else { depth };
        let mut states = skip_empty(1);
        for (own, glob) in path.names.iter().zip(&path.globs).skip(depth) {
            let mut next = u64::from(floating);
            for (at, name) in self.names.iter().enumerate().filter(|(at, _)| states >> at & 1 == 1)
            {
                let Some(name) = name else {
                    next |= 1 << at;
                    continue;
                };
                // `*.json` could name `credentials.json` in any folder, so that needs the disk.
                let telling =
                    reach != Reach::Surely && (!floating || at > 0 || name.text().starts_with('.'));
                let fits = name.matches(own)
                    || telling && glob.as_ref().is_some_and(|glob| covers(glob, own, name.text()));
                next |= u64::from(fits) << (at + 1);
            }
            states = skip_empty(next);
            if states == 0 {
                break;
            }
        }
        states >> self.names.len() == 1 || reach == Reach::OrAbove && states > u64::from(floating)
    }
}

/// Whether a shell's glob, spelt `spelt`, matches `name`. Only a dot matches a leading dot.
pub fn covers(glob: &WildMatch, spelt: &str, name: &str) -> bool {
    (spelt.starts_with('.') || !name.starts_with('.')) && glob.matches(name)
}
