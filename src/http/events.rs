//! `/events`

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::auth::Admin;
use super::extract::{Query, page_limit};
use crate::adapters::problem::Problem;
use crate::events::{EventPage, EventType, Filter, Search, Terms};
use crate::gateway::{Error, Gateway};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// The `next` of the page before.
    #[param(default = 0)]
    after: Option<u64>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// Types, separated by commas. `approval.*` is a whole family.
    #[param(example = "action.denied,approval.*")]
    r#type: Option<String>,
    /// From this time on.
    since: Option<Timestamp>,
    /// Before this time.
    until: Option<Timestamp>,
    #[param(max_length = 256)]
    session_id: Option<String>,
    #[param(max_length = 256)]
    plan_id: Option<String>,
    /// The name of the agent's key.
    #[param(max_length = 256)]
    key: Option<String>,
    /// The session's end user.
    #[param(max_length = 256)]
    user: Option<String>,
    /// The rule that decided, or one of those that flagged a text.
    #[param(max_length = 256)]
    rule: Option<String>,
    /// A tool's name. Letter case and separators do not matter.
    #[param(max_length = 256)]
    action: Option<String>,
    /// A part of any text in the event, in any letter case.
    #[param(max_length = 256)]
    text: Option<String>,
}

/// Page through the tenant's events, oldest first
///
/// Role: admin. An event must pass every filter that is given.
#[utoipa::path(get, path = "/events", operation_id = "list_events", tag = "operations", params(Listing),
    responses((status = OK, description = "One page", body = EventPage)))]
pub async fn list(
    State(gateway): State<Gateway>,
    Admin(caller): Admin,
    Query(listing): Query<Listing>,
) -> Result<Json<EventPage>, Problem> {
    let types: Result<Vec<_>, _> = listing.r#type.as_deref().unwrap_or("*").split(',').map(EventType::select).collect();
    let Listing { session_id, plan_id, key, user, rule, action, text, .. } = &listing;
    let [session_id, plan_id, key, user, rule, action, text] =
        [session_id, plan_id, key, user, rule, action, text].map(|term| term.as_deref().unwrap_or_default());
    let filter = Filter {
        search: Search::new(Terms { session_id, plan_id, key, user, rule, action, text }).map_err(Error::Invalid)?,
        types: types.map_err(|cause| Error::Invalid(format!("type: {cause}")))?.concat(),
        after: listing.after.unwrap_or(0),
        since: listing.since,
        until: listing.until,
        ..Filter::all(page_limit(listing.limit)?)
    };
    Ok(Json(gateway.events(&caller, filter).await?))
}
