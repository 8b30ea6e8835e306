//! What lint has to say.

use std::path::Path;

use serde::Serialize;

use super::document::Position;
use crate::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub position: Option<Position>,
    pub message: String,
}

impl Finding {
    /// In the form that editors follow: `file:line:column: severity: message`.
    pub fn located(&self, file: &Path) -> String {
        let position =
            self.position.map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        format!("{}{position}: {severity}: {}", file.display(), printable(&self.message))
    }
}
