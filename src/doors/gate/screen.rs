//! From a request to its text. Whatever a service might read as another text is refused.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE};
use hyper::http::request::Parts;
use hyper::{HeaderMap, StatusCode, Uri};
use tokio::time::timeout;

use super::reply::Rejection;
use crate::doors::http::{self, Unread};
use crate::json::Json;
use crate::text;

const LARGEST_BODY_BYTES: usize = 1 << 20;
const SENDING: Duration = Duration::from_secs(60);
/// A client that is still sending when its connection closes never reads the reason.
const DISCARDING: Duration = Duration::from_secs(2);

pub async fn body(mut body: Incoming) -> Result<Bytes, Rejection> {
    match timeout(SENDING, http::read(&mut body, LARGEST_BODY_BYTES)).await {
        Ok(Ok(body)) => Ok(body),
        Ok(Err(Unread::TooLarge)) => {
            let discard = async { while let Some(Ok(_)) = body.frame().await {} };
            let _ = timeout(DISCARDING, discard).await;
            let status = StatusCode::PAYLOAD_TOO_LARGE;
            Err(Rejection::new(status, "payload_too_large", "the body is over 1 MiB"))
        }
        Ok(Err(Unread::CutShort)) | Err(_) => Err(Rejection::bad_request("the body is cut short")),
    }
}

/// Where a JSON body has its text: keys joined by dots, or nothing for the whole body.
pub struct Field(Vec<String>);

impl Field {
    pub fn new(name: &str) -> Self {
        Self(name.split('.').filter(|key| !key.is_empty()).map(Into::into).collect())
    }

    /// Rails and Laravel merge a query's parameters with the body's.
    pub(super) fn is_in_query(&self, uri: &Uri) -> bool {
        let query = uri.query().unwrap_or_default().replace(';', "&");
        self.0.first().is_some_and(|first| {
            form_urlencoded::parse(query.as_bytes())
                .any(|(key, _)| key.split(['[', '.']).any(|part| is_alike(part.trim(), first)))
        })
    }

    pub(super) fn text_in(&self, head: &Parts, body: &[u8]) -> Result<String, Rejection> {
        let name = self.0.join(".");
        if self.is_in_query(&head.uri) {
            return Err(Rejection::bad_request(format!("`{name}` belongs in the body alone")));
        }
        expect_plain_json(&head.headers)?;
        let body = text::decode(body)
            .map_err(|why| Rejection::bad_request(format!("the body cannot be read: {why}")))?;
        let root = Json::parse(&body).map_err(Rejection::bad_request)?;
        if self.0.is_empty() {
            return Ok(body.to_string());
        }
        let found = self.0.iter().try_fold(&root, |object, key| {
            let mut alike = object.members().filter(|(name, _)| is_alike(name, key));
            match (alike.next(), alike.next()) {
                (Some((name, value)), None) if name == key => Ok(value),
                (_, None) => Err("is missing"),
                _ => Err("is given twice"),
            }
        });
        let text = found.and_then(|value| value.as_str().ok_or("is not a string"));
        text.map(Into::into).map_err(|fault| Rejection::bad_request(format!("`{name}` {fault}")))
    }
}

/// Go and .NET match a JSON key whatever its case.
fn is_alike(a: &str, b: &str) -> bool {
    let folded = |text| str::chars(text).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    folded(a).eq(folded(b))
}

/// One body can be both JSON and a form, and says something else in another charset.
fn expect_plain_json(headers: &HeaderMap) -> Result<(), Rejection> {
    let refuse = |why| {
        Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type", why))
    };
    if headers.get_all(CONTENT_ENCODING).iter().any(|coding| coding != "identity") {
        return refuse("the body must not be compressed");
    }
    let is_json = |kind: &str| {
        let kind = kind.to_ascii_lowercase().replace([' ', '\t', '"'], "");
        let mut parts = kind.split(';');
        let subtype = parts.next().and_then(|essence| essence.strip_prefix("application/"));
        subtype.is_some_and(|subtype| {
            subtype == "json" || (subtype.ends_with("+json") && !subtype.contains([',', '/']))
        }) && parts.all(|parameter| matches!(parameter, "" | "charset=utf-8" | "charset=utf8"))
    };
    match headers.get_all(CONTENT_TYPE).iter().collect::<Vec<_>>()[..] {
        [kind] if kind.to_str().is_ok_and(is_json) => Ok(()),
        _ => refuse("the content-type must be application/json, in UTF-8"),
    }
}
