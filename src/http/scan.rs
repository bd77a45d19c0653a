//! `/scan`

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use utoipa::ToSchema;

use super::auth::Agent;
use super::extract::Returned;
use crate::gateway::Gateway;
use crate::screen::{self, Scan, Source};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanRequest {
    text: String,
    /// An order to the assistant is normal from a `user` and suspect from a `tool`.
    source: Source,
}

/// Screen a text for injected instructions
///
/// Role: agent.
#[utoipa::path(post, path = "/scan", tag = "screening", request_body = ScanRequest,
    responses((status = OK, description = "What was found, and the text without hidden characters", body = Scan)))]
pub async fn scan(
    State(gateway): State<Gateway>,
    _agent: Agent,
    Returned(request): Returned<ScanRequest>,
) -> Json<Scan> {
    Json(screen::scan(&request.text, request.source, &gateway.sealed().settings.screening))
}
