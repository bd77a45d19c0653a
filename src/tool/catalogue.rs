//! The set of tools that a plan may use.

use std::collections::HashMap;

use serde_json::Value;

use super::{ActionName, Tool, ToolOverrides, members};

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
        let listed = definitions.iter().enumerate();
        let listed = listed.flat_map(|(index, entry)| members(entry).into_iter().map(move |member| (index, member)));
        for (index, (path, definition)) in listed {
            let refuse = |cause| CatalogueError { index, cause: format!("{path}{cause}") };
            let mut tool = Tool::parse(definition).map_err(refuse)?;
            if let Some(operator) = overrides.get(&tool.action) {
                tool.annotations = operator.correct(tool.annotations);
            }
            if catalogue.get(&tool.name).is_some_and(|earlier| earlier.name == tool.name) {
                // Two namespaces may each have a `search`, and a call names only the tool.
                if !path.is_empty() {
                    continue;
                }
                return Err(refuse(format!(".name: `{}` is defined twice", tool.name)));
            }
            catalogue.by_action.entry(tool.action.clone()).or_default().push(catalogue.tools.len());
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_as_providers_take_it_gives_the_tools_that_have_names() {
        let definitions = [
            json!({"type": "web_search"}),
            json!({"type": "mcp", "server_label": "docs", "server_url": "https://docs.example/mcp"}),
            json!({"type": "mcp_toolset", "mcp_server_name": "docs"}),
            json!({"googleSearch": {}}),
            json!({"type": "custom", "custom": {"name": "patch"}}),
            json!({"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find_lead"}]}),
            json!({"functionDeclarations": [{"name": "lights_on"}, {"name": "lights_off"}]}),
            json!({"name": "odd", "inputSchema": {"$ref": "https://example.com/x.json"}}),
        ];
        let catalogue = Catalogue::parse(&definitions, &ToolOverrides::default()).unwrap();
        let names = Vec::from_iter(catalogue.tools().iter().map(|tool| tool.name.as_str()));
        assert_eq!(names, ["patch", "find_lead", "lights_on", "lights_off", "odd"]);
        assert_eq!(catalogue.get("lights_off").unwrap().name, "lights_off");
        let refusal = catalogue.get("odd").unwrap().input.check(&json!({}), |_| false).unwrap_err();
        assert!(refusal.cause.contains("is not in this schema"));
    }
}
