//! Reaching Jev: a kept-alive pool, and retries inside the time budget.

use std::io::Read;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, Response};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use reqwest::{StatusCode, Url, redirect};

use crate::gate::evaluator::Failure;

pub const KEY_VARIABLE: &str = "TYPESAFE_API_KEY";
pub const URL_VARIABLE: &str = "TYPESAFE_BASE_URL";

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LARGEST_REPLY_BYTES: u64 = 256 << 10;

pub struct Service {
    client: Client,
    url: Url,
    authorization: HeaderValue,
}

/// Fails with the end of a sentence about the URL.
pub fn endpoint(base_url: &str) -> Result<Url, &'static str> {
    let url = format!("{}/v1/systemone", base_url.trim_end_matches('/'));
    let url = Url::parse(&url).map_err(|_| "is not a URL")?;
    match (url.scheme(), url.host_str()) {
        ("https", _) | ("http", Some("localhost" | "127.0.0.1" | "[::1]")) => Ok(url),
        _ => Err("must be https, unless it is on loopback"),
    }
}

pub fn timed_out(timeout: Duration) -> Failure {
    Failure(format!("Jev did not answer in {} ms", timeout.as_millis()))
}

impl Service {
    pub fn new(base_url: Option<&str>) -> Result<Self, Failure> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let key =
            variable(KEY_VARIABLE).and_then(|key| format!("Bearer {}", key.trim()).parse().ok());
        let mut authorization: HeaderValue = key.ok_or_else(|| {
            Failure(format!("the daemon has no {KEY_VARIABLE}; set it, then run `paveo shutdown`"))
        })?;
        authorization.set_sensitive(true);
        let base_url = base_url.map(String::from).or_else(|| variable(URL_VARIABLE));
        let url = endpoint(base_url.as_deref().unwrap_or("https://api.typesafe.ai"))
            .map_err(|why| Failure(format!("{URL_VARIABLE} {why}")))?;
        let client = Client::builder().redirect(redirect::Policy::none());
        let client = if url.scheme() == "http" { client.no_proxy() } else { client }.build();
        let client = client.map_err(|why| Failure(format!("Jev's client cannot start: {why}")))?;
        Ok(Self { client, url, authorization })
    }

    /// The reply, and whether Jev may have billed for it. Only a call that was turned away is
    /// tried again, so at most one is billed.
    pub fn post(&self, body: &str, timeout: Duration) -> (Result<String, Failure>, bool) {
        let deadline = Instant::now() + timeout;
        let mut retries = 0..RETRIES;
        loop {
            let request = self.client.post(self.url.clone()).body(body.to_owned());
            let sent = request
                .header(AUTHORIZATION, &self.authorization)
                .header(CONTENT_TYPE, "application/json")
                .timeout(deadline.saturating_duration_since(Instant::now()))
                .send();
            let (fault, least_pause) = match sent {
                Ok(response) if response.status().is_success() => {
                    return (text(response, timeout), true);
                }
                Ok(response) => {
                    (format!("Jev answered {}", response.status().as_u16()), least_pause(&response))
                }
                Err(why) if why.is_connect() => {
                    ("Jev cannot be reached".into(), Some(Duration::ZERO))
                }
                Err(why) if why.is_timeout() => return (Err(timed_out(timeout)), true),
                Err(_) => return (Err(Failure("the connection to Jev broke".into())), true),
            };
            let pause = least_pause.zip(retries.next()).map(|(least, retry)| {
                least.max((FIRST_PAUSE * (1 << retry)).mul_f64(0.5 + fastrand::f64()))
            });
            match pause.filter(|pause| *pause < deadline.saturating_duration_since(Instant::now()))
            {
                Some(pause) => std::thread::sleep(pause),
                None => return (Err(Failure(fault)), false),
            }
        }
    }
}

fn text(response: Response, timeout: Duration) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    if let Err(why) = response.take(LARGEST_REPLY_BYTES).read_to_end(&mut bytes) {
        return Err(match why.downcast::<reqwest::Error>() {
            Ok(why) if why.is_timeout() => timed_out(timeout),
            _ => Failure("Jev's reply was cut short".into()),
        });
    }
    String::from_utf8(bytes).map_err(|_| Failure("Jev's reply is not text".into()))
}

/// `None` if trying again would not help.
fn least_pause(response: &Response) -> Option<Duration> {
    let status = response.status();
    let header = |name, unit: f64| {
        let number: f64 = response.headers().get(name)?.to_str().ok()?.parse().ok()?;
        Duration::try_from_secs_f64(number * unit).ok()
    };
    let is_passing = status.is_server_error()
        || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    is_passing
        .then(|| header("retry-after-ms", 1e-3).or(header("retry-after", 1.0)).unwrap_or_default())
}
