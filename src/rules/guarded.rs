//! An argument that a guard judges.

use super::guard::{Access, Homes, Objection, Place, SharedGuard};
use super::{ToolCall, Violation};
use crate::json::Json;

/// The names under which shell tools take a working directory of their own.
const WORKDIRS: &[&str] = &["workdir", "dir_path", "cwd", "directory", "working_directory"];

const NOT_TEXT: Objection = Objection { id: "not-text", why: "is not text, or a list of texts" };

pub struct Guarded {
    pub guard: SharedGuard,
    pub subject: Subject,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Shell,
    Path { access: Access, optional: bool },
    Patch,
}

impl Guarded {
    pub(super) fn is_optional(&self) -> bool {
        matches!(self.subject, Subject::Path { optional: true, .. })
    }

    pub(super) fn judge(
        &self,
        (tool, argument): (&str, &str),
        value: &Json,
        call: &ToolCall,
        homes: &Homes,
    ) -> Result<(), Violation> {
        let (key, workdirs) = match self.subject {
            Subject::Shell => ("shell", WORKDIRS),
            Subject::Path { .. } => ("path", &[][..]),
            Subject::Patch => ("patch", WORKDIRS),
        };
        let workdir = workdirs.iter().find_map(|name| call.arguments.get(name)?.as_str());
        self.objection(value, &Place { cwd: call.cwd, workdir, homes }).map_err(|objection| {
            let Objection { id, why } = objection;
            let rule = format!("{tool}.{argument}.{key}.{id}");
            let message = format!("the `{argument}` of `{tool}` {why}");
            let violation = Violation::new("constraint_violated", rule, message);
            if self.guard.rules.iter().any(|rule| rule.id == id) {
                violation.remedy(format!("Do it yourself, or change the guard's rule `{id}`."))
            } else {
                violation.remedy("What a guard cannot read, it refuses.").advice("Rewrite it.")
            }
        })
    }

    fn objection(&self, value: &Json, place: &Place) -> Result<(), Objection<'_>> {
        let texts = match value {
            Json::Null if self.is_optional() => Some(Vec::new()),
            Json::Array(items) => items.iter().map(Json::as_str).collect(),
            _ => value.as_str().map(|text| vec![text]),
        };
        let (texts, guard) = (texts.ok_or(NOT_TEXT)?, &self.guard);
        match (self.subject, value) {
            (Subject::Shell, Json::Array(_)) => guard.argv(&texts, place),
            (Subject::Shell, _) => guard.shell(texts[0], place),
            (Subject::Path { access, .. }, _) => guard.paths(&texts, access, place),
            (Subject::Patch, _) => guard.patch(&texts.join("\n"), place),
        }
    }
}
