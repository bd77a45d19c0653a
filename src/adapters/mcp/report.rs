//! The answer to a run: how far the plan has got, and what the caller can do next.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::gateway::{Progress, is_ready};
use crate::plan::{NodeStatus, Plan};
use crate::screen::OutputScan;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct RunReport {
    status: RunStatus,
    /// By node id.
    #[schema(value_type = BTreeMap<String, NodeStatus>)]
    progress: Progress,
    /// What each completed node returned.
    outputs: BTreeMap<String, Value>,
    /// What the pending nodes wait for.
    approvals: Vec<NodeApproval>,
    /// Why a node failed, was refused or could not start.
    errors: BTreeMap<String, String>,
    /// The nodes whose output screening flagged. If it is sure, that is left out, unless `mcp.flagged_outputs` is `warn`.
    flagged: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RunStatus {
    Completed,
    /// Another request is running the plan.
    #[default]
    Running,
    /// Run the plan again once a human has decided.
    ApprovalRequired,
    /// A node could not start, say because its server is down. Run the plan again.
    Interrupted,
    /// A node failed or was refused, and nothing is left that could run.
    Failed,
}

#[derive(Debug, Serialize, ToSchema)]
struct NodeApproval {
    node_id: String,
    /// The approval's id.
    id: String,
    expires_at: Timestamp,
}

/// What became of a node in one run.
pub(super) enum Step {
    Ran {
        output: Value,
        scan: OutputScan,
    },
    /// The plan layer booked the call to another node with the same tool and arguments. This one has yet to run.
    RanAsTwin(String, Box<Step>),
    Waits {
        id: String,
        expires_at: Timestamp,
    },
    Stopped(String),
    /// Another run got to it first.
    Skipped,
}

impl RunReport {
    pub(super) fn new(plan: &Plan, progress: Progress, steps: BTreeMap<String, Step>, withholds_flagged: bool) -> Self {
        let mut report = Self { progress, ..Self::default() };
        for (node_id, step) in steps {
            if let Step::Ran { scan, .. } = &step
                && scan.flagged
            {
                report.flagged.push(node_id.clone());
                if withholds_flagged && scan.withholds() {
                    continue;
                }
            }
            report.add(node_id, step);
        }
        Self { status: report.status(plan), ..report }
    }

    fn add(&mut self, node_id: String, step: Step) {
        let is_complete = self.progress.get(&node_id) == Some(&NodeStatus::Completed);
        match step {
            Step::Ran { output, .. } if is_complete => _ = self.outputs.insert(node_id, output),
            Step::Ran { output: Value::String(cause), .. } | Step::Stopped(cause) => {
                _ = self.errors.insert(node_id, cause)
            }
            Step::Ran { output, .. } => _ = self.errors.insert(node_id, output.to_string()),
            Step::Waits { id, expires_at } => self.approvals.push(NodeApproval { node_id, id, expires_at }),
            Step::RanAsTwin(..) | Step::Skipped => {}
        }
    }

    fn status(&self, plan: &Plan) -> RunStatus {
        let ready: Vec<_> = plan.nodes.iter().filter(|node| is_ready(node, &self.progress)).collect();
        if self.progress.values().all(|status| *status == NodeStatus::Completed) {
            RunStatus::Completed
        } else if self.progress.values().any(|status| *status == NodeStatus::Executing) {
            RunStatus::Running
        } else if !self.approvals.is_empty() {
            RunStatus::ApprovalRequired
        } else if ready.iter().any(|node| self.errors.contains_key(&node.node_id)) {
            RunStatus::Interrupted
        } else if ready.is_empty() {
            RunStatus::Failed
        } else {
            // Another run has just made a node ready, and is about to start it.
            RunStatus::Running
        }
    }
}
