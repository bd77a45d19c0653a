//! Plans and records in Redis.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use moka::sync::Cache;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard};

use super::{RedisStore, milliseconds};
use crate::config::MEBIBYTE;
use crate::decide::binding::Ledger;
use crate::plan::Plan;
use crate::store::{Address, Bounds, Result, StoreError, StoredPlan, ToolCache, time_until};

const PLAN: &str = "plan";
const PLAN_CACHE_BYTES: u64 = 32 * MEBIBYTE as u64;
const TURNSTILES: usize = 256;
/// A swap is lost only to another replica that won, so this many losses in a row are rare.
const MAX_SWAPS: u32 = 64;

/// This replica's side of the records.
pub(super) struct Records {
    /// Plans never change, so they are read once. Whether one still exists is learnt from its ledger.
    plans: Cache<String, Arc<StoredPlan>>,
    /// Updates to one record take turns here, so that only replicas race each other.
    turnstiles: [Mutex<()>; TURNSTILES],
}

#[derive(Serialize, Deserialize)]
struct Fixed<P, T> {
    plan: P,
    tools: T,
}

/// A record's next content. A `ttl` of `None` keeps its expiry.
struct Write<'a> {
    state: &'a str,
    fixed: &'a str,
    ttl: Option<Duration>,
    bounds: Bounds,
}

impl Default for Records {
    fn default() -> Self {
        let weigh =
            |_: &String, plan: &Arc<StoredPlan>| (plan.bytes() + plan.tools.bytes).try_into().unwrap_or(u32::MAX);
        let plans = Cache::builder().weigher(weigh).max_capacity(PLAN_CACHE_BYTES).build();
        Self { plans, turnstiles: std::array::from_fn(|_| Mutex::new(())) }
    }
}

impl Records {
    #[expect(clippy::indexing_slicing, reason = "the index is a remainder of the length")]
    async fn turn(&self, id: &str) -> MutexGuard<'_, ()> {
        self.turnstiles[rustc_hash::FxBuildHasher.hash_one(id) as usize % TURNSTILES].lock().await
    }
}

impl RedisStore {
    pub(in crate::store) async fn insert_plan(
        &self,
        tenant: &str,
        stored: Arc<StoredPlan>,
        ledger: Ledger,
        bounds: Bounds,
    ) -> Result<()> {
        let at = Address { tenant, id: &stored.plan.plan_id };
        let fixed = serde_json::to_string(&Fixed { plan: &stored.plan, tools: &stored.tools.source })?;
        let (state, ttl) = (serde_json::to_string(&ledger)?, Some(time_until(stored.plan.expires_at)));
        self.swap(PLAN, at, None, Write { state: &state, fixed: &fixed, ttl, bounds }).await?;
        self.records.plans.insert(self.record_key(PLAN, at), stored.clone());
        Ok(())
    }

    pub(in crate::store) async fn plan(&self, at: Address<'_>, tools: &ToolCache) -> Result<Option<Arc<StoredPlan>>> {
        let key = self.record_key(PLAN, at);
        if let Some(stored) = self.records.plans.get(&key) {
            return Ok(Some(stored));
        }
        let Some(text) = self.query::<Option<String>>(redis::cmd("HGET").arg(&key).arg("fixed")).await? else {
            return Ok(None);
        };
        let fixed: Fixed<Plan, String> = serde_json::from_str(&text)?;
        let stored = Arc::new(StoredPlan { plan: fixed.plan, tools: tools.load(&fixed.tools)? });
        self.records.plans.insert(key, stored.clone());
        Ok(Some(stored))
    }

    pub(in crate::store) async fn update_ledger<T>(
        &self,
        at: Address<'_>,
        bounds: Bounds,
        mut change: impl FnMut(&mut Ledger) -> T,
    ) -> Result<Option<T>> {
        let rewrite = |state: Option<&str>| {
            let Some(state) = state else { return Ok((None, None)) };
            let mut ledger: Ledger = serde_json::from_str(state)?;
            let outcome = change(&mut ledger);
            Ok((Some(serde_json::to_string(&ledger)?).filter(|changed| changed != state), Some(outcome)))
        };
        self.update(PLAN, at, None, bounds, rewrite).await
    }

    pub(in crate::store) async fn record(&self, kind: &str, at: Address<'_>) -> Result<Option<String>> {
        self.query(redis::cmd("HGET").arg(self.record_key(kind, at)).arg("state")).await
    }

    pub(in crate::store) async fn update_record<T>(
        &self,
        kind: &str,
        at: Address<'_>,
        ttl: Duration,
        bounds: Bounds,
        mut rewrite: impl FnMut(Option<&str>) -> Result<(String, T)>,
    ) -> Result<T> {
        self.update(kind, at, Some(ttl), bounds, |state| rewrite(state).map(|(state, outcome)| (Some(state), outcome)))
            .await
    }

    /// Reads, rewrites and swaps until no other replica got in between. A rewrite to `None` stores nothing.
    async fn update<T>(
        &self,
        kind: &str,
        at: Address<'_>,
        ttl: Option<Duration>,
        bounds: Bounds,
        mut rewrite: impl FnMut(Option<&str>) -> Result<(Option<String>, T)>,
    ) -> Result<T> {
        let _turn = self.records.turn(at.id).await;
        for lost in 0..MAX_SWAPS {
            let read = redis::cmd("HMGET").arg(self.record_key(kind, at)).arg("version").arg("state").take();
            let (version, state): (Option<String>, Option<String>) = self.query(&read).await?;
            let (state, outcome) = rewrite(state.as_deref())?;
            let Some(state) = state else { return Ok(outcome) };
            if self.swap(kind, at, version, Write { state: &state, fixed: "", ttl, bounds }).await? {
                return Ok(outcome);
            }
            tokio::time::sleep(Duration::from_micros(rand::random_range(0..=500 * u64::from(lost)))).await;
        }
        Err(StoreError::Contended)
    }

    async fn swap(&self, kind: &str, at: Address<'_>, expected: Option<String>, write: Write<'_>) -> Result<bool> {
        let mut script = self.scripts.swap_record.key(self.record_key(kind, at));
        script.key(self.key(&["by-expiry", kind, at.tenant])).key(self.key(&["sizes", kind, at.tenant]));
        script.arg(self.record_key(kind, Address { id: "", ..at })).arg(at.id);
        script.arg(expected.unwrap_or_default()).arg(rand::random::<u64>()).arg(write.state).arg(write.fixed);
        script.arg(write.ttl.map_or(0, milliseconds)).arg(write.bounds.count).arg(write.bounds.bytes);
        self.invoke(&script).await
    }

    fn record_key(&self, kind: &str, at: Address) -> String {
        self.key(&["record", kind, at.tenant, at.id])
    }
}
