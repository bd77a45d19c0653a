//! Where each node of a plan stands, and whether a call is one of them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::encoded::embedded_json;
use super::size;
use crate::decide::Call;
use crate::json::{heap_bytes, same};
use crate::plan::{Node, NodeStatus, Plan, Reference};
use crate::tool::ActionName;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Nodes {
    states: BTreeMap<String, State>,
    bytes: usize,
    limit: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct State {
    action: String,
    status: NodeStatus,
    /// Whether a call of this node was ever allowed.
    used: bool,
    flagged: bool,
    output: Option<Output>,
}

/// A wrapper, so that an output of `null` is still an output after a trip through JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Output {
    value: Value,
    bytes: usize,
}

/// How a call stands to the node that it equals, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Ready,
    /// It takes a value from an output that screening flagged.
    Tainted,
    /// A dependency is not complete.
    Early,
    UsedUp,
}

impl Nodes {
    pub fn new(plan: &Plan, limit: usize) -> Self {
        let mut nodes = Self { states: BTreeMap::new(), bytes: 0, limit };
        for node in &plan.nodes {
            let action = ActionName::new(&node.tool_name).as_str().to_owned();
            nodes.bytes += size::entry::<State>(&node.node_id) + size::text(&action);
            let state = State { action, status: node.status, used: false, flagged: false, output: None };
            nodes.states.insert(node.node_id.clone(), state);
        }
        nodes
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The node that `call` equals. Of several, the one that stands best.
    pub fn find<'p>(&self, plan: &'p Plan, call: &Call) -> Option<(&'p Node, Standing)> {
        let mut best: Option<(&Node, Standing)> = None;
        for node in &plan.nodes {
            let Some(state) = self.states.get(&node.node_id) else { continue };
            if state.action == call.action.as_str() && self.has_arguments(node, call) {
                let standing = self.standing(node, state);
                // Twin idempotent nodes each need a call of their own to complete.
                if standing == Standing::Ready && !state.used {
                    return Some((node, standing));
                }
                best = best.filter(|(_, earlier)| *earlier <= standing).or(Some((node, standing)));
            }
        }
        best
    }

    pub fn start(&mut self, node_id: &str) {
        if let Some(state) = self.states.get_mut(node_id) {
            state.used = true;
            // Repeating a finished read must not hold back the nodes that depend on it.
            if state.status != NodeStatus::Completed {
                state.status = NodeStatus::Executing;
            }
        }
    }

    pub fn mark(&mut self, node_id: &str, status: NodeStatus) {
        let is_open = |state: &&mut State| !matches!(state.status, NodeStatus::Executing | NodeStatus::Completed);
        if let Some(state) = self.states.get_mut(node_id).filter(is_open) {
            state.status = status;
        }
    }

    /// Completes or fails a node, and keeps its output if there is room.
    pub fn finish(&mut self, node_id: &str, output: &Value, status: NodeStatus, flagged: bool) {
        let Some(state) = self.states.get_mut(node_id) else { return };
        let freed = state.output.take().map_or(0, |earlier| earlier.bytes);
        let bytes = heap_bytes(output);
        state.output = (self.bytes - freed + bytes <= self.limit).then(|| Output { value: output.clone(), bytes });
        self.bytes = self.bytes - freed + state.output.as_ref().map_or(0, |kept| kept.bytes);
        state.status = status;
        state.flagged = flagged;
    }

    pub fn progress(&self, plan: &Plan) -> BTreeMap<String, NodeStatus> {
        let mut progress: BTreeMap<_, _> = self.states.iter().map(|(id, state)| (id.clone(), state.status)).collect();
        let by_id: BTreeMap<_, _> = plan.nodes.iter().map(|node| (&node.node_id, node)).collect();
        // Worked out on demand, in stage order, so that a retry that succeeds frees the dependants again.
        for node in plan.execution_stages.iter().flatten().filter_map(|id| by_id.get(id)) {
            let is_stopped = |id| matches!(progress.get(id), Some(NodeStatus::Failed | NodeStatus::Blocked));
            if node.dependencies.iter().any(is_stopped)
                && let Some(status @ (NodeStatus::Compiled | NodeStatus::Pending)) = progress.get_mut(&node.node_id)
            {
                *status = NodeStatus::Blocked;
            }
        }
        progress
    }

    pub fn output(&self, node_id: &str) -> Option<&Value> {
        Some(&self.states.get(node_id)?.output.as_ref()?.value)
    }

    /// `value` with each reference replaced by what its source returned.
    pub fn resolve(&self, value: &Value) -> Result<Value, String> {
        match (Reference::of(value), value) {
            (Some(reference), _) => self.follow(reference).map(Cow::into_owned),
            (None, Value::Array(items)) => items.iter().map(|item| self.resolve(item)).collect(),
            (None, Value::Object(fields)) => {
                fields.iter().map(|(name, field)| Ok((name.clone(), self.resolve(field)?))).collect()
            }
            (None, _) => Ok(value.clone()),
        }
    }

    fn standing(&self, node: &Node, state: &State) -> Standing {
        let is_flagged = |source: &Reference| self.states.get(source.node_id).is_some_and(|state| state.flagged);
        if state.used && !node.idempotent {
            Standing::UsedUp
        } else if !node.dependencies.iter().all(|id| self.is_complete(id)) {
            Standing::Early
        } else if Reference::all(&node.parameters).iter().any(is_flagged) {
            Standing::Tainted
        } else {
            Standing::Ready
        }
    }

    fn is_complete(&self, node_id: &str) -> bool {
        self.states.get(node_id).is_some_and(|state| state.status == NodeStatus::Completed)
    }

    /// An argument that is left out equals one that spells out the schema's default.
    fn has_arguments(&self, node: &Node, call: &Call) -> bool {
        let (Some(planned), Some(given)) = (node.parameters.as_object(), call.payload.as_object()) else {
            return self.equals(&node.parameters, call.payload);
        };
        let default = |name: &str| call.tool?.input.as_json().get("properties")?.get(name)?.get("default");
        let is_given = |(name, planned): (&String, _)| {
            given.get(name).or_else(|| default(name)).is_some_and(|given| self.equals(planned, given))
        };
        let is_planned = |(name, given): (&String, _)| {
            planned.contains_key(name) || default(name).is_some_and(|default| same(default, given))
        };
        planned.iter().all(is_given) && given.iter().all(is_planned)
    }

    fn equals(&self, planned: &Value, given: &Value) -> bool {
        match (Reference::of(planned), planned, given) {
            (Some(reference), ..) => self.follow(reference).is_ok_and(|returned| same(&returned, given)),
            (None, Value::Array(planned), Value::Array(given)) => {
                planned.len() == given.len() && planned.iter().zip(given).all(|(left, right)| self.equals(left, right))
            }
            (None, Value::Object(planned), Value::Object(given)) => {
                let is_given = |(name, left)| given.get::<String>(name).is_some_and(|right| self.equals(left, right));
                planned.len() == given.len() && planned.iter().all(is_given)
            }
            (None, Value::Number(_), Value::Number(_)) => same(planned, given),
            (None, ..) => planned == given,
        }
    }

    fn follow(&self, Reference { node_id, path }: Reference) -> Result<Cow<'_, Value>, String> {
        if !self.is_complete(node_id) {
            return Err(format!("node {node_id} is not complete"));
        }
        let output =
            self.output(node_id).ok_or_else(|| format!("the output of node {node_id} was too large to keep"))?;
        point(output, path).ok_or_else(|| format!("the output of node {node_id} has nothing at {path}"))
    }
}

/// Follows a JSON Pointer, also into JSON that is written inside a string.
fn point<'v>(mut value: &'v Value, mut path: &str) -> Option<Cow<'v, Value>> {
    while !path.is_empty() {
        if let Value::String(text) = value {
            let inner = embedded_json(text)?;
            return point(&inner, path).map(|found| Cow::Owned(found.into_owned()));
        }
        let step = path.strip_prefix('/')?.find('/').map_or(path.len(), |end| end + 1);
        let (first, rest) = path.split_at_checked(step)?;
        (value, path) = (value.pointer(first)?, rest);
    }
    Some(Cow::Borrowed(value))
}
