//! Tells a client of changes: on the stream of an older client's session, or on a current one's subscription.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::mpsc::Sender;
use tokio::sync::{broadcast, oneshot};
use tokio::time::{Instant, interval_at};

use super::mailbox::take_place;
use super::{Client, SessionNote};
use crate::adapters::mcp::Proxy;
use crate::adapters::mcp::notice::Notice;
use crate::adapters::mcp::upstream::Upstream;
use crate::adapters::mcp::wire::{
    ACKNOWLEDGED, META, Message, Object, PROMPTS_CHANGED, RESOURCE_UPDATED, RESOURCES_CHANGED, Raw, RpcError,
    SUBSCRIPTION_META, TOOLS_CHANGED,
};
use crate::gateway::Error;

pub(super) const MAX_SUBSCRIPTIONS: usize = 256;

/// How often a listener's key, session and subscriptions are looked at again. Another replica may have changed them.
const RENEW_EVERY: Duration = Duration::from_secs(20);
const RENEW_EVERY_WITH_REPLICAS: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Filter {
    tools_list_changed: Option<bool>,
    prompts_list_changed: Option<bool>,
    resources_list_changed: Option<bool>,
    resource_subscriptions: Option<BTreeSet<String>>,
}

pub(super) struct Listener {
    id: u64,
    proxy: Proxy,
    client: Client,
    /// Its key as it was sent, since a reload may withdraw it.
    key: String,
    messages: Sender<Message>,
    notices: broadcast::Receiver<Notice>,
    /// The id of a current client's request.
    subscription: Option<Raw>,
    lists: Vec<&'static str>,
    watched: BTreeMap<String, Arc<Upstream>>,
    /// The tenant's tools and servers as last announced.
    offered: (String, Vec<String>),
}

impl Listener {
    pub fn new(proxy: Proxy, client: Client, key: &str, messages: Sender<Message>) -> Self {
        let (notices, offered) = (proxy.notices.subscribe(), proxy.offer.load().outline(&client.caller.tenant));
        let (lists, key) = (vec![TOOLS_CHANGED, PROMPTS_CHANGED, RESOURCES_CHANGED], key.to_owned());
        Self {
            id: rand::random(),
            proxy,
            client,
            key,
            messages,
            notices,
            subscription: None,
            lists,
            watched: BTreeMap::new(),
            offered,
        }
    }

    /// `opened` is told once it listens, or why it cannot.
    pub async fn serve_session(mut self, opened: oneshot::Sender<Result<(), Error>>) {
        let caller = self.client.caller.clone();
        match take_place(&caller) {
            Ok(_place) if self.renew().await => {
                let _ = self.proxy.notices.send(Notice::Stream { client: self.client.origin.clone(), id: self.id });
                let _ = opened.send(Ok(()));
                self.listen().await;
            }
            refused => _ = opened.send(refused.map(drop)),
        }
    }

    pub async fn serve_subscription(mut self, id: Raw, filter: Filter) {
        let (caller, uris) = (self.client.caller.clone(), filter.resource_subscriptions.unwrap_or_default());
        let outcome = match take_place(&caller) {
            Err(error) => Err(RpcError::internal(error)),
            Ok(_) if uris.len() > MAX_SUBSCRIPTIONS => Err(too_many_subscriptions()),
            Ok(_place) => {
                let wanted = [filter.tools_list_changed, filter.prompts_list_changed, filter.resources_list_changed];
                let mut is_wanted = wanted.into_iter().map(|wanted| wanted == Some(true));
                self.lists.retain(|_| is_wanted.next().unwrap_or(false));
                self.subscription = Some(id.clone());
                self.watch(uris).await;
                let granted = |wanted: Option<bool>| wanted.filter(|wanted| *wanted);
                let mut agreed = Object::from(json!(Filter {
                    tools_list_changed: granted(filter.tools_list_changed),
                    prompts_list_changed: granted(filter.prompts_list_changed),
                    resources_list_changed: granted(filter.resources_list_changed),
                    resource_subscriptions: Some(self.watched.keys().cloned().collect()),
                }));
                agreed.retain(|_, value| !["null", "[]"].contains(&value.get()));
                self.send(ACKNOWLEDGED, Object::default().with("notifications", agreed)).await;
                self.listen().await;
                Ok(self.client.dressed("subscriptions/listen", self.stamped(Object::default())))
            }
        };
        let _ = self.messages.try_send(Message::response(id, outcome));
    }

    async fn listen(&mut self) {
        let period = if self.proxy.mailbox.has_replicas() { RENEW_EVERY_WITH_REPLICAS } else { RENEW_EVERY };
        let (mut renewals, stopping) =
            (interval_at(Instant::now() + period, period), self.proxy.gateway.stopping.clone());
        loop {
            let goes_on = tokio::select! {
                () = self.messages.closed() => false,
                () = stopping.cancelled() => false,
                _ = renewals.tick() => self.renew().await,
                notice = self.notices.recv() => self.take(notice).await,
            };
            if !goes_on {
                return;
            }
        }
    }

    /// Gives whether to go on listening.
    async fn take(&mut self, notice: Result<Notice, RecvError>) -> bool {
        let is_ours = |server: &str| self.offered.1.iter().any(|own| own == server);
        match notice {
            Ok(Notice::Offered) => {
                if !self.has_key() {
                    return false;
                }
                let offered = self.proxy.offer.load().outline(&self.client.caller.tenant);
                let before = std::mem::replace(&mut self.offered, offered);
                let (has_other_tools, has_other_servers) = (before.0 != self.offered.0, before.1 != self.offered.1);
                self.announce(|list| if list == TOOLS_CHANGED { has_other_tools } else { has_other_servers }).await;
                return self.renew().await;
            }
            Ok(Notice::Listed { server, method }) if is_ours(&server) => self.announce(|list| list == method).await,
            Ok(Notice::Updated { server, uri }) if is_ours(&server) && self.watches(&server, &uri) => {
                self.send(RESOURCE_UPDATED, json!({"uri": *uri}).into()).await;
            }
            Ok(Notice::Private { client, message }) if client == self.client.origin => {
                let (method, params) = &*message;
                if self.client.session().is_some()
                    && self.client.wants(method, params)
                    && self.proxy.is_harmless(params)
                {
                    self.send(method, params.clone()).await;
                }
            }
            Ok(Notice::Session(client)) if client == self.client.origin => return self.renew().await,
            // A session's notices go out on one stream only.
            Ok(Notice::Stream { client, id }) if client == self.client.origin && id != self.id => return false,
            Ok(_) => {}
            Err(RecvError::Lagged(_)) => {
                self.announce(|_| true).await;
                for uri in self.watched.keys() {
                    self.send(RESOURCE_UPDATED, json!({"uri": uri}).into()).await;
                }
                return self.renew().await;
            }
            Err(RecvError::Closed) => return false,
        }
        true
    }

    /// Gives whether the client may still listen.
    async fn renew(&mut self) -> bool {
        let mut uris = BTreeSet::from_iter(self.watched.keys().cloned());
        if let Some(session) = self.client.session() {
            // An update, so that the note lasts as long as the stream.
            let read = |note: &mut SessionNote| (note.has_ended, note.log_level, note.subscriptions.clone());
            match self.proxy.gateway.update_note(&self.client.caller, session, read).await {
                Ok((true, ..)) => return false,
                Ok((false, log_level, subscriptions)) => {
                    (self.client.log_level, uris) = (Some(log_level), subscriptions)
                }
                Err(_) => {}
            }
        }
        self.watch(uris).await;
        self.has_key()
    }

    async fn watch(&mut self, uris: BTreeSet<String>) {
        let (offer, known) = (self.proxy.offer.load_full(), std::mem::take(&mut self.watched));
        for uri in uris {
            let is_offered = |upstream: &&Arc<Upstream>| {
                offer.servers(&self.client.caller.tenant).any(|server| Arc::ptr_eq(&server.upstream, upstream))
            };
            let upstream = match known.get(&uri).filter(is_offered) {
                Some(upstream) => upstream.watch(&uri).then(|| upstream.clone()),
                None => self.proxy.watch(&self.client.caller, &uri).await.ok(),
            };
            self.watched.extend(upstream.map(|upstream| (uri, upstream)));
        }
    }

    /// A server may name a part of what is watched.
    fn watches(&self, server: &str, uri: &str) -> bool {
        self.watched.iter().any(|(own, upstream)| {
            let is_part = |rest: &str| own.ends_with('/') || rest.is_empty() || rest.starts_with(['/', '#', '?']);
            upstream.settings.name == server && uri.strip_prefix(own).is_some_and(is_part)
        })
    }

    fn has_key(&self) -> bool {
        let own = &self.client.caller;
        (self.proxy.gateway.identify(&self.key))
            .is_some_and(|caller| (&caller.tenant, &caller.name, caller.role) == (&own.tenant, &own.name, own.role))
    }

    async fn announce(&self, has_changed: impl Fn(&str) -> bool) {
        for list in &self.lists {
            if has_changed(list) {
                self.send(list, Object::default()).await;
            }
        }
    }

    async fn send(&self, method: &str, params: Object) {
        let sending = self.messages.send(Message::notification(method, self.stamped(params)));
        self.proxy.gateway.stopping.run_until_cancelled(sending).await;
    }

    fn stamped(&self, members: Object) -> Object {
        members.with_some(META, self.subscription.as_ref().map(|id| Object::default().with(SUBSCRIPTION_META, id)))
    }
}

pub(super) fn too_many_subscriptions() -> RpcError {
    RpcError::invalid(format!("a client may watch {MAX_SUBSCRIPTIONS} resources at most"))
}
