//! One approval: what will happen, why a human is asked, what the user asked for, and where the values came from.

mod decision;
mod origins;

use std::time::Duration;

use axum::Form;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

pub use self::origins::row as origin;
use super::arguments::of_call;
use super::failure::Failure;
use super::forms::Forms;
use super::graph::{Subject, graph, size};
use super::layout::{self, COUNT_ONLY, Page, Section, empty_state};
use super::session;
use super::text::visible;
use super::time::moment;
use super::visitor::Visitor;
use crate::approval::{Approval, ApprovalScope, ApprovalStatus, Denial, Ruling};
use crate::config::Role;
use crate::gateway::{ApprovalRuling, Error, Gateway, PlanProgress};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    decision: Button,
    comment: Option<String>,
}

/// A button sends one value, which has to say both the ruling and its scope.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Button {
    Deny,
    Approve,
    Trust,
}

pub fn address(id: &str) -> String {
    format!("/ui/approvals/{id}")
}

pub async fn page(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Result<Response, Failure> {
    show(&gateway, &visitor, &id, false).await
}

pub async fn live(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path(id): Path<String>,
) -> Result<Html<String>, Failure> {
    let approval = gateway.approval(&visitor.caller, &id, Duration::ZERO).await?;
    Ok(layout::live(&visitor, &html! { (decision::status(&approval)) (decision::bar(&approval, &visitor)) }))
}

pub async fn decide(
    State(gateway): State<Gateway>,
    visitor: Visitor,
    Path(id): Path<String>,
    Form(sent): Form<Answer>,
) -> Result<Response, Failure> {
    // A form sends each line break as two characters, and its `maxlength` counted one.
    let comment = sent.comment.map(|text| text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty());
    let (decision, scope) = match sent.decision {
        Button::Deny => (Ruling::Deny, None),
        Button::Approve => (Ruling::Approve, Some(ApprovalScope::Call)),
        Button::Trust => (Ruling::Approve, Some(ApprovalScope::Session)),
    };
    match gateway.decide(&visitor.caller, &id, ApprovalRuling { decision, scope, comment }).await {
        Ok(approval) => Ok(Redirect::to(&address(&approval.id)).into_response()),
        Err(Error::Conflict(_)) if is_recorded(&gateway, &visitor, &id, scope).await? => {
            Ok(Redirect::to(&address(&id)).into_response())
        }
        Err(Error::Conflict(_) | Error::NotFound(_)) => show(&gateway, &visitor, &id, true).await,
        Err(error) => Err(error.into()),
    }
}

/// Whether the visitor has given this very answer before, as a double click does. A denial has no scope.
async fn is_recorded(
    gateway: &Gateway,
    visitor: &Visitor,
    id: &str,
    scope: Option<ApprovalScope>,
) -> Result<bool, Error> {
    Ok(found(gateway.approval(&visitor.caller, id, Duration::ZERO).await)?.is_some_and(|approval| {
        approval.decided_by.as_ref() == Some(&visitor.caller.name)
            && (approval.status == ApprovalStatus::Denied) == scope.is_none()
            && approval.scope == scope
    }))
}

/// `is_late` when the visitor has just tried to decide it, and it was no longer pending.
async fn show(gateway: &Gateway, visitor: &Visitor, id: &str, is_late: bool) -> Result<Response, Failure> {
    let Some(approval) = found(gateway.approval(&visitor.caller, id, Duration::ZERO).await)? else {
        return Ok((StatusCode::NOT_FOUND, missing(visitor)).into_response());
    };
    let plan = match &approval.plan_id {
        Some(plan_id) => found(gateway.progress(&visitor.caller, plan_id).await)?,
        None => None,
    };
    let payload: Value = serde_json::from_str(approval.payload.get()).map_err(Error::from)?;
    let forms = Forms::of(&approval.action, &payload, &gateway.sealed().settings.policy.tools);
    let content = html! {
        @if is_late {
            p.notice.warning role="alert" { "Your answer was not recorded: this request was no longer waiting." }
        }
        (heading(&approval))
        @if let Some(denial) = &approval.earlier_denial { (earlier_denial(denial)) }
        (sections(&approval, &payload, forms, plan.as_ref()))
        (references(&approval, visitor))
        (decision::bar(&approval, visitor))
    };
    let section = if approval.status == ApprovalStatus::Pending { Section::Inbox } else { Section::History };
    let page = Page { title: "Request", section, live: &format!("/ui/live/approvals/{}", approval.id), content };
    Ok((if is_late { StatusCode::CONFLICT } else { StatusCode::OK }, page.render(visitor)).into_response())
}

fn found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}

fn missing(visitor: &Visitor) -> Html<String> {
    let advice = "It may belong to another tenant, or be so old that the gateway no longer keeps it.";
    let content = html! { div.card { (empty_state("No such request", advice)) } };
    Page { title: "No such request", section: Section::Inbox, live: COUNT_ONLY, content }.render(visitor)
}

fn heading(approval: &Approval) -> Markup {
    html! {
        div.heading {
            div {
                p.muted { strong { (visible(&approval.requested_by)) } " asks to run" }
                h1.mono { (visible(&approval.action)) }
            }
            (decision::status(approval))
        }
    }
}

fn earlier_denial(denial: &Denial) -> Markup {
    html! {
        p #denied-before .notice.danger {
            strong { "This same call was denied before, by " (visible(&denial.decided_by)) }
            " · " (moment(denial.decided_at))
            @if let Some(comment) = &denial.comment { " · " q { (visible(comment)) } }
            " · " a href=(address(&denial.approval_id)) { "See that request" }
        }
    }
}

fn sections(approval: &Approval, payload: &Value, forms: Forms, plan: Option<&PlanProgress>) -> Markup {
    let subject = Subject { node_id: approval.node_id.as_deref(), action: &approval.action, payload };
    html! {
        div.brief {
            section #what .card { h2 { "What will happen" } (of_call(payload, &approval.evidence, forms)) }
            section #why .card {
                h2 { "Why you are asked" }
                p { (visible(&approval.reason)) }
                p.hint { "Rule " code { (visible(&approval.rule)) } }
            }
            section #asked .card {
                h2 { "What the user asked for" }
                @match (plan, &approval.plan_id) {
                    (Some(running), _) => blockquote.value { (visible(&running.plan.raw_prompt)) },
                    (None, Some(_)) => p.muted { "The plan has expired or is no longer kept, and its prompt with it." },
                    (None, None) => p.muted { "Not known. The agent sent this call without a plan." },
                }
            }
        }
        section #origins .card { h2 { "Where the values came from" } (origins::list(approval)) }
        @if let Some(running) = plan {
            section #plan .card {
                h2 { "The plan: " (size(&running.plan)) }
                (graph(&running.plan, &running.progress, Some(&subject)))
            }
        }
    }
}

/// What finds this request in the journal. Only an admin may read a session's events.
fn references(approval: &Approval, visitor: &Visitor) -> Markup {
    let plan_id = approval.plan_id.as_deref().filter(|_| visitor.caller.role == Role::Admin);
    let session = plan_id.and_then(|plan_id| session::address_of(plan_id, None));
    html! {
        p #references .hint {
            "Asked " (moment(approval.created_at)) " · " code { (approval.id) }
            @for id in [&approval.session_id, &approval.plan_id].into_iter().flatten() {
                " · "
                @if let Some(address) = &session { a href=(address) { code { (visible(id)) } } } @else { code { (visible(id)) } }
            }
        }
    }
}
