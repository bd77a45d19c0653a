//! `/slack/actions`: where Slack posts a click on a button. Its signature stands in for a key.

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use jiff::Timestamp;

use crate::adapters::problem::Problem;
use crate::events::webhook::slack::{ClickError, SignedPost};
use crate::gateway::Gateway;

pub async fn click(State(gateway): State<Gateway>, headers: HeaderMap, body: Bytes) -> Result<(), Problem> {
    let app = gateway.sealed().slack.clone();
    let app = app.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "the config has no [slack] table"))?;
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let post = SignedPost {
        timestamp: header("x-slack-request-timestamp"),
        signature: header("x-slack-signature"),
        body: &body,
    };
    let click = app.read_click(&post, Timestamp::now()).map_err(|error| match error {
        ClickError::Forged | ClickError::Stale | ClickError::ForeignButton => {
            Problem::new(StatusCode::FORBIDDEN, error)
        }
        ClickError::Malformed => Problem::new(StatusCode::BAD_REQUEST, error),
    })?;
    let reply = gateway.decide_from_slack(&app, &click, gateway.trace(&headers)).await;
    app.reply(click, &reply);
    Ok(())
}
