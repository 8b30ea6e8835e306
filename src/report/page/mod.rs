//! The one renderer of HTML: a single file that loads nothing, in light and dark.
//!
//! Everything is [`Html`], so text is escaped unless it was written here as a literal.

mod bars;
mod heat_map;
mod time_chart;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use maud::DOCTYPE;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub use bars::{Bar, bar_chart};
pub use heat_map::HeatMap;
pub use maud::{Html, html};
pub use time_chart::{Point, TimeChart};

use crate::text::printable;

const STYLE: &str = include_str!("style.css");
/// `?theme=light` or `?theme=dark` overrides the system's choice.
const SCRIPT: &str = "const t=new URLSearchParams(location.search).get('theme');\
    if(t=='light'||t=='dark')document.documentElement.dataset.theme=t";

/// A whole page. `data` is embedded as JSON, in `<script id="data">`.
pub fn document(title: &str, subtitle: &str, data: &impl Serialize, body: &Html) -> String {
    let script_hash = BASE64_STANDARD.encode(Sha256::digest(SCRIPT));
    let allowed =
        format!("default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(allowed);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text(title)) }
                style { (Html::from_already_escaped_const(STYLE)) }
                script { (Html::from_already_escaped_const(SCRIPT)) }
            }
            body {
                svg.defs aria-hidden="true" {
                    pattern #hatch width="6" height="6" patternUnits="userSpaceOnUse"
                        patternTransform="rotate(45)" { rect width="2.5" height="6" {} }
                }
                header { h1 { (text(title)) } p { (text(subtitle)) } }
                main { (body) }
                script #data type="application/json" { (inert_json(data)) }
            }
        }
    };
    page.into_string() + "\n"
}

/// JSON has `<` only inside strings, and without it nothing can end the element or open a comment.
fn inert_json(data: &impl Serialize) -> Html {
    let json = serde_json::to_string(data).expect("a page's data is plain");
    Html::from_already_escaped(json.replace('<', "\\u003c"))
}

/// Somebody's text, with control and direction characters shown instead of obeyed.
pub fn text(text: &str) -> Html {
    html! { (printable(text)) }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Warn,
    Bad,
    Muted,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Muted => "muted",
        }
    }
}

/// A titled panel. An empty `note` is left out.
pub fn section(title: &str, note: &str, content: &Html) -> Html {
    html! {
        section {
            h2 { (text(title)) }
            @if !note.is_empty() { p.note { (text(note)) } }
            (content)
        }
    }
}

/// Sections side by side, where there is room.
pub fn columns(sections: impl IntoIterator<Item = Html>) -> Html {
    html! { div.columns { @for section in sections { (section) } } }
}

/// One headline figure.
#[derive(Default)]
pub struct Card {
    pub label: String,
    pub value: String,
    pub note: String,
    pub tone: Tone,
}

impl Card {
    pub fn new(
        label: impl Into<String>,
        value: impl Into<String>,
        note: impl Into<String>,
    ) -> Self {
        Self { label: label.into(), value: value.into(), note: note.into(), tone: Tone::Plain }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

pub fn cards(cards: impl IntoIterator<Item = Card>) -> Html {
    html! {
        dl.cards {
            @for card in cards {
                div class=(card.tone.class()) {
                    dt { (text(&card.label)) }
                    dd.value { (text(&card.value)) }
                    dd.note { (text(&card.note)) }
                }
            }
        }
    }
}

pub fn badge(label: &str, tone: Tone) -> Html {
    html! { span.badge.(tone.class()) { (text(label)) } }
}

/// A heading that starts with `>` aligns its column to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Html>>) -> Html {
    html! {
        div.scrolls { table {
            thead { tr {
                @for heading in headings {
                    th.number[heading.starts_with('>')] { (text(heading.trim_start_matches('>'))) }
                }
            } }
            tbody {
                @for row in rows {
                    tr {
                        @for (cell, heading) in row.iter().zip(headings) {
                            td.number[heading.starts_with('>')] { (cell) }
                        }
                    }
                }
            }
        } }
    }
}

/// SVG does not wrap or cut text.
fn shortened(label: &str, most: usize) -> String {
    let label = printable(label);
    match label.char_indices().nth(most - 1).filter(|_| label.chars().count() > most) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.into_owned(),
    }
}

/// `part` of `whole`, from 0 to 1, whatever the numbers.
fn share(part: f64, whole: f64) -> f64 {
    let share = part / whole;
    if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 }
}

fn px(length: f64) -> String {
    format!("{length:.1}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobodys_text_becomes_markup() {
        let name = "</script><!--<b x=\"\u{1b}[2J\">";
        let labels = [name.to_string()];
        let body = html! {
            (cards([Card::new(name, name, name)]))
            (section(name, name, &table(&[name], [vec![badge(name, Tone::Bad)]])))
            (bar_chart(&[Bar::new(name, f64::NAN, name)], None))
            (HeatMap { rows: &labels, columns: &labels, cell: &|_, _| (0.0, name.into()) }.render())
        };
        let page = document(name, name, &labels, &body);
        assert_eq!(page.matches("</script>").count(), 2);
        assert!(["<b ", "<!--", "\u{1b}", "NaN"].iter().all(|text| !page.contains(text)), "{page}");
        let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
        let (data, _) = data.split_once("</script>").unwrap();
        assert_eq!(serde_json::from_str::<[String; 1]>(data).unwrap(), labels);
    }
}
