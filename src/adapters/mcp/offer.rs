//! The tools that clients see at one moment, and the server behind each.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rmcp::model::Tool;

use super::upstream::Upstream;

#[derive(Default)]
pub(super) struct Offer {
    /// In the order of the config, and of each server's list.
    routes: Vec<Arc<Route>>,
    by_name: HashMap<String, Arc<Route>>,
}

pub(super) struct Route {
    /// The server's definition, under the name that it is offered as.
    pub definition: Tool,
    /// The name that the server has for it.
    pub own_name: Cow<'static, str>,
    pub upstream: Arc<Upstream>,
    pub is_trusted: bool,
    /// For any other tenant, the tool does not exist.
    pub tenants: Arc<BTreeSet<String>>,
}

impl Offer {
    pub fn add(&mut self, route: Route) {
        let route = Arc::new(route);
        self.by_name.insert(route.definition.name.to_string(), route.clone());
        self.routes.push(route);
    }

    /// Only the exact name counts, as in MCP.
    pub fn route(&self, tenant: &str, name: &str) -> Option<Arc<Route>> {
        self.by_name.get(name).filter(|route| route.tenants.contains(tenant)).cloned()
    }

    pub fn routes(&self) -> &[Arc<Route>] {
        &self.routes
    }

    pub fn definitions(&self, tenant: &str) -> Vec<Tool> {
        self.routes
            .iter()
            .filter(|route| route.tenants.contains(tenant))
            .map(|route| route.definition.clone())
            .collect()
    }
}
