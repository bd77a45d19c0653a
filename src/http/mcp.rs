//! `/mcp` and `/plans/{id}/run`

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Json};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::Agent;
use super::client::Client;
use super::extract::Id;
use super::middleware::bearer;
use crate::adapters::mcp::{Proxy, RunReport, as_rpc_error, is_allowed_origin};
use crate::adapters::problem::Problem;
use crate::gateway::Gateway;

pub(super) const PATH: &str = "/mcp";

/// MCP's own specification describes `/mcp`, so the OpenAPI document leaves it out.
pub fn routes(proxy: Proxy) -> OpenApiRouter<Gateway> {
    // `middleware` has applied the configured limit.
    let exchange = any(exchange).layer(DefaultBodyLimit::disable());
    OpenApiRouter::new().route(PATH, exchange).routes(routes!(run)).layer(Extension(proxy))
}

async fn exchange(
    State(gateway): State<Gateway>,
    agent: Result<Agent, Problem>,
    Extension(proxy): Extension<Proxy>,
    Extension(client): Extension<Client>,
    head: Parts,
    body: Bytes,
) -> Response {
    if !is_allowed_origin(&head.headers, &gateway.sealed().settings) {
        return as_rpc_error(Problem::new(StatusCode::FORBIDDEN, "Origin: this page is not in mcp.allowed_origins"));
    }
    let caller = match agent {
        Ok(Agent(caller)) => (caller, bearer(&head.headers).unwrap_or_default()),
        Err(problem) => return as_rpc_error(problem),
    };
    proxy.exchange(caller, &head, body, Box::pin(async move { client.hangs_up().await })).await
}

/// Run a plan on the MCP servers
///
/// Each node is audited and run as soon as its dependencies are complete. The answer comes when nothing more can run.
/// Call this again to go on after an approval; no node runs twice. Role: agent.
#[utoipa::path(post, path = "/plans/{id}/run", tag = "plans", params(("id" = String, Path, description = "The plan's id")),
    responses(
        (status = OK, description = "How far the plan has got, and what its nodes returned", body = RunReport),
        (status = CONFLICT, description = "The plan is blocked, has no nodes, needs input, or names a tool that is not on offer"),
    ))]
async fn run(Agent(caller): Agent, Extension(proxy): Extension<Proxy>, Id(id): Id) -> Result<Json<RunReport>, Problem> {
    Ok(Json(proxy.run(caller, &id).await?))
}
