//! Both ends of a proxy: a provider that answers at once, and keep-alive clients.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Channel, Either, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::SendRequest;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper::service::service_fn;
use hyper::{Request, Response, Uri};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;

use crate::bench::{conversation, median};

/// Every call carries it, since LiteLLM starts only with a strong key of its own.
pub static KEY: LazyLock<String> = LazyLock::new(|| format!("sk-{:032x}", fastrand::u128(..)));

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

const COMPLETION: &str = r#"{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"gpt-5.4","choices":[{"index":0,"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],"usage":{"prompt_tokens":25,"completion_tokens":12,"total_tokens":37}}"#;
const FIRST_EVENT: &str = concat!(
    r#"data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"gpt-5.4","choices":[{"index":0,"delta":{"content":"ok"}}]}"#,
    "\n\n"
);

pub fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_io().build()?)
}

/// Serves Chat Completions on a thread until the benchmark ends, and returns its origin.
pub fn start_provider() -> Result<String> {
    let runtime = runtime()?;
    let listener = runtime.block_on(TcpListener::bind(SocketAddr::from(([127, 0, 0, 1], 0))))?;
    let origin = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        runtime.block_on(async {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(stream));
            }
        });
    });
    Ok(origin)
}

async fn serve(stream: TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    Ok(hyper::server::conn::http1::Builder::new()
        .serve_connection(TokioIo::new(stream), service_fn(answer))
        .await?)
}

/// The body is not parsed, so `Accept` asks for a stream, which stays open after its first event.
async fn answer(
    mut request: Request<Incoming>,
) -> Result<Response<Either<Full<Bytes>, Channel<Bytes>>>> {
    while request.frame().await.transpose()?.is_some() {}
    let (kind, body) = if request.headers().get(ACCEPT).is_some_and(|kind| kind == EVENTS) {
        let (mut sender, body) = Channel::new(1);
        sender.send_data(FIRST_EVENT.into()).await?;
        // Dropping the sender would end the stream.
        std::mem::forget(sender);
        (EVENTS, Either::Right(body))
    } else {
        (JSON, Either::Left(COMPLETION.into()))
    };
    Ok(Response::builder().header(CONTENT_TYPE, kind).body(body)?)
}

/// Where to send chat completions, and what the model is called there.
pub struct Endpoint {
    pub base_url: String,
    pub model: &'static str,
}

impl Endpoint {
    pub fn call(&self, bytes: usize, stream: bool) -> Result<Call> {
        let body = json!({"model": self.model, "max_completion_tokens": 1024, "stream": stream, "messages": conversation(bytes)});
        let url = format!("{}/chat/completions", self.base_url.trim_end_matches('/'));
        Call::post(&url, &body, stream)
    }
}

/// One request, to be sent many times.
#[derive(Clone)]
pub struct Call {
    host: String,
    request: Request<Full<Bytes>>,
}

type Connection = SendRequest<Full<Bytes>>;

impl Call {
    pub fn post(url: &str, body: &Value, stream: bool) -> Result<Self> {
        let url: Uri = url.parse()?;
        let host = url.authority().context("a URL has no host")?.to_string();
        let request = Request::post(url.path())
            .header(HOST, &host)
            .header(AUTHORIZATION, format!("Bearer {}", *KEY))
            .header(CONTENT_TYPE, JSON)
            .header(ACCEPT, if stream { EVENTS } else { JSON })
            .body(body.to_string().into())?;
        Ok(Self { host, request })
    }

    /// The median seconds that it takes on one connection.
    pub async fn latency(&self, span: Duration) -> Result<f64> {
        let mut connection = self.connect().await?;
        // The first call pays for the connections.
        self.repeat(&mut connection, Instant::now()).await?;
        Ok(median(self.repeat(&mut connection, Instant::now() + span).await?))
    }

    /// Answers a second, counted until the last one is in.
    pub async fn rate(&self, connections: usize, span: Duration) -> Result<f64> {
        let (mut clients, start) = (JoinSet::new(), Instant::now());
        for call in std::iter::repeat_n(self.clone(), connections) {
            clients
                .spawn(async move { call.repeat(&mut call.connect().await?, start + span).await });
        }
        let mut answers = 0;
        for times in clients.join_all().await {
            answers += times?.len();
        }
        Ok(answers as f64 / start.elapsed().as_secs_f64())
    }

    /// A stream whose first event has come, open until it is dropped.
    pub async fn open(&self) -> Result<Incoming> {
        let mut body = self.send(&mut self.connect().await?).await?;
        body.frame().await.context("a stream ended early")??;
        Ok(body)
    }

    async fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect(&self.host).await?;
        stream.set_nodelay(true)?;
        let (connection, driver) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(driver);
        Ok(connection)
    }

    async fn send(&self, connection: &mut Connection) -> Result<Incoming> {
        connection.ready().await?;
        let (head, body) = connection.send_request(self.request.clone()).await?.into_parts();
        ensure!(head.status.is_success(), "refused: {:?}", body.collect().await?.to_bytes());
        Ok(body)
    }

    /// The seconds that each call took. There is at least one.
    async fn repeat(&self, connection: &mut Connection, until: Instant) -> Result<Vec<f64>> {
        let mut times = Vec::new();
        while times.is_empty() || Instant::now() < until {
            let start = Instant::now();
            self.send(connection).await?.collect().await?;
            times.push(start.elapsed().as_secs_f64());
        }
        Ok(times)
    }
}
