//! What has happened under one plan.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ArgumentOrigin;
use super::nodes::{Nodes, Standing};
use crate::audit::{Call, Layer, Reason, Verdict};
use crate::plan::{Node, NodeStatus, Plan};

const MAX_CALLS: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ledger {
    max_bytes: usize,
    nodes: Nodes,
    calls: VecDeque<(String, Option<String>, bool)>,
}

#[derive(Debug, Clone)]
pub struct Judgement {
    pub verdict: Verdict,
    pub node_id: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum RecordError {
    #[error("no allowed call of this plan has that audit_id")]
    UnknownCall,
    #[error("the output of that call was already reported")]
    AlreadyReported,
}

impl Ledger {
    pub fn new(plan: &Plan, max_bytes: usize) -> Self {
        Self { max_bytes, nodes: Nodes::new(plan), calls: VecDeque::new() }
    }

    pub fn bytes(&self) -> usize {
        self.nodes.bytes()
    }

    pub fn judge(&self, plan: &Plan, call: &Call) -> Judgement {
        let reason = |rule, text| Reason::new(Layer::Plan, rule, text);
        let (verdict, node) = match self.nodes.find(plan, call) {
            Some((node, Standing::Ready)) => (Verdict::Allow, Some(node)),
            Some((_, Standing::UsedUp)) => (Verdict::Deny(reason("node_used", "This step has already run.")), None),
            _ if plan.strict => (Verdict::Deny(reason("not_in_plan", "This call is not in the plan.")), None),
            _ => (Verdict::NeedsHuman(reason("not_requested", "This call is not in the plan.")), None),
        };
        Judgement { verdict, node_id: node.map(|node| node.node_id.clone()) }
    }

    pub fn explain(&self, _plan: &Plan, _call: &Call) -> Vec<ArgumentOrigin> {
        Vec::new()
    }

    pub fn admit(&mut self, _plan: &Plan, _call: &Call, judgement: &Judgement, audit_id: &str, _approved: bool) {
        if let Some(node_id) = &judgement.node_id {
            self.nodes.start(node_id);
        }
        if self.calls.len() == MAX_CALLS {
            self.calls.pop_front();
        }
        self.calls.push_back((audit_id.to_owned(), judgement.node_id.clone(), false));
    }

    pub fn mark(&mut self, node_id: &str, status: NodeStatus) {
        self.nodes.mark(node_id, status);
    }

    pub fn record(
        &mut self,
        _plan: &Plan,
        audit_id: &str,
        output: &Value,
        is_error: bool,
        flagged: bool,
    ) -> Result<(), RecordError> {
        let call = self.calls.iter_mut().find(|call| call.0 == audit_id).ok_or(RecordError::UnknownCall)?;
        if std::mem::replace(&mut call.2, true) {
            return Err(RecordError::AlreadyReported);
        }
        if let Some(node_id) = &call.1 {
            let status = if is_error { NodeStatus::Failed } else { NodeStatus::Completed };
            self.nodes.finish(node_id, output, status, flagged, self.max_bytes.saturating_sub(self.nodes.bytes()));
        }
        Ok(())
    }

    pub fn progress(&self, plan: &Plan) -> BTreeMap<String, NodeStatus> {
        self.nodes.progress(plan)
    }

    pub fn output(&self, node_id: &str) -> Option<&Value> {
        self.nodes.output(node_id)
    }

    pub fn resolve(&self, node: &Node) -> Result<Value, String> {
        self.nodes.resolve(&node.parameters)
    }
}
