use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compact_str::CompactString;

use super::check::seconds;
use super::output::{self, Format};
use crate::client::Link;
use crate::doors::proxy::{Caller, PROVIDERS, Proxy, Settings, Token, Upstream};
use crate::home::Home;
use crate::protocol::LONGEST_SECONDS;
use crate::{doors, process};

/// How long calls in flight may go on once the proxy is told to stop.
const DRAINING: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(
    after_help = "Prints the variables that point clients at it, then serves until SIGTERM or SIGINT."
)]
pub struct Args {
    /// The port on 127.0.0.1; 0 takes any free one
    #[arg(long, default_value_t = 4141)]
    port: u16,
    /// An OpenAI-compatible provider or local model, priced as NAME/MODEL; or a new address for anthropic, openai or gemini
    #[arg(long, value_name = "NAME=URL")]
    upstream: Vec<String>,
    #[command(flatten)]
    calls: Calls,
    #[command(flatten)]
    format: Format,
}

// How a proxy treats the calls that come through it.
#[derive(clap::Args)]
pub struct Calls {
    /// The policy's agent that makes the calls
    #[arg(long, env = "PAVEO_AGENT", value_name = "ID", hide_env_values = true)]
    agent: Option<CompactString>,
    /// The user or customer that they are made for
    #[arg(long, env = "PAVEO_PRINCIPAL", value_name = "ID", hide_env_values = true)]
    principal: Option<CompactString>,
    /// The conversation or job that they are part of
    #[arg(long, env = "PAVEO_SESSION", value_name = "ID", hide_env_values = true)]
    session: Option<CompactString>,
    /// Refuse a request that does not fit, instead of lowering its output cap
    #[arg(long)]
    no_fit: bool,
    /// How long a call may queue for holds in flight to settle
    #[arg(long, value_name = "SECONDS", default_value_t = 300.0, value_parser = seconds)]
    wait: f64,
    /// Give up on an upstream that is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 3600.0, value_parser = seconds)]
    timeout: f64,
}

impl Calls {
    /// With the upstreams that the environment names.
    pub fn settings(self, home: &Home, token: Token) -> Result<Settings> {
        ensure!(
            [self.wait, self.timeout]
                .iter()
                .all(|seconds| (0.0..=LONGEST_SECONDS).contains(seconds)),
            "--wait and --timeout are from 0 to 30 days"
        );
        let upstreams =
            PROVIDERS.iter().map(|provider| Ok((provider.name.into(), provider.upstream(home)?)));
        let given = |id: Option<CompactString>| id.filter(|id| !id.is_empty());
        let run = given(std::env::var("PAVEO_RUN").ok().map(Into::into));
        Ok(Settings {
            token,
            upstreams: upstreams.collect::<Result<_>>()?,
            caller: Caller {
                agent: given(self.agent),
                principal: given(self.principal),
                session: given(self.session),
                run,
            },
            fit: !self.no_fit,
            wait: self.wait,
            silence: Duration::from_secs_f64(self.timeout),
        })
    }
}

pub fn run(home: &Home, Args { port, upstream, calls, format }: Args) -> Result<ExitCode> {
    output::trace_as_warnings();
    output::expect_daemon(home)?;
    let mut settings = calls.settings(home, Token::kept(home)?)?;
    for given in &upstream {
        let (name, url) = given.split_once('=').context("--upstream takes NAME=URL")?;
        let is_word = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        ensure!(
            is_word && !["agent", "principal", "session", "run"].contains(&name),
            "`{name}` cannot name an upstream; use a lower-case word"
        );
        settings.upstreams.insert(
            name.into(),
            Upstream::named(name, url, home).with_context(|| format!("upstream {name}"))?,
        );
    }
    if let Some((name, _)) =
        settings.upstreams.iter().find(|(_, upstream)| upstream.has_token(&settings.token))
    {
        anyhow::bail!(
            "upstream {name} is this proxy's own address; unset its base-URL variable here, or give --upstream {name}=URL"
        );
    }
    process::allow_many_connections();
    doors::runtime()?.block_on(async {
        let (stopped, proxy) =
            (process::stop_signal()?, Proxy::start(port, settings, Link::open(home.clone())));
        let proxy = proxy.with_context(|| format!("port {port} cannot be listened on"))?;
        format.show(&variables(&proxy), |variables| {
            variables
                .iter()
                .map(|(name, url)| format!("export {name}={url}"))
                .collect::<Vec<_>>()
                .join("\n")
        })?;
        stopped.await;
        proxy.close(tokio::time::timeout(DRAINING, process::stop_signal()?)).await;
        Ok(ExitCode::SUCCESS)
    })
}

fn variables(proxy: &Proxy) -> BTreeMap<String, String> {
    let variable = |name: &String| match PROVIDERS.iter().find(|provider| provider.name == name) {
        Some(provider) => provider.url_variable.into(),
        None => format!("{}_BASE_URL", name.to_uppercase().replace('-', "_")),
    };
    proxy.settings().upstreams.keys().map(|name| (variable(name), proxy.base_url(name))).collect()
}
