//! The gate as HTTP middleware: it answers a request itself, or passes it on to a service.

mod forward;
mod origin;
mod paths;
mod reply;
mod screen;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use compact_str::{CompactString, format_compact};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use origin::Origins;
pub use paths::Paths;
pub use screen::Field;

use self::reply::{Body, Decision, Rejection};
use super::frontier::{Frontier, Prompt};
use super::upstream::Upstream;
use super::warnings::Warnings;
use super::{Caller, http};
use crate::client::Link;
use crate::gate::Outcome;
use crate::home::Home;
use crate::protocol::{Downstream, Gated, Message, Op};

/// The daemon's limit for an id.
const LONGEST_REQUEST_ID_BYTES: usize = 256;
/// Longer than the minute for which load balancers keep an idle connection.
const IDLE: Duration = Duration::from_secs(75);

pub struct Settings {
    pub paths: Paths,
    pub field: Field,
    pub origins: Origins,
    /// The service behind the gate.
    pub upstream: Option<Upstream>,
    /// How long it may take to start its response.
    pub patience: Duration,
    pub caller: Caller,
}

pub struct Middleware {
    settings: Settings,
    link: Link,
    frontier: Frontier,
    pub address: SocketAddr,
    requests: TaskTracker,
    closing: CancellationToken,
    warnings: Warnings,
    keyless: Once,
}

type Answer = Result<Response<Body>, Rejection>;

impl Middleware {
    /// Serves until [`close`](Self::close).
    pub fn start(address: SocketAddr, settings: Settings, home: &Home) -> io::Result<Arc<Self>> {
        let (listener, link) = (http::listen(address)?, Link::open(home.clone()));
        let door = Arc::new(Self {
            settings,
            frontier: Frontier::new(home, link.clone()),
            link,
            address: listener.local_addr()?,
            requests: TaskTracker::new(),
            closing: CancellationToken::new(),
            warnings: Warnings::default(),
            keyless: Once::new(),
        });
        let shared = door.clone();
        let accepting =
            http::accept(listener, Some(IDLE), move |request| shared.clone().serve(request));
        tokio::spawn(door.closing.clone().run_until_cancelled_owned(accepting));
        Ok(door)
    }

    /// Stops listening, and waits for the requests in flight.
    pub async fn close(&self) {
        self.closing.cancel();
        self.requests.close();
        self.requests.wait().await;
    }

    async fn serve(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let in_flight = self.requests.token();
        let (mut head, body) = request.into_parts();
        let listed_origin = self.settings.origins.listed(&head.headers);
        let mut response =
            self.route(&mut head, body).await.unwrap_or_else(|rejection| rejection.response(None));
        origin::let_read(response.headers_mut(), listed_origin);
        // The body owns the token, so a stream is in flight until it ends.
        response.map(|body| body.map_err(move |why| (&in_flight, why).1).boxed_unsync())
    }

    async fn route(self: &Arc<Self>, head: &mut Parts, body: Incoming) -> Answer {
        // First, so that what is judged is what the service gets.
        forward::tidy(&mut head.headers);
        self.settings.origins.admit(&head.headers)?;
        let is_gated = self.settings.paths.cover(head.uri.path())?;
        let only_looks = [Method::GET, Method::HEAD, Method::OPTIONS, Method::DELETE]
            .contains(&head.method)
            && body.is_end_stream()
            && !self.settings.field.is_in_query(&head.uri);
        match &self.settings.upstream {
            _ if is_gated && !only_looks => Ok(self.gate(head, body).await),
            Some(upstream) => {
                forward::send(upstream, head, reqwest::Body::wrap(body), self.settings.patience)
                    .await
            }
            None if is_gated && head.method == Method::OPTIONS => Ok(origin::preflight()),
            None if is_gated => Err(Rejection::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                "POST a JSON body to this path",
            )),
            None => {
                Err(Rejection::new(StatusCode::NOT_FOUND, "not_found", "this path is not gated"))
            }
        }
    }

    async fn gate(self: &Arc<Self>, head: &mut Parts, body: Incoming) -> Response<Body> {
        let mut decision = Decision::blocked(request_id(head));
        let answer = self.decide(head, body, &mut decision).await;
        let mut response =
            answer.unwrap_or_else(|rejection| rejection.response(Some(&decision.request_id)));
        decision.write(response.headers_mut());
        response
    }

    async fn decide(
        self: &Arc<Self>,
        head: &mut Parts,
        body: Incoming,
        decision: &mut Decision,
    ) -> Answer {
        let body = screen::body(body).await?;
        let start = Instant::now();
        let text = self.settings.field.text_in(head, &body)?;
        let asked = self.link.ask(Message {
            text: Some(text.as_str().into()),
            request_id: Some(decision.request_id.clone()),
            ..self.settings.caller.message(Op::Gate)
        });
        let answer = asked.await?;
        self.warnings.pass_on(&answer.warnings);
        let gated = answer.gated()?;
        (decision.outcome, decision.latency) = (gated.outcome, start.elapsed());
        let Gated { request_id, route, reasons, handler, result, .. } = &gated;
        match (gated.outcome, &self.settings.upstream) {
            (Outcome::Deterministic, _) => {
                Ok(reply::json(StatusCode::OK, &json!({"handler": handler, "result": result})))
            }
            (Outcome::Frontier, Some(upstream)) => {
                decision.write(&mut head.headers);
                reply::describe(&gated, &mut head.headers);
                forward::send(upstream, head, body.into(), self.settings.patience).await
            }
            (Outcome::Frontier, None) => self.answer_alone(gated, text).await,
            _ => Ok(reply::json(
                StatusCode::FORBIDDEN,
                &json!({"error": "policy_violation", "request_id": request_id, "route": route, "reasons": reasons}),
            )),
        }
    }

    /// With the policy's model if there is one, and else with the decision.
    async fn answer_alone(self: &Arc<Self>, gated: Gated, text: String) -> Answer {
        let Gated { outcome, request_id, route, reasons, sensitive, downstream, .. } = gated;
        let mut body = json!({
            "outcome": outcome, "request_id": request_id, "route": route, "reasons": reasons,
            "sensitive": sensitive.flag,
        });
        if let Some(to) = downstream.filter(|to| self.has_key_for(to)) {
            let door = self.clone();
            // It outlives a client that hangs up, so as to be charged its cost and not its hold.
            let asked = self.requests.spawn(async move {
                let prompt = Prompt { text: &text, ..Prompt::default() };
                door.frontier.ask(&door.settings.caller, &to, &prompt).await
            });
            body["frontier"] = json!(asked.await.map_err(|why| Rejection::upstream(&why))??);
        }
        Ok(reply::json(StatusCode::OK, &body))
    }

    fn has_key_for(&self, to: &Downstream) -> bool {
        let Some(variable) = self.frontier.missing_key(&to.provider) else { return true };
        self.keyless
            .call_once(|| tracing::warn!("{variable} is not set, so {} is not asked", to.model));
        false
    }
}

/// The caller's own, if the log can hold it.
fn request_id(head: &Parts) -> CompactString {
    let given = head.headers.get("x-request-id").and_then(|id| id.to_str().ok());
    given
        .filter(|id| (1..=LONGEST_REQUEST_ID_BYTES).contains(&id.len()))
        .map_or_else(|| format_compact!("{:024x}", fastrand::u128(..) >> 32), Into::into)
}
