//! A tool call, as a caller spells it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::json::{Json, Malformed};

pub struct ToolCall<'a> {
    pub tool: &'a str,
    pub arguments: BTreeMap<&'a str, &'a Json<'a>>,
    /// Where relative paths start.
    pub cwd: Option<&'a Path>,
}

impl<'a> ToolCall<'a> {
    /// `cwd` stands in if the call names none.
    pub fn read(request: &'a Json<'a>, cwd: Option<&'a str>) -> Result<Self, Malformed> {
        let malformed = |fault: &str| Err(Malformed(fault.into()));
        // A misspelt `arguments` would otherwise be judged as a call that has none.
        if request.members().any(|(key, _)| !matches!(key, "tool" | "arguments" | "cwd")) {
            return malformed("a tool call has only `tool`, `arguments` and `cwd`");
        }
        let given = |key| Ok(request.get(key)?.filter(|value| !value.is_null()));
        let Some(tool) = given("tool")?.and_then(Json::as_str).filter(|name| !name.is_empty())
        else {
            return malformed("`tool` is not the name of a tool");
        };
        let members = match given("arguments")? {
            None => &[][..],
            Some(Json::Object(members)) => members,
            Some(_) => return malformed("`arguments` is not a JSON object"),
        };
        let arguments: BTreeMap<_, _> =
            members.iter().map(|(name, value)| (name.as_ref(), value)).collect();
        if arguments.len() < members.len() {
            return malformed("an argument is given twice");
        }
        let cwd = match given("cwd")? {
            None => cwd,
            Some(Json::String(cwd)) if cwd.is_empty() => None,
            Some(Json::String(cwd)) => Some(cwd.as_ref()),
            Some(_) => return malformed("`cwd` is not text"),
        };
        match cwd.map(Path::new) {
            Some(cwd) if cwd.is_relative() => malformed("`cwd` is not an absolute path"),
            cwd => Ok(Self { tool, arguments, cwd }),
        }
    }
}
