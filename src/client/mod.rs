//! The client's end of the socket. It blocks: a command that asks once needs no runtime.

mod link;
mod start;

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use link::Link;
pub use start::{Starting, open_lock};

use crate::home::Home;
use crate::protocol::{self, Gated, LARGEST_MESSAGE_BYTES, Message, Op, Refusal, Status};

/// Long enough to recover or recount a large log.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    stream: BufReader<UnixStream>,
}

/// A reply, as the daemon wrote it.
pub struct Answer {
    pub line: String,
    /// The number that a [`Link`] gave its message.
    id: Option<u64>,
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
}

impl Client {
    /// Connects to the home's daemon, starting one if there is none.
    pub fn connect(home: &Home, patience: Duration) -> Result<Self, Refusal> {
        Self::if_running(home).map_or_else(|| start::start(home, Instant::now() + patience), Ok)
    }

    pub fn if_running(home: &Home) -> Option<Self> {
        let stream = home.with_socket(|path| UnixStream::connect(path)).ok()?;
        Some(Self { stream: BufReader::new(stream) })
    }

    /// Fails only if no answer came. A refusal is an answer.
    pub fn ask(&mut self, message: &Message, patience: Duration) -> Result<Answer, Refusal> {
        let line = message.to_line();
        if line.len() > LARGEST_MESSAGE_BYTES + 1 {
            return Err(Message::too_large());
        }
        self.exchange(&line, patience).and_then(Answer::parse).map_err(no_answer)
    }

    fn exchange(&mut self, line: &[u8], patience: Duration) -> io::Result<String> {
        let socket = self.stream.get_mut();
        socket.set_write_timeout(Some(patience))?;
        socket.set_read_timeout(Some(patience))?;
        socket.write_all(line)?;
        let mut reply = String::new();
        self.stream.read_line(&mut reply)?;
        if reply.ends_with('\n') { Ok(reply) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}

pub fn no_answer(why: io::Error) -> Refusal {
    let why = match why.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "it did not answer in time".into(),
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => {
            "it stopped before answering".into()
        }
        _ => why.to_string(),
    };
    Refusal::no_answer(format!("the daemon gave no decision: {why}"))
}

impl Answer {
    pub fn parse(line: String) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            id: Option<u64>,
            error: Option<protocol::ErrorKind>,
            #[serde(default)]
            warnings: Vec<String>,
        }
        let Outline { id, error, warnings } = serde_json::from_str(&line)?;
        let refusal = error.map(|_| serde_json::from_str(&line)).transpose()?;
        Ok(Self { line, id, warnings, refusal })
    }

    /// The reply as a `T`, unless it is a refusal.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        match &self.refusal {
            Some(refusal) => Err(refusal.clone()),
            None => serde_json::from_str(&self.line).map_err(|why| no_answer(why.into())),
        }
    }

    /// The reply to `gate`, where a text that is blocked or flagged is no failure.
    pub fn gated(&self) -> Result<Gated, Refusal> {
        serde_json::from_str(&self.line).or_else(|_| self.read())
    }
}

/// Asks the home's daemon, if one is running.
pub fn ask_if_running(home: &Home, message: &Message) -> Result<Option<Answer>, Refusal> {
    Client::if_running(home).map(|mut client| client.ask(message, PATIENCE)).transpose()
}

pub fn status_if_running(home: &Home) -> Result<Option<Status>, Refusal> {
    ask_if_running(home, &Message::new(Op::Status))?.map(|answer| answer.read()).transpose()
}

/// Has a running daemon read the price table and the policy again.
pub fn reload(home: &Home) -> Result<(), Refusal> {
    ask_if_running(home, &Message::new(Op::Reload))?
        .and_then(|answer| answer.refusal)
        .map_or(Ok(()), Err)
}

/// Stops the home's daemon and waits until it has let go of the log. `None` if none was running.
pub fn shut_down(home: &Home) -> Result<Option<Answer>, Refusal> {
    let Some(mut client) = Client::if_running(home) else {
        return Ok(None);
    };
    let answer = client.ask(&Message::new(Op::Shutdown), PATIENCE)?;
    io::copy(&mut client.stream, &mut io::sink()).map_err(no_answer)?;
    Ok(Some(answer))
}
