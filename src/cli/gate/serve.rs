use std::net::{IpAddr, Ipv4Addr};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::cli::check::{Caller, seconds};
use crate::cli::output::{self, Format};
use crate::doors::gate::{Field, Middleware, Origins, Paths, Settings};
use crate::doors::proxy::Upstream;
use crate::home::Home;
use crate::protocol::Op;
use crate::providers::Shape;
use crate::{doors, process};

/// How long requests in flight may go on once it is told to stop.
const DRAINING: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[group(id = "gate-serve")]
#[command(after_help = "Prints its address, then serves until SIGTERM or SIGINT.")]
pub struct Args {
    /// The address to listen on. It has no TLS and asks for no password
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// 0 takes any free one
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// The service that gets what the gate passes, and every path that is not gated
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// A path to gate, in which * stands for anything; may be repeated
    #[arg(long, default_value = "/v1/agent")]
    path: Vec<String>,
    /// The JSON field that holds the text, as in `message.text`; `.` is the whole body
    #[arg(long, value_name = "NAME", default_value = "input")]
    field: String,
    /// A site whose pages may call it, as in `https://app.example`; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Give up on a service that takes this long to start its response
    #[arg(long, value_name = "SECONDS", default_value_t = 600.0, value_parser = seconds)]
    timeout: f64,
    #[command(flatten)]
    caller: Caller,
    #[command(flatten)]
    format: Format,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let Args { host, port, upstream, path, field, allow_origin, timeout, caller, format } = args;
    output::trace_as_warnings();
    let upstream = upstream.map(|url| Upstream::new(&url, Shape::Generic, home));
    let settings = Settings {
        paths: Paths::new(&path).context("--path takes a path such as /v1/agent")?,
        field: Field::new(&field),
        origins: Origins::new(&allow_origin)
            .context("--allow-origin takes an origin such as https://app.example")?,
        upstream: upstream.transpose().context("--upstream")?,
        patience: Duration::try_from_secs_f64(timeout).context("--timeout")?,
        caller: doors::Caller::of(&caller.message(Op::Gate)),
    };
    output::expect_daemon(home)?;
    if !host.is_loopback() {
        output::warn(&format!("anyone who can reach {host} can use this, and spend through it"));
    }
    process::allow_many_connections();
    doors::runtime()?.block_on(async {
        let stopped = process::stop_signal()?;
        let door = Middleware::start((host, port).into(), settings, home)
            .with_context(|| format!("port {port} cannot be listened on"))?;
        let url = format!("http://{}", door.address);
        format.show(&json!({"url": url}), |_| format!("Gating {} at {url}", path.join(", ")))?;
        stopped.await;
        tokio::select! {
            () = door.close() => {}
            _ = tokio::time::timeout(DRAINING, process::stop_signal()?) => {}
        }
        Ok(ExitCode::SUCCESS)
    })
}
