//! The scorer's rows, which the benchmarks use as their load. They are not part of this repository.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

/// The rows of `JOB.jsonl` in `$BENCH_ROWS`, each with its tools.
pub fn load(job: &str) -> Vec<Value> {
    let folder = PathBuf::from(std::env::var_os("BENCH_ROWS").unwrap_or("../shared/eval/data".into()));
    let read = |name: &str| {
        fs::read_to_string(folder.join(name)).map_err(|error| format!("{name} in BENCH_ROWS: {error}")).unwrap()
    };
    let with_tools = |mut row: Value| {
        if let Some(name) = row["tools_file"].as_str() {
            row["tools"] = serde_json::from_str(&read(name)).unwrap();
        }
        row
    };
    read(&format!("{job}.jsonl")).lines().map(|line| with_tools(serde_json::from_str(line).unwrap())).collect()
}

/// The rows' tools, one of each name.
pub fn distinct_tools(rows: &[Value]) -> Vec<Value> {
    let mut names = HashSet::new();
    let tools = rows.iter().flat_map(|row| row["tools"].as_array().unwrap());
    tools.filter(|tool| names.insert(tool["name"].as_str())).cloned().collect()
}
