//! A server behind a URL, over streamable HTTP.

use std::time::Duration;

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::{RequestBuilder, Response};
use url::Url;

use crate::adapters::mcp::fault::CallError;
use crate::adapters::mcp::wire::headers::{self, EVENT_STREAM, JSON, SESSION, VERSION};
use crate::adapters::mcp::wire::{BodyError, Message, Messages, RpcError};
use crate::value::url::is_loopback;

/// Before a stream that has ended is opened again, unless the server names a pause.
const REOPEN_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const FAREWELL_WAIT: Duration = Duration::from_secs(1);

pub struct Remote {
    client: reqwest::Client,
    url: Url,
    /// The configured ones, and those that a handshake has settled.
    headers: Mutex<HeaderMap>,
    max_bytes: usize,
}

impl Remote {
    pub fn new(url: Url, headers: HeaderMap, max_bytes: usize) -> reqwest::Result<Self> {
        // A redirect would take the configured headers to a host that the operator never named.
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let client = if is_loopback(&url) { client.no_proxy() } else { client }.build()?;
        Ok(Self { client, url, headers: headers.into(), max_bytes })
    }

    pub fn agree_on(&self, revision: &str) {
        self.headers.lock().extend(revision.parse().map(|revision| (VERSION, revision)));
    }

    pub fn has_session(&self) -> bool {
        self.headers.lock().contains_key(SESSION)
    }

    /// Sends a message, and gives `take` each one that comes back. A stream that ends while `is_awaited` is resumed.
    pub(in crate::adapters::mcp) async fn send(
        &self,
        message: &Message,
        mut extra: HeaderMap,
        mut take: impl FnMut(&str),
        is_awaited: impl Fn() -> bool,
    ) -> Result<(), CallError> {
        extra.extend(message.call().map(|(method, params)| headers::of_message(method, params)).unwrap_or_default());
        extra.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        let request = self.request(Method::POST, "application/json, text/event-stream");
        let response = request.headers(extra).body(message.to_string()).send().await?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        if message.call().is_some_and(|(method, _)| method == "initialize") {
            self.headers.lock().extend(response.headers().get(SESSION).map(|id| (SESSION, id.clone())));
        }
        let (mut messages, mut place) = (Messages::new(response, self.max_bytes), Place::default());
        loop {
            let read = self.read(&mut messages, &mut place, &mut take).await;
            if !is_awaited() || place.event_id.is_none() || matches!(read, Err(CallError::TooLarge(_))) {
                return read;
            }
            tokio::time::sleep(place.pause()).await;
            let resumed = self.open_stream(&place).await.ok().flatten();
            messages = resumed.ok_or(CallError::Broken("its answer ended early, and cannot be resumed".into()))?;
        }
    }

    /// Reads what an older server sends outside any request. Ends if it offers no such stream.
    pub async fn listen(&self, mut take: impl FnMut(&str)) {
        let (mut place, mut backoff) = (Place::default(), REOPEN_PAUSE);
        loop {
            match self.open_stream(&place).await {
                Ok(None) if place.event_id.take().is_none() => return,
                Ok(Some(mut messages)) => {
                    if let Err(CallError::TooLarge(_)) = self.read(&mut messages, &mut place, &mut take).await {
                        place = Place::default();
                    }
                    backoff = place.pause();
                }
                Ok(None) | Err(_) => backoff = LONGEST_PAUSE.min(2 * backoff),
            }
            tokio::time::sleep(backoff).await;
        }
    }

    pub async fn end_session(&self) {
        if self.has_session() {
            let _ = self.request(Method::DELETE, JSON).timeout(FAREWELL_WAIT).send().await;
        }
    }

    async fn open_stream(&self, place: &Place) -> reqwest::Result<Option<Messages>> {
        let request = self.request(Method::GET, EVENT_STREAM);
        let response = place.event_id.iter().fold(request, |request, id| request.header("last-event-id", id)).send();
        let response = response.await?;
        if response.status().is_server_error() || response.status() == StatusCode::TOO_MANY_REQUESTS {
            response.error_for_status_ref()?;
        }
        let is_success = response.status().is_success();
        Ok(Some(Messages::new(response, self.max_bytes)).filter(|messages| is_success && messages.is_stream()))
    }

    async fn read(
        &self,
        messages: &mut Messages,
        place: &mut Place,
        take: &mut impl FnMut(&str),
    ) -> Result<(), CallError> {
        let read = loop {
            match messages.next().await {
                Ok(Some(text)) => take(&text),
                Ok(None) => break Ok(()),
                Err(BodyError::TooLarge) => break Err(CallError::TooLarge(self.max_bytes)),
                Err(BodyError::Broken(error)) => break Err(CallError::Broken(CallError::from(error).cause().into())),
            }
        };
        if let Some((id, retry)) = messages.resumption() {
            *place = Place { event_id: HeaderValue::from_bytes(id).ok(), retry: retry.or(place.retry) };
        }
        read
    }

    /// The specification has 404 for a session that is gone, and servers also use 400 and 503.
    async fn refusal(&self, response: Response) -> CallError {
        let status = response.status();
        let body = Messages::new(response, self.max_bytes).next().await.ok().flatten().unwrap_or_default();
        let error = match Message::parse(&body) {
            Some(Message::Response { outcome: Err(error), .. }) => Some(error),
            _ => None,
        };
        let is_about_call =
            error.as_ref().is_some_and(|error| [RpcError::INVALID_PARAMS, RpcError::NO_METHOD].contains(&error.code));
        let names_session = body.to_ascii_lowercase().contains("session");
        let is_stale = match status {
            StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST => names_session || !is_about_call,
            // A proxy also answers this for a server that died during the call, which must not be made again.
            StatusCode::SERVICE_UNAVAILABLE => names_session,
            _ => false,
        };
        let cause = format!("HTTP status {status}").into();
        match error {
            _ if is_stale && self.has_session() => CallError::Stale(cause),
            Some(error) if !status.is_server_error() || !self.has_session() => CallError::Refused(error),
            _ if status.is_server_error() => CallError::Failing(cause),
            _ => CallError::Unavailable(cause),
        }
    }

    fn request(&self, method: Method, accepted: &'static str) -> RequestBuilder {
        let headers = self.headers.lock().clone();
        self.client
            .request(method, self.url.clone())
            .headers(headers)
            .header(ACCEPT, HeaderValue::from_static(accepted))
    }
}

/// How far an event stream has been read.
#[derive(Default)]
struct Place {
    event_id: Option<HeaderValue>,
    retry: Option<Duration>,
}

impl Place {
    fn pause(&self) -> Duration {
        self.retry.unwrap_or(REOPEN_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }
}
