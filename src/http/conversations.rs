//! `/conversations`

use axum::Json;
use axum::extract::State;

use super::auth::Agent;
use super::extract::{Body, Id};
use crate::adapters::problem::Problem;
use crate::conversation::Turn;
use crate::gateway::{Gateway, Message};

/// Route a customer's message
///
/// Role: agent.
#[utoipa::path(post, path = "/conversations/{id}/messages", operation_id = "send_message", tag = "screening",
    params(("id" = String, Path, description = "Chosen by the caller; a new one starts a conversation", max_length = 256)),
    request_body = Message, responses((status = OK, description = "Where the message should go", body = Turn)))]
pub async fn send(
    State(gateway): State<Gateway>,
    Agent(caller): Agent,
    Id(id): Id,
    Body(message): Body<Message>,
) -> Result<Json<Turn>, Problem> {
    Ok(Json(gateway.converse(&caller, &id, &message).await?))
}
