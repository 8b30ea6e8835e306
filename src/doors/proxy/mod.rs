//! The proxy: check a request, forward it, stream the response back, and settle from its usage.

mod coding;
mod endpoint;
mod exchange;
mod hold;
mod reject;
mod relay;
mod route;
mod token;
mod upstream;
mod usage_chunk;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use route::{Caller, TOKEN_HEADER};
pub use token::Token;
pub use upstream::{OPENAI, PROVIDERS, Provider, Upstream};

use crate::client::Link;

const BACKLOG: u32 = 4096;

pub struct Settings {
    pub token: Token,
    pub upstreams: BTreeMap<String, Upstream>,
    /// For whatever a request does not say of itself.
    pub caller: Caller,
    pub fit: bool,
    /// Seconds that a call may queue for the budget.
    pub wait: f64,
    /// How long an upstream may be silent.
    pub silence: Duration,
}

pub struct Proxy {
    settings: Settings,
    link: Link,
    address: SocketAddr,
    /// Calls that have left, and settles that the daemon has yet to confirm.
    calls: TaskTracker,
    settles: TaskTracker,
    closing: CancellationToken,
    cut_off: CancellationToken,
    refused: AtomicU64,
    warnings: Mutex<Vec<String>>,
}

impl Proxy {
    /// Listens on loopback, and serves until [`close`](Self::close). Port 0 is any free one.
    pub fn start(port: u16, settings: Settings, link: Link) -> io::Result<Arc<Self>> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
        let listener = socket.listen(BACKLOG)?;
        let proxy = Arc::new(Self {
            settings,
            link,
            address: listener.local_addr()?,
            calls: TaskTracker::new(),
            settles: TaskTracker::new(),
            closing: CancellationToken::new(),
            cut_off: CancellationToken::new(),
            refused: AtomicU64::new(0),
            warnings: Mutex::default(),
        });
        tokio::spawn(
            proxy.closing.clone().run_until_cancelled_owned(proxy.clone().accept(listener)),
        );
        Ok(proxy)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What a client puts in place of an upstream's base URL.
    pub fn base_url(&self, upstream: &str) -> String {
        format!("http://{}/{}/{upstream}", self.address, self.settings.token)
    }

    /// The same for a client that sends the token in [`TOKEN_HEADER`].
    pub fn base_url_without_token(&self, upstream: &str) -> String {
        format!("http://{}/{upstream}", self.address)
    }

    pub fn refused(&self) -> u64 {
        self.refused.load(Ordering::Relaxed)
    }

    /// Stops listening, and lets the calls in flight finish until `patience` ends. The rest are
    /// charged their whole hold.
    pub async fn close(&self, patience: impl Future) {
        self.closing.cancel();
        self.calls.close();
        tokio::select! {
            () = self.calls.wait() => {}
            _ = patience => self.cut_off.cancel(),
        }
        self.calls.wait().await;
        self.settles.close();
        self.settles.wait().await;
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of files, most likely, until a connection closes.
                tokio::time::sleep(Duration::from_millis(10)).await;
                continue;
            };
            let (_, proxy) = (stream.set_nodelay(true), self.clone());
            let service = service_fn(move |request| {
                let proxy = proxy.clone();
                async move { Ok::<_, Infallible>(exchange::serve(proxy, request).await) }
            });
            tokio::spawn(
                http1::Builder::new()
                    .auto_date_header(false)
                    .serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    /// Says each of the daemon's warnings once.
    pub fn pass_on(&self, warnings: &[String]) {
        if let Ok(mut said) = self.warnings.lock()
            && *said != warnings
        {
            warnings
                .iter()
                .filter(|warning| !said.contains(warning))
                .for_each(|warning| tracing::warn!("{warning}"));
            *said = warnings.into();
        }
    }
}
