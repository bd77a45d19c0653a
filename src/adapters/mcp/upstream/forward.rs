//! Takes a client's request to its server, and carries what the two say to each other until it is answered.

use std::pin::pin;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::http::HeaderMap;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::Upstream;
use super::connection::{Connection, Envelope};
use crate::adapters::mcp::client::Line;
use crate::adapters::mcp::fault::CallError;
use crate::adapters::mcp::vetting::screen;
use crate::adapters::mcp::wire::{CAPABILITIES_META, LOG_LEVEL_META, Message, Object, Outcome, RpcError, SAMPLE};
use crate::config::FlaggedOutputs;
use crate::screen::ScreeningSettings;

/// How often a server may ask for more input before it answers, and for how much at once.
const MAX_ROUNDS: usize = 16;
const MAX_QUESTIONS: usize = 16;

/// Before a request is repeated for a server that only wants more time.
const ROUND_PAUSE: Duration = Duration::from_millis(250);
/// How long a call may go on once the gateway is stopping or its client has cancelled.
const LAST_WAIT: Duration = Duration::from_secs(5);

pub struct Forward {
    pub method: &'static str,
    /// What was judged, and nothing else of the client's request.
    pub params: Object,
    pub headers: HeaderMap,
    /// Can shorten the server's own timeout.
    pub limit: Duration,
}

impl Forward {
    pub fn new(method: &'static str, params: Object) -> Self {
        Self { method, params, headers: HeaderMap::new(), limit: Duration::MAX }
    }
}

impl Upstream {
    pub async fn forward(&self, request: &Forward, line: &Line) -> Result<Object, CallError> {
        let mut params = request.params.clone();
        for _ in 0..MAX_ROUNDS {
            let result = match self.round(request, &params, line).await {
                Err(CallError::Stale(_)) => Box::pin(self.round(request, &params, line)).await,
                answered => answered,
            }?;
            match result.text("resultType").as_deref() {
                None | Some("complete") => return Ok(result),
                Some("input_required") => {}
                Some(_) => return Err(CallError::Unsupported),
            }
            let questions = result.object("inputRequests");
            let answers = if questions.is_empty() {
                sleep(ROUND_PAUSE).await;
                None
            } else {
                Some(Box::pin(self.put(questions, line)).await.map_err(|error| CallError::NoInput(error.message))?)
            };
            params = request.params.clone().with_some("inputResponses", answers);
            params = params.with_some("requestState", result.raw("requestState"));
        }
        Err(CallError::NoInput(format!("it asked more than {MAX_ROUNDS} times")))
    }

    /// The timeout includes the wait for a free place.
    async fn round(&self, request: &Forward, params: &Object, line: &Line) -> Result<Object, CallError> {
        let (connection, limit) = (self.connection().await?, request.limit.min(self.settings.timeout()));
        let deadline = Instant::now() + limit;
        let place = self.gateway.stopping.run_until_cancelled(timeout_at(deadline, self.calls.acquire()));
        let Some(Some(Ok(_place))) = line.hung_up.run_until_cancelled(place).await else {
            return Err(CallError::Unavailable("it has no free place".into()));
        };
        let answered = self.converse(&connection, request, params.clone(), line, (deadline, limit)).await;
        if let Err(error) = &answered
            && (error.is_transient() || matches!(error, CallError::TooLarge(_)))
        {
            self.warn(&error.cause(), "a call failed");
            // A restart would fail everyone else's calls too, so a listing first shows whether the server needs one.
            self.call_failed.store(true, Ordering::Relaxed);
            self.listing_due.notify_one();
        }
        answered
    }

    async fn converse(
        &self,
        connection: &Connection,
        request: &Forward,
        params: Object,
        line: &Line,
        (mut deadline, limit): (Instant, Duration),
    ) -> Result<Object, CallError> {
        let mut exchange = connection.begin(request.method, params, self.envelope(connection, request, line));
        let (mut questions, mut asked, mut is_cancelled) = (FuturesUnordered::new(), 0, false);
        let mut cancelled = pin!(line.cancelled());
        let mut stopped = pin!(async {
            self.gateway.stopping.cancelled().await;
            sleep(LAST_WAIT).await;
        });
        loop {
            tokio::select! {
                biased;
                () = &mut stopped => return Err(CallError::Broken("the gateway is stopping".into())),
                // The time that a user takes to answer is not the server's.
                () = sleep_until(deadline), if questions.is_empty() => {
                    return Err(if is_cancelled { CallError::Cancelled } else { CallError::Timeout(limit) });
                }
                // The call may take effect all the same, so its result is still awaited and recorded.
                () = &mut cancelled, if !is_cancelled => {
                    if !exchange.cancel() {
                        return Err(CallError::Cancelled);
                    }
                    questions.clear();
                    (is_cancelled, deadline) = (true, Instant::now() + LAST_WAIT);
                }
                Some(()) = questions.next() => deadline = Instant::now() + limit,
                message = exchange.next() => match message? {
                    Message::Response { outcome, .. } => return outcome.map_err(CallError::Refused),
                    Message::Notification { method, params } => line.relay(&method, params),
                    Message::Request { .. } if asked == MAX_ROUNDS * MAX_QUESTIONS => {
                        return Err(CallError::NoInput("it asked too often".into()));
                    }
                    Message::Request { id, method, params } => {
                        asked += 1;
                        questions.push(async move {
                            let question = Object::default().with("method", method).with("params", params);
                            let answers = self.put(Object::default().with("only", question), line).await;
                            connection.tell(&Message::response(id, answers.map(|all| all.object("only")))).await;
                        });
                    }
                },
            }
        }
    }

    /// Puts a server's questions to the client, if they may be asked. Both are by the server's name for each.
    async fn put(&self, questions: Object, line: &Line) -> Outcome {
        if questions.members().count() > MAX_QUESTIONS {
            return Err(RpcError::invalid(format!("more than {MAX_QUESTIONS} questions at once")));
        }
        for (name, _) in questions.members() {
            let question = questions.object(name);
            let method = question.text("method").unwrap_or_default();
            if method == SAMPLE && !self.settings.sampling {
                return Err(RpcError::new(RpcError::NO_METHOD, "sampling is off for this server"));
            }
            line.client.abilities.check(&method, &question.object("params"))?;
        }
        // An honest form asks for personal details, and a prompt gives orders. So only known wordings count here.
        let known_wordings = ScreeningSettings { description_threshold: 1.0, ..ScreeningSettings::default() };
        let screened = screen(&questions.read().map_err(RpcError::invalid)?, &known_wordings);
        if let (Err(objection), Some(FlaggedOutputs::Withhold)) = (screened, self.gateway.flagged_outputs()) {
            self.warn(&objection.to_string(), "a server's question is withheld");
            return Err(RpcError::invalid("intentgate withheld the request, which seems to hold an injection"));
        }
        line.ask(questions).await
    }

    fn envelope(&self, connection: &Connection, request: &Forward, line: &Line) -> Envelope {
        let client = &line.client;
        let meta = (Object::default().with(CAPABILITIES_META, client.abilities.declared(self.settings.sampling)))
            .with_some(LOG_LEVEL_META, client.log_level.filter(|_| connection.can("logging", None)));
        let (origin, headers) = (Some(client.origin.clone()), request.headers.clone());
        Envelope { origin, wants_progress: line.wants_progress(), meta, headers }
    }
}
