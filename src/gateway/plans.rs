//! A stored plan: its progress, and the outputs of its calls.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::compile::rules;
use super::{Caller, Error, Gateway, Result};
use crate::decide::{mask, summarise};
use crate::events::EventType;
use crate::plan::{NodeStatus, Plan, session_id};
use crate::screen::{Finding, OutputScan};
use crate::session::{Fact, Nodes, Output, ReportError, Session};
use crate::store::{Address, StoredPlan};

const MAX_PASSAGE_CHARS: usize = 200;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputReport {
    /// Of the decision that allowed the call.
    pub audit_id: String,
    /// What the tool returned: any JSON value.
    #[schema(value_type = Value)]
    pub output: Arc<Value>,
    #[serde(default)]
    pub is_error: bool,
    /// The call was not made after all, so it uses up no node and no request. `output` is then ignored.
    #[serde(default)]
    pub not_run: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlanProgress {
    pub plan: Plan,
    /// By node id.
    pub progress: BTreeMap<String, NodeStatus>,
}

impl Gateway {
    pub async fn plan(&self, caller: &Caller, id: &str) -> Result<Arc<StoredPlan>> {
        self.find_plan(&self.sealed(), &caller.tenant, id).await?.ok_or_else(unknown)
    }

    pub(super) async fn find_plan(
        &self,
        sealed: &super::Sealed,
        tenant: &str,
        id: &str,
    ) -> Result<Option<Arc<StoredPlan>>> {
        Ok(self.store.plan(Address { tenant, id }, &sealed.tools, sealed.session_keeping()).await?)
    }

    pub async fn progress(&self, caller: &Caller, id: &str) -> Result<PlanProgress> {
        let plan = self.plan(caller, id).await?.plan.clone();
        Ok(PlanProgress { progress: self.node_progress(caller, &plan).await?, plan })
    }

    /// Screens a call's output, and records where each value in it appeared.
    pub async fn report_output(&self, caller: &Caller, id: &str, report: &OutputReport) -> Result<OutputScan> {
        self.journal.ready()?;
        let user = self.plan(caller, id).await?.plan.user.clone();
        let scan = if report.not_run { OutputScan::default() } else { self.screen_output(&report.output) };
        let (audit_id, limit) = (&report.audit_id, self.sealed().settings.plans.provenance_bytes.get());
        let record = |session: &Session| {
            let value = Some(report.output.clone());
            let output =
                Output { audit_id: audit_id.clone(), value, is_error: report.is_error, is_flagged: scan.flagged };
            let tool =
                session.effects.awaited_tool(audit_id).filter(|_| scan.flagged).map(|tool| mask(tool).into_owned());
            match session.effects.awaits(audit_id) {
                Ok(()) if report.not_run => (Some(Fact::NotRun { audit_id: audit_id.clone() }), Ok(tool)),
                Ok(()) => (Some(session.fact_of(output, limit)), Ok(tool)),
                Err(error) => (None, Err(error)),
            }
        };
        let tool = self.update_session(&caller.tenant, id, record).await?.map_err(|error| match error {
            ReportError::UnknownCall => Error::NotFound(format!("audit_id: {error}")),
            ReportError::AlreadyReported => Error::Conflict(format!("audit_id: {error}")),
        })?;
        if scan.flagged {
            let mut data = json!({
                "plan_id": id, "session_id": session_id(id), "audit_id": audit_id, "key": caller.name,
                "action": tool,
            });
            data.as_object_mut().into_iter().for_each(|data| data.extend(findings_of(&report.output, &scan)));
            super::compile::add_user(&mut data, user.as_deref());
            self.record_for(EventType::OutputFlagged, caller, &data).await?;
        }
        Ok(scan)
    }

    /// Notes that the model may have read an output that the gateway could not, so that nothing passes as unseen.
    pub async fn lose_output(&self, caller: &Caller, id: &str) -> Result<()> {
        self.plan(caller, id).await?;
        self.update_session(&caller.tenant, id, |session| ((!session.has_lost_output()).then_some(Fact::Lost), ()))
            .await
    }

    /// Runs `step` on the plan's session and adds the fact that it gives, atomically. It may run more than once.
    pub(super) async fn update_session<T>(
        &self,
        tenant: &str,
        id: &str,
        step: impl FnMut(&Session) -> (Option<Fact>, T),
    ) -> Result<T> {
        let keeping = self.sealed().session_keeping();
        self.store.update_session(Address { tenant, id }, keeping, step).await?.ok_or_else(unknown)
    }

    /// Looking does not count as a use of the session.
    pub(super) async fn read_nodes<T>(&self, caller: &Caller, plan: &Plan, look: impl Fn(&Nodes) -> T) -> Result<T> {
        let (at, keeping) = (Address { tenant: &caller.tenant, id: &plan.plan_id }, self.sealed().session_keeping());
        let looked = self.store.read_session(at, keeping, |session| session.nodes(&plan.plan_id).map(&look)).await?;
        looked.flatten().ok_or_else(unknown)
    }

    /// Marks a node that has not run. A session that has ended has none to mark.
    pub(super) async fn mark_node(&self, tenant: &str, plan_id: &str, node_id: &str, status: NodeStatus) -> Result<()> {
        match self.update_session(tenant, plan_id, |session| (session.marking(plan_id, node_id, status), ())).await {
            Err(Error::NotFound(_)) => Ok(()),
            marked => marked,
        }
    }
}

/// What an event says of a flagged output: the rules, and the first passage with its place.
pub(super) fn findings_of(output: &Value, scan: &OutputScan) -> Map<String, Value> {
    let mut data = Map::from_iter([
        ("rules".to_owned(), json!(rules(&scan.findings))),
        ("withhold".to_owned(), scan.withholds().into()),
    ]);
    if let Some(Finding { path: Some(path), start, end, .. }) = scan.findings.first() {
        let text = output.pointer(path).and_then(Value::as_str).unwrap_or_default();
        let passage: String =
            text.chars().skip(*start).take(end.saturating_sub(*start).min(MAX_PASSAGE_CHARS)).collect();
        // A key may be data too.
        let is_plain = path.len() <= MAX_PASSAGE_CHARS
            && path.split('/').all(|key| {
                key.len() < 3 || !key.contains(|letter: char| !letter.is_ascii_alphabetic() && letter != '_')
            });
        let place = json!({"path": is_plain.then(|| mask(path)), "start": start, "end": end});
        data.extend([("passage".to_owned(), summarise(passage.as_str()).into()), ("place".to_owned(), place)]);
    }
    data
}

fn unknown() -> Error {
    Error::NotFound("id: this plan does not exist or has expired".into())
}
