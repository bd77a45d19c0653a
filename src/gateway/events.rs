//! Records events and pages through them.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Caller, Gateway, Result, fresh};
use crate::events::{EVERY_TENANT, Entry, EventPage, EventType, Filter};

impl Gateway {
    /// Returns once the event is in the journal. `data` must serialise as an object whose texts are bounded.
    pub async fn record(&self, kind: EventType, tenant: &str, data: &(impl Serialize + Sync)) -> Result<()> {
        let mut entry = Entry::new(&fresh::id("evt"), kind, fresh::now(), tenant, data)?;
        if let Some(shared) = self.store.shared() {
            let sealed = self.sealed();
            let tenants: BTreeSet<&str> = match tenant {
                EVERY_TENANT => sealed.settings.keys.iter().map(|key| key.tenant.as_str()).collect(),
                one => [one].into(),
            };
            entry.seq =
                Some(Box::pin(shared.publish(&entry, &Vec::from_iter(tenants), self.journal.written().seq)).await?);
        }
        Ok(self.journal.append(entry).await?)
    }

    /// A page of the caller's tenant's events, whatever tenant `filter` names.
    pub async fn events(&self, caller: &Caller, filter: Filter) -> Result<EventPage> {
        let filter = Filter { tenant: Some(caller.tenant.clone()), ..filter };
        Ok(match self.store.shared() {
            Some(shared) => shared.events(&caller.tenant, &filter).await?,
            None => self.journal.page(filter).await?,
        })
    }
}
