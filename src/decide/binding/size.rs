//! Estimates of heap use, which keep a ledger within its bound.

use serde::{Deserialize, Serialize};

/// What an allocator adds to a block, in its header and by rounding up.
const BLOCK_OVERHEAD: usize = 24;

/// Up to half of the slots of a vector or of a B-tree are spare.
const GROWTH: usize = 2;

/// A share of the plan's memory. Once something has not fitted, nothing more is taken.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Room {
    used: usize,
    limit: usize,
    full: bool,
}

impl Room {
    pub fn new(limit: usize) -> Self {
        Self { used: 0, limit, full: false }
    }

    pub fn take(&mut self, bytes: usize) -> bool {
        self.full |= self.used + bytes > self.limit;
        self.used += if self.full { 0 } else { bytes };
        !self.full
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn is_full(&self) -> bool {
        self.full
    }
}

pub fn text(text: &str) -> usize {
    text.len() + BLOCK_OVERHEAD
}

/// One element of a vector, without what it points to.
pub fn slot<T>() -> usize {
    GROWTH * size_of::<T>()
}

/// One entry of a map from text to `T`.
pub fn entry<T>(key: &str) -> usize {
    slot::<(String, T)>() + text(key)
}
