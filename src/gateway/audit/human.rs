//! The approval layer: asks a human, and redeems what a human approved.

use super::{Audit, Finding, Held};
use crate::approval::{Approval, ApprovalScope, ApprovalStatus, Unusable};
use crate::decide::{Consent, Layer, Scope, explain};
use crate::gateway::decision::{Ticket, reasons};
use crate::gateway::{Outcome, Result, fresh};
use crate::plan::session_id;
use crate::store::Address;

impl Audit<'_> {
    /// Judges a call that brings no approval, and opens one if a human is needed.
    pub(super) async fn ask(&self) -> Result<Finding> {
        let finding = self.bind(Consent::Rules, None).await?;
        if finding.outcome != Outcome::ApprovalRequired || self.monitors() {
            return Ok(finding);
        }
        // Opening one finds a pending twin too, but an agent that repeats its call should not cost the evidence again.
        let (tenant, params_hash) = (&self.caller.tenant, self.params_hash());
        let twin = self.gateway.store.latest_approval(tenant, &params_hash).await?;
        let (approval, asks_anew) = match twin {
            Some(twin) if twin.status_at(fresh::now()) == ApprovalStatus::Pending => (twin, false),
            twin => {
                let mut approval = Box::pin(self.approval(&finding, params_hash)).await?;
                approval.earlier_denial =
                    Box::pin(self.gateway.earlier_denial(tenant, &approval, self.call.payload, twin.as_ref())).await?;
                // Before it is opened: nothing that can fail may come between that and its event.
                Box::pin(self.gateway.hold_session(tenant, &approval)).await?;
                Box::pin(self.gateway.open_approval(self.sealed, tenant, approval)).await?
            }
        };
        let ticket = Some(Ticket { id: approval.id, expires_at: approval.expires_at });
        let denied_before_by = approval.earlier_denial.map(|denial| denial.decided_by);
        Ok(Finding { ticket, asks_anew, denied_before_by, ..finding })
    }

    pub(super) async fn redeem(&self, id: &str, held: &mut Held) -> Result<Finding> {
        // An approval never lifts a deny, and a call that is denied must not use it up.
        let denial = self.denial().await?;
        if denial.as_ref().is_some_and(|denial| denial.layer != Layer::Plan) {
            return self.ask().await;
        }
        let (at, params_hash) = (Address { tenant: &self.caller.tenant, id }, self.params_hash());
        let unusable = |cause| Finding::new((Outcome::Deny, reasons::unusable(cause)));
        let Some(approval) = self.gateway.store.approval(at).await? else { return Ok(unusable(Unusable::Unknown)) };
        let covered = approval.covers(&params_hash, fresh::now());
        if let Err(cause) = covered
            && cause != Unusable::Pending
        {
            return Ok(Finding {
                node_id: approval.node_id.filter(|_| cause != Unusable::Mismatch),
                ..unusable(cause)
            });
        }
        if let Some(denial) = denial {
            return Ok(Finding::new((Outcome::Deny, denial)));
        }
        if covered.is_err() {
            let waiting = Finding::new((Outcome::ApprovalRequired, reasons::unusable(Unusable::Pending)));
            let ticket = Some(Ticket { id: approval.id, expires_at: approval.expires_at });
            return Ok(Finding { ticket, node_id: approval.node_id, ..waiting });
        }
        let approval = match self.gateway.consume_approval(at, &params_hash).await? {
            Ok(consumed) => held.approval.insert(consumed),
            Err(cause) => return Ok(unusable(cause)),
        };
        let consent = match approval.scope.unwrap_or_default() {
            ApprovalScope::Session => Consent::Values,
            ApprovalScope::Call => Consent::Call,
        };
        let finding = self.bind(consent, None).await?;
        let reason = reasons::approved(approval.decided_by.as_deref().unwrap_or_default());
        Ok(if finding.outcome == Outcome::Allow { Finding { reason, ..finding } } else { finding })
    }

    async fn approval(&self, finding: &Finding, params_hash: String) -> Result<Approval> {
        let now = fresh::now();
        let evidence = |scope: Scope| match scope {
            Scope::Turn(plan, session) => (None, explain(&self.call, &plan.plan_id, session, &self.sealed.policy)),
            Scope::NoPlan | Scope::UnknownPlan => (None, Vec::new()),
        };
        Ok(Approval {
            id: fresh::ordered_id("apr"),
            status: ApprovalStatus::Pending,
            action: self.request.action.clone(),
            payload: serde_json::value::to_raw_value(&self.request.payload)?,
            params_hash,
            rule: finding.reason.rule.to_string(),
            reason: finding.reason.text.to_string(),
            evidence: self.in_scope(evidence).await?,
            requested_by: self.caller.name.clone(),
            plan_id: self.request.plan_id.clone(),
            session_id: self.plan.map(|plan| session_id(&plan.plan_id)),
            user: self.plan.and_then(|plan| plan.user.clone()),
            node_id: finding.node_id.clone(),
            created_at: now,
            expires_at: fresh::expiry(now, self.sealed.settings.approvals.ttl_seconds),
            decided_by: None,
            decided_at: None,
            comment: None,
            scope: None,
            earlier_denial: None,
            session_ended: false,
        })
    }

    fn params_hash(&self) -> String {
        Approval::params_hash(self.call.action, self.call.payload, self.request.plan_id.as_deref(), &self.caller.name)
    }
}
