//! The answer to an audited call.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::approval::Unusable;
use crate::decide::{Layer, Reason};

#[derive(Debug, Serialize, ToSchema)]
pub struct Decision {
    pub decision: Outcome,
    /// The layer that decided.
    pub layer: Layer,
    /// A stable id.
    pub rule: Cow<'static, str>,
    /// A sentence that a model or a person can act on.
    pub reason: Cow<'static, str>,
    /// Names this decision in the journal, and the call when its output is reported.
    pub audit_id: String,
    pub policy_digest: String,
    /// The node of the plan that this call is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    /// With `approval_required`: what to wait for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Ticket>,
    /// In monitor mode: what enforcing would have given. `layer`, `rule` and `reason` then explain this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_decide: Option<Outcome>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Allow,
    Deny,
    ApprovalRequired,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Ticket {
    pub id: String,
    pub expires_at: Timestamp,
}

impl Decision {
    /// What the layers gave, also in monitor mode.
    pub fn judged(&self) -> Outcome {
        self.would_decide.unwrap_or(self.decision)
    }
}

/// The reasons that the gateway gives itself. Those of the rules and the plan layer stand beside their code.
pub(super) mod reasons {
    use super::{Layer, Reason, Unusable};

    pub fn tampered() -> Reason {
        let text =
            "The gateway's config changed after it was sealed. An operator must restore it, or load it with SIGHUP.";
        Reason::new(Layer::Seal, "policy_tampered", text)
    }

    pub fn allowed(has_plan: bool, is_node: bool) -> Reason {
        match (has_plan, is_node) {
            (_, true) => Reason::new(Layer::Plan, "in_plan", "The call is a node of the plan."),
            (true, _) => Reason::new(Layer::Plan, "fits_request", "The call fits what the user asked for."),
            _ => Reason::new(Layer::Core, "no_objection", "No rule objects to this call."),
        }
    }

    pub fn cleared() -> Reason {
        Reason::new(Layer::Plan, "already_allowed", "Hooks or the model proxy have just allowed this call.")
    }

    pub fn approved(by: &str) -> Reason {
        Reason::new(Layer::Approval, "approval_granted", format!("Approved by {by}."))
    }

    pub fn unusable(cause: Unusable) -> Reason {
        let (rule, text) = match cause {
            Unusable::Pending => {
                ("approval_pending", "A human has not decided yet. Wait for the approval, then ask again.")
            }
            Unusable::Unknown => ("approval_unknown", "This approval does not exist. Ask again without approval_id."),
            Unusable::Mismatch => (
                "approval_mismatch",
                "This approval is for another action, payload, plan or key. Send exactly the call that was approved.",
            ),
            Unusable::Denied => ("approval_denied", "A human refused this call. Do not try it again."),
            Unusable::Expired => ("approval_expired", "This approval has expired. Ask again without approval_id."),
            Unusable::Consumed => ("approval_consumed", "This approval has been used. Each one allows a single call."),
        };
        Reason::new(Layer::Approval, rule, text)
    }
}
