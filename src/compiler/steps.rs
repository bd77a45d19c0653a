//! Nodes that the caller proposes in place of synthesis.

use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{CompileError, Toolbox, intent};
use crate::plan::{Draft, Missing, Node, Reference};
use crate::tool::Catalogue;

const MAX_ID_BYTES: usize = 128;
const MAX_TIMEOUT_MS: u64 = 3_600_000;

/// A call that the caller proposes.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// 1 to 128 bytes, with no colon.
    pub node_id: String,
    pub tool_name: String,
    /// The arguments. `{"$from": NODE_ID, "path": JSON_POINTER}` takes one from another node's output.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: Map<String, Value>,
    /// The nodes that must be complete first. Those named by `$from` need not be listed.
    #[serde(default)]
    pub dependencies: Vec<String>,
    /// From 1 to 3,600,000. The default is 5000.
    pub timeout_ms: Option<u64>,
}

/// Checks proposed steps against the tools' schemas and as a graph.
pub fn propose(prompt: &str, steps: Vec<Step>, toolbox: &Toolbox, max_nodes: usize) -> Result<Draft, CompileError> {
    if steps.len() > max_nodes {
        return Err(CompileError::TooManyNodes { field: "steps", limit: max_nodes });
    }
    let (mut nodes, mut missing) = (Vec::new(), Vec::new());
    for (index, step) in steps.into_iter().enumerate() {
        let node_id = step.node_id.clone();
        let (node, absent) = check(step, toolbox.catalogue()).map_err(|Fault { field, cause }| CompileError::Step {
            index,
            node_id: node_id.clone(),
            field,
            cause,
        })?;
        missing.extend(absent.into_iter().map(|parameter| Missing { node_id: node_id.clone(), parameter }));
        nodes.push(node);
    }
    Ok(Draft::new(intent::classify(prompt, &nodes, toolbox), nodes, missing)?)
}

struct Fault {
    field: String,
    cause: String,
}

impl Fault {
    fn new(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { field: field.into(), cause: cause.into() }
    }
}

/// The step's node, and the required arguments that it lacks.
fn check(step: Step, catalogue: &Catalogue) -> Result<(Node, Vec<String>), Fault> {
    let is_forbidden = |letter: char| letter == ':' || letter.is_control();
    if !(1..=MAX_ID_BYTES).contains(&step.node_id.len()) || step.node_id.contains(is_forbidden) {
        let cause = format!("an id is 1 to {MAX_ID_BYTES} bytes and holds no colon or control character");
        return Err(Fault::new("node_id", cause));
    }
    let timeout_ms = step.timeout_ms.unwrap_or(Node::DEFAULT_TIMEOUT_MS);
    if !(1..=MAX_TIMEOUT_MS).contains(&timeout_ms) {
        return Err(Fault::new("timeout_ms", format!("must be from 1 to {MAX_TIMEOUT_MS}")));
    }
    let unknown = || Fault::new("tool_name", format!("`{:.128}` is not one of the tools", step.tool_name));
    let tool = catalogue.get(&step.tool_name).ok_or_else(unknown)?;
    if step.parameters.contains_key("$from") {
        return Err(Fault::new("parameters", "`$from` stands for one argument, not for all of them"));
    }
    for (name, value) in &step.parameters {
        check_references(value).map_err(|cause| Fault::new(format!("parameters/{name:.128}"), cause))?;
    }
    let parameters = Value::Object(step.parameters);
    let absent = tool.input.check(&parameters, |value| Reference::of(value).is_some());
    let absent = absent.map_err(|violation| Fault::new(format!("parameters{}", violation.pointer), violation.cause))?;
    Ok((Node { timeout_ms, ..Node::new(step.node_id, tool, parameters, step.dependencies) }, absent))
}

fn check_references(value: &Value) -> Result<(), &'static str> {
    match value {
        Value::Object(fields) if fields.contains_key("$from") => {
            fields.iter().try_for_each(|(name, value)| match (name.as_str(), value.as_str()) {
                ("$from", Some(_)) => Ok(()),
                ("$from", None) => Err("`$from` must be a node's id"),
                ("path", Some(path)) if is_pointer(path) => Ok(()),
                ("path", _) => Err("`path` must be a JSON Pointer, such as `/items/0/id`"),
                _ => Err("a reference has only `$from` and `path`"),
            })
        }
        Value::Object(fields) => fields.values().try_for_each(check_references),
        Value::Array(items) => items.iter().try_for_each(check_references),
        _ => Ok(()),
    }
}

/// RFC 6901.
fn is_pointer(path: &str) -> bool {
    (path.is_empty() || path.starts_with('/')) && path.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::compiler::tests::built_in;
    use crate::plan::PlanStatus;

    fn proposed(steps: Value) -> Result<Draft, CompileError> {
        propose("do it", serde_json::from_value(steps).unwrap(), &built_in(), 3)
    }

    fn search(node_id: &str, parameters: Value) -> Value {
        json!({"node_id": node_id, "tool_name": "web_search", "parameters": parameters})
    }

    #[test]
    fn a_reference_implies_a_dependency_and_an_absent_argument_is_missing() {
        let content = json!({"content": {"$from": "a", "path": "/0/title"}});
        let write = json!({"node_id": "b", "tool_name": "WriteFile", "parameters": content, "timeout_ms": 9});
        let draft = proposed(json!([write, search("a", json!({"query": "tides"}))])).unwrap();
        assert_eq!(draft.stages, [["a"], ["b"]]);
        assert_eq!(draft.status, PlanStatus::NeedsInput);
        assert_eq!(draft.missing, [Missing { node_id: "b".into(), parameter: "path".into() }]);
        assert_eq!((draft.nodes[0].tool_name.as_str(), draft.nodes[0].timeout_ms), ("write_file", 9));
    }

    #[test]
    fn a_bad_step_is_refused_with_its_field_and_node() {
        let query = |value: Value| json!([search("a", json!({"query": value}))]);
        let plain = search("a", json!({}));
        for (steps, message) in [
            (json!([{"node_id": "a", "tool_name": "nope"}]), "steps[0].tool_name: node `a`"),
            (json!([search("a:b", json!({}))]), "steps[0].node_id: node `a:b`"),
            (json!([search("", json!({}))]), "steps[0].node_id"),
            (json!([search(&"n".repeat(129), json!({}))]), "steps[0].node_id"),
            (json!([{"node_id": "a", "tool_name": "run_eval", "timeout_ms": 0}]), "steps[0].timeout_ms"),
            (json!([plain, plain]), "node `a`: its id is used twice"),
            (json!([plain, plain, plain, plain]), "steps: the plan would have more than 3 nodes"),
            (json!([search("a", json!({"$from": "b"}))]), "steps[0].parameters: node `a`"),
            (json!([search("a", json!({"limit": 0}))]), "steps[0].parameters/limit: node `a`"),
            (query(json!(7)), "steps[0].parameters/query: node `a`"),
            (query(json!({"$from": "a"})), "node `a`: it is on a cycle"),
            (query(json!({"$from": "z"})), "node `a`: its dependency `z`"),
            (query(json!([{"$from": 1}])), "`$from` must be"),
            (query(json!({"$from": "b", "path": "title"})), "JSON Pointer"),
            (query(json!({"$from": "b", "path": "/a~2"})), "JSON Pointer"),
            (query(json!({"$from": "b", "pth": "/a"})), "only `$from` and `path`"),
        ] {
            let error = proposed(steps.clone()).unwrap_err().to_string();
            assert!(error.contains(message), "{steps}: {error}");
        }
    }
}
