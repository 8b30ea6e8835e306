//! The day on which any record was written, without remembering each one.
//!
//! A charge belongs to the day that admitted its hold, however late it comes. A reservation's id
//! holds its record's number, so knowing the first number of each day is enough.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Range;
use crate::ledger::{Name, Period, Window};

pub struct Calendar {
    range: Range,
    zone: TimeZone,
    today: Window,
    /// The first record of each stretch, and its date if that is in the range.
    stretches: Vec<(u64, Option<Name>)>,
}

impl Calendar {
    pub fn new(range: Range, zone: TimeZone) -> Self {
        let never = Window { from: Timestamp::MAX, until: None };
        Self { range, zone, today: never, stretches: Vec::new() }
    }

    /// Takes each record in turn.
    pub fn note(&mut self, seq: u64, at: Timestamp) {
        let was_inside = self.stretches.last().is_some_and(|(_, date)| date.is_some());
        let is_inside = self.range.holds(at);
        let is_new_day = at < self.today.from || self.today.has_ended(at);
        if is_inside && (is_new_day || !was_inside) {
            self.today = Period::Day.window(at, &self.zone);
            self.stretches.push((seq, Some(self.zone.to_datetime(at).date().to_string().into())));
        } else if was_inside && !is_inside {
            self.stretches.push((seq, None));
        }
    }

    /// `None` for a record outside the range.
    pub fn date_of(&self, seq: u64) -> Option<&Name> {
        let after = self.stretches.partition_point(|(first, _)| *first <= seq);
        self.stretches[after.checked_sub(1)?].1.as_ref()
    }
}
