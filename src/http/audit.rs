//! `/audit`

use axum::Json;
use axum::extract::State;

use super::auth::Agent;
use super::extract::Body;
use crate::adapters::problem::Problem;
use crate::gateway::{AuditRequest, Decision, Gateway, uninterrupted};

/// Judge a call
///
/// Run the tool only on `allow`. On `approval_required`, wait for the approval and send the same call again with its
/// `approval_id`. Role: agent.
#[utoipa::path(post, path = "/audit", tag = "calls", request_body = AuditRequest,
    responses((status = OK, description = "The decision, whatever it is", body = Decision)))]
pub async fn audit(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Body(call): Body<AuditRequest>,
) -> Result<Json<Decision>, Problem> {
    Ok(Json(uninterrupted(async move { gateway.audit(&caller, &call).await }).await?))
}
