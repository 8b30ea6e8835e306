//! What a request's address and headers say: who is calling, and which upstream it is for.
//!
//! `/TOKEN[/agent/ID][/principal/ID][/session/ID]/UPSTREAM/the/provider's/path`

use compact_str::CompactString;
use hyper::HeaderMap;
use percent_encoding::percent_decode_str;

use super::Settings;
use super::reject::Rejection;
use crate::doors::Caller;

pub const TOKEN_HEADER: &str = "x-paveo-token";
/// Claude Code's and Codex's.
const SESSION_HEADERS: [&str; 3] = ["x-claude-code-session-id", "session-id", "session_id"];

pub struct Route {
    pub caller: Caller,
    pub upstream: CompactString,
    /// The provider's own.
    pub path: String,
}

/// The path outranks the headers, and they the proxy's own settings.
pub fn find(settings: &Settings, path: &str, headers: &HeaderMap) -> Result<Route, Rejection> {
    let (first, after) = next_segment(path);
    let mut rest = if settings.token.is(first.as_bytes()) {
        after
    } else if headers.get(TOKEN_HEADER).is_some_and(|token| settings.token.is(token.as_bytes())) {
        path
    } else {
        return Err(Rejection::not_found(
            "this is not the proxy's address; use the whole URL that it printed".into(),
        ));
    };

    let header = |name| {
        headers
            .get(name)
            .filter(|value| !value.is_empty())
            .map(|value| CompactString::from_utf8_lossy(value.as_bytes()))
    };
    let mut caller = settings.caller.clone();
    caller.session = caller.session.or_else(|| SESSION_HEADERS.into_iter().find_map(header));
    for (name, field) in caller.fields() {
        *field = header(name).or(field.take());
    }
    let upstream = loop {
        let (word, after) = next_segment(rest);
        rest = after;
        let Some((_, field)) = caller
            .fields()
            .into_iter()
            .find(|(name, _)| name.strip_prefix("x-paveo-") == Some(word))
        else {
            break word;
        };
        let (id, after) = next_segment(rest);
        (*field, rest) = (Some(percent_decode_str(id).decode_utf8_lossy().into()), after);
    };
    if let Some(own) = &settings.caller.run
        && !caller
            .run
            .as_ref()
            .and_then(|run| run.strip_prefix(own.as_str()))
            .is_some_and(|inner| inner.is_empty() || inner.starts_with('/'))
    {
        return Err(Rejection::bad_request(
            "a call cannot leave the run that it is made in".into(),
        ));
    }
    if !settings.upstreams.contains_key(upstream) {
        let known: Vec<_> = settings.upstreams.keys().map(String::as_str).collect();
        return Err(Rejection::not_found(format!(
            "the address names no upstream; there are {}",
            known.join(", ")
        )));
    }
    Ok(Route { caller, upstream: upstream.into(), path: plain(rest)? })
}

/// The first segment, and the rest with its slash.
fn next_segment(path: &str) -> (&str, &str) {
    let path = path.trim_start_matches('/');
    path.split_at(path.find('/').unwrap_or(path.len()))
}

/// Refuses a path that a server might resolve to another than the one that was judged.
fn plain(path: &str) -> Result<String, Rejection> {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    if decoded.contains(['\\', '%'])
        || decoded.split('/').any(|segment| segment == "." || segment == "..")
    {
        return Err(Rejection::bad_request(
            "the path has a dot segment, a backslash or a doubled escape".into(),
        ));
    }
    Ok(path.into())
}
