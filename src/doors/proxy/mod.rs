//! The proxy: check a request, forward it, stream the response back, and settle from its usage.

mod endpoint;
mod exchange;
mod reject;
mod relay;
mod route;
mod usage_chunk;

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use route::TOKEN_HEADER;

pub use super::Caller;
use super::http;
pub use super::token::Token;
pub use super::upstream::{OPENAI, PROVIDERS, Provider, Upstream};
use super::warnings::Warnings;
use crate::client::Link;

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
    warnings: Warnings,
}

impl Proxy {
    /// Listens on loopback, and serves until [`close`](Self::close). Port 0 is any free one.
    pub fn start(port: u16, settings: Settings, link: Link) -> io::Result<Arc<Self>> {
        let listener = http::listen((Ipv4Addr::LOCALHOST, port).into())?;
        let proxy = Arc::new(Self {
            settings,
            link,
            address: listener.local_addr()?,
            calls: TaskTracker::new(),
            settles: TaskTracker::new(),
            closing: CancellationToken::new(),
            cut_off: CancellationToken::new(),
            refused: AtomicU64::new(0),
            warnings: Warnings::default(),
        });
        let shared = proxy.clone();
        let serve = move |request| exchange::serve(shared.clone(), request);
        tokio::spawn(
            proxy.closing.clone().run_until_cancelled_owned(http::accept(listener, None, serve)),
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

    /// Says each of the daemon's warnings once.
    pub fn pass_on(&self, warnings: &[String]) {
        self.warnings.pass_on(warnings);
    }
}
