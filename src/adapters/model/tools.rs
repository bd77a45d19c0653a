//! The tools that a request offers its model, as a catalogue. The upstream says whether they are valid, not the proxy.

use std::collections::HashSet;
use std::sync::Arc;

use moka::sync::Cache;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::config::MEBIBYTE;
use crate::tool::Tool;

const CACHE_BYTES: u64 = 16 * MEBIBYTE as u64;

#[derive(Clone)]
pub struct OfferedTools(Cache<[u8; 32], Arc<str>>);

impl Default for OfferedTools {
    fn default() -> Self {
        let weigh = |_: &[u8; 32], source: &Arc<str>| (source.len() + 128).try_into().unwrap_or(u32::MAX);
        Self(Cache::builder().weigher(weigh).max_capacity(CACHE_BYTES).build())
    }
}

impl OfferedTools {
    /// The JSON text of at most `limit` definitions. A tool that is left out is judged by its name alone.
    pub fn source(&self, lists: &[String], limit: usize) -> Arc<str> {
        let key = lists.iter().fold(Sha256::new_with_prefix(limit.to_le_bytes()), Digest::chain_update);
        self.0.get_with(key.finalize().into(), || {
            let listed = lists.iter().flat_map(|list| serde_json::from_str::<Vec<Value>>(list).unwrap_or_default());
            let mut names = HashSet::new();
            let usable = listed.flat_map(members).filter_map(usable).filter(|(name, _)| names.insert(name.clone()));
            Value::from_iter(usable.map(|(_, definition)| definition).take(limit)).to_string().into()
        })
    }
}

/// A namespace stands for the tools in it, and Chat Completions wraps a custom tool.
fn members(mut definition: Value) -> Vec<Value> {
    let inner = ["tools", "custom"].into_iter().find_map(|field| definition.get_mut(field).map(Value::take));
    match inner {
        Some(Value::Array(tools)) => tools,
        Some(tool) if tool.is_object() => vec![tool],
        _ => vec![definition],
    }
}

/// With its name. One whose schema we cannot read still has its description.
fn usable(definition: Value) -> Option<(String, Value)> {
    if let Ok(tool) = Tool::parse(&definition) {
        return Some((tool.name, definition));
    }
    let fields = definition.get("function").unwrap_or(&definition);
    let bare = json!({"name": fields.get("name"), "description": fields.get("description").and_then(Value::as_str)});
    Some((Tool::parse(&bare).ok()?.name, bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_with_a_name_is_kept_once() {
        let offered = json!([
            {"type": "web_search"},
            {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find"}]},
            {"type": "custom", "custom": {"name": "patch"}},
            {"type": "function", "function": {"name": "odd", "description": "Pays", "parameters": 7}},
            {"name": "find"},
        ]);
        let source = OfferedTools::default().source(&[offered.to_string()], 9);
        let kept =
            json!([{"type": "function", "name": "find"}, {"name": "patch"}, {"name": "odd", "description": "Pays"}]);
        assert_eq!(*source, kept.to_string());
    }
}
