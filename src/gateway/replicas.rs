//! What replicas share that belongs to no tenant.

use std::time::Duration;

use super::{Gateway, Result};
use crate::events::EVERY_TENANT;
use crate::store::{Address, Bounds, Record};

/// From the last update.
const LIFETIME: Duration = Duration::from_secs(365 * 86_400);

impl Gateway {
    /// Changes the one record of its kind. `None` on the memory store, where there is nobody to share it with.
    pub async fn update_shared<R: Record, T>(&self, change: impl FnMut(&mut R) -> T) -> Result<Option<T>> {
        if self.store.shared().is_none() {
            return Ok(None);
        }
        let (at, bounds) = (Address { tenant: EVERY_TENANT, id: R::KIND }, Bounds { count: 1, bytes: usize::MAX });
        Ok(Some(self.store.update_record(at, LIFETIME, bounds, change).await?))
    }
}
