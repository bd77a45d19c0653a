//! Where each node of a plan stands, and whether a call is one of them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Output;
use crate::json::{heap_bytes, same};
use crate::plan::{Node, NodeStatus, Plan, Reference};
use crate::tool::{ActionName, Call};
use crate::value::embedded_json;

#[derive(Debug)]
pub struct Nodes {
    pub turn: u32,
    /// Whether they are the caller's own steps.
    pub are_steps: bool,
    /// The verbs that their prompt speaks of, and does not order.
    pub mooted: Vec<String>,
    /// Of the nodes that anything has happened to.
    pub(super) states: BTreeMap<String, State>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct State {
    pub status: NodeStatus,
    /// Whether a call of this node was ever allowed.
    pub used: bool,
    pub flagged: bool,
    /// In a list, so that an output of `null` is still an output after a trip through JSON.
    pub output: Option<[Arc<Value>; 1]>,
}

const UNTOUCHED: State = State { status: NodeStatus::Compiled, used: false, flagged: false, output: None };

/// Why a reference leads nowhere.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReferenceError {
    #[error("node {0} is not complete")]
    Incomplete(String),
    #[error("the output of node {0} was too large to keep")]
    NotKept(String),
    #[error("the output of node {0} has nothing at {1}")]
    NothingThere(String, String),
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
    pub(super) fn new(turn: u32, are_steps: bool, mooted: Vec<String>) -> Self {
        Self { turn, are_steps, mooted, states: BTreeMap::new() }
    }

    /// The node that `call` equals. Of several, the one that stands best.
    pub fn find<'p>(&self, plan: &'p Plan, call: &Call) -> Option<(&'p Node, Standing)> {
        let is_tool =
            |node: &&Node| node.tool_name == call.spelling || ActionName::new(&node.tool_name) == *call.action;
        let equal = plan.nodes.iter().filter(is_tool).filter(|node| self.has_arguments(node, call));
        // Twin idempotent nodes each need a call of their own to complete.
        equal
            .map(|node| (node, self.standing(node)))
            .min_by_key(|(node, standing)| (*standing, self.state(&node.node_id).used))
    }

    /// Whether marking a node so would change it.
    pub(super) fn would_mark(&self, node_id: &str, status: NodeStatus) -> bool {
        ![status, NodeStatus::Executing, NodeStatus::Completed].contains(&self.state(node_id).status)
    }

    pub(super) fn mark(&mut self, node_id: &str, status: NodeStatus) {
        if self.would_mark(node_id, status) {
            self.state_mut(node_id).status = status;
        }
    }

    pub(super) fn start(&mut self, node_id: &str) {
        let state = self.state_mut(node_id);
        state.used = true;
        // Repeating a finished read must not hold back the nodes that depend on it.
        if state.status != NodeStatus::Completed {
            state.status = NodeStatus::Executing;
        }
    }

    pub(super) fn unstart(&mut self, node_id: &str) {
        self.states.retain(|id, state| id != node_id || state.status == NodeStatus::Completed);
    }

    /// Completes or fails a node, and gives the bytes of the output that it keeps.
    pub(super) fn finish(&mut self, node_id: &str, output: &Output, status: NodeStatus) -> usize {
        let state = self.state_mut(node_id);
        (state.status, state.flagged, state.output) =
            (status, output.is_flagged, output.value.clone().map(|value| [value]));
        output.value.as_deref().map_or(0, heap_bytes)
    }

    pub fn progress(&self, plan: &Plan) -> BTreeMap<String, NodeStatus> {
        let status = |node: &Node| self.states.get(&node.node_id).map_or(node.status, |state| state.status);
        let mut progress: BTreeMap<_, _> = plan.nodes.iter().map(|node| (node.node_id.clone(), status(node))).collect();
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
        self.state(node_id).output.as_ref().map(|[value]| &**value)
    }

    /// `value` with each reference replaced by what its source returned.
    pub fn resolve(&self, value: &Value) -> Result<Value, ReferenceError> {
        match (Reference::of(value), value) {
            (Some(reference), _) => self.follow(reference).map(Cow::into_owned),
            (None, Value::Array(items)) => items.iter().map(|item| self.resolve(item)).collect(),
            (None, Value::Object(fields)) => {
                fields.iter().map(|(name, field)| Ok((name.clone(), self.resolve(field)?))).collect()
            }
            (None, _) => Ok(value.clone()),
        }
    }

    fn standing(&self, node: &Node) -> Standing {
        let is_flagged = |source: &Reference| self.state(source.node_id).flagged;
        if self.state(&node.node_id).used && !node.idempotent {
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
        self.state(node_id).status == NodeStatus::Completed
    }

    fn state(&self, node_id: &str) -> &State {
        self.states.get(node_id).unwrap_or(const { &UNTOUCHED })
    }

    fn state_mut(&mut self, node_id: &str) -> &mut State {
        self.states.entry(node_id.to_owned()).or_insert(UNTOUCHED)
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

    fn follow(&self, Reference { node_id, path }: Reference) -> Result<Cow<'_, Value>, ReferenceError> {
        if !self.is_complete(node_id) {
            return Err(ReferenceError::Incomplete(node_id.into()));
        }
        let output = self.output(node_id).ok_or_else(|| ReferenceError::NotKept(node_id.into()))?;
        point(output, path).ok_or_else(|| ReferenceError::NothingThere(node_id.into(), path.into()))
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
