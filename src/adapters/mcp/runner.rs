//! Runs a plan on the MCP servers. All its state is in the plan's session, so any replica can take a run up again.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::Proxy;
use super::call::{Failure, refusal};
use super::client::Line;
use super::fault::CallError;
use super::offer::Route;
use super::report::{RunReport, Step};
use super::upstream::Forward;
use super::wire::Object;
use crate::config::FlaggedOutputs;
use crate::decide::Mode;
use crate::gateway::{AuditRequest, Caller, Error, Outcome, Progress, is_ready};
use crate::plan::{Node, NodeStatus, Plan, PlanStatus};
use crate::store::StoredPlan;

/// The pause before each further attempt at an idempotent node.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];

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
            PlanStatus::Unsure if self.proxy.gateway.sealed().settings.policy.mode == Mode::Monitor => {
                Some("this plan is unsure, and in monitor mode no human is asked; send its nodes as steps".into())
            }
            PlanStatus::Unsure if !plan.missing.is_empty() => Some("this plan is unsure, and lacks an argument".into()),
            PlanStatus::Compiled | PlanStatus::Unsure => (plan.nodes.iter())
                .filter(|node| matches!(progress.get(&node.node_id), Some(NodeStatus::Compiled | NodeStatus::Pending)))
                .find(|node| offer.route(&self.caller.tenant, &node.tool_name).is_none())
                .map(|node| format!("node {} needs `{}`, which no MCP server offers", node.node_id, node.tool_name)),
        }
    }

    /// Starts each node as soon as it is ready, without waiting for the rest of its stage.
    async fn schedule(&self, tasks: &mut JoinSet<(String, Step)>) -> Result<BTreeMap<String, Step>, Error> {
        let (mut begun, mut steps) = (HashSet::new(), BTreeMap::new());
        loop {
            let progress = self.progress().await?;
            for node in self.plan().nodes.iter().filter(|node| is_ready(node, &progress)) {
                if begun.insert(node.node_id.clone()) {
                    let (run, node) = (self.clone(), node.clone());
                    tasks.spawn(async move {
                        let step = run.step(&node).await.unwrap_or_else(|failure| Step::Stopped(failure.to_string()));
                        (node.node_id, step)
                    });
                }
            }
            match tasks.join_next().await {
                None => return Ok(steps),
                // A task that panicked leaves its node as the session has it.
                Some(Err(_) | Ok((_, Step::Skipped))) => {}
                Some(Ok((node_id, Step::RanAsTwin(twin, step)))) => {
                    if steps.insert(twin, *step).is_none() {
                        begun.remove(&node_id);
                    }
                }
                Some(Ok((node_id, step))) => _ = steps.insert(node_id, step),
            }
        }
    }

    async fn step(&self, node: &Node) -> Result<Step, Failure> {
        let (Self { proxy, caller, .. }, plan) = (self, self.plan());
        if proxy.gateway.stopping.is_cancelled() {
            return Ok(Step::Stopped("The gateway is stopping.".into()));
        }
        let mut call = match proxy.gateway.resolve_node(caller, plan, node).await? {
            Ok(call) => call,
            Err(cause) => return Ok(Step::Stopped(format!("A reference cannot be followed: {cause}."))),
        };
        let route = proxy.route(caller, &node.tool_name)?;
        let upstream = route.server.upstream.live().await?;
        let Some(decision) = proxy.gateway.audit_node(caller, plan, node, &mut call).await? else {
            return Ok(Step::Skipped);
        };
        if let Some(ticket) = decision.approval {
            return Ok(Step::Waits { id: ticket.id, expires_at: ticket.expires_at });
        }
        if decision.decision != Outcome::Allow {
            return Ok(Step::Stopped(refusal(&decision, &proxy.gateway.sealed().settings.server)));
        }
        let outcome = self.attempt(node, &route, &call).await;
        let answer = proxy.take(caller, &call, &decision, (&upstream, "tools/call"), outcome).await?;
        let ran = Step::Ran { output: Arc::unwrap_or_clone(answer.report.output), scan: answer.scan };
        Ok(match decision.node_id {
            Some(twin) if twin != node.node_id => Step::RanAsTwin(twin, ran.into()),
            _ => ran,
        })
    }

    /// A tool's own error is an answer, and is not tried again.
    async fn attempt(&self, node: &Node, route: &Route, call: &AuditRequest) -> Result<Object, CallError> {
        let (gateway, limit) = (&self.proxy.gateway, Duration::from_millis(node.timeout_ms));
        let may_repeat = node.idempotent && gateway.is_idempotent(&self.caller.tenant, &node.tool_name);
        // A run goes on when its caller hangs up: the next one reports what it did.
        let line = Line::silent(self.proxy.clone(), self.caller.clone(), &self.plan().plan_id);
        let request = Forward { limit, ..route.request(call.payload.clone().into(), &call.payload) };
        let mut outcome = route.server.upstream.forward(&request, &line).await;
        for pause in RETRY_PAUSES.into_iter().filter(|_| may_repeat) {
            if !outcome.as_ref().is_err_and(CallError::is_transient)
                || gateway.stopping.run_until_cancelled(tokio::time::sleep(pause)).await.is_none()
            {
                break;
            }
            outcome = route.server.upstream.forward(&request, &line).await;
        }
        outcome
    }

    async fn report(&self, mut steps: BTreeMap<String, Step>) -> Result<RunReport, Error> {
        let gateway = &self.proxy.gateway;
        let (progress, kept) = gateway.node_outputs(&self.caller, self.plan()).await?;
        // What other runs did is known only from the session, and outdates what this one was told about those nodes.
        for (node_id, output) in kept {
            if !matches!(steps.get(&node_id), Some(Step::Ran { .. })) {
                steps.insert(node_id, Step::Ran { scan: gateway.screen_output(&output), output });
            }
        }
        let withholds = gateway.flagged_outputs() == Some(FlaggedOutputs::Withhold);
        Ok(RunReport::new(self.plan(), progress, steps, withholds))
    }

    async fn progress(&self) -> Result<Progress, Error> {
        self.proxy.gateway.node_progress(&self.caller, self.plan()).await
    }

    fn plan(&self) -> &Plan {
        &self.stored.plan
    }
}
