//! A launchd agent.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use directories::BaseDirs;
use plist::{Dictionary, Value};

use super::{Failure, Manager, Service, control};

const LABEL: &str = "paveo";
/// Longer than the 20 seconds after which launchd kills a job that it is stopping.
const UNLOADING: Duration = Duration::from_secs(30);

pub struct Launchd;

impl Manager for Launchd {
    fn file(&self, user: &BaseDirs) -> PathBuf {
        let agents = user.home_dir().join("Library/LaunchAgents");
        agents.join(LABEL).with_extension("plist")
    }

    fn render(&self, service: &Service) -> Result<String> {
        let arguments = vec![service.program.as_str().into(), "serve".into()];
        let environment = Dictionary::from_iter(service.environment.iter().cloned());
        let on_failure = Dictionary::from_iter([("SuccessfulExit", false)]);
        let agent = Dictionary::from_iter([
            ("Label", LABEL.into()),
            ("ProgramArguments", Value::Array(arguments)),
            ("EnvironmentVariables", environment.into()),
            ("RunAtLoad", true.into()),
            ("KeepAlive", on_failure.into()),
            // Any other type has its CPU and disk throttled, and every call waits on this job.
            ("ProcessType", "Interactive".into()),
            ("StandardErrorPath", service.output.as_str().into()),
            ("Umask", 0o077.into()),
        ]);
        let mut xml = Vec::new();
        Value::from(agent).to_writer_xml(&mut xml)?;
        Ok(String::from_utf8(xml)? + "\n")
    }

    fn start(&self, file: &str) -> Result<(), Failure> {
        self.stop()?;
        launchctl(&["enable", &target()])?;
        launchctl(&["bootstrap", &domain(), file])
    }

    fn stop(&self) -> Result<(), Failure> {
        let is_loaded = || launchctl(&["print", &target()]).is_ok();
        if !is_loaded() {
            return Ok(());
        }
        // `bootout` may return, or fail, while the job is still ending, and until it has ended
        // it cannot be loaded again.
        let asked = launchctl(&["bootout", &target()]);
        let deadline = Instant::now() + UNLOADING;
        while is_loaded() {
            if Instant::now() > deadline {
                return asked.and(Err(Failure::Failed {
                    command: format!("launchctl bootout {}", target()),
                    why: "the agent is still loaded".into(),
                }));
            }
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }
}

fn launchctl(args: &[&str]) -> Result<(), Failure> {
    control("launchctl", args)
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}
