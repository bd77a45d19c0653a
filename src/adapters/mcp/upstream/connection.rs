//! One connection to a server, over either transport, in whichever revision of the protocol it speaks.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;
use tokio_util::sync::DropGuard;
use tokio_util::task::TaskTracker;

use super::child::Child;
use super::remote::Remote;
use super::switchboard::{Delivery, Origin, Switchboard, Unclaimed};
use crate::adapters::mcp::fault::{CallError, Outage};
use crate::adapters::mcp::wire::{
    CANCELLED, CAPABILITIES_META, CLIENT_META, CURRENT, INITIALIZED, META, Message, Object, RpcError, VERSION_META,
    WITH_HANDSHAKE, identity,
};
use crate::config::McpServerSettings;

/// Some older servers ignore whatever comes before `initialize`.
const DISCOVERY_WAIT: Duration = Duration::from_secs(5);
/// For a message that has no answer, and for the end of a stream whose answer has come.
const TIDYING_WAIT: Duration = Duration::from_secs(5);

pub(in crate::adapters::mcp) struct Connection {
    transport: Arc<Transport>,
    pub board: Arc<Switchboard>,
    pub is_current: bool,
    pub capabilities: Object,
    pub instructions: Option<String>,
    _closes: DropGuard,
}

enum Transport {
    Child(Child),
    Remote(Remote),
}

/// One request, from its sending to its answer. Dropping it before that cancels the request.
pub(super) struct Exchange {
    id: u64,
    transport: Arc<Transport>,
    board: Arc<Switchboard>,
    inbox: Receiver<Delivery>,
    sending: Option<BoxFuture<'static, ()>>,
    /// Over HTTP, the current revision cancels by closing the stream.
    cancels_by_notice: bool,
}

/// What a request brings beside its parameters.
#[derive(Default)]
pub(super) struct Envelope {
    pub origin: Option<Arc<Origin>>,
    pub wants_progress: bool,
    /// Only the current revision has these two.
    pub meta: Object,
    pub headers: HeaderMap,
}

impl Connection {
    pub async fn open(
        settings: &McpServerSettings,
        tasks: &TaskTracker,
    ) -> Result<(Self, Receiver<Unclaimed>), Outage> {
        let (mut connection, mut unclaimed) = Self::start(settings, tasks)?;
        if !matches!(timeout(DISCOVERY_WAIT, connection.discover()).await, Ok(Ok(()))) {
            let mut greeted = connection.shake_hands(settings).await;
            match &greeted {
                // It was only slow to start.
                Err(CallError::Refused(error)) if error.code == RpcError::UNSUPPORTED_VERSION => {
                    greeted = connection.discover().await;
                }
                // Some older servers exit when their first message is not `initialize`.
                Err(_) if settings.url.is_none() => {
                    connection.close().await;
                    (connection, unclaimed) = Self::start(settings, tasks)?;
                    greeted = connection.shake_hands(settings).await;
                }
                _ => {}
            }
            greeted.map_err(Outage::Handshake)?;
        }
        Ok((connection, unclaimed))
    }

    /// Whether the server has a capability, or with `feature` that part of it.
    pub fn can(&self, capability: &str, feature: Option<&str>) -> bool {
        let has = |feature| self.capabilities.object(capability).get(feature) == Some(true);
        feature.map_or_else(|| self.capabilities.has(capability), has)
    }

    pub(super) fn begin(&self, method: &str, params: Object, envelope: Envelope) -> Exchange {
        let Envelope { origin, wants_progress, mut meta, mut headers } = envelope;
        let (id, inbox) = self.board.open(origin);
        if !self.is_current {
            (meta, headers) = Default::default();
        } else if !meta.has(CAPABILITIES_META) {
            meta.set(CAPABILITIES_META, Object::default());
        }
        let meta = (meta.with_some("progressToken", wants_progress.then_some(id)))
            .with_some(VERSION_META, self.is_current.then_some(CURRENT))
            .with_some(CLIENT_META, self.is_current.then(identity));
        let request = Message::request(id, method, params.with_some(META, (!meta.is_empty()).then_some(meta)));
        let (transport, board) = (self.transport.clone(), self.board.clone());
        let sending = Box::pin(async move { transport.request(id, &request, headers, &board).await });
        let cancels_by_notice = !matches!(method, "initialize" | "server/discover")
            && (!self.is_current || matches!(*self.transport, Transport::Child(_)));
        let (transport, board) = (self.transport.clone(), self.board.clone());
        Exchange { id, transport, board, inbox, sending: Some(sending), cancels_by_notice }
    }

    /// A request of the gateway's own.
    pub async fn ask(&self, method: &str, params: impl Into<Object>) -> Result<Object, CallError> {
        let mut exchange = self.begin(method, params.into(), Envelope::default());
        loop {
            match exchange.next().await? {
                Message::Response { outcome, .. } => return outcome.map_err(CallError::Refused),
                Message::Request { id, method, .. } => {
                    self.tell(&Message::response(id, Err(RpcError::no_method(&method)))).await;
                }
                Message::Notification { .. } => {}
            }
        }
    }

    /// Sends a notification or a response. If it is lost, what waits for it times out.
    pub async fn tell(&self, message: &Message) {
        self.transport.tell(message).await;
    }

    /// Takes what an older server sends over HTTP outside any request.
    pub async fn listen(&self) {
        if let (Transport::Remote(remote), false) = (&*self.transport, self.is_current) {
            remote.listen(|text| self.board.deliver(text, None)).await;
        }
    }

    pub async fn close(&self) {
        let was_open = !self.board.closed.is_cancelled();
        self.board.closed.cancel();
        match &*self.transport {
            Transport::Child(child) => child.ended().await,
            Transport::Remote(remote) if was_open => remote.end_session().await,
            Transport::Remote(_) => {}
        }
    }

    fn start(settings: &McpServerSettings, tasks: &TaskTracker) -> Result<(Self, Receiver<Unclaimed>), Outage> {
        let (board, unclaimed) = Switchboard::new(settings.timeout());
        let transport = match &settings.url {
            Some(url) => {
                let headers = settings.http_headers().map_err(Outage::Setup)?;
                let remote = Remote::new(url.clone(), headers, settings.max_result_bytes.get());
                Transport::Remote(remote.map_err(|cause| Outage::Setup(cause.to_string()))?)
            }
            None => Transport::Child(Child::start(settings, board.clone(), tasks)?),
        };
        let (transport, _closes) = (Arc::new(transport), board.closed.clone().drop_guard());
        let (is_current, capabilities, instructions) = Default::default();
        Ok((Self { transport, board, is_current, capabilities, instructions, _closes }, unclaimed))
    }

    async fn discover(&mut self) -> Result<(), CallError> {
        self.is_current = true;
        let hello = self.ask("server/discover", Object::default()).await?;
        if !hello.get::<Vec<String>>("supportedVersions").unwrap_or_default().iter().any(|known| known == CURRENT) {
            return Err(CallError::Unavailable("it speaks no revision that the gateway does".into()));
        }
        (self.capabilities, self.instructions) = (hello.object("capabilities"), hello.text("instructions"));
        Ok(())
    }

    /// Declares no roots, since a client's could widen what the operator gave a server.
    async fn shake_hands(&mut self, settings: &McpServerSettings) -> Result<(), CallError> {
        self.is_current = false;
        let capabilities = Object::from(json!({"elicitation": {"form": {}, "url": {}}}))
            .with_some("sampling", settings.sampling.then(Object::default));
        let [newest, ..] = WITH_HANDSHAKE;
        let hello = Object::from(json!({"protocolVersion": newest, "clientInfo": identity()}));
        let hello = self.ask("initialize", hello.with("capabilities", capabilities)).await?;
        if let Transport::Remote(remote) = &*self.transport {
            remote.agree_on(hello.text("protocolVersion").as_deref().unwrap_or(newest));
        }
        (self.capabilities, self.instructions) = (hello.object("capabilities"), hello.text("instructions"));
        self.tell(&Message::notification(INITIALIZED, Value::Null)).await;
        Ok(())
    }
}

impl Transport {
    async fn request(&self, id: u64, request: &Message, headers: HeaderMap, board: &Switchboard) {
        let error = match self {
            Self::Child(_) if board.closed.is_cancelled() => CallError::Unavailable("it has exited".into()),
            Self::Child(child) => match child.send(request).await {
                Ok(()) => return,
                Err(error) => error,
            },
            Self::Remote(remote) => {
                let sent = remote.send(request, headers, |text| board.deliver(text, Some(id)), || board.is_open(id));
                let error = sent.await.err().unwrap_or(CallError::Broken("its answer holds no result".into()));
                // One failed call must not cost everyone what the server keeps in its session.
                let is_stale = match error {
                    CallError::Failing(_) if remote.has_session() => {
                        let ping = Message::request(format!("after-{id}"), "ping", Object::default());
                        let answered = timeout(TIDYING_WAIT, remote.send(&ping, HeaderMap::new(), |_| (), || false));
                        matches!(answered.await, Ok(Err(CallError::Failing(_) | CallError::Stale(_))))
                    }
                    _ => matches!(error, CallError::Stale(_)),
                };
                if is_stale {
                    board.closed.cancel();
                }
                error
            }
        };
        board.finish(id, Err(error));
    }

    async fn tell(&self, message: &Message) {
        let _ = match self {
            Self::Child(child) => timeout(TIDYING_WAIT, child.send(message)).await,
            Self::Remote(remote) => {
                timeout(TIDYING_WAIT, remote.send(message, HeaderMap::new(), |_| (), || false)).await
            }
        };
    }
}

impl Exchange {
    /// The next message for this request, of which the last is its response.
    pub async fn next(&mut self) -> Delivery {
        let delivery = match &mut self.sending {
            None => self.inbox.recv().await,
            Some(sending) => tokio::select! {
                biased;
                delivery = self.inbox.recv() => delivery,
                () = sending => {
                    self.sending = None;
                    self.inbox.recv().await
                }
            },
        };
        delivery.unwrap_or(Err(CallError::Broken("it exited or closed its output".into())))
    }

    /// Tells the server to stop. Gives whether an answer may still come.
    pub fn cancel(&mut self) -> bool {
        let by_notice = std::mem::take(&mut self.cancels_by_notice);
        if by_notice {
            let (transport, notice) =
                (self.transport.clone(), Message::notification(CANCELLED, json!({"requestId": self.id})));
            tokio::spawn(async move { transport.tell(&notice).await });
        }
        by_notice
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.board.abandon(self.id) {
            self.cancel();
        } else if let Some(rest) = self.sending.take() {
            // A connection is used again only if its stream was read to the end.
            tokio::spawn(timeout(TIDYING_WAIT, rest));
        }
    }
}
