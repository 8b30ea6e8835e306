//! Standing between a command and its caller without either noticing.
//!
//! The command shares this process's terminal and group, so the terminal's signals reach it by
//! themselves. One that another process sends here is passed on. When it stops, so does this.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, getpid, getsid, kill_process, setrlimit, waitpid,
};
use signal_hook::consts::signal::*;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;
use tokio::sync::mpsc;

const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
const OTHER: [i32; 7] = [SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT, SIGCHLD];

pub struct Child {
    pid: Pid,
    signals: mpsc::UnboundedReceiver<Origin>,
    interrupted: bool,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // Handlers come first, so that no signal is missed once the command is running; but not
        // for what `nohup` or `&` has ignored, which the command must inherit.
        let (ignored, heeded): (Vec<i32>, Vec<i32>) = ENDING
            .iter()
            .chain(&OTHER)
            .partition(|&&signal| signal != SIGCHLD && is_ignored(signal));
        let mut caught = SignalsInfo::<WithOrigin>::new(heeded)?;
        let pid = Pid::from_child(&command.spawn()?);
        ignored.into_iter().try_for_each(|signal| caught.add_signal(signal))?;
        let (sender, signals) = mpsc::unbounded_channel();
        std::thread::spawn(move || caught.forever().try_for_each(|origin| sender.send(origin)));
        Ok(Self { pid, signals, interrupted: false })
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        loop {
            match waitpid(Some(self.pid), WaitOptions::NOHANG | WaitOptions::UNTRACED)? {
                Some((_, status)) if status.stopped() => kill_process(getpid(), Signal::STOP)?,
                Some((_, status)) => return Ok(ExitStatus::from_raw(status.as_raw())),
                None => {}
            }
            let origin = self.signals.recv().await.ok_or(io::ErrorKind::BrokenPipe)?;
            self.interrupted |= ENDING.contains(&origin.signal);
            if let Some(signal) =
                Signal::from_named_raw(origin.signal).filter(|_| self.has_missed(&origin))
            {
                let _ = kill_process(self.pid, signal);
            }
        }
    }

    fn has_missed(&self, origin: &Origin) -> bool {
        match origin.process {
            _ if origin.signal == SIGCHLD => false,
            Some(sender) => sender.pid != self.pid.as_raw_pid(),
            // A terminal that hangs up tells only the leader of its session.
            None => origin.signal == SIGHUP && getsid(None) == Ok(getpid()),
        }
    }

    pub fn was_interrupted(&self, status: ExitStatus) -> bool {
        self.interrupted || status.signal().is_some()
    }

    pub async fn next_interruption(&mut self) {
        // The terminal's own may arrive just after the command has died of it, which only shortens the wait.
        while self.signals.recv().await.is_some_and(|origin| !ENDING.contains(&origin.signal)) {}
    }
}

#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The command's own exit code. If a signal ended it, the same one ends this process.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or_default() as u8);
    };
    // The command's core file is the one worth keeping.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
