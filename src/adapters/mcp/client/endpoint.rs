//! The MCP server that clients talk to: gives each message to the code for its method.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header::{ACCEPT, ALLOW};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::admission::{identify, read_message, revisions};
use super::line::Request;
use super::listener::{Listener, MAX_SUBSCRIPTIONS, too_many_subscriptions};
use super::reply::{Refusal, Reply, document};
use super::{Abilities, Client, Line, LogLevel, SessionNote};
use crate::adapters::mcp::Proxy;
use crate::adapters::mcp::notice::Notice;
use crate::adapters::mcp::upstream::Kind;
use crate::adapters::mcp::wire::headers::{EVENT_STREAM, SESSION};
use crate::adapters::mcp::wire::{CANCELLED, Message, Object, Outcome, Raw, RpcError, WITH_HANDSHAKE, identity};
use crate::gateway::{Caller, Error};

impl Proxy {
    /// Answers one HTTP request, whose size has been checked. `key` is the caller's, as it was sent.
    pub async fn exchange(
        self,
        (caller, key): (Arc<Caller>, &str),
        head: &Parts,
        body: Bytes,
        hangs_up: BoxFuture<'static, ()>,
    ) -> Response {
        let has_session = head.headers.contains_key(SESSION);
        let answered = match head.method {
            Method::POST => self.post(caller, key, &head.headers, &body, hangs_up).await,
            Method::GET if has_session => self.open_stream(caller, key, &head.headers, hangs_up).await,
            Method::DELETE if has_session => self.end_session(caller, &head.headers).await,
            _ => {
                let error = RpcError::new(RpcError::INVALID_REQUEST, "use POST, or GET and DELETE with Mcp-Session-Id");
                let refusal = Refusal { status: StatusCode::METHOD_NOT_ALLOWED, ..error.into() };
                return ([(ALLOW, if has_session { "POST, GET, DELETE" } else { "POST" })], refusal).into_response();
            }
        };
        answered.into_response()
    }

    async fn post(
        self,
        caller: Arc<Caller>,
        key: &str,
        headers: &HeaderMap,
        body: &[u8],
        hangs_up: BoxFuture<'static, ()>,
    ) -> Result<Response, Refusal> {
        let (message, judged) = read_message(body, self.gateway.sealed().settings.limits.json_depth.get())?;
        let client = identify(&self.gateway, caller, headers, Some(&message)).await;
        let mut client = client.map_err(|refusal| refusal.answering(Some(&message)))?;
        let Message::Request { id, method, params } = message else {
            self.hear(&client, message).await?;
            return Ok(StatusCode::ACCEPTED.into_response());
        };
        if method == "initialize" {
            return Ok(self.initialize(&client, id, &params).await);
        }
        let ((messages, hung_up, reply), is_current) = (Reply::new(hangs_up), client.is_current);
        if is_current && method == "subscriptions/listen" {
            let filter =
                params.get("notifications").ok_or_else(|| RpcError::invalid("notifications: expected a filter"));
            let filter = filter.map_err(|error| Refusal { id: Some(id.clone()), ..error.into() })?;
            tokio::spawn(Listener::new(self, client, key, messages).serve_subscription(id.clone(), filter));
            return Ok(reply.into_response(id, is_current).await);
        }
        let takes_streams = accepts_streams(headers);
        if !takes_streams && !is_current {
            client.abilities = Abilities::default();
        }
        let request = Request { id: id.clone(), method: method.clone(), params, takes_streams };
        let (line, headers) = (Line::new(self.clone(), client, request, Some(messages), hung_up), headers.clone());
        // A task of its own, so that a call is recorded even if its client goes.
        self.clone().requests.spawn(Box::pin(async move {
            let outcome = match Box::pin(line.resume()).await {
                Some(outcome) => outcome,
                None => self.serve(&line, &method, judged, &headers).await,
            };
            line.answer(outcome).await;
        }));
        Ok(reply.into_response(id, is_current).await)
    }

    async fn serve(&self, line: &Line, method: &str, judged: Value, headers: &HeaderMap) -> Outcome {
        let (client, params) = (&line.client, line.params());
        if method.ends_with("/list") && params.text("cursor").is_some_and(|cursor| !cursor.is_empty()) {
            return Err(RpcError::invalid("cursor: everything is on the first page"));
        }
        match (method, client.is_current) {
            ("tools/call", _) => self.call_tool(line, judged, headers).await,
            ("tools/list", _) => Ok(Object::default().with("tools", self.fresh_tools(client).await)),
            ("prompts/list", _) => Ok(self.list(&client.caller, Kind::Prompts).await),
            ("resources/list", _) => Ok(self.list(&client.caller, Kind::Resources).await),
            ("resources/templates/list", _) => Ok(self.list(&client.caller, Kind::Templates).await),
            ("prompts/get", _) => Box::pin(self.get_prompt(line, judged, headers)).await,
            ("resources/read", _) => Box::pin(self.read_resource(line, headers)).await,
            ("completion/complete", _) => Box::pin(self.complete(line)).await,
            ("server/discover", true) => Ok(self.greeting(client).await.with("supportedVersions", revisions())),
            ("ping", _) => Ok(Object::default()),
            ("logging/setLevel", false) => {
                let level: LogLevel =
                    params.get("level").ok_or_else(|| RpcError::invalid("level: expected a log level"))?;
                self.change_session(client, |note| note.log_level = level).await.map_err(RpcError::internal)?;
                Ok(Object::default())
            }
            ("resources/subscribe", false) => Box::pin(self.subscribe(client, params)).await,
            ("resources/unsubscribe", false) => {
                let uri = params.text("uri").unwrap_or_default();
                self.change_session(client, |note| note.subscriptions.remove(&uri))
                    .await
                    .map_err(RpcError::internal)?;
                Ok(Object::default())
            }
            _ => Err(RpcError::no_method(method)),
        }
    }

    /// Takes a message that has no answer.
    async fn hear(&self, client: &Client, message: Message) -> Result<(), Error> {
        match &message {
            Message::Notification { method, params } if method == CANCELLED => {
                let Some(id) = params.get::<Raw>("requestId") else { return Ok(()) };
                self.gateway.cancel(&client.caller, &client.name_of(&id)).await
            }
            Message::Response { id: Some(id), .. } => {
                let name: String = serde_json::from_str(id.get()).unwrap_or_default();
                self.mailbox.deliver(&client.caller, &name, message).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    async fn initialize(&self, client: &Client, id: Raw, params: &Object) -> Response {
        let ([newest, ..], wanted) = (WITH_HANDSHAKE, params.text("protocolVersion").unwrap_or_default());
        let revision = WITH_HANDSHAKE.into_iter().find(|known| *known == wanted).unwrap_or(newest);
        let result = self.greeting(client).await.with("protocolVersion", revision).with("serverInfo", identity());
        let session = Abilities::read(&params.object("capabilities")).new_session_id();
        ([(SESSION, session)], document(&Message::response(id, Ok(result)))).into_response()
    }

    /// Every capability is declared, since a server that has it may join at any time.
    async fn greeting(&self, client: &Client) -> Object {
        let offer = self.offer.load_full();
        join_all(offer.servers(&client.caller.tenant).map(|server| server.upstream.started())).await;
        let capabilities = json!({"capabilities": {
            "tools": {"listChanged": true}, "prompts": {"listChanged": true},
            "resources": {"listChanged": true, "subscribe": true}, "completions": {}, "logging": {},
        }});
        Object::from(capabilities).with_some("instructions", offer.instructions(&client.caller.tenant))
    }

    async fn subscribe(&self, client: &Client, params: &Object) -> Outcome {
        if client.session().is_none() {
            return Err(RpcError::new(
                RpcError::INVALID_REQUEST,
                "a subscription needs the Mcp-Session-Id of a handshake",
            ));
        }
        let uri = params.text("uri").unwrap_or_default();
        self.watch(&client.caller, &uri).await?;
        let add = |note: &mut SessionNote| {
            (note.subscriptions.len() < MAX_SUBSCRIPTIONS).then(|| note.subscriptions.insert(uri.clone()));
            note.subscriptions.contains(&uri)
        };
        match self.change_session(client, add).await.map_err(RpcError::internal)? {
            Some(true) => Ok(Object::default()),
            _ => Err(too_many_subscriptions()),
        }
    }

    /// `None` for a client without a session.
    async fn change_session<T>(
        &self,
        client: &Client,
        change: impl FnMut(&mut SessionNote) -> T,
    ) -> Result<Option<T>, Error> {
        let Some(session) = client.session() else { return Ok(None) };
        let outcome = self.gateway.update_note(&client.caller, session, change).await?;
        let _ = self.notices.send(Notice::Session(client.origin.clone()));
        Ok(Some(outcome))
    }

    async fn open_stream(
        self,
        caller: Arc<Caller>,
        key: &str,
        headers: &HeaderMap,
        hangs_up: BoxFuture<'static, ()>,
    ) -> Result<Response, Refusal> {
        let client = identify(&self.gateway, caller, headers, None).await?;
        let ((messages, _, reply), (opened, opening)) = (Reply::new(hangs_up), oneshot::channel());
        tokio::spawn(Listener::new(self, client, key, messages).serve_session(opened));
        opening.await.unwrap_or(Ok(()))?;
        Ok(reply.into_stream(None))
    }

    async fn end_session(&self, caller: Arc<Caller>, headers: &HeaderMap) -> Result<Response, Refusal> {
        let client = identify(&self.gateway, caller, headers, None).await?;
        self.change_session(&client, |note| *note = SessionNote { has_ended: true, ..SessionNote::default() }).await?;
        Ok(StatusCode::OK.into_response())
    }
}

fn accepts_streams(headers: &HeaderMap) -> bool {
    headers.get_all(ACCEPT).iter().any(|kinds| kinds.to_str().is_ok_and(|kinds| kinds.contains(EVENT_STREAM)))
}
