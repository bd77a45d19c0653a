//! `/hooks`. Only `intentgate hook` speaks it, so the OpenAPI document leaves it out.

use axum::Json;
use axum::extract::State;

use super::auth::Agent;
use super::extract::Body;
use crate::adapters::hooks::{HookAnswer, HookRequest, relay};
use crate::adapters::problem::Problem;
use crate::gateway::{Gateway, uninterrupted};

pub async fn take(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Body(request): Body<HookRequest>,
) -> Result<Json<HookAnswer>, Problem> {
    Ok(Json(uninterrupted(async move { relay(&gateway, &caller, request).await }).await?))
}
