//! An approval as far as the journal tells of it, which is without its payload and its evidence.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use crate::approval::{Approval, ApprovalScope, ApprovalStatus};
use crate::config::ApprovalSettings;
use crate::gateway::fresh;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    asked: Asked,
    pub created_at: Timestamp,
    pub status: ApprovalStatus,
    decided_at: Option<Timestamp>,
    latest: Option<Change>,
}

/// The data of `approval.requested`.
#[derive(Serialize, Deserialize)]
pub(super) struct Asked {
    pub approval_id: String,
    key: String,
    action: String,
    /// Left out of a call that carries private data.
    #[serde(default)]
    payload_summary: String,
    rule: String,
    reason: String,
    plan_id: Option<String>,
    session_id: Option<String>,
    user: Option<String>,
    node_id: Option<String>,
}

/// The data of the other `approval.*` events.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Change {
    pub approval_id: String,
    decided_by: Option<String>,
    comment: Option<String>,
    scope: Option<ApprovalScope>,
    #[serde(default)]
    session_ended: bool,
}

impl Request {
    pub fn new(asked: Asked, created_at: Timestamp) -> Self {
        Self { asked, created_at, status: ApprovalStatus::Pending, decided_at: None, latest: None }
    }

    pub fn apply(&mut self, status: ApprovalStatus, change: Change, at: Timestamp) {
        if matches!(status, ApprovalStatus::Approved | ApprovalStatus::Denied) {
            self.decided_at = Some(at);
        }
        // An agent that waits can use an approval before the ruling's own event is written.
        if self.status.is_live() {
            (self.status, self.latest) = (status, Some(change));
        }
    }

    /// One that is still live comes back overdue: its use may be what a power cut took from the journal.
    pub fn into_approval(self, settings: &ApprovalSettings) -> serde_json::Result<Approval> {
        let Self { asked, created_at, status, decided_at, latest } = self;
        let Change { decided_by, comment, scope, session_ended, .. } = latest.unwrap_or_default();
        let expires_at = fresh::expiry(created_at, settings.ttl_seconds);
        let is_over = status.is_live() || status == ApprovalStatus::Expired;
        Ok(Approval {
            id: asked.approval_id,
            status,
            action: asked.action,
            payload: to_raw_value(&asked.payload_summary)?,
            params_hash: String::new(),
            rule: asked.rule,
            reason: asked.reason,
            evidence: Vec::new(),
            requested_by: asked.key,
            plan_id: asked.plan_id,
            session_id: asked.session_id,
            user: asked.user,
            node_id: asked.node_id,
            created_at,
            expires_at: if is_over { expires_at.min(fresh::now()) } else { expires_at },
            decided_by,
            decided_at,
            comment,
            scope,
            earlier_denial: None,
            session_ended,
        })
    }
}
