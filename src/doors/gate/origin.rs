//! Keeping other sites' pages out. A browser names the page's origin on every request with a body.

use std::net::IpAddr;

use hyper::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN, HOST,
    HeaderValue, ORIGIN, VARY,
};
use hyper::{HeaderMap, Response, StatusCode};
use reqwest::Url;

use super::reply::{self, Body, Rejection};

/// Those that the operator allows.
pub struct Origins(Vec<String>);

impl Origins {
    /// `None` if one is not a web origin.
    pub fn new(urls: &[String]) -> Option<Self> {
        let origin = |url: &String| {
            let origin = Url::parse(url).ok()?.origin();
            origin.is_tuple().then(|| origin.ascii_serialization())
        };
        urls.iter().map(origin).collect::<Option<_>>().map(Self)
    }

    pub(super) fn listed(&self, headers: &HeaderMap) -> Option<HeaderValue> {
        headers.get(ORIGIN).filter(|origin| self.0.iter().any(|listed| *origin == listed)).cloned()
    }

    pub(super) fn admit(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        if !headers.contains_key(ORIGIN) || is_own(headers) || self.listed(headers).is_some() {
            return Ok(());
        }
        let why = "a page on another origin may not call this; see --allow-origin";
        Err(Rejection::new(StatusCode::FORBIDDEN, "origin_refused", why))
    }
}

/// Whether the page came from this door. Anyone can point a name of theirs at its address, so
/// only the address itself and `localhost` count.
fn is_own(headers: &HeaderMap) -> bool {
    let [origin, host] = [ORIGIN, HOST].map(|name| headers.get(name)?.to_str().ok());
    let is_fixed =
        |name: &str| name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    origin.zip(host).is_some_and(|(origin, host)| {
        origin.strip_prefix("http://") == Some(host)
            && Url::parse(origin).is_ok_and(|url| url.host_str().is_some_and(is_fixed))
    })
}

/// Lets an allowed page read the response, unless the service has said who may.
pub fn let_read(headers: &mut HeaderMap, origin: Option<HeaderValue>) {
    if let Some(origin) = origin.filter(|_| !headers.contains_key(ACCESS_CONTROL_ALLOW_ORIGIN)) {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.append(VARY, ORIGIN.into());
    }
}

pub fn preflight() -> Response<Body> {
    let mut response = reply::json(StatusCode::OK, &serde_json::json!({}));
    response.headers_mut().extend([
        (ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("POST")),
        (ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("content-type, x-request-id")),
    ]);
    response
}
