//! A private home, and ways to drive the binary and the socket in it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use paveo::money::Usd;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const PAVEO: &str = env!("CARGO_BIN_EXE_paveo");

/// A file of this repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The Python that has the reference packages, or `None` after saying that `test` is skipped.
pub fn python(test: &str) -> Option<Command> {
    let python = std::env::var_os("PAVEO_TEST_PYTHON");
    if python.is_none() {
        skip(test, "PAVEO_TEST_PYTHON is not set");
    }
    python.map(Command::new)
}

/// Where a program is on PATH, or `None` after saying that `test` is skipped.
pub fn installed(program: &str, test: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&path).map(|folder| folder.join(program));
    let found = places.find(|place| place.is_file());
    if found.is_none() {
        skip(test, &format!("{program} is not installed"));
    }
    found
}

pub fn skip(test: &str, why: &str) {
    // Straight to the stream, which the test runner does not capture.
    let _ = writeln!(std::io::stderr(), "skipped {test}: {why}");
}

/// A policy in which agent `default` may use any model. `flat` costs a cent an output token.
pub fn policy(budgets: &str) -> String {
    format!(
        "version: 1\nbudgets: [{budgets}]\n\
         agents: [{{id: default, models: {{allow: ['*']}}}}, {{id: other, models: {{allow: ['*']}}}}]\n\
         prices: {{flat: {{input_per_mtok: 0, output_per_mtok: 10000}}}}\n"
    )
}

/// A request whose worst case under [`policy`] is so many cents.
pub fn costing(cents: u64) -> Value {
    json!({"model": "flat", "max_completion_tokens": cents, "messages": [{"role": "user", "content": "hi"}]})
}

/// A response to [`costing`] that is charged so many cents.
pub fn used(cents: u64) -> Value {
    json!({"usage": {"prompt_tokens": 1, "completion_tokens": cents}})
}

/// The socket's message for [`costing`], with more fields.
pub fn checking(cents: u64, mut fields: Value) -> Value {
    fields["op"] = "check".into();
    fields["request"] = costing(cents);
    fields
}

/// The socket's message that settles an admission with [`used`].
pub fn settling(admitted: &Value, cents: u64) -> Value {
    json!({"op": "settle", "reservation_id": admitted["reservation_id"], "response": used(cents)})
}

pub fn usd(amount: &Value) -> Usd {
    amount.as_str().unwrap_or_else(|| panic!("not money: {amount}")).parse().unwrap()
}

/// How long a trial runs: `usual`, unless the variable says otherwise.
pub fn count_from(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

pub struct Home {
    /// Holds the home, and stands in for the user's own directory.
    pub root: TempDir,
    /// For `PAVEO_DATABASE_URL`.
    pub database: Option<String>,
}

impl Home {
    pub fn new() -> Self {
        let home = Self { root: TempDir::new().unwrap(), database: None };
        fs::create_dir(home.folder()).unwrap();
        home
    }

    pub fn with_policy(text: &str) -> Self {
        let home = Self::new();
        home.write("policy.yaml", text);
        home
    }

    /// One budget, `all`, that never resets, so that no test depends on the hour.
    pub fn with_budget(limit: &str) -> Self {
        Self::with_policy(&policy(&format!("{{id: all, period: total, limit_usd: {limit}}}")))
    }

    /// As [`with_budget`](Self::with_budget), with a log that rolls every few records.
    pub fn rolling(limit: &str) -> Self {
        let home = Self::with_budget(limit);
        home.append("policy.yaml", "audit: {segment_bytes: 4096}\n");
        home
    }

    pub fn folder(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = fs::File::options().append(true).open(self.path(name));
        file.unwrap().write_all(content.as_ref()).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, with this home and nothing of the user's.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = Path::new(PAVEO)
            .parent()
            .map(PathBuf::from)
            .into_iter()
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::join_paths(path).unwrap());
        command
            .envs(self.database.iter().map(|url| ("PAVEO_DATABASE_URL", url)))
            .env("HOME", self.root.path())
            .env("PAVEO_HOME", self.folder())
            .current_dir(self.root.path());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(PAVEO);
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(&mut self.command(args), input.as_ref())
    }

    pub fn check(&self, flags: &[&str], request: &Value) -> Run {
        self.pipe(&[&["check"], flags].concat(), request.to_string())
    }

    /// Holds so many cents, and returns the reservation's id.
    #[track_caller]
    pub fn hold(&self, flags: &[&str], cents: u64) -> String {
        self.check(flags, &costing(cents)).id()
    }

    pub fn settle(&self, id: &str, response: &Value) -> Run {
        self.pipe(&["settle", id], response.to_string())
    }

    #[track_caller]
    pub fn spend(&self, flags: &[&str], cents: u64) {
        self.settle(&self.hold(flags, cents), &used(cents)).exits(0);
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.run(&["status", "--json"]).exits(0).json()
    }

    /// What the first budget has spent and held.
    #[track_caller]
    pub fn balance(&self) -> [String; 2] {
        let status = self.status();
        ["spent_usd", "held_usd"].map(|field| status["budgets"][0][field].as_str().unwrap().into())
    }

    /// The log's files, oldest first.
    pub fn segments(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.folder()).unwrap().map(|entry| entry.unwrap().path());
        let is_log = |name: &str| name.starts_with("audit.") && name.ends_with(".jsonl");
        let mut paths: Vec<_> =
            paths.filter(|path| is_log(path.file_name().unwrap().to_str().unwrap())).collect();
        paths.sort();
        paths
    }

    pub fn log(&self) -> String {
        self.segments().iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    pub fn records(&self) -> Vec<Value> {
        self.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Asserts that each reply has the record that it names.
    pub fn assert_recorded(&self, answers: &[Value]) {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        for answer in answers {
            let line = lines[answer["seq"].as_u64().unwrap() as usize - 1];
            let record: Value = line.parse().unwrap();
            for field in ["seq", "reservation_id", "decision", "request_id"] {
                assert!(
                    answer.get(field).is_none_or(|said| *said == record[field]),
                    "{answer} {line}"
                );
            }
        }
    }

    pub fn last_record(&self) -> Value {
        self.records().pop().unwrap()
    }

    /// Starts the daemon if need be.
    pub fn connect(&self) -> Socket {
        let connect = || UnixStream::connect(self.path("paveo.sock"));
        let stream = connect().or_else(|_| (self.status(), connect()).1).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Socket(BufReader::new(stream))
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.status()["pid"].as_i64().unwrap() as i32).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        self.kill(self.pid(), signal);
    }

    /// Signals this home's daemon, and waits for it to let go of the home.
    pub fn kill(&self, pid: Pid, signal: Signal) {
        kill_process(pid, signal).unwrap();
        eventually(|| fs::File::open(self.path("paveo.lock")).unwrap().try_lock().is_ok());
    }

    pub fn crash(&self) {
        self.signal(Signal::KILL);
    }

    pub fn shut_down(&self) {
        self.run(&["shutdown"]).exits(0);
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = self.command(&["shutdown"]).output();
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let Output { status, stdout, stderr } = thread::scope(|scope| {
            // A command may refuse before it has read everything.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap_or(-1), stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in {self:#?}"
        );
        self
    }

    /// Asserts the exit code, and that stderr is one sentence, warnings aside, that names `cause`.
    #[track_caller]
    pub fn refuses(self, code: i32, cause: &str) -> Self {
        let lines = self.stderr.lines();
        let said: Vec<_> = lines.filter(|line| !line.contains("warning:")).collect();
        assert!(
            matches!(said[..], [sentence] if sentence.contains(cause)),
            "not one sentence with `{cause}` in {self:#?}"
        );
        self.exits(code)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|why| panic!("{why} in {self:#?}"))
    }

    /// The reservation of a check that must have been allowed.
    #[track_caller]
    pub fn id(self) -> String {
        self.exits(0).json()["reservation_id"].as_str().unwrap().into()
    }
}

pub struct Socket(pub BufReader<UnixStream>);

impl Socket {
    pub fn send(&mut self, message: &Value) {
        self.write(format!("{message}\n"));
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// Closes the sending half only, as `socat` does at the end of its input.
    pub fn finish(&self) {
        let sending = std::net::Shutdown::Write;
        self.0.get_ref().shutdown(sending).unwrap();
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        self.try_receive().expect("the daemon hung up")
    }

    #[track_caller]
    pub fn ask(&mut self, message: &Value) -> Value {
        self.try_ask(message).expect("the daemon hung up")
    }

    /// `None` if the daemon goes away first.
    pub fn try_ask(&mut self, message: &Value) -> Option<Value> {
        self.0.get_mut().write_all(format!("{message}\n").as_bytes()).ok()?;
        self.try_receive()
    }

    fn try_receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }
}

/// Runs `job` on so many threads at once.
pub fn race<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let job = &job;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|number| scope.spawn(move || job(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
