//! Rows written for this project, and model-labelled. They teach what benchmarks of function calls lack: an agent's
//! everyday tools, free text, results that are passed on, and Portuguese.
//!
//! Each line of `lessons.jsonl` is a row that names its tools by their kit in `kits.json`.

use serde_json::{Map, Value};

pub fn rows() -> Result<Vec<Value>, serde_json::Error> {
    let kits: Map<String, Value> = serde_json::from_str(include_str!("kits.json"))?;
    let with_tools = |line: &str| {
        let mut row: Map<String, Value> = serde_json::from_str(line)?;
        let tools = row.get("kit").and_then(Value::as_str).and_then(|kit| kits.get(kit));
        row.insert("tools".into(), tools.cloned().unwrap_or_default());
        Ok(row.into())
    };
    include_str!("lessons.jsonl").lines().map(with_tools).collect()
}
