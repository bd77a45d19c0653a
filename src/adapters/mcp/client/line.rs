//! The way back to a client while its request is under way: for notifications, for questions and for the answer.
//!
//! An older client gets a question on the request's stream. A current one gets it as the request's result, and sends
//! the request again with its answers; the work meanwhile waits here, so it is audited and begun only once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Client;
use super::mailbox::POLL_EVERY;
use crate::adapters::mcp::Proxy;
use crate::adapters::mcp::wire::{
    ELICITED, LOGGED, META, Message, Object, Outcome, PROGRESSED, Raw, RpcError, SERVER_META, identity, raw,
};
use crate::gateway::{self, Caller, Error};
use crate::json::digest;

/// How long a user has to answer a server's question.
const ANSWER_WAIT: Duration = Duration::from_secs(300);
/// How long a request that brings answers waits for the work to go on and end.
const RESUMED_WAIT: Duration = Duration::from_secs(1800);

const STATE_PREFIX: &str = "input";

pub struct Line {
    pub client: Client,
    /// Cancelled if the client goes before it is answered.
    pub hung_up: CancellationToken,
    proxy: Proxy,
    request: Request,
    began: Timestamp,
    way: Mutex<Way>,
    /// A current client takes one round of questions at a time.
    asking: tokio::sync::Mutex<()>,
    /// Progress must only grow, so a server's is counted on from the gateway's own.
    own_progress: AtomicU32,
}

#[derive(Default)]
pub(super) struct Request {
    pub id: Raw,
    pub method: String,
    pub params: Object,
    pub takes_streams: bool,
}

enum Way {
    Open(Sender<Message>),
    /// To the request that brought the last answers, by its id and its name in the mailbox.
    Resumed(Raw, String),
    Closed,
}

impl Line {
    pub(super) fn new(
        proxy: Proxy,
        client: Client,
        request: Request,
        messages: Option<Sender<Message>>,
        hung_up: CancellationToken,
    ) -> Self {
        let (way, (asking, own_progress)) = (messages.map_or(Way::Closed, Way::Open).into(), Default::default());
        Self { client, hung_up, proxy, request, began: Timestamp::now(), way, asking, own_progress }
    }

    /// For a call that no MCP client made.
    pub fn silent(proxy: Proxy, caller: Arc<Caller>, plan_id: &str) -> Self {
        let client = Client::new(caller, Some(plan_id.to_owned()));
        Self::new(proxy, client, Request::default(), None, CancellationToken::new())
    }

    pub fn params(&self) -> &Object {
        &self.request.params
    }

    pub fn wants_progress(&self) -> bool {
        self.progress_token().is_some()
    }

    /// Passes on a server's notification, if the client asked for such and screening finds nothing.
    pub fn relay(&self, method: &str, mut params: Object) {
        match (method, self.progress_token()) {
            (PROGRESSED, Some(token)) => {
                params.set("progressToken", token);
                let own = self.own_progress.load(Ordering::Relaxed);
                for name in ["progress", "total"].into_iter().filter(|_| own > 0) {
                    let shifted = params.get::<f64>(name).map(|figure| figure + f64::from(own));
                    params = params.with_some(name, shifted);
                }
            }
            _ if self.client.wants(method, &params) => {}
            _ => return,
        }
        if self.proxy.is_harmless(&params) {
            self.notify(Message::notification(method, params));
        }
    }

    /// Shows that the gateway itself is still waiting.
    pub fn report_progress(&self, message: &str) {
        if let Some(token) = self.progress_token() {
            let progress = self.own_progress.fetch_add(1, Ordering::Relaxed);
            let params = Object::from(json!({"progress": progress, "message": message}));
            self.notify(Message::notification(PROGRESSED, params.with("progressToken", token)));
        }
    }

    /// Gives whether it could be sent.
    pub fn notify(&self, message: Message) -> bool {
        matches!(&*self.way.lock(), Way::Open(messages) if self.request.takes_streams && messages.try_send(message).is_ok())
    }

    /// Each question has a `method` and `params`. The answers come under the questions' names.
    pub async fn ask(&self, questions: Object) -> Outcome {
        if self.client.is_current {
            return self.ask_by_result(questions).await;
        }
        let mut answers = Object::default();
        for (name, _) in questions.members() {
            let question = questions.object(name);
            let method = question.text("method").unwrap_or_default();
            answers.set(name, self.ask_on_stream(&method, question.object("params")).await?);
        }
        Ok(answers)
    }

    pub async fn ask_on_stream(&self, method: &str, mut params: Object) -> Outcome {
        let id = gateway::id("ask");
        if params.has("url") && !params.has("elicitationId") {
            params.set("elicitationId", &id);
        }
        let awaited = self.proxy.mailbox.expect(&self.client.caller, id.clone()).await.map_err(RpcError::internal)?;
        if self.notify(Message::request(id, method, params))
            && let Some(Some(Message::Response { outcome, .. })) =
                self.hung_up.run_until_cancelled(awaited.arrival(ANSWER_WAIT)).await
        {
            return outcome;
        }
        Err(unanswered())
    }

    async fn ask_by_result(&self, questions: Object) -> Outcome {
        let (_turn, state) = (self.asking.lock().await, gateway::id(STATE_PREFIX));
        let awaited = self.proxy.mailbox.expect(&self.client.caller, self.name_of(&state)).await;
        let awaited = awaited.map_err(RpcError::internal)?;
        if self.answer(Ok(input_required(questions, &state))).await
            && let Some(Message::Request { id, method: name, params }) = awaited.arrival(ANSWER_WAIT).await
        {
            *self.way.lock() = Way::Resumed(id, name);
            return Ok(params);
        }
        Err(unanswered())
    }

    /// If this request brings answers to an earlier one's questions, hands them over and gives what comes of that.
    pub(super) async fn resume(&self) -> Option<Outcome> {
        let state = self.params().text("requestState").filter(|state| state.starts_with(STATE_PREFIX))?;
        let (mailbox, caller, own_name) = (&self.proxy.mailbox, &self.client.caller, gateway::id("resumed"));
        let answers = Message::request(&self.request.id, &own_name, self.params().object("inputResponses"));
        let resumed = async {
            let awaited = mailbox.expect(caller, own_name).await.map_err(RpcError::internal)?;
            if !mailbox.deliver(caller, &self.name_of(&state), answers).await.map_err(RpcError::internal)? {
                return Err(RpcError::invalid("requestState: it has expired, was used, or is another request's"));
            }
            match self.hung_up.run_until_cancelled(awaited.arrival(RESUMED_WAIT)).await.flatten() {
                Some(Message::Response { outcome, .. }) => outcome,
                _ => Err(RpcError::internal("the request got no answer, and may have taken effect")),
            }
        };
        Some(resumed.await)
    }

    /// Gives whether it could be sent.
    pub(super) async fn answer(&self, outcome: Outcome) -> bool {
        let outcome = outcome.map(|result| self.client.dressed(&self.request.method, result));
        let way = std::mem::replace(&mut *self.way.lock(), Way::Closed);
        match way {
            Way::Open(messages) => messages.send(Message::response(self.request.id.clone(), outcome)).await.is_ok(),
            Way::Resumed(id, name) => {
                let delivered = self.proxy.mailbox.deliver(&self.client.caller, &name, Message::response(id, outcome));
                delivered.await.unwrap_or(false)
            }
            Way::Closed => false,
        }
    }

    /// Ends once the client has cancelled for certain. An older client's connection may close for other reasons, and
    /// a notice without a session may be another client's.
    pub async fn cancelled(&self) {
        if self.client.is_current {
            return self.hung_up.cancelled().await;
        }
        if self.client.session().is_none() || self.request.method.is_empty() {
            return std::future::pending().await;
        }
        loop {
            sleep(POLL_EVERY).await;
            if self.has_notice().await.unwrap_or(false) {
                return;
            }
        }
    }

    /// Whether the client may have cancelled.
    pub async fn has_left(&self) -> Result<bool, Error> {
        Ok(self.has_notice().await? || self.hung_up.is_cancelled())
    }

    async fn has_notice(&self) -> Result<bool, Error> {
        self.proxy.gateway.is_cancelled(&self.client.caller, &self.client.name_of(&self.request.id), self.began).await
    }

    fn progress_token(&self) -> Option<Raw> {
        self.params().object(META).get("progressToken").filter(|_| self.request.takes_streams)
    }

    /// Answers count only for the request that they were asked for.
    fn name_of(&self, state: &str) -> String {
        let mut asked = self.params().clone();
        asked.retain(|name, _| ["name", "uri", "arguments"].contains(&name));
        digest(&json!([state, self.request.method, asked.read().unwrap_or_default()]))
    }
}

impl Client {
    /// What a notice of cancellation is kept under.
    pub(super) fn name_of(&self, request_id: &Raw) -> Value {
        json!([self.session(), request_id.get()])
    }

    /// Whether it takes this notification of a server's.
    pub(super) fn wants(&self, method: &str, params: &Object) -> bool {
        method == LOGGED && self.wants_log(params)
            || method == ELICITED && self.abilities.opens_urls && !self.is_current
    }

    /// The result with what this client's revision adds to it, and without what another's did.
    pub(super) fn dressed(&self, method: &str, mut result: Object) -> Object {
        if result.text("resultType").is_some_and(|kind| kind != "complete") {
            return result;
        }
        result.retain(|name, _| !["resultType", "ttlMs", "cacheScope"].contains(&name));
        if !self.is_current {
            return result;
        }
        // A copy in a cache would be neither audited nor labelled.
        if method.ends_with("/list") || ["resources/read", "server/discover"].contains(&method) {
            result = result.with("ttlMs", 0).with("cacheScope", "private");
        }
        let meta = result.object(META).with(SERVER_META, identity());
        result.with("resultType", "complete").with(META, meta)
    }
}

pub fn input_required(questions: Object, state: &str) -> Object {
    Object::from_iter([("resultType".to_owned(), raw("input_required"))])
        .with("inputRequests", questions)
        .with("requestState", state)
}

fn unanswered() -> RpcError {
    RpcError::internal("the client did not answer")
}
