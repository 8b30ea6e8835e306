//! Opening and ending the budget of one command.

use compact_str::format_compact;

use super::Engine;
use super::assess::denied;
use super::record::{Decision, Record};
use crate::ledger::{Bucket, LONGEST_NAME_BYTES, Name, Run, Who};
use crate::money::Usd;
use crate::protocol::{Refusal, Reply, RunEnded, RunOpened};

impl Engine {
    /// `who.run` is the run around the new one.
    pub(super) fn open_run(&mut self, who: &Who, limit: Option<Usd>) -> Result<Reply, Refusal> {
        self.usable_policy()?;
        self.runs_are_open(who)?;
        let outer = who.run.as_ref().map(|outer| format!("{outer}/")).unwrap_or_default();
        let run =
            format_compact!("{outer}run-{}-{:08x}", self.journal.head().seq + 1, fastrand::u32(..));
        if run.len() > LONGEST_NAME_BYTES {
            return Err(Refusal::config("runs are nested too deep", ""));
        }
        let record = Record {
            run: Some(run.clone()),
            limit_usd: limit,
            ..Record::about(Decision::Run, who)
        };
        Ok(Reply::Run(RunOpened { run, seq: self.journal.write(record)? }))
    }

    /// Its holds stay open in the policy's budgets.
    pub fn end_run(&mut self, id: &Name) -> Result<Reply, Refusal> {
        let run = self.journal.state().ledger.runs().get(id).ok_or_else(|| ended(id))?;
        let (standing, calls) = (run.account.standing(Bucket::default()), run.calls);
        let (limit_usd, spent_usd, held_usd) =
            (run.limited.then_some(standing.limit), standing.spent, standing.held);
        let seq =
            self.journal.write(Record { run: Some(id.clone()), ..Record::of(Decision::End) })?;
        Ok(Reply::End(RunEnded { run: id.clone(), calls, limit_usd, spent_usd, held_usd, seq }))
    }

    /// A process that outlives its run does not inherit the rest of the day's budget.
    pub(super) fn runs_are_open(&self, who: &Who) -> Result<(), Refusal> {
        let open = self.journal.state().ledger.runs();
        Run::lineage(who.run.as_ref())
            .find(|id| !open.contains_key(*id))
            .map_or(Ok(()), |id| Err(ended(id)))
    }
}

fn ended(id: &str) -> Refusal {
    denied(
        "run_ended",
        id,
        format!("`{id}` has ended, or is another home's run"),
        "Start the command again under `paveo run`.",
    )
}
