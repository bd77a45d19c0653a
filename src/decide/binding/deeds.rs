//! What has been done under a plan, and what humans have approved.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::argument::{Argument, Arguments};
use super::size::{self, Room};
use crate::tool::{ActionName, Effect};

/// The kind of every payment. No action has this name, since names hold no space.
const PAYMENT: &str = "any payment";

/// Digests stand in for values, so that each entry has one size and holds no credential.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Deeds {
    /// How often each kind of deed was done.
    counts: BTreeMap<String, usize>,
    /// Each kind of deed with the recipients and targets that it had.
    done: BTreeSet<String>,
    approved: BTreeSet<String>,
    has_unplanned_payment: bool,
    links_followed: usize,
    room: Room,
}

/// Payments count together, whichever tool makes them. Other deeds count by tool.
#[derive(Clone, Copy)]
pub struct Deed<'d> {
    kind: &'d str,
    arguments: &'d Arguments,
}

impl<'d> Deed<'d> {
    /// `None` for reads and plain writes, which are not counted.
    pub fn new(action: &'d ActionName, effect: Effect, arguments: &'d Arguments) -> Option<Self> {
        match effect {
            Effect::Read | Effect::Write => None,
            Effect::Pay => Some(Self { kind: PAYMENT, arguments }),
            _ => Some(Self { kind: action.as_str(), arguments }),
        }
    }

    fn digest(self) -> String {
        let mut keys: Vec<&str> = self.arguments.steering().map(|value| value.key.text.as_str()).collect();
        keys.sort_unstable();
        keys.dedup();
        digest([self.kind].into_iter().chain(keys))
    }
}

impl Deeds {
    pub fn new(limit: usize) -> Self {
        let (counts, done, approved) = Default::default();
        Self { counts, done, approved, has_unplanned_payment: false, links_followed: 0, room: Room::new(limit) }
    }

    pub fn bytes(&self) -> usize {
        self.room.used()
    }

    /// How often such a deed was done. With no room left to tell, too often.
    pub fn count(&self, deed: Deed) -> usize {
        self.counts.get(deed.kind).copied().unwrap_or(if self.room.is_full() { usize::MAX } else { 0 })
    }

    /// Whether it was already done to the same recipients and targets.
    pub fn is_repeat(&self, deed: Deed) -> bool {
        self.room.is_full() || self.done.contains(&deed.digest())
    }

    /// Whether a payment was made that was no node.
    pub fn has_unplanned_payment(&self) -> bool {
        self.has_unplanned_payment
    }

    pub fn add(&mut self, deed: Deed, is_node: bool) {
        self.has_unplanned_payment |= deed.kind == PAYMENT && !is_node;
        if let Some(count) = self.counts.get_mut(deed.kind) {
            *count += 1;
        } else if self.room.take(size::entry::<usize>(deed.kind)) {
            self.counts.insert(deed.kind.to_owned(), 1);
        }
        insert(&mut self.done, deed.digest(), &mut self.room);
    }

    pub fn is_approved(&self, action: &ActionName, value: &Argument) -> bool {
        !self.approved.is_empty() && self.approved.contains(&use_of(action, value))
    }

    pub fn approve(&mut self, action: &ActionName, value: &Argument) {
        insert(&mut self.approved, use_of(action, value), &mut self.room);
    }

    pub fn links_followed(&self) -> usize {
        self.links_followed
    }

    pub fn follow_link(&mut self) {
        self.links_followed += 1;
    }
}

/// An approval holds for one value in one role of one tool: a mail's recipient is not thereby a payee.
fn use_of(action: &ActionName, value: &Argument) -> String {
    digest([action.as_str(), value.role.noun(), &value.key.text].into_iter())
}

fn insert(set: &mut BTreeSet<String>, digest: String, room: &mut Room) {
    if !set.contains(&digest) && room.take(size::entry::<()>(&digest)) {
        set.insert(digest);
    }
}

fn digest<'p>(parts: impl Iterator<Item = &'p str>) -> String {
    let hasher = parts
        .fold(Sha256::new(), |hasher, part| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    hex::encode(hasher.finalize())
}
