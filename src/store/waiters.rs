//! Wakes the requests that wait for an approval to change.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

/// Ids share a fixed set of bells, so nothing needs cleaning up. A waiter that is woken in vain looks and waits again.
const BELLS: usize = 256;

pub struct Waiters {
    bells: [Notify; BELLS],
}

impl Default for Waiters {
    fn default() -> Self {
        Self { bells: std::array::from_fn(|_| Notify::new()) }
    }
}

impl Waiters {
    /// Completes at the first `wake` after this call, so call it before looking at the approval.
    pub fn changed(&self, id: &str) -> Notified<'_> {
        self.bell(id).notified()
    }

    pub fn wake(&self, id: &str) {
        self.bell(id).notify_waiters();
    }

    pub fn wake_all(&self) {
        self.bells.iter().for_each(Notify::notify_waiters);
    }

    #[expect(clippy::indexing_slicing, reason = "the index is a remainder of the length")]
    fn bell(&self, id: &str) -> &Notify {
        &self.bells[FxBuildHasher.hash_one(id) as usize % BELLS]
    }
}
