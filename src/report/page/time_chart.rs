//! A value over time, against its limit.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Html, html, px, share, text};

const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 250.0;
const LEFT: f64 = 76.0;
const RIGHT: f64 = WIDTH - 10.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = HEIGHT - 28.0;
const TIME_TICKS: i32 = 4;

/// Holds until the next one.
#[derive(Clone, Copy)]
pub struct Point {
    pub at: Timestamp,
    pub value: f64,
    pub limit: Option<f64>,
}

pub struct TimeChart<'a> {
    /// What it shows, for a screen reader.
    pub label: &'a str,
    /// In order of time.
    pub points: &'a [Point],
    pub zone: &'a TimeZone,
    /// Before each number of the axis, such as `$`.
    pub unit: &'a str,
}

impl TimeChart<'_> {
    pub fn render(&self) -> Html {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return html! {};
        };
        // A margin, so that the last point shows.
        let span = (last.at.duration_since(first.at) * 51 / 50).max(SignedDuration::from_secs(4));
        let highest = self.points.iter().map(|p| p.value.max(p.limit.unwrap_or(0.0)));
        let (step, steps) = axis(highest.fold(0.0, f64::max));
        let x = |after: SignedDuration| {
            px(LEFT + (RIGHT - LEFT) * share(after.as_secs_f64(), span.as_secs_f64()))
        };
        let y = |value| px(BOTTOM - (BOTTOM - TOP) * share(value, step * f64::from(steps)));
        let stairs = |value: fn(&Point) -> Option<f64>| {
            let mut treads = self.points.iter().filter_map(|p| Some((p.at, y(value(p)?))));
            let (at, level) = treads.next()?;
            let start = format!("M{} {level}", x(at.duration_since(first.at)));
            let rest =
                treads.map(|(at, level)| format!("H{}V{level}", x(at.duration_since(first.at))));
            Some(format!("{start}{}H{RIGHT}", rest.collect::<String>()))
        };
        let line = stairs(|point| Some(point.value)).unwrap_or_default();
        let decimals = if step < 1.0 { (-step.log10().floor() as usize).max(2) } else { 0 };
        let clock = if span < SignedDuration::from_mins(10) { "%b %-d %T" } else { "%b %-d %R" };
        html! {
            div.scrolls { svg.chart.timed.plain viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" {
                title { (text(self.label)) }
                @for value in (0..=steps).map(|tick| step * f64::from(tick)) {
                    path.grid d={ "M" (LEFT) " " (y(value)) "H" (RIGHT) } {}
                    text.quiet x=(LEFT - 8.0) y=(y(value)) dy="4" text-anchor="end" {
                        (text(self.unit)) (format!("{value:.decimals$}"))
                    }
                }
                @for tick in 0..=TIME_TICKS {
                    @let after = span * tick / TIME_TICKS;
                    @let at = first.at.checked_add(after).unwrap_or(last.at);
                    @let anchor = match tick { 0 => "start", TIME_TICKS => "end", _ => "middle" };
                    text.quiet x=(x(after)) y=(HEIGHT - 8.0) text-anchor=(anchor) {
                        (self.zone.to_datetime(at).strftime(clock))
                    }
                }
                path.area d={ (line) "V" (BOTTOM) "H" (LEFT) "Z" } {}
                path.line d=(line) {}
                @if let (Some(path), Some(limit)) = (stairs(|point| point.limit), last.limit) {
                    g.bad {
                        path.line.limit d=(path) {}
                        text.toned x=(RIGHT) y=(y(limit)) dy="-5" text-anchor="end" { "limit" }
                    }
                }
            } }
        }
    }
}

/// A round step, and how many of them reach `highest`.
fn axis(highest: f64) -> (f64, u32) {
    if !highest.is_normal() {
        return (1.0, 1);
    }
    let power = 10f64.powf((highest / 5.0).log10().floor());
    let step = [1.0, 2.0, 5.0].map(|unit| unit * power).into_iter().find(|s| s * 5.0 >= highest);
    let step = step.unwrap_or(10.0 * power);
    (step, (highest / step).ceil() as u32)
}
