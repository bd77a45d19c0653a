//! Where each value of a call came from, the untrusted ones first and in their surroundings.

use maud::{Markup, html};

use crate::approval::Approval;
use crate::plan::{ArgumentOrigin, Origin, Surroundings};
use crate::ui::labels::{Label, Tone};
use crate::ui::text::visible;

pub fn list(approval: &Approval) -> Markup {
    let mut origins: Vec<&ArgumentOrigin> = approval.evidence.iter().collect();
    origins.sort_by_key(|origin| origin.trusted);
    html! {
        @if !origins.is_empty() {
            ul.origins { @for origin in origins { (row(origin, &Markup::default())) } }
        } @else if approval.plan_id.is_some() {
            p.muted { "This call has no values to trace." }
        } @else {
            p.muted { "Values are traced only for a call with a plan. Check each one yourself." }
        }
    }
}

/// `link` follows the name of the source.
pub fn row(origin: &ArgumentOrigin, link: &Markup) -> Markup {
    html! {
        li.untrusted[!origin.trusted] {
            span.name.mono { (visible(&origin.argument)) }
            span.value { (visible(&origin.value)) }
            span.source {
                (label(origin).pill())
                @if let Some(source) = &origin.source { " in " code { (visible(source)) } (link) }
            }
            @if let Some(surroundings) = &origin.surroundings && !origin.trusted { (excerpt(surroundings)) }
        }
    }
}

fn label(origin: &ArgumentOrigin) -> Label {
    match (origin.origin, origin.trusted) {
        (Origin::Prompt, true) => Label::new(Tone::Good, "From the user"),
        (Origin::Prompt, false) => Label::new(Tone::Danger, "From the user, but not for this"),
        (Origin::Approved, _) => Label::new(Tone::Good, "Approved earlier"),
        (Origin::Field, true) => Label::new(Tone::Neutral, "From a field"),
        (Origin::Field, false) => Label::new(Tone::Danger, "From an untrusted field"),
        (Origin::Text, true) => Label::new(Tone::Neutral, "From text"),
        (Origin::Text, false) => Label::new(Tone::Danger, "From untrusted text"),
        (Origin::Unknown, true) => Label::new(Tone::Neutral, "Not traced"),
        (Origin::Unknown, false) => Label::new(Tone::Danger, "From nowhere the plan has seen"),
    }
}

fn excerpt(Surroundings { before, matched, after }: &Surroundings) -> Markup {
    html! {
        figure {
            figcaption { "What the tool returned around it. A stranger may have written this." }
            blockquote.value { (visible(before)) mark { (visible(matched)) } (visible(after)) }
        }
    }
}
