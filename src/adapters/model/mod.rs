//! The model proxy. The traffic between an agent and its model holds all three events, so a base URL attaches it.
//!
//! | step | where |
//! | --- | --- |
//! | read a request, an answer or a stream, and rewrite it | `chat`, `responses`, `messages` |
//! | what all three come to | `history`, `tools` |
//! | find the conversation's session, and tell it what is new | `place`, `thread`, `retold`, `telling` |
//! | judge an answer's calls | `ruling` |
//! | carry the bytes | `exchange`, `upstream`, `reply` |

mod chat;
mod exchange;
mod fault;
mod history;
mod messages;
mod object;
mod place;
mod reply;
mod responses;
mod retold;
mod ruling;
mod telling;
mod thread;
mod tools;
mod upstream;

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Request, StatusCode};
use axum::response::Response;
use sse_stream::Sse;
use tokio::runtime::Handle;

pub use self::fault::error_response;
pub use self::upstream::key_headers;

use self::exchange::Exchange;
use self::fault::Fault;
use self::history::{Answer, History};
use self::reply::Reply;
use self::ruling::Ruling;
use self::tools::OfferedTools;
use self::upstream::{Client, Upstream};
use super::problem::Problem;
use crate::config::{Provider, ProxySettings};
use crate::gateway::{Caller, Gateway};

pub const PREFIX: &str = "/v1/";

/// Routes whose answers hold no call, by how they start.
const PLAIN_ROUTES: [(Method, &str); 8] = [
    (Method::GET, "models"),
    (Method::POST, "messages/count_tokens"),
    (Method::POST, "responses/input_tokens"),
    (Method::POST, "responses/compact"),
    (Method::POST, "embeddings"),
    (Method::POST, "moderations"),
    (Method::POST, "audio"),
    (Method::POST, "images"),
];

#[derive(Clone)]
pub struct ModelProxy {
    gateway: Gateway,
    client: Arc<Client>,
    tools: OfferedTools,
    /// Where long outputs are screened, so that they hold up no stream.
    large_lane: Handle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Api {
    Chat,
    Responses,
    Messages,
}

/// An answer on its way to the client. It lets text by, and keeps calls and the answer's end back.
trait Stream: Send {
    fn take(&mut self, event: Sse, out: &mut Vec<u8>) -> Result<Flow, Fault>;

    /// One for each choice. `None` if the stream has stopped short of its end.
    fn answers(&mut self) -> Option<Vec<Answer>>;

    fn finish(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<(), Fault>;

    /// The API's own event for an error in mid-stream.
    fn fail(&mut self, problem: &Problem, out: &mut Vec<u8>);
}

#[derive(PartialEq, Eq)]
enum Flow {
    Open,
    Complete,
    /// The upstream has sent its own error.
    Failed,
}

impl ModelProxy {
    pub fn new(gateway: Gateway, large_lane: Handle) -> Self {
        Self { gateway, client: Arc::default(), tools: OfferedTools::default(), large_lane }
    }

    /// The error starts with the setting at fault.
    pub fn check_keys(settings: &ProxySettings) -> Result<(), String> {
        settings.upstreams.iter().enumerate().try_for_each(|(index, upstream)| {
            upstream::key(upstream).map(drop).map_err(|cause| format!("proxy.upstreams[{index}].key_env: {cause}"))
        })
    }

    /// `hangs_up` ends when the client has gone.
    pub async fn serve(
        &self,
        caller: Arc<Caller>,
        request: Request<Bytes>,
        hangs_up: impl Future<Output = ()> + Send + 'static,
    ) -> Result<Response, Problem> {
        let (head, body) = request.into_parts();
        let api = Api::of(&head.method, head.uri.path().strip_prefix(PREFIX).unwrap_or_default())?;
        let upstream = Upstream::new(&self.gateway, &caller, provider(head.uri.path(), &head.headers), &head)?;
        let (reply, response) = Reply::new();
        let gone = reply.gone.clone();
        let exchange = Exchange { proxy: self.clone(), caller, upstream, reply };
        // A task of its own, so that a client that leaves cannot stop it between a change and the event for that.
        tokio::spawn(async move {
            let mut running = Box::pin(exchange.run(api, head.headers, body));
            tokio::select! {
                biased;
                () = &mut running => return,
                () = hangs_up => gone.cancel(),
            }
            running.await;
        });
        response.await.unwrap_or_else(|_| Err(Problem::fault()))
    }
}

/// Whose API a request speaks. Both have `/v1/models`, and Anthropic's clients always name a version.
pub fn provider(path: &str, headers: &HeaderMap) -> Provider {
    let is_shared = !["/v1/chat", "/v1/responses"].iter().any(|own| path.starts_with(own));
    match path.starts_with("/v1/messages") || is_shared && headers.contains_key("anthropic-version") {
        true => Provider::Anthropic,
        false => Provider::OpenAi,
    }
}

impl Api {
    /// `None` for a route that is passed on as it is.
    fn of(method: &Method, route: &str) -> Result<Option<Self>, Problem> {
        let is_under = |start: &str| {
            // A URL parser resolves dots, also encoded ones, and reads a backslash as a slash.
            let is_plain = |rest: &str| {
                let rest = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
                rest.starts_with('/') && !rest.contains("..") && !rest.contains(['\\', '%'])
            };
            route.strip_prefix(start).is_some_and(|rest| rest.is_empty() || is_plain(rest))
        };
        match (method, route) {
            (&Method::POST, "chat/completions") => Ok(Some(Self::Chat)),
            (&Method::POST, "responses") => Ok(Some(Self::Responses)),
            (&Method::POST, "messages") => Ok(Some(Self::Messages)),
            _ if PLAIN_ROUTES.iter().any(|(allowed, start)| allowed == method && is_under(start)) => Ok(None),
            _ => Err(Problem::new(
                StatusCode::NOT_FOUND,
                "the model proxy does not pass this route on, since a call could reach the agent through it unjudged",
            )),
        }
    }

    fn read_request(self, body: &[u8]) -> Result<History, Fault> {
        match self {
            Self::Chat => chat::read_request(body),
            Self::Responses => responses::read_request(body),
            Self::Messages => messages::read_request(body),
        }
    }

    fn read_answers(self, body: &[u8]) -> Result<Vec<Answer>, Fault> {
        match self {
            Self::Chat => chat::read_answers(body),
            Self::Responses => responses::read_answer(body).map(|answer| vec![answer]),
            Self::Messages => messages::read_answer(body).map(|answer| vec![answer]),
        }
    }

    fn rewrite(self, body: &[u8], rulings: &[Ruling]) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Chat => chat::rewrite(body, rulings),
            Self::Responses => responses::rewrite(body, Ruling::sole(rulings)),
            Self::Messages => messages::rewrite(body, Ruling::sole(rulings)),
        }
    }

    fn stream(self) -> Box<dyn Stream> {
        match self {
            Self::Chat => Box::<chat::ChatStream>::default(),
            Self::Responses => Box::<responses::ResponseStream>::default(),
            Self::Messages => Box::<messages::MessageStream>::default(),
        }
    }
}

/// Writes one server-sent event.
fn emit(name: Option<&str>, data: &str, out: &mut Vec<u8>) {
    let lines = name.map(|name| ("event: ", name)).into_iter().chain(data.split('\n').map(|line| ("data: ", line)));
    for (field, value) in lines {
        [field, value, "\n"].iter().for_each(|text| out.extend_from_slice(text.as_bytes()));
    }
    out.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `#` in `event` becomes its number.
    fn take_many(stream: &mut dyn Stream, event: &str, count: usize) -> Result<(), Fault> {
        let event = |number: usize| Sse::default().data(event.replace('#', &number.to_string()));
        (0..count).try_for_each(|number| stream.take(event(number), &mut Vec::new()).map(drop))
    }

    #[test]
    fn a_stream_of_many_calls_loses_none() {
        const CALLS: usize = 1000;
        for (api, call, end) in [
            (Api::Chat, r#"{"choices": [{"delta": {"tool_calls": [{"id": "c#"}]}}]}"#, "[DONE]"),
            (
                Api::Responses,
                r#"{"type": "response.output_item.done", "item": {"call_id": "c#"}}"#,
                r#"{"type": "response.completed"}"#,
            ),
        ] {
            let mut stream = api.stream();
            take_many(&mut *stream, call, CALLS).unwrap();
            take_many(&mut *stream, end, 1).unwrap();
            assert_eq!(stream.answers().unwrap()[0].calls.len(), CALLS, "{api:?}");
        }
    }

    #[test]
    fn a_chat_stream_has_a_bounded_number_of_choices() {
        let take = |count| take_many(&mut *Api::Chat.stream(), r#"{"choices": [{"index": #}]}"#, count);
        assert!(take(128).is_ok() && take(129).is_err());
    }
}
