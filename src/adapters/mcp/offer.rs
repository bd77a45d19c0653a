//! The tools and servers that clients see at one moment.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::definition::Definition;
use super::upstream::Upstream;
use super::wire::Object;
use crate::config::McpServerSettings;

#[derive(Default)]
pub(super) struct Offer {
    /// In the order of the config.
    servers: Vec<Arc<OfferedServer>>,
    /// In that order, and in that of each server's list.
    routes: Vec<Arc<Route>>,
    by_name: HashMap<String, Arc<Route>>,
}

pub(super) struct OfferedServer {
    /// Those in force. The upstream has the ones that it was started with.
    pub settings: McpServerSettings,
    pub upstream: Arc<Upstream>,
    /// For any other tenant, the server does not exist.
    pub tenants: BTreeSet<String>,
}

pub(super) struct Route {
    /// The name that it is offered as. The definition has the server's.
    pub name: String,
    pub definition: Definition,
    pub server: Arc<OfferedServer>,
}

impl Offer {
    pub fn add_server(&mut self, server: Arc<OfferedServer>) {
        self.servers.push(server);
    }

    pub fn add(&mut self, route: Route) {
        let route = Arc::new(route);
        self.by_name.insert(route.name.clone(), route.clone());
        self.routes.push(route);
    }

    /// Only the exact name counts, as in MCP.
    pub fn route(&self, tenant: &str, name: &str) -> Option<Arc<Route>> {
        self.by_name.get(name).filter(|route| route.server.tenants.contains(tenant)).cloned()
    }

    pub fn routes(&self) -> &[Arc<Route>] {
        &self.routes
    }

    pub fn servers(&self, tenant: &str) -> impl Iterator<Item = &Arc<OfferedServer>> {
        self.servers.iter().filter(move |server| server.tenants.contains(tenant))
    }

    pub fn definitions(&self, tenant: &str, is_current: bool) -> Vec<Object> {
        self.routes_of(tenant).map(|route| route.definition.for_client(&route.name, is_current)).collect()
    }

    /// A text that changes when the tenant's tools do, and the names of its servers.
    pub fn outline(&self, tenant: &str) -> (String, Vec<String>) {
        let tools = self.routes_of(tenant).flat_map(|route| [route.name.as_str(), &route.definition.digest]);
        let tools = crate::json::digest(&tools.collect());
        (tools, self.servers(tenant).map(|server| server.settings.name.clone()).collect())
    }

    /// Where the tenant has several servers, each one's are under its name.
    pub fn instructions(&self, tenant: &str) -> Option<String> {
        let is_alone = self.servers(tenant).nth(1).is_none();
        let text_of = |server: &Arc<OfferedServer>| {
            let instructions = server.upstream.instructions.load_full()?;
            let heading = if is_alone { String::new() } else { format!("# Server `{}`\n\n", server.settings.name) };
            (!instructions.is_flagged || server.settings.accepts(&instructions.digest))
                .then(|| heading + &instructions.text)
        };
        self.servers(tenant).filter_map(text_of).reduce(|earlier, text| earlier + "\n\n" + &text)
    }

    fn routes_of(&self, tenant: &str) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.iter().filter(move |route| route.server.tenants.contains(tenant))
    }
}
