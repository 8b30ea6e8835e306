//! Horizontal bars.

use super::{Html, Tone, html, px, share, shortened, text};

const ROW: usize = 28;
const LONGEST_LABEL: usize = 26;
/// Percentages of the chart's width, so that its text keeps its size in a panel of any width.
const LABELS: f64 = 39.0;
const BARS: f64 = 44.0;

#[derive(Default)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// The value in words.
    pub caption: String,
    /// How much of the value is drawn hatched, as an estimate or a simulation is.
    pub hatched: f64,
    pub tone: Tone,
}

impl Bar {
    pub fn new(label: impl Into<String>, value: f64, caption: impl Into<String>) -> Self {
        Self { label: label.into(), value, caption: caption.into(), ..Self::default() }
    }
}

/// A full bar stands for `full`, or else for the largest value.
pub fn bar_chart(bars: &[Bar], full: Option<f64>) -> Html {
    let full = full.unwrap_or_else(|| bars.iter().map(|bar| bar.value).fold(0.0, f64::max));
    let percent = |length: f64| format!("{}%", px(length));
    html! {
        svg.chart width="100%" height=(bars.len() * ROW) role="img" {
            @for (row, bar) in bars.iter().enumerate() {
                @let (top, length) = (row * ROW, BARS * share(bar.value, full));
                @let hatched = length * share(bar.hatched, bar.value);
                g class=(bar.tone.class()) {
                    title { (text(&bar.label)) ": " (text(&bar.caption)) }
                    text x=(percent(LABELS)) dx="-8" y=(top + 18) text-anchor="end" {
                        (shortened(&bar.label, LONGEST_LABEL))
                    }
                    rect.bar x=(percent(LABELS)) y=(top + 5) width=(percent(length)) height="18" rx="2" {}
                    @if hatched > 0.0 {
                        rect x=(percent(LABELS + length - hatched)) y=(top + 5) width=(percent(hatched))
                            height="18" fill="url(#hatch)" {}
                    }
                    text.quiet x=(percent(LABELS + length)) dx="6" y=(top + 18) { (text(&bar.caption)) }
                }
            }
        }
    }
}
