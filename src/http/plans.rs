//! `/compile`, `/verify` and `/plans`

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::auth::{Agent, AnyRole};
use super::extract::{Body, Id, Returned};
use crate::adapters::problem::Problem;
use crate::gateway::{CompileRequest, Error, Gateway, OutputReport, PlanProgress, VerifyRequest};
use crate::plan::{Plan, PlanStatus, Verification};
use crate::screen::OutputScan;

/// Compile a prompt into a sealed plan
///
/// Every status comes with a `plan_id`, so calls can be judged against the prompt even when no node was found.
/// Role: agent.
#[utoipa::path(post, path = "/compile", tag = "plans", request_body = CompileRequest,
    responses(
        (status = OK, description = "The plan", body = Plan),
        (status = NOT_FOUND, description = "The previous plan does not exist, or its session has expired"),
        (status = CONFLICT, description = "The session is full"),
    ))]
pub async fn compile(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Body(request): Body<CompileRequest>,
) -> Result<Response, Problem> {
    Ok(Json(&gateway.compile(&caller, request).await?.plan).into_response())
}

/// Check that a plan is as it was signed
///
/// It needs no stored state. Any role.
#[utoipa::path(post, path = "/verify", tag = "plans", request_body = VerifyRequest,
    responses((status = OK, description = "What is wrong with the plan, if anything", body = Verification)))]
pub async fn verify(
    State(gateway): State<Gateway>,
    AnyRole(caller): AnyRole,
    Body(request): Body<VerifyRequest>,
) -> Result<Json<Verification>, Problem> {
    Ok(Json(gateway.verify(&caller, request).await?))
}

/// Read a plan and how far it has got
///
/// Role: agent.
#[utoipa::path(get, path = "/plans/{id}", tag = "plans", params(("id" = String, Path, description = "The plan's id")),
    responses((status = OK, description = "The plan and each node's status", body = PlanProgress)))]
pub async fn progress(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Id(id): Id,
) -> Result<Json<PlanProgress>, Problem> {
    Ok(Json(gateway.progress(&caller, &id).await?))
}

/// Read a plan as MCP requests
///
/// Role: agent.
#[utoipa::path(get, path = "/plans/{id}/mcp", tag = "plans", params(("id" = String, Path, description = "The plan's id")),
    responses(
        (status = OK, description = "JSON-RPC `tools/call` requests in stage order", body = Vec<Object>),
        (status = CONFLICT, description = "The plan's prompt was blocked"),
    ))]
pub async fn as_mcp(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Id(id): Id,
) -> Result<Json<Vec<Value>>, Problem> {
    let plan = &gateway.plan(&caller, &id).await?.plan;
    if plan.status == PlanStatus::Blocked {
        return Err(Error::Conflict("id: this plan's prompt was blocked, so it has no calls".into()).into());
    }
    let staged =
        plan.execution_stages.iter().enumerate().flat_map(|(stage, ids)| ids.iter().map(move |id| (stage, id)));
    let requests = staged.filter_map(|(stage, id)| {
        let node = plan.nodes.iter().find(|node| node.node_id == *id)?;
        let meta = json!({"plan_id": plan.plan_id, "stage": stage, "merkle_root": plan.merkle_root, "intentgate/plan_id": plan.plan_id});
        let params = json!({"name": node.tool_name, "arguments": node.parameters, "_meta": meta});
        Some(json!({"jsonrpc": "2.0", "id": format!("mcp_{id}"), "method": "tools/call", "params": params}))
    });
    Ok(Json(requests.collect()))
}

/// Report what an allowed call returned
///
/// This completes the call's node, and records where each value appeared. Report before the model reads the output.
/// Role: agent.
#[utoipa::path(post, path = "/plans/{id}/outputs", tag = "calls", params(("id" = String, Path, description = "The plan's id")),
    request_body = OutputReport,
    responses(
        (status = OK, description = "What screening found in the output", body = OutputScan),
        (status = CONFLICT, description = "This call's output has been reported already"),
    ))]
pub async fn report_output(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Id(id): Id,
    Returned(report): Returned<OutputReport>,
) -> Result<Json<OutputScan>, Problem> {
    Ok(Json(gateway.report_output(&caller, &id, &report).await?))
}
