//! Decides a call inside its session, and adds what came of it to the session in the same step.

use std::sync::atomic::Ordering;

use super::{Audit, Finding};
use crate::decide::{Consent, Judgement, Layer, Reason, Scope, Verdict, decide, explain};
use crate::gateway::clearances::Clearance;
use crate::gateway::decision::reasons;
use crate::gateway::grounds::Grounds;
use crate::gateway::{Outcome, Result};
use crate::plan::NodeStatus;
use crate::session::Fact;
use crate::store::Address;

const PRIVATE_DATA: &str = "private_data";

impl Audit<'_> {
    /// Judging a call and admitting it are one step, so that racing calls cannot both be the first.
    ///
    /// `refusal` is one that monitor mode only reports.
    pub(super) async fn bind(&self, consent: Consent, refusal: Option<&Reason>) -> Result<Finding> {
        self.in_scope(|scope| {
            let (verdict, judgement) = self.verdict(scope);
            let is_cleared =
                consent == Consent::Rules && matches!(verdict, Verdict::NeedsHuman(_)) && self.is_cleared();
            let consent = if is_cleared { Consent::Call } else { consent };
            let verdict = match verdict {
                Verdict::NeedsHuman(_) if consent != Consent::Rules => Verdict::Allow,
                verdict => refusal.cloned().map_or(verdict, Verdict::Deny),
            };
            let node_id = judgement.as_ref().and_then(|judgement| judgement.node_id.clone());
            let has_request = matches!(scope, Scope::Turn(_, session) if !session.is_unprompted());
            let allowed =
                if is_cleared { reasons::cleared() } else { reasons::allowed(has_request, node_id.is_some()) };
            let finding = Finding::new(self.sealed.conclude(verdict, allowed));
            let mut fact = judgement.and_then(|judgement| self.fact(scope, &judgement, finding.outcome, consent));
            let endorsed = match &mut fact {
                Some(Fact::Admitted(call)) => std::mem::take(&mut call.endorsed),
                _ => Vec::new(),
            };
            (fact, Finding { node_id, endorsed, grounds: self.grounds(scope, &finding), ..finding })
        })
        .await
    }

    fn grounds(&self, scope: Scope, finding: &Finding) -> Option<Grounds> {
        let Scope::Turn(plan, session) = scope else { return None };
        let has_no_approval = finding.outcome == Outcome::Deny || finding.outcome != Outcome::Allow && self.monitors();
        let evidence = || explain(&self.call, &plan.plan_id, session, &self.sealed.policy);
        has_no_approval.then(|| Grounds::new(&finding.reason.text, evidence()))
    }

    /// A rule that asks by the name that the tool has here may not have been met under the agent's name for it.
    fn is_cleared(&self) -> bool {
        self.clearance.is_some_and(|clearance| match self.sealed.policy.judge(&self.call) {
            Verdict::NeedsHuman(reason) if clearance == Clearance::Session => {
                reason.layer == Layer::Approval && self.sealed.settings.approvals.skip_when_planned
            }
            _ => true,
        })
    }

    /// Why the call would be denied, found without changing anything.
    pub(super) async fn denial(&self) -> Result<Option<Reason>> {
        let verdict = self.in_scope(|scope| (None, self.verdict(scope).0)).await?;
        Ok(if let Verdict::Deny(reason) = verdict { Some(reason) } else { None })
    }

    /// Runs `step` on what the call is made under, atomically. It may run more than once.
    pub(super) async fn in_scope<T>(&self, mut step: impl FnMut(Scope) -> (Option<Fact>, T)) -> Result<T> {
        if let Some(plan) = self.plan {
            let (at, keeping) =
                (Address { tenant: &self.caller.tenant, id: &plan.plan_id }, self.sealed.session_keeping());
            let stepped = self.gateway.store.update_session(at, keeping, |session| step(Scope::Turn(plan, session)));
            if let Some(outcome) = stepped.await? {
                return Ok(outcome);
            }
        }
        Ok(step(if self.request.plan_id.is_some() { Scope::UnknownPlan } else { Scope::NoPlan }).1)
    }

    /// Also notes whether the call carries private data, whichever rule the answer names.
    fn verdict(&self, scope: Scope) -> (Verdict, Option<Judgement>) {
        let (verdict, judgement) = decide(&self.sealed.policy, scope, &self.call);
        if let (Scope::Turn(_, session), Some(judgement)) = (scope, &judgement) {
            let is_private = matches!(&judgement.verdict, Verdict::NeedsHuman(doubt) if doubt.rule == PRIVATE_DATA)
                || judgement.work.as_ref().is_some_and(|work| work.is_private)
                || session.secrets.find([self.summary.as_str()].into_iter(), |_| true).is_some();
            self.shows_summary.store(!is_private, Ordering::Relaxed);
        }
        (verdict, judgement)
    }

    fn fact(&self, scope: Scope, judgement: &Judgement, outcome: Outcome, consent: Consent) -> Option<Fact> {
        let Scope::Turn(plan, session) = scope else { return None };
        match outcome {
            // In monitor mode every call goes ahead, so its output must find a place.
            _ if outcome == Outcome::Allow || self.monitors() => {
                Some(judgement.admit(&self.call, plan, session, self.audit_id, consent))
            }
            Outcome::ApprovalRequired => judgement.mark(plan, session, NodeStatus::Pending),
            _ if matches!(judgement.verdict, Verdict::Deny(_)) => None,
            _ => judgement.mark(plan, session, NodeStatus::Blocked),
        }
    }
}
