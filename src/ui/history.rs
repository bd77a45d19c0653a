//! Who decided what, newest first.

use axum::extract::{Query, State};
use axum::response::Html;
use maud::{Markup, html};
use serde::Deserialize;

use super::failure::Failure;
use super::labels::Label;
use super::layout::{COUNT_ONLY, Page, Section, empty_state, tabs};
use super::text::visible;
use super::time::moment;
use super::visitor::Visitor;
use super::{approval, arguments};
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::Gateway;
use crate::store::ApprovalQuery;

const PAGE_SIZE: usize = 50;

const VIEWS: [(&str, Option<ApprovalStatus>); 5] = [
    ("All", None),
    ("Approved", Some(ApprovalStatus::Approved)),
    ("Used", Some(ApprovalStatus::Consumed)),
    ("Denied", Some(ApprovalStatus::Denied)),
    ("Expired", Some(ApprovalStatus::Expired)),
];

#[derive(Deserialize)]
pub struct Listing {
    status: Option<ApprovalStatus>,
    after: Option<String>,
}

pub async fn page(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Query(Listing { status, after }): Query<Listing>,
) -> Result<Html<String>, Failure> {
    let query = ApprovalQuery { status, after, newest_first: true, limit: PAGE_SIZE };
    let listed = gateway.approvals(&visitor.caller, query).await?;
    let content = html! {
        div.heading {
            h1 { "History" }
            (tabs("Status", VIEWS.map(|(name, view)| (name, address(view, None), view == status))))
        }
        @if listed.approvals.is_empty() {
            div.card { (empty_state("No requests here", "Requests are listed with who decided them, when and why.")) }
        } @else {
            ul.card.rows { @for approval in &listed.approvals { (row(approval)) } }
        }
        @if let Some(next) = &listed.next { p { a.button href=(address(status, Some(next))) { "Older requests" } } }
    };
    Ok(Page { title: "History", section: Section::History, live: COUNT_ONLY, content }.render(&visitor))
}

fn address(status: Option<ApprovalStatus>, after: Option<&str>) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(status.map(|status| ("status", status.to_string())));
    query.extend_pairs(after.map(|after| ("after", after)));
    format!("/ui/history?{}", query.finish())
}

fn row(approval: &Approval) -> Markup {
    html! {
        li {
            a.row href=(approval::address(&approval.id)) {
                span.what {
                    strong.mono { (visible(&approval.action)) }
                    span.muted { "from " (visible(&approval.requested_by)) }
                }
                span.when { (Label::of_approval(approval).pill()) }
                span.line.mono { (arguments::summary(&approval.payload)) }
                span.line.muted {
                    @if let (Some(name), Some(at)) = (&approval.decided_by, approval.decided_at) {
                        "Decided by " strong { (visible(name)) } " · " (moment(at))
                    } @else {
                        "Asked " (moment(approval.created_at))
                    }
                    @if let Some(comment) = &approval.comment { " · " q { (visible(comment)) } }
                }
            }
        }
    }
}
