//! A command under a private proxy and a budget of its own.

mod codex;
mod environment;

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use compact_str::CompactString;

use super::child::Child;
use super::proxy::{Caller, Proxy, Settings};
use crate::client::Link;
use crate::home::Home;
use crate::money::Usd;
use crate::protocol::{Message, Op, Refusal, RunEnded, RunOpened, Status};

/// How long calls that the command left behind are read for their usage.
const LINGER: Duration = Duration::from_secs(30);
/// Whoever interrupted the command is waiting for a prompt.
const LINGER_AFTER_SIGNAL: Duration = Duration::from_secs(2);

/// Commands whose agent is known by another name.
const AGENT_NAMES: [(&str, &str); 3] =
    [("claude", "claude-code"), ("gemini", "gemini-cli"), ("cursor-agent", "cursor")];

pub struct Run {
    link: Link,
    proxy: Arc<Proxy>,
    pub command: Command,
}

pub struct Summary {
    pub ended: RunEnded,
    pub refused: u64,
}

impl Run {
    /// `settings.caller.run` is the run around this one, if any.
    pub async fn open(
        home: &Home,
        mut settings: Settings,
        budget: Option<Usd>,
        words: &[OsString],
    ) -> Result<Self> {
        let link = Link::open(home.clone());
        let Caller { agent, principal, session, run } = &mut settings.caller;
        if agent.is_none() {
            let Status { agents, .. } = link.ask(Message::new(Op::Status)).await?.read()?;
            *agent = agent_for(words, agents);
        }
        let (agent, principal) = (agent.clone(), principal.clone());
        let open = Message {
            agent,
            principal,
            session: session.clone(),
            run: run.take(),
            usd: budget,
            attach: Some(true),
            ..Message::new(Op::Run)
        };
        let answer = link.ask(open).await?;
        let RunOpened { run: id, .. } = answer.read()?;
        session.get_or_insert_with(|| id.clone());
        *run = Some(id);

        let stand_ins = environment::keep_keys(&mut settings);
        let proxy = Proxy::start(0, settings, link.clone())?;
        proxy.pass_on(&answer.warnings);
        let mut command = codex::command(words, &proxy);
        command.envs(stand_ins).envs(environment::variables(home, &proxy));
        // It has a password, with which the command could rewrite a shared budget.
        command.env_remove(crate::shared::URL_VARIABLE);
        Ok(Self { link, proxy, command })
    }

    /// `child` is how the command ended, if it started.
    pub async fn end(self, child: Option<(&mut Child, ExitStatus)>) -> Result<Summary, Refusal> {
        let patience = async {
            let Some((child, status)) = child else { return };
            let linger = if child.was_interrupted(status) { LINGER_AFTER_SIGNAL } else { LINGER };
            let _ = tokio::time::timeout(linger, child.next_interruption()).await;
        };
        self.proxy.close(patience).await;
        let end =
            Message { run: self.proxy.settings().caller.run.clone(), ..Message::new(Op::End) };
        Ok(Summary { ended: self.link.ask(end).await?.read()?, refused: self.proxy.refused() })
    }
}

fn agent_for(words: &[OsString], agents: Vec<CompactString>) -> Option<CompactString> {
    let name = Path::new(words.first()?).file_name()?.to_str()?;
    let other = AGENT_NAMES.iter().find(|(command, _)| *command == name).map(|(_, agent)| *agent);
    [name]
        .into_iter()
        .chain(other)
        .find(|name| agents.iter().any(|agent| agent == name))
        .map(Into::into)
}
