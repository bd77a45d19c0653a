//! A request for a human's decision, and the states that it passes through.
//!
//! ```text
//! pending ─► approved ◄► consumed
//!    ├─► denied  └─► expired
//!    └─► expired
//! ```
//!
//! A consumed approval goes back only at the hands of the audit that took it, if that audit allowed nothing. One
//! that a coding agent's user answers in their terminal goes from pending straight to consumed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::json;
use crate::plan::ArgumentOrigin;
use crate::tool::ActionName;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    /// Ids sort by the time of creation.
    pub id: String,
    pub status: ApprovalStatus,
    pub action: String,
    // Kept as text: a parsed megabyte of small values takes dozens in memory.
    #[schema(value_type = Value)]
    pub payload: Box<RawValue>,
    /// Hex SHA-256 over the action, the payload, the plan and the requesting key.
    pub params_hash: String,
    /// The id of the rule that asked for a human.
    pub rule: String,
    pub reason: String,
    /// Where each argument came from. Empty without a plan.
    pub evidence: Vec<ArgumentOrigin>,
    pub requested_by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// The session's end user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// What was approved. It is `call` whenever no value of `evidence` is endorsable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<ApprovalScope>,
    /// The last time that a human refused this same call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_denial: Option<Denial>,
    /// Present if it expired early, because its plan's session had expired or was evicted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub session_ended: bool,
}

/// `call` allows the call once. `session` also trusts the endorsable values of its evidence from then on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalScope {
    #[default]
    Session,
    Call,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Denial {
    pub approval_id: String,
    pub decided_by: String,
    pub decided_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    Expired,
    Consumed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Approve,
    Deny,
}

/// Why an approval does not let a call through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unusable {
    Unknown,
    Mismatch,
    Pending,
    Denied,
    Expired,
    Consumed,
}

impl ApprovalStatus {
    /// Whether the status can still change. A live approval is never evicted.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }
}

impl Approval {
    /// What an approval is bound to. Key names are unique in a tenant, and approvals are kept per tenant.
    pub fn params_hash(action: &ActionName, payload: &Value, plan_id: Option<&str>, key: &str) -> String {
        json::digest(&json!({"action": action.as_str(), "payload": payload, "plan_id": plan_id, "key": key}))
    }

    /// Records a human's decision, or gives the status that prevents it.
    pub fn decide(
        &mut self,
        ruling: Ruling,
        scope: ApprovalScope,
        by: &str,
        comment: Option<&str>,
        now: Timestamp,
    ) -> Result<(), ApprovalStatus> {
        match self.status_at(now) {
            ApprovalStatus::Pending => {}
            other => return Err(other),
        }
        self.status = if ruling == Ruling::Approve { ApprovalStatus::Approved } else { ApprovalStatus::Denied };
        (self.decided_by, self.decided_at, self.comment) = (Some(by.to_owned()), Some(now), comment.map(str::to_owned));
        let scope = if self.endorsable().next().is_some() { scope } else { ApprovalScope::Call };
        self.scope = (ruling == Ruling::Approve).then_some(scope);
        Ok(())
    }

    /// The values that an approval for the session makes trusted.
    pub fn endorsable(&self) -> impl Iterator<Item = &ArgumentOrigin> {
        self.evidence.iter().filter(|value| value.endorsable)
    }

    /// Its own denial, or else the one that it came after.
    pub fn last_denial(&self) -> Option<Denial> {
        if self.status != ApprovalStatus::Denied {
            return self.earlier_denial.clone();
        }
        Some(Denial {
            approval_id: self.id.clone(),
            decided_by: self.decided_by.clone()?,
            decided_at: self.decided_at?,
            comment: self.comment.clone(),
        })
    }

    /// Whether the call with this hash could be let through now.
    pub fn covers(&self, params_hash: &str, now: Timestamp) -> Result<(), Unusable> {
        match self.status_at(now) {
            ApprovalStatus::Expired => Err(Unusable::Expired),
            // One that was read back from the journal has no hash, and is never live.
            status if self.params_hash != params_hash && (status.is_live() || !self.params_hash.is_empty()) => {
                Err(Unusable::Mismatch)
            }
            ApprovalStatus::Approved => Ok(()),
            ApprovalStatus::Pending => Err(Unusable::Pending),
            ApprovalStatus::Denied => Err(Unusable::Denied),
            ApprovalStatus::Consumed => Err(Unusable::Consumed),
        }
    }

    pub fn consume(&mut self, params_hash: &str, now: Timestamp) -> Result<(), Unusable> {
        self.covers(params_hash, now).inspect(|()| self.status = ApprovalStatus::Consumed)
    }

    /// For a call that a human let run elsewhere. It is never approved on the way, so it lets no other call through.
    pub fn close_as_used(&mut self, by: &str, now: Timestamp) -> bool {
        if self.status == ApprovalStatus::Pending {
            (self.decided_by, self.decided_at, self.scope) = (Some(by.into()), Some(now), Some(ApprovalScope::Call));
        }
        let closes = self.status.is_live();
        if closes {
            self.status = ApprovalStatus::Consumed;
        }
        closes
    }

    /// Undoes `consume`.
    pub fn give_back(&mut self) {
        if self.status == ApprovalStatus::Consumed {
            self.status = ApprovalStatus::Approved;
        }
    }

    /// As `expire`, for one whose session is gone.
    pub fn end_with_session(&mut self) -> bool {
        let ends = self.status.is_live();
        if ends {
            (self.status, self.session_ended) = (ApprovalStatus::Expired, true);
        }
        ends
    }

    /// Whether this call is the one that ended it.
    pub fn expire(&mut self, now: Timestamp) -> bool {
        let status = self.status_at(now);
        std::mem::replace(&mut self.status, status) != status
    }

    pub fn status_at(&self, now: Timestamp) -> ApprovalStatus {
        if self.status.is_live() && now >= self.expires_at { ApprovalStatus::Expired } else { self.status }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn pending() -> Approval {
        let approval = json!({
            "id": "a", "status": "pending", "action": "DEPLOY", "payload": "prod", "params_hash": "h", "rule": "r",
            "reason": "", "evidence": [], "requested_by": "bot", "created_at": at(0), "expires_at": at(300),
        });
        serde_json::from_str(&approval.to_string()).unwrap()
    }

    #[test]
    fn an_approval_is_used_once_and_a_mismatch_does_not_use_it() {
        let mut approval = pending();
        assert_eq!(approval.consume("h", at(1)), Err(Unusable::Pending));
        approval.decide(Ruling::Approve, ApprovalScope::Call, "ana", None, at(2)).unwrap();
        assert_eq!(
            approval.decide(Ruling::Deny, ApprovalScope::Call, "bo", None, at(3)),
            Err(ApprovalStatus::Approved)
        );
        assert_eq!(approval.consume("other", at(4)), Err(Unusable::Mismatch));
        assert_eq!(approval.consume("h", at(5)), Ok(()));
        assert_eq!(approval.consume("h", at(6)), Err(Unusable::Consumed));
        assert!(!approval.expire(at(999)));
    }

    #[test]
    fn the_ttl_runs_from_creation_and_ends_once() {
        let mut approval = pending();
        assert_eq!(
            approval.decide(Ruling::Approve, ApprovalScope::Call, "ana", None, at(300)),
            Err(ApprovalStatus::Expired)
        );
        approval.decide(Ruling::Approve, ApprovalScope::Call, "ana", None, at(299)).unwrap();
        assert_eq!(approval.consume("h", at(300)), Err(Unusable::Expired));
        assert_eq!(
            [approval.expire(at(299)), approval.expire(at(300)), approval.expire(at(301))],
            [false, true, false]
        );
    }
}
