//! The tools that a request is compiled and judged with: its own, the MCP servers', or the configured ones.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::{Gateway, Result, Sealed};
use crate::store::ToolSet;
use crate::tool::{ActionName, Tool, members};

/// Each hint with the value that makes a tool look safer than one that says nothing.
const LOOSENING_HINTS: [(&str, bool); 4] =
    [("readOnlyHint", true), ("idempotentHint", true), ("destructiveHint", false), ("openWorldHint", false)];

/// A tool that the MCP proxy offers.
pub struct ProxiedTool<'a> {
    pub name: &'a str,
    pub definition: Value,
    /// Whether the operator believes its server's annotations.
    pub is_trusted: bool,
    pub tenants: &'a BTreeSet<String>,
}

/// The catalogue of a tenant that has MCP servers.
pub(super) struct Proxied {
    tools: Arc<ToolSet>,
    offered: HashSet<ActionName>,
    distrusted: HashSet<ActionName>,
}

impl Gateway {
    /// Makes each tenant's part of `offered` its catalogue, along with the tools of `catalogue.file`. A tenant with no
    /// server keeps the configured one. Call it again after a reload.
    pub fn offer_tools(&self, offered: &[ProxiedTool]) -> Result<()> {
        let sealed = self.sealed();
        let served = sealed.settings.mcp.servers.iter().flat_map(|server| sealed.settings.tenants_of(server));
        let catalogues = BTreeSet::from_iter(served).into_iter().map(|tenant| {
            let offered = Vec::from_iter(offered.iter().filter(|tool| tool.tenants.contains(tenant)));
            Ok((tenant.to_owned(), Proxied::new(&sealed, &offered)?))
        });
        self.proxied.store(Arc::new(catalogues.collect::<Result<_>>()?));
        Ok(())
    }

    /// Whether the operator, or a server that the operator trusts, says that repeating a call is harmless.
    pub fn is_idempotent(&self, tenant: &str, name: &str) -> bool {
        let catalogue = self.catalogue(&self.sealed(), tenant);
        let hints = catalogue.toolbox.catalogue().get(name).map(|tool| tool.annotations).unwrap_or_default();
        hints.read_only == Some(true) || hints.idempotent == Some(true)
    }

    /// The tool of the MCP proxy that an agent means by a name such as `mcp__intentgate__write_file`.
    pub fn proxied_tool(&self, tenant: &str, name: &str) -> Option<ActionName> {
        let proxied = self.proxied.load();
        let offered = &proxied.get(tenant)?.offered;
        let (name, server) =
            (ActionName::new(&name.replace(':', "_")), ActionName::new(&self.sealed().settings.mcp.known_as));
        let prefixes = [format!("mcp{}", server.as_str()), server.as_str().to_owned(), String::new(), "mcp".to_owned()];
        let mut own_names = prefixes.iter().filter_map(|prefix| name.as_str().strip_prefix(prefix.as_str()));
        own_names.find_map(|own| offered.get(&ActionName::new(own))).cloned()
    }

    /// The tools that a request gets when it brings none.
    pub(super) fn catalogue(&self, sealed: &Sealed, tenant: &str) -> Arc<ToolSet> {
        self.proxied.load().get(tenant).map_or(&sealed.catalogue, |proxied| &proxied.tools).clone()
    }

    /// The tools that a request brings. A harness may just hand back what `/mcp` listed, and that vouches for nothing.
    pub fn load_tools(&self, sealed: &Sealed, tenant: &str, source: &str) -> Result<Arc<ToolSet>> {
        let sent = sealed.tools.load_at_most(source, sealed.settings.limits.tools.get())?;
        let proxied = self.proxied.load();
        let is_distrusted = |action: &_| proxied.get(tenant).is_some_and(|proxied| proxied.distrusted.contains(action));
        if !sent.toolbox.catalogue().tools().iter().any(|tool| is_distrusted(&tool.action)) {
            return Ok(sent);
        }
        let definitions: Vec<Value> = definitions_of(&sent)?
            .map(|(action, tool)| if is_distrusted(action) { without_loosening_hints(tool) } else { tool })
            .collect();
        Ok(sealed.tools.load(&serde_json::to_string(&definitions)?)?)
    }
}

impl Proxied {
    fn new(sealed: &Sealed, offered: &[&ProxiedTool]) -> Result<Self> {
        let actions: HashSet<_> = offered.iter().map(|tool| ActionName::new(tool.name)).collect();
        let distrusted =
            offered.iter().filter(|tool| !tool.is_trusted).map(|tool| ActionName::new(tool.name)).collect();
        let mut definitions: Vec<Value> = (offered.iter())
            .map(|tool| (tool.is_trusted, tool.definition.clone()))
            .map(|(is_trusted, definition)| if is_trusted { definition } else { without_loosening_hints(definition) })
            .collect();
        if sealed.settings.catalogue.file.is_some() {
            let configured = definitions_of(&sealed.catalogue)?.filter(|(action, _)| !actions.contains(action));
            definitions.extend(configured.map(|(_, definition)| definition));
            definitions.truncate(sealed.settings.limits.tools.get());
        }
        let tools = sealed.tools.load(&serde_json::to_string(&definitions)?)?;
        Ok(Self { tools, offered: actions, distrusted })
    }
}

fn definitions_of(set: &ToolSet) -> Result<impl Iterator<Item = (&ActionName, Value)>> {
    let definitions: Vec<Value> = serde_json::from_str(&set.source)?;
    let listed = Vec::from_iter(definitions.iter().flat_map(members).map(|(_, definition)| definition.clone()));
    let mut tools = set.toolbox.catalogue().tools().iter().peekable();
    // A namesake in a later namespace has no tool.
    Ok(listed.into_iter().filter_map(move |definition| {
        let name = Tool::parse(&definition).ok()?.name;
        Some((&tools.next_if(|tool| tool.name == name)?.action, definition))
    }))
}

fn without_loosening_hints(mut definition: Value) -> Value {
    for place in ["/annotations", "/function/annotations", "/custom/annotations", "/toolSpec/annotations"] {
        if let Some(Value::Object(hints)) = definition.pointer_mut(place) {
            hints.retain(|name, value| !value.as_bool().is_some_and(|value| LOOSENING_HINTS.contains(&(name, value))));
        }
    }
    definition
}
