//! One tenant's approvals.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound::{Excluded, Unbounded};

use jiff::Timestamp;

use crate::approval::{Approval, ApprovalStatus};
use crate::store::{ApprovalQuery, Bounds, Opened};

/// Covers the maps' entries, each field's allocation and a decision's comment.
const ENTRY_BYTES: usize = 2048;

#[derive(Default)]
pub(super) struct Approvals {
    /// With its size.
    by_id: BTreeMap<String, (Approval, usize)>,
    latest_by_hash: HashMap<String, String>,
    live_by_expiry: BTreeSet<(Timestamp, String)>,
    /// The only ones that may be evicted.
    settled: BTreeSet<String>,
    live_bytes: usize,
    bytes: usize,
}

impl Approvals {
    pub fn get(&self, id: &str) -> Option<&Approval> {
        self.by_id.get(id).map(|(approval, _)| approval)
    }

    pub fn latest(&self, params_hash: &str) -> Option<&Approval> {
        self.get(self.latest_by_hash.get(params_hash)?)
    }

    pub fn open(&mut self, approval: &Approval, max_live: usize, bounds: Bounds) -> Opened {
        let is_pending = |twin: &&Approval| twin.status_at(approval.created_at) == ApprovalStatus::Pending;
        if let Some(twin) = self.latest(&approval.params_hash).filter(is_pending) {
            return Opened::Existing(Box::new(twin.clone()));
        }
        let bytes = size(approval);
        if self.live_by_expiry.len() >= max_live || self.live_bytes + bytes > bounds.bytes {
            return Opened::Full;
        }
        self.insert(approval.clone(), bytes, bounds);
        Opened::New
    }

    pub fn restore(&mut self, approval: Approval, bounds: Bounds) {
        let bytes = size(&approval);
        self.insert(approval, bytes, bounds);
    }

    fn insert(&mut self, approval: Approval, bytes: usize, bounds: Bounds) {
        self.latest_by_hash.insert(approval.params_hash.clone(), approval.id.clone());
        if approval.status.is_live() {
            self.live_by_expiry.insert((approval.expires_at, approval.id.clone()));
            self.live_bytes += bytes;
        } else {
            self.settled.insert(approval.id.clone());
        }
        self.by_id.insert(approval.id.clone(), (approval, bytes));
        self.bytes += bytes;
        while (self.by_id.len() > bounds.count || self.bytes > bounds.bytes)
            && let Some((evicted, bytes)) = self.settled.pop_first().and_then(|id| self.by_id.remove(&id))
        {
            self.bytes -= bytes;
            if self.latest_by_hash.get(&evicted.params_hash) == Some(&evicted.id) {
                self.latest_by_hash.remove(&evicted.params_hash);
            }
        }
    }

    pub fn update<T>(&mut self, id: &str, mut change: impl FnMut(&mut Approval) -> T) -> Option<(Approval, T)> {
        let (approval, bytes) = self.by_id.get_mut(id)?;
        let outcome = change(approval);
        if !approval.status.is_live() && self.live_by_expiry.remove(&(approval.expires_at, id.to_owned())) {
            self.live_bytes -= *bytes;
            self.settled.insert(id.to_owned());
        }
        Some((approval.clone(), outcome))
    }

    pub fn list(&self, query: &ApprovalQuery) -> Vec<Approval> {
        let cursor = query.after.as_deref().map_or(Unbounded, Excluded);
        let ordered: Box<dyn Iterator<Item = _>> = match query.newest_first {
            true => Box::new(self.by_id.range::<str, _>((Unbounded, cursor)).rev()),
            false => Box::new(self.by_id.range::<str, _>((cursor, Unbounded))),
        };
        let wanted = |approval: &&Approval| query.status.is_none_or(|status| approval.status == status);
        ordered.map(|(_, (approval, _))| approval).filter(wanted).take(query.limit).cloned().collect()
    }

    pub fn overdue(&self, now: Timestamp) -> impl Iterator<Item = &String> {
        self.live_by_expiry.iter().take_while(move |(expires_at, _)| *expires_at <= now).map(|(_, id)| id)
    }

    pub fn pending(&self) -> usize {
        let live = self.live_by_expiry.iter().filter_map(|(_, id)| self.get(id));
        live.filter(|approval| approval.status == ApprovalStatus::Pending).count()
    }
}

fn size(approval: &Approval) -> usize {
    ENTRY_BYTES + serde_json::to_vec(approval).map_or(0, |text| text.len())
}
