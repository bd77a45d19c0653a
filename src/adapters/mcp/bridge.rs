//! Joins a client that speaks only over standard input and output to `/mcp`. It judges nothing itself.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::HeaderMap;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use url::Url;

use super::fault::CallError;
use super::upstream::Remote;
use super::wire::{CANCELLED, INITIALIZED, Message, Raw, RpcError};

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_OPEN_REQUESTS: usize = 1024;

/// How long the open requests have once the client has closed its end.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// Runs until standard input ends. `headers` hold the key.
pub async fn bridge(url: Url, headers: HeaderMap) -> reqwest::Result<()> {
    let (remote, mut lines) = (Arc::new(Remote::new(url, headers, MAX_MESSAGE_BYTES)?), read_lines());
    let (mut requests, mut stream) = (JoinSet::new(), JoinSet::new());
    let mut open: HashMap<String, AbortHandle> = HashMap::new();
    while let Some(line) = lines.recv().await {
        while requests.try_join_next().is_some() {}
        open.retain(|_, request| !request.is_finished());
        let Some(message) = Message::parse(&line) else {
            refuse(None, RpcError::new(RpcError::PARSE, "expected one JSON-RPC message on each line"));
            continue;
        };
        match &message {
            Message::Request { id, .. } if requests.len() >= MAX_OPEN_REQUESTS => {
                refuse(Some(id.clone()), RpcError::internal(format!("{MAX_OPEN_REQUESTS} requests are open already")));
            }
            // What follows it needs its session.
            Message::Request { method, .. } if method == "initialize" => send(remote.clone(), message).await,
            Message::Request { id, .. } => {
                _ = open.insert(id.get().to_owned(), requests.spawn(send(remote.clone(), message)))
            }
            Message::Notification { method, params } if method == CANCELLED => {
                let request = params.raw("requestId").and_then(|id| open.remove(id.get()));
                if remote.has_session() {
                    send(remote.clone(), message).await;
                }
                request.inspect(|request| request.abort());
            }
            Message::Notification { method, .. } if method == INITIALIZED && stream.is_empty() => {
                send(remote.clone(), message).await;
                let remote = remote.clone();
                stream.spawn(async move { remote.listen(pass_on).await });
            }
            _ => send(remote.clone(), message).await,
        }
    }
    let _ = tokio::time::timeout(LAST_WAIT, requests.join_all()).await;
    remote.end_session().await;
    Ok(())
}

async fn send(remote: Arc<Remote>, message: Message) {
    let is_answered = AtomicBool::new(false);
    let take = |text: &str| {
        if let Some(Message::Response { outcome, .. }) = Message::parse(text) {
            is_answered.store(true, Ordering::Relaxed);
            outcome
                .ok()
                .and_then(|result| result.text("protocolVersion"))
                .inspect(|revision| remote.agree_on(revision));
        }
        pass_on(text);
    };
    let sent = remote.send(&message, HeaderMap::new(), take, || false).await;
    if let (Message::Request { id, .. }, false) = (message, is_answered.into_inner()) {
        let error = match sent.err().unwrap_or(CallError::Broken("its answer ended early".into())) {
            CallError::Refused(error) => error,
            error => RpcError::internal(format!("intentgate {error} ({})", error.cause())),
        };
        refuse(Some(id), error);
    }
}

fn refuse(id: Option<Raw>, error: RpcError) {
    pass_on(&Message::Response { id, outcome: Err(error) }.to_string());
}

fn pass_on(text: &str) {
    // A client that has gone closes our input too.
    let _ = Message::parse(text).map(|message| writeln!(io::stdout().lock(), "{message}"));
}

/// On a thread of its own, since a read of standard input cannot be interrupted. A line past the limit ends it.
fn read_lines() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel(1);
    std::thread::spawn(move || {
        let (mut input, mut line) = (io::stdin().lock(), Vec::new());
        while let Ok(1..MAX_MESSAGE_BYTES) = (&mut input).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line) {
            let text = String::from_utf8(std::mem::take(&mut line)).unwrap_or_else(|_| "not UTF-8".into());
            if !text.trim().is_empty() && sender.blocking_send(text).is_err() {
                break;
            }
        }
    });
    lines
}
