//! Turns messages into an HTTP answer: one JSON document if there is only one, and otherwise an event stream.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::adapters::mcp::wire::headers::{EVENT_STREAM, JSON};
use crate::adapters::mcp::wire::{Message, Raw, RpcError};
use crate::adapters::problem::Problem;
use crate::gateway::Error;

/// Past this many messages that a client has not read, its notifications are dropped.
const MAX_UNSENT: usize = 256;

/// Proxies close a stream that stays silent.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// A request that is not taken.
pub(super) struct Refusal {
    pub status: StatusCode,
    pub id: Option<Raw>,
    pub error: RpcError,
}

/// The receiving end of what one HTTP request is answered with.
pub(super) struct Reply {
    messages: Receiver<Message>,
    hangs_up: BoxFuture<'static, ()>,
    /// Cancelled if the client goes before its response.
    hung_up: CancellationToken,
    is_complete: bool,
}

impl Reply {
    pub fn new(hangs_up: BoxFuture<'static, ()>) -> (Sender<Message>, CancellationToken, Self) {
        let ((sender, messages), hung_up) = (mpsc::channel(MAX_UNSENT), CancellationToken::new());
        (sender, hung_up.clone(), Self { messages, hangs_up, hung_up, is_complete: false })
    }

    /// Waits for the first message, to see which kind of answer it takes.
    pub async fn into_response(mut self, id: Raw, is_current: bool) -> Response {
        let lost = || Message::response(id, Err(RpcError::internal("the request ended without an answer")));
        match self.next().await.unwrap_or_else(lost) {
            Message::Response { id, outcome: Err(error) } if is_current && status_of(&error) != StatusCode::OK => {
                Refusal { status: status_of(&error), id, error }.into_response()
            }
            response @ Message::Response { .. } => document(&response),
            first => self.into_stream(Some(first)),
        }
    }

    pub fn into_stream(self, first: Option<Message>) -> Response {
        let rest = stream::unfold(self, async |mut reply| match timeout(KEEP_ALIVE, reply.next()).await {
            Ok(message) => Some((Some(message?), reply)),
            Err(_) => Some((None, reply)),
        });
        let event = |message: Option<Message>| {
            Ok::<_, Infallible>(
                message.map_or(":\n\n".into(), |message| format!("event: message\ndata: {message}\n\n")),
            )
        };
        let headers = [(CONTENT_TYPE, EVENT_STREAM), (CACHE_CONTROL, "no-cache, no-transform")];
        (headers, [("x-accel-buffering", "no")], Body::from_stream(stream::iter([first]).chain(rest).map(event)))
            .into_response()
    }

    async fn next(&mut self) -> Option<Message> {
        if self.is_complete {
            return None;
        }
        let message = tokio::select! {
            biased;
            message = self.messages.recv() => message,
            () = &mut self.hangs_up => return None,
        };
        self.is_complete = matches!(message, None | Some(Message::Response { .. }));
        message
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if !self.is_complete {
            self.hung_up.cancel();
            tracing::info!("an MCP client hung up");
        }
    }
}

fn status_of(error: &RpcError) -> StatusCode {
    match error.code {
        RpcError::NO_METHOD => StatusCode::NOT_FOUND,
        RpcError::HEADER_MISMATCH => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

pub(super) fn document(message: &Message) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static(JSON))], message.to_string()).into_response()
}

/// The same status and headers, with a body that an MCP client can read.
pub fn as_rpc_error(problem: Problem) -> Response {
    let Refusal { id, error, .. } = Refusal::from(&problem);
    let (mut head, _) = problem.into_response().into_parts();
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    Response::from_parts(head, Message::Response { id, outcome: Err(error) }.to_string().into())
}

impl Refusal {
    pub fn answering(self, message: Option<&Message>) -> Self {
        match message {
            Some(Message::Request { id, .. }) => Self { id: Some(id.clone()), ..self },
            _ => self,
        }
    }
}

impl From<RpcError> for Refusal {
    fn from(error: RpcError) -> Self {
        Self { status: StatusCode::BAD_REQUEST, id: None, error }
    }
}

impl From<&Problem> for Refusal {
    fn from(problem: &Problem) -> Self {
        let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let code = if status.is_server_error() { RpcError::INTERNAL } else { RpcError::INVALID_REQUEST };
        Self { status, id: None, error: RpcError::new(code, &problem.detail) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::from(&Problem::from(error))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, document(&Message::Response { id: self.id, outcome: Err(self.error) })).into_response()
    }
}
