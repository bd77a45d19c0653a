//! Takes one call through every layer, records the decision, and only then gives it.

mod answer;
mod human;
mod plan;
mod settle;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use self::settle::Held;
use super::clearances::Clearance;
use super::decision::{Ticket, reasons};
use super::grounds::Grounds;
use super::{Caller, Decision, Error, Gateway, Outcome, Result, Sealed, fresh};
use crate::decide::{Consent, Mode, Reason, Verdict, summarise};
use crate::plan::Plan;
use crate::store::ToolSet;
use crate::tool::{ActionName, Call, Tool};

pub(super) const MAX_NAME_BYTES: usize = 256;

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditRequest {
    /// The tool's name. Letter case and the separators `_ - .` and space do not matter.
    #[schema(min_length = 1, max_length = 256)]
    pub action: String,
    /// The arguments: a string or any JSON value.
    pub payload: Value,
    /// The plan to judge the call against.
    #[schema(min_length = 1, max_length = 256)]
    pub plan_id: Option<String>,
    /// An approval to redeem.
    #[schema(min_length = 1, max_length = 256)]
    pub approval_id: Option<String>,
    /// The runner made it from a node of an `unsure` plan.
    #[serde(skip)]
    pub is_drafted: bool,
}

/// One call on its way through the layers.
struct Audit<'a> {
    gateway: &'a Gateway,
    sealed: &'a Sealed,
    caller: &'a Caller,
    request: &'a AuditRequest,
    call: Call<'a>,
    plan: Option<&'a Plan>,
    /// What another adapter has just made of the same call.
    clearance: Option<Clearance>,
    audit_id: &'a str,
    summary: String,
    /// Whether events may carry the summary. Under a plan, only once its session has found nothing private.
    shows_summary: AtomicBool,
}

/// What the layers made of a call.
struct Finding {
    outcome: Outcome,
    reason: Reason,
    node_id: Option<String>,
    ticket: Option<Ticket>,
    /// Whether the ticket was opened for this call.
    asks_anew: bool,
    /// Who last refused the call that the ticket is for.
    denied_before_by: Option<String>,
    /// The digests of the values that the session trusts once the call has been let through.
    endorsed: Vec<String>,
    /// For a call that is stopped with no approval to hold them.
    grounds: Option<Grounds>,
}

impl Gateway {
    pub async fn audit(&self, caller: &Caller, request: &AuditRequest) -> Result<Decision> {
        self.audit_among(caller, request, None).await
    }

    /// `offered` are the tools that the model had for this call, which may be more than its plan knew.
    pub async fn audit_among(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        offered: Option<&Arc<ToolSet>>,
    ) -> Result<Decision> {
        self.audit_cleared(caller, request, offered, None).await
    }

    pub(super) async fn audit_cleared(
        &self,
        caller: &Caller,
        request: &AuditRequest,
        offered: Option<&Arc<ToolSet>>,
        clearance: Option<Clearance>,
    ) -> Result<Decision> {
        let (started, sealed) = (Instant::now(), self.sealed());
        request.validate()?;
        self.journal.ready()?;
        let stored = match &request.plan_id {
            Some(id) => self.find_plan(&sealed, &caller.tenant, id).await?,
            None => None,
        };
        let (action, catalogue, audit_id) =
            (ActionName::new(&request.action), self.catalogue(&sealed, &caller.tenant), fresh::id("aud"));
        let tool = (offered.into_iter().chain(stored.iter().map(|stored| &stored.tools)).chain([&catalogue]))
            .find_map(|tools| tools.toolbox.catalogue().get(&request.action));
        let plan = stored.as_ref().map(|stored| &stored.plan);
        let user = plan.and_then(|plan| plan.user.as_deref()).unwrap_or_default();
        let audit = Audit {
            gateway: self,
            sealed: &sealed,
            caller,
            request,
            call: Call { user, ..sealed.call(request, &action, tool, &caller.name, &caller.tenant) },
            plan,
            clearance,
            audit_id: &audit_id,
            summary: summarise(&request.payload),
            shows_summary: request.plan_id.is_none().into(),
        };
        let mut held = Held::default();
        let answered = match audit.judge(&mut held).await {
            Ok(mut finding) => {
                held.is_admitted = finding.outcome == Outcome::Allow || audit.monitors();
                held.endorsed = std::mem::take(&mut finding.endorsed);
                audit.answer(finding).await
            }
            Err(error) => Err(error),
        };
        audit.settle(held, answered.as_ref().ok().map(Decision::judged)).await;
        let decision = answered?;
        let took = started.elapsed();
        self.metrics.observe(&decision, took);
        self.export_span(caller, request, plan, &decision, took);
        Ok(decision)
    }
}

impl AuditRequest {
    fn validate(&self) -> Result<()> {
        let names = [
            ("action", Some(&self.action)),
            ("plan_id", self.plan_id.as_ref()),
            ("approval_id", self.approval_id.as_ref()),
        ];
        names
            .into_iter()
            .try_for_each(|(field, name)| name.map_or(Ok(()), |name| Error::check_text(field, name, MAX_NAME_BYTES)))
    }
}

impl Sealed {
    /// What the rules alone say to a call: no plan, no limits, no state, and nothing recorded.
    pub fn check(&self, request: &AuditRequest, key: &str, tenant: &str) -> Result<(Outcome, Reason)> {
        request.validate()?;
        let (action, tool) =
            (ActionName::new(&request.action), self.catalogue.toolbox.catalogue().get(&request.action));
        let verdict = self.policy.judge(&self.call(request, &action, tool, key, tenant));
        Ok(self.conclude(verdict, reasons::allowed(false, false)))
    }

    pub(super) fn call<'a>(
        &'a self,
        request: &'a AuditRequest,
        action: &'a ActionName,
        tool: Option<&'a Tool>,
        key: &'a str,
        tenant: &'a str,
    ) -> Call<'a> {
        let overrides = self.settings.policy.tools.get(action);
        let agent = self.profile_of(key, tenant);
        Call {
            agent,
            key,
            tenant,
            is_drafted: request.is_drafted,
            ..Call::new(&request.action, action, &request.payload, tool, overrides)
        }
    }

    fn conclude(&self, verdict: Verdict, if_allowed: Reason) -> (Outcome, Reason) {
        match verdict {
            Verdict::Allow => (Outcome::Allow, if_allowed),
            Verdict::Deny(reason) => (Outcome::Deny, reason),
            Verdict::NeedsHuman(reason) if self.settings.approvals.enabled => (Outcome::ApprovalRequired, reason),
            Verdict::NeedsHuman(reason) => (
                Outcome::Deny,
                Reason { text: format!("{} Approvals are off, so it is denied.", reason.text).into(), ..reason },
            ),
        }
    }
}

impl Audit<'_> {
    async fn judge(&self, held: &mut Held) -> Result<Finding> {
        if self.gateway.is_tampered(self.sealed).await? {
            return self.refuse(reasons::tampered()).await;
        }
        match self.gateway.reserve_action(self.caller, &self.sealed.settings.limits).await? {
            Ok(reservation) => held.reservation = Some(reservation),
            Err(reason) => return self.refuse(reason).await,
        }
        match &self.request.approval_id {
            Some(id) if !self.monitors() => Box::pin(self.redeem(id, held)).await,
            _ => self.ask().await,
        }
    }

    /// A refusal that says nothing about the call itself, so its node stays as it is.
    async fn refuse(&self, reason: Reason) -> Result<Finding> {
        if self.monitors() {
            return Box::pin(self.bind(Consent::Rules, Some(&reason))).await;
        }
        Ok(Finding::new((Outcome::Deny, reason)))
    }

    fn monitors(&self) -> bool {
        self.sealed.settings.policy.mode == Mode::Monitor
    }
}

impl Finding {
    fn new((outcome, reason): (Outcome, Reason)) -> Self {
        Self {
            outcome,
            reason,
            node_id: None,
            ticket: None,
            asks_anew: false,
            denied_before_by: None,
            endorsed: Vec::new(),
            grounds: None,
        }
    }
}
