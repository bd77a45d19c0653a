//! A call, and how its question reaches a human.

use std::time::Duration;

use serde_json::json;

use super::note::{CallState, Note, Question};
use super::{Relay, Result};
use crate::adapters::hooks::HookAnswer;
use crate::adapters::hooks::message::ToolCall;
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::{AuditRequest, Error, Outcome};
use crate::json::digest;
use crate::plan::{Plan, PlanStatus};
use crate::store::StoredPlan;

impl Relay<'_> {
    pub(super) async fn call(&self, call: ToolCall) -> Result<HookAnswer> {
        let (note, sealed) = (self.note().await?, self.gateway.sealed());
        let stored = self.current_plan(&note, true).await?;
        let plan = &stored.plan;
        let name = digest(&json!([call.tool, call.input]));
        let earlier = note.questions.iter().find(|question| question.call == name);
        let plan_id = Some(plan.plan_id.clone());
        let mut request =
            AuditRequest { action: call.tool, payload: call.input, plan_id, approval_id: None, is_drafted: false };
        request.plan_id = Some(self.plan_for(&request, &stored, earlier).await?);
        let decision = self.gateway.audit_standing(self.caller, &mut request, None).await?;

        // The MCP proxy would ask again, since a yes in the terminal is known only once the call has run.
        let is_proxied = || self.gateway.proxied_tool(&self.caller.tenant, &request.action).is_some();
        let asks_here = call.can_ask && sealed.settings.hooks.ask_in_terminal && !is_proxied();
        let state = match &decision.approval {
            _ if decision.decision == Outcome::Allow => {
                Some(CallState::Allowed { audit_id: decision.audit_id.clone() })
            }
            ticket => {
                ticket.as_ref().filter(|_| asks_here).map(|ticket| CallState::Asked { approval_id: ticket.id.clone() })
            }
        };
        let question = decision.approval.as_ref().zip(request.plan_id).map(|(ticket, plan_id)| Question {
            call: name.clone(),
            approval_id: ticket.id.clone(),
            plan_id,
            last_turn: plan.plan_id.clone(),
        });
        let remember = |note: &mut Note| {
            // A refusal leaves the question, so that a human's no stands for the rest of the turn.
            note.questions.retain(|question| question.call != name || decision.decision == Outcome::Deny);
            question.iter().for_each(|question| note.add_question(question.clone()));
            call.later_prompt.iter().for_each(|prompt| note.add_later_prompt(prompt));
            note.open_call(&call.id, state.clone()?)
        };
        if let Some(oldest) = self.update(remember).await? {
            self.close_unreported(&plan.plan_id, oldest).await?;
        }

        let Some(ticket) = &decision.approval else {
            let refusal =
                || HookAnswer::Refuse(format!("intentgate refused this call ({}). {}", decision.rule, decision.reason));
            return Ok(if decision.decision == Outcome::Allow { HookAnswer::NoObjection } else { refusal() });
        };
        // A call that is made again is told only that its approval is pending.
        let Approval { id, rule, reason, .. } = self.gateway.approval(self.caller, &ticket.id, Duration::ZERO).await?;
        if asks_here {
            return Ok(HookAnswer::Ask(format!("intentgate ({rule}): {reason}")));
        }
        let refusal = format!(
            "This call needs a human's approval ({rule}), and has not been made. {reason} Tell the user that it waits \
             at {} and that you will make exactly the same call again once it is approved.",
            sealed.settings.server.approval_url(&id)
        );
        Ok(HookAnswer::Hold { approval_id: id, seconds: sealed.settings.hooks.approval_wait_seconds, refusal })
    }

    /// That of the user's last turn, or of an earlier one whose question about this call still counts.
    async fn plan_for(
        &self,
        request: &AuditRequest,
        stored: &StoredPlan,
        earlier: Option<&Question>,
    ) -> Result<String> {
        let Plan { plan_id, status, .. } = &stored.plan;
        let Some(question) = earlier.filter(|asked| asked.plan_id != *plan_id && *status != PlanStatus::Blocked) else {
            return Ok(plan_id.clone());
        };
        let counts = match self.gateway.approval(self.caller, &question.approval_id, Duration::ZERO).await {
            Err(Error::NotFound(_)) => false,
            approval => match approval?.status {
                // The user may have asked for the call since.
                ApprovalStatus::Pending => !self.gateway.would_allow(self.caller, request, &stored.tools).await?,
                ApprovalStatus::Approved => true,
                ApprovalStatus::Denied => question.last_turn == *plan_id,
                ApprovalStatus::Expired | ApprovalStatus::Consumed => false,
            },
        };
        Ok(if counts { &question.plan_id } else { plan_id }.clone())
    }
}
