//! The MCP proxy and the plan runner. Here the gateway makes the calls itself, so no harness has to obey it.
//!
//! ```text
//! /mcp ────────────► server ─► call ─┐  audit, approval, screening
//! /plans/{id}/run ─► runner ─────────┴─► upstream ─► connection ─► an MCP server
//!                                           │ its tools
//!                       the offer ◄─ registry (pins, vetting)
//! ```

mod call;
mod connection;
mod fault;
mod offer;
mod output;
mod pins;
mod registry;
mod report;
mod runner;
mod server;
mod upstream;
mod vetting;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures_util::future::join_all;
use rmcp::model::{Implementation, Tool};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

pub use pins::PinsError;
pub use report::RunReport;

use self::offer::Offer;
use self::registry::{Registry, Server};
use self::upstream::Upstream;
use crate::gateway::Gateway;

/// How long a start or a reload waits for new servers. A slower one joins when it is ready.
const START_WAIT: Duration = Duration::from_secs(3);

/// How soon pins and events that could not be written are tried again.
const RETRY_EVERY: Duration = Duration::from_secs(2);

/// A cheap handle to the configured servers and their tools.
#[derive(Clone)]
pub struct Proxy(Arc<Shared>);

pub struct Shared {
    gateway: Gateway,
    offer: ArcSwap<Offer>,
    registry: Mutex<Registry>,
    /// Touched by a server whose list of tools has changed.
    changes: watch::Sender<()>,
    supervisors: TaskTracker,
}

impl Deref for Proxy {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Proxy {
    pub async fn start(gateway: Gateway) -> Result<Self, PinsError> {
        let changes = watch::Sender::new(());
        let registry = Registry::open(gateway.clone(), changes.subscribe())?.into();
        let (offer, supervisors) = Default::default();
        let proxy = Self(Arc::new(Shared { gateway, offer, registry, changes, supervisors }));
        proxy.reload().await;
        tokio::spawn(proxy.clone().keep_current());
        Ok(proxy)
    }

    /// Applies the settings in force. A server goes on running unless the way that it is run has changed.
    pub async fn reload(&self) {
        let (sealed, mut registry) = (self.gateway.sealed(), self.registry.lock().await);
        let mut servers = Vec::new();
        for settings in &sealed.settings.mcp.servers {
            let running = registry.upstreams().find(|upstream| settings.runs_like(&upstream.settings));
            let upstream = running.unwrap_or_else(|| {
                let upstream = Arc::new(Upstream::new(settings.clone(), self.gateway.clone()));
                self.supervisors.spawn(upstream.clone().supervise(self.changes.clone()));
                upstream
            });
            servers.push(Server { settings: settings.clone(), upstream });
        }
        // Names are given out only after this, so that the config's order decides a clash and not a race.
        let _ = timeout(START_WAIT, join_all(servers.iter().map(|server| server.upstream.started()))).await;
        registry.replace(servers);
        registry.update(&self.offer).await;
    }

    /// Ends every server. Call this once no request is open.
    pub async fn stop(&self) {
        self.registry.lock().await.replace(Vec::new());
        self.supervisors.close();
        self.supervisors.wait().await;
    }

    /// Asks every server for its tools again, and gives those on offer to the tenant.
    async fn fresh_tools(&self, tenant: &str) -> Vec<Tool> {
        let upstreams: Vec<_> = self.registry.lock().await.upstreams().collect();
        let refreshed = join_all(upstreams.iter().map(|upstream| upstream.refresh()));
        if self.gateway.stopping.run_until_cancelled(refreshed).await.is_some() {
            self.registry.lock().await.update(&self.offer).await;
        }
        self.offer.load().definitions(tenant)
    }

    async fn keep_current(self) {
        let mut changes = self.changes.subscribe();
        while self.gateway.stopping.run_until_cancelled(timeout(RETRY_EVERY, changes.changed())).await.is_some() {
            self.registry.lock().await.update(&self.offer).await;
        }
    }
}

/// What clients and servers are told that they are talking to.
fn identity() -> Implementation {
    Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))
}
