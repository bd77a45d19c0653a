//! Requests that their clients have cancelled by id. The notice can reach any replica, so it goes to the store.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Caller, Gateway, Result};
use crate::json::digest;
use crate::store::{Address, Bounds, Record};

const BOUNDS: Bounds = Bounds { count: 10_000, bytes: usize::MAX };

/// Covers what a call does before and after its wait for a human.
const MARGIN: Duration = Duration::from_secs(60);

/// Clients use their ids again, so a notice counts only for requests that began before it.
#[derive(Default, Serialize, Deserialize)]
struct Cancellation {
    at: Timestamp,
}

impl Record for Cancellation {
    const KIND: &str = "cancellation";
}

impl Gateway {
    pub async fn cancel(&self, caller: &Caller, request_id: &Value) -> Result<()> {
        let ttl = MARGIN + Duration::from_secs(self.sealed().settings.mcp.approval_wait_seconds.into());
        let at = Address { tenant: &caller.tenant, id: &name(caller, request_id) };
        let note = |cancellation: &mut Cancellation| cancellation.at = Timestamp::now();
        Ok(self.store.update_record(at, ttl, BOUNDS, note).await?)
    }

    pub async fn is_cancelled(&self, caller: &Caller, request_id: &Value, began: Timestamp) -> Result<bool> {
        let at = Address { tenant: &caller.tenant, id: &name(caller, request_id) };
        Ok(self.store.record::<Cancellation>(at).await?.is_some_and(|cancellation| cancellation.at >= began))
    }
}

fn name(caller: &Caller, request_id: &Value) -> String {
    digest(&json!([caller.name, request_id]))
}
