//! The files that a patch changes.

use super::files::Touch;
use super::walk::Walk;
use super::{Access, Judged};

impl<'g> Walk<'g, '_> {
    pub fn patch(&mut self, text: &str) -> Judged<'g> {
        // In Codex's format, `--- x` is the removal of a line that reads `-- x`.
        let unified = !text.contains("*** Begin Patch");
        let mut last = "";
        for line in text.lines() {
            let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
            match header {
                Some(("Add File" | "Update File" | "Delete File", file)) => {
                    self.tool_path(file, Access::Write)?;
                    last = file;
                }
                Some(("Move to", file)) => {
                    self.tool_path(std::mem::take(&mut last), Access::Read)?;
                    self.tool_path(file, Access::Write)?;
                }
                _ if unified => self.diff_header(line)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn diff_header(&mut self, line: &str) -> Judged<'g> {
        let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start));
        if let Some(source) = after(&["rename from ", "copy from "]) {
            self.touch(source.trim_matches('"'), Touch::Read)?;
        }
        let Some(file) = after(&["--- ", "+++ ", "rename from ", "rename to ", "copy to "]) else {
            return Ok(());
        };
        let file = file.split('\t').next().unwrap_or(file).trim().trim_matches('"');
        self.touch(
            file.strip_prefix("a/").or(file.strip_prefix("b/")).unwrap_or(file),
            Touch::Write,
        )
    }
}
