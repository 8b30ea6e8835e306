//! What is remembered of admitted calls: keyed digests, and when they were made.

use std::collections::{BTreeSet, VecDeque};

use compact_str::CompactString;
use foldhash::HashMap;
use hashlink::LinkedHashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Violation;

/// Past this, a call that needs one more is refused, since forgetting one would lift a limit.
const MOST_TIMES: usize = 1_000_000;
/// Past this, the one that was made longest ago is forgotten, which can only refuse more.
const MOST_FOOTPRINTS: usize = 250_000;

/// What an admitted call leaves behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    digest: CompactString,
    /// How long a `rate` or `repeat` counts it. A footprint, for `requires`, has no end.
    seconds: Option<u32>,
}

impl Mark {
    pub(super) fn footprint(digest: CompactString) -> Self {
        Self { digest, seconds: None }
    }

    pub(super) fn lasting(digest: CompactString, seconds: u32) -> Self {
        Self { digest, seconds: Some(seconds) }
    }

    fn life_ms(&self) -> i64 {
        i64::from(self.seconds.unwrap_or_default()) * 1000
    }
}

/// What a call that its arguments admit still depends on.
pub struct Conditions {
    tool: CompactString,
    pub(super) all: Vec<Condition>,
    /// Its refusal in a session that has read an injection.
    pub if_tainted: Option<Violation>,
    /// To remember if it is admitted.
    pub marks: Vec<Mark>,
}

pub(super) enum Condition {
    After { footprint: Option<CompactString>, tool: String, same: String },
    Fresh(Mark),
    Under(usize, Mark),
}

impl Conditions {
    pub(super) fn of(tool: &str) -> Self {
        Self { tool: tool.into(), all: Vec::new(), if_tainted: None, marks: Vec::new() }
    }

    /// Whether a limit would be lifted if the call went unremembered.
    pub fn is_counted(&self) -> bool {
        self.marks.iter().any(|mark| mark.seconds.is_some())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// The oldest first.
    footprints: LinkedHashSet<CompactString>,
    /// When each digest was made, in milliseconds, the oldest first.
    times: HashMap<CompactString, VecDeque<i64>>,
    /// For each of those times: when it stops counting, its record, and its digest.
    ends: BTreeSet<(i64, u64, CompactString)>,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.footprints.len() + self.ends.len()
    }

    pub fn remember(&mut self, marks: &[Mark], seq: u64, now: Timestamp) {
        let now = now.as_millisecond();
        for mark in marks {
            let digest = mark.digest.clone();
            if mark.seconds.is_none() {
                self.footprints.insert(digest);
            } else if self.ends.insert((now + mark.life_ms(), seq, digest.clone())) {
                self.times
                    .entry(digest)
                    .or_insert_with(|| VecDeque::with_capacity(1))
                    .push_back(now);
            }
        }
        while self.footprints.len() > MOST_FOOTPRINTS {
            self.footprints.pop_front();
        }
    }

    /// Drops the times that no rule counts any longer.
    pub fn forget_until(&mut self, now: Timestamp) {
        while self.has_lapsed(now)
            && let Some((.., digest)) = self.ends.pop_first()
        {
            let times = self.times.entry(digest.clone()).or_default();
            times.pop_front();
            if times.is_empty() {
                self.times.remove(&digest);
            }
        }
    }

    fn has_lapsed(&self, now: Timestamp) -> bool {
        self.ends.first().is_some_and(|(end, ..)| *end <= now.as_millisecond())
    }

    pub fn judge(&self, conditions: &Conditions, now: Timestamp) -> Result<(), Violation> {
        let tool = &conditions.tool;
        conditions.all.iter().try_for_each(|condition| self.holds(condition, tool, now))?;
        if conditions.is_counted() && self.ends.len() >= MOST_TIMES && !self.has_lapsed(now) {
            let message = format!("`{tool}` cannot be counted: too many recent calls are kept");
            return Err(Violation::new("memory_unavailable", format!("{tool}.memory"), message)
                .remedy("Shorten the `seconds` of the busiest `rate` or `repeat`."));
        }
        Ok(())
    }

    fn holds(&self, condition: &Condition, tool: &str, now: Timestamp) -> Result<(), Violation> {
        let has_made = |calls: usize, mark: &Mark| {
            let earliest = self.times.get(&mark.digest).and_then(|t| t.iter().nth_back(calls - 1));
            earliest.is_some_and(|at| at + mark.life_ms() > now.as_millisecond())
        };
        let seconds = |mark: &Mark| mark.seconds.unwrap_or_default();
        Err(match condition {
            Condition::After { footprint, tool: earlier, same }
                if !footprint.as_ref().is_some_and(|digest| self.footprints.contains(digest)) =>
            {
                let with = if same.is_empty() { "" } else { " with the same " };
                let message = format!("`{tool}` comes only after `{earlier}`{with}{same}");
                Violation::new("requires_unmet", format!("{tool}.requires.{earlier}"), message)
                    .remedy("Make that call first, in the same session.")
                    .advice("Make that call first.")
            }
            Condition::Fresh(mark) if has_made(1, mark) => {
                let message =
                    format!("this call to `{tool}` was made in the last {} s", seconds(mark));
                Violation::new("repeated", format!("{tool}.repeat"), message)
                    .remedy("Change its `repeat` if that is ordinary work.")
                    .advice("Use the earlier result, or tell the user.")
            }
            Condition::Under(calls, mark) if has_made(*calls, mark) => {
                let message = format!("`{tool}` has had its {calls} calls in {} s", seconds(mark));
                Violation::new("rate_limited", format!("{tool}.rate"), message)
                    .remedy("Raise its `rate` if that is ordinary work.")
                    .advice("Stop calling it for now, and tell the user.")
            }
            _ => return Ok(()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_rate_slides_and_its_times_are_dropped() {
        let mark = Mark::lasting("a".into(), 10);
        let mut twice = Conditions::of("tool");
        twice.all.push(Condition::Under(2, mark.clone()));
        let mut memory = Memory::default();
        let admitted = |second: &i64| {
            let is_admitted = memory.judge(&twice, at(*second)).is_ok();
            memory.forget_until(at(*second));
            if is_admitted {
                memory.remember(std::slice::from_ref(&mark), *second as u64, at(*second));
            }
            is_admitted
        };
        let seconds = [0, 4, 5, 9, 10, 13, 14, 19, 20].into_iter().filter(admitted);
        assert_eq!(seconds.collect::<Vec<_>>(), [0, 4, 10, 14, 20]);
        memory.forget_until(at(30));
        assert_eq!(memory, Memory::default());
    }

    #[test]
    fn the_footprint_made_longest_ago_is_forgotten_first() {
        let mut memory = Memory::default();
        for number in (0..MOST_FOOTPRINTS).chain([0, MOST_FOOTPRINTS]) {
            memory.remember(&[Mark::footprint(number.to_string().into())], 1, at(0));
        }
        assert_eq!(memory.size(), MOST_FOOTPRINTS);
        assert!(memory.footprints.contains("0") && !memory.footprints.contains("1"));
    }
}
