//! The tools that a request offers its model, as a catalogue. The upstream says whether they are valid, not the proxy.

use std::collections::HashSet;
use std::sync::Arc;

use moka::sync::Cache;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::config::MEBIBYTE;
use crate::tool::{Tool, members};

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
            let listed = Vec::from_iter(listed);
            let definitions = listed.iter().flat_map(members).map(|(_, definition)| definition);
            let usable =
                definitions.filter(|&definition| Tool::parse(definition).is_ok_and(|tool| names.insert(tool.name)));
            Value::from_iter(usable.take(limit).cloned()).to_string().into()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
        let kept: Vec<Value> = serde_json::from_str(&source).unwrap();
        assert_eq!(Vec::from_iter(kept.iter().map(|tool| Tool::parse(tool).unwrap().name)), ["find", "patch", "odd"]);
    }
}
