//! The pending approvals, oldest first, so that a new one never pushes another aside.

use axum::extract::{Path, Query, State};
use axum::response::{Html, Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::failure::Failure;
use super::labels::{Label, Tone};
use super::layout::{self, Page, Section, address, empty_state};
use super::text::visible;
use super::time::time_left;
use super::visitor::Visitor;
use super::{approval, arguments};
use crate::approval::{Approval, ApprovalStatus};
use crate::gateway::{ApprovalPage, Gateway};
use crate::store::ApprovalQuery;

/// Every open tab asks for this many approvals again and again, each with its payload.
const PAGE_SIZE: usize = 50;

#[derive(Deserialize)]
pub struct Paging {
    /// The id that a later page starts after.
    after: Option<String>,
}

pub async fn page(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Query(paging): Query<Paging>,
) -> Result<Html<String>, Failure> {
    let later = paging.later_page(&gateway, &visitor).await?;
    let shown = later.as_ref().unwrap_or(&visitor.inbox);
    let title = if later.is_some() { "Nothing later is waiting" } else { "Nothing is waiting" };
    let content = html! {
        div.heading {
            h1 { "Inbox" }
            p.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open" }
        }
        (list(shown))
        div #inbox-empty .card { (empty_state(title, "When an agent needs a human, its request appears here by itself.")) }
        (pager(shown, later.is_some()))
    };
    let live = &address("/ui/live/inbox", paging.after.as_deref().map(|after| ("after", after)));
    Ok(Page { title: "Inbox", section: Section::Inbox, live, content }.render(&visitor))
}

pub async fn live(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Query(paging): Query<Paging>,
) -> Result<Html<String>, Failure> {
    let later = paging.later_page(&gateway, &visitor).await?;
    let shown = later.as_ref().unwrap_or(&visitor.inbox);
    Ok(layout::live(&visitor, &html! { (list(shown)) (pager(shown, later.is_some())) }))
}

/// Leads to the request that waits after this one, from the last to the first, and to the inbox if there is no other.
pub async fn next(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Result<Redirect, Failure> {
    let later = gateway.approvals(&visitor.caller, ApprovalQuery { limit: 1, ..waiting(Some(id.clone())) }).await?;
    let next = later.approvals.iter().chain(&visitor.inbox.approvals).find(|other| other.id != id);
    Ok(Redirect::to(&next.map_or("/ui".to_owned(), |next| approval::address(&next.id))))
}

/// A page of the inbox.
pub fn waiting(after: Option<String>) -> ApprovalQuery {
    ApprovalQuery { status: Some(ApprovalStatus::Pending), after, newest_first: false, limit: PAGE_SIZE }
}

impl Paging {
    /// The first page comes with the visitor.
    async fn later_page(&self, gateway: &Gateway, visitor: &Visitor) -> Result<Option<ApprovalPage>, Failure> {
        let Some(after) = self.after.clone().filter(|after| !after.is_empty()) else { return Ok(None) };
        Ok(Some(gateway.approvals(&visitor.caller, waiting(Some(after))).await?))
    }
}

fn list(page: &ApprovalPage) -> Markup {
    html! {
        ul #inbox .card.rows aria-live="polite" aria-relevant="additions" {
            @for approval in &page.approvals { (row(approval)) }
        }
    }
}

fn row(approval: &Approval) -> Markup {
    html! {
        li id=(approval.id) {
            a.row href=(approval::address(&approval.id)) {
                span.what {
                    strong.mono { (visible(&approval.action)) }
                    span.muted { "from " (visible(&approval.requested_by)) }
                    @if approval.evidence.iter().any(|value| !value.trusted) {
                        (Label::new(Tone::Danger, "Untrusted").pill())
                    }
                    @if approval.earlier_denial.is_some() { (Label::new(Tone::Danger, "Denied before").pill()) }
                }
                span.when { (time_left(approval.expires_at)) }
                span.line.mono { (arguments::summary(&approval.payload)) }
                span.line.muted { (visible(&approval.reason)) }
            }
        }
    }
}

fn pager(page: &ApprovalPage, is_later: bool) -> Markup {
    html! {
        p #overflow .pager {
            @if is_later { a.button href="/ui" { "Oldest requests" } }
            @if let Some(next) = &page.next {
                a.button href=(address("/ui", [("after", next.as_str())])) { "Later requests" }
                span.hint { "More are waiting." }
            }
        }
    }
}
