//! The latest events, each a line that opens to all its data.

use maud::{Markup, html};
use serde_json::Value;

use super::filters::Filters;
use crate::events::{Event, Severity};
use crate::gateway::{Activity, Judged};
use crate::ui::approval;
use crate::ui::arguments::laid_out;
use crate::ui::labels::{Label, Tone};
use crate::ui::layout::empty_state;
use crate::ui::text::visible;
use crate::ui::time::moment;

const FEED_SIZE: usize = 50;

/// An event's line shows the first of these fields that it has.
const TELLING_FIELDS: [&str; 7] =
    ["payload_summary", "prompt", "reason", "file", "plan_id", "approval_id", "policy_digest"];

pub fn feed(activity: &Activity, filters: &Filters) -> Markup {
    let events = filters.apply(&activity.events);
    html! {
        div #feed data-pausable {
            @if events.is_empty() {
                (empty_state("No events match", "Widen the filters or the period. New events appear by themselves."))
            } @else {
                ul data-pauses { @for event in events.iter().take(FEED_SIZE) { li { (entry(event)) } } }
                @if events.len() > FEED_SIZE { p.hint { "The latest " (FEED_SIZE) " of " (events.len()) " events." } }
            }
        }
    }
}

fn entry(event: &Event) -> Markup {
    let text = |field: &str| event.data.get(field).and_then(Value::as_str);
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
                @if let Some(id) = text("approval_id").filter(|id| is_plain(id)) {
                    " · " a href=(approval::address(id)) { "Open the request" }
                }
            }
            (laid_out(&Value::Object(event.data.clone()), &[]))
        }
    }
}

fn label(event: &Event) -> Label {
    match (Judged::of(event), event.severity) {
        (Some(judged), _) => Label::of_outcome(judged.outcome, judged.is_monitored),
        (None, Severity::Info | Severity::Notice) => Label::new(Tone::Neutral, event.kind.name()),
        (None, Severity::Warning | Severity::Critical) => Label::new(Tone::Danger, event.kind.name()),
    }
}

/// An agent can name any text as an approval's id, and must not choose where a link leads.
fn is_plain(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
