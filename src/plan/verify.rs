//! Checks a plan with nothing but public keys.
//!
//! The plan stays untyped JSON here, so that a field which this version does not know still counts.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::draft::merkle_root;
use super::node::node_hash;
use super::{Jwks, Reference, stages};
use crate::json::{canonical, same};
use crate::tool::ActionName;

#[derive(Debug, Serialize, ToSchema)]
pub struct Verification {
    pub valid: bool,
    pub problems: Vec<Flaw>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Flaw {
    pub code: FlawCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlawCode {
    NodeHash,
    MerkleRoot,
    Stages,
    Signature,
    NotInPlan,
    Expired,
}

/// Finds every change to `plan`. With a `call` (action and payload), also asks whether the plan holds it at `now`.
pub fn verify(
    plan: Map<String, Value>,
    call: Option<(&str, Option<&Value>)>,
    keys: &Jwks,
    now: Timestamp,
) -> Verification {
    let mut plan = plan;
    let signature = plan.shift_remove("signature").unwrap_or_default();
    let plan = Value::Object(plan);
    let nodes = field(&plan, "nodes").as_array().map(Vec::as_slice).unwrap_or_default();
    let mut problems = Vec::new();
    let mut report = |code, node: Option<&Value>, detail: &str| {
        problems.push(Flaw {
            code,
            node_id: node.map(|node| text(node, "node_id").to_owned()),
            detail: detail.to_owned(),
        });
    };

    let hash = |node| node_hash(text(node, "node_id"), text(node, "tool_name"), field(node, "parameters"));
    let hashes: Vec<String> = nodes.iter().map(hash).collect();
    let hashed = || nodes.iter().zip(&hashes);
    for (node, _) in hashed().filter(|(node, hash)| text(node, "node_hash") != *hash).take(MAX_NODE_FLAWS) {
        report(FlawCode::NodeHash, Some(node), "the node's id, tool or parameters do not match its hash");
    }
    if text(&plan, "merkle_root") != merkle_root(hashed().map(|(node, hash)| (text(node, "node_id"), hash.as_str()))) {
        report(FlawCode::MerkleRoot, None, "the nodes do not match merkle_root");
    }
    if let Err(detail) = check_stages(nodes, field(&plan, "execution_stages")) {
        report(FlawCode::Stages, None, &detail);
    }
    if let Err(detail) = keys.check(text(&plan, "key_id"), &canonical(&plan), signature.as_str().unwrap_or_default()) {
        let hint = if holds_long_integer(&plan) { LONG_INTEGER_HINT } else { "" };
        report(FlawCode::Signature, None, &format!("{detail}{hint}"));
    }
    if let Some((action, payload)) = call {
        if text(&plan, "status") == "blocked" || !nodes.iter().any(|node| holds(node, action, payload)) {
            report(FlawCode::NotInPlan, None, "no node of the plan is this call");
        }
        if !text(&plan, "expires_at").parse().is_ok_and(|expiry: Timestamp| now < expiry) {
            report(FlawCode::Expired, None, "the plan has expired; compile the prompt again");
        }
    }
    Verification { valid: problems.is_empty(), problems }
}

const MAX_NODE_FLAWS: usize = 256;

const LONG_INTEGER_HINT: &str = "; the plan holds an integer past 2^53, which JavaScript rounds, so pass the plan on as text and not through JSON.parse";

fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    object.get(name).unwrap_or(&Value::Null)
}

fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    field(object, name).as_str().unwrap_or_default()
}

fn check_stages(nodes: &[Value], claimed: &Value) -> Result<(), String> {
    let dependencies = nodes.iter().map(|node| Vec::<String>::deserialize(field(node, "dependencies")));
    let dependencies = dependencies.collect::<Result<Vec<_>, _>>().map_err(|error| format!("dependencies: {error}"))?;
    let graph = nodes.iter().zip(&dependencies).map(|(node, after)| (text(node, "node_id"), after.as_slice()));
    if Value::from(stages(graph).map_err(|error| error.to_string())?) == *claimed {
        return Ok(());
    }
    Err("execution_stages does not follow from the nodes' dependencies".into())
}

fn holds(node: &Value, action: &str, payload: Option<&Value>) -> bool {
    ActionName::new(text(node, "tool_name")) == ActionName::new(action)
        && payload.is_none_or(|payload| fits(field(node, "parameters"), payload))
}

/// With no stored outputs, any value can stand for a reference. `/audit` checks the value too.
fn fits(planned: &Value, given: &Value) -> bool {
    match (planned, given) {
        _ if Reference::of(planned).is_some() => true,
        (Value::Object(planned), Value::Object(given)) => {
            planned.len() == given.len()
                && planned.iter().all(|(name, planned)| given.get(name).is_some_and(|given| fits(planned, given)))
        }
        (Value::Array(planned), Value::Array(given)) => {
            planned.len() == given.len() && planned.iter().zip(given).all(|(planned, given)| fits(planned, given))
        }
        _ => same(planned, given),
    }
}

fn holds_long_integer(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|float| float.abs() >= 2f64.powi(53)),
        Value::Array(items) => items.iter().any(holds_long_integer),
        Value::Object(fields) => fields.values().any(holds_long_integer),
        _ => false,
    }
}
