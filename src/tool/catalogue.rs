//! The set of tools that a plan may use.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{ActionName, Tool, ToolOverrides};

/// Names the definition and the field at fault.
#[derive(Debug, Clone, thiserror::Error)]
#[error("tools[{index}]{cause}")]
pub struct CatalogueError {
    index: usize,
    cause: String,
}

#[derive(Debug, Default)]
pub struct Catalogue {
    tools: Vec<Tool>,
    by_action: FxHashMap<ActionName, usize>,
}

impl Catalogue {
    /// The definitions that are used when neither the request nor the config has any.
    pub const BUILT_IN: &str = include_str!("default_tools.json");

    pub fn parse(definitions: &[Value], overrides: &ToolOverrides) -> Result<Self, CatalogueError> {
        let mut catalogue = Self::default();
        for (index, definition) in definitions.iter().enumerate() {
            let mut tool = Tool::parse(definition).map_err(|cause| CatalogueError { index, cause })?;
            if let Some(operator) = overrides.get(&tool.action) {
                tool.annotations = operator.correct(tool.annotations);
            }
            if let Some(earlier) = catalogue.by_action.insert(tool.action.clone(), index) {
                let cause = format!(".name: `{}` is the same action as tools[{earlier}]", tool.name);
                return Err(CatalogueError { index, cause });
            }
            catalogue.tools.push(tool);
        }
        Ok(catalogue)
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    pub fn get(&self, action: &ActionName) -> Option<&Tool> {
        self.tools.get(*self.by_action.get(action)?)
    }
}
