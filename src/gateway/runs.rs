//! What the plan runner needs of a plan's state: which nodes may start, and starting each of them once.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{AuditRequest, Caller, Decision, Gateway, Result, fresh};
use crate::json::digest;
use crate::plan::{Node, NodeStatus, Plan, PlanStatus};
use crate::session::ReferenceError;
use crate::store::{Address, Bounds, Record};
use crate::tool::ActionName;

/// Far longer than an audit takes. It frees the turn of a replica that died while it had it.
const TURN: Duration = Duration::from_secs(30);
const TURN_POLL: Duration = Duration::from_millis(10);

/// Per tenant. A turn is over long before this many others have been taken.
const TURN_BOUNDS: Bounds = Bounds { count: 10_000, bytes: usize::MAX };

pub type Progress = BTreeMap<String, NodeStatus>;

/// The right to audit one call of one plan.
///
/// The plan layer lets an idempotent node through any number of times, and in monitor mode every node. So runs take
/// turns at finding a node unstarted and auditing it, after which the session shows it as executing.
#[derive(Default, Serialize, Deserialize)]
struct Turn {
    taken_until: Timestamp,
}

impl Record for Turn {
    const KIND: &str = "turn";
}

impl Gateway {
    pub async fn node_progress(&self, caller: &Caller, plan: &Plan) -> Result<Progress> {
        self.read_nodes(caller, plan, |nodes| nodes.progress(plan)).await
    }

    /// The nodes' statuses with, as of the same moment, the outputs that the session has room to keep.
    pub async fn node_outputs(&self, caller: &Caller, plan: &Plan) -> Result<(Progress, BTreeMap<String, Value>)> {
        self.read_nodes(caller, plan, |nodes| {
            let output = |node: &Node| Some((node.node_id.clone(), nodes.output(&node.node_id)?.clone()));
            (nodes.progress(plan), plan.nodes.iter().filter_map(output).collect())
        })
        .await
    }

    /// The call that a node is once its references are followed. One that leads nowhere fails the node.
    pub async fn resolve_node(
        &self,
        caller: &Caller,
        plan: &Plan,
        node: &Node,
    ) -> Result<std::result::Result<AuditRequest, ReferenceError>> {
        let resolved = self.read_nodes(caller, plan, |nodes| nodes.resolve(&node.parameters)).await?;
        if resolved.is_err() {
            self.mark_node(&caller.tenant, &plan.plan_id, &node.node_id, NodeStatus::Failed).await?;
        }
        let (action, plan_id) = (node.tool_name.clone(), Some(plan.plan_id.clone()));
        Ok(resolved.map(|payload| AuditRequest {
            action,
            payload,
            plan_id,
            approval_id: None,
            is_drafted: plan.status == PlanStatus::Unsure,
        }))
    }

    /// Audits a node's call. `None` if another run has started the node, or if the gateway is stopping.
    pub async fn audit_node(
        &self,
        caller: &Caller,
        plan: &Plan,
        node: &Node,
        call: &mut AuditRequest,
    ) -> Result<Option<Decision>> {
        // By call and not by node, since the plan layer cannot tell twin nodes apart.
        let id = digest(&json!([plan.plan_id, ActionName::new(&call.action).as_str(), call.payload]));
        let at = Address { tenant: &caller.tenant, id: &id };
        while !self.store.update_record(at, TURN, TURN_BOUNDS, Turn::take).await? {
            if self.stopping.run_until_cancelled(tokio::time::sleep(TURN_POLL)).await.is_none() {
                return Ok(None);
            }
        }
        let decision = async {
            match is_ready(node, &self.node_progress(caller, plan).await?) {
                true => self.audit_standing(caller, call, None).await.map(Some),
                false => Ok(None),
            }
        };
        let decision = decision.await;
        // The node may be executing by now, so a failure here must not lose the decision. The turn ends by itself.
        let _ = self.store.update_record(at, TURN, TURN_BOUNDS, |turn| *turn = Turn::default()).await;
        decision
    }
}

impl Turn {
    fn take(&mut self) -> bool {
        let now = fresh::now();
        let is_free = self.taken_until <= now;
        if is_free {
            self.taken_until = now.checked_add(TURN).unwrap_or(Timestamp::MAX);
        }
        is_free
    }
}

/// Whether a node has not started, and nothing that it depends on is in its way.
pub fn is_ready(node: &Node, progress: &Progress) -> bool {
    matches!(progress.get(&node.node_id), Some(NodeStatus::Compiled | NodeStatus::Pending))
        && node.dependencies.iter().all(|id| progress.get(id) == Some(&NodeStatus::Completed))
}
