//! The compiler as a whole, and what its stages' tests share.

mod bounds;
mod plans;
mod properties;

use serde_json::{Map, Value, json};

use super::{CompilerSettings, Toolbox, compile};
use crate::plan::Draft;
use crate::tool::{Catalogue, ToolOverrides};

/// A Monday.
pub fn now() -> jiff::ZonedDateTime {
    "2026-03-02T09:00:00-03:00[-03:00]".parse().unwrap()
}

pub fn built_in() -> Toolbox {
    toolbox(&serde_json::from_str::<Vec<Value>>(Catalogue::BUILT_IN).unwrap())
}

fn toolbox(definitions: &[Value]) -> Toolbox {
    Toolbox::new(Catalogue::parse(definitions, &ToolOverrides::new()).unwrap())
}

/// A tool whose parameters are all required strings.
fn tool(name: &str, description: &str, parameters: &[&str]) -> Value {
    let properties: Map<String, Value> =
        parameters.iter().map(|&name| (name.into(), json!({"type": "string"}))).collect();
    json!({"name": name, "description": description, "inputSchema": {"properties": properties, "required": parameters}})
}

fn draft(prompt: &str, toolbox: &Toolbox) -> Draft {
    compile(prompt, toolbox, &now(), &CompilerSettings::default(), 256).unwrap()
}

/// The calls with `; ` between stages, and a reference as `@node_id/path`.
fn outline(prompt: &str, toolbox: &Toolbox) -> String {
    let draft = draft(prompt, toolbox);
    let value = |value: &Value| match (crate::plan::Reference::of(value), value.as_str()) {
        (Some(reference), _) => format!("@{}{}", reference.node_id, reference.path),
        (None, text) => text.map_or_else(|| value.to_string(), String::from),
    };
    let call = |id: &String| {
        let node = draft.nodes.iter().find(|node| node.node_id == *id).unwrap();
        let values: Vec<String> = node.parameters.as_object().unwrap().values().map(value).collect();
        format!("{}({})", node.tool_name, values.join(", "))
    };
    let stages = draft.stages.iter().map(|stage| stage.iter().map(call).collect::<Vec<_>>().join(" "));
    stages.collect::<Vec<_>>().join("; ")
}

/// Reports every prompt that differs, not just the first.
#[track_caller]
fn assert_outlines(toolbox: &Toolbox, cases: &[(&str, &str)]) {
    let got = cases.iter().map(|&(prompt, expected)| (prompt, expected, outline(prompt, toolbox)));
    let wrong: Vec<String> =
        got.filter(|(_, expected, got)| expected != got).map(|(prompt, _, got)| format!("{prompt} => {got}")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
