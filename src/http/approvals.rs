//! `/approvals`

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::IntoParams;

use super::auth::{AnyRole, Approver};
use super::extract::{Body, Id, Query, page_limit};
use crate::adapters::problem::Problem;
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::{ApprovalPage, ApprovalRuling, Error, Gateway};
use crate::store::ApprovalQuery;

const MAX_WAIT: Duration = Duration::from_secs(60);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// Left out: every status.
    #[param(inline)]
    status: Option<ApprovalStatus>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// The `next` of the page before.
    after: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Waiting {
    /// Seconds to wait while the approval is pending. More than 60 counts as 60.
    #[param(minimum = 0, default = 0)]
    wait: Option<f64>,
}

/// List approvals, oldest first
///
/// Role: approver or admin.
#[utoipa::path(get, path = "/approvals", operation_id = "list_approvals", tag = "approvals", params(Listing),
    responses((status = OK, description = "One page", body = ApprovalPage)))]
pub async fn list(
    State(gateway): State<Gateway>,
    Approver(caller): Approver,
    Query(listing): Query<Listing>,
) -> Result<Json<ApprovalPage>, Problem> {
    let after = listing.after.filter(|after| !after.is_empty());
    let query = ApprovalQuery { status: listing.status, after, newest_first: false, limit: page_limit(listing.limit)? };
    Ok(Json(gateway.approvals(&caller, query).await?))
}

/// Read an approval, or wait for its decision
///
/// Any role.
#[utoipa::path(get, path = "/approvals/{id}", operation_id = "read_approval", tag = "approvals",
    params(("id" = String, Path, description = "The approval's id"), Waiting),
    responses((status = OK, description = "The approval, once it is no longer pending or the wait is over", body = Approval)))]
pub async fn read(
    State(gateway): State<Gateway>,
    AnyRole(caller): AnyRole,
    Id(id): Id,
    Query(waiting): Query<Waiting>,
) -> Result<Json<Approval>, Problem> {
    let wait = Duration::try_from_secs_f64(waiting.wait.unwrap_or(0.0).clamp(f64::MIN, MAX_WAIT.as_secs_f64()));
    let wait = wait.map_err(|_| Error::Invalid("wait: expected seconds, from 0 to 60".into()))?;
    Ok(Json(gateway.approval(&caller, &id, wait).await?))
}

/// Approve or deny
///
/// Role: approver or admin. An agent's key can never decide.
#[utoipa::path(post, path = "/approvals/{id}", operation_id = "decide_approval", tag = "approvals",
    params(("id" = String, Path, description = "The approval's id")), request_body = ApprovalRuling,
    responses(
        (status = OK, description = "The decided approval", body = Approval),
        (status = CONFLICT, description = "It is no longer pending, or its plan's session has ended"),
    ))]
pub async fn decide(
    State(gateway): State<Gateway>,
    Approver(caller): Approver,
    Id(id): Id,
    Body(ruling): Body<ApprovalRuling>,
) -> Result<Json<Approval>, Problem> {
    Ok(Json(gateway.decide(&caller, &id, ruling).await?))
}
