//! `/events`

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::auth::Admin;
use super::extract::{Query, page_limit};
use crate::adapters::problem::Problem;
use crate::events::{EventPage, EventType, Filter};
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
}

/// Page through the tenant's events, oldest first
///
/// Role: admin.
#[utoipa::path(get, path = "/events", operation_id = "list_events", tag = "operations", params(Listing),
    responses((status = OK, description = "One page", body = EventPage)))]
pub async fn list(
    State(gateway): State<Gateway>,
    Admin(caller): Admin,
    Query(listing): Query<Listing>,
) -> Result<Json<EventPage>, Problem> {
    let types: Result<Vec<_>, _> = listing.r#type.as_deref().unwrap_or("*").split(',').map(EventType::select).collect();
    let filter = Filter {
        types: types.map_err(|cause| Error::Invalid(format!("type: {cause}")))?.concat(),
        after: listing.after.unwrap_or(0),
        since: listing.since,
        until: listing.until,
        ..Filter::all(page_limit(listing.limit)?)
    };
    Ok(Json(gateway.events(&caller, filter).await?))
}
