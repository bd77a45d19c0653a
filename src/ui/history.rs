//! Who decided what, newest first.

use axum::extract::{Query, State};
use axum::response::Html;
use maud::{Markup, html};
use serde::Deserialize;

use super::failure::Failure;
use super::labels::Label;
use super::layout::{self, COUNT_ONLY, Page, Section, empty_state, tabs};
use super::text::visible;
use super::time::moment;
use super::visitor::Visitor;
use super::{approval, arguments};
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::{Error, Gateway};
use crate::store::ApprovalQuery;

const PAGE_SIZE: usize = 50;
const MAX_SEARCH_CHARS: usize = 256;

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
    #[serde(default)]
    search: String,
}

pub async fn page(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Query(Listing { status, after, search }): Query<Listing>,
) -> Result<Html<String>, Failure> {
    if search.chars().count() > MAX_SEARCH_CHARS {
        return Err(Error::Invalid(format!("search: at most {MAX_SEARCH_CHARS} characters")).into());
    }
    let query =
        ApprovalQuery { status, after: after.filter(|after| !after.is_empty()), newest_first: true, limit: PAGE_SIZE };
    let listed = gateway.search_approvals(&visitor.caller, query, search.trim()).await?;
    let content = html! {
        div.heading {
            h1 { "History" }
            (tabs("Status", VIEWS.map(|(name, view)| (name, address(view, &search, ""), view == status))))
        }
        (form(status, &search))
        @if listed.approvals.is_empty() {
            div.card { (empty_state("No requests here", "Requests are listed with who decided them, when and why.")) }
        } @else {
            ul.card.rows { @for approval in &listed.approvals { (row(approval)) } }
        }
        @if let Some(next) = &listed.next {
            p.pager { a.button href=(address(status, &search, next)) { "Older requests" } }
        }
    };
    Ok(Page { title: "History", section: Section::History, live: COUNT_ONLY, content }.render(&visitor))
}

fn address(status: Option<ApprovalStatus>, search: &str, after: &str) -> String {
    let status = status.map(|status| status.to_string()).unwrap_or_default();
    layout::address("/ui/history", [("status", status.as_str()), ("search", search), ("after", after)])
}

fn form(status: Option<ApprovalStatus>, search: &str) -> Markup {
    html! {
        form.search action="/ui/history" role="search" {
            @if let Some(status) = status { input type="hidden" name="status" value=(status); }
            input type="search" name="search" value=(search) maxlength=(MAX_SEARCH_CHARS) aria-label="Search"
                placeholder="An action, an argument, a person, a comment or an id";
            button { "Search" }
        }
    }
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
