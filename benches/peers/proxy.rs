//! `paveo proxy` with its durable budget, beside TensorZero and LiteLLM with none.

use std::fs::{self, File};
use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::bench::{Home, SIZES, Server, in_turns, installed, median, python, resident_megabytes};
use crate::floor::RECORD;
use crate::http::{Endpoint, KEY, runtime, start_provider};

const MODEL: &str = "gpt-5.4";
const CONNECTIONS: usize = 64;
const STREAMS: usize = 1000;

pub fn run() -> Result<()> {
    let provider = start_provider()?;
    compare(&provider)?;
    open_streams(&provider)
}

fn compare(provider: &str) -> Result<()> {
    let (home, runtime) = (Home::new()?, runtime()?);
    let (_paveo, ours) = paveo(&home, provider)?;
    let (_tensorzero, tensorzero) = tensorzero(&home, provider)?;
    let (_litellm, litellm) = litellm(&home, provider)?;
    let direct = Endpoint { base_url: format!("{provider}/v1"), model: MODEL };
    let endpoints = [direct, ours, tensorzero, litellm];
    let calls =
        |bytes| endpoints.iter().map(|to| to.call(bytes, false)).collect::<Result<Vec<_>>>();

    let mut log = File::create(home.path("sync.log"))?;
    for (label, bytes) in SIZES {
        let calls = calls(bytes)?;
        // The disk takes a turn too, since its speed drifts.
        let [direct, proxies @ .., sync] =
            in_turns::<5>(9, |contender| match calls.get(contender) {
                Some(call) => runtime.block_on(call.latency(Duration::from_millis(150))),
                None => sync_seconds(&mut log),
            })?;
        let [ours, tensorzero, litellm] = proxies.map(|seconds| (seconds - direct) * 1e3);
        println!(
            "  {label:>6}: adds {ours:.3} ms to {:.3}, {:.2}x what TensorZero adds ({tensorzero:.3} ms), \
             {:.3}x what LiteLLM adds ({litellm:.1} ms); one append and fdatasync takes {:.3} ms",
            direct * 1e3,
            ours / tensorzero,
            ours / litellm,
            sync * 1e3,
        );
    }

    let calls = calls(1000)?;
    let [direct, ours, tensorzero, litellm] = in_turns(5, |contender| {
        runtime.block_on(calls[contender].rate(CONNECTIONS, Duration::from_millis(700)))
    })?;
    println!(
        "  {CONNECTIONS} connections: {ours:.0} a second, {:.2}x TensorZero ({tensorzero:.0}), \
         {:.0}x LiteLLM ({litellm:.0}); with no proxy, {direct:.0}",
        ours / tensorzero,
        ours / litellm,
    );
    Ok(())
}

/// In new processes, so that memory kept from the large requests is not counted.
fn open_streams(provider: &str) -> Result<()> {
    let (home, runtime) = (Home::new()?, runtime()?);
    let (server, endpoint) = paveo(&home, provider)?;
    let call = endpoint.call(1000, true)?;
    let _streams =
        (0..STREAMS).map(|_| runtime.block_on(call.open())).collect::<Result<Vec<_>>>()?;
    let (proxy, daemon) = (resident_megabytes(server.0.id().into())?, home.daemon_megabytes()?);
    println!(
        "  {STREAMS} open streams: {:.1} MB, of which the daemon has {daemon:.1}",
        proxy + daemon
    );
    Ok(())
}

fn sync_seconds(log: &mut File) -> Result<f64> {
    let append = |_| {
        let start = Instant::now();
        log.write_all(&RECORD)?;
        log.sync_data()?;
        Ok(start.elapsed().as_secs_f64())
    };
    (0..50).map(append).collect::<Result<_>>().map(median)
}

fn paveo(home: &Home, provider: &str) -> Result<(Server, Endpoint)> {
    let mut command = home.paveo(&["proxy", "--port", "0", "--json"]);
    isolate(&mut command, home)
        .env("PAVEO_HOME", home.path(""))
        .env("ANTHROPIC_BASE_URL", provider)
        .env("GOOGLE_GEMINI_BASE_URL", provider)
        .env("OPENAI_BASE_URL", format!("{provider}/v1"));
    let (server, line) = announced(&mut command, home, "{")?;
    let variables: Value = serde_json::from_str(&line)?;
    let base_url =
        variables["OPENAI_BASE_URL"].as_str().context("the proxy gave no address")?.into();
    Ok((server, Endpoint { base_url, model: MODEL }))
}

fn tensorzero(home: &Home, provider: &str) -> Result<(Server, Endpoint)> {
    let config = home.path("tensorzero.toml");
    fs::write(
        &config,
        format!(
            r#"
            [gateway]
            disable_pseudonymous_usage_analytics = true
            observability.enabled = false
            [models.mock]
            routing = ["mock"]
            [models.mock.providers.mock]
            type = "openai"
            model_name = "{MODEL}"
            api_base = "{provider}/v1"
            api_key_location = "none"
            "#
        ),
    )?;
    let mut command = python("tensorzero")?;
    isolate(&mut command, home).arg(config);
    let (server, base_url) = announced(&mut command, home, "http://")?;
    Ok((server, Endpoint { base_url, model: "tensorzero::model_name::mock" }))
}

fn litellm(home: &Home, provider: &str) -> Result<(Server, Endpoint)> {
    let config = home.path("litellm.yaml");
    let upstream = json!({"model": format!("openai/{MODEL}"), "api_base": format!("{provider}/v1"), "api_key": "dummy"});
    fs::write(
        &config,
        json!({"model_list": [{"model_name": MODEL, "litellm_params": upstream}]}).to_string(),
    )?;
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let mut command = installed("litellm", "litellm")?;
    isolate(&mut command, home)
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
        .env("LITELLM_MASTER_KEY", &*KEY)
        .args(["--telemetry", "False", "--host", "127.0.0.1", "--port"])
        .arg(address.port().to_string())
        .arg("--config")
        .arg(config);
    let server = Server::start(&mut command, &home.path("litellm.out"), || {
        TcpStream::connect(address).is_ok()
    })?;
    Ok((server, Endpoint { base_url: format!("http://{address}/v1"), model: MODEL }))
}

/// Keeps the user's keys, settings and HTTP proxy from a contender.
fn isolate<'a>(command: &'a mut Command, home: &Home) -> &'a mut Command {
    command.env_clear().env("HOME", home.path("")).current_dir(home.path(""))
}

/// Starts a server, and returns the line with `prefix` that it prints once it listens.
fn announced(command: &mut Command, home: &Home, prefix: &str) -> Result<(Server, String)> {
    let output = tempfile::NamedTempFile::new_in(home.path(""))?;
    let line = || {
        let printed = fs::read_to_string(&output).ok()?;
        let line = printed.split_inclusive('\n').find(|line| line.starts_with(prefix))?;
        line.strip_suffix('\n').map(String::from)
    };
    let server = Server::start(command, output.path(), || line().is_some())?;
    Ok((server, line().context("the server's output is gone")?))
}
