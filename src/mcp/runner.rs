//! Runs a plan on the MCP servers. All its state is the plan's ledger, so any replica can take a run up again.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rmcp::model::CallToolResult;
use serde::Serialize;
use serde_json::Value;
use tokio::task::JoinSet;
use utoipa::ToSchema;

use super::Proxy;
use super::call::{Failure, refusal};
use super::offer::Route;
use super::upstream::CallError;
use crate::config::FlaggedOutputs;
use crate::gateway::{AuditRequest, Caller, Error, Outcome, Progress, is_ready};
use crate::plan::{Node, NodeStatus, Plan, PlanStatus};
use crate::store::StoredPlan;

/// The pause before each further attempt at an idempotent node.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

#[derive(Debug, Serialize, ToSchema)]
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
    /// The nodes whose output screening flagged. Unless `mcp.flagged_outputs` is `warn`, it is left out.
    flagged: Vec<String>,
}

#[derive(Debug, Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RunStatus {
    Completed,
    /// Another request is executing a node.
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

/// What became of a node in this run.
enum Step {
    Ran {
        output: Value,
        is_flagged: bool,
    },
    Waits {
        id: String,
        expires_at: Timestamp,
    },
    Stopped(String),
    /// Another run got to it first.
    Skipped,
}

#[derive(Clone)]
struct Run {
    proxy: Proxy,
    caller: Arc<Caller>,
    stored: Arc<StoredPlan>,
}

impl Proxy {
    /// Runs every node that can run now, and answers when none is left.
    pub async fn run(&self, caller: Arc<Caller>, plan_id: &str) -> Result<RunReport, Error> {
        let run = Run { proxy: self.clone(), stored: self.gateway.plan(&caller, plan_id).await?, caller };
        if let Some(obstacle) = run.obstacle(&run.progress().await?) {
            return Err(Error::Conflict(format!("id: {obstacle}")));
        }
        let mut tasks = JoinSet::new();
        let steps = run.schedule(&mut tasks).await;
        // Even after an error, a call that is under way must get to record its output.
        tasks.detach_all();
        run.report(steps?).await
    }
}

impl Run {
    /// Why the plan should not even be begun.
    fn obstacle(&self, progress: &Progress) -> Option<String> {
        let (plan, offer) = (self.plan(), self.proxy.offer.load());
        match plan.status {
            PlanStatus::Blocked => Some("this plan's prompt was blocked, so it has nothing to run".into()),
            PlanStatus::NoMatch => Some("this plan has no nodes, since no tool matched its prompt".into()),
            PlanStatus::NeedsInput => {
                let missing: Vec<_> =
                    plan.missing.iter().map(|gap| format!("`{}` of node {}", gap.parameter, gap.node_id)).collect();
                Some(format!("this plan needs input; compile it again with {}", missing.join(", ")))
            }
            PlanStatus::Compiled => (plan.nodes.iter())
                .filter(|node| matches!(progress.get(&node.node_id), Some(NodeStatus::Compiled | NodeStatus::Pending)))
                .find(|node| offer.route(&node.tool_name).is_none())
                .map(|node| format!("node {} needs `{}`, which no MCP server offers", node.node_id, node.tool_name)),
        }
    }

    /// Starts each node as soon as it is ready, without waiting for the rest of its stage.
    async fn schedule(&self, tasks: &mut JoinSet<(String, String, Step)>) -> Result<BTreeMap<String, Step>, Error> {
        let (mut begun, mut steps) = (HashSet::new(), BTreeMap::new());
        loop {
            let progress = self.progress().await?;
            for node in self.plan().nodes.iter().filter(|node| is_ready(node, &progress)) {
                if !self.proxy.gateway.stopping.is_cancelled() && begun.insert(node.node_id.clone()) {
                    let (run, node) = (self.clone(), node.clone());
                    tasks.spawn(async move {
                        let stopped = |failure: Failure| (None, Step::Stopped(failure.to_string()));
                        let (booked, step) = run.step(&node).await.unwrap_or_else(stopped);
                        (booked.unwrap_or_else(|| node.node_id.clone()), node.node_id, step)
                    });
                }
            }
            let Some(joined) = tasks.join_next().await else { return Ok(steps) };
            // A task that panicked leaves its node as the ledger has it.
            let Ok((booked, node_id, step)) = joined else { continue };
            if booked != node_id {
                begun.remove(&node_id);
            }
            if !matches!(step, Step::Skipped) {
                steps.insert(booked, step);
            }
        }
    }

    /// Also gives the node that the plan layer booked an allowed call to. Of two equal nodes, that may be the other.
    async fn step(&self, node: &Node) -> Result<(Option<String>, Step), Failure> {
        let (Self { proxy, caller, .. }, plan) = (self, self.plan());
        let mut call = match proxy.gateway.resolve_node(caller, plan, node).await? {
            Ok(call) => call,
            Err(cause) => return Ok((None, Step::Stopped(cause))),
        };
        let route = proxy.live_route(&node.tool_name).await?;
        let Some(decision) = proxy.gateway.audit_node(caller, plan, node, &mut call).await? else {
            return Ok((None, Step::Skipped));
        };
        if decision.decision != Outcome::Allow {
            let waits = decision
                .approval
                .as_ref()
                .map(|ticket| Step::Waits { id: ticket.id.clone(), expires_at: ticket.expires_at });
            return Ok((None, waits.unwrap_or_else(|| Step::Stopped(refusal(&decision)))));
        }
        let outcome = self.attempt(node, &route, &call).await;
        let answer = proxy.take(caller, &call, &decision, &route, outcome).await?;
        Ok((decision.node_id, Step::Ran { output: answer.report.output, is_flagged: answer.is_flagged }))
    }

    /// A tool's own error is an answer, and is not tried again.
    async fn attempt(&self, node: &Node, route: &Route, call: &AuditRequest) -> Result<CallToolResult, CallError> {
        let (gateway, limit) = (&self.proxy.gateway, Duration::from_millis(node.timeout_ms));
        let may_repeat = node.idempotent && gateway.is_idempotent(&node.tool_name);
        let mut outcome = route.call(call, limit).await;
        for pause in RETRY_PAUSES.into_iter().filter(|_| may_repeat) {
            if !outcome.as_ref().is_err_and(CallError::is_transient)
                || gateway.stopping.run_until_cancelled(tokio::time::sleep(pause)).await.is_none()
            {
                break;
            }
            outcome = route.call(call, limit).await;
        }
        outcome
    }

    async fn report(&self, mut steps: BTreeMap<String, Step>) -> Result<RunReport, Error> {
        let gateway = &self.proxy.gateway;
        let (progress, kept) = gateway.node_outputs(&self.caller, self.plan()).await?;
        for (node_id, output) in kept {
            steps
                .entry(node_id)
                .or_insert_with(|| Step::Ran { is_flagged: gateway.screen_output(&output).flagged, output });
        }
        let withholds = gateway.flagged_outputs() == Some(FlaggedOutputs::Withhold);
        let (mut outputs, mut approvals, mut errors, mut flagged) =
            (BTreeMap::new(), Vec::new(), BTreeMap::new(), Vec::new());
        for (node_id, step) in steps {
            if matches!(step, Step::Ran { is_flagged: true, .. }) {
                flagged.push(node_id.clone());
            }
            match (step, progress.get(&node_id)) {
                (Step::Ran { is_flagged: true, .. }, _) if withholds => {}
                (Step::Ran { output, .. }, Some(NodeStatus::Completed)) => _ = outputs.insert(node_id, output),
                (Step::Ran { output: Value::String(cause), .. } | Step::Stopped(cause), _) => {
                    _ = errors.insert(node_id, cause)
                }
                (Step::Ran { output, .. }, _) => _ = errors.insert(node_id, output.to_string()),
                (Step::Waits { id, expires_at }, _) => approvals.push(NodeApproval { node_id, id, expires_at }),
                (Step::Skipped, _) => {}
            }
        }
        let status = self.status(&progress, !approvals.is_empty());
        Ok(RunReport { status, progress, outputs, approvals, errors, flagged })
    }

    fn status(&self, progress: &Progress, awaits_human: bool) -> RunStatus {
        if progress.values().all(|status| *status == NodeStatus::Completed) {
            RunStatus::Completed
        } else if progress.values().any(|status| *status == NodeStatus::Executing) {
            RunStatus::Running
        } else if awaits_human {
            RunStatus::ApprovalRequired
        } else if self.plan().nodes.iter().any(|node| is_ready(node, progress)) {
            RunStatus::Interrupted
        } else {
            RunStatus::Failed
        }
    }

    async fn progress(&self) -> Result<Progress, Error> {
        self.proxy.gateway.node_progress(&self.caller, self.plan()).await
    }

    fn plan(&self) -> &Plan {
        &self.stored.plan
    }
}
