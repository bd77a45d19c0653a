//! The files that a patch names.

/// What stands before a path: in unified and git diffs, and in the format of OpenAI's `apply_patch` tool.
const HEADERS: [&str; 10] = [
    "--- ",
    "+++ ",
    "rename from ",
    "rename to ",
    "copy from ",
    "copy to ",
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let lines = patch.lines();
    lines.clone().zip(lines.skip(1).chain([""])).flat_map(|(line, next)| {
        // Without its twin, this is the removal of a line that starts with two hyphens.
        let is_removal = line.starts_with("--- ") && !next.starts_with("+++ ");
        let named = HEADERS.iter().find_map(|header| line.strip_prefix(header)).filter(|_| !is_removal);
        // git has no other header for a file that is empty or binary, or whose mode alone changes.
        let by_git = line.strip_prefix("diff --git ").and_then(|both| both.rsplit_once(" b/")).map(|(_, new)| new);
        named.or(by_git).map(path).filter(|path| *path != "/dev/null")
    })
}

/// A tab sets a time apart, and `a/` and `b/` stand for the old and the new tree.
fn path(header: &str) -> &str {
    let path = header.split('\t').next().unwrap_or_default().trim().trim_matches('"');
    path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_give_files_and_changed_lines_do_not() {
        for (patch, files) in [
            ("--- a/x.md\t2031-01-01\r\n+++ b/y.md\r\n@@ -1 +1 @@\r\n--- a remark\r\n+b", vec!["x.md", "y.md"]),
            ("--- /dev/null\n+++ \"b/a b.txt\"", vec!["a b.txt"]),
            ("diff --git a/run b/run\nold mode 100644\nnew mode 100755", vec!["run"]),
            ("*** Begin Patch\n*** Update File: a.md\n*** Move to: .env\n*** End Patch", vec!["a.md", ".env"]),
        ] {
            assert_eq!(Vec::from_iter(patched_files(patch)), files);
        }
    }
}
