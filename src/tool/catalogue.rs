//! The set of tools that a plan may use.

use std::collections::HashMap;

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
    by_action: HashMap<ActionName, Vec<usize>>,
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
            if catalogue.get(&tool.name).is_some_and(|earlier| earlier.name == tool.name) {
                return Err(CatalogueError { index, cause: format!(".name: `{}` is defined twice", tool.name) });
            }
            catalogue.by_action.entry(tool.action.clone()).or_default().push(index);
            catalogue.tools.push(tool);
        }
        Ok(catalogue)
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The tool that an action names. Where two tools differ only in case or separators, only their exact names do.
    pub fn get(&self, spelling: &str) -> Option<&Tool> {
        let candidates = self.by_action.get(&ActionName::new(spelling))?;
        let mut tools = candidates.iter().filter_map(|&index| self.tools.get(index));
        tools.find(|tool| candidates.len() == 1 || tool.name == spelling)
    }
}
