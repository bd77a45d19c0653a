//! The store of a single gateway. A restart forgets it, and what is forgotten denies.

mod approvals;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};

use self::approvals::Approvals;
use super::expiring::ExpiringMap;
use super::{Address, ApprovalQuery, Bounds, Opened, Result};
use crate::approval::Approval;

/// Tenants and counter names come from the configured keys, which bounds both maps.
#[derive(Default)]
pub(super) struct MemoryStore {
    tenants: RwLock<HashMap<String, Arc<Tenant>>>,
    counters: Mutex<HashMap<String, Counter>>,
}

#[derive(Default)]
struct Tenant {
    approvals: Mutex<Approvals>,
    records: Mutex<HashMap<&'static str, ExpiringMap<String>>>,
}

struct Counter {
    value: i64,
    ends: Instant,
}

impl MemoryStore {
    pub fn count(&self, name: &str, amount: i64, window: Duration) -> i64 {
        let (mut counters, now) = (self.counters.lock(), Instant::now());
        if let Some(counter) = counters.get_mut(name).filter(|counter| now < counter.ends) {
            counter.value += amount;
            return counter.value;
        }
        counters.insert(name.to_owned(), Counter { value: amount, ends: now + window });
        amount
    }

    pub fn record(&self, kind: &str, at: Address) -> Option<String> {
        self.tenant(at.tenant).records.lock().get(kind)?.get(at.id).cloned()
    }

    pub fn update_record<T>(
        &self,
        kind: &'static str,
        at: Address,
        ttl: Duration,
        bounds: Bounds,
        mut rewrite: impl FnMut(Option<&str>) -> Result<(String, T)>,
    ) -> Result<T> {
        let tenant = self.tenant(at.tenant);
        let mut records = tenant.records.lock();
        let entries = records.entry(kind).or_default();
        let (text, outcome) = rewrite(entries.get(at.id).map(String::as_str))?;
        entries.insert(at.id, text.capacity(), ttl, text);
        while entries.pop_surplus(bounds).is_some() {}
        Ok(outcome)
    }

    pub fn open_approval(&self, tenant: &str, approval: &Approval, max_live: usize, bounds: Bounds) -> Opened {
        self.tenant(tenant).approvals.lock().open(approval, max_live, bounds)
    }

    pub fn restore_approval(&self, tenant: &str, approval: Approval, bounds: Bounds) {
        self.tenant(tenant).approvals.lock().restore(approval, bounds);
    }

    pub fn approval(&self, at: Address) -> Option<Approval> {
        self.tenant(at.tenant).approvals.lock().get(at.id).cloned()
    }

    pub fn latest_approval(&self, tenant: &str, params_hash: &str) -> Option<Approval> {
        self.tenant(tenant).approvals.lock().latest(params_hash).cloned()
    }

    pub fn update_approval<T>(&self, at: Address, change: impl FnMut(&mut Approval) -> T) -> Option<(Approval, T)> {
        self.tenant(at.tenant).approvals.lock().update(at.id, change)
    }

    pub fn approvals(&self, tenant: &str, query: &ApprovalQuery) -> Vec<Approval> {
        self.tenant(tenant).approvals.lock().list(query)
    }

    pub fn overdue_approvals(&self, now: Timestamp) -> Vec<(String, String)> {
        let mut overdue = Vec::new();
        for (name, tenant) in self.tenants.read().iter() {
            overdue.extend(tenant.approvals.lock().overdue(now).map(|id| (name.clone(), id.clone())));
        }
        overdue
    }

    pub fn pending_approvals(&self) -> usize {
        self.tenants.read().values().map(|tenant| tenant.approvals.lock().pending()).sum()
    }

    pub fn sweep(&self) {
        let now = Instant::now();
        self.counters.lock().retain(|_, counter| now < counter.ends);
        for tenant in self.tenants.read().values() {
            for entries in tenant.records.lock().values_mut() {
                while entries.pop_surplus(Bounds::NONE).is_some() {}
            }
        }
    }

    fn tenant(&self, name: &str) -> Arc<Tenant> {
        let known = self.tenants.read().get(name).cloned();
        known.unwrap_or_else(|| self.tenants.write().entry(name.to_owned()).or_default().clone())
    }
}
