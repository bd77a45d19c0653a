//! The `tower-http` layers around every request: its id, its log line, and the answer to a panic.

use std::any::Any;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderName, HeaderValue, Method, Request, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hyper::body::Incoming;
use tower::{Service, ServiceBuilder, ServiceExt};
use tower_http::catch_panic::CatchPanic;
use tower_http::request_id::{MakeRequestId, PropagateRequestIdLayer, RequestId, SetRequestIdLayer};
use tower_http::trace::TraceLayer;
use tracing::Span;

use super::client::Client;
use super::middleware::Middleware;
use crate::adapters::problem::Problem;
use crate::gateway::{self, Caller};

pub(super) const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

/// What a response's log line says of its request. Never the query, a header or the body, which may hold secrets.
#[derive(Clone)]
pub(super) struct Served {
    pub request_id: Option<HeaderValue>,
    pub method: Method,
    pub uri: Uri,
    pub caller: Option<Arc<Caller>>,
}

pub(super) fn catching_panics(
    router: Router,
    request: Request<Body>,
) -> impl Future<Output = Response> + Send + 'static {
    let routed = CatchPanic::custom(router, fault).oneshot(request);
    routed.map(|Ok(response)| response.map(Body::new))
}

fn fault(_: Box<dyn Any + Send>) -> Response {
    Problem::fault().into_response()
}

/// Serves one connection, and sets `has_key` once that has shown a valid key.
pub(super) fn service(
    middleware: Arc<Middleware>,
    client: Client,
    has_key: Arc<AtomicBool>,
) -> impl Service<
    Request<Incoming>,
    Response = Response<impl HttpBody<Data = Bytes, Error = axum::Error> + Send + 'static>,
    Error = Infallible,
    Future: Send + 'static,
> + Clone
+ Send
+ 'static {
    let connection = Arc::new((middleware, client, has_key));
    let handle = move |mut request: Request<Incoming>| -> BoxFuture<'static, Result<Response, Infallible>> {
        let connection = connection.clone();
        Box::pin(async move {
            let (middleware, client, has_key) = &*connection;
            request.extensions_mut().insert(client.clone());
            Ok(middleware.handle(request, has_key).await)
        })
    };
    // One flat line and no span: a span's fields would be formatted for each request, and nested in a JSON log.
    let log = TraceLayer::new_for_http().make_span_with(Span::none()).on_request(()).on_response(log_line);
    ServiceBuilder::new()
        .map_request(without_odd_id)
        .layer(SetRequestIdLayer::new(REQUEST_ID, FreshId))
        // This keeps a model provider's own id, which is the one that its support asks for.
        .layer(PropagateRequestIdLayer::new(REQUEST_ID))
        .layer(log.on_body_chunk(()).on_eos(()).on_failure(()))
        .service_fn(handle)
}

fn log_line(response: &Response, latency: Duration, _: &Span) {
    let Some(Served { request_id, method, uri, caller }) = response.extensions().get() else { return };
    tracing::info!(
        request_id = request_id.as_ref().and_then(|id| id.to_str().ok()),
        %method,
        path = uri.path(),
        status = response.status().as_u16(),
        key = caller.as_ref().map(|caller| caller.name.as_str()),
        micros = latency.as_micros() as u64,
    );
}

/// The caller's own id is kept if it is a plain one, so that its logs and ours can be joined.
fn without_odd_id(mut request: Request<Incoming>) -> Request<Incoming> {
    let is_plain = |id: &HeaderValue| {
        (1..=128).contains(&id.len())
            && id.as_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
    };
    if request.headers().get(REQUEST_ID).is_some_and(|id| !is_plain(id)) {
        request.headers_mut().remove(REQUEST_ID);
    }
    request
}

#[derive(Clone)]
struct FreshId;

impl MakeRequestId for FreshId {
    fn make_request_id<B>(&mut self, _: &Request<B>) -> Option<RequestId> {
        gateway::id("req").try_into().ok().map(RequestId::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_answered_with_a_problem() {
        async fn faulty() -> &'static str {
            std::panic::resume_unwind(Box::new("a secret"))
        }
        let response = catching_panics(Router::new().fallback(faulty), Request::new(Body::empty())).await;
        assert_eq!(response.status(), 500);
        assert_eq!(response.headers()["content-type"], "application/problem+json");
    }
}
