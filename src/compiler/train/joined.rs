//! Rows made of two or three others. Few written rows ask for several tools, and these teach where one request ends.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::text::Symbol;

const JOINTS: [&str; 5] = ["Also, ", "Then, ", "", "After that, ", "Additionally, "];
const MAX_PART_BYTES: usize = 240;

pub fn rows<'a>(written: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let mut seen = BTreeSet::new();
    let mut parts: Vec<Part> = written.filter_map(Part::of).filter(|part| seen.insert(part.tool)).collect();
    // The parts of a row are from one half, since its arguments are scored by weights fitted on the other.
    parts.sort_by_key(|part| (super::half_of(part.tool), Symbol::of(part.prompt)));
    parts.windows(3).zip(0..).filter_map(|(parts, number)| join(parts.get(..2 + number % 2)?, number)).collect()
}

struct Part<'a> {
    prompt: &'a str,
    tool: &'a str,
    tools: &'a [Value],
    expected: &'a [Value],
}

impl<'a> Part<'a> {
    fn of(row: &'a Value) -> Option<Self> {
        let prompt = row.get("prompt")?.as_str()?;
        let is_plain = prompt.len() <= MAX_PART_BYTES && prompt.ends_with(['.', '?']) && row.get("edges").is_none();
        let tool = row.pointer("/expected/0/tool")?.as_str().filter(|_| is_plain)?;
        Some(Self { prompt, tool, tools: row.get("tools")?.as_array()?, expected: row.get("expected")?.as_array()? })
    }
}

/// `None` if two parts have a tool of the same name.
fn join(parts: &[Part], number: usize) -> Option<Value> {
    let mut prompt = String::new();
    for (part, joint) in parts.iter().zip(JOINTS.iter().cycle().skip(number % JOINTS.len())) {
        let (first, rest) = part.prompt.split_at_checked(1)?;
        prompt += &match (prompt.is_empty(), *joint) {
            (true, _) | (_, "") => format!("{} ", part.prompt),
            _ if first == "I" => format!("{joint}{} ", part.prompt),
            _ => format!("{joint}{}{rest} ", first.to_lowercase()),
        };
    }
    let tools: Vec<&Value> = parts.iter().flat_map(|part| part.tools).collect();
    let names: BTreeSet<_> = tools.iter().map(|tool| tool.get("name").and_then(Value::as_str)).collect();
    let expected: Vec<&Value> = parts.iter().flat_map(|part| part.expected).collect();
    (names.len() == tools.len()).then(|| json!({"prompt": prompt.trim_end(), "tools": tools, "expected": expected}))
}
