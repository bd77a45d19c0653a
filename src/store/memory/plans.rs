//! One tenant's plans.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use parking_lot::Mutex;

use super::expiring::ExpiringMap;
use crate::decide::binding::Ledger;
use crate::store::{Bounds, StoredPlan, time_until};

#[derive(Default)]
pub(super) struct Plans {
    entries: ExpiringMap<Arc<PlanEntry>>,
    /// How many plans hold each tool set, by its address. A set that many plans share counts once.
    tool_users: HashMap<usize, usize>,
    tool_bytes: usize,
}

pub(super) struct PlanEntry {
    pub stored: Arc<StoredPlan>,
    pub fixed_bytes: usize,
    /// Has a lock of its own, so that a large output holds up only its own plan.
    pub ledger: Mutex<Ledger>,
}

impl Plans {
    pub fn get(&self, id: &str) -> Option<&Arc<PlanEntry>> {
        self.entries.get(id)
    }

    pub fn insert(&mut self, stored: Arc<StoredPlan>, ledger: Ledger, bounds: Bounds) {
        let users = self.tool_users.entry(Arc::as_ptr(&stored.tools).addr()).or_default();
        self.tool_bytes += if *users == 0 { stored.tools.bytes } else { 0 };
        *users += 1;
        let (fixed_bytes, ledger_bytes) = (stored.bytes(), ledger.bytes());
        let entry = Arc::new(PlanEntry { stored: stored.clone(), fixed_bytes, ledger: Mutex::new(ledger) });
        self.entries.insert(
            &stored.plan.plan_id,
            fixed_bytes + ledger_bytes,
            time_until(stored.plan.expires_at),
            entry,
        );
        self.evict(bounds);
    }

    pub fn resize(&mut self, id: &str, bytes: usize, bounds: Bounds) {
        self.entries.resize(id, bytes);
        self.evict(bounds);
    }

    pub fn evict(&mut self, bounds: Bounds) {
        while let Some(evicted) =
            self.entries.pop_surplus(Bounds { bytes: bounds.bytes.saturating_sub(self.tool_bytes), ..bounds })
        {
            let tools = &evicted.stored.tools;
            if let Entry::Occupied(users) =
                self.tool_users.entry(Arc::as_ptr(tools).addr()).and_modify(|users| *users -= 1)
                && *users.get() == 0
            {
                users.remove();
                self.tool_bytes -= tools.bytes;
            }
        }
    }
}
