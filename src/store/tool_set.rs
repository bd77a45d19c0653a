//! Tool definitions, parsed and indexed once however many requests send them.

use std::sync::Arc;

use moka::sync::Cache;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::compiler::Toolbox;
use crate::config::MEBIBYTE;
use crate::json::heap_bytes;
use crate::tool::{Catalogue, CatalogueError, ToolOverrides, members};

const CACHE_BYTES: u64 = 32 * MEBIBYTE as u64;

/// The schemas, their validators and the compiler's index each take about as much as the parsed definitions.
const COPIES: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum ToolSetError {
    #[error("tools: expected a list of tool definitions: {0}")]
    NoList(#[from] serde_json::Error),
    #[error("tools: {count} are more than the limit of {limit}")]
    TooMany { count: usize, limit: usize },
    #[error(transparent)]
    Definition(#[from] CatalogueError),
}

pub struct ToolSet {
    pub toolbox: Toolbox,
    /// The definitions as they were sent, from which another replica builds the same set.
    pub source: Arc<str>,
    pub bytes: usize,
    pub(super) digest: String,
}

pub struct ToolCache {
    overrides: ToolOverrides,
    sets: Cache<Arc<str>, Arc<ToolSet>>,
}

impl ToolCache {
    pub fn new(overrides: ToolOverrides) -> Self {
        let weigh = |_: &Arc<str>, set: &Arc<ToolSet>| set.bytes.try_into().unwrap_or(u32::MAX);
        Self { overrides, sets: Cache::builder().weigher(weigh).max_capacity(CACHE_BYTES).build() }
    }

    /// The set for `source`, which is the JSON text of a list of definitions.
    pub fn load(&self, source: &str) -> Result<Arc<ToolSet>, ToolSetError> {
        self.load_at_most(source, usize::MAX)
    }

    /// As `load`, for definitions that come with a request.
    pub fn load_at_most(&self, source: &str, limit: usize) -> Result<Arc<ToolSet>, ToolSetError> {
        if let Some(set) = self.sets.get(source).filter(|set| set.toolbox.catalogue().tools().len() <= limit) {
            return Ok(set);
        }
        let definitions: Vec<Value> = serde_json::from_str(source)?;
        let count = definitions.iter().map(|entry| members(entry).len().max(1)).sum();
        if count > limit {
            return Err(ToolSetError::TooMany { count, limit });
        }
        let set = Arc::new(ToolSet {
            toolbox: Toolbox::new(Catalogue::parse(&definitions, &self.overrides)?),
            source: source.into(),
            digest: hex::encode(Sha256::digest(source)),
            bytes: source.len() + COPIES * definitions.iter().map(heap_bytes).sum::<usize>(),
        });
        self.sets.insert(set.source.clone(), set.clone());
        Ok(set)
    }
}
