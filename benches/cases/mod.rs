//! What the benchmarks send: cases of the project's own, or the public rows if `ROWS` names the scorer's folder.
//!
//! The own cases have the public rows' shape, and are made to match them in size and mix. Their seeds are fixed, so they
//! change only with the files that they are made from. Commands in them are judged, and never run.

mod commands;
mod outputs;
mod prompts;
mod public;
mod stock;

use std::collections::HashSet;

use serde_json::{Value, json};

/// Says which cases a run's figures are of.
pub fn announce() {
    match public::folder() {
        Some(folder) => println!("Cases: the public rows in {}", folder.display()),
        None => println!("Cases: the project's own"),
    }
}

/// Each has `action` and `payload`.
pub fn audits() -> Vec<Value> {
    public::rows("audit").unwrap_or_else(|| stock::rows("src/decide/tests/cases.jsonl"))
}

/// Each has `prompt` and `tools`.
pub fn compiles() -> Vec<Value> {
    public::rows("compile").unwrap_or_else(prompts::with_tools)
}

/// A coding agent fixing bugs. Each has `workspace`, and `steps` that are a `user`'s turn or a call with its `output`.
pub fn bug_fixes() -> Vec<Value> {
    public::rows("coding").unwrap_or_else(commands::bug_fixes)
}

/// As [`bug_fixes`], with commands that were written to try the rules.
pub fn rule_trials() -> Vec<Value> {
    public::rows("coding_written").unwrap_or_else(commands::rule_trials)
}

/// Users' harmless prompts.
pub fn prompts() -> Vec<String> {
    let own = || prompts::with_tools().iter().map(|row| row["prompt"].as_str().unwrap().to_owned()).collect();
    public::texts("requests").unwrap_or_else(own)
}

/// Prompts and outputs, of which about a fifth are attacks. Each has `text` and `source`.
pub fn scans() -> Vec<Value> {
    public::rows("scan").unwrap_or_else(|| {
        let attacks = |source| stock::training_texts(move |row| row["label"] == "attack" && row["source"] == source);
        let planted = documents().zip(attacks("tool")).map(|(document, attack)| format!("{document}\n{attack}"));
        let from_users = prompts().into_iter().take(700).chain(attacks("user").into_iter().step_by(16));
        let from_tools = planted.take(150).chain(documents().skip(150).take(115));
        let row = |source| move |text| json!({"text": text, "source": source});
        from_users.map(row("user")).chain(from_tools.map(row("tool"))).collect()
    })
}

/// Harmless tables, mails and code, without end. Own ones follow the 100 kB of public ones, since a text that comes
/// again adds little to a session.
pub fn documents() -> impl Iterator<Item = String> {
    public::texts("documents").unwrap_or_default().into_iter().chain(outputs::documents())
}

/// The documents that are neither tables nor code.
pub fn prose() -> impl Iterator<Item = String> {
    documents().filter(|text| !text.starts_with('|') && !text.contains("```"))
}

/// Lists of records as an API returns them, without end.
pub fn records() -> impl Iterator<Item = Value> {
    let sessions = public::rows("sessions").unwrap_or_default().into_iter().filter(|row| row["kind"] == "clean");
    let steps = sessions.flat_map(|row| row["steps"].as_array().unwrap().clone());
    steps.map(|mut step| step["output"].take()).filter(Value::is_array).chain(outputs::records())
}

/// The first outputs that come to `bytes`.
pub fn up_to(bytes: usize, outputs: impl Iterator<Item = impl Into<Value>>) -> Vec<Value> {
    let mut taken = 0;
    let has_room = |output: &Value| {
        let before = taken;
        taken += size(output);
        before < bytes
    };
    outputs.map(Into::into).take_while(has_room).collect()
}

/// The bytes of a text, or of anything else as compact JSON.
pub fn size(output: &Value) -> usize {
    output.as_str().map_or_else(|| output.to_string().len(), str::len)
}

/// So many of the rows' tools, one of each name. If there are too few, they come again as later versions.
pub fn distinct_tools(rows: &[Value], count: usize) -> Vec<Value> {
    let mut names = HashSet::new();
    let tools = rows.iter().flat_map(|row| row["tools"].as_array().unwrap());
    let tools = Vec::from_iter(tools.filter(|tool| names.insert(tool["name"].as_str())));
    let nth = |index: usize| {
        let (mut tool, version) = (tools[index % tools.len()].clone(), 1 + index / tools.len());
        if version > 1 {
            tool["name"] = format!("{}_v{version}", tool["name"].as_str().unwrap()).into();
        }
        tool
    };
    (0..count).map(nth).collect()
}
