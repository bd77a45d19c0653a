//! A page of events, newest first, each a line that opens to all its data.

use maud::{Markup, html};
use serde_json::Value;

use super::filters::Filters;
use crate::events::{Event, Judged, Severity};
use crate::gateway::Activity;
use crate::ui::arguments::laid_out;
use crate::ui::labels::{Label, Tone};
use crate::ui::layout::empty_state;
use crate::ui::text::{counted, visible};
use crate::ui::time::moment;
use crate::ui::{approval, session};

/// An event's line shows the first of these fields that it has.
const TELLING_FIELDS: [&str; 6] = ["payload_summary", "prompt", "reason", "file", "status", "policy_digest"];

/// These are shown as links, apart from the rest of the data.
const ID_FIELDS: [&str; 4] = ["session_id", "plan_id", "audit_id", "approval_id"];

pub fn feed(activity: &Activity, filters: &Filters) -> Markup {
    let older = activity.events.last().filter(|_| activity.has_older);
    html! {
        div #feed data-pausable {
            @if activity.events.is_empty() && activity.is_counting {
                (empty_state("Still looking", "Nothing matches among the events that have been read so far."))
            } @else if activity.events.is_empty() {
                (empty_state("No events match", "Widen the filters or the period. New events appear by themselves."))
            } @else {
                ul data-pauses { @for event in &activity.events { li { (entry(event)) } } }
            }
            p.pager {
                @if filters.before.is_some() { a.button href={ (filters.page(None)) "#events" } { "Latest events" } }
                @if let Some(last) = older {
                    a.button href={ (filters.page(Some(last.seq))) "#events" } { "Older events" }
                }
                span.hint { (counted(activity.counts.events, "event")) " in this period" }
            }
        }
    }
}

pub fn label(event: &Event) -> Label {
    match (Judged::of(event), event.severity) {
        (Some(judged), _) => Label::of_judged(judged),
        (None, Severity::Info | Severity::Notice) => Label::new(Tone::Neutral, event.kind.name()),
        (None, Severity::Warning | Severity::Critical) => Label::new(Tone::Danger, event.kind.name()),
    }
}

fn entry(event: &Event) -> Markup {
    let text = |field: &str| event.text(field);
    let mut data = event.data.clone();
    data.retain(|field, _| !ID_FIELDS.contains(&field.as_str()));
    let in_session = text("plan_id").and_then(|plan_id| session::address_of(plan_id, text("audit_id")));
    html! {
        details {
            summary {
                span.muted { (moment(event.timestamp)) }
                span { (label(event).pill()) }
                span.line.mono {
                    @if let Some(subject) = text("action").or(text("tool")) { strong { (visible(subject)) } " " }
                    @if let Some(name) = text("decided_by") {
                        "decided by " (visible(name))
                    } @else if let Some(detail) = TELLING_FIELDS.into_iter().find_map(text) {
                        (visible(detail))
                    }
                }
                span.line.muted { (visible(text("key").unwrap_or_default())) }
            }
            p.hint {
                code { (event.kind.name()) } " · number " (event.seq) " · " code { (event.id) }
                @for field in ID_FIELDS {
                    @if let Some(id) = text(field) {
                        " · "
                        @match if field == "approval_id" { request_address(id) } else { in_session.clone() } {
                            Some(address) => a href=(address) { code { (visible(id)) } },
                            None => code { (visible(id)) },
                        }
                    }
                }
            }
            (laid_out(&Value::Object(data)))
        }
        @if let Some(address) = in_session { a.to-session href=(address) { "Session" } }
    }
}

/// An agent can name any text as an approval's id, and must not choose where a link leads.
fn request_address(id: &str) -> Option<String> {
    crate::ui::text::is_plain_id(id).then(|| approval::address(id))
}
