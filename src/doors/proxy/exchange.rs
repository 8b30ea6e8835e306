//! One request, from its arrival until it is admitted and on its way.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use compact_str::CompactString;
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, UPGRADE};
use hyper::http::request::Parts;
use hyper::{Request, Response};

use super::Proxy;
use super::endpoint::Endpoint;
use super::reject::{Audience, Rejection};
use super::relay::{Body, Call};
use super::route::{self, Route};
use crate::client::Link;
use crate::doors::Caller;
use crate::doors::coding::Decoder;
use crate::doors::hold::Hold;
use crate::doors::http::{self, Unread};
use crate::protocol::{Admitted, Betas, Fitted, LARGEST_MESSAGE_BYTES, Message, Op};
use crate::providers::{self, Fit, Shape};
use crate::text;

pub async fn serve(proxy: Arc<Proxy>, request: Request<Incoming>) -> Response<Body> {
    let mut audience = Audience::of(request.headers());
    let answered = async { prepare(&proxy, request, &mut audience).await?.send(&proxy).await };
    answered.await.unwrap_or_else(|rejection| rejection.response(audience))
}

async fn prepare(
    proxy: &Arc<Proxy>,
    request: Request<Incoming>,
    audience: &mut Audience,
) -> Result<Call, Rejection> {
    let (head, mut body) = request.into_parts();
    let Route { caller, upstream: name, path } =
        route::find(&proxy.settings, head.uri.path(), &head.headers)?;
    let (upstream, endpoint) =
        (&proxy.settings.upstreams[name.as_str()], Endpoint::of(&head.method, &path));
    audience.shape = match endpoint {
        Endpoint::Billed { shape, .. } => shape,
        _ => upstream.shape,
    };
    if head
        .headers
        .get(UPGRADE)
        .is_some_and(|upgrade| upgrade.as_bytes().eq_ignore_ascii_case(b"websocket"))
    {
        return Err(Rejection::websocket());
    }
    // Read even if it will be refused: a client that is still sending would miss the reason.
    let body = http::read(&mut body, LARGEST_MESSAGE_BYTES).await.map_err(|why| match why {
        Unread::TooLarge => Rejection::too_large(),
        Unread::CutShort => Rejection::bad_request("the request is cut short".into()),
    })?;
    let mut call = Call {
        upstream: name,
        path,
        head,
        body,
        next_door: None,
        hold: None,
        fitted: None,
        hides_usage: false,
    };
    let admitted = match endpoint {
        _ if upstream.is_door => {
            return Ok(Call { next_door: Some(caller), ..call });
        }
        Endpoint::Free => Ok(()),
        Endpoint::Billed { shape, model, can_fit } => {
            admit(proxy, &mut call, caller, shape, model, can_fit).await
        }
        Endpoint::Unknown => {
            let (method, path) = (&call.head.method, &call.path);
            Err(Rejection::unbounded(format!(
                "{method} {path} may be billed and its cost cannot be bounded, so it is refused"
            )))
        }
    };
    proxy.refused.fetch_add(admitted.is_err().into(), Ordering::Relaxed);
    admitted.map(|()| call)
}

/// Gets the call a hold, and makes its body the one that the hold covers.
async fn admit(
    proxy: &Arc<Proxy>,
    call: &mut Call,
    caller: Caller,
    shape: Shape,
    model: Option<CompactString>,
    can_fit: bool,
) -> Result<(), Rejection> {
    let unreadable = |why: &dyn std::fmt::Display| {
        Rejection::bad_request(format!("the request cannot be read: {why}"))
    };
    let decoded = Decoder::for_body(&call.head.headers)
        .and_then(|decoder| decoder.map(|mut decoder| decoder.decode(&call.body)).transpose());
    let body = decoded.map_err(|why| unreadable(&why))?.map_or(call.body.clone(), Bytes::from);
    let text = text::decode(&body).map_err(|why| unreadable(&why))?;
    let request = match &text {
        Cow::Borrowed(text) => body.slice_ref(text.as_bytes()),
        Cow::Owned(text) => text.clone().into(),
    };

    let settings = &proxy.settings;
    let check = Message {
        model,
        provider: settings.upstreams[call.upstream.as_str()].provider.as_deref().map(Into::into),
        shape: Some(shape.name().into()),
        beta: betas(&call.head),
        wait: Some(settings.wait),
        fit: Some(settings.fit && can_fit),
        echo: Some(false),
        attach: Some(true),
        ..caller.message(Op::Check)
    };
    let asked = proxy.link.ask_about(check, request);
    let ask_for_usage =
        || (shape == Shape::Openai).then(|| providers::ask_for_stream_usage(&text)).flatten();
    let (answer, with_usage) = meanwhile(&proxy.link, asked, ask_for_usage).await;
    let answer = answer?;
    proxy.pass_on(&answer.warnings);
    let Admitted { reservation_id, fitted, .. } = answer.read()?;
    call.hold = Some(Hold::new(&proxy.link, &proxy.settles, reservation_id, shape));

    (call.fitted, call.hides_usage) = (fitted, with_usage.is_some());
    let fit = |Fitted { output_cap, pinned_tier }| {
        providers::fit(
            with_usage.as_deref().unwrap_or(&text),
            shape,
            Fit { output_cap, pin_tier: pinned_tier },
        )
    };
    if let Some(rewritten) =
        fitted.map(fit).transpose().map_err(|why| unreadable(&why))?.or(with_usage)
    {
        call.head.headers.remove(CONTENT_ENCODING);
        call.body = rewritten.into();
    }
    Ok(())
}

/// Does `work` while the daemon decides.
async fn meanwhile<A, W>(
    link: &Link,
    asked: impl Future<Output = A>,
    work: impl FnOnce() -> W,
) -> (A, W) {
    let mut asked = pin!(asked);
    tokio::select! {
        biased;
        answer = &mut asked => (answer, work()),
        () = link.written() => {
            let done = work();
            (asked.await, done)
        }
    }
}

fn betas(head: &Parts) -> Option<Betas> {
    let values = head.headers.get_all("anthropic-beta").iter();
    let values: Vec<_> =
        values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect();
    (!values.is_empty()).then_some(Betas::List(values))
}
