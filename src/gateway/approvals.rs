//! Opens, lists, decides, consumes and expires approvals.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use utoipa::ToSchema;

use super::events::Traced;
use super::{Caller, Error, Gateway, Result, Sealed, fresh, uninterrupted};
use crate::approval::{Approval, ApprovalScope, ApprovalStatus, Ruling, Unusable};
use crate::decide::{mask, summarise};
use crate::events::EventType;
use crate::plan::NodeStatus;
use crate::store::{Address, ApprovalQuery, Keeping, Opened};
use crate::telemetry::Trace;

pub const MAX_COMMENT_CHARS: usize = 1000;

/// By how much a session outlasts an approval that it is kept for.
const HOLD_MARGIN: Duration = Duration::from_secs(1);

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRuling {
    pub decision: Ruling,
    /// Left out: `session`. A denial ignores it.
    pub scope: Option<ApprovalScope>,
    #[schema(max_length = 1000)]
    pub comment: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ApprovalPage {
    pub approvals: Vec<Approval>,
    /// Pass this as `after` for the next page. Null on the last one.
    #[schema(required = true)]
    pub next: Option<String>,
}

impl Gateway {
    /// The approval, as soon as it is no longer pending or `wait` is over.
    pub async fn approval(&self, caller: &Caller, id: &str, wait: Duration) -> Result<Approval> {
        let (at, deadline) = (Address { tenant: &caller.tenant, id }, Instant::now() + wait);
        let mut place = None;
        loop {
            let changed = self.store.waiters.changed(id);
            let approval = self.current_approval(at).await?;
            if approval.status != ApprovalStatus::Pending || Instant::now() >= deadline || self.stopping.is_cancelled()
            {
                return Ok(approval);
            }
            // Thousands may wait, and none of them should hold a payload meanwhile.
            drop(approval);
            if place.is_none() {
                let detail = "this key has limits.waiting_polls requests waiting already".into();
                place =
                    Some(caller.waits.try_acquire().map_err(|_| Error::TooMany { detail, retry_after_seconds: 1 })?);
            }
            let _ = timeout_at(deadline, self.stopping.run_until_cancelled(changed)).await;
        }
    }

    pub async fn approvals(&self, caller: &Caller, query: ApprovalQuery) -> Result<ApprovalPage> {
        self.expire_approvals().await?;
        let limit = query.limit;
        let mut approvals = self.store.approvals(&caller.tenant, &ApprovalQuery { limit: limit + 1, ..query }).await?;
        let has_more = approvals.len() > limit;
        approvals.truncate(limit);
        Ok(ApprovalPage { next: approvals.last().filter(|_| has_more).map(|last| last.id.clone()), approvals })
    }

    /// The caller must be an approver or an admin.
    pub async fn decide(&self, caller: &Caller, id: &str, ruling: ApprovalRuling) -> Result<Approval> {
        let (at, ApprovalRuling { decision, scope, comment }) = (Address { tenant: &caller.tenant, id }, ruling);
        if comment.as_ref().is_some_and(|comment| comment.chars().count() > MAX_COMMENT_CHARS) {
            return Err(Error::Invalid(format!("comment: at most {MAX_COMMENT_CHARS} characters")));
        }
        // This ends one whose session is gone.
        self.current_approval(at).await?;
        let (by, scope) = (caller.name.clone(), scope.unwrap_or_default());
        let decide = move |approval: &mut Approval| {
            approval.decide(decision, scope, &by, comment.as_deref(), fresh::now()).is_ok()
        };
        match self.change_approval(at, caller.trace.clone(), decide).await?.ok_or_else(unknown)? {
            (approval, true) => Ok(approval),
            (approval, false) if approval.session_ended => Err(Error::Conflict(
                "id: this approval is expired: its plan's session has ended, so the call can no longer run".into(),
            )),
            (approval, false) => {
                Err(Error::Conflict(format!("id: this approval is {}, not pending", approval.status_at(fresh::now()))))
            }
        }
    }

    /// Closes the approval of a call that has run because its user said yes in their terminal.
    pub async fn close_in_terminal(&self, caller: &Caller, id: &str) -> Result<()> {
        let by = format!("the user of {}, in their terminal", caller.name);
        let close = move |approval: &mut Approval| approval.close_as_used(&by, fresh::now());
        self.change_approval(Address { tenant: &caller.tenant, id }, caller.trace.clone(), close).await.map(drop)
    }

    /// Returns the pending approval for this request, and whether it is the new one.
    pub(super) async fn open_approval(
        &self,
        sealed: &Sealed,
        tenant: &str,
        approval: Approval,
    ) -> Result<(Approval, bool)> {
        let max_pending = sealed.settings.approvals.max_pending.get();
        match self.store.open_approval(tenant, &approval, max_pending, sealed.approval_bounds()).await? {
            Opened::New => Ok((approval, true)),
            Opened::Existing(twin) => Ok((*twin, false)),
            Opened::Full => Err(Error::TooMany {
                detail:
                    "this tenant's open approvals have reached approvals.max_pending or approvals.max_mb_per_tenant"
                        .into(),
                retry_after_seconds: 10,
            }),
        }
    }

    /// Whoever gets the approval must announce its use, or else give it back, once.
    pub(super) async fn consume_approval(
        &self,
        at: Address<'_>,
        params_hash: &str,
    ) -> Result<std::result::Result<Approval, Unusable>> {
        let updated = self.store.update_approval(at, |approval| approval.consume(params_hash, fresh::now())).await?;
        Ok(updated.map_or(Err(Unusable::Unknown), |(approval, consumed)| consumed.map(|()| approval)))
    }

    pub(super) async fn expire_approvals(&self) -> Result<()> {
        for (tenant, id) in self.store.overdue_approvals(fresh::now()).await? {
            self.change_approval(Address { tenant: &tenant, id: &id }, Trace::default(), expire).await?;
        }
        Ok(())
    }

    /// Keeps an approval's session from idling out before the approval does. Gives false if it is gone already.
    pub(super) async fn hold_session(&self, tenant: &str, approval: &Approval) -> Result<bool> {
        let (Some(id), sealed) = (&approval.plan_id, self.sealed()) else { return Ok(true) };
        if self.find_plan(&sealed, tenant, id).await?.is_none() {
            return Ok(false);
        }
        let left: Duration = approval.expires_at.duration_since(fresh::now()).try_into().unwrap_or_default();
        let usual = sealed.session_keeping();
        let keeping = Keeping { idle: usual.idle.max(left + HOLD_MARGIN), ..usual };
        Ok(self.store.update_session(Address { tenant, id }, keeping, |_| (None, ())).await?.is_some())
    }

    async fn current_approval(&self, at: Address<'_>) -> Result<Approval> {
        let approval = self.store.approval(at).await?.ok_or_else(unknown)?;
        let end = if approval.status_at(fresh::now()) != approval.status {
            expire
        } else if approval.status.is_live() && !Box::pin(self.hold_session(at.tenant, &approval)).await? {
            Approval::end_with_session
        } else {
            return Ok(approval);
        };
        Ok(self.change_approval(at, Trace::default(), end).await?.ok_or_else(unknown)?.0)
    }

    /// `change` says whether it changed the status. Whichever request or replica did announces it, so that happens once.
    async fn change_approval(
        &self,
        at: Address<'_>,
        trace: Trace,
        change: impl FnMut(&mut Approval) -> bool + Send + 'static,
    ) -> Result<Option<(Approval, bool)>> {
        self.journal.ready()?;
        let (gateway, tenant, id) = (self.clone(), at.tenant.to_owned(), at.id.to_owned());
        uninterrupted(async move {
            let updated = gateway.store.update_approval(Address { tenant: &tenant, id: &id }, change).await?;
            if let Some((approval, true)) = &updated {
                let noted = gateway.note_refusal(&tenant, approval).await;
                gateway.announce(&tenant, approval, None, &trace).await.and(noted)?;
            }
            Ok(updated)
        })
        .await
    }

    async fn note_refusal(&self, tenant: &str, approval: &Approval) -> Result<()> {
        if approval.status != ApprovalStatus::Denied {
            return Ok(());
        }
        self.remember_denial(tenant, approval).await?;
        let (Some(id), Some(node_id)) = (&approval.plan_id, &approval.node_id) else { return Ok(()) };
        self.mark_node(tenant, id, node_id, NodeStatus::Blocked).await
    }

    /// Records the status that an approval has just been given.
    pub(super) async fn announce(
        &self,
        tenant: &str,
        approval: &Approval,
        audit_id: Option<&str>,
        trace: &Trace,
    ) -> Result<()> {
        let kind = match approval.status {
            // The audit that opens one records it.
            ApprovalStatus::Pending => return Ok(()),
            ApprovalStatus::Approved => EventType::ApprovalApproved,
            ApprovalStatus::Denied => EventType::ApprovalDenied,
            ApprovalStatus::Expired => EventType::ApprovalExpired,
            ApprovalStatus::Consumed => EventType::ApprovalConsumed,
        };
        let mut data = json!({
            "approval_id": approval.id, "audit_id": audit_id, "key": approval.requested_by,
            "action": mask(&approval.action), "params_hash": self.keyed(&approval.params_hash), "plan_id": approval.plan_id,
            "session_id": approval.session_id, "user": approval.user, "decided_by": approval.decided_by,
            "scope": approval.scope, "comment": approval.comment.as_deref().map(summarise),
            "session_ended": approval.session_ended.then_some(true),
        });
        if let Value::Object(fields) = &mut data {
            fields.retain(|_, value| !value.is_null());
        }
        self.record(kind, tenant, &Traced { data: &data, trace }).await
    }

    /// A plain hash would let whoever reads events test guesses at a payload. The signature itself stays here.
    fn keyed(&self, params_hash: &str) -> String {
        crate::json::digest(&self.signer.sign(format!("intentgate-params:{params_hash}").as_bytes()).into())
    }
}

fn expire(approval: &mut Approval) -> bool {
    approval.expire(fresh::now())
}

fn unknown() -> Error {
    Error::NotFound("id: there is no such approval".into())
}
