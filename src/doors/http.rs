//! What the doors that serve HTTP have in common.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, HeaderName};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

const BACKLOG: u32 = 4096;
/// They describe one connection, and not the message.
const HOP_HEADERS: [&str; 10] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "host",
    "expect",
];

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn next_connection(listener: &TcpListener) -> TcpStream {
    loop {
        if let Ok((stream, _)) = listener.accept().await {
            let _ = stream.set_nodelay(true);
            return stream;
        }
        // Out of files, most likely, until a connection closes.
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Serves each connection in a task of its own, until it is dropped. One that takes longer than
/// `idle` to bring a request's headers is closed.
pub async fn accept<Answer, B>(
    listener: TcpListener,
    idle: Option<Duration>,
    serve: impl Fn(Request<Incoming>) -> Answer + Clone + Send + 'static,
) where
    Answer: Future<Output = Response<B>> + Send + 'static,
    B: Body<Data = Bytes, Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
{
    loop {
        let (stream, serve) = (next_connection(&listener).await, serve.clone());
        let service = service_fn(move |request| {
            let answer = serve(request);
            async move { Ok::<_, Infallible>(answer.await) }
        });
        tokio::spawn(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(idle)
                .auto_date_header(false)
                .serve_connection(TokioIo::new(stream), service),
        );
    }
}

pub enum Unread {
    TooLarge,
    CutShort,
}

/// Into one buffer as it comes, which lets the connection reuse its own.
pub async fn read(
    body: &mut (impl Body<Data = Bytes> + Unpin),
    most_bytes: usize,
) -> Result<Bytes, Unread> {
    let promised = body.size_hint().lower();
    if promised > most_bytes as u64 {
        return Err(Unread::TooLarge);
    }
    let mut whole = Vec::with_capacity(promised as usize);
    while let Some(frame) = body.frame().await {
        let piece = frame.map_err(|_| Unread::CutShort)?.into_data().unwrap_or_default();
        if whole.len() + piece.len() > most_bytes {
            return Err(Unread::TooLarge);
        }
        whole.extend_from_slice(&piece);
    }
    Ok(whole.into())
}

/// Removes the headers of one hop, and those that `also` names.
pub fn strip(headers: &mut HeaderMap, also: impl Fn(&HeaderName) -> bool) {
    let listed = headers.get(CONNECTION).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let is_listed = |name: &str| listed.split(',').any(|hop| hop.trim().eq_ignore_ascii_case(name));
    let hops = headers.keys().filter(|name| {
        HOP_HEADERS.contains(&name.as_str()) || is_listed(name.as_str()) || also(name)
    });
    for name in hops.cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}
