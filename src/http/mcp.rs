//! `/mcp` and `/plans/{id}/run`

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::Request;
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::post;
use axum::{Extension, Json};
use serde::de::IgnoredAny;
use tokio_util::sync::CancellationToken;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::Agent;
use super::client::Client;
use super::extract::Id;
use crate::adapters::mcp::{Proxy, RunReport};
use crate::adapters::problem::Problem;
use crate::gateway::Gateway;
use crate::json;

/// MCP's own specification describes `/mcp`, so the OpenAPI document leaves it out.
pub fn routes(proxy: Proxy) -> OpenApiRouter<Gateway> {
    // `middleware` has applied the configured limit.
    let exchange = post(exchange).layer(DefaultBodyLimit::disable());
    OpenApiRouter::new().route("/mcp", exchange).routes(routes!(run)).layer(Extension(proxy))
}

async fn exchange(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Extension(proxy): Extension<Proxy>,
    Extension(client): Extension<Client>,
    head: Parts,
    body: Bytes,
) -> Result<Response, Problem> {
    json::parse::<IgnoredAny>(&body, gateway.sealed().settings.limits.json_depth.get())?;
    let hung_up = CancellationToken::new();
    let mut answer = Box::pin(proxy.exchange(caller, Request::from_parts(head, body), hung_up.clone()));
    tokio::select! {
        biased;
        () = client.hangs_up() => hung_up.cancel(),
        answer = &mut answer => return Ok(answer?),
    }
    tracing::info!("an MCP client hung up");
    Ok(answer.await?)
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
