//! Small records in Redis, each rewritten whole.

use std::hash::BuildHasher;
use std::time::Duration;

use redis::{Script, ScriptInvocation};
use tokio::sync::{Mutex, MutexGuard};

use super::{RedisStore, milliseconds};
use crate::store::{Address, Bounds, Keeping, Result, StoreError};

const TURNSTILES: usize = 256;
/// A swap is lost only to another replica that won, so this many losses in a row are rare.
pub(super) const MAX_SWAPS: u32 = 64;

/// Updates to one record take turns here, so that only replicas race each other.
pub(super) struct Records([Mutex<()>; TURNSTILES]);

impl Default for Records {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::new(())))
    }
}

impl Records {
    #[expect(clippy::indexing_slicing, reason = "the index is a remainder of the length")]
    async fn turn(&self, id: &str) -> MutexGuard<'_, ()> {
        self.0[rustc_hash::FxBuildHasher.hash_one(id) as usize % TURNSTILES].lock().await
    }
}

impl RedisStore {
    pub(in crate::store) async fn record(&self, kind: &str, at: Address<'_>) -> Result<Option<String>> {
        self.query(redis::cmd("HGET").arg(self.record_key(kind, at)).arg("state")).await
    }

    /// Reads, rewrites and swaps until no other replica got in between.
    pub(in crate::store) async fn update_record<T>(
        &self,
        kind: &str,
        at: Address<'_>,
        ttl: Duration,
        bounds: Bounds,
        mut rewrite: impl FnMut(Option<&str>) -> Result<(String, T)>,
    ) -> Result<T> {
        let _turn = self.records.turn(at.id).await;
        for lost in 0..MAX_SWAPS {
            let read = redis::cmd("HMGET").arg(self.record_key(kind, at)).arg("version").arg("state").take();
            let (version, state): (Option<String>, Option<String>) = self.query(&read).await?;
            let (state, outcome) = rewrite(state.as_deref())?;
            let mut swap = self.record_script(&self.scripts.swap_record, kind, at, Some(Keeping { idle: ttl, bounds }));
            if self.invoke(swap.arg(version.unwrap_or_default()).arg(rand::random::<u64>()).arg(state)).await? {
                return Ok(outcome);
            }
            back_off(lost).await;
        }
        Err(StoreError::Contended)
    }

    /// A script that opens with `keep.lua`, with the keys and arguments for that.
    pub(super) fn record_script<'s>(
        &self,
        script: &'s Script,
        kind: &str,
        at: Address,
        keeping: Option<Keeping>,
    ) -> ScriptInvocation<'s> {
        let (ttl, bounds) = keeping.map_or((0, Bounds::NONE), |keeping| (milliseconds(keeping.idle), keeping.bounds));
        let mut script = script.key(self.record_key(kind, at));
        script.key(self.key(&["by-expiry", kind, at.tenant])).key(self.key(&["sizes", kind, at.tenant]));
        script
            .arg(self.record_key(kind, Address { id: "", ..at }))
            .arg(at.id)
            .arg(ttl)
            .arg(bounds.count)
            .arg(bounds.bytes);
        script
    }

    pub(super) fn record_key(&self, kind: &str, at: Address) -> String {
        self.key(&["record", kind, at.tenant, at.id])
    }
}

/// Waits a little longer after each race that was lost, and not at all after the first.
pub(super) async fn back_off(lost: u32) {
    if lost > 0 {
        tokio::time::sleep(Duration::from_micros(rand::random_range(0..=500 * u64::from(lost)))).await;
    }
}
