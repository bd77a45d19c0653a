//! The routes that need no key: probes, metrics and public keys.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::adapters::problem::Problem;
use crate::gateway::Gateway;
use crate::plan::Jwks;

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "operations", security(()), responses((status = OK, description = "It is", body = Health)))]
pub async fn healthz() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Whether a call could be allowed
#[utoipa::path(get, path = "/readyz", tag = "operations", security(()),
    responses((status = OK, description = "The journal and the store take writes, and the config is as it was sealed", body = Health), (status = SERVICE_UNAVAILABLE, description = "Every call would fail or be denied")))]
pub async fn readyz(State(gateway): State<Gateway>) -> Result<Json<Health>, Problem> {
    gateway.ready().await.map_err(|cause| Problem::new(StatusCode::SERVICE_UNAVAILABLE, cause))?;
    Ok(Json(Health { status: "ready" }))
}

/// Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "operations", security(()),
    responses((status = OK, description = "OpenMetrics text", body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(State(gateway): State<Gateway>) -> Result<impl IntoResponse, Problem> {
    let text = gateway.metrics().await.map_err(|cause| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, cause))?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}

/// The public keys that verify plans and journal checkpoints
#[utoipa::path(get, path = "/.well-known/jwks.json", tag = "plans", security(()),
    responses((status = OK, description = "The current key first", body = Jwks)))]
pub async fn jwks(State(gateway): State<Gateway>) -> Json<Jwks> {
    Json(gateway.jwks.clone())
}
