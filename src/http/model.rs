//! `/v1/…`: the model proxy. Its clients have their own headers for a key, and their own shapes for an error.

use std::sync::Arc;

use axum::http::Request;
use axum::response::Response;
use hyper::body::Incoming;

use super::auth::authorise;
use super::client::Client;
use super::middleware::Middleware;
use crate::adapters::model::{error_response, provider};
use crate::adapters::problem::Problem;
use crate::config::Role;
use crate::gateway::Caller;

impl Middleware {
    pub(super) async fn route_to_model(&self, request: Request<Incoming>, caller: Option<Arc<Caller>>) -> Response {
        let provider = provider(request.uri().path(), request.headers());
        self.exchange(request, caller).await.unwrap_or_else(|problem| error_response(provider, problem))
    }

    async fn exchange(&self, request: Request<Incoming>, caller: Option<Arc<Caller>>) -> Result<Response, Problem> {
        let (mut head, body) = request.into_parts();
        let limit = ("proxy.body_bytes", self.gateway.sealed().settings.proxy.body_bytes.get());
        let body = self.read(body, &head.headers, caller.is_some(), limit).await?;
        let caller = authorise(caller.as_ref(), &self.gateway, &[Role::Agent]).await?;
        let client = head.extensions.remove::<Client>().ok_or_else(Problem::fault)?;
        self.models.serve(caller, Request::from_parts(head, body), async move { client.hangs_up().await }).await
    }
}
