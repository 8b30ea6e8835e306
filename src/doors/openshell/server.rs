//! gRPC over HTTP/2: connections, and which call goes where.

use std::convert::Infallible;
use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_stream::wrappers::ReceiverStream;
use tonic::server::{Grpc, StreamingService, UnaryService};
use tonic::{Request, Response, Status, Streaming};
use tonic_prost::ProstCodec;

use super::judge::Judge;
use super::manifest::{self, LARGEST_BODY_BYTES};
use super::request;
use super::response::Exchange;
use super::token::{Caller, Gateway};
use super::wire::{HttpResponseEvent, HttpResponseEventResult};
use crate::doors::http;

const PACKAGE: &str = "/openshell.middleware.v1.";
/// A body, with room for its headers, target and config.
const LARGEST_CALL_BYTES: usize = LARGEST_BODY_BYTES + (1 << 20);
const HANDSHAKE: Duration = Duration::from_secs(10);
/// A response's stream may never be ended, so a supervisor that has gone is found by pinging.
const PING: Duration = Duration::from_secs(60);

type HttpResponse = hyper::Response<tonic::body::Body>;
type Pending<T> = Pin<Box<dyn Future<Output = Result<Response<T>, Status>> + Send>>;

pub struct Security {
    pub tls: TlsAcceptor,
    pub gateway: Gateway,
}

struct Door {
    judge: Judge,
    security: Option<Security>,
}

/// From a certificate chain and its key, in PEM.
pub fn tls(chain: &str, key: &str) -> Result<TlsAcceptor> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(chain.as_bytes()).flatten().collect();
    ensure!(!chain.is_empty(), "the certificate's file holds no PEM `CERTIFICATE`");
    // The parser's own error may quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok();
    let key = key.context("the key's file holds no unencrypted PEM `PRIVATE KEY`")?;
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("the key does not go with the certificate")?;
    config.alpn_protocols = vec![b"h2".into()];
    Ok(Arc::new(config).into())
}

/// Without `security` it speaks plaintext, and believes every caller.
pub async fn serve(listener: TcpListener, judge: Judge, security: Option<Security>) {
    let door = Arc::new(Door { judge, security });
    loop {
        tokio::spawn(door.clone().greet(http::next_connection(&listener).await));
    }
}

impl Door {
    async fn greet(self: Arc<Self>, stream: TcpStream) {
        let Some(security) = &self.security else {
            return self.converse(stream).await;
        };
        if let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE, security.tls.accept(stream)).await {
            self.converse(stream).await;
        }
    }

    async fn converse(self: Arc<Self>, io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let service = service_fn(move |call| {
            let door = self.clone();
            async move { Ok::<_, Infallible>(door.route(call).await.unwrap_or_else(Status::into_http)) }
        });
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder.timer(TokioTimer::new()).keep_alive_interval(PING).auto_date_header(false);
        let _ = builder.serve_connection(TokioIo::new(io), service).await;
    }

    /// The token is checked before any of the call's body is taken.
    async fn route(
        self: Arc<Self>,
        call: hyper::Request<Incoming>,
    ) -> Result<HttpResponse, Status> {
        let gateway = self.security.as_ref().map(|security| &security.gateway);
        let caller =
            gateway.map_or(Ok(Caller::Anyone), |gateway| gateway.caller(call.headers()))?;
        Ok(match call.uri().path().strip_prefix(PACKAGE) {
            Some("SupervisorMiddleware/Describe") => {
                let audience = gateway.map_or("", |gateway| &gateway.audience);
                unary(call, |asked| ready(manifest::describe(asked, audience))).await
            }
            Some("SupervisorMiddleware/ValidateConfig") => {
                unary(call, |asked| ready(Ok(manifest::validate(asked)))).await
            }
            Some("SupervisorMiddleware/EvaluateHttpRequest") => {
                let caller = Arc::new(caller);
                let evaluate = |asked| {
                    let (door, caller) = (self.clone(), caller.clone());
                    async move { request::evaluate(&door.judge, &caller, asked).await }
                };
                unary(call, evaluate).await
            }
            Some("HttpResponsePreReturn/Evaluate") => {
                grpc().streaming(Responses(self, Arc::new(caller)), call).await
            }
            _ => return Err(Status::unimplemented("paveo does not have this method")),
        })
    }
}

fn grpc<Out, In>() -> Grpc<ProstCodec<Out, In>>
where
    Out: Message + 'static,
    In: Message + Default + 'static,
{
    Grpc::new(ProstCodec::default()).max_decoding_message_size(LARGEST_CALL_BYTES)
}

async fn unary<In, Out, Work>(
    call: hyper::Request<Incoming>,
    work: impl Fn(In) -> Work,
) -> HttpResponse
where
    In: Message + Default + 'static,
    Out: Message + 'static,
    Work: Future<Output = Result<Out, Status>> + Send + 'static,
{
    grpc().unary(Unary(work), call).await
}

struct Unary<F>(F);

impl<In, Out, Work, F> UnaryService<In> for Unary<F>
where
    F: Fn(In) -> Work,
    Work: Future<Output = Result<Out, Status>> + Send + 'static,
{
    type Response = Out;
    type Future = Pending<Out>;

    fn call(&mut self, request: Request<In>) -> Self::Future {
        let work = self.0(request.into_inner());
        Box::pin(async { work.await.map(Response::new) })
    }
}

struct Responses(Arc<Door>, Arc<Caller>);

impl StreamingService<HttpResponseEvent> for Responses {
    type Response = HttpResponseEventResult;
    type ResponseStream = ReceiverStream<Result<HttpResponseEventResult, Status>>;
    type Future = Pending<Self::ResponseStream>;

    fn call(&mut self, request: Request<Streaming<HttpResponseEvent>>) -> Self::Future {
        let (door, caller, mut events) = (self.0.clone(), self.1.clone(), request.into_inner());
        // No event is taken while a result is waiting, which bounds what a stream holds.
        let (results, stream) = mpsc::channel(1);
        tokio::spawn(async move {
            let mut exchange = Exchange::default();
            let answered = async {
                while let Some(HttpResponseEvent { event }) = events.message().await?
                    && let result @ Some(_) = exchange.answer(&door.judge, &caller, event).await?
                    && results.send(Ok(HttpResponseEventResult { result })).await.is_ok()
                {
                }
                Ok(())
            };
            if let Err(status) = answered.await {
                let _ = results.send(Err(status)).await;
            }
        });
        Box::pin(ready(Ok(Response::new(stream.into()))))
    }
}
