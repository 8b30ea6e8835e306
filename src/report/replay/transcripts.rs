//! Claude Code's transcripts: their tool calls under a policy's rules, and their cost.
//!
//! A response is written as a line for each of its blocks, and again in side conversations. So
//! responses and tool calls are each known by their ids, across all files.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{ALLOWED, Change, Changes, Difference, REFUSED, SHADOWED};
use crate::engine::{Rehearsal, ToolCheck};
use crate::json::Json;
use crate::ledger::{Name, Who};
use crate::money::Usd;
use crate::prices::{Prices, Terms};
use crate::providers::{Outcome, Receipt, Shape};
use crate::report::Range;
use crate::rules::{Memory, ToolCall};

/// Claude Code's own notices, which no provider billed.
const SYNTHETIC: &str = "<synthetic>";

/// Where Claude Code keeps its transcripts, of the places that exist.
pub fn transcript_folders() -> Vec<PathBuf> {
    let usual = || {
        let home = std::env::home_dir().unwrap_or_default();
        vec![home.join(".claude"), home.join(".config/claude")]
    };
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|root| !root.is_empty());
    let roots = moved.map_or_else(usual, |root| vec![root.into()]);
    roots.into_iter().map(|root| root.join("projects")).filter(|folder| folder.is_dir()).collect()
}

#[derive(Debug, Default, Serialize)]
pub struct TranscriptsReplayed {
    pub files: u64,
    pub sessions: usize,
    pub responses: usize,
    /// Of every response, at list prices.
    pub cost_usd: Usd,
    /// Responses whose model has no price, or whose usage cannot be read. They count as nothing.
    pub unpriced: usize,
    pub tool_calls: u64,
    /// Lines and tool calls that cannot be read.
    pub skipped: u64,
    /// The cost of each is that of the responses that made its calls.
    pub changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Typed {
    r#type: Option<CompactString>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    timestamp: Timestamp,
    session_id: Option<Name>,
    cwd: Option<String>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(borrow)]
    message: Message<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: CompactString,
    model: CompactString,
    #[serde(borrow)]
    usage: Option<&'a RawValue>,
    #[serde(default)]
    content: Vec<Block<'a>>,
}

#[derive(Deserialize)]
struct Block<'a> {
    r#type: CompactString,
    id: Option<CompactString>,
    name: Option<CompactString>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

/// Of a response's copies, the greatest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Bill {
    is_priced: bool,
    is_original: bool,
    tokens: u64,
    cost: Usd,
}

struct Use {
    at: Timestamp,
    /// Orders the calls of one instant.
    found: usize,
    is_original: bool,
    response: CompactString,
    check: ToolCheck,
}

pub struct TranscriptReplay<'p> {
    rules: Rehearsal<'p>,
    list_prices: Prices,
    agent: Name,
    range: Range,
    sessions: HashSet<Name>,
    bills: HashMap<CompactString, Bill>,
    uses: HashMap<CompactString, Use>,
    replayed: TranscriptsReplayed,
}

impl<'p> TranscriptReplay<'p> {
    pub fn new(rules: Rehearsal<'p>, list_prices: Prices, agent: Name, range: Range) -> Self {
        let (sessions, bills, uses, replayed) = Default::default();
        Self { rules, list_prices, agent, range, sessions, bills, uses, replayed }
    }

    /// Reads a transcript, or all that are under a folder. Links to folders are not followed.
    pub fn read(&mut self, path: &Path) -> io::Result<()> {
        let named =
            |why: io::Error| io::Error::new(why.kind(), format!("{}: {why}", path.display()));
        if !path.is_dir() {
            return self.read_file(path).map_err(named);
        }
        let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(named)?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            let is_transcript =
                path.extension().is_some_and(|end| end == "jsonl") && path.is_file();
            if is_transcript || entry.file_type()?.is_dir() {
                self.read(&path)?;
            }
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<()> {
        let mut file = BufReader::new(File::open(path)?);
        if matches!(file.fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
        }
        self.replayed.files += 1;
        for line in file.split(b'\n') {
            let line = line?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if !line.is_empty() && self.read_line(line).is_err() {
                self.replayed.skipped += 1;
            }
        }
        Ok(())
    }

    fn read_line(&mut self, line: &[u8]) -> serde_json::Result<()> {
        if serde_json::from_slice::<Typed>(line)?.r#type.as_deref() != Some("assistant") {
            return Ok(());
        }
        let entry: Entry = serde_json::from_slice(line)?;
        let (message, is_original) = (&entry.message, !entry.is_sidechain);
        if message.model == SYNTHETIC {
            return Ok(());
        }
        if self.range.holds(entry.timestamp) {
            self.sessions.extend(entry.session_id.clone());
            let bill = self.bill(&entry).unwrap_or_default();
            let best = self.bills.entry(message.id.clone()).or_default();
            *best = bill.max(*best);
        }
        // Earlier calls are judged too, since `requires` and `rate` remember them.
        for block in message.content.iter().filter(|block| block.r#type == "tool_use") {
            let Some((id, check)) = block.id.clone().zip(self.check(&entry, block)) else {
                self.replayed.skipped += 1;
                continue;
            };
            if self.uses.get(&id).is_none_or(|known| is_original && !known.is_original) {
                let (at, found, response) = (entry.timestamp, self.uses.len(), message.id.clone());
                self.uses.insert(id, Use { at, found, is_original, response, check });
            }
        }
        Ok(())
    }

    fn bill(&self, entry: &Entry) -> Option<Bill> {
        let receipt = Receipt::read(entry.message.usage?.get()).ok()?;
        let Outcome::Used(usage) = receipt.outcome(Shape::Anthropic).ok()? else {
            return None;
        };
        let terms = Terms::plain(&entry.message.model);
        let charge = self.list_prices.charge(&terms, &usage, entry.timestamp)?;
        let tokens = charge.by_class.values().fold(0, |sum: u64, count| sum.saturating_add(*count));
        Some(Bill { is_priced: true, is_original: !entry.is_sidechain, tokens, cost: charge.cost })
    }

    fn check(&self, entry: &Entry, block: &Block) -> Option<ToolCheck> {
        let request = Json::Object(vec![
            ("tool".into(), Json::String(block.name.as_deref()?.into())),
            ("arguments".into(), Json::parse(block.input?.get()).ok()?),
        ]);
        let call =
            ToolCall::read(&request, entry.cwd.as_deref().filter(|cwd| !cwd.is_empty())).ok()?;
        let who =
            Who { agent: self.agent.clone(), session: entry.session_id.clone(), ..Who::default() };
        Some(self.rules.tool(who, &call))
    }

    pub fn finish(mut self) -> TranscriptsReplayed {
        let mut uses: Vec<_> = self.uses.into_values().collect();
        uses.sort_unstable_by_key(|used| (used.at, used.found));
        let is_shadow = self.rules.agent(&self.agent).is_ok_and(|agent| agent.shadow);
        let would_be = if is_shadow { SHADOWED } else { REFUSED };
        let (mut memory, mut changes) = (Memory::default(), Changes::default());
        let mut charged = std::collections::BTreeSet::new();
        for (Use { at, response, check, .. }, seq) in uses.into_iter().zip(1..) {
            let counts = self.range.holds(at);
            self.replayed.tool_calls += u64::from(counts);
            memory.forget_until(at);
            match check.judge(&memory, at, || false) {
                Ok(marks) => memory.remember(&marks, seq, at),
                Err(refusal) if counts => {
                    let difference = Difference::under("tool", ALLOWED, would_be, &refusal);
                    let cost = self.bills.get(&response).map_or(Usd::ZERO, |bill| bill.cost);
                    changes.count(difference.clone());
                    if charged.insert((response, difference.clone())) {
                        changes.charge(&difference, cost, Usd::ZERO);
                    }
                }
                Err(_) => {}
            }
        }
        TranscriptsReplayed {
            sessions: self.sessions.len(),
            responses: self.bills.len(),
            cost_usd: self.bills.values().map(|bill| bill.cost).sum(),
            unpriced: self.bills.values().filter(|bill| !bill.is_priced).count(),
            changes: changes.listed(),
            ..self.replayed
        }
    }
}
