//! Calendar periods.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    /// From Monday.
    Week,
    Month,
    /// Never resets, and is kept for each session.
    Session,
    Total,
}

/// One turn of a period: `from` is inside it and `until` is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
}

impl Window {
    pub const ALWAYS: Self = Self { from: Timestamp::UNIX_EPOCH, until: None };

    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl Period {
    /// The window that holds `now`.
    pub fn window(self, now: Timestamp, zone: &TimeZone) -> Window {
        // The calendar only fails at the ends of time, where a budget had better not reset.
        self.calendar_window(now, zone).unwrap_or(Window::ALWAYS)
    }

    fn calendar_window(self, now: Timestamp, zone: &TimeZone) -> Result<Window, jiff::Error> {
        let local = zone.to_datetime(now);
        let today = local.date();
        let (first, length) = match self {
            Self::Session | Self::Total => return Ok(Window::ALWAYS),
            // Counted back from the instant, since an hour on the wall can come twice.
            Self::Hour => {
                let past = i64::from(local.minute()) * 60 + i64::from(local.second());
                let from = Timestamp::from_second(now.as_second() - past)?;
                return Ok(Window {
                    from,
                    until: Some(from.checked_add(SignedDuration::from_hours(1))?),
                });
            }
            Self::Day => (today, 1.day()),
            Self::Week => {
                (today.checked_sub(today.weekday().to_monday_zero_offset().days())?, 1.week())
            }
            Self::Month => (today.first_of_month(), 1.month()),
        };
        let midnight = |date: jiff::civil::Date| zone.to_timestamp(date.into());
        Ok(Window { from: midnight(first)?, until: Some(midnight(first.checked_add(length)?)?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_follow_the_local_calendar() {
        for (zone, period, now, from, until) in [
            (
                "Europe/Amsterdam",
                Period::Day,
                "2027-01-02T23:30Z",
                "2027-01-02T23:00Z",
                "2027-01-03T23:00Z",
            ),
            (
                "Europe/Amsterdam",
                Period::Day,
                "2026-10-25T12:00Z",
                "2026-10-24T22:00Z",
                "2026-10-25T23:00Z",
            ),
            (
                "Europe/Amsterdam",
                Period::Hour,
                "2026-10-25T01:10Z",
                "2026-10-25T01:00Z",
                "2026-10-25T02:00Z",
            ),
            (
                "Asia/Kolkata",
                Period::Hour,
                "2027-01-02T10:10Z",
                "2027-01-02T09:30Z",
                "2027-01-02T10:30Z",
            ),
            (
                "America/Santiago",
                Period::Day,
                "2026-09-06T12:00Z",
                "2026-09-06T04:00Z",
                "2026-09-07T03:00Z",
            ),
            ("UTC", Period::Week, "2027-01-03T23:59Z", "2026-12-28T00:00Z", "2027-01-04T00:00Z"),
            ("UTC", Period::Month, "2028-02-29T00:00Z", "2028-02-01T00:00Z", "2028-03-01T00:00Z"),
        ] {
            let window = period.window(now.parse().unwrap(), &TimeZone::get(zone).unwrap());
            let expected =
                Window { from: from.parse().unwrap(), until: Some(until.parse().unwrap()) };
            assert_eq!(window, expected, "{period:?} in {zone} at {now}");
        }
    }
}
