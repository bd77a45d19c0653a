//! Lets the MCP proxy know of a call that hooks or the model proxy have just allowed, so that nobody is asked twice.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{AuditRequest, Caller, Gateway, Result};
use crate::json::digest;
use crate::store::Record;
use crate::tool::ActionName;

/// The agent may show a prompt of its own before it makes the call.
const LIFETIME: SignedDuration = SignedDuration::from_secs(300);

/// For calls that are all the same.
const MAX_HELD: usize = 16;

/// On whose word a call was allowed. It counts once, for the same key, tool and arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Clearance {
    /// That of a session which has the user's words.
    Session,
    Human,
}

#[derive(Default, Serialize, Deserialize)]
struct Clearances(Vec<(Timestamp, Clearance)>);

impl Record for Clearances {
    const KIND: &str = "clearance";
}

impl Gateway {
    /// For a call that a session has allowed, under the agent's `action`. Does nothing unless the proxy has that tool.
    pub async fn clear_for_proxy(&self, caller: &Caller, action: &str, payload: &Value, is_by_human: bool) {
        let Some(tool) = self.proxied_tool(&caller.tenant, action) else { return };
        let clearance = if is_by_human { Clearance::Human } else { Clearance::Session };
        let add = |Clearances(held): &mut Clearances| {
            held.drain(..(held.len() + 1).saturating_sub(MAX_HELD));
            held.push((Timestamp::now(), clearance));
        };
        // The call is allowed and recorded already. Without this, the proxy only asks again.
        if let Err(error) = self.update_note(caller, &name(&tool, payload), add).await {
            tracing::warn!(%error, "the MCP proxy could not be told of an allowed call");
        }
    }

    pub(super) async fn take_clearance(&self, caller: &Caller, request: &AuditRequest) -> Result<Option<Clearance>> {
        let (name, now) = (name(&ActionName::new(&request.action), &request.payload), Timestamp::now());
        if self.note(caller, &name).await?.is_none_or(|Clearances(held)| held.is_empty()) {
            return Ok(None);
        }
        let take = |Clearances(held): &mut Clearances| {
            held.retain(|(at, _)| now.duration_since(*at) < LIFETIME);
            held.pop().map(|(_, clearance)| clearance)
        };
        self.update_note(caller, &name, take).await
    }
}

fn name(tool: &ActionName, payload: &Value) -> String {
    digest(&json!([tool.as_str(), payload]))
}
