//! The MCP proxy and the plan runner. Here the gateway makes the calls itself, so no harness has to obey it.
//!
//! ```text
//! /mcp ────────────► client ─► tools, library ─┐  call: audit, approval, screening
//! /plans/{id}/run ─► runner ───────────────────┴─► upstream ─► an MCP server
//!                                                     │ its tools
//!                                 the offer ◄─ registry (pins, vetting)
//! ```
//!
//! Both sides speak `wire`. So does `bridge`, which joins a client on standard input and output to `/mcp`.

mod bridge;
mod call;
mod client;
mod definition;
mod fault;
mod library;
mod notice;
mod offer;
mod output;
mod pins;
mod registry;
mod report;
mod runner;
mod tools;
mod upstream;
mod vetting;
mod waiting;
mod wire;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use futures_util::future::join_all;
use tokio::sync::{Mutex, broadcast, watch};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

pub use bridge::bridge;
pub use client::{as_rpc_error, is_allowed_origin};
pub use pins::PinsError;
pub use report::RunReport;

use self::client::{Client, Mailbox};
use self::notice::{MAX_UNREAD_NOTICES, Notice};
use self::offer::Offer;
use self::registry::{Registry, Server};
use self::upstream::Upstream;
use self::wire::Object;
use crate::gateway::Gateway;

/// How long a start or a reload waits for new servers. A slower one joins when it is ready.
const START_WAIT: Duration = Duration::from_secs(3);

/// How long a stop waits for calls whose clients have gone. They have a little less.
const STOP_WAIT: Duration = Duration::from_secs(6);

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
    notices: broadcast::Sender<Notice>,
    mailbox: Mailbox,
    requests: TaskTracker,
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
        let (changes, notices) = (watch::Sender::new(()), broadcast::Sender::new(MAX_UNREAD_NOTICES));
        let registry = Registry::open(gateway.clone(), changes.subscribe(), notices.clone())?.into();
        let ((offer, requests, supervisors), mailbox) = (Default::default(), Mailbox::new(gateway.clone()));
        let proxy =
            Self(Arc::new(Shared { gateway, offer, registry, changes, notices, mailbox, requests, supervisors }));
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
                let upstream = Arc::new(Upstream::new(settings.clone(), self.gateway.clone(), self.notices.clone()));
                self.supervisors.spawn(upstream.clone().supervise(self.changes.clone(), self.supervisors.clone()));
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
        self.requests.close();
        let _ = timeout(STOP_WAIT, self.requests.wait()).await;
        self.registry.lock().await.replace(Vec::new());
        self.supervisors.close();
        self.supervisors.wait().await;
    }

    /// Asks every server for its tools again, and gives those on offer to the client.
    async fn fresh_tools(&self, client: &Client) -> Vec<Object> {
        let upstreams: Vec<_> = self.registry.lock().await.upstreams().collect();
        let refreshed = join_all(upstreams.iter().map(|upstream| upstream.refresh()));
        if self.gateway.stopping.run_until_cancelled(refreshed).await.is_some() {
            self.registry.lock().await.update(&self.offer).await;
        }
        self.offer.load().definitions(&client.caller.tenant, client.is_current)
    }

    async fn keep_current(self) {
        let mut changes = self.changes.subscribe();
        while self.gateway.stopping.run_until_cancelled(timeout(RETRY_EVERY, changes.changed())).await.is_some() {
            self.registry.lock().await.update(&self.offer).await;
        }
    }
}
