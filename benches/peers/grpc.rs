//! As much of an OpenShell supervisor as it takes to ask about a request.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::client::conn::http2::{self, SendRequest};
use hyper::header::CONTENT_TYPE;
use hyper_util::rt::{TokioExecutor, TokioIo};
use paveo::doors::openshell::wire::{
    Decision, HttpRequestEvaluation, HttpRequestResult, Phase, RequestContext,
};
use prost::Message;
use tokio::net::TcpStream;

/// A flag for compression, and a length.
const FRAMING_BYTES: usize = 5;

pub struct Supervisor {
    origin: String,
    connection: SendRequest<Full<Bytes>>,
}

impl Supervisor {
    pub async fn connect(origin: String) -> Result<Self> {
        let stream = TcpStream::connect(origin.trim_start_matches("http://")).await?;
        stream.set_nodelay(true)?;
        let (connection, driver) =
            http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
        tokio::spawn(driver);
        Ok(Self { origin, connection })
    }

    /// The request must be allowed.
    pub async fn send_out(&mut self, body: &str) -> Result<()> {
        let message = HttpRequestEvaluation {
            phase: Phase::PreCredentials.into(),
            context: Some(RequestContext { request_id: "1".into(), sandbox_id: "bench".into() }),
            body: body.into(),
            ..Default::default()
        };
        let length = u32::try_from(message.encoded_len())?.to_be_bytes();
        let framed = [&[0][..], &length, &message.encode_to_vec()].concat();
        let url = self.origin.clone()
            + "/openshell.middleware.v1.SupervisorMiddleware/EvaluateHttpRequest";
        let call =
            Request::post(url).header(CONTENT_TYPE, "application/grpc").body(framed.into())?;
        let reply = self.connection.send_request(call).await?.collect().await?.to_bytes();
        let result = HttpRequestResult::decode(reply.get(FRAMING_BYTES..).context("it failed")?)?;
        ensure!(result.decision() == Decision::Allow, "refused: {}", result.reason_code);
        Ok(())
    }
}
