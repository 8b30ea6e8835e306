//! Each budget's spend against its limit over time, read off the ledger and thinned to a fixed size.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::page::Point;
use crate::engine::{Decision, Record};
use crate::ledger::{Account, Bucket, Budget, Ledger, Name, Standing};
use crate::money::Usd;

/// About one for each pixel of a chart.
const MOST_CELLS: usize = 1000;

#[derive(Default)]
pub struct Timeline(BTreeMap<Name, Series>);

/// Of a budget that has many balances, the one that has spent most.
pub struct Series {
    pub budget: Budget,
    fullest: Bucket,
    cells: Vec<Cell>,
    /// The longest time that a cell may cover.
    grain: SignedDuration,
    resets_at: Option<Timestamp>,
    /// The last record under this budget, to which its line runs on.
    until: Timestamp,
}

#[derive(Clone, Copy)]
struct Level {
    at: Timestamp,
    spent: Usd,
    limit: Usd,
}

/// Thinning keeps the peak, which is what a limit is about, and the end, which lasts.
#[derive(Clone, Copy)]
struct Cell {
    from: Timestamp,
    peak: Level,
    last: Level,
}

impl Timeline {
    pub fn series(&self) -> impl Iterator<Item = &Series> {
        self.0.values()
    }

    /// Takes a record, and the ledger that it left.
    pub fn note<T>(&mut self, record: &Record, ledger: &Ledger<T>) {
        let charged = record.actual_cost_usd.and_then(|_| record.who());
        for account in ledger.accounts() {
            let budget = &account.budget;
            let Some(series) = self.0.get_mut(&budget.id) else {
                self.0.insert(budget.id.clone(), Series::new(account, record.ts));
                continue;
            };
            series.until = record.ts;
            match (record.decision, &charged) {
                (Decision::Policy | Decision::Grant, _) => series.review(account, record.ts),
                // The record comes with the new period's first call, which may be long after.
                (Decision::Period, _) if record.budget.as_ref() == Some(&budget.id) => {
                    let ended = series.resets_at.max(series.last().map(|last| last.at));
                    series.review(account, ended.unwrap_or(record.ts));
                }
                (_, Some(who)) if budget.covers(&who.agent) => {
                    let standing = account.standing(budget.bucket(who));
                    let most = series.last().map_or(Usd::ZERO, |last| last.spent);
                    if standing.spent >= most {
                        series.push(standing, record.ts);
                    } else if standing.bucket == series.fullest {
                        series.review(account, record.ts);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Series {
    fn new(account: &Account, at: Timestamp) -> Self {
        let mut series = Self {
            budget: account.budget.clone(),
            fullest: Bucket::default(),
            cells: Vec::new(),
            grain: SignedDuration::ZERO,
            resets_at: None,
            until: at,
        };
        series.review(account, at);
        series
    }

    pub fn points(&self) -> Vec<Point> {
        let levels = self.cells.iter().flat_map(|cell| [cell.peak, cell.last]);
        let point = |Level { at, spent, limit }| Point {
            at,
            value: spent.approximately(),
            limit: Some(limit.approximately()),
        };
        let end = self.last().map(|last| Level { at: self.until.max(last.at), ..last });
        levels.chain(end).map(point).collect()
    }

    pub fn peak(&self) -> Usd {
        self.cells.iter().map(|cell| cell.peak.spent).max().unwrap_or_default()
    }

    fn last(&self) -> Option<Level> {
        self.cells.last().map(|cell| cell.last)
    }

    /// Looks for the fullest balance among all of them.
    fn review(&mut self, account: &Account, at: Timestamp) {
        self.budget.clone_from(&account.budget);
        self.resets_at = account.window.until;
        if let Some(fullest) = account.standings().max_by_key(|s| (s.spent, s.limit)) {
            self.push(fullest, at);
        }
    }

    fn push(&mut self, standing: Standing, at: Timestamp) {
        // A repair has taken the clock back.
        while self.cells.pop_if(|cell| cell.last.at > at).is_some() {}
        let level = Level { at, spent: standing.spent, limit: standing.limit };
        self.fullest = standing.bucket;
        self.merge(Cell { from: at, peak: level, last: level });
        if self.cells.len() > MOST_CELLS {
            self.grain = at.duration_since(self.cells[0].from) / (MOST_CELLS as i32 / 4);
            std::mem::take(&mut self.cells).into_iter().for_each(|cell| self.merge(cell));
        }
    }

    fn merge(&mut self, next: Cell) {
        match self.cells.last_mut() {
            Some(cell) if next.last.at.duration_since(cell.from) <= self.grain => {
                if next.peak.spent > cell.peak.spent {
                    cell.peak = next.peak;
                }
                cell.last = next.last;
            }
            _ => self.cells.push(next),
        }
    }
}
