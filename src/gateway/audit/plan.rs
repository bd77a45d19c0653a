//! The plan layer: runs the plan's ledger inside the store, and joins its verdict to that of the rules.

use super::{Audit, Finding};
use crate::decide::binding::Ledger;
use crate::decide::{Layer, Reason, Verdict};
use crate::gateway::decision::reasons;
use crate::gateway::{Outcome, Result, Sealed};
use crate::plan::{NodeStatus, Plan, PlanStatus};
use crate::store::Address;

impl Audit<'_> {
    /// Judging a call and admitting it are one step, so that racing calls cannot both be the first.
    pub(super) async fn bind(&self, rules: &Verdict, approved: bool) -> Result<Finding> {
        let conclude = |verdict, has_plan, is_node| match verdict {
            Verdict::NeedsHuman(_) if approved => (Outcome::Allow, reasons::allowed(has_plan, is_node)),
            verdict => self.sealed.conclude(verdict, reasons::allowed(has_plan, is_node)),
        };
        let judged = self.with_ledger(|plan, ledger| {
            let judgement = ledger.judge(plan, &self.call);
            let node_id = judgement.node_id.clone();
            let finding = Finding::new(conclude(self.sealed.join(rules, &judgement.verdict), true, node_id.is_some()));
            if finding.outcome == Outcome::Allow || self.monitors() {
                ledger.admit(plan, &self.call, &judgement, self.audit_id, approved);
            } else if finding.outcome == Outcome::ApprovalRequired {
                node_id.iter().for_each(|node_id| ledger.mark(node_id, NodeStatus::Pending));
            } else if !matches!(judgement.verdict, Verdict::Deny(_)) {
                node_id.iter().for_each(|node_id| ledger.mark(node_id, NodeStatus::Blocked));
            }
            Finding { node_id, ..finding }
        });
        Ok(match judged.await? {
            Ok(finding) => finding,
            Err(None) => Finding::new(conclude(rules.clone(), false, false)),
            Err(Some(refusal)) => {
                Finding::new(conclude(self.sealed.join(rules, &Verdict::Deny(refusal)), false, false))
            }
        })
    }

    /// What the plan layer would deny this call for, found without changing anything.
    pub(super) async fn plan_refusal(&self) -> Result<Option<Finding>> {
        let judged = self.with_ledger(|plan, ledger| ledger.judge(plan, &self.call).verdict).await?;
        Ok(match judged {
            Ok(Verdict::Deny(reason)) | Err(Some(reason)) => Some(Finding::new((Outcome::Deny, reason))),
            _ => None,
        })
    }

    /// Runs `step` on the plan's state. With no plan to run it on, gives the reason why that denies, if it does.
    pub(super) async fn with_ledger<T>(
        &self,
        mut step: impl FnMut(&Plan, &mut Ledger) -> T,
    ) -> Result<std::result::Result<T, Option<Reason>>> {
        let Some(plan) = self.plan else {
            let required = self.sealed.settings.policy.require_plan.then(reasons::plan_required);
            return Ok(Err(self.request.plan_id.as_ref().map(|_| reasons::plan_unknown()).or(required)));
        };
        if plan.status == PlanStatus::Blocked && !self.monitors() {
            return Ok(Err(Some(reasons::plan_blocked())));
        }
        let at = Address { tenant: &self.caller.tenant, id: &plan.plan_id };
        let stepped =
            self.gateway.store.update_ledger(at, self.sealed.plan_bounds(), |ledger| step(plan, ledger)).await?;
        // In monitor mode a blocked plan's calls go ahead, so their outputs must find a place in its state.
        let stepped = stepped.ok_or_else(|| Some(reasons::plan_unknown()));
        Ok(if plan.status == PlanStatus::Blocked { Err(Some(reasons::plan_blocked())) } else { stepped })
    }
}

impl Sealed {
    /// Joins the rules' verdict to the plan's.
    fn join(&self, rules: &Verdict, plan: &Verdict) -> Verdict {
        let is_listing = |reason: &Reason| reason.layer == Layer::Approval;
        match (rules, plan) {
            (Verdict::Deny(_), _) => rules.clone(),
            (Verdict::NeedsHuman(asked), Verdict::Allow)
                if is_listing(asked) && self.settings.approvals.skip_when_planned =>
            {
                Verdict::Allow
            }
            (_, Verdict::Allow) => rules.clone(),
            // The human should hear the plan's doubt even when a rule would have asked anyway.
            (Verdict::NeedsHuman(asked), Verdict::NeedsHuman(doubt)) if !is_listing(asked) => {
                Verdict::NeedsHuman(Reason { text: format!("{} {}", asked.text, doubt.text).into(), ..asked.clone() })
            }
            _ => plan.clone(),
        }
    }
}
