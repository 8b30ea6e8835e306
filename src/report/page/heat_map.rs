//! A grid of shaded cells, such as a confusion matrix.

use super::{Html, html, px, share, shortened, text};

const ROW: usize = 34;
const LONGEST_LABEL: usize = 26;
/// A percentage of the chart's width.
const LABELS: f64 = 30.0;
/// Characters that fit across the columns of a panel of half the page.
const ACROSS: usize = 54;

pub struct HeatMap<'a> {
    pub rows: &'a [String],
    pub columns: &'a [String],
    /// The value at a row and a column, and its caption. The largest is shaded most.
    pub cell: &'a dyn Fn(usize, usize) -> (f64, String),
}

impl HeatMap<'_> {
    pub fn render(&self) -> Html {
        let Self { rows, columns, cell } = self;
        let places = || (0..rows.len()).flat_map(|row| (0..columns.len()).map(move |c| (row, c)));
        let most = places().map(|(row, column)| cell(row, column).0).fold(0.0, f64::max);
        let count = columns.len().max(1);
        let width = (100.0 - LABELS) / count as f64;
        let x = |column: f64| format!("{}%", px(LABELS + width * column));
        html! {
            svg.chart.plain width="100%" height=((rows.len() + 1) * ROW) role="img" {
                @for (column, label) in columns.iter().enumerate() {
                    text.quiet x=(x(column as f64 + 0.5)) y="22" text-anchor="middle" {
                        title { (text(label)) }
                        (shortened(label, (ACROSS / count).max(3)))
                    }
                }
                @for (row, label) in rows.iter().enumerate() {
                    text x=(x(0.0)) dx="-8" y=((row + 1) * ROW + 22) text-anchor="end" {
                        title { (text(label)) }
                        (shortened(label, LONGEST_LABEL))
                    }
                }
                @for (row, column) in places() {
                    @let ((value, caption), top) = (cell(row, column), (row + 1) * ROW);
                    // Never so dark that the caption is lost, in either theme.
                    @let shade = 0.05 + 0.55 * share(value, most);
                    g {
                        title { (text(&rows[row])) ", " (text(&columns[column])) ": " (text(&caption)) }
                        rect.bar.cell x=(x(column as f64)) y=(top) width={ (px(width)) "%" } height=(ROW)
                            fill-opacity=(format!("{shade:.2}")) {}
                        text x=(x(column as f64 + 0.5)) y=(top + 22) text-anchor="middle" { (text(&caption)) }
                    }
                }
            }
        }
    }
}
