//! For admins: decisions over time, what stops calls most, and a live feed of events.

mod advice;
mod chart;
mod feed;
mod filters;
mod ranking;

use axum::extract::{Query, RawQuery, State};
use axum::response::Html;
use maud::{Markup, html};

pub use self::chart::totals;
pub use self::feed::label;
pub use self::filters::Filters;
pub use self::ranking::rankings;
use super::failure::Failure;
use super::layout::{self, Page, Section};
use super::time::moment;
use super::visitor::{Admin, Visitor};
use crate::gateway::{Activity, Gateway};

pub async fn page(
    State(gateway): State<Gateway>,
    Admin(visitor): Admin,
    Query(filters): Query<Filters>,
    RawQuery(query): RawQuery,
) -> Result<Html<String>, Failure> {
    let activity = find(&gateway, &visitor, &filters).await?;
    let content = html! {
        div.heading { h1 { "Activity" } (filters.period_tabs()) }
        (filters.form())
        // Whoever has searched wants the events first.
        @if !filters.are_narrow() { (overview(&activity, &filters)) }
        section #events .card.events {
            h2 { "Events" span #paused .pill.neutral hidden { "Paused while you read" } }
            (feed::feed(&activity, &filters))
        }
        @if filters.are_narrow() { (overview(&activity, &filters)) }
    };
    // An older page stands still, once there is nothing left to count.
    let live = match filters.before.is_none() || activity.is_counting {
        true => &format!("/ui/live/activity?{}", query.unwrap_or_default()),
        false => layout::COUNT_ONLY,
    };
    Ok(Page { title: "Activity", section: Section::Activity, live, content }.render(&visitor))
}

pub async fn live(
    State(gateway): State<Gateway>,
    Admin(visitor): Admin,
    Query(filters): Query<Filters>,
) -> Result<Html<String>, Failure> {
    let activity = find(&gateway, &visitor, &filters).await?;
    Ok(layout::live(&visitor, &html! { (overview(&activity, &filters)) (feed::feed(&activity, &filters)) }))
}

async fn find(gateway: &Gateway, visitor: &Visitor, filters: &Filters) -> Result<Activity, Failure> {
    Ok(gateway.activity(&visitor.caller, filters.filter()?, filters.last()).await?)
}

fn overview(activity: &Activity, filters: &Filters) -> Markup {
    html! {
        div #overview data-pausable {
            @if activity.is_counting {
                p.notice.warning {
                    "Still counting. These figures and events reach as far as " (moment(activity.until)) "."
                }
            }
            section.card.whole {
                h2 {
                    @if filters.are_narrow() { "Matching decisions" } @else { "Decisions" }
                    " from " (moment(activity.since))
                    @if activity.is_shortened { ", when the events that are kept begin," }
                    @if activity.is_open { " until now" } @else { " until " (moment(activity.until)) }
                }
                (totals(&activity.counts.tally, filters))
                (chart::chart(activity))
            }
            (rankings(&activity.counts, filters))
        }
    }
}
