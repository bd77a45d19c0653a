//! Commands are read within their limits, into resolved paths, and none hides the next. Nothing is run.

use std::hint::black_box;

use crate::shell::unknown::is_known;
use crate::shell::{Act, ActKind, FileUse, MAX_ACTS, Programs, Site, Unreadable, Walk};

const NEXT: &str = "/bin/rm /srv/next";

pub fn read(input: &[u8]) {
    black_box(walk(&String::from_utf8_lossy(input)).ok());
}

pub fn check(input: &[u8]) {
    let command = &*String::from_utf8_lossy(input);
    if let Ok(acts) = walk(&format!(": '{}'; {NEXT}", command.replace('\'', r"'\''"))) {
        assert!(
            acts.iter().all(|act| &*act.line == NEXT) && deletes_next(&acts),
            "quoted text was taken for more: {acts:?}"
        );
    }
    let Ok(acts) = walk(command) else { return };
    assert!(acts.len() <= MAX_ACTS);
    for act in &acts {
        if let ActKind::File(_, path) | ActKind::Content { path, .. } = &act.kind {
            let is_resolved = path.starts_with('/') && !path.split('/').any(|part| matches!(part, "." | ".."));
            assert!(is_resolved || !is_known(path), "{act:?}");
        }
    }
    // An open here-document does take in the lines after it.
    if !command.contains("<<")
        && let Ok(acts) = walk(&format!("{command}\n\n{NEXT}"))
    {
        assert!(deletes_next(&acts), "the next command was hidden: {acts:?}");
    }
}

fn walk(command: &str) -> Result<Vec<Act>, Unreadable> {
    let (programs, site) = (Programs::default(), Site::new(Some("/home/dev/shop")));
    let mut walk = Walk::new(&programs, &site);
    walk.command_line(command);
    walk.finish()
}

fn deletes_next(acts: &[Act]) -> bool {
    acts.iter().any(|act| matches!(&act.kind, ActKind::File(FileUse::Delete, path) if path == "/srv/next"))
}
