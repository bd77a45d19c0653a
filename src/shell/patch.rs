//! What applying a patch does to files.

use super::{FileUse, Walk};
use crate::tool::patched_files;

impl Walk<'_> {
    /// Gives whether the patch names a file. `path` is that of a patch without headers.
    pub fn patch(&mut self, patch: &str, path: Option<&str>) -> bool {
        let (mut file, mut added, mut is_named) = (path, String::new(), false);
        let lines = patch.lines().map(str::trim_start);
        for (line, next) in lines.clone().zip(lines.skip(1).chain([""])) {
            if let Some(path) = line.strip_prefix("*** Delete File: ") {
                self.file(FileUse::Delete, path.trim());
                is_named = true;
            } else if let Some(path) =
                patched_files(line).next().or_else(|| line.strip_prefix("--- a/").filter(|_| next.starts_with("+++ ")))
            {
                file.replace(path).into_iter().for_each(|done| self.store(done, &std::mem::take(&mut added)));
                is_named = true;
            } else if let Some(text) = line.strip_prefix('+') {
                added.extend([text, "\n"]);
            }
        }
        file.into_iter().for_each(|last| self.store(last, &added));
        is_named
    }
}
