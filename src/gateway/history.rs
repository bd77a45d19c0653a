//! Searches the approvals that the store keeps.

use super::{ApprovalPage, Caller, Gateway, Result};
use crate::approval::{Approval, ApprovalStatus};
use crate::store::ApprovalQuery;

const BATCH: usize = 200;

/// One request looks at 10,000 approvals at most, which is all that a tenant keeps by default.
const MAX_BATCHES: usize = 50;

impl Gateway {
    /// Those that mention `text` in any letter case. Here `Approved` is all that a human approved, used or not.
    pub async fn search_approvals(&self, caller: &Caller, query: ApprovalQuery, text: &str) -> Result<ApprovalPage> {
        let (only_approved, limit) = (query.status == Some(ApprovalStatus::Approved), query.limit);
        let mut query = ApprovalQuery { status: query.status.filter(|_| !only_approved), ..query };
        let text = text.to_lowercase();
        if only_approved || !text.is_empty() {
            query.limit = BATCH;
        }
        let is_wanted = |approval: &Approval| {
            let was_approved = approval.decided_by.is_some() && approval.status != ApprovalStatus::Denied;
            (was_approved || !only_approved) && mentions(approval, &text)
        };
        let mut approvals = Vec::new();
        for _ in 0..MAX_BATCHES {
            let batch = self.approvals(caller, query.clone()).await?;
            approvals.extend(batch.approvals.into_iter().filter(is_wanted));
            query.after = batch.next;
            if approvals.len() > limit {
                approvals.truncate(limit);
                query.after = approvals.last().map(|last| last.id.clone());
            }
            if approvals.len() == limit || query.after.is_none() {
                break;
            }
        }
        Ok(ApprovalPage { approvals, next: query.after })
    }
}

fn mentions(approval: &Approval, text: &str) -> bool {
    let Approval { id, action, rule, reason, requested_by, plan_id, session_id, user, decided_by, comment, .. } =
        approval;
    let optional = [plan_id, session_id, user, decided_by, comment].into_iter().flatten();
    let mut fields = [id, action, rule, reason, requested_by].into_iter().chain(optional);
    // The payload is kept as JSON, where quotes and backslashes are escaped.
    let escaped = text.replace('\\', r"\\").replace('"', r#"\""#);
    fields.any(|field| field.to_lowercase().contains(text)) || approval.payload.get().to_lowercase().contains(&escaped)
}
