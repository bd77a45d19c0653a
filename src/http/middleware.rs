//! What every request passes before its route, where `tower-http` has no layer: its caller, and the limits on its body.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::header::{AUTHORIZATION, EXPECT};
use axum::http::{HeaderMap, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio::runtime::Handle;

use super::layers::{REQUEST_ID, Served, catching_panics};
use crate::adapters::model::{self, ModelProxy};
use crate::adapters::problem::Problem;
use crate::config::{ANONYMOUS_BODY_BYTES, Role};
use crate::gateway::{Caller, Gateway};

/// A body past this takes long enough to hold others up, so it is handled on threads of its own.
const LARGE_BODY_BYTES: usize = 16 << 10;

/// A client that is cut off while it sends never reads its 413, so this much is read and thrown away first.
const DISCARDED_BYTES: usize = 32 << 20;

pub(super) struct Middleware {
    pub gateway: Gateway,
    pub router: Router,
    pub models: ModelProxy,
    pub large_lane: Handle,
    pub read_timeout: Duration,
}

impl Middleware {
    /// Sets `has_key` once the connection has shown a valid key.
    pub async fn handle(&self, request: Request<Incoming>, has_key: &AtomicBool) -> Response {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let request_id = request.headers().get(REQUEST_ID).cloned();
        let is_for_model = uri.path().starts_with(model::PREFIX);
        let caller = match is_for_model {
            true => model::key_headers(request.headers()).find_map(|key| self.gateway.identify(key)),
            false => bearer(request.headers()).and_then(|key| self.gateway.identify(key)),
        };
        let caller = caller.map(|caller| caller.in_request(self.gateway.trace(request.headers())));
        has_key.fetch_or(caller.is_some(), Ordering::Relaxed);

        let mut response = match is_for_model {
            true => Box::pin(self.route_to_model(request, caller.clone())).await,
            false => match self.route(request, caller.clone()).await {
                Err(problem) if uri.path() == super::mcp::PATH => crate::adapters::mcp::as_rpc_error(problem),
                routed => routed.into_response(),
            },
        };
        response.extensions_mut().insert(Served { request_id, method, uri, caller });
        response
    }

    async fn route(&self, request: Request<Incoming>, caller: Option<Arc<Caller>>) -> Result<Response, Problem> {
        let (mut parts, body) = request.into_parts();
        let limit = ("limits.body_bytes", self.gateway.sealed().settings.limits.body_bytes.get());
        let body = self.read(body, &parts.headers, caller.is_some(), limit).await;
        let reports_on = parts.uri.path().strip_prefix("/plans/").and_then(|rest| rest.strip_suffix("/outputs"));
        if let (Err(_), Some(plan_id), Some(caller)) =
            (&body, reports_on, caller.as_ref().filter(|caller| caller.role == Role::Agent))
        {
            // The refusal is the answer either way, and a report that is not noted here stays awaited.
            let _ = Box::pin(self.gateway.lose_output(caller, plan_id)).await;
        }
        let body = body?;
        let is_large = body.len() > LARGE_BODY_BYTES;
        if let Some(caller) = caller {
            parts.extensions.insert(caller);
        }
        let routed = catching_panics(self.router.clone(), Request::from_parts(parts, body.into()));
        match is_large {
            true => self.large_lane.spawn(routed).await.map_err(|_| Problem::fault()),
            false => Ok(routed.await),
        }
    }

    pub async fn read(
        &self,
        mut body: Incoming,
        headers: &HeaderMap,
        has_key: bool,
        (setting, configured): (&str, usize),
    ) -> Result<Bytes, Problem> {
        let limit = if has_key { configured } else { configured.min(ANONYMOUS_BODY_BYTES) };
        let too_large = || match has_key {
            true => {
                Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("body: larger than {setting}, which is {limit}"))
            }
            false => Problem::unauthorized(),
        };
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > limit && (headers.contains_key(EXPECT) || announced > DISCARDED_BYTES) {
            return Err(too_large());
        }
        let collect = async {
            let (mut bytes, mut received) = (Vec::with_capacity(announced.min(LARGE_BODY_BYTES)), 0);
            while let Some(frame) = body.frame().await.filter(|_| received <= limit.max(DISCARDED_BYTES)) {
                let frame = frame.map_err(|cause| Problem::new(StatusCode::BAD_REQUEST, format!("body: {cause}")))?;
                let chunk = frame.into_data().unwrap_or_default();
                received += chunk.len();
                if received <= limit {
                    bytes.extend_from_slice(&chunk);
                }
            }
            if received > limit { Err(too_large()) } else { Ok(bytes.into()) }
        };
        let too_slow =
            || Problem::new(StatusCode::REQUEST_TIMEOUT, "body: not complete within server.read_timeout_seconds");
        tokio::time::timeout(self.read_timeout, collect).await.map_err(|_| too_slow())?
    }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key.trim())
}
