//! What every section needs: a home, inputs, peers and a stopwatch.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Both paveos load this.
const POLICY: &str = r#"{"version": 1, "policy_id": "bench", "agents": [{"id": "default",
  "budget": {"period": "day", "limit_usd": "1000000000"}, "models": {"allow": ["claude-sonnet-5", "gpt-5.4"]}}]}"#;

pub const SIZES: [(&str, usize); 3] = [("1 KB", 1000), ("100 KB", 100_000), ("1 MB", 1_000_000)];

/// Under `target/`, because the system's temporary folder may be memory, where a sync is free.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Result<Self> {
        Self::with(json!({}))
    }

    /// With these top-level keys in its policy.
    pub fn with(keys: Value) -> Result<Self> {
        let (home, mut policy) = (Self::built_in()?, POLICY.parse::<Value>()?);
        keys.as_object().into_iter().flatten().for_each(|(key, value)| policy[key] = value.clone());
        fs::write(home.path("policy.yaml"), policy.to_string())?;
        home.status()?;
        Ok(home)
    }

    /// With no policy file, and no daemon yet.
    pub fn built_in() -> Result<Self> {
        Ok(Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn paveo(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_paveo"));
        command.args(args).env("PAVEO_HOME", self.0.path());
        command
    }

    pub fn status(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&self.paveo(&["status", "--json"]).output()?.stdout)?)
    }

    pub fn pid(&self) -> Result<u64> {
        self.status()?["pid"].as_u64().context("the daemon has no pid")
    }

    pub fn daemon_megabytes(&self) -> Result<f64> {
        resident_megabytes(self.pid()?)
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = self.paveo(&["shutdown"]).output();
    }
}

/// The length of a long log. A record takes about 750 bytes of disk.
pub fn records() -> Result<usize> {
    let count = std::env::var("PAVEO_BENCH_RECORDS").map_or(Ok(500_000), |count| count.parse());
    count.context("PAVEO_BENCH_RECORDS is not a count")
}

pub fn resident_megabytes(pid: u64) -> Result<f64> {
    let ps = Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()]).output()?;
    Ok(String::from_utf8(ps.stdout)?.trim().parse::<f64>()? / 1024.0)
}

/// A server that ends with the section.
pub struct Server(pub Child);

impl Server {
    /// What it prints goes to the file `output`.
    pub fn start(command: &mut Command, output: &Path, is_up: impl Fn() -> bool) -> Result<Self> {
        let file = fs::File::create(output)?;
        let child = command.stdout(file.try_clone()?).stderr(file).spawn();
        let mut server =
            Self(child.with_context(|| format!("{} is needed", command.get_program().display()))?);
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_up() {
            ensure!(
                server.0.try_wait()?.is_none() && Instant::now() < deadline,
                "{command:?} never came up:\n{}",
                fs::read_to_string(output)?
            );
            thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A program in a peer's own virtual environment.
pub fn installed(peer: &str, program: &str) -> Result<Command> {
    let peers = std::env::var_os("PAVEO_BENCH_PEERS").context("start this with benches/run")?;
    Ok(Command::new(Path::new(&peers).join(peer).join("bin").join(program)))
}

/// The script here that drives a peer.
pub fn python(peer: &str) -> Result<Command> {
    let mut command = installed(peer, "python")?;
    command.arg(format!("{}/benches/peers/python_{peer}.py", env!("CARGO_MANIFEST_DIR")));
    Ok(command)
}

/// Turns of made-up prose, with the quotes, newlines and accents of real text, of about `bytes`.
pub fn conversation(bytes: usize) -> Value {
    const WORDS: &[&str] =
        &["the", "ledger", "\"holds\"", "a", "budget,", "café", "and\n", "every", "call", "fits."];
    let mut rng = fastrand::Rng::with_seed(bytes as u64);
    let (mut turns, mut left) = (Vec::new(), bytes);
    while left > 0 {
        let (length, mut text) = (rng.usize(200..4000).min(left), String::new());
        while text.len() < length {
            text.extend([WORDS[rng.usize(..WORDS.len())], " "]);
        }
        left -= length;
        turns.push(json!({"role": if turns.len() % 2 == 0 { "user" } else { "assistant" }, "content": text}));
    }
    turns.into()
}

pub fn request(bytes: usize) -> Value {
    json!({"model": "claude-sonnet-5", "max_tokens": 1024, "messages": conversation(bytes)})
}

/// How long a command takes from spawn to exit. It must succeed.
pub fn time(command: &mut Command, input: Option<&Path>) -> Result<f64> {
    command.stdin(input.map(fs::File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(start.elapsed().as_secs_f64())
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median of each contender, taken in turns so that a noisy moment hits them all.
pub fn in_turns<const N: usize>(
    rounds: usize,
    mut measure: impl FnMut(usize) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (contender, samples) in samples.iter_mut().enumerate() {
            samples.push(measure(contender)?);
        }
    }
    Ok(samples.map(median))
}
