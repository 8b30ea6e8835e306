//! A provider on loopback that a test scripts, and a client that hides nothing of HTTP.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::harness::{Home, Run};

const BASE_URLS: [&str; 3] = ["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"];

/// A request or a response.
#[derive(Clone, Debug)]
pub struct Http {
    pub first_line: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Http {
    fn head(reader: &mut impl BufRead) -> Option<Self> {
        let mut lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first_line = lines.next()?;
        let header = |line: String| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()))
        };
        Some(Self { first_line, headers: lines.filter_map(header).collect(), body: Vec::new() })
    }

    /// Adds the next piece of the body. `None` if it is cut short, and `false` at its end.
    fn more(&mut self, reader: &mut impl BufRead) -> Option<bool> {
        let chunked = self.headers.contains_key("transfer-encoding");
        let length = if chunked {
            usize::from_str_radix(
                &reader.lines().map_while(Result::ok).find(|line| !line.is_empty())?,
                16,
            )
            .ok()?
        } else {
            self.headers.get("content-length").map_or(0, |length| length.parse().unwrap())
                - self.body.len()
        };
        (reader.take(length as u64).read_to_end(&mut self.body).ok()? == length)
            .then_some(length > 0)
    }

    fn whole(mut self, reader: &mut impl BufRead) -> Option<Self> {
        while self.more(reader)? {}
        Some(self)
    }

    pub fn status(&self) -> u16 {
        self.first_line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    #[track_caller]
    pub fn has_status(self, status: u16) -> Self {
        assert_eq!(self.status(), status, "{}", self.text());
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

pub struct Provider {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Http>>>,
}

/// The provider's end of one call, which closes when the script returns.
pub struct Wire(TcpStream);

impl Provider {
    pub fn new(script: impl Fn(&Http, &mut Wire) + Send + Sync + 'static) -> Self {
        let (listener, script) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(script));
        let provider = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = provider.requests.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, requests) = (script.clone(), requests.clone());
                thread::spawn(move || {
                    let mut reader = BufReader::new(&stream);
                    let request = Http::head(&mut reader)?.whole(&mut reader)?;
                    requests.lock().unwrap().push(request.clone());
                    stream.set_nodelay(true).ok()?;
                    script(&request, &mut Wire(stream));
                    Some(())
                });
            }
        });
        provider
    }

    /// Gives every request the same answer.
    pub fn answering(status: u16, body: impl ToString) -> Self {
        let body = body.to_string();
        Self::new(move |_, wire| wire.answer(status, "", &body))
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<Http> {
        self.requests.lock().unwrap().clone()
    }
}

impl Wire {
    /// The other end may have gone, as some tests intend.
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.0.write_all(bytes.as_ref());
    }

    /// `headers` are whole lines.
    pub fn answer(&mut self, status: u16, headers: &str, body: impl AsRef<[u8]>) {
        let length = body.as_ref().len();
        self.send(format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}content-length: {length}\r\n\r\n"
        ));
        self.send(body);
    }

    pub fn start_stream(&mut self, headers: &str) {
        let kind = "content-type: text/event-stream\r\ntransfer-encoding: chunked";
        self.send(format!("HTTP/1.1 200 OK\r\nconnection: close\r\n{kind}\r\n{headers}\r\n"));
    }

    /// An empty one ends the stream.
    pub fn chunk(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.send([format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat());
    }

    /// Says nothing until the other end gives up.
    pub fn stall(&mut self) {
        let _ = self.0.read(&mut [0]);
    }
}

/// A call whose response has yet to be read. Dropping it hangs up.
pub struct Call {
    reader: BufReader<TcpStream>,
    response: Option<Http>,
}

impl Call {
    pub fn start(
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: impl AsRef<[u8]>,
    ) -> Self {
        let ((host, path), body) =
            (url.strip_prefix("http://").unwrap().split_once('/').unwrap(), body.as_ref());
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!(
            "{method} /{path} HTTP/1.1\r\nhost: {host}\r\n{headers}content-length: {}\r\n\r\n",
            body.len()
        );
        let mut stream = TcpStream::connect(host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        Self { reader: BufReader::new(stream), response: None }
    }

    /// Reads until so many bytes of the body have come.
    pub fn read(&mut self, bytes: usize) {
        let response = self.response.get_or_insert_with(|| Http::head(&mut self.reader).unwrap());
        while response.body.len() < bytes {
            assert_eq!(response.more(&mut self.reader), Some(true), "{}", response.text());
        }
    }

    /// `None` if the response is cut short.
    pub fn finish(mut self) -> Option<Http> {
        self.response.or_else(|| Http::head(&mut self.reader))?.whole(&mut self.reader)
    }
}

pub fn post(url: &str, headers: &[(&str, &str)], body: impl ToString) -> Http {
    Call::start("POST", url, headers, body.to_string()).finish().unwrap()
}

/// A running `paveo proxy`, or a `paveo run` whose command waits for its input to end.
pub struct Door {
    child: Option<Child>,
    _stdout: BufReader<ChildStdout>,
    /// The variables that it printed, or that its command was given.
    pub variables: BTreeMap<String, String>,
}

impl Door {
    pub fn command(home: &Home, upstream: &str, args: &[&str]) -> Command {
        let mut command = home.command(args);
        command.envs(BASE_URLS.map(|name| (name, upstream)));
        command
    }

    pub fn proxy(home: &Home, upstream: &str, flags: &[&str]) -> Self {
        let mut command =
            Self::command(home, upstream, &[&["proxy", "--port", "0", "--json"], flags].concat());
        Self::printing_json(&mut command)
    }

    /// `command` prints one JSON line of strings once it is up.
    pub fn printing_json(command: &mut Command) -> Self {
        Self::start(command, |stdout| {
            serde_json::from_str(&stdout.lines().next().unwrap().unwrap()).unwrap()
        })
    }

    /// `command` is `paveo run` up to its `--`.
    pub fn run(command: &mut Command) -> Self {
        Self::start(command.args(["sh", "-c", "env; echo; exec cat"]), |stdout| {
            let lines = stdout.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            lines
                .filter_map(|line| {
                    line.split_once('=').map(|(name, value)| (name.into(), value.into()))
                })
                .collect()
        })
    }

    fn start(
        command: &mut Command,
        read: fn(&mut BufReader<ChildStdout>) -> BTreeMap<String, String>,
    ) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        Self { variables: read(&mut stdout), child: Some(child), _stdout: stdout }
    }

    /// Where a provider's own path is served.
    pub fn url(&self, path: &str) -> String {
        let provider = match path {
            _ if path.contains("/messages") => 0,
            _ if path.contains("/models/") => 2,
            _ => 1,
        };
        format!("{}{path}", self.variables[BASE_URLS[provider]])
    }

    pub fn chat(&self, body: &Value) -> Http {
        self.start_chat(body).finish().unwrap()
    }

    pub fn start_chat(&self, body: &Value) -> Call {
        Call::start("POST", &self.url("/chat/completions"), &[], body.to_string())
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(self.child.as_ref().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Ends the command's input, and waits. A death by signal is its number, negated.
    pub fn finish(mut self) -> Run {
        let output = self.child.take().unwrap().wait_with_output().unwrap();
        let signal = std::os::unix::process::ExitStatusExt::signal(&output.status);
        let code = output.status.code().unwrap_or_else(|| -signal.unwrap());
        Run { code, stdout: String::new(), stderr: String::from_utf8(output.stderr).unwrap() }
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
