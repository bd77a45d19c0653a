//! The public rows, which are not part of this repository.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn folder() -> Option<PathBuf> {
    std::env::var_os("ROWS").filter(|rows| !rows.is_empty()).map(|rows| Path::new(&rows).join("data"))
}

/// The rows of `JOB.jsonl`, each with its tools.
pub fn rows(job: &str) -> Option<Vec<Value>> {
    let folder = folder()?;
    let read = |name: &str| {
        let missing = |error| format!("ROWS is set, but {}: {error}", folder.join(name).display());
        fs::read_to_string(folder.join(name)).map_err(missing).unwrap()
    };
    let with_tools = |mut row: Value| {
        if let Some(name) = row["tools_file"].as_str() {
            row["tools"] = serde_json::from_str(&read(name)).unwrap();
        }
        row
    };
    Some(read(&format!("{job}.jsonl")).lines().map(|line| with_tools(serde_json::from_str(line).unwrap())).collect())
}

/// The texts of one set of `scan.jsonl`.
pub fn texts(set: &str) -> Option<Vec<String>> {
    let rows = rows("scan")?.into_iter().filter(|row| row["set"] == set);
    Some(rows.map(|row| row["text"].as_str().unwrap().to_owned()).collect())
}
