//! One request and its answer. The session reads the request while the model does, so the first byte waits for neither.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use futures_util::{StreamExt, TryStreamExt};
use sse_stream::SseStream;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::fault::Fault;
use super::history::{Answer, Entry, History};
use super::reply::Reply;
use super::ruling::Ruling;
use super::thread::{Arrival, Thread};
use super::upstream::Upstream;
use super::{Api, Flow, ModelProxy, Stream, place, responses};
use crate::config::MEBIBYTE;
use crate::gateway::{Caller, Error};

/// Screening more than this takes long enough to hold up the streams on the same thread.
const LARGE_NEWS_BYTES: usize = 16 << 10;

pub struct Exchange {
    pub proxy: ModelProxy,
    pub caller: Arc<Caller>,
    pub upstream: Upstream,
    pub reply: Reply,
}

type Reading = JoinHandle<Result<Thread, Error>>;

impl Exchange {
    pub async fn run(mut self, api: Option<Api>, headers: HeaderMap, body: Bytes) {
        let done = match api {
            Some(api) => self.guard(api, headers, body).await,
            None => self.pass(body).await,
        };
        if let Err(fault) = done {
            tracing::warn!(%fault, "an exchange with a model ended early");
            self.reply.refuse(fault);
        }
    }

    async fn pass(&mut self, body: Bytes) -> Result<(), Fault> {
        let response = self.send(body).await?;
        self.hand_on(response).await
    }

    async fn guard(&mut self, api: Api, headers: HeaderMap, mut body: Bytes) -> Result<(), Fault> {
        let read = || api.read_request(&body).map_err(Fault::in_request);
        let history = if body.len() > MEBIBYTE { tokio::task::block_in_place(read) } else { read() }?;
        let (gateway, wants_stream) = (&self.proxy.gateway, history.is_stream);
        let previous = match &history.previous_id {
            Some(id) => Some(place::of_stored(gateway, &self.caller, id).await?.ok_or_else(unknown_previous)?),
            None => None,
        };
        let owed = previous.as_ref().map(|place| place.owed.as_slice()).unwrap_or_default();
        if history.has_own_items || !owed.is_empty() {
            body = responses::repair_request(&body, owed)?.into();
        }
        let lane =
            if news_bytes(&history) > LARGE_NEWS_BYTES { self.proxy.large_lane.clone() } else { Handle::current() };
        let arrival = Arrival::new(history, previous, &headers);
        drop(headers);
        let reading = lane.spawn(Thread::follow(self.proxy.clone(), self.caller.clone(), arrival));

        let response = self.send(body).await?;
        if !response.status().is_success() {
            return self.hand_on(response).await;
        }
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        if content_type.contains("event-stream") || wants_stream && !content_type.contains("json") {
            return self.stream(api, response, reading).await;
        }
        let body = self.whole(response).await?;
        let (thread, rulings) = self.rule(api.read_answers(&body)?, reading).await;
        let body =
            if rulings.iter().any(|ruling| ruling.notice.is_some()) { api.rewrite(&body, &rulings) } else { Ok(body) };
        self.deliver(body, thread, &rulings).await
    }

    async fn stream(&mut self, api: Api, response: reqwest::Response, reading: Reading) -> Result<(), Fault> {
        self.reply.is_stream = true;
        let (mut stream, mut out) = (api.stream(), Vec::new());
        let delivered = match self.relay(&mut *stream, response).await {
            Ok(None) => Ok(()),
            Ok(Some(answers)) => {
                let (thread, rulings) = Box::pin(self.rule(answers, reading)).await;
                let mut end = Vec::new();
                let end = stream.finish(&rulings, &mut end).map(|()| end);
                self.deliver(end, thread, &rulings).await
            }
            Err(fault) => Err(fault),
        };
        let Err(fault) = delivered else { return Ok(()) };
        tracing::warn!(%fault, "a model's stream ended early");
        stream.fail(&fault.into(), &mut out);
        self.reply.send(self.upstream.masked(out)).await
    }

    /// Lets through what may go at once. Gives the answers when they are whole, or nothing after the upstream's error.
    async fn relay(
        &mut self,
        stream: &mut dyn Stream,
        response: reqwest::Response,
    ) -> Result<Option<Vec<Answer>>, Fault> {
        let mut events = Box::pin(SseStream::from_bytes_stream(self.upstream.body(response)));
        let gone = self.reply.gone.clone();
        self.reply.send(Bytes::new()).await?;
        while let Some(event) =
            self.reply.keeping_alive(gone.run_until_cancelled(events.next())).await.ok_or(Fault::Gone)?
        {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(cause) => cause.downcast().map_or_else(|_| Fault::cut_off(), |fault| *fault),
                error => Fault::Upstream(format!("sent something that is no event: {error}")),
            })?;
            let mut out = Vec::new();
            let has_data = event.data.as_ref().is_some_and(|data| !data.trim().is_empty());
            let flow = if has_data { stream.take(event, &mut out)? } else { Flow::Open };
            if !out.is_empty() {
                self.reply.send(self.upstream.masked(out)).await?;
            }
            match flow {
                Flow::Open => {}
                Flow::Complete => break,
                Flow::Failed => return Ok(None),
            }
        }
        // Read to its end, a connection can be used again.
        tokio::spawn(tokio::time::timeout(std::time::Duration::from_secs(1), events.take(4).count()));
        stream.answers().map(Some).ok_or_else(Fault::cut_off)
    }

    /// Never fails: a call that cannot be judged is withheld, and the text around it still goes out.
    async fn rule(&mut self, answers: Vec<Answer>, reading: Reading) -> (Option<Thread>, Vec<Ruling>) {
        let read = self.reply.keeping_alive(reading).await;
        let mut thread = match read
            .map_err(|_| "a fault in the gateway".to_owned())
            .and_then(|read| read.map_err(|error| error.to_string()))
        {
            Ok(thread) => thread,
            Err(cause) => {
                tracing::error!(cause, "a conversation could not be followed");
                return (None, answers.iter().map(|answer| Ruling::unjudged(answer, &cause)).collect());
            }
        };
        let mut rulings = Vec::new();
        for answer in answers {
            rulings.push(Box::pin(thread.rule(answer, &mut self.reply)).await);
        }
        (Some(thread), rulings)
    }

    /// Calls that never reach the client have spent nothing.
    async fn deliver(
        &mut self,
        end: Result<Vec<u8>, Fault>,
        thread: Option<Thread>,
        rulings: &[Ruling],
    ) -> Result<(), Fault> {
        let sent = match end {
            Ok(end) => self.reply.end(self.upstream.masked(end)).await,
            Err(fault) => Err(fault),
        };
        if let (Err(_), Some(thread)) = (&sent, thread) {
            thread.take_back(rulings.iter().flat_map(Ruling::audit_ids).cloned().collect()).await;
        }
        sent
    }

    async fn send(&mut self, body: Bytes) -> Result<reqwest::Response, Fault> {
        let sending = self.upstream.send(&self.proxy.client, body);
        let response = self.reply.gone.run_until_cancelled(sending).await.ok_or(Fault::Gone)??;
        self.reply.head = (response.status(), self.upstream.answer_headers(&response));
        Ok(response)
    }

    async fn hand_on(&mut self, response: reqwest::Response) -> Result<(), Fault> {
        let body = self.whole(response).await?;
        self.reply.end(self.upstream.masked(body)).await
    }

    async fn whole(&mut self, response: reqwest::Response) -> Result<Vec<u8>, Fault> {
        let collecting = self.upstream.body(response).map_ok(Vec::from).try_concat();
        self.reply.gone.run_until_cancelled(collecting).await.ok_or(Fault::Gone)?
    }
}

/// Of what follows the last answer, which is usually all that the session has yet to read.
fn news_bytes(history: &History) -> usize {
    let bytes = |entry: &Entry| match entry {
        Entry::User(text) | Entry::Outside(text) | Entry::Summary(text) => Some(text.len()),
        Entry::Output { value, .. } => Some(crate::json::heap_bytes(value)),
        Entry::Answer(_) => None,
    };
    history.entries.iter().rev().map_while(bytes).sum()
}

/// The upstream may hold it for another key, and the gateway would not know what the model has read.
fn unknown_previous() -> Fault {
    Fault::Request(
        "previous_response_id: this key has had no such response, or its session has expired. Send the history".into(),
    )
}
