//! Gives each message of a server to the request that it belongs to.
//!
//! All clients share one connection, and on standard output a log line or a question names no request. Such a message
//! goes to a client only if it can be nobody else's.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use regex::Regex;
use tokio::sync::mpsc::{self, OwnedPermit, Receiver, Sender};
use tokio_util::sync::CancellationToken;

use crate::adapters::mcp::fault::CallError;
use crate::adapters::mcp::wire::{
    ACKNOWLEDGED, CANCELLED, ELICITED, LOGGED, META, Message, PROGRESSED, Raw, SUBSCRIPTION_META,
};

/// Past this many unread messages for one request, or for none, more are dropped. An answer always has room.
const MAX_QUEUED: usize = 256;

/// The same for one message that is no answer and no question.
const MAX_NOTIFICATION_BYTES: usize = 64 << 10;

pub type Delivery = Result<Message, CallError>;

/// A message for no open request, and the one client that it can be for.
pub type Unclaimed = (Message, Option<Arc<Origin>>);

/// Whom a request is made for.
#[derive(Debug, PartialEq, Eq)]
pub struct Origin {
    pub tenant: String,
    pub key: String,
    pub session: Option<String>,
}

pub struct Switchboard {
    state: Mutex<State>,
    unclaimed: Sender<Unclaimed>,
    /// How long a server may still work on a request that was given up.
    afterlife: Duration,
    /// Cancelled once the connection is of no use for new requests.
    pub closed: CancellationToken,
}

#[derive(Default)]
struct State {
    last_id: u64,
    open: BTreeMap<u64, Open>,
    first_user: Option<Arc<Origin>>,
    has_other_client: bool,
    has_other_key: bool,
    /// Until when, and whose; `None` if they were several clients'.
    abandoned: Option<(Instant, Option<Arc<Origin>>)>,
}

struct Open {
    /// `None` for the gateway's own requests.
    origin: Option<Arc<Origin>>,
    messages: Sender<Delivery>,
    answer: Option<OwnedPermit<Delivery>>,
}

impl Switchboard {
    pub fn new(afterlife: Duration) -> (Arc<Self>, Receiver<Unclaimed>) {
        let (unclaimed, receiver) = mpsc::channel(MAX_QUEUED);
        (Self { state: Mutex::default(), unclaimed, afterlife, closed: CancellationToken::new() }.into(), receiver)
    }

    /// Gives a new request its id.
    pub fn open(&self, origin: Option<Arc<Origin>>) -> (u64, Receiver<Delivery>) {
        let (messages, receiver) = mpsc::channel(MAX_QUEUED);
        let mut state = self.state.lock();
        if let Some(origin) = &origin {
            let first = state.first_user.get_or_insert_with(|| origin.clone()).clone();
            state.has_other_client |= first != *origin;
            state.has_other_key |= (&first.tenant, &first.key) != (&origin.tenant, &origin.key);
        }
        state.last_id += 1;
        let (id, answer) = (state.last_id, messages.clone().try_reserve_owned().ok());
        state.open.insert(id, Open { origin, messages, answer });
        (id, receiver)
    }

    /// Gives whether the request was still open.
    pub fn abandon(&self, id: u64) -> bool {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let Some(Open { origin, .. }) = state.open.remove(&id) else { return false };
        if origin.is_some() {
            let is_alone = state.abandoned.as_ref().is_none_or(|(until, whose)| *until < now || *whose == origin);
            state.abandoned = Some((now + self.afterlife, origin.filter(|_| is_alone)));
        }
        true
    }

    pub fn is_open(&self, id: u64) -> bool {
        self.state.lock().open.contains_key(&id)
    }

    pub fn finish(&self, id: u64, delivery: Delivery) {
        if let Some(answer) = self.state.lock().open.remove(&id).and_then(|open| open.answer) {
            answer.send(delivery);
        }
    }

    /// Ends every open request.
    pub fn close(&self) {
        self.closed.cancel();
        self.state.lock().open.clear();
    }

    /// `stream` is the request in whose HTTP answer the text came.
    pub fn deliver(&self, text: &str, stream: Option<u64>) {
        let Some(message) = Message::parse(text) else {
            return id_in(text).into_iter().for_each(|id| self.finish(id, Err(CallError::Unreadable)));
        };
        let owner = match &message {
            Message::Response { id, .. } => {
                if let Some(id) = id.as_ref().map_or(stream, number) {
                    self.finish(id, Ok(message));
                }
                return;
            }
            Message::Request { method, .. } if method == "ping" => None,
            Message::Request { .. } => stream.or_else(|| self.state.lock().sole_caller()),
            Message::Notification { .. } if text.len() > MAX_NOTIFICATION_BYTES => return,
            Message::Notification { method, params } => match method.as_str() {
                PROGRESSED => params.get("progressToken").as_ref().and_then(number),
                ACKNOWLEDGED => stream.or_else(|| params.object(META).get(SUBSCRIPTION_META)),
                CANCELLED => params.get("requestId").filter(|id| self.state.lock().is_own(*id)),
                // These may come long after their request, so no other key may ever have made one.
                LOGGED | ELICITED => stream.or_else(|| {
                    let state = self.state.lock();
                    state.sole_caller().filter(|_| !state.has_other_key)
                }),
                _ => None,
            },
        };
        let state = self.state.lock();
        match owner.and_then(|id| state.open.get(&id)) {
            Some(open) => _ = open.messages.try_send(Ok(message)),
            None => {
                _ = self.unclaimed.try_send((message, state.first_user.clone().filter(|_| !state.has_other_client)))
            }
        }
    }
}

impl State {
    /// The latest request of the one client that the server is working for.
    fn sole_caller(&self) -> Option<u64> {
        let mut callers = self.open.iter().rev().filter(|(_, open)| open.origin.is_some());
        let (id, Open { origin, .. }) = callers.next()?;
        let is_past = |(until, whose): &(Instant, _)| *until < Instant::now() || whose == origin;
        (callers.all(|(_, other)| other.origin == *origin) && self.abandoned.as_ref().is_none_or(is_past))
            .then_some(*id)
    }

    fn is_own(&self, id: u64) -> bool {
        self.open.get(&id).is_some_and(|open| open.origin.is_none())
    }
}

/// Some servers give a number back as a string.
fn number(id: &Raw) -> Option<u64> {
    id.get().trim_matches('"').parse().ok()
}

/// The id of an answer that cannot be parsed, where it stands before or after the rest.
pub fn id_in(text: &str) -> Option<u64> {
    #[expect(clippy::expect_used, reason = "a constant that a test compiles")]
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let (id, version) = (r#" "id" : ([0-9]+) "#, r#" "jsonrpc" : "2\.0" "#);
        let first = format!(r#"^ \{{(?:{version},)?{id},(?:{version},)? "(?:result|error)""#);
        let last = format!(r#"^ \{{(?:{version},)? "(?:result|error)"(?s:.*),{id}(?:,{version})?\}} $"#);
        Regex::new(&format!("{first}|{last}").replace(' ', r"\s*")).expect("the pattern is valid")
    });
    ID.captures(text)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUESTION: &str = r#"{"id": "q", "method": "elicitation/create"}"#;
    const LOG_LINE: &str = r#"{"method": "notifications/message"}"#;

    fn client(key: &str, session: &str) -> Option<Arc<Origin>> {
        Some(Arc::new(Origin { tenant: "acme".into(), key: key.into(), session: Some(session.into()) }))
    }

    #[test]
    fn a_message_that_names_no_request_reaches_a_client_only_if_it_can_be_no_others() {
        let (board, mut unclaimed) = Switchboard::new(Duration::from_secs(3600));
        let (first, mut of_first) = board.open(client("a", "1"));
        board.deliver(QUESTION, None);
        board.deliver(LOG_LINE, None);
        assert_eq!((of_first.len(), unclaimed.len()), (2, 0));

        let (second, of_second) = board.open(client("b", "2"));
        board.deliver(QUESTION, None);
        board.deliver(LOG_LINE, Some(second));
        assert_eq!((of_first.len(), of_second.len()), (2, 1));
        assert!(unclaimed.try_recv().unwrap().1.is_none());

        board.deliver(&format!(r#"{{"id": {first}, "result": {{}}}}"#), None);
        board.deliver(LOG_LINE, None);
        assert_eq!((of_second.len(), unclaimed.len()), (1, 1));
        board.deliver(QUESTION, None);
        assert_eq!(of_second.len(), 2);

        board.abandon(second);
        (_, of_first) = board.open(client("a", "1"));
        board.deliver(QUESTION, None);
        assert_eq!((of_first.len(), unclaimed.len()), (0, 2));
    }

    #[test]
    fn the_id_of_a_broken_answer_is_found_at_either_end_and_not_inside() {
        for (text, id) in [
            (r#"{"jsonrpc": "2.0", "id": 7, "result": {"a"#, Some(7)),
            (r#"{"result":{"id":3,"a":"…"},"jsonrpc":"2.0","id":7}"#, Some(7)),
            (r#"{"result":{"a":1,"id":3}}"#, None),
            (r#"{"id":3,"method":"ping" oops"#, None),
            (r#"debug: {"a":1,"id":3}"#, None),
        ] {
            assert_eq!(id_in(text), id, "{text}");
        }
    }
}
