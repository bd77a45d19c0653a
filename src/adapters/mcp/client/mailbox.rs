//! Hands a message to the request that waits for it, on this replica or on another.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{SemaphorePermit, oneshot};
use tokio::time::{sleep, timeout};

use crate::adapters::mcp::wire::Message;
use crate::gateway::{Caller, Error, Gateway};
use crate::store::Record;

/// How often the store is asked whether another replica has taken the message.
pub(super) const POLL_EVERY: Duration = Duration::from_millis(200);

/// `limits.waiting_polls` bounds each key's part of the map.
pub struct Mailbox {
    gateway: Gateway,
    waiting: Mutex<HashMap<Place, oneshot::Sender<Message>>>,
}

/// A tenant, a key and a name.
type Place = [String; 3];

pub(super) struct Awaited<'a> {
    mailbox: &'a Mailbox,
    caller: &'a Caller,
    name: String,
    message: oneshot::Receiver<Message>,
    _place: SemaphorePermit<'a>,
}

#[derive(Default, Serialize, Deserialize)]
enum Letter {
    #[default]
    Unwanted,
    Awaited,
    Arrived(String),
}

impl Record for Letter {
    const KIND: &str = "mcp-letter";
}

impl Mailbox {
    pub fn new(gateway: Gateway) -> Self {
        Self { gateway, waiting: Mutex::default() }
    }

    /// `name` must be one that nobody can guess.
    pub(super) async fn expect<'a>(&'a self, caller: &'a Caller, name: String) -> Result<Awaited<'a>, Error> {
        let _place = take_place(caller)?;
        if self.has_replicas() {
            self.gateway.update_note(caller, &name, |letter| *letter = Letter::Awaited).await?;
        }
        let (sender, message) = oneshot::channel();
        self.waiting.lock().insert(place(caller, &name), sender);
        Ok(Awaited { mailbox: self, caller, name, message, _place })
    }

    /// Gives whether anyone was waiting for it. Only the first message under a name is taken.
    pub(super) async fn deliver(&self, caller: &Caller, name: &str, message: Message) -> Result<bool, Error> {
        let waiter = self.waiting.lock().remove(&place(caller, name));
        if !self.has_replicas() {
            return Ok(waiter.is_some_and(|waiter| waiter.send(message).is_ok()));
        }
        if !matches!(self.gateway.note(caller, name).await?, Some(Letter::Awaited)) {
            return Ok(false);
        }
        let post = |letter: &mut Letter| {
            let is_awaited = matches!(letter, Letter::Awaited);
            if is_awaited {
                *letter = if waiter.is_some() { Letter::Unwanted } else { Letter::Arrived(message.to_string()) };
            }
            is_awaited
        };
        let is_posted = self.gateway.update_note(caller, name, post).await?;
        Ok(is_posted && waiter.is_none_or(|waiter| waiter.send(message).is_ok()))
    }

    pub(super) fn has_replicas(&self) -> bool {
        self.gateway.sealed().settings.store.url.is_some()
    }
}

impl Awaited<'_> {
    pub async fn arrival(mut self, patience: Duration) -> Option<Message> {
        let (gateway, has_replicas) = (&self.mailbox.gateway, self.mailbox.has_replicas());
        let (caller, name) = (self.caller, &self.name);
        let from_store = async {
            loop {
                sleep(POLL_EVERY).await;
                if let Ok(Some(Letter::Arrived(text))) = gateway.note(caller, name).await {
                    // It may hold what a user typed.
                    let _ = gateway.update_note(caller, name, |letter| *letter = Letter::Unwanted).await;
                    return Message::parse(&text);
                }
            }
        };
        let from_here = &mut self.message;
        let either = async {
            tokio::select! {
                Ok(message) = from_here => Some(message),
                message = from_store, if has_replicas => message,
                else => None,
            }
        };
        gateway.stopping.run_until_cancelled(timeout(patience, either)).await?.ok()?
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.mailbox.waiting.lock().remove(&place(self.caller, &self.name));
    }
}

/// One of the waits that a key may have open.
pub(super) fn take_place(caller: &Caller) -> Result<SemaphorePermit<'_>, Error> {
    caller.waits.try_acquire().map_err(|_| Error::TooMany {
        detail: "this key has limits.waiting_polls requests waiting already".into(),
        retry_after_seconds: 1,
    })
}

fn place(caller: &Caller, name: &str) -> Place {
    [caller.tenant.clone(), caller.name.clone(), name.to_owned()]
}
