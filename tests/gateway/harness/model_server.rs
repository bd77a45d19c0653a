//! A model API that gives the answers that a test has lined up.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::serve_on_loopback;

pub const UPSTREAM_KEY: &str = "sk-only-the-gateway-knows";

/// The answers to give, and the last request.
type State = (VecDeque<Response>, Option<Request<Bytes>>);

pub struct ModelServer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl ModelServer {
    pub async fn start() -> Self {
        let state: Arc<Mutex<State>> = Arc::default();
        let shared = state.clone();
        let answer = async move |request: Request| {
            let (head, body) = request.into_parts();
            let request = Request::from_parts(head, axum::body::to_bytes(body, usize::MAX).await.unwrap());
            let (answers, last) = &mut *shared.lock().unwrap();
            *last = Some(request);
            // Another proxy may probe its upstream when it starts.
            answers.pop_front().unwrap_or_else(|| Response::builder().status(404).body(Body::empty()).unwrap())
        };
        Self { url: format!("{}/v1", serve_on_loopback(Router::new().fallback(answer)).await), state }
    }

    /// The gateway's environment must have [`UPSTREAM_KEY`] in `MODEL_KEY`.
    pub fn settings(&self) -> String {
        let upstream =
            |api| format!("[[proxy.upstreams]]\napi = \"{api}\"\nurl = \"{}\"\nkey_env = \"MODEL_KEY\"\n", self.url);
        upstream("openai") + &upstream("anthropic")
    }

    pub fn will_answer(&self, response: Response) {
        self.state.lock().unwrap().0.push_back(response);
    }

    pub fn will_send(&self, status: u16, content_type: &str, body: impl Into<Body>) {
        self.will_answer(
            Response::builder().status(status).header("content-type", content_type).body(body.into()).unwrap(),
        );
    }

    pub fn will_say(&self, body: &Value) {
        self.will_send(200, "application/json", body.to_string());
    }

    /// With `hangs`, the stream stays open after the events.
    pub fn will_stream(&self, events: &[Value], hangs: bool) {
        let event = |data: &Value| match (data.as_str(), data["type"].as_str()) {
            (Some(word), _) => format!("data: {word}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
            _ => format!("data: {data}\n\n"),
        };
        let pieces = stream::iter(Vec::from_iter(events.iter().map(event))).chain(stream::pending().take(hangs.into()));
        self.will_send(200, "text/event-stream", Body::from_stream(pieces.map(Ok::<_, std::io::Error>)));
    }

    pub fn last_request(&self) -> Request<Bytes> {
        self.state.lock().unwrap().1.take().unwrap()
    }
}

/// A chunk of Chat Completions.
pub fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
    json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]})
}

/// A call of Chat Completions, with an id as random as OpenAI's.
pub fn tool_call(name: &str, arguments: Value) -> Value {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    json!({"id": format!("call_{:024x}", rand::random::<u64>()), "type": "function", "function": function})
}
