//! Sessions in this process, with their plans: the store itself, or this replica's copies of what Redis holds.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, RwLock};

use super::expiring::ExpiringMap;
use super::{Address, Bounds, Keeping, StoredPlan};
use crate::session::Session;

/// Each has a lock of its own, so that a large output holds up only its own session.
pub(super) type SharedSession = Arc<tokio::sync::Mutex<LocalSession>>;

#[derive(Default)]
pub(super) struct LocalSession {
    pub session: Session,
    /// When the last round trip began that renewed it in Redis and found this copy whole.
    pub confirmed_at: Option<Instant>,
}

/// An address here is that of a session. Tenants come from the configured keys, which bounds the map.
#[derive(Default)]
pub(super) struct Sessions(RwLock<HashMap<String, Arc<Mutex<Tenant>>>>);

#[derive(Default)]
struct Tenant {
    slots: ExpiringMap<Slot>,
    /// How many plans hold each tool set, by its address. A set that many plans share counts once.
    tool_users: HashMap<usize, usize>,
    tool_bytes: usize,
}

#[derive(Default)]
struct Slot {
    session: SharedSession,
    plans: HashMap<String, Arc<StoredPlan>>,
}

impl Sessions {
    pub fn get(&self, at: Address) -> Option<SharedSession> {
        self.tenant(at.tenant).lock().slots.get(at.id).map(|slot| slot.session.clone())
    }

    pub fn plan(&self, at: Address, plan_id: &str) -> Option<Arc<StoredPlan>> {
        self.tenant(at.tenant).lock().slots.get(at.id)?.plans.get(plan_id).cloned()
    }

    /// The session, which is empty if it was not here.
    pub fn open(&self, at: Address, keeping: Keeping) -> SharedSession {
        let tenant = self.tenant(at.tenant);
        let mut tenant = tenant.lock();
        if let Some(slot) = tenant.slots.get(at.id) {
            return slot.session.clone();
        }
        tenant.remove(at.id);
        let session = SharedSession::default();
        tenant.slots.insert(at.id, 0, keeping.idle, Slot { session: session.clone(), ..Slot::default() });
        session
    }

    pub fn add_plan(&self, at: Address, stored: &Arc<StoredPlan>) {
        let tenant = self.tenant(at.tenant);
        let Tenant { slots, tool_users, tool_bytes } = &mut *tenant.lock();
        if let Some(Entry::Vacant(place)) =
            slots.get_mut(at.id).map(|slot| slot.plans.entry(stored.plan.plan_id.clone()))
        {
            place.insert(stored.clone());
            let users = tool_users.entry(Arc::as_ptr(&stored.tools).addr()).or_default();
            *tool_bytes += if *users == 0 { stored.tools.bytes } else { 0 };
            *users += 1;
        }
    }

    /// Makes it the last to expire and to be evicted.
    pub fn renew(&self, at: Address, bytes: usize, keeping: Keeping) {
        let tenant = self.tenant(at.tenant);
        let evicted = {
            let mut tenant = tenant.lock();
            tenant.slots.renew(at.id, bytes, keeping.idle);
            tenant.evict(keeping.bounds)
        };
        // A large session takes a while to free, which others need not wait for.
        drop(evicted);
    }

    pub fn remove(&self, at: Address) {
        self.tenant(at.tenant).lock().remove(at.id);
    }

    pub fn sweep(&self) {
        self.0.read().values().for_each(|tenant| drop(tenant.lock().evict(Bounds::NONE)));
    }

    fn tenant(&self, name: &str) -> Arc<Mutex<Tenant>> {
        let known = self.0.read().get(name).cloned();
        known.unwrap_or_else(|| self.0.write().entry(name.to_owned()).or_default().clone())
    }
}

impl Tenant {
    fn remove(&mut self, id: &str) {
        if let Some(slot) = self.slots.remove(id) {
            self.release_tools(&slot);
        }
    }

    fn evict(&mut self, bounds: Bounds) -> Vec<Slot> {
        let mut evicted = Vec::new();
        while let Some(slot) =
            self.slots.pop_surplus(Bounds { bytes: bounds.bytes.saturating_sub(self.tool_bytes), ..bounds })
        {
            self.release_tools(&slot);
            evicted.push(slot);
        }
        evicted
    }

    fn release_tools(&mut self, slot: &Slot) {
        for tools in slot.plans.values().map(|stored| &stored.tools) {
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
