//! For calls that the gateway makes itself, where no harness carries approval ids or reports outputs.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::clearances::Clearance;
use super::plans::findings_of;
use super::{AuditRequest, Caller, Decision, Error, Gateway, Outcome, OutputReport, Result, fresh};
use crate::approval::{Approval, ApprovalStatus};
use crate::config::FlaggedOutputs;
use crate::decide::{Layer, Mode};
use crate::events::EventType;
use crate::screen::{self, OutputScan};
use crate::store::ToolSet;
use crate::tool::ActionName;

impl Gateway {
    /// Audits a call under the approval that it brings, or else under the one that stands for the same call.
    ///
    /// A human's refusal stands until its TTL is over, so that a model cannot ask until someone gives in.
    pub async fn audit_standing(
        &self,
        caller: &Caller,
        request: &mut AuditRequest,
        offered: Option<&Arc<ToolSet>>,
    ) -> Result<Decision> {
        self.find_standing(caller, request).await?;
        let decision = self.audit_among(caller, request, offered).await?;
        if decision.judged() == Outcome::Allow && request.plan_id.is_some() {
            self.clear_for_proxy(caller, &request.action, &request.payload, decision.layer == Layer::Approval).await;
        }
        Ok(decision)
    }

    /// As `audit_standing`, for the MCP proxy. A call that names no plan is given that of its client's own session.
    pub async fn audit_proxied(
        &self,
        caller: &Caller,
        mcp_session: Option<&str>,
        request: &mut AuditRequest,
    ) -> Result<Decision> {
        let (sealed, mut catalogue, mut clearance) = (self.sealed(), None, None);
        if request.plan_id.is_none() {
            clearance = self.take_clearance(caller, request).await?;
            // A call that was cleared had a plan there.
            if !sealed.settings.policy.require_plan || clearance.is_some() {
                request.plan_id = Some(self.own_plan(caller, mcp_session).await?);
                // The session's plan has the tools of its first call.
                catalogue = Some(self.catalogue(&sealed, &caller.tenant));
            }
        }
        if clearance != Some(Clearance::Human) {
            self.find_standing(caller, request).await?;
        }
        self.audit_cleared(caller, request, catalogue.as_ref(), clearance).await
    }

    async fn find_standing(&self, caller: &Caller, request: &mut AuditRequest) -> Result<()> {
        if request.approval_id.is_none() {
            let action = ActionName::new(&request.action);
            let hash = Approval::params_hash(&action, &request.payload, request.plan_id.as_deref(), &caller.name);
            let stands = |approval: &Approval| {
                (approval.status.is_live() || approval.status == ApprovalStatus::Denied)
                    && fresh::now() < approval.expires_at
            };
            let latest = self.store.latest_approval(&caller.tenant, &hash).await?;
            request.approval_id = latest.filter(stands).map(|approval| approval.id);
        }
        Ok(())
    }

    /// Waits for a human. Gives whether it is time to audit the call again under this approval.
    pub async fn is_decided_within(&self, caller: &Caller, id: &str, wait: Duration) -> Result<bool> {
        match self.approval(caller, id, wait).await {
            // A key with too many waits gets the answer of a wait that ran out.
            Err(Error::TooMany { .. }) => Ok(false),
            // An approval that comes during a stop is kept for a call that can finish.
            approval => Ok(approval?.status != ApprovalStatus::Pending && !self.stopping.is_cancelled()),
        }
    }

    /// Screens an output, and records it in the call's plan if there is one.
    pub async fn take_output(
        &self,
        caller: &Caller,
        plan_id: Option<&str>,
        report: &OutputReport,
    ) -> Result<OutputScan> {
        if let Some(id) = plan_id {
            match self.report_output(caller, id, report).await {
                // Monitor mode lets a call with an unknown plan through.
                Err(Error::NotFound(_)) if self.sealed().settings.policy.mode == Mode::Monitor => {}
                reported => return reported,
            }
        }
        let scan = self.screen_output(&report.output);
        if scan.flagged {
            let mut data = findings_of(&report.output, &scan);
            data.insert("key".into(), json!(caller.name));
            data.extend((!report.audit_id.is_empty()).then(|| ("audit_id".into(), json!(report.audit_id))));
            self.record_for(EventType::OutputFlagged, caller, &data).await?;
        }
        Ok(scan)
    }

    pub fn screen_output(&self, output: &Value) -> OutputScan {
        let screening = &self.sealed().settings.screening;
        if screening.outputs { screen::scan_output(output, screening) } else { OutputScan::default() }
    }

    /// What is done to a flagged output. In monitor mode, nothing.
    pub fn flagged_outputs(&self) -> Option<FlaggedOutputs> {
        let settings = &self.sealed().settings;
        (settings.policy.mode != Mode::Monitor).then_some(settings.mcp.flagged_outputs)
    }
}
