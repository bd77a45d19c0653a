//! For admins: decisions over time, the rules that fire most, and a live feed of events.

mod chart;
mod feed;
mod filters;

use axum::extract::{Query, RawQuery, State};
use axum::response::Html;
use maud::{Markup, html};

use self::filters::Filters;
use super::failure::Failure;
use super::labels::Label;
use super::layout::{self, Page, Section, empty_state};
use super::text::visible;
use super::time::moment;
use super::visitor::Admin;
use crate::gateway::{Activity, Gateway, MAX_ACTIVITY_EVENTS, RuleCount};

const TOP_RULES: usize = 6;

pub async fn page(
    State(gateway): State<Gateway>,
    Admin(visitor): Admin,
    Query(filters): Query<Filters>,
    RawQuery(query): RawQuery,
) -> Result<Html<String>, Failure> {
    let activity = gateway.activity(&visitor.caller, filters.period.length()).await?;
    let content = html! {
        div.heading { h1 { "Activity" } (filters.period_tabs()) }
        (overview(&activity, &filters))
        section.card.events {
            h2 { "Events" span #paused .pill.neutral hidden { "Paused while you read" } }
            (filters.form())
            (feed::feed(&activity, &filters))
        }
    };
    let live = format!("/ui/live/activity?{}", query.unwrap_or_default());
    Ok(Page { title: "Activity", section: Section::Activity, live: &live, content }.render(&visitor))
}

pub async fn live(
    State(gateway): State<Gateway>,
    Admin(visitor): Admin,
    Query(filters): Query<Filters>,
) -> Result<Html<String>, Failure> {
    let activity = gateway.activity(&visitor.caller, filters.period.length()).await?;
    Ok(layout::live(&visitor, &html! { (overview(&activity, &filters)) (feed::feed(&activity, &filters)) }))
}

fn overview(activity: &Activity, filters: &Filters) -> Markup {
    let rules = activity.rules();
    let most = rules.first().map_or(0, |top| top.count);
    html! {
        div #overview data-pausable {
            @if activity.is_shortened {
                p.notice.neutral {
                    "This period is too busy to show whole. These are your events among the gateway's latest "
                    (MAX_ACTIVITY_EVENTS) ", since " (moment(activity.since)) "."
                }
            }
            section.card { h2 { "Decisions" } (chart::chart(activity, rules.iter().any(|rule| rule.is_monitored))) }
            section.card {
                h2 { "Rules that fire most" }
                @if rules.is_empty() {
                    (empty_state("No rule has fired", "Rules that deny a call or ask for a human are ranked here."))
                } @else {
                    ol.rules data-pauses {
                        @for rule in rules.iter().take(TOP_RULES) { (rule_row(rule, most, filters)) }
                    }
                }
            }
        }
    }
}

fn rule_row(rule: &RuleCount, most: usize, filters: &Filters) -> Markup {
    let label = Label::of_outcome(rule.outcome, rule.is_monitored);
    html! {
        li {
            a.mono href=(filters.searching(rule.rule)) { (visible(rule.rule)) }
            (label.pill())
            strong { (rule.count) }
            svg class=(label.tone) viewBox={ "0 0 " (most) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                rect width=(rule.count) height="1" {}
            }
        }
    }
}
