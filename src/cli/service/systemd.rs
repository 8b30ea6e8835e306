//! A systemd user unit.

use std::path::PathBuf;

use anyhow::Result;
use directories::BaseDirs;

use super::{Failure, Manager, Service, control};

const UNIT: &str = "paveo.service";

/// Only what an unprivileged manager can enforce: limits and seccomp. The `Protect*` and
/// `Private*` settings need a user namespace, and stop the unit where the system allows none.
const HARDENING: &str = "\
UMask=0077
LimitCORE=0
NoNewPrivileges=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM";

pub struct Systemd;

impl Manager for Systemd {
    fn file(&self, user: &BaseDirs) -> PathBuf {
        user.config_dir().join("systemd/user").join(UNIT)
    }

    fn render(&self, service: &Service) -> Result<String> {
        // systemd refuses these in a program's name, however escaped, but not in an argument.
        let command = if service.program.contains(['"', '\'', '\\']) {
            format!(r#"/bin/sh -c 'exec "$0" serve' {}"#, quote(&service.program))
        } else {
            format!("{} serve", quote(&service.program))
        };
        let environment: String = service
            .environment
            .iter()
            .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
            .collect();
        // The colon before the command turns off the expansion of `$`.
        Ok(format!(
            "\
# `paveo service install` replaces this file. Keep changes in `systemctl --user edit paveo`.
[Unit]
Description=Admission control for AI agents

[Service]
Type=notify
ExecStart=:{command}
{environment}\
SyslogIdentifier=paveo
Restart=on-failure
RestartSec=1

{HARDENING}

[Install]
WantedBy=default.target
"
        ))
    }

    fn start(&self, file: &str) -> Result<(), Failure> {
        // By path, so that it is linked in if the manager has another XDG_CONFIG_HOME.
        systemctl(&["enable", file])?;
        systemctl(&["daemon-reload"])?;
        systemctl(&["restart", UNIT])
    }

    fn stop(&self) -> Result<(), Failure> {
        systemctl(&["disable", "--now", UNIT])
    }
}

fn systemctl(args: &[&str]) -> Result<(), Failure> {
    control("systemctl", &[&["--user"], args].concat())
}

/// One word, with no escape or specifier in it.
fn quote(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('%', "%%"))
}
