//! What humans have refused in a session, for when the same call comes back under a later plan.

use std::time::Duration;

use serde_json::Value;

use super::{Gateway, Result};
use crate::approval::{Approval, Denial};
use crate::store::{Address, Bounds, Record};
use crate::tool::ActionName;

const KEPT_FOR: Duration = Duration::from_secs(86_400);
/// A comment's length is bounded, so their number bounds the bytes.
const BOUNDS: Bounds = Bounds { count: 10_000, bytes: usize::MAX };

impl Record for Denial {
    const KIND: &str = "denial";
}

impl Gateway {
    pub(super) async fn remember_denial(&self, tenant: &str, denied: &Approval) -> Result<()> {
        let (Some(session_id), Some(denial)) = (&denied.session_id, denied.last_denial()) else { return Ok(()) };
        let id = name(denied, &serde_json::from_str(denied.payload.get())?, session_id);
        let keep = |kept: &mut Denial| kept.clone_from(&denial);
        Ok(self.store.update_record(Address { tenant, id: &id }, KEPT_FOR, BOUNDS, keep).await?)
    }

    /// The last denial of the call that `asked` is for. `twin` is the last request for it under the same plan, or none.
    pub(super) async fn earlier_denial(
        &self,
        tenant: &str,
        asked: &Approval,
        payload: &Value,
        twin: Option<&Approval>,
    ) -> Result<Option<Denial>> {
        let in_session = match &asked.session_id {
            Some(session_id) => self.store.record(Address { tenant, id: &name(asked, payload, session_id) }).await?,
            None => None,
        };
        Ok(twin.and_then(Approval::last_denial).into_iter().chain(in_session).max_by_key(|denial| denial.decided_at))
    }
}

fn name(approval: &Approval, payload: &Value, session_id: &str) -> String {
    Approval::params_hash(&ActionName::new(&approval.action), payload, Some(session_id), &approval.requested_by)
}
