//! Turns what the layers found into an event and a decision.

use std::sync::atomic::Ordering;

use serde::Serialize;

use super::{Audit, Finding};
use crate::decide::{Layer, mask};
use crate::events::EventType;
use crate::events::webhook::slack::shows_whole;
use crate::gateway::{Decision, Outcome, Result};
use crate::plan::session_id;
use crate::store::Address;

impl Audit<'_> {
    /// Puts the finding in the journal, and makes it the answer.
    pub(super) async fn answer(&self, finding: Finding) -> Result<Decision> {
        if let Some(grounds) = &finding.grounds {
            let at = Address { tenant: &self.caller.tenant, id: self.audit_id };
            Box::pin(self.gateway.keep_grounds(self.sealed, at, grounds)).await;
        }
        let would_decide = self.monitors().then_some(finding.outcome);
        let reason = (finding.outcome != Outcome::Allow).then(|| format!("{:.2000}", finding.reason.for_events()));
        let decision = Decision {
            decision: if self.monitors() { Outcome::Allow } else { finding.outcome },
            layer: finding.reason.layer,
            rule: finding.reason.rule,
            reason: finding.reason.text,
            audit_id: self.audit_id.to_owned(),
            policy_digest: self.sealed.digest.clone(),
            node_id: finding.node_id,
            approval: finding.ticket,
            would_decide,
        };
        let kind = match decision.decision {
            Outcome::Allow => EventType::ActionAllowed,
            Outcome::Deny => EventType::ActionDenied,
            Outcome::ApprovalRequired if finding.asks_anew => EventType::ApprovalRequested,
            Outcome::ApprovalRequired => EventType::ActionWaiting,
        };
        let action = mask(&self.request.action);
        let payload_summary = self.shows_summary.load(Ordering::Relaxed).then_some(self.summary.as_str());
        let is_whole = |summary| action == self.request.action && shows_whole(&action, &self.request.payload, summary);
        let data = ActionData {
            audit_id: self.audit_id,
            key: &self.caller.name,
            action: &action,
            payload_summary,
            summary_is_whole: kind == EventType::ApprovalRequested && payload_summary.is_some_and(is_whole),
            decision: decision.decision,
            would_decide,
            layer: decision.layer,
            rule: &decision.rule,
            reason,
            denied_before_by: finding.denied_before_by,
            plan_id: self.request.plan_id.as_deref(),
            session_id: self.plan.map(|plan| session_id(&plan.plan_id)),
            user: self.plan.and_then(|plan| plan.user.as_deref()),
            node_id: decision.node_id.as_deref(),
            approval_id: decision
                .approval
                .as_ref()
                .map(|ticket| &ticket.id)
                .or(self.request.approval_id.as_ref())
                .map(String::as_str),
            policy_digest: &decision.policy_digest,
        };
        self.gateway.record_for(kind, self.caller, &data).await?;
        Ok(decision)
    }
}

#[derive(Serialize)]
struct ActionData<'a> {
    audit_id: &'a str,
    key: &'a str,
    action: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    payload_summary: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    summary_is_whole: bool,
    decision: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    would_decide: Option<Outcome>,
    layer: Layer,
    rule: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    denied_before_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval_id: Option<&'a str>,
    policy_digest: &'a str,
}
