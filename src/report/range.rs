//! The stretch of time that `--since` and `--until` name.

use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::protocol::Refusal;

#[derive(Clone, Copy, Debug)]
pub enum When {
    Instant(Timestamp),
    Day(Date),
    OnTheWall(DateTime),
    Ago(Span),
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A date alone also parses as its midnight, and a date and time as their day.
        let day = || text.parse().ok().filter(|_| !text.contains(['T', 't', ' ']));
        (text.parse().ok().map(Self::Instant))
            .or_else(|| day().map(Self::Day))
            .or_else(|| text.parse().ok().map(Self::OnTheWall))
            .or_else(|| text.parse().ok().map(|span: Span| Self::Ago(span.abs())))
            .ok_or("write a date (2027-01-31), a time (2027-01-31T09:00) or an age (24h, 7d)")
    }
}

impl When {
    fn start(self, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, jiff::Error> {
        match self {
            Self::Instant(instant) => Ok(instant),
            Self::Day(date) => zone.to_timestamp(date.into()),
            Self::OnTheWall(time) => zone.to_timestamp(time),
            Self::Ago(span) => {
                Ok(now.to_zoned_datetime(zone.clone()).checked_sub(span)?.timestamp())
            }
        }
    }

    fn end(self, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, jiff::Error> {
        match self {
            Self::Day(date) => Self::Day(date.tomorrow()?).start(zone, now),
            moment => moment.start(zone, now),
        }
    }
}

/// `since` is inside it and `until` is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Range {
    /// A day given as `until` is inside the range.
    pub fn new(since: Option<When>, until: Option<When>, zone: &TimeZone) -> Result<Self, Refusal> {
        let now = Timestamp::now();
        let beyond = |flag| Refusal::config(format!("--{flag} is beyond the calendar"), "");
        let since = since.map(|when| when.start(zone, now).map_err(|_| beyond("since")));
        let until = until.map(|when| when.end(zone, now).map_err(|_| beyond("until")));
        match (since.transpose()?, until.transpose()?) {
            (Some(since), Some(until)) if until <= since => {
                Err(Refusal::config("--until is not after --since", ""))
            }
            (since, until) => Ok(Self { since, until }),
        }
    }

    pub fn holds(&self, at: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= at) && self.until.is_none_or(|until| at < until)
    }
}
