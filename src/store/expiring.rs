//! A map whose entries expire, and leave oldest first when it is past its bounds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Bounds;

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

    pub fn get_mut(&mut self, id: &str) -> Option<&mut T> {
        self.slots.get_mut(id).map(|slot| &mut slot.value)
    }

    /// Adds or replaces an entry, which becomes the newest.
    pub fn insert(&mut self, id: &str, bytes: usize, ttl: Duration, value: T) {
        self.remove(id);
        self.inserted += 1;
        let (id, bytes): (Arc<str>, _) = (id.into(), ENTRY_BYTES + id.len() + bytes);
        self.by_age.insert(self.inserted, id.clone());
        self.slots.insert(id, Slot { value, age_rank: self.inserted, bytes, expires: Instant::now() + ttl });
        self.bytes += bytes;
    }

    /// Makes an entry the newest, with a new size and at least `ttl` to live.
    pub fn renew(&mut self, id: &str, bytes: usize, ttl: Duration) {
        let left = self.slots.get(id).map(|slot| slot.expires.saturating_duration_since(Instant::now()));
        if let Some(value) = self.remove(id) {
            self.insert(id, bytes, ttl.max(left.unwrap_or_default()), value);
        }
    }

    /// Takes the oldest entry if it has expired or the map is past its bounds. The only entry is never surplus.
    pub fn pop_surplus(&mut self, bounds: Bounds) -> Option<T> {
        let oldest = self.by_age.first_key_value()?.1.clone();
        let is_over = self.slots.len() > 1 && (self.slots.len() > bounds.count || self.bytes > bounds.bytes);
        if is_over || self.get(&oldest).is_none() { self.remove(&oldest) } else { None }
    }

    pub fn remove(&mut self, id: &str) -> Option<T> {
        let slot = self.slots.remove(id)?;
        self.by_age.remove(&slot.age_rank);
        self.bytes -= slot.bytes;
        Some(slot.value)
    }
}
