use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compact_str::CompactString;
use serde::Serialize;
use tokio::net::TcpListener;

use crate::cli::check::seconds;
use crate::cli::output::{self, Format};
use crate::client::Link;
use crate::doors::openshell::{self, Gateway, Judge, LARGEST_BODY_BYTES, NAME, Security};
use crate::home::Home;
use crate::{doors, process, text};

#[derive(clap::Args)]
#[command(
    after_help = "Prints the table that registers it with a gateway, then serves until SIGTERM or SIGINT."
)]
pub struct Args {
    /// The address and port; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:50051")]
    listen: SocketAddr,
    /// This service's certificate chain, in PEM
    #[arg(long, value_name = "FILE", required_unless_present = "plaintext")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", required_unless_present = "plaintext")]
    tls_key: Option<PathBuf>,
    /// The Ed25519 public key that the gateway's tokens are checked with, in PEM
    #[arg(long, value_name = "FILE", required_unless_present = "plaintext")]
    gateway_key: Option<PathBuf>,
    /// The gateway's id, which its tokens name as their issuer
    #[arg(long, value_name = "ID", required_unless_present = "plaintext")]
    gateway_id: Option<String>,
    /// The audience that its tokens must name
    #[arg(long, value_name = "URN", default_value = "urn:openshell:extension:middleware:paveo")]
    audience: String,
    /// Use no TLS and check no token; only on loopback
    #[arg(long, conflicts_with_all = ["tls_cert", "tls_key", "gateway_key", "gateway_id", "audience"])]
    plaintext: bool,
    /// Block what the gate has not judged in this time; keep it under the gateway's timeout
    #[arg(long, value_name = "SECONDS", default_value_t = 0.45, value_parser = seconds)]
    timeout: f64,
    /// The policy's agent that the records name, and that pays a remote evaluator
    #[arg(long, env = "PAVEO_AGENT", value_name = "ID", hide_env_values = true)]
    agent: Option<CompactString>,
    #[command(flatten)]
    format: Format,
}

/// An entry of the gateway's `openshell.supervisor.middleware`.
#[derive(Serialize)]
struct Registration {
    name: &'static str,
    grpc_endpoint: String,
    max_payload_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    audience: Option<String>,
    allow_insecure_transport: bool,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    ensure!((0.001..=30.0).contains(&args.timeout), "--timeout is from 0.001 to 30 seconds");
    let security = args.security()?;
    output::trace_as_warnings();
    output::expect_daemon(home)?;
    process::allow_many_connections();
    let Args { listen, audience, plaintext, timeout, agent, format, .. } = args;
    doors::runtime()?.block_on(async {
        let stopped = process::stop_signal()?;
        let listener = TcpListener::bind(listen).await;
        let listener = listener.with_context(|| format!("{listen} cannot be listened on"))?;
        let scheme = if plaintext { "http" } else { "https" };
        let registration = Registration {
            name: NAME,
            grpc_endpoint: format!("{scheme}://{}", listener.local_addr()?),
            max_payload_bytes: LARGEST_BODY_BYTES,
            audience: (!plaintext).then_some(audience),
            allow_insecure_transport: plaintext,
        };
        format.show(&registration, table)?;
        let judge = Judge::new(Link::open(home.clone()), agent, Duration::from_secs_f64(timeout));
        tokio::select! {
            () = openshell::serve(listener, judge, security) => {}
            () = stopped => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}

impl Args {
    fn security(&self) -> Result<Option<Security>> {
        let (Some(chain), Some(key), Some(gateway_key), Some(id)) =
            (&self.tls_cert, &self.tls_key, &self.gateway_key, &self.gateway_id)
        else {
            ensure!(
                self.listen.ip().is_loopback(),
                "--plaintext is only for a loopback address; use TLS and the gateway's key on {}",
                self.listen.ip()
            );
            return Ok(None);
        };
        let tls = openshell::tls(&read(chain)?, &read(key)?)?;
        let gateway = Gateway::new(id, &read(gateway_key)?, self.audience.clone())
            .with_context(|| format!("{} is not the gateway's key", gateway_key.display()))?;
        Ok(Some(Security { tls, gateway }))
    }
}

fn read(path: &Path) -> Result<String> {
    let read = || anyhow::Ok(text::decode(&fs::read(path)?)?.into_owned());
    read().with_context(|| format!("{} cannot be read", path.display()))
}

/// TOML writes these values as JSON does.
fn table(registration: &Registration) -> String {
    let fields = serde_json::json!(registration);
    let lines = fields.as_object().into_iter().flatten().map(|(key, v)| format!("\n{key} = {v}"));
    format!("[[openshell.supervisor.middleware]]{}", lines.collect::<String>())
}
