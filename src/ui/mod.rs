//! `/ui`: the pages where people decide approvals and watch the gateway.
//!
//! Pages are rendered here and work without script. `assets/ui.js` keeps them fresh: it polls the page's route under
//! `/ui/live` and copies each element of the answer into the one with the same id. It builds no markup of its own.
//!
//! `maud` escapes all text. Whatever an agent, a tool or a user wrote also goes through [`text::visible`].

mod activity;
mod approval;
mod arguments;
mod failure;
mod forms;
mod graph;
mod history;
mod inbox;
mod labels;
mod layout;
mod playground;
mod protection;
mod session;
mod sign_in;
mod text;
mod time;
mod visitor;

use axum::http::header::CONTENT_TYPE;
use axum::response::Redirect;
use axum::routing::{MethodRouter, get};
use axum::{Router, middleware};

use crate::gateway::Gateway;

pub fn router(gateway: Gateway) -> Router<Gateway> {
    Router::new()
        .route("/", get(async || Redirect::to("/ui")))
        .route("/ui", get(inbox::page))
        .route("/ui/", get(inbox::page))
        .route("/ui/approvals/{id}", get(approval::page).post(approval::decide))
        .route("/ui/approvals/{id}/next", get(inbox::next))
        .route("/ui/sessions/{id}", get(session::page))
        .route("/ui/history", get(history::page))
        .route("/ui/activity", get(activity::page))
        .route("/ui/playground", get(playground::prompt::page).post(playground::prompt::submit))
        .route("/ui/playground/action", get(playground::action::page).post(playground::action::submit))
        .merge(sign_in::routes())
        .route("/ui/live/count", get(layout::live_count))
        .route("/ui/live/inbox", get(inbox::live))
        .route("/ui/live/approvals/{id}", get(approval::live))
        .route("/ui/live/activity", get(activity::live))
        .route("/ui/assets/ui.css", asset("text/css; charset=utf-8", include_str!("assets/ui.css")))
        .route("/ui/assets/ui.js", asset("text/javascript; charset=utf-8", include_str!("assets/ui.js")))
        .route("/ui/assets/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .route("/ui/{*unknown}", get(async || failure::Failure::no_such_page()))
        .layer(middleware::map_response(failure::dress_refusal))
        .layer(middleware::from_fn_with_state(gateway, protection::protect))
        .layer(protection::headers())
}

fn asset(content_type: &'static str, content: &'static str) -> MethodRouter<Gateway> {
    get(async move || ([(CONTENT_TYPE, content_type)], content))
}
