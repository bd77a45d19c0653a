//! The session of an MCP client that names no plan. Its user says nothing there, but its outputs are labelled.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Caller, Channel, CompileRequest, Gateway, Result};
use crate::session::{Output, Session, Source};
use crate::store::{Address, Record};

/// A note expires unless it is written, and writing it at every call would cost more than the call's audit.
const RENEW_AFTER: SignedDuration = SignedDuration::from_secs(60);

/// How much of its latest text a session hands to the one that takes its place.
const MAX_CARRIED_BYTES: usize = 4 << 20;

#[derive(Default, Serialize, Deserialize)]
struct OwnSession {
    plan_id: String,
    renewed_at: Timestamp,
}

impl Record for OwnSession {
    const KIND: &str = "own-session";
}

impl Gateway {
    /// The plan of a client's MCP session, or of its key if it has none.
    ///
    /// Such a client cannot start anew, so a session that is nearly full is replaced.
    pub(super) async fn own_plan(&self, caller: &Caller, mcp_session: Option<&str>) -> Result<String> {
        let (sealed, name, now) = (self.sealed(), mcp_session.unwrap_or_default(), Timestamp::now());
        let (keeping, limit) = (sealed.session_keeping(), sealed.settings.plans.provenance_bytes.get());
        let known: OwnSession = self.note(caller, name).await?.unwrap_or_default();
        let handover = |session: &Session| {
            (session.bytes() > limit / 4 * 3).then(|| session.labels.latest_texts(MAX_CARRIED_BYTES.min(limit / 64)))
        };
        let found = match known.plan_id.as_str() {
            "" => None,
            id => self.store.read_session(Address { tenant: &caller.tenant, id }, keeping, handover).await?,
        };
        let is_fresh =
            now.duration_since(known.renewed_at).unsigned_abs() < RENEW_AFTER.unsigned_abs().min(keeping.idle / 10);
        let plan_id = match found {
            Some(None) if is_fresh => return Ok(known.plan_id),
            Some(None) => known.plan_id.clone(),
            carried => Box::pin(self.begin_own_session(caller, carried.flatten().unwrap_or_default(), limit)).await?,
        };
        // Of racing first calls, all join the session of the one that gets here first.
        let renew = |note: &mut OwnSession| {
            if note.plan_id == known.plan_id || note.plan_id.is_empty() {
                note.plan_id.clone_from(&plan_id);
            }
            note.renewed_at = now;
            note.plan_id.clone()
        };
        self.update_note(caller, name, renew).await
    }

    async fn begin_own_session(&self, caller: &Caller, carried: Vec<String>, limit: usize) -> Result<String> {
        let stored =
            self.compile(caller, CompileRequest { channel: Channel::Mcp, ..CompileRequest::default() }).await?;
        if !carried.is_empty() {
            let value = Some(serde_json::Value::from(carried).into());
            let output = Output { audit_id: String::new(), value, is_error: false, is_flagged: false };
            let add = |session: &Session| {
                (session.outside_fact(Source::outside("an earlier output"), output.clone(), limit), ())
            };
            self.update_session(&caller.tenant, &stored.plan.plan_id, add).await?;
        }
        Ok(stored.plan.plan_id.clone())
    }
}
