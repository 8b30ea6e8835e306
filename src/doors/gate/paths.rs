//! Which paths are gated, in any spelling that a server might take for theirs.

use percent_encoding::percent_decode_str;
use wildmatch::WildMatch;

use super::reply::Rejection;

/// Each server on a request's way may take one layer of escapes off.
const MOST_LAYERS: usize = 4;

pub struct Paths(Vec<WildMatch>);

impl Paths {
    /// `None` if one is not a path. A `*` stands for anything.
    pub fn new(patterns: &[String]) -> Option<Self> {
        let pattern = |pattern: &String| Some(WildMatch::new(&plain(pattern)?));
        patterns.iter().map(pattern).collect::<Option<_>>().map(Self)
    }

    pub(super) fn cover(&self, path: &str) -> Result<bool, Rejection> {
        let path = plain(path).ok_or_else(|| {
            Rejection::bad_request("the path has a `..`, too many escapes or no leading slash")
        })?;
        // Rails and Spring route `/agent.json` to `/agent`.
        let name_starts = path.rfind('/').unwrap_or_default();
        let stem = path[name_starts..].find('.').map_or(&*path, |dot| &path[..name_starts + dot]);
        let spellings = [&path, stem, &format!("{path}/")];
        Ok(self.0.iter().any(|gated| spellings.iter().any(|path| gated.matches(path))))
    }
}

/// The path as the most lenient server would read it. Servers disagree on where a `..` leads, so
/// a path with one has no such reading.
fn plain(path: &str) -> Option<String> {
    let decode = |path: &String| {
        Some(percent_decode_str(path).decode_utf8_lossy().into_owned()).filter(|new| new != path)
    };
    let layers = std::iter::successors(Some(path.to_owned()), decode).take(MOST_LAYERS + 2);
    let (depth, path) = layers.enumerate().last()?;
    if depth > MOST_LAYERS || !path.starts_with('/') {
        return None;
    }
    // Through upper case, which is how `ſ` and `ı` come to equal `s` and `i`.
    let path = path.to_uppercase().to_lowercase();
    let (mut segments, mut has_ended) = (Vec::new(), false);
    for segment in path.split(['/', '\\']) {
        let name = segment.split([';', '?', '#', '\0']).next().unwrap_or_default();
        match name.trim_matches(|c: char| c.is_whitespace() || c.is_control()) {
            ".." => return None,
            name if !has_ended => segments.push(name.trim_end_matches('.')),
            _ => {}
        }
        has_ended |= segment.split(';').next().is_some_and(|name| name.contains(['?', '#', '\0']));
    }
    segments.retain(|name| !name.is_empty());
    Some(format!("/{}", segments.join("/")))
}
