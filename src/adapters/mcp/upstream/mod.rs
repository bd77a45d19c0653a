//! One configured server: keeps it connected, knows what it has, and passes requests to it within bounds.

mod child;
mod connection;
mod forward;
mod listing;
mod remote;
mod subscriptions;
mod switchboard;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::{ArcSwap, ArcSwapOption};
use serde_json::json;
use tokio::sync::mpsc::Receiver;
use tokio::sync::{Notify, Semaphore, broadcast, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(super) use self::forward::Forward;
pub(super) use self::listing::{Entry, Instructions, Kind};
pub(super) use self::remote::Remote;
pub(super) use self::switchboard::Origin;

use self::connection::Connection;
use self::listing::Listings;
use self::subscriptions::Subscriptions;
use self::switchboard::Unclaimed;
use super::fault::{CallError, Outage};
use super::notice::Notice;
use super::wire::{
    ELICITED, LOGGED, Message, Object, PROMPTS_CHANGED, RESOURCE_UPDATED, RESOURCES_CHANGED, RpcError, TOOLS_CHANGED,
};
use crate::config::McpServerSettings;
use crate::gateway::Gateway;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A connection that lasts this long also resets the backoff.
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// A launcher such as `npx` may first have to download the server.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(120);
/// After a failed call, a server that cannot list its tools within this is hung.
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long after its launch a client still waits for a server. Many clients list only once.
const LAUNCH_WAIT: Duration = Duration::from_secs(10);
/// How long a client's `tools/list` waits for a running server, before it settles for that server's last list.
const REFRESH_WAIT: Duration = Duration::from_secs(1);
/// How long a call waits for a server that is being restarted.
const RESTART_WAIT: Duration = Duration::from_secs(2);

/// The least time between two listings, however often clients ask or the server announces a change.
const LISTING_GAP: Duration = Duration::from_millis(100);

pub(super) struct Upstream {
    pub settings: McpServerSettings,
    /// As last listed. They stay while the server is down, so a call to one is told what is wrong.
    pub tools: ArcSwap<Vec<String>>,
    pub instructions: ArcSwapOption<Instructions>,
    /// Cancel this to end the server.
    pub retired: CancellationToken,
    gateway: Gateway,
    notices: broadcast::Sender<Notice>,
    launched: Instant,
    /// Sent anew after every listing.
    link: watch::Sender<Link>,
    listing_due: Notify,
    listings: Listings,
    subscriptions: Subscriptions,
    /// As last declared, so that its URIs go to no other server while it is down.
    has_resources: AtomicBool,
    call_failed: AtomicBool,
    calls: Semaphore,
}

#[derive(Clone)]
enum Link {
    Starting,
    Up(Arc<Connection>),
    Down,
}

impl Upstream {
    pub fn new(settings: McpServerSettings, gateway: Gateway, notices: broadcast::Sender<Notice>) -> Self {
        Self {
            tools: ArcSwap::default(),
            instructions: ArcSwapOption::default(),
            retired: CancellationToken::new(),
            gateway,
            notices,
            launched: Instant::now(),
            link: watch::Sender::new(Link::Starting),
            listing_due: Notify::new(),
            listings: Listings::default(),
            subscriptions: Subscriptions::default(),
            has_resources: AtomicBool::new(false),
            call_failed: AtomicBool::new(false),
            calls: Semaphore::new(settings.max_concurrent_calls.get().min(Semaphore::MAX_PERMITS)),
            settings,
        }
    }

    /// Ends once the first attempt to connect and list is over, however it went, or has taken too long.
    pub async fn started(&self) {
        let mut link = self.link.subscribe();
        let _ = timeout_at(self.launched + LAUNCH_WAIT, link.wait_for(|link| !matches!(link, Link::Starting))).await;
    }

    /// Has the tools listed again, and waits a short while for that.
    pub async fn refresh(&self) {
        let mut link = self.link.subscribe();
        let deadline = match *link.borrow_and_update() {
            Link::Starting => self.launched + LAUNCH_WAIT,
            Link::Up(_) => Instant::now() + REFRESH_WAIT,
            Link::Down => return,
        };
        self.listing_due.notify_one();
        let _ = timeout_at(deadline, link.changed()).await;
    }

    /// The live connection, after a short wait if the server is being restarted.
    pub async fn connection(&self) -> Result<Arc<Connection>, CallError> {
        let mut link = self.link.subscribe();
        let up = timeout(RESTART_WAIT, link.wait_for(|link| link.live().is_some())).await;
        up.ok().and_then(|link| link.ok()?.live().cloned()).ok_or(CallError::Unavailable("it is down".into()))
    }

    /// Whether it is up and has this capability.
    pub fn can(&self, capability: &str, feature: Option<&str>) -> bool {
        self.link.borrow().live().is_some_and(|connection| connection.can(capability, feature))
    }

    pub fn has_resources(&self) -> bool {
        self.has_resources.load(Ordering::Relaxed)
    }

    /// Keeps the server connected until it is retired. Touches `changes` when its tools change.
    pub async fn supervise(self: Arc<Self>, changes: watch::Sender<()>, tasks: TaskTracker) {
        let mut backoff = FIRST_BACKOFF;
        loop {
            let connected = Instant::now();
            let Err((outage, was_up)) = self.run(&changes, &tasks).await else { break };
            self.link.send_replace(Link::Down);
            // A remote server that worked has most likely just ended its session, and a call is waiting.
            if connected.elapsed() > MAX_BACKOFF || was_up && self.settings.url.is_some() {
                backoff = FIRST_BACKOFF;
            }
            self.warn(&outage.to_string(), &format!("an MCP server is down; the next attempt is in {backoff:?}"));
            if self.retired.run_until_cancelled(sleep(backoff)).await.is_none() {
                break;
            }
            backoff = MAX_BACKOFF.min(2 * backoff);
        }
        self.link.send_replace(Link::Down);
    }

    /// One connection, from its handshake to its close. `Ok` if the server was retired; else also whether it was up.
    async fn run(&self, changes: &watch::Sender<()>, tasks: &TaskTracker) -> Result<(), (Outage, bool)> {
        let opening = async { timeout(CONNECT_TIMEOUT, Connection::open(&self.settings, tasks)).await? };
        let Some(opened) = self.retired.run_until_cancelled(opening).await else { return Ok(()) };
        let (connection, unclaimed) = opened.map_err(|outage| (outage, false))?;
        let connection = Arc::new(connection);
        self.take_instructions(&connection);
        self.has_resources.store(connection.can("resources", None), Ordering::Relaxed);
        let attending = async {
            tokio::join!(connection.listen(), self.attend(&connection, unclaimed), self.keep_subscribed(&connection));
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            () = self.retired.cancelled() => Ok(()),
            outcome = attending => outcome,
            outcome = self.keep_listing(&connection, changes) => outcome,
            () = connection.board.closed.cancelled() => Err(Outage::Closed),
        };
        let was_up = matches!(self.link.send_replace(Link::Down), Link::Up(_));
        connection.close().await;
        outcome.map_err(|outage| (outage, was_up))
    }

    /// Listing is also the health check, since every revision has it. Ends only with an outage.
    async fn keep_listing(&self, connection: &Arc<Connection>, changes: &watch::Sender<()>) -> Result<(), Outage> {
        if !connection.is_current && connection.can("logging", None) {
            // Each client's own level is applied here.
            let _ = timeout(REFRESH_WAIT, connection.ask("logging/setLevel", json!({"level": "debug"}))).await;
        }
        loop {
            let (is_probe, limit) = (self.call_failed.swap(false, Ordering::Relaxed), self.settings.timeout());
            let patience = if is_probe { limit.min(PROBE_TIMEOUT) } else { limit.max(PROBE_TIMEOUT) };
            let tools = timeout(patience, self.list_tools(connection)).await??;
            let count = tools.len();
            if tools != **self.tools.load() {
                self.tools.store(Arc::new(tools));
                changes.send_replace(());
            }
            if !matches!(self.link.send_replace(Link::Up(connection.clone())), Link::Up(_)) {
                tracing::info!(server = self.settings.name, tools = count, "an MCP server is up");
                self.announce_lists(|capability| connection.can(capability, None));
            }
            sleep(LISTING_GAP).await;
            let period = Duration::from_secs(self.gateway.sealed().settings.mcp.refresh_seconds.get().into());
            let _ = timeout(period, self.listing_due.notified()).await;
        }
    }

    /// Takes the messages that belong to no request.
    async fn attend(&self, connection: &Connection, mut unclaimed: Receiver<Unclaimed>) {
        while let Some((message, sole_client)) = unclaimed.recv().await {
            let (method, params) = match message {
                Message::Request { id, method, .. } => {
                    let unplaced = || RpcError::internal("the gateway cannot tell which of its clients this is for");
                    let outcome = (method == "ping").then(Object::default).ok_or_else(unplaced);
                    connection.tell(&Message::response(id, outcome)).await;
                    continue;
                }
                Message::Notification { method, params } => (method, params),
                Message::Response { .. } => continue,
            };
            let server = self.settings.name.as_str().into();
            match (method.as_str(), params.text("uri"), sole_client) {
                (TOOLS_CHANGED, ..) => self.listing_due.notify_one(),
                (PROMPTS_CHANGED, ..) => self.announce_lists(|capability| capability == "prompts"),
                (RESOURCES_CHANGED, ..) => self.announce_lists(|capability| capability == "resources"),
                (RESOURCE_UPDATED, Some(uri), _) => _ = self.notices.send(Notice::Updated { server, uri: uri.into() }),
                (LOGGED | ELICITED, _, Some(client)) => {
                    _ = self.notices.send(Notice::Private { client, message: Arc::new((method, params)) });
                }
                _ => {}
            }
        }
    }

    fn announce_lists(&self, has_changed: impl Fn(&str) -> bool) {
        for (capability, method) in [("prompts", PROMPTS_CHANGED), ("resources", RESOURCES_CHANGED)] {
            if has_changed(capability) {
                self.listings.outdate(capability);
                let _ = self.notices.send(Notice::Listed { server: self.settings.name.as_str().into(), method });
            }
        }
    }

    /// A server's text can quote the URL, which may hold a token, and may be long.
    fn warn(&self, cause: &str, message: &str) {
        let cause = match &self.settings.url {
            Some(url) => cause.replace(url.as_str(), &url.origin().ascii_serialization()),
            None => cause.to_owned(),
        };
        tracing::warn!(server = self.settings.name, cause = format!("{cause:.500}"), "{message}");
    }
}

impl Link {
    fn live(&self) -> Option<&Arc<Connection>> {
        match self {
            Self::Up(connection) if !connection.board.closed.is_cancelled() => Some(connection),
            _ => None,
        }
    }
}
