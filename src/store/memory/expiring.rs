//! A map whose entries expire, and leave oldest first when it is past its bounds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::store::Bounds;

/// What the two maps spend on an entry.
const ENTRY_BYTES: usize = 192;

pub(super) struct ExpiringMap<T> {
    slots: HashMap<Arc<str>, Slot<T>>,
    by_age: BTreeMap<u64, Arc<str>>,
    inserted: u64,
    bytes: usize,
}

struct Slot<T> {
    value: T,
    age_rank: u64,
    bytes: usize,
    expires: Instant,
}

impl<T> Default for ExpiringMap<T> {
    fn default() -> Self {
        Self { slots: HashMap::new(), by_age: BTreeMap::new(), inserted: 0, bytes: 0 }
    }
}

impl<T> ExpiringMap<T> {
    pub fn get(&self, id: &str) -> Option<&T> {
        self.slots.get(id).filter(|slot| Instant::now() < slot.expires).map(|slot| &slot.value)
    }

    /// Adds or replaces an entry, which becomes the newest.
    pub fn insert(&mut self, id: &str, bytes: usize, ttl: Duration, value: T) {
        self.remove(id);
        self.inserted += 1;
        let id: Arc<str> = id.into();
        self.by_age.insert(self.inserted, id.clone());
        self.slots.insert(id.clone(), Slot { value, age_rank: self.inserted, bytes: 0, expires: Instant::now() + ttl });
        self.resize(&id, bytes);
    }

    pub fn resize(&mut self, id: &str, bytes: usize) {
        if let Some(slot) = self.slots.get_mut(id) {
            self.bytes -= slot.bytes;
            slot.bytes = ENTRY_BYTES + id.len() + bytes;
            self.bytes += slot.bytes;
        }
    }

    /// Takes the oldest entry if it has expired or the map is past its bounds. The only entry is never surplus.
    pub fn pop_surplus(&mut self, bounds: Bounds) -> Option<T> {
        let oldest = self.by_age.first_key_value()?.1.clone();
        let is_over = self.slots.len() > 1 && (self.slots.len() > bounds.count || self.bytes > bounds.bytes);
        if is_over || self.get(&oldest).is_none() { self.remove(&oldest) } else { None }
    }

    fn remove(&mut self, id: &str) -> Option<T> {
        let slot = self.slots.remove(id)?;
        self.by_age.remove(&slot.age_rank);
        self.bytes -= slot.bytes;
        Some(slot.value)
    }
}
