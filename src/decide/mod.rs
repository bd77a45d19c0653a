//! Judges one call. Each layer gives a verdict, and a deny from any of them wins.

mod coding;
mod condition;
mod conscience;
mod flow;
mod high_impact;
mod operator;
mod policy;
mod rule;
mod rules;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod verdict;

pub use coding::{OwnAddress, Work};
pub use flow::{Consent, Judgement, explain};
pub use policy::Policy;
pub use settings::{Mode, OnTamper, PolicyError, PolicySettings};
pub use summary::summarise;
pub use verdict::{Layer, Reason, Verdict};

use crate::plan::{Plan, PlanStatus};
use crate::session::Session;
use crate::tool::{AgentProfile, Call};
pub use crate::value::secrets::mask;

const URL_CREDENTIALS: &str = "url_credentials";

/// What a call is made under.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    NoPlan,
    UnknownPlan,
    Turn(&'a Plan, &'a Session),
}

/// The verdict of all layers, and what the plan layer made of a call in a session. It reads no clock and changes nothing.
pub fn decide(policy: &Policy, scope: Scope, call: &Call) -> (Verdict, Option<Judgement>) {
    let refuse = |rule, text| Verdict::Deny(Reason::new(Layer::Plan, rule, text));
    let turn = match scope {
        Scope::Turn(plan, session) => Some(coding::Turn::of(plan, session)),
        Scope::NoPlan | Scope::UnknownPlan => None,
    };
    let (rules, work) = policy.judge_work(call, turn).unzip();
    let mut rules = rules.unwrap_or_else(|| policy.judge_without(&policy.disabled_rules, call));
    let skips_listing = work.is_none() && (policy.skips_when_planned || call.agent == AgentProfile::Coding);
    let (planned, judgement) = match scope {
        Scope::NoPlan if !policy.requires_plan => return (rules, None),
        Scope::NoPlan => {
            (refuse("plan_required", "Every call needs a plan_id. Compile the user's prompt first."), None)
        }
        Scope::UnknownPlan => {
            (refuse("plan_unknown", "This plan does not exist or has expired. Compile the user's prompt again."), None)
        }
        Scope::Turn(_, session) if session.is_full(policy.session_bytes) => {
            (refuse("session_full", "This session has outgrown plans.provenance_bytes. Start a new one."), None)
        }
        Scope::Turn(plan, session) => {
            let mut judgement = match work {
                Some(work) => flow::judge_work(work, call, plan, session),
                None => flow::judge(call, plan, session, &policy.delegations),
            };
            if plan.status == PlanStatus::Blocked {
                judgement.verdict =
                    refuse("plan_blocked", "This plan's prompt was blocked by screening, so it allows no call.");
            }
            // A signed download link has its token in it. The plan layer still says whether it may be opened.
            if matches!(&rules, Verdict::Deny(reason) if reason.rule == URL_CREDENTIALS)
                && judgement.only_copies_links(session)
            {
                let disabled = [policy.disabled_rules.as_slice(), &[URL_CREDENTIALS.into()]].concat();
                rules = policy.judge_without(&disabled, call);
            }
            (judgement.verdict.clone(), Some(judgement))
        }
    };
    let is_planned = !matches!(scope, Scope::Turn(_, session) if session.is_unprompted());
    (join(skips_listing && is_planned, rules, planned), judgement)
}

fn join(skips_listing: bool, rules: Verdict, planned: Verdict) -> Verdict {
    let is_listing = |reason: &Reason| reason.layer == Layer::Approval;
    match (rules, planned) {
        (Verdict::NeedsHuman(asked), Verdict::Allow) if is_listing(&asked) && skips_listing => Verdict::Allow,
        (rules @ Verdict::Deny(_), _) | (rules, Verdict::Allow) => rules,
        // The human should hear the plan's doubt even when a rule would have asked anyway.
        (Verdict::NeedsHuman(asked), Verdict::NeedsHuman(doubt)) if !is_listing(&asked) => {
            Verdict::NeedsHuman(Reason { text: format!("{} {}", asked.text, doubt.text).into(), ..asked })
        }
        (_, planned) => planned,
    }
}
