//! For admins: one session, from the user's turns to each call, its output, and what that output led to.

mod scene;
mod trail;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde::Deserialize;

use self::trail::Trail;
use super::activity::{Filters, rankings, totals};
use super::failure::Failure;
use super::layout::{COUNT_ONLY, Page, Section, empty_state};
use super::text::{is_plain_id, visible};
use super::time::moment;
use super::visitor::Admin;
use crate::gateway::{Gateway, Story};
use crate::plan::{session_id, session_key};

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default)]
    after: u64,
}

/// Leads to the call, or else to the plan's turn. An agent can name any text as a plan, and then there is none.
pub fn address_of(plan_id: &str, audit_id: Option<&str>) -> Option<String> {
    let place = audit_id.filter(|id| is_plain_id(id)).unwrap_or(plan_id);
    (is_plain_id(plan_id) && !session_key(plan_id).is_empty())
        .then(|| format!("/ui/sessions/{}#{place}", session_id(plan_id)))
}

pub async fn page(
    State(gateway): State<Gateway>,
    Admin(visitor): Admin,
    Path(id): Path<String>,
    Query(Paging { after }): Query<Paging>,
) -> Result<Response, Failure> {
    let story = gateway.story(&visitor.caller, &id, after).await?;
    let is_unknown = story.scenes.is_empty() && story.next.is_none();
    let (status, content) = if is_unknown {
        let advice = "It may belong to another tenant, or be so old that its events are no longer kept.";
        (StatusCode::NOT_FOUND, html! { div.card { (empty_state("No such session", advice)) } })
    } else {
        (StatusCode::OK, whole(&id, &story, after > 0))
    };
    let page = Page { title: "Session", section: Section::Activity, live: COUNT_ONLY, content };
    Ok((status, page.render(&visitor)).into_response())
}

fn whole(id: &str, story: &Story, is_later_page: bool) -> Markup {
    let (filters, trail) = (Filters::of_session(id), Trail::new(&story.scenes));
    let first = |field| story.scenes.iter().find_map(|scene| scene.event.text(field));
    html! {
        div.heading {
            div {
                h1 { "Session" @if let Some(user) = first("user") { " of " (visible(user)) } }
                p.hint {
                    code { (id) }
                    @if let Some(key) = first("key") { " · key " strong { (visible(key)) } }
                    @if let (Some(first), Some(last)) = (story.scenes.first(), story.scenes.last()) {
                        " · " (moment(first.event.timestamp)) " to " (moment(last.event.timestamp))
                    }
                }
            }
            a.button href=(filters.page(None)) { "Filter its events" }
        }
        @if !story.is_live {
            p #expired .notice.neutral {
                strong { "This session has expired. " }
                "Events carry no prompts and no outputs, so the user's words and the outputs' sources went with it. "
                "Its decisions remain, and what its requests recorded for as long as History keeps them."
            }
        }
        div #overview {
            section.card.whole {
                h2 { @if is_later_page || story.next.is_some() { "Decisions on this page" } @else { "Decisions" } }
                (totals(&story.counts.tally, &filters))
                (trail.stops())
            }
            @if !story.counts.by_rule().is_empty() { (rankings(&story.counts, &filters)) }
        }
        ol #story .card {
            @for (position, scene) in story.scenes.iter().enumerate() { (scene::row(scene, position, &trail, story.is_live)) }
        }
        p.pager {
            @if is_later_page { a.button href="?" { "Start of the session" } }
            @if let Some(next) = story.next { a.button href={ "?after=" (next) } { "Later events" } }
        }
    }
}
