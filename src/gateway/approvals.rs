//! Opens, lists, decides, consumes and expires approvals.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use utoipa::ToSchema;

use super::{Caller, Error, Gateway, Result, Sealed, fresh};
use crate::approval::{Approval, ApprovalStatus, Ruling, Unusable};
use crate::decide::mask;
use crate::events::EventType;
use crate::plan::NodeStatus;
use crate::store::{Address, ApprovalQuery, Opened};

pub const MAX_COMMENT_CHARS: usize = 1000;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRuling {
    pub decision: Ruling,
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
    pub async fn decide(&self, caller: &Caller, id: &str, ruling: &ApprovalRuling) -> Result<Approval> {
        let (at, comment) = (Address { tenant: &caller.tenant, id }, ruling.comment.as_deref());
        if comment.is_some_and(|comment| comment.chars().count() > MAX_COMMENT_CHARS) {
            return Err(Error::Invalid(format!("comment: at most {MAX_COMMENT_CHARS} characters")));
        }
        self.journal.ready()?;
        let decide = |approval: &mut Approval| approval.decide(ruling.decision, &caller.name, comment, fresh::now());
        let (approval, decided) = self.store.update_approval(at, decide).await?.ok_or_else(unknown)?;
        decided.map_err(|status| Error::Conflict(format!("id: this approval is {status}, not pending")))?;
        let kind =
            if ruling.decision == Ruling::Approve { EventType::ApprovalApproved } else { EventType::ApprovalDenied };
        self.announce(kind, at.tenant, &approval, None).await?;
        Ok(approval)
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

    pub(super) async fn consume_approval(
        &self,
        at: Address<'_>,
        params_hash: &str,
        audit_id: &str,
    ) -> Result<std::result::Result<(), Unusable>> {
        match self.store.update_approval(at, |approval| approval.consume(params_hash, fresh::now())).await? {
            None => Ok(Err(Unusable::Unknown)),
            Some((_, Err(cause))) => Ok(Err(cause)),
            Some((approval, Ok(()))) => {
                self.announce(EventType::ApprovalConsumed, at.tenant, &approval, Some(audit_id)).await.map(Ok)
            }
        }
    }

    pub(super) async fn expire_approvals(&self) -> Result<()> {
        for (tenant, id) in self.store.overdue_approvals(fresh::now()).await? {
            self.expire(Address { tenant: &tenant, id: &id }).await?;
        }
        Ok(())
    }

    async fn current_approval(&self, at: Address<'_>) -> Result<Approval> {
        let approval = self.store.approval(at).await?.ok_or_else(unknown)?;
        if approval.status_at(fresh::now()) == approval.status {
            return Ok(approval);
        }
        self.expire(at).await?.ok_or_else(unknown)
    }

    /// Whichever request or replica changes the status announces it, so an expiry is announced once.
    async fn expire(&self, at: Address<'_>) -> Result<Option<Approval>> {
        self.journal.ready()?;
        let updated = self.store.update_approval(at, |approval| approval.expire(fresh::now())).await?;
        if let Some((approval, true)) = &updated {
            self.announce(EventType::ApprovalExpired, at.tenant, approval, None).await?;
        }
        Ok(updated.map(|(approval, _)| approval))
    }

    async fn announce(&self, kind: EventType, tenant: &str, approval: &Approval, audit_id: Option<&str>) -> Result<()> {
        let fields = [
            ("approval_id", Some(approval.id.as_str())),
            ("audit_id", audit_id),
            ("key", Some(&approval.requested_by)),
            ("action", Some(&mask(&approval.action))),
            ("params_hash", Some(&approval.params_hash)),
            ("plan_id", approval.plan_id.as_deref()),
            ("session_id", approval.session_id.as_deref()),
            ("user", approval.user.as_deref()),
            ("decided_by", approval.decided_by.as_deref()),
            ("comment", approval.comment.as_deref().map(mask).as_deref()),
        ]
        .map(|(field, value)| Some((field, json!(value?))));
        self.record(kind, tenant, &fields.into_iter().flatten().collect::<Value>()).await?;

        if let (ApprovalStatus::Denied, Some(id), Some(node_id)) =
            (approval.status, &approval.plan_id, &approval.node_id)
        {
            self.mark_node(tenant, id, node_id, NodeStatus::Blocked).await?;
        }
        Ok(())
    }
}

fn unknown() -> Error {
    Error::NotFound("id: there is no such approval".into())
}
