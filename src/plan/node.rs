//! One typed tool call in a plan.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::json::canonical;
use crate::tool::Tool;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Node {
    pub node_id: String,
    pub tool_name: String,
    /// The arguments. One taken from another node's output is `{"$from": NODE_ID, "path": JSON_POINTER}`.
    #[schema(value_type = Object)]
    pub parameters: Value,
    pub dependencies: Vec<String>,
    pub timeout_ms: u64,
    /// A node that is not idempotent is allowed once.
    pub idempotent: bool,
    pub status: NodeStatus,
    /// The words of the prompt behind each argument.
    pub evidence: BTreeMap<String, Evidence>,
    /// From 0 to 1: how likely the compiler finds this call to be the one asked for.
    pub confidence: f64,
    /// Hex SHA-256 of `node_id:tool_name:canonical(parameters)`.
    pub node_hash: String,
}

/// A span of `raw_prompt`, counted in characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    /// Not started.
    Compiled,
    /// Waiting for a human.
    Pending,
    /// Allowed, with no output reported yet.
    Executing,
    Completed,
    Failed,
    /// Stopped by screening, a refusal, or a dependency that failed.
    Blocked,
}

impl Node {
    pub const DEFAULT_TIMEOUT_MS: u64 = 5000;

    /// A call to `tool` that runs after the nodes in `after` and those that its parameters refer to.
    pub fn new(node_id: String, tool: &Tool, parameters: Value, after: impl IntoIterator<Item = String>) -> Self {
        let sources = Reference::all(&parameters).into_iter().map(|reference| reference.node_id.to_owned());
        let dependencies: BTreeSet<String> = after.into_iter().chain(sources).collect();
        let hints = tool.annotations;
        Self {
            node_id,
            tool_name: tool.name.clone(),
            parameters,
            dependencies: dependencies.into_iter().collect(),
            timeout_ms: Self::DEFAULT_TIMEOUT_MS,
            idempotent: hints.read_only == Some(true) || hints.idempotent == Some(true),
            status: NodeStatus::Compiled,
            evidence: BTreeMap::new(),
            confidence: 1.0,
            node_hash: String::new(),
        }
    }
}

pub(super) fn node_hash(node_id: &str, tool_name: &str, parameters: &Value) -> String {
    hex::encode(
        Sha256::new_with_prefix(format!("{node_id}:{tool_name}:")).chain_update(canonical(parameters)).finalize(),
    )
}

/// A parameter that is taken from another node's output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reference<'a> {
    pub node_id: &'a str,
    /// A JSON Pointer into the output; empty for all of it.
    pub path: &'a str,
}

impl<'a> Reference<'a> {
    /// The reference that `value` is, if it is one.
    pub fn of(value: &'a Value) -> Option<Self> {
        let node_id = value.get("$from")?.as_str()?;
        Some(Self { node_id, path: value.get("path").and_then(Value::as_str).unwrap_or_default() })
    }

    /// Every reference in `value`, at any depth.
    pub fn all(value: &'a Value) -> Vec<Self> {
        match (Self::of(value), value) {
            (Some(reference), _) => vec![reference],
            (None, Value::Array(items)) => items.iter().flat_map(Self::all).collect(),
            (None, Value::Object(fields)) => fields.values().flat_map(Self::all).collect(),
            _ => Vec::new(),
        }
    }

    pub fn to_json(self) -> Value {
        json!({"$from": self.node_id, "path": self.path})
    }
}
