//! Estimates of heap use, which keep a ledger within its bound.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What an allocator adds to a block, in its header and by rounding up.
const BLOCK_OVERHEAD: usize = 24;

/// Vectors and hash tables double when they grow, so up to half of their slots are spare.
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

/// A clone of `value`.
pub fn json(value: &Value) -> usize {
    match value {
        Value::String(string) => text(string),
        Value::Array(items) => BLOCK_OVERHEAD + items.iter().map(|item| size_of::<Value>() + json(item)).sum::<usize>(),
        Value::Object(fields) => fields.iter().map(|(name, field)| entry::<Value>(name) + json(field)).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}
