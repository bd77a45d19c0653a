//! The pending approvals, oldest first, so that a new one never pushes another aside.

use axum::response::Html;
use maud::{Markup, html};

use super::labels::{Label, Tone};
use super::layout::{self, Page, Section, empty_state};
use super::text::visible;
use super::time::time_left;
use super::visitor::Visitor;
use super::{approval, arguments};
use crate::approval::Approval;

pub async fn page(visitor: Visitor) -> Html<String> {
    let content = html! {
        div.heading {
            h1 { "Inbox" }
            p.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open" }
        }
        (list(&visitor))
        div #inbox-empty .card {
            (empty_state("Nothing is waiting", "When an agent needs a human, its request appears here by itself."))
        }
        (overflow(&visitor))
    };
    Page { title: "Inbox", section: Section::Inbox, live: "/ui/live/inbox", content }.render(&visitor)
}

pub async fn live(visitor: Visitor) -> Html<String> {
    layout::live(&visitor, &html! { (list(&visitor)) (overflow(&visitor)) })
}

fn list(visitor: &Visitor) -> Markup {
    html! {
        ul #inbox .card.rows aria-live="polite" aria-relevant="additions" {
            @for approval in &visitor.inbox.approvals { (row(approval)) }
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

fn overflow(visitor: &Visitor) -> Markup {
    html! {
        p #overflow .hint {
            @if visitor.inbox.next.is_some() { "More are waiting, and appear as these are decided." }
        }
    }
}
