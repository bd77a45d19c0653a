//! One configured server: keeps it connected, knows its tools, and passes calls to it within bounds.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, PaginatedRequestParams, Tool};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::connection;
use super::fault::{CallError, Outage, explain};
use crate::config::McpServerSettings;
use crate::gateway::Gateway;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// A connection that lasts this long also resets the backoff.
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// A launcher such as `npx` may first have to download the server.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(120);
/// Covers the stdio transport's sequence: close the input, wait, SIGTERM, wait, SIGKILL.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(8);
/// A transport that is dropped kills its processes from a task of its own, which must get to run before we exit.
const KILL_PAUSE: Duration = Duration::from_millis(50);
/// After a failed call, a server that cannot list its tools within this is hung.
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long after its launch a client's `tools/list` still waits for a server. Many clients list only once.
const LAUNCH_WAIT: Duration = Duration::from_secs(10);
/// How long a client's `tools/list` waits for a running server, before it settles for that server's last list.
const REFRESH_WAIT: Duration = Duration::from_secs(1);
/// How long a call waits for a server that is being restarted.
const RESTART_WAIT: Duration = Duration::from_secs(2);
/// How long a call may go on once the gateway is stopping.
const STOP_WAIT: Duration = Duration::from_secs(5);

/// The least time between two listings, however often clients ask or the server announces a change.
const LISTING_GAP: Duration = Duration::from_millis(100);
const MAX_PAGES: usize = 1024;
const MAX_LISTING_BYTES: usize = 8 << 20;

pub(super) struct Upstream {
    pub settings: McpServerSettings,
    /// As last listed. They stay while the server is down, so a call to one is told what is wrong.
    pub tools: ArcSwap<Vec<Tool>>,
    /// Cancel this to end the server.
    pub retired: CancellationToken,
    gateway: Gateway,
    launched: Instant,
    /// Sent anew after every listing.
    link: watch::Sender<Link>,
    listing_due: Arc<Notify>,
    call_failed: AtomicBool,
    calls: Semaphore,
}

#[derive(Clone)]
enum Link {
    Starting,
    Up(Peer<RoleClient>),
    Down,
}

impl Upstream {
    pub fn new(settings: McpServerSettings, gateway: Gateway) -> Self {
        Self {
            tools: ArcSwap::default(),
            retired: CancellationToken::new(),
            gateway,
            launched: Instant::now(),
            link: watch::Sender::new(Link::Starting),
            listing_due: Arc::default(),
            call_failed: AtomicBool::new(false),
            calls: Semaphore::new(settings.max_concurrent_calls.get().min(Semaphore::MAX_PERMITS)),
            settings,
        }
    }

    /// Ends once the first attempt to connect and list is over, however it went.
    pub async fn started(&self) {
        let _ = self.link.subscribe().wait_for(|link| !matches!(link, Link::Starting)).await;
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
    pub async fn peer(&self) -> Result<Peer<RoleClient>, CallError> {
        let mut link = self.link.subscribe();
        let up = link.wait_for(|link| matches!(link, Link::Up(peer) if !peer.is_transport_closed()));
        match timeout(RESTART_WAIT, up).await.ok().and_then(Result::ok).as_deref() {
            Some(Link::Up(peer)) => Ok(peer.clone()),
            _ => Err(CallError::Unavailable),
        }
    }

    /// `limit` can shorten the server's own timeout, and includes the wait for a free place.
    ///
    /// `hung_up` stops a call only until it is sent. After that it may take effect, so its result must be recorded.
    pub async fn call(
        &self,
        call: CallToolRequestParams,
        limit: Duration,
        hung_up: &CancellationToken,
    ) -> Result<CallToolResult, CallError> {
        let (peer, limit) = (self.peer().await?, limit.min(self.timeout()));
        let deadline = Instant::now() + limit;
        let place = self.gateway.stopping.run_until_cancelled(timeout_at(deadline, self.calls.acquire()));
        let Some(Some(Ok(_place))) = hung_up.run_until_cancelled(place).await else {
            return Err(CallError::Unavailable);
        };
        let stopped = async {
            self.gateway.stopping.cancelled().await;
            sleep(STOP_WAIT).await;
        };
        let error = tokio::select! {
            answer = timeout_at(deadline, peer.call_tool_once(call)) => match answer {
                Ok(Ok(CallToolResponse::Complete(result))) => return Ok(result),
                Ok(Ok(_)) => return Err(CallError::Unsupported),
                Ok(Err(ServiceError::McpError(error))) => return Err(CallError::Refused(error.into())),
                Ok(Err(error)) => {
                    self.warn(&explain(&error), "a call failed");
                    CallError::from(&error)
                }
                Err(_) => CallError::Timeout(limit),
            },
            () = stopped => CallError::Broken,
        };
        // A restart would fail everyone else's calls too, so a listing first shows whether the server needs one.
        self.call_failed.store(true, Ordering::Relaxed);
        self.listing_due.notify_one();
        Err(error)
    }

    /// Keeps the server connected until it is retired. Touches `changes` when its tools change.
    pub async fn supervise(self: Arc<Self>, changes: watch::Sender<()>) {
        let mut backoff = FIRST_BACKOFF;
        loop {
            let connected = Instant::now();
            let Err(outage) = self.run(&changes).await else { break };
            self.link.send_replace(Link::Down);
            if connected.elapsed() > MAX_BACKOFF {
                backoff = FIRST_BACKOFF;
            }
            self.warn(&outage.to_string(), &format!("an MCP server is down; the next attempt is in {backoff:?}"));
            if self.retired.run_until_cancelled(sleep(backoff)).await.is_none() {
                break;
            }
            backoff = MAX_BACKOFF.min(2 * backoff);
        }
        self.link.send_replace(Link::Down);
        sleep(KILL_PAUSE).await;
    }

    /// One connection, from its handshake to its close. `Ok` if the server was retired.
    async fn run(&self, changes: &watch::Sender<()>) -> Result<(), Outage> {
        let opening = timeout(CONNECT_TIMEOUT, connection::open(&self.settings, &self.listing_due));
        let Some(opened) = self.retired.run_until_cancelled(opening).await else { return Ok(()) };
        let connection = opened??;
        let (peer, closer) = (connection.peer().clone(), connection.cancellation_token());
        let mut closed = pin!(connection.waiting());
        let relay = async {
            connection::relay_changes(&peer, &self.listing_due).await;
            std::future::pending().await
        };
        let outcome = tokio::select! {
            _ = &mut closed => return Err(Outage::Closed),
            outcome = self.keep_listing(&peer, changes) => outcome,
            outcome = relay => outcome,
            () = self.retired.cancelled() => Ok(()),
        };
        self.link.send_replace(Link::Down);
        closer.cancel();
        let _ = timeout(CLOSE_TIMEOUT, closed).await;
        outcome
    }

    /// Listing is also the health check, since every revision has it. Ends only with an outage.
    async fn keep_listing(&self, peer: &Peer<RoleClient>, changes: &watch::Sender<()>) -> Result<(), Outage> {
        loop {
            let is_probe = self.call_failed.swap(false, Ordering::Relaxed);
            let patience = if is_probe { self.timeout().min(PROBE_TIMEOUT) } else { self.timeout().max(PROBE_TIMEOUT) };
            let tools = timeout(patience, self.list(peer)).await??;
            let count = tools.len();
            if tools != **self.tools.load() {
                self.tools.store(Arc::new(tools));
                changes.send_replace(());
            }
            if !matches!(self.link.send_replace(Link::Up(peer.clone())), Link::Up(_)) {
                tracing::info!(server = self.settings.name, tools = count, "an MCP server is up");
            }
            sleep(LISTING_GAP).await;
            let period = Duration::from_secs(self.gateway.sealed().settings.mcp.refresh_seconds.get().into());
            let _ = timeout(period, self.listing_due.notified()).await;
        }
    }

    async fn list(&self, peer: &Peer<RoleClient>) -> Result<Vec<Tool>, Outage> {
        let max_tools = self.gateway.sealed().settings.limits.tools.get();
        let (mut tools, mut bytes, mut cursor) = (Vec::new(), 0, None);
        for _ in 0..MAX_PAGES {
            let page = peer.list_tools(Some(PaginatedRequestParams::default().with_cursor(cursor))).await;
            let page = page.map_err(|error| Outage::Listing(explain(&error)))?;
            bytes += serde_json::to_vec(&page.tools).map_or(0, |text| text.len());
            tools.extend(page.tools);
            cursor = page.next_cursor;
            if tools.len() > max_tools || bytes > MAX_LISTING_BYTES {
                break;
            }
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(Outage::TooManyTools)
    }

    fn timeout(&self) -> Duration {
        Duration::from_millis(self.settings.timeout_ms.get().into())
    }

    /// An HTTP error can quote the URL, which may hold a token, and the server's text, which may be long.
    fn warn(&self, cause: &str, message: &str) {
        let cause = match &self.settings.url {
            Some(url) => cause.replace(url.as_str(), &url.origin().ascii_serialization()),
            None => cause.to_owned(),
        };
        tracing::warn!(server = self.settings.name, cause = format!("{cause:.500}"), "{message}");
    }
}
