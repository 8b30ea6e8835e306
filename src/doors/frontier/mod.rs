//! One call to a frontier model, paid through check and settle.

mod wire;

use std::time::{Duration, Instant};

use anyhow::Result;
use hyper::HeaderMap;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

pub use wire::{Completion, Prompt, Tokens};

use self::wire::Api;
use super::hold::{Hold, Stage};
use super::upstream::Upstream;
use super::{Caller, http};
use crate::client::Link;
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::{Admitted, Downstream, ErrorKind, Message, Op, Refusal};

/// The providers' SDKs wait as long for a response that is not streamed.
const PATIENCE: Duration = Duration::from_secs(600);
/// How long a call may queue for the holds in flight to settle.
const WAIT_SECONDS: f64 = 60.0;
const LARGEST_RESPONSE_BYTES: usize = 16 << 20;

/// The providers, with the keys and base URLs of this process's environment.
pub struct Frontier {
    link: Link,
    settles: TaskTracker,
    providers: Vec<Provider>,
}

struct Provider {
    api: Api,
    /// A bad base URL matters only to those who call it.
    upstream: Result<Upstream>,
    credentials: Option<HeaderMap>,
}

#[derive(Debug, Serialize)]
pub struct Answered {
    pub provider: &'static str,
    #[serde(flatten)]
    pub completion: Completion,
    /// `None` if a proxy on the way did the paying, or if the settle got no answer.
    pub cost_usd: Option<Usd>,
    /// The provider's share, without the check and the settle.
    pub latency_ms: f64,
}

impl Frontier {
    pub fn new(home: &Home, link: Link) -> Self {
        let provider = |api: Api| Provider {
            api,
            upstream: api.provider().upstream(home),
            credentials: api.credentials(),
        };
        Self { link, settles: TaskTracker::new(), providers: Api::ALL.map(provider).into() }
    }

    /// The variable to set, if `provider` has no key.
    pub fn missing_key(&self, provider: &str) -> Option<&'static str> {
        let keyless = self.provider(provider).ok().filter(|found| found.credentials.is_none());
        keyless.map(|provider| provider.api.provider().key_variables[0])
    }

    /// The hold is closed by the time that this returns. A failure of the provider's has the
    /// reason `upstream_error`. Dropping the future once the call has left costs the whole hold.
    pub async fn ask(
        &self,
        caller: &Caller,
        to: &Downstream,
        prompt: &Prompt<'_>,
    ) -> Result<Answered, Refusal> {
        let Provider { api, upstream, credentials } = self.provider(&to.provider)?;
        let unset = || format!("{} is not set", api.provider().key_variables[0]);
        let mut headers = credentials.clone().ok_or_else(|| Refusal::config(unset(), ""))?;
        let upstream = upstream.as_ref().map_err(|why| Refusal::config(format!("{why:#}"), ""))?;
        let client = upstream.client().map_err(|why| failed(*api, why))?;
        let body = to_raw_value(&api.request(to, prompt)).expect("a request is plain data");
        let mut hold = if upstream.is_door {
            caller.clone().write(&mut headers);
            None
        } else {
            Some(self.admit(caller, *api, upstream, &body).await?)
        };
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let request = client.post(upstream.url(api.path(), None)).headers(headers);
        let request = request.body(String::from(Box::<str>::from(body)));

        let start = Instant::now();
        let completion = timeout(PATIENCE, send(*api, request, hold.as_mut())).await;
        let latency_ms = start.elapsed().as_micros() as f64 / 1e3;
        let closed = if let Some(hold) = hold { hold.close().await } else { None };
        Ok(Answered {
            provider: api.provider().name,
            completion: completion.map_err(|_| failed(*api, "it fell silent"))??,
            cost_usd: closed.map(|closed| closed.cost_usd),
            latency_ms,
        })
    }

    /// Waits for the holds of calls that were dropped.
    pub async fn close(&self) {
        self.settles.close();
        self.settles.wait().await;
    }

    fn provider(&self, name: &str) -> Result<&Provider, Refusal> {
        let found = self.providers.iter().find(|provider| provider.api.provider().name == name);
        found.ok_or_else(|| Refusal::config("the provider is not anthropic or openai", ""))
    }

    async fn admit(
        &self,
        caller: &Caller,
        api: Api,
        upstream: &Upstream,
        request: &RawValue,
    ) -> Result<Hold, Refusal> {
        let shape = api.provider().shape;
        let asked = self.link.ask(Message {
            provider: upstream.provider.as_deref().map(Into::into),
            shape: Some(shape.name().into()),
            wait: Some(WAIT_SECONDS),
            attach: Some(true),
            request: Some(request),
            ..caller.message(Op::Check)
        });
        let Admitted { reservation_id, .. } = asked.await?.read()?;
        Ok(Hold::new(&self.link, &self.settles, reservation_id, shape))
    }
}

/// Leaves the hold at the stage that the call reached.
async fn send(
    api: Api,
    request: reqwest::RequestBuilder,
    hold: Option<&mut Hold>,
) -> Result<Completion, Refusal> {
    let mut unheld = Stage::Unbilled;
    let stage = hold.map_or(&mut unheld, |hold| &mut hold.stage);
    *stage = Stage::Sent(Box::default());
    let response = request.send().await.map_err(|why| {
        if why.is_connect() || why.is_builder() {
            *stage = Stage::Unbilled;
        }
        failed(api, format_args!("{:#}", anyhow::Error::new(why.without_url())))
    })?;
    let (head, mut body) = hyper::Response::from(response).into_parts();
    if !head.status.is_success() {
        *stage = Stage::Unbilled;
    }
    let body = http::read(&mut body, LARGEST_RESPONSE_BYTES).await;
    if !head.status.is_success() {
        // A provider's own words may quote the text or the key.
        let refusal = refusal_of_a_door(&head.headers, &body.unwrap_or_default());
        return Err(
            refusal.unwrap_or_else(|| failed(api, format_args!("its status was {}", head.status)))
        );
    }
    let body = body.map_err(|_| failed(api, "its response is cut short, or over 16 MiB"))?;
    if let Stage::Sent(meter) = stage {
        meter.feed(&body);
    }
    api.completion(&body).ok_or_else(|| failed(api, "its response is not a completion"))
}

/// Under `paveo run` the budget answers from the proxy, in the provider's form.
fn refusal_of_a_door(headers: &HeaderMap, body: &[u8]) -> Option<Refusal> {
    let kind: ErrorKind =
        serde_json::from_value(headers.get("x-paveo-error")?.to_str().ok()?.into()).ok()?;
    let body: serde_json::Value = serde_json::from_slice(body).ok()?;
    let message = body["error"]["message"].as_str()?.strip_prefix("paveo: ")?;
    Some(Refusal::new(kind, kind.name(), message, ""))
}

fn failed(api: Api, why: impl std::fmt::Display) -> Refusal {
    let message = format!("{} gave no answer: {why}", api.provider().name);
    let mut refusal = Refusal::new(ErrorKind::PolicyUnavailable, "upstream_error", message, "");
    refusal.for_model = "The model gave no answer. Tell the user.".into();
    refusal
}
