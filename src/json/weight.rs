//! What a parsed value costs in memory, for bounds that are stated in bytes.

use serde_json::Value;

/// An estimate of the heap that a value holds. A list of small numbers takes dozens of times its text.
pub fn heap_bytes(value: &Value) -> usize {
    // Lists and maps grow by doubling, and an allocation has a header.
    const SLOT: usize = 2 * size_of::<Value>();
    const ALLOCATION: usize = 24;
    match value {
        Value::String(text) => ALLOCATION + text.len(),
        Value::Array(items) => items.iter().map(|item| SLOT + heap_bytes(item)).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| 2 * SLOT + ALLOCATION + key.len() + heap_bytes(item)).sum()
        }
        _ => 0,
    }
}
