//! Keeps a server announcing its changes, and those of the resources that some client watches.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

use super::Upstream;
use super::connection::{Connection, Envelope, Exchange};
use crate::adapters::mcp::wire::{ACKNOWLEDGED, CANCELLED, Message};

const MAX_WATCHED: usize = 4096;

/// A subscription that no client renews within this is ended.
const LEASE: Duration = Duration::from_secs(60);
const ANSWER_WAIT: Duration = Duration::from_secs(5);
const REOPEN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Subscriptions {
    leases: Mutex<HashMap<String, Instant>>,
    added: Notify,
    /// What the server has been asked for.
    held: watch::Sender<BTreeSet<String>>,
}

impl Upstream {
    /// Starts or renews a subscription. False if there is no room for it.
    pub fn watch(&self, uri: &str) -> bool {
        let mut leases = self.subscriptions.leases.lock();
        let has_room = leases.len() < MAX_WATCHED || leases.contains_key(uri);
        if has_room && leases.insert(uri.to_owned(), Instant::now() + LEASE).is_none() {
            self.subscriptions.added.notify_one();
        }
        has_room
    }

    /// Waits a short while until the server knows of a subscription, so that no change after that is missed.
    pub async fn watched(&self, uri: &str) {
        let _ = timeout(ANSWER_WAIT, self.subscriptions.held.subscribe().wait_for(|held| held.contains(uri))).await;
    }

    pub(super) async fn keep_subscribed(&self, connection: &Connection) {
        let (mut held, mut stream, mut pause) = (BTreeSet::new(), None, REOPEN_PAUSE);
        loop {
            let wanted = {
                let mut leases = self.subscriptions.leases.lock();
                leases.retain(|_, until| Instant::now() < *until);
                BTreeSet::from_iter(leases.keys().cloned())
            };
            if !connection.is_current {
                let ended = held.difference(&wanted).map(|uri| ("resources/unsubscribe", json!({"uri": uri})));
                let begun = wanted.difference(&held).map(|uri| ("resources/subscribe", json!({"uri": uri})));
                for (method, params) in Vec::from_iter(ended.chain(begun)) {
                    let _ = timeout(ANSWER_WAIT, connection.ask(method, params)).await;
                }
            } else if stream.is_none() || wanted != held {
                // The old stream ends only once the new one is open.
                stream = listen(connection, &wanted).await;
            }
            held = wanted;
            self.subscriptions.held.send_replace(held.clone());
            let has_ended = tokio::select! {
                _ = timeout(LEASE, self.subscriptions.added.notified()) => false,
                Some(()) = OptionFuture::from(stream.as_mut().map(end_of)) => true,
            };
            if has_ended {
                stream = None;
                sleep(pause).await;
                self.listing_due.notify_one();
            }
            pause = if has_ended { LEASE.min(2 * pause) } else { REOPEN_PAUSE };
        }
    }
}

/// In the current revision a server announces changes only to a client that asks. `None` if it has none to give.
async fn listen(connection: &Connection, uris: &BTreeSet<String>) -> Option<Exchange> {
    let [tools, prompts, resources] =
        ["tools", "prompts", "resources"].map(|of| connection.can(of, Some("listChanged")));
    if !(tools || prompts || resources) && uris.is_empty() {
        return None;
    }
    let filter = json!({"notifications": {
        "toolsListChanged": tools, "promptsListChanged": prompts, "resourcesListChanged": resources,
        "resourceSubscriptions": uris,
    }});
    let mut stream = connection.begin("subscriptions/listen", filter.into(), Envelope::default());
    match timeout(ANSWER_WAIT, stream.next()).await {
        Ok(Ok(Message::Notification { method, .. })) if method == ACKNOWLEDGED => Some(stream),
        Ok(_) => None,
        Err(_) => Some(stream),
    }
}

async fn end_of(stream: &mut Exchange) {
    while stream.next().await.is_ok_and(|message| message.call().is_some_and(|(method, _)| method != CANCELLED)) {}
}
