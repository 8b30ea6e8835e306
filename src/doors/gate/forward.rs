//! Passing a request to the service behind the gate, and its response back as it comes.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::header::{HOST, HeaderName};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Response, StatusCode};
use tokio::time::timeout;

use super::reply::{Body, HEADER_PREFIX, Rejection};
use crate::doors::http;
use crate::doors::upstream::Upstream;

/// Some servers route by these, and not by the path that was judged.
const REROUTING_HEADERS: [&str; 2] = ["x-original-url", "x-rewrite-url"];

/// Leaves the headers that the service may see. `Host` is one, so that its links lead back here.
pub fn tidy(headers: &mut HeaderMap) {
    let host = headers.get(HOST).cloned();
    http::strip(headers, is_reserved);
    headers.extend(host.map(|host| (HOST, host)));
}

/// CGI, WSGI and PHP spell all of a name's punctuation alike.
fn is_reserved(name: &HeaderName) -> bool {
    let name = name.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name.starts_with(HEADER_PREFIX) || REROUTING_HEADERS.contains(&&*name)
}

pub async fn send(
    upstream: &Upstream,
    head: &mut Parts,
    body: reqwest::Body,
    patience: Duration,
) -> Result<Response<Body>, Rejection> {
    let (url, mut headers) =
        (upstream.url(head.uri.path(), head.uri.query()), std::mem::take(&mut head.headers));
    // It must agree with the name on the certificate.
    if url.starts_with("https:") {
        headers.remove(HOST);
    }
    let client = upstream.client().map_err(|why| Rejection::upstream(&why))?;
    let sent = client.request(head.method.clone(), url).headers(headers).body(body).send();
    let late = |_| {
        Rejection::new(StatusCode::GATEWAY_TIMEOUT, "upstream_timeout", "the service fell silent")
    };
    let response = timeout(patience, sent).await.map_err(late)?.map_err(|why| {
        Rejection::upstream(&format_args!("{:#}", anyhow::Error::new(why.without_url())))
    })?;
    let (mut head, body) = Response::from(response).into_parts();
    http::strip(&mut head.headers, is_reserved);
    head.version = hyper::Version::default();
    Ok(Response::from_parts(head, body.boxed_unsync()))
}
