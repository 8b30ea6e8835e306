//! Sending a call upstream and passing its response back, in a task that outlives the client.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use compact_str::CompactString;
use http_body_util::channel::{Channel, Sender};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Body as _;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Response, StatusCode};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Proxy;
use super::reject::Rejection;
use super::usage_chunk::Filter;
use crate::doors::Caller;
use crate::doors::coding::Decoder;
use crate::doors::hold::{Hold, Stage};
use crate::doors::http::strip;
use crate::protocol::Fitted;

pub type Body = Either<Full<Bytes>, Channel<Bytes, io::Error>>;

const PIECES_AHEAD_OF_CLIENT: usize = 4;

pub struct Call {
    pub upstream: CompactString,
    pub path: String,
    pub head: Parts,
    pub body: Bytes,
    /// Set if the upstream is another door, which must know who is calling.
    pub next_door: Option<Caller>,
    pub hold: Option<Hold>,
    pub fitted: Option<Fitted>,
    /// The proxy asked for a stream's usage, and the client did not.
    pub hides_usage: bool,
}

impl Call {
    /// Returns as soon as the response has a head.
    pub async fn send(self, proxy: &Arc<Proxy>) -> Result<Response<Body>, Rejection> {
        let ((respond, response), shared) = (oneshot::channel(), proxy.clone());
        let relayed = async move {
            match self.forward(&shared).await {
                Ok((response, mut relay)) => {
                    // A body of known length is no stream, so its head can wait to share a packet.
                    let is_stream = relay.from.size_hint().exact().is_none();
                    let mut goes_on = is_stream || relay.step(&shared).await;
                    drop(respond.send(Ok(response)));
                    while goes_on {
                        goes_on = relay.step(&shared).await;
                    }
                }
                Err(rejection) => drop(respond.send(Err(rejection))),
            }
        };
        proxy.calls.spawn(proxy.cut_off.clone().run_until_cancelled_owned(Box::pin(relayed)));
        response.await.unwrap_or_else(|_| {
            Err(Rejection::upstream("the proxy is stopping".into()).retryable())
        })
    }

    async fn forward(self, proxy: &Proxy) -> Result<(Response<Body>, Relay), Rejection> {
        let Self { upstream: name, path, mut head, body, next_door, mut hold, fitted, hides_usage } =
            self;
        let upstream = &proxy.settings.upstreams[name.as_str()];
        strip(&mut head.headers, |name| {
            name == CONTENT_LENGTH || name.as_str().starts_with("x-paveo-")
        });
        upstream.put_keys_in(&mut head.headers);
        if let Some(caller) = next_door {
            caller.write(&mut head.headers);
        }
        let client = upstream.client().map_err(|why| Rejection::upstream(why.into()))?;
        let request = client
            .request(head.method, upstream.url(&path, head.uri.query()))
            .headers(head.headers)
            .body(body);

        let mut set_stage =
            |stage| hold.iter_mut().zip([stage]).for_each(|(hold, stage)| hold.stage = stage);
        set_stage(Stage::Sent(Box::default()));
        let response = match timeout(proxy.settings.silence, request.send())
            .await
            .map_err(|_| Rejection::silence())?
        {
            Ok(response) => response,
            Err(why) => {
                if why.is_connect() || why.is_builder() {
                    set_stage(Stage::Unbilled);
                }
                // The URL may hold a key.
                let why = anyhow::Error::new(why.without_url());
                return Err(Rejection::upstream(format!(
                    "upstream {name} gave no answer: {why:#}"
                ))
                .retryable());
            }
        };
        let status = response.status();
        if !status.is_success() {
            set_stage(Stage::Unbilled);
            hold = None;
        }
        if status.is_redirection() && status != StatusCode::NOT_MODIFIED {
            // The client would follow it with its key, and past the budget.
            return Err(Rejection::upstream(format!(
                "upstream {name} answered with a redirect, which is never followed"
            )));
        }
        Ok(Relay::of(response.into(), hold, fitted, hides_usage))
    }
}

struct Relay {
    from: reqwest::Body,
    /// `None` once the client has left.
    to: Option<Sender<Bytes, io::Error>>,
    hold: Option<Hold>,
    decoder: Option<Decoder>,
    filter: Option<Filter>,
}

impl Relay {
    fn of(
        response: Response<reqwest::Body>,
        mut hold: Option<Hold>,
        fitted: Option<Fitted>,
        hides_usage: bool,
    ) -> (Response<Body>, Self) {
        let (mut head, from) = response.into_parts();
        let note = |name, value: &str| {
            Some((HeaderName::from_static(name), HeaderValue::try_from(value).ok()?))
        };
        head.headers.extend(hold.as_ref().and_then(|hold| note("x-paveo-reservation", &hold.id)));
        head.headers.extend(
            fitted.and_then(|fitted| note("x-paveo-output-cap", &fitted.output_cap?.to_string())),
        );
        // A body that cannot be read still goes to the client, and costs the whole hold.
        let decoder = hold
            .as_ref()
            .map(|_| Decoder::for_body(&head.headers))
            .transpose()
            .unwrap_or_else(|_| hold.take().and(None));
        let filter = (hides_usage && hold.is_some()).then(Filter::default);
        strip(&mut head.headers, |name| {
            filter.is_some() && (name == CONTENT_LENGTH || name == CONTENT_ENCODING)
        });
        head.version = hyper::Version::default();
        let (to, body) = Channel::new(PIECES_AHEAD_OF_CLIENT);
        (
            Response::from_parts(head, Either::Right(body)),
            Self { from, to: Some(to), hold, decoder: decoder.flatten(), filter },
        )
    }

    /// Passes one piece on, and says whether to go on.
    async fn step(&mut self, proxy: &Proxy) -> bool {
        let piece = match timeout(proxy.settings.silence, self.from.frame()).await {
            Ok(Some(Ok(frame))) => self.meter(frame.into_data().unwrap_or_default()),
            Ok(None) => {
                self.hold = None;
                let rest = self.filter.as_mut().map(Filter::finish).unwrap_or_default();
                self.pass(rest.into(), proxy).await;
                self.to = None;
                None
            }
            Ok(Some(Err(_))) | Err(_) => None,
        };
        let Some(piece) = piece else { return false };
        // The settle goes ahead of the last bytes, and so of the client's next call.
        if self.from.is_end_stream() {
            self.hold = None;
        }
        self.pass(piece, proxy).await;
        // With nobody to send to, a response is still worth reading for its usage.
        self.to.is_some() || self.hold.is_some()
    }

    /// Returns what the client should get. `None` if the response cannot go on.
    fn meter(&mut self, piece: Bytes) -> Option<Bytes> {
        let decoded = match self.decoder.as_mut().map(|decoder| decoder.decode(&piece)).transpose()
        {
            Ok(decoded) => decoded,
            Err(_) => {
                (self.hold, self.decoder) = (None, None);
                return self.filter.is_none().then_some(piece);
            }
        };
        let plain = decoded.as_deref().unwrap_or(&piece);
        if let Some(Hold { stage: Stage::Sent(meter), .. }) = &mut self.hold {
            meter.feed(plain);
        }
        Some(self.filter.as_mut().map(|filter| filter.pass(plain).into()).unwrap_or(piece))
    }

    async fn pass(&mut self, piece: Bytes, proxy: &Proxy) {
        if let Some(to) = self.to.as_mut().filter(|_| !piece.is_empty())
            && !matches!(timeout(proxy.settings.silence, to.send_data(piece)).await, Ok(Ok(())))
        {
            self.break_off();
        }
    }

    fn break_off(&mut self) {
        if let Some(to) = self.to.take() {
            to.abort(io::ErrorKind::UnexpectedEof.into());
        }
    }
}

/// A response that did not reach its end must not look whole to the client.
impl Drop for Relay {
    fn drop(&mut self) {
        self.break_off();
    }
}
