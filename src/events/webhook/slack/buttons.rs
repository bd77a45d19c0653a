//! The buttons on a request for approval. Each carries a tag, so that a click counts only for a button that was sent.

use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::approval::Ruling;

const APPROVE: &str = "approve";
const DENY: &str = "deny";

#[derive(Clone)]
pub struct Buttons(pub(super) Hmac<Sha256>);

impl Buttons {
    pub(super) fn block(&self, tenant: &str, approval_id: &str, may_approve: bool) -> Value {
        let button = |action: &str, label: &str, style: &str| {
            let tag = hex::encode(self.mac(action, tenant, approval_id).finalize().into_bytes());
            json!({
                "type": "button", "action_id": action, "style": style, "text": {"type": "plain_text", "text": label},
                "value": format!("{tenant}:{approval_id}:{tag}"),
            })
        };
        let approve = may_approve.then(|| button(APPROVE, "Approve", "primary"));
        let buttons: Vec<Value> = approve.into_iter().chain([button(DENY, "Deny", "danger")]).collect();
        json!({"type": "actions", "elements": buttons})
    }

    /// The ruling, the tenant and the approval's id, if this is a button of ours.
    pub(super) fn read<'a>(&self, action: &str, value: &'a str) -> Option<(Ruling, &'a str, &'a str)> {
        let (subject, tag) = value.rsplit_once(':')?;
        let (tenant, approval_id) = subject.split_once(':')?;
        let ruling = match action {
            APPROVE => Ruling::Approve,
            DENY => Ruling::Deny,
            _ => return None,
        };
        self.mac(action, tenant, approval_id).verify_slice(&hex::decode(tag).ok()?).ok()?;
        Some((ruling, tenant, approval_id))
    }

    /// What Slack signs with the same secret starts with `v0:`, so neither tag can pass for the other.
    fn mac(&self, action: &str, tenant: &str, approval_id: &str) -> Hmac<Sha256> {
        self.0.clone().chain_update(format!("intentgate-button:{action}:{tenant}:{approval_id}"))
    }
}
