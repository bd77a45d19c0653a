//! What an adapter remembers under a name of its client's, such as the plan that a client's own session id stands for.

use serde_json::json;

use super::{Caller, Gateway, Result};
use crate::json::digest;
use crate::store::{Address, Bounds, Record};

/// A session leaves several behind.
const NOTES_PER_SESSION: usize = 10;

impl Gateway {
    /// A note belongs to one key, so that no key can find another's session.
    pub async fn note<R: Record>(&self, caller: &Caller, name: &str) -> Result<Option<R>> {
        Ok(self.store.record(Address { tenant: &caller.tenant, id: &address(caller, name) }).await?)
    }

    /// Changes a note atomically, and keeps it as long as an idle session. `change` may run more than once.
    pub async fn update_note<R: Record, T>(
        &self,
        caller: &Caller,
        name: &str,
        change: impl FnMut(&mut R) -> T,
    ) -> Result<T> {
        let keeping = self.sealed().session_keeping();
        let bounds =
            Bounds { count: keeping.bounds.count.saturating_mul(NOTES_PER_SESSION), bytes: keeping.bounds.bytes / 4 };
        let at = Address { tenant: &caller.tenant, id: &address(caller, name) };
        Ok(self.store.update_record(at, keeping.idle, bounds, change).await?)
    }
}

fn address(caller: &Caller, name: &str) -> String {
    digest(&json!([caller.name, name]))
}
